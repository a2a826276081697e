"""Own ship and one target with hindsight: how near they really came, and what that says of any alert."""

from functools import cached_property
from math import inf, nan
from typing import NamedTuple

import numpy as np

from onboard.collision.encounters import Rules, closest
from onboard.collision.margins import TINY
from onboard.geo import Array, Complexes, Floats, Mask, displacement_m
from onboard.review.alerts import Alert, Spell, runs
from onboard.review.hours import LONGEST_JUDGED_S, Hour
from onboard.review.tracks import Course, between_hulls_m
from onboard.tracking.table import TRUTH_GAP_S
from onboard.tracking.way import DRIFTING, LEAVING_M_S, MAKING_WAY_M_S

STEP_S = 5.0
GRACE_S = 180.0  # a pass that comes this much later than an alert could have foretold still bears it out
FROM_AFAR = 2.0  # in limits. Ships in company, and tows, drift in and out of one without ever passing
PLAIN_HOLD_S = 60.0  # a plotter has no hysteresis, so its alarm that is back within this counts as the same one


class Pass(NamedTuple):
    """The two come inside the limit from over twice as far."""

    time_s: float
    left_s: float  # when they were outside it again
    limit_m: float
    warning_s: float
    alarm_s: float

    def lead_s(self, spells: list[Spell]) -> float:
        """From the start of the alert that stood within the look-ahead; NaN if none did."""
        starts_s = [start_s for start_s, end_s in spells if start_s < self.time_s <= end_s + self.warning_s]
        return self.time_s - min(starts_s, default=nan)


class Outcome(NamedTuple):
    """What followed an alert."""

    is_real: bool  # they came inside the limit
    is_known: bool  # or else one of them went out of hearing while they were closing
    closest: int  # the step at which they were nearest
    limit_m: float


