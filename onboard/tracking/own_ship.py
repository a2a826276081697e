"""Own ship's sensors: which transponder is hers, which fixes are news, and which sensor to follow."""

from collections import Counter
from enum import Enum, auto
from math import inf

from onboard.geo import KNOT_M_S
from onboard.lasting import Lasting
from onboard.messages import OwnFix, Sensor
from onboard.scalar import metres_between, towards
from onboard.tracking.track import is_position

HANDOVER_S = 4.0  # a lesser sensor is followed once a better one has been silent this long
# A GPS may give ten fixes a second. One is taken this often, or sooner if she has changed her velocity.
LONGEST_INTERVAL_S, SHORTEST_INTERVAL_S, CHANGE_M_S = 1.9, 0.45, 0.25
SAME_SHIP_M = 200.0  # two aerials on one hull, and a fix a few seconds old
LONGEST_RECKONING_S = 60.0  # after this, doubt about where she is must not make a stranger's transponder hers
BELIEVED_AFTER_S = 10.0  # a jump that lasts was the right position after all
DOUBTED_INTERVAL_S = 5.0
STRANGER_FOR_S = 300.0
FROZEN_AFTER_M = 40.0  # twice the step of a position given in hundredths of a minute
COARSEST_CLOCK_S = 61.0  # some units give their time in whole minutes
LEAD_TO_TAKE_OVER, AGREEMENTS_FOR_PROOF = 5, 20
MAX_TRANSPONDERS, MAX_POSITIONS = 1000, 32


class Verdict(Enum):
    TAKEN = auto()
    JUMPED = auto()  # taken, but it does not continue her track
    DOUBTED = auto()  # it puts her somewhere else, so that place is watched as well
    STRANGER = auto()
    PASSED_OVER = auto()


