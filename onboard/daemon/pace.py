"""When the engine must be stepped, and what gives way when the processor cannot keep up. It has no clock.

A step costs much the same for one report as for thirty, and the size of a batch never changes a result. So what could
raise an alarm is stepped at once, and the rest of a busy wire rides along, or waits half a second.
"""

from collections.abc import Iterable
from math import inf, isnan

from onboard.alarms.own_ship import OwnShip
from onboard.collision.encounters import closest_share
from onboard.collision.settings import Limits
from onboard.geo import KNOT_M_S
from onboard.health import Check
from onboard.messages import OVERLOAD_LASTS_S, Message, Overload, OwnFix, PositionReport, StaticReport, Weather
from onboard.scalar import IS_COMPILED, NOT_COMPILED, metres_between, towards

LONGEST_WAIT_S = 0.5
OWN_FIX_EVERY_S = 0.9  # a GPS at 10 Hz tells the watch no more than one at 1 Hz
NEAR_LIMITS, HULLS_M = 2.0, 500.0  # a line that passes within this many limits, and two hulls, may raise something
FAST_SHIP_M_S = 30 * KNOT_M_S
# Results are usually this long after their input. One slow step, as when the routes are rebuilt, is no overload.
BEHIND_S, LATE_S = 0.4, 1.5
LAG_WEIGHT, LONGEST_LAG_S = 0.1, 2.0


class Pace:
    def __init__(self) -> None:
        self.lag_s = 0.0
        self._own: OwnShip | None = None
        self._limits = Limits()
        self._stepped_s = self._own_fix_s = self._overloaded_s = -inf
        self._is_pressing = False

    def hear(self, messages: Iterable[Message]) -> None:
        self._is_pressing = self._is_pressing or any(map(self._presses, messages))

    def is_due(self, now_s: float) -> bool:
        return self._is_pressing or now_s - self._stepped_s >= LONGEST_WAIT_S

    def stepped(self, now_s: float, own: OwnShip | None, limits: Limits) -> None:
        """`own` is None unless hers is the only watch: between other ships, any report may raise an alarm."""
        self._stepped_s, self._own, self._limits, self._is_pressing = now_s, own, limits, False

    def finished(self, lag_s: float) -> list[Overload]:
        """Take note of how long the last step's results came after its input. Gives what to tell the engine."""
        self.lag_s += LAG_WEIGHT * (min(lag_s, LONGEST_LAG_S) - self.lag_s)
        now_s, own, limits = self._stepped_s, self._own, self._limits
        if self.lag_s < BEHIND_S or own is None or now_s - self._overloaded_s < OVERLOAD_LASTS_S / 2:
            return []
        self._overloaded_s = now_s
        own_run_m = abs(own.velocity) * (limits.warning_s + OVERLOAD_LASTS_S)
        return [Overload(now_s, own.position.real, own.position.imag, self._near_m + own_run_m, limits.warning_s)]

    def checks(self) -> dict[str, Check]:
        text = f"results come {self.lag_s:.1f} s after their input"
        if self.lag_s >= LATE_S:
            return {"speed": Check("speed", "fault", text, "Processor overloaded: alarms come late")}
        if self._stepped_s - self._overloaded_s < OVERLOAD_LASTS_S:
            return {"speed": Check("speed", "notice", text, "Processor busy: distant ships have only straight lines")}
        if self.lag_s >= BEHIND_S:
            return {"speed": Check("speed", "notice", text, "Processor busy: alarms may come a second late")}
        if not IS_COMPILED:
            return {"speed": Check("speed", "notice", NOT_COMPILED, "Not compiled: alarms may come late")}
        return {}

    @property
    def _near_m(self) -> float:
        return NEAR_LIMITS * max(self._limits.pass_m, self._limits.obstacle_m) + HULLS_M

    def _presses(self, message: Message) -> bool:
        if type(message) is PositionReport:
            return self._own is None or self._may_come_near(self._own, message)
        if type(message) is OwnFix:
            if message.heard_s - self._own_fix_s < OWN_FIX_EVERY_S:
                return False
            self._own_fix_s = message.heard_s
        return not isinstance(message, StaticReport | Weather)

    def _may_come_near(self, own: OwnShip, report: PositionReport) -> bool:
        offset_m = metres_between(own.position, complex(report.lat, report.lon))
        if isnan(report.sog_kn + report.cog_deg):
            return abs(offset_m) < self._near_m + (abs(own.velocity) + FAST_SHIP_M_S) * self._limits.warning_s
        run_m = (report.sog_kn * KNOT_M_S * towards(report.cog_deg) - own.velocity) * self._limits.warning_s
        return abs(offset_m + closest_share(offset_m, run_m) * run_m) < self._near_m