class Meeting:
    """Each array has a value for each of `time_s`, which are STEP_S apart."""

    def __init__(
        self, hour: Hour, vessels: tuple[int, int], time_s: Floats, courses: tuple[Course, Course], alerts: list[Alert]
    ) -> None:
        self.hour, self.vessels, self.time_s, self.courses, self.alerts = hour, vessels, time_s, courses, alerts
        tracks, (ours, hers) = hour.tracks, courses
        self.ships = tracks.ship(vessels[0]), tracks.ship(vessels[1])
        offset_m = _with_closest_moments(displacement_m(ours.position, hers.position))
        self.range_m = self.apart_m = np.abs(offset_m)  # between the aerials, and between the hulls
        if any(any(ship.hull_m) for ship in self.ships):
            self.apart_m = between_hulls_m(offset_m, self.ships, (tracks.bows(ours), tracks.bows(hers)))

        is_heard = ours.is_heard & hers.is_heard
        own_m_s, target_m_s = np.abs(ours.velocity), np.abs(hers.velocity)
        self.under_way = is_heard & (own_m_s >= LEAVING_M_S) & (target_m_s >= MAKING_WAY_M_S)
        own_way, target_way = (tracks.reports["way"][course.rows] for course in self.courses)
        self._is_watched = is_heard & (np.maximum(own_way, target_way) >= DRIFTING)
        self._set_limits(own_way, target_way, tracks.reports["berthed"][ours.rows])

    def step_at(self, time_s: float) -> int:
        return max(int(self.time_s.searchsorted(time_s, side="right")) - 1, 0)

    @cached_property
    def passes(self) -> list[Pass]:
        """The limit changes as ships stop and start, so each that applied is tried in turn."""
        near = self.apart_m < self.pass_m
        limits_m = np.unique(np.r_[self.limit_m[near], self.pass_m[near]]).tolist()
        found = sorted(each for limit_m in limits_m for each in self._passes_inside(limit_m))
        return [each for at, each in enumerate(found) if not at or each.time_s > found[at - 1].left_s]

    def during(self, spells: list[Spell], steps: Mask) -> list[Spell]:
        """The parts of the spells that lie in these steps."""
        edges_s = np.r_[self.time_s, inf]
        times = [Spell(edges_s[first], edges_s[stop]) for first, stop in runs(steps)] if spells else []
        return [part for spell in spells for each in times if (part := spell.within(each)).length_s]

    def judged_span(self, spell: Spell) -> Spell:
        """The time in which a close pass would bear the alert out."""
        foretold_s = spell.start_s + self.warning_s[self.step_at(spell.start_s)] + GRACE_S
        return Spell(spell.start_s, min(max(spell.end_s, foretold_s), spell.start_s + LONGEST_JUDGED_S))

    def outcome(self, spell: Spell) -> Outcome:
        first, last = map(self.step_at, self.judged_span(spell))
        apart_m = np.nan_to_num(self.apart_m[first : last + 1], nan=inf)
        limit_m = np.maximum(self.limit_m[first : last + 1], self.limit_m[first])
        nearest = int(apart_m.argmin())
        is_real = bool((apart_m < limit_m).any())
        is_cut_short = np.isinf(apart_m[nearest : nearest + 2]).any() or first + nearest == len(self.time_s) - 1
        return Outcome(is_real, is_real or not is_cut_short, first + nearest, float(limit_m[nearest]))

    def plain(self, limits: float = 1.0, within_s: float | None = None) -> list[Spell]:
        """When a plotter's CPA alarm would have stood, set to this many limits and by default to `warning_s`."""
        cpa_m, tcpa_s = self._straight_approach
        is_soon = (tcpa_s > 0) & (tcpa_s <= (self.warning_s if within_s is None else within_s))
        sounds_s = self.time_s[self._is_watched & is_soon & (cpa_m < limits * self.limit_m)]
        is_first = np.diff(sounds_s, prepend=-inf) > PLAIN_HOLD_S
        return list(map(Spell, sounds_s[is_first].tolist(), (sounds_s[np.roll(is_first, -1)] + STEP_S).tolist()))

    @cached_property
    def _straight_approach(self) -> tuple[Floats, Floats]:
        ours, hers = self.courses
        offset_m, velocity = displacement_m(ours.reckoned, hers.reckoned), hers.velocity - ours.velocity + TINY
        tcpa_s = -(offset_m / velocity).real
        return np.abs(offset_m + velocity * tcpa_s), tcpa_s

    def _set_limits(self, own_way: Array, target_way: Array, is_berthed: Mask) -> None:
        self.limit_m, self.pass_m, self.warning_s, self.alarm_s = np.empty((4, len(self.time_s)))
        if self.hour.of_pairs:
            own_way, target_way = np.maximum(own_way, target_way), np.minimum(own_way, target_way)
        for index, (since_s, settings, profile, _) in enumerate(self.hour.orders):
            since = slice(self.time_s.searchsorted(since_s) if index else 0, None)
            rules = Rules(settings.pairs, settings.pairs) if self.hour.of_pairs else Rules.of(settings, profile)
            self.limit_m[since] = rules.clearances_m(own_way[since], target_way[since], is_berthed[since])
            limits = rules.limits
            self.pass_m[since], self.warning_s[since], self.alarm_s[since] = (
                limits.pass_m,
                limits.warning_s,
                limits.alarm_s,
            )

    def _passes_inside(self, limit_m: float) -> list[Pass]:
        time_s, is_inside = self.time_s, self.apart_m < limit_m
        telling = np.flatnonzero(is_inside | (self.apart_m > FROM_AFAR * limit_m))
        entries = is_inside[telling[1:]] & ~is_inside[telling[:-1]]
        entries &= np.diff(time_s[telling]) <= LONGEST_JUDGED_S - TRUTH_GAP_S
        passes = []
        for at in telling[1:][entries].tolist():
            were_under_way = self.under_way[self.step_at(time_s[at] - self.alarm_s[at])]
            if (were_under_way and limit_m == self.pass_m[at]) or (
                self._is_watched[at] and limit_m == self.limit_m[at]
            ):
                left = at + np.append(is_inside[at:-1], False).argmin()
                figures = time_s[at], time_s[left], limit_m, self.warning_s[at], self.alarm_s[at]
                passes.append(Pass._make(map(float, figures)))
        return passes


def _with_closest_moments(offset_m: Complexes) -> Complexes:
    """Fast craft are at their closest far from any step, so the step nearest to that moment is given its offset."""
    share = closest(offset_m[:-1], step_m := np.diff(offset_m))[1]
    before = np.flatnonzero((share > 0) & (share < 1))
    offset_m[before + (share[before] > 0.5)] = offset_m[before] + share[before] * step_m[before]
    return offset_m
