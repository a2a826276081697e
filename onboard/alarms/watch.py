"""The watch: contacts, forecasts and notices in, changes of alarm state out. No I/O, no clock, no threads.

Reports heard in one moment are judged together, once time has moved past it. So neither their order nor where a
batch was cut changes an event. A command takes effect at once, before the reports of its moment.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from math import inf, nextafter
from operator import attrgetter, itemgetter
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace

from onboard.alarms.describe import describe
from onboard.alarms.emergencies import Emergencies
from onboard.alarms.events import AlarmEvent, Change, Kind
from onboard.alarms.life_cycle import Alarm, Alarms, Told
from onboard.alarms.orders import StandingOrders
from onboard.alarms.own_ship import OwnShip, own_ship_at
from onboard.alarms.targets import Targets, rank_targets, shown_rows
from onboard.alarms.traffic import Traffic
from onboard.collision.legs import OWN_SHIP, SAME_VESSEL
from onboard.collision.level import Level
from onboard.collision.lookout import Lookout
from onboard.collision.plan import Plan
from onboard.collision.settings import MAX_IGNORED, MAX_MUTE_S, PROFILES, AlarmSettings, Limits, Profile
from onboard.collision.trial import Trial
from onboard.health import RECKONING
from onboard.messages import (
    Acknowledge,
    ActiveRoute,
    ClockJump,
    Command,
    Distress,
    Faults,
    Ignore,
    Mute,
    Notice,
    SetProfile,
)
from onboard.models.record import FORECAST, Forecasts
from onboard.records import chosen, joined
from onboard.tracking.fix import CONTACT, Contacts

MAX_WAITING = 20_000  # more in one moment means that the log's clock has stuck
FIRST_FIX_S = 120.0  # a cold GPS needs about a minute

# Its time, its place among those of the same time, and what to call with the time and these arguments.
_TimedCall = tuple[float, int, Callable[..., None], tuple[Any, ...]]


class Watch:
    # Heard in the present moment, and waiting for it to pass.
    _contacts: Contacts
    _forecasts: Forecasts

    def __init__(self, settings: AlarmSettings | None = None, route: Sequence[complex] = ()) -> None:
        """`route` is one that own ship may follow, as lat + i*lon."""
        self.settings = settings = settings or AlarmSettings()
        listed = () if settings.fleet == "all" else settings.fleet
        self._expected = listed if settings.shore_station else (OWN_SHIP, *listed)
        # A fleet of one, with no GPS to go by, is own ship.
        self._own_ship = listed[0] if settings.shore_station and len(listed) == 1 else OWN_SHIP
        self._alarms = Alarms(self._has_evidence)
        self._traffic, self._emergencies = Traffic(self._alarms, settings), Emergencies(self._alarms)
        self._events: list[AlarmEvent] = []
        self.profile: Profile = settings.profile
        self.plan = Plan(route)
        self._restart(-inf)

    def advance(
        self, contacts: Contacts, forecasts: Forecasts, notices: Sequence[Notice], until_s: float
    ) -> list[AlarmEvent]:
        """`forecasts` has a row for each contact under way. A ClockJump can only be the first of `notices`."""
        if notices and isinstance(notices[0], ClockJump):
            if self._now_s > -inf:
                self._judge_until(nextafter(self._now_s, inf))
                self._alarms.restart(self._now_s, notices[0].heard_s)
                self._describe()
            self._restart(notices[0].heard_s)
        elif self._now_s == -inf:
            self._restart(min([until_s, *contacts["heard_s"][:1].tolist(), *(each.heard_s for each in notices[:1])]))
        self._contacts, self._forecasts = joined([self._contacts, contacts]), joined([self._forecasts, forecasts])
        self._notices += [notice for notice in notices if isinstance(notice, (Distress, ActiveRoute))]
        for notice in notices:
            if isinstance(notice, (Acknowledge, Mute, Ignore, SetProfile, Faults)):
                self._judge_until(notice.heard_s)
                self._obey(notice)
                self._describe()
        self._judge_until(until_s)
        if len(self._contacts) + len(self._notices) > MAX_WAITING:
            self._judge_until(nextafter(self._now_s, inf))
        events, self._events = self._events, []
        return events

    def orders(self) -> StandingOrders:
        standing, listed = self._alarms.standing(), set(self.settings.ignore)
        return StandingOrders(
            None if self.profile == self.settings.profile else self.profile,
            {mmsi: mmsi in self.ignored for mmsi in sorted(listed ^ self.ignored)},
            self.muted_until_s,
            tuple(alarm.key for alarm in standing if alarm.acknowledged_level >= alarm.level),
            tuple(self._emergencies.parts_at_fault.items()),
            tuple(self.beacons()),
            self._traffic.aboard,
            tuple(alarm.identity[1] for alarm in standing if (alarm.kind, alarm.level) == (Kind.OWN_FIX, Level.ALARM)),
        )

    def resume(self, orders: StandingOrders, now_s: float) -> None:
        """Take these up without a word. Approaches come back by themselves, as the ships are heard."""
        if self._now_s == -inf:
            self._restart(now_s)
            for beacon in orders.beacons:
                self._emergencies.beacon(now_s, beacon)
        self._traffic.aboard |= orders.has_had_position
        for vessel in sorted({*orders.positions_lost} & {*self._expected}):
            self._unheard.discard(vessel)
            self._traffic.miss(now_s, vessel, Level.ALARM, RECKONING)
        self._alarms.mute(now_s, orders.muted_until_s)
        for mmsi in sorted({*orders.ignored, *self.ignored, *self.settings.ignore}):
            self._obey(Ignore(now_s, mmsi, orders.ignored.get(mmsi, mmsi in self.settings.ignore)))
        self._obey(SetProfile(now_s, orders.profile or self.settings.profile))
        self._obey(Faults(now_s, orders.faults))
        self._obey(Acknowledge(now_s, tuple((key, None) for key in orders.acknowledged)))
        self._alarms.told = []

    def standing(self) -> list[AlarmEvent]:
        """The standing alarms with their present figures, the most urgent first."""
        return sorted(
            describe(self._standing(), self._lookout, self._own_ship), key=attrgetter("urgency"), reverse=True
        )

    def beacons(self) -> list[Distress]:
        """The last word of each beacon in earnest whose alarm stands."""
        return self._emergencies.beacons()

    def threats(self) -> Contacts:
        """The last contact of each ship that own ship has an alarm for."""
        legs = self._lookout.legs
        vessels = {alarm.target for alarm in self._alarms.standing() if alarm.own == self._own_ship}
        return chosen(
            legs.contacts, np.array(sorted(row for vessel, row in legs.latest.items() if vessel in vessels), np.intp)
        )

    def own(self) -> OwnShip | None:
        return None if (row := self._own_row()) < 0 else own_ship_at(self._lookout.legs, row, self._now_s)

    def targets(self) -> Targets:
        own_row = self._own_row()
        rows = shown_rows(self._lookout, self._now_s, own_row, self._traffic.reckoned_on(self._now_s))
        return rank_targets(self._lookout, self._now_s, rows, own_row, self._own_ship, self._standing(), self.ignored)

    def trial(self) -> Trial | None:
        """The present picture, for trying other courses and speeds on. It is a copy, for any thread."""
        if (own_row := self._own_row()) < 0:
            return None
        legs = self._lookout.legs
        rows = shown_rows(self._lookout, self._now_s, own_row, self._traffic.reckoned_on(self._now_s))
        return Trial(legs, own_row, rows[legs["is_target"][rows]], self._now_s, self._lookout.own.rules)

    @property
    def limits(self) -> Limits:
        """The limits in force: the profile's, with narrower distances while own ship lies still."""
        row, limits, at_rest = self._own_row(), self._lookout.own.rules.limits, self._lookout.own.rules.at_rest
        if row < 0:
            return limits if self.settings.fleet else self.settings.pairs
        if not self._lookout.legs["berthed"][row]:
            return limits
        return replace(
            limits, pass_m=min(limits.pass_m, at_rest.pass_m), obstacle_m=min(limits.obstacle_m, at_rest.obstacle_m)
        )

    @property
    def watching(self) -> Literal["own ship", "fleet", "pairs", "nothing"]:
        if self._own_row() >= 0:
            return "own ship"
        if not self.settings.fleet:
            return "pairs"
        legs = self._lookout.legs
        return (
            "fleet"
            if (legs["keeps_watch"] & (np.minimum(legs["end_s"], legs["stale_s"]) > self._now_s)).any()
            else "nothing"
        )

    @property
    def ignored(self) -> set[int]:
        return self._traffic.ignored

    @property
    def muted_until_s(self) -> float | None:
        return self._alarms.muted_until_s

    @property
    def refused(self) -> int:
        """Sightings of pairs and beacons that found no room among the standing alarms."""
        return self._traffic.refused + self._emergencies.refused

    def _standing(self) -> list[Told]:
        return [self._alarms.state(alarm, self._now_s, Change.UPDATED) for alarm in self._alarms.standing()]

    def _own_row(self) -> int:
        legs = self._lookout.legs
        row = legs.latest.get(self._own_ship, -1)
        return (
            row
            if row >= 0 and legs["keeps_watch"][row] and legs["end_s"][row] > self._now_s < legs["stale_s"][row]
            else -1
        )

    def _obey(self, message: Command | Faults) -> None:
        alarms, now_s = self._alarms, self._now_s
        match message:
            case Faults():
                self._emergencies.faults(now_s, message)
            case Acknowledge(shown=shown):
                for alarm in alarms.standing():
                    if (alarm.key, alarm.announcement) in shown or (alarm.key, None) in shown:
                        alarms.acknowledge(alarm, now_s)
            case Mute(duration_s=duration_s) if 0 <= duration_s <= MAX_MUTE_S:
                alarms.mute(now_s, now_s + duration_s if duration_s else None)
            case Ignore(mmsi=mmsi, ignored=ignored) if 0 <= mmsi < OWN_SHIP and len(self.ignored) < MAX_IGNORED + (
                not ignored
            ):
                self._traffic.ignore(now_s, mmsi, ignored)
            case SetProfile(profile=profile) if profile in PROFILES:
                if profile != self.profile:
                    self.profile = profile
                    self._lookout.set_profile(profile, now_s)
                    alarms.note(now_s, f"Profile set to {profile}")
            case _:
                alarms.note(now_s, f"Refused: {type(message).__name__} {message[1]!r:.40}")

    def _restart(self, start_s: float) -> None:
        self._now_s, self._first_fix_due_s = start_s, start_s + FIRST_FIX_S
        self._unheard = set(self._expected)
        self._lookout = Lookout(self.settings, self.profile)
        self._traffic.restart()
        self.plan.restart()
        self._contacts, self._forecasts = np.zeros(0, CONTACT), np.zeros(0, FORECAST)
        self._notices: list[Distress | ActiveRoute] = []

    def _judge_until(self, until_s: float) -> None:
        lookout, traffic, from_s = self._lookout, self._traffic, self._now_s
        if until_s <= from_s:
            return
        contacts, forecasts, notices = self._take_before(until_s)
        calls: list[_TimedCall] = [
            (max(each.heard_s, from_s), 0, self._emergencies.beacon, (each,))
            for each in notices
            if isinstance(each, Distress)
        ]
        routes = [each for each in notices if isinstance(each, ActiveRoute)]
        is_own = contacts["own"] if self._own_ship == OWN_SHIP else contacts["mmsi"] == self._own_ship
        forecasts, notes = self.plan.steer(forecasts, is_own[contacts["under_way"]], routes, until_s)
        calls += [(max(time_s, from_s), 1, self._alarms.note, (text,)) for time_s, text in notes]

        lookout.tidy(from_s, traffic.reckoned_on)
        found = lookout.legs.add(contacts, forecasts, from_s)
        for time_s, vessel in zip(
            lookout.legs["start_s"][found].tolist(), lookout.legs["vessel"][found].tolist(), strict=True
        ):
            calls.append((time_s, 2, self._find, (vessel,)))
        calls += [(loss.time_s, 3, traffic.lose, (loss,)) for loss in lookout.losses(from_s, until_s)]
        if from_s <= self._first_fix_due_s < until_s:
            calls.append((self._first_fix_due_s, 4, self._miss_unheard, ()))
        calls.sort(key=itemgetter(0, 1))

        sightings, done = traffic.worth_telling(lookout.sightings(from_s, until_s)), 0
        for time_s, _, call, arguments in calls:
            reached = bisect_left(sightings, time_s, done, key=itemgetter(0))
            traffic.sight(sightings[done:reached])
            self._alarms.expire(time_s)
            call(time_s, *arguments)
            done = reached
        traffic.sight(sightings[done:])
        self._alarms.expire(until_s)
        self._now_s = until_s
        self._describe()

    def _take_before(self, until_s: float) -> tuple[Contacts, Forecasts, list[Distress | ActiveRoute]]:
        contacts, forecasts, notices = self._contacts, self._forecasts, self._notices
        due = int(contacts["heard_s"].searchsorted(until_s))
        forecasts_due = int(np.count_nonzero(contacts["under_way"][:due]))
        notices_due = bisect_left(notices, until_s, key=itemgetter(0))
        self._contacts, self._forecasts, self._notices = (
            contacts[due:],
            forecasts[forecasts_due:],
            notices[notices_due:],
        )
        return contacts[:due], forecasts[:forecasts_due], notices[:notices_due]

    def _find(self, time_s: float, vessel: int) -> None:
        self._unheard.discard(vessel)
        self._traffic.find(time_s, vessel)

    def _miss_unheard(self, time_s: float) -> None:
        for vessel in sorted(self._unheard):
            self._traffic.miss(
                time_s, vessel, Level.WARNING, "No own position yet: approaches to own ship are not being watched"
            )

    def _has_evidence(self, alarm: Alarm, since_s: float, time_s: float) -> bool:
        vessels = [vessel & SAME_VESSEL for vessel in (alarm.own, alarm.target) if vessel is not None]
        return self._lookout.legs.are_accounted_for(vessels, since_s, time_s)

    def _describe(self) -> None:
        self._events += describe(self._alarms.told, self._lookout, self._own_ship)
        self._alarms.told = []
