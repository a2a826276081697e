"""Messages in, forecasts and alarms out. No I/O, no clock and no threads: time comes from the messages.

How the messages are split into batches never changes a result, so live and replay are the same engine.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from math import inf

import msgspec
import numpy as np

from onboard.alarms.events import AlarmEvent
from onboard.alarms.orders import StandingOrders
from onboard.alarms.watch import Watch
from onboard.clock.resolution import at_utc_resolution, rounded_s
from onboard.collision.settings import AlarmSettings
from onboard.forecast.forecaster import Forecaster
from onboard.forecast.observer import Observation, Observer
from onboard.forecast.scorecard import Scorecard
from onboard.geo import Array, Complexes
from onboard.lasting import lasting_state, restore_lasting
from onboard.messages import ClockJump, Message, Notice, StaticReport
from onboard.models.predictor import Predictor, Situation
from onboard.models.record import FORECAST, HORIZONS_S, Forecasts
from onboard.records import chosen, joined, opaque
from onboard.tracking.fix import CONTACT, FIX, Contacts, Fixes
from onboard.tracking.settings import TrackingSettings
from onboard.tracking.table import FixTable
from onboard.waters.memory import MemoryState, RouteMemory
from onboard.waters.settings import MemorySettings

_NO_FORECASTS = np.zeros(0, FORECAST)


@dataclass(frozen=True)
class Step:
    """The results of one batch, each in the order heard. There is a forecast for each fix that is under way.

    Own ship is not among those: `own` has her contacts, and `own_forecasts` her forecasts.
    """

    until_s: float
    fixes: Fixes
    forecasts: Forecasts
    notices: list[Notice]
    alarms: list[AlarmEvent]
    own: Contacts = field(default_factory=lambda: np.zeros(0, CONTACT))
    names: list[str] = field(default_factory=list)  # beside the forecasts: what each vessel was known as by then
    own_forecasts: Forecasts = field(default_factory=lambda: np.zeros(0, FORECAST))
    contacts: Contacts = field(default_factory=lambda: np.zeros(0, CONTACT))  # all that the watch was given

    def later_by(self, offset_s: float) -> "Step":
        """The same on another clock, such as UTC."""

        def moved(records: Array) -> Array:
            records = opaque(records).copy().view(records.dtype)
            records["heard_s"] += offset_s
            records["time_s"] += offset_s
            return records

        return replace(
            self,
            until_s=self.until_s + offset_s,
            notices=[notice._replace(heard_s=notice.heard_s + offset_s) for notice in self.notices],
            alarms=[event._replace(time_s=event.time_s + offset_s) for event in self.alarms],
            **{name: moved(value) for name, value in vars(self).items() if isinstance(value, np.ndarray)},  # type: ignore[arg-type]
        )


class EngineState(msgspec.Struct, frozen=True):
    """What hearing the last hour again would not bring back. It is stored, so a new field needs a default."""

    tracking: TrackingSettings
    alarms: AlarmSettings
    memory: MemorySettings
    route: list[tuple[float, float]]
    particulars: list[StaticReport]
    routes: MemoryState
    orders: StandingOrders
    observer: bytes  # its lasting state


class Engine:
    def __init__(
        self,
        model: Predictor | None,
        *,
        memory: RouteMemory | None = None,
        scorecard: Scorecard | None = None,
        tracking: TrackingSettings | None = None,
        alarms: AlarmSettings | None = None,
        route: Sequence[complex] = (),
    ) -> None:
        """With no `model`, every forecast is the Kalman filter's. `route` is one that own ship may follow."""
        self.memory = RouteMemory() if memory is None else memory
        self.scorecard = scorecard or Scorecard()
        alarms = alarms or AlarmSettings()
        self.observer = Observer(tracking or TrackingSettings(), self.memory, own_mmsi=alarms.own_mmsi or None)
        self.tracker = self.observer.tracker
        self.forecaster = Forecaster(model, self.scorecard)
        self.watch = Watch(alarms, route)
        self.now_s = -inf
        self._route = [(waypoint.real, waypoint.imag) for waypoint in map(complex, route)]

    @property
    def model_fault(self) -> str | None:
        return self.forecaster.fault

    def process(self, messages: Sequence[Message], until_s: float | None = None) -> Step:
        """`until_s` says that time has passed beyond the last message, as it does live."""
        made: list[Forecasts] = []
        stretches = self.hear(messages, until_s, lambda *observed: made.append(self.forecaster.take(*observed)))
        return self.judge(stretches, joined(made, FORECAST))

    def hear(
        self, messages: Sequence[Message], until_s: float | None, forecast: Callable[[Observation, float], object]
    ) -> list[Step]:
        """The first half of `process`: steps with no forecasts or alarms. It needs nothing from the second half.

        `forecast` must see that the forecaster takes what it is given.
        """
        messages, until_s = at_utc_resolution(messages), None if until_s is None else rounded_s(until_s)
        jumps = [index for index, message in enumerate(messages) if type(message) is ClockJump and index]
        return [
            self._hear_stretch(messages[start:end], until_s if end == len(messages) else None, forecast)
            for start, end in zip([0, *jumps], [*jumps, len(messages)], strict=True)
        ]

    def judge(self, stretches: list[Step], forecasts: Forecasts) -> Step:
        """The second half, for what `hear` gave and all its forecasts."""
        steps = []
        for heard in stretches:
            made, forecasts = forecasts[: len(heard.names)], forecasts[len(heard.names) :]
            has_begun = heard.until_s > -inf
            alarms = self.watch.advance(heard.contacts, made, heard.notices, heard.until_s) if has_begun else []
            steps.append(_own_ship_apart(replace(heard, forecasts=made, alarms=alarms)))
        return Step(
            steps[-1].until_s,
            joined([step.fixes for step in steps], FIX),
            joined([step.forecasts for step in steps], FORECAST),
            [notice for step in steps for notice in step.notices],
            [alarm for step in steps for alarm in step.alarms],
            joined([step.own for step in steps], CONTACT),
            [name for step in steps for name in step.names],
            joined([step.own_forecasts for step in steps], FORECAST),
            joined([step.contacts for step in steps], CONTACT),
        )

    def finish(self) -> Step:
        """End a replay: judge the last reports, and bring the scorecard and the memory up to date."""
        for observation in self.observer.finish():
            self.scorecard.review(observation, self.observer.now_s)
        return self.process([], self.now_s + 1e-3)

    def change_model(self, model: Predictor | None, scorecard: Scorecard) -> None:
        self.scorecard, self.forecaster = scorecard, Forecaster(model, scorecard)

    def state(self) -> EngineState:
        return EngineState(
            self.tracker.settings,
            self.watch.settings,
            self.memory.settings,
            self._route,
            list(self.tracker.particulars.values()),
            self.memory.state(),
            self.watch.orders(),
            lasting_state(self.observer),
        )

    def resume_tracks(self, state: EngineState) -> bool:
        """They keep the fixes that this engine has heard of them. False if they must stay as they are."""
        heard_again = list(self.tracker.roster.tracks.values())
        is_restored = restore_lasting(state.observer, self.observer)
        self.tracker.roster.resume(heard_again, state.particulars)
        return is_restored

    def passages_behind(self, track: int) -> list[Complexes]:
        """The remembered passages most like a track's present one, as positions a minute apart."""
        fixes = self.tracker.trail(track)
        if not len(fixes) or not fixes["under_way"][-1]:
            return []
        rows = np.array([len(fixes) - 1])
        situation = Situation(FixTable(fixes), rows, self.memory, self.observer.weather, self.observer.shore)
        return situation.recalled.paths(0, HORIZONS_S[-1] // 60)

    def _hear_stretch(
        self, messages: Sequence[Message], until_s: float | None, forecast: Callable[[Observation, float], object]
    ) -> Step:
        """The clock runs forwards through a stretch: only its first message can be a jump."""
        jumped = bool(messages) and type(messages[0]) is ClockJump
        fixes, names, notices, contacts = [], [], [], []
        for observation in self.observer.observe(messages) if messages else ():
            fixes.append(observation.fixes)
            forecast(observation, self.observer.now_s)
            contacts.append(observation.contacts)
            names += observation.names
            notices += observation.notices
        self.now_s = max(-inf if jumped else self.now_s, self.observer.now_s, -inf if until_s is None else until_s)
        heard = joined(contacts, CONTACT)
        return Step(self.now_s, joined(fixes, FIX), _NO_FORECASTS, notices, [], names=names, contacts=heard)


def _own_ship_apart(step: Step) -> Step:
    contacts = step.contacts
    is_other = ~contacts["own"]
    if is_other.all():
        return step
    return replace(
        step,
        fixes=chosen(step.fixes, is_other[contacts["kept"]]),
        forecasts=chosen(step.forecasts, is_other[contacts["under_way"]]),
        names=list(compress(step.names, is_other[contacts["under_way"]].tolist())),
        own=chosen(contacts, ~is_other & ~contacts["doubted"]),
        own_forecasts=chosen(step.forecasts, ~is_other[contacts["under_way"]]),
    )