class OwnSensors:
    """`mmsi` is the one given, else that of the transponder that has shown itself to be hers."""

    mmsi: Lasting[int | None]
    fix: Lasting[OwnFix | None]  # the latest taken
    velocity: Lasting[complex]  # by that fix, as the tracker has it
    _heard_s: Lasting[float]
    _doubted_s: Lasting[float]
    _has_had_gps: Lasting[bool]
    _mmsi_is_proven: Lasting[bool]
    _said: Lasting[dict[tuple[str, float, float], OwnFix]]  # the first fix at each of the latest positions
    _counts: Lasting[dict[int, int]]
    _apart_s: Lasting[dict[int, float]]

    def __init__(self, mmsi: int | None, rejections: Counter[str]) -> None:
        self.mmsi = self.given_mmsi = mmsi
        self.fix, self.velocity = None, 0j
        self.rejections = rejections
        self._heard_s = self._doubted_s = -inf
        self._has_had_gps = self._mmsi_is_proven = False
        self._said, self._counts, self._apart_s = {}, {}, {}

    def judge(self, fix: OwnFix) -> Verdict:
        if not is_position(fix.lat, fix.lon):
            self.rejections["no own position"] += 1
            return Verdict.PASSED_OVER
        if fix.mmsi is not None and fix.sensor == Sensor.TRANSPONDER and not self._claims(fix, fix.mmsi):
            return Verdict.STRANGER
        if self._is_stuck(fix):
            self.rejections["own position stuck"] += 1
            return Verdict.PASSED_OVER
        last = self.fix
        if last is None:
            return self._take(fix, Verdict.JUMPED)
        is_followed = fix.sensor == last.sensor and fix.unit == last.unit
        is_wanted = is_followed or fix.sensor > last.sensor or fix.heard_s - self._heard_s > HANDOVER_S
        if not self.is_near(fix.lat, fix.lon, fix.heard_s):
            if fix.sensor > last.sensor or fix.heard_s - self._heard_s > BELIEVED_AFTER_S:
                return self._take(fix, Verdict.JUMPED)
            return self._doubt(fix)
        if not is_wanted:
            return Verdict.PASSED_OVER
        self._heard_s = fix.heard_s
        return self._take(fix, Verdict.TAKEN) if self._is_news(fix, last) else Verdict.PASSED_OVER

    def is_near(self, lat: float, lon: float, time_s: float) -> bool:
        """Whether she could be there, going by her last fix."""
        if self.fix is None:
            return False
        elapsed_s = time_s - self.fix.heard_s
        off_m = abs(metres_between(complex(self.fix.lat, self.fix.lon), complex(lat, lon)) - self.velocity * elapsed_s)
        return off_m <= SAME_SHIP_M + abs(self.velocity) * min(abs(elapsed_s), LONGEST_RECKONING_S)

    @property
    def has_gps(self) -> bool:
        return self.fix is not None and self.fix.sensor > Sensor.TRANSPONDER

    def _take(self, fix: OwnFix, verdict: Verdict) -> Verdict:
        self.fix, self._heard_s = fix, fix.heard_s
        self._has_had_gps = self._has_had_gps or self.has_gps
        if verdict is Verdict.JUMPED and self.has_gps:
            # Whoever was judged by the old position was judged wrongly.
            self._apart_s.clear()
            self.mmsi = self.mmsi if self._mmsi_is_proven else self.given_mmsi
        return verdict

    def _doubt(self, fix: OwnFix) -> Verdict:
        self.rejections["own position jump"] += 1
        if fix.heard_s - self._doubted_s < DOUBTED_INTERVAL_S:
            return Verdict.PASSED_OVER
        self._doubted_s = fix.heard_s
        return Verdict.DOUBTED

    def _is_news(self, fix: OwnFix, last: OwnFix) -> bool:
        elapsed_s = fix.heard_s - last.heard_s
        if SHORTEST_INTERVAL_S <= elapsed_s < LONGEST_INTERVAL_S:
            return abs(fix.sog_kn * KNOT_M_S * towards(fix.cog_deg) - self.velocity) > CHANGE_M_S
        return elapsed_s >= LONGEST_INTERVAL_S or fix.sensor > last.sensor

    def _is_stuck(self, fix: OwnFix) -> bool:
        """A boat at rest repeats her position too, but her GPS's clock goes on and her speed says so."""
        key = fix.unit, fix.lat, fix.lon
        first = self._said.pop(key, fix)
        run_m = fix.sog_kn * KNOT_M_S * (fix.heard_s - first.heard_s) if fix.sog_kn >= 1.0 else 0.0
        is_same_moment = fix.sensor_clock_s == first.sensor_clock_s
        is_remembered = run_m or is_same_moment
        self._said[key] = first if is_remembered else fix
        if len(self._said) > MAX_POSITIONS:
            del self._said[next(iter(self._said))]
        if first is fix or not is_remembered:
            return False
        may_be_coarse = not run_m and fix.sensor_clock_s % 60 == 0 and fix.heard_s - first.heard_s <= COARSEST_CLOCK_S
        return run_m > FROZEN_AFTER_M or (is_same_moment and not may_be_coarse)

    def _claims(self, fix: OwnFix, mmsi: int) -> bool:
        """Whether a transponder's report of itself is hers: a shared feed also carries those of other ships."""
        if self.given_mmsi is not None or (self._mmsi_is_proven and self.mmsi):
            return mmsi == self.mmsi
        if self._has_had_gps:
            if not self.is_near(fix.lat, fix.lon, fix.heard_s):
                self._apart_s.pop(mmsi, None)
                self._apart_s[mmsi] = fix.heard_s
                if len(self._apart_s) > MAX_TRANSPONDERS:
                    del self._apart_s[next(iter(self._apart_s))]
                return False
            if fix.heard_s - self._apart_s.get(mmsi, -inf) < STRANGER_FOR_S:
                return False
        if len(self._counts) < MAX_TRANSPONDERS or mmsi in self._counts:
            self._counts[mmsi] = self._counts.get(mmsi, 0) + 1
        count = self._counts.get(mmsi, 0)
        # Own transponder speaks every second, which is more often than any other ship's can be heard.
        if self.mmsi is None or count >= self._counts.get(self.mmsi, 0) + LEAD_TO_TAKE_OVER:
            if self.mmsi is not None and not self._has_had_gps:
                self.fix = None
            self.mmsi = mmsi
        if mmsi == self.mmsi and self._has_had_gps and count >= AGREEMENTS_FOR_PROOF:
            self._mmsi_is_proven = True
        return mmsi == self.mmsi
