"""The trial manoeuvre: how every target would pass if own ship took another course or speed now.

It is advice, and knows no depths.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from onboard.collision.encounters import Encounter, Rules, closest_share
from onboard.collision.knots import AS_REPORTED, FIRST_BRANCH, KNOTS_S, WAYS
from onboard.collision.legs import Legs
from onboard.collision.margins import TINY
from onboard.collision.ways import place_among_knots
from onboard.geo import Array, Complexes, Floats, Indexes, Mask
from onboard.tracking.way import CREEPING
from onboard.waters.shore.shore import UNCHARTED_M, Shore, Vicinity

COURSES_DEG = np.arange(0, 360, 5)
SPEED_SHARES = (1.0, 0.5)
LEAST_ODDS = 0.1  # a branch less likely than this closes no course
# No boat takes up a new velocity at once: she turns at about this rate, and takes about this long to slow down.
TURN_DEG_S, SLOWING_S = 3.0, 40.0
MARGIN = 1.05
SOUNDING_M = 40.0


class Passes(NamedTuple):
    """Each array is (velocity, target): her worst approach, over her lines and likely ways."""

    closest_m: Floats
    closest_s: Floats
    room: Floats  # that distance over the limit: under 1 is too close


class Courses(NamedTuple):
    """Each array is (SPEED_SHARES, COURSES_DEG)."""

    clear: Mask  # of every target, and of the shore
    room: Floats  # of the worst approach
    track: Array  # of the target that makes it, or -1
    closest_m: Floats
    closest_s: Floats
    shore_s: Floats  # until the course meets the shore; infinite if not within the warning's time


class Trial:
    def __init__(self, legs: Legs, own_row: int, rows: Indexes, now_s: float, rules: Rules) -> None:
        limits = rules.limits
        self._ahead_s = np.append(KNOTS_S[limits.warning_s > KNOTS_S], limits.warning_s)
        self.position = complex(legs.positions_at(np.array([own_row]), np.array([now_s]))[0])
        self.velocity = complex(legs["velocity"][own_row])
        self.tracks: Array = legs.contacts["track"][rows]
        self.vessels: Array = legs["vessel"][rows]
        hulls_m = legs["extent_m"][own_row] + legs["extent_m"][rows]
        self._limit_m = np.where(legs["way"][rows] >= CREEPING, limits.pass_m, limits.obstacle_m) + hulls_m
        self._paths_m = _paths_m(Encounter(legs, rules), own_row, rows, now_s, self._ahead_s)

    def passes(self, velocities: Complexes, ample_room: float = inf) -> Passes:
        """A target that the velocity takes her away from has all the room there is, however near she is now.

        Where there is more than `ample_room`, the figures say only that. It spares the work on ships out of reach.
        """
        turn_s = np.abs(np.angle(velocities * np.conj(self.velocity), deg=True)) / TURN_DEG_S
        change = np.abs(velocities - self.velocity)
        lag_m = (change * turn_s + np.abs(np.abs(velocities) - abs(self.velocity)) * SLOWING_S)[:, None] / 2
        ample_m = ample_room * MARGIN * self._limit_m + lag_m.max()
        closest_m, closest_s = _closest(self._paths_m, self._ahead_s, velocities, ample_m)
        is_closing = closest_s > 0
        room = (closest_m - lag_m) / (MARGIN * self._limit_m)
        # While she comes round, she may still close on a target that the new course leaves astern.
        return Passes(closest_m, closest_s, np.where(is_closing | (lag_m > closest_m / 2), room, np.maximum(room, 1)))

    def courses(self, shore: Shore, ample_room: float = inf) -> Courses:
        directions = np.exp(1j * np.radians(COURSES_DEG))
        speeds_m_s = abs(self.velocity) * np.array(SPEED_SHARES)[:, None]
        velocities = (speeds_m_s * directions).ravel()
        passes, each = self.passes(velocities, ample_room), np.arange(len(velocities))
        # One more column stands for there being no target.
        room, closest_m, closest_s = (np.c_[part, np.full(len(each), np.inf)] for part in (passes.room, *passes[:2]))
        worst = room.argmin(axis=1)
        vicinity, reach_m = shore.around(self.position), speeds_m_s.max() * self._ahead_s.max()
        shore_s = np.array([_run_to_shore_m(vicinity, each, reach_m) for each in directions]) / (speeds_m_s + TINY)
        shore_s = np.where(shore_s <= self._ahead_s.max(), shore_s, np.inf)
        columns = room[each, worst], np.r_[self.tracks, -1][worst], closest_m[each, worst], closest_s[each, worst]
        room, track, closest_m, closest_s = (column.reshape(shore_s.shape) for column in columns)
        return Courses((room >= 1) & np.isinf(shore_s), room, track, closest_m, closest_s, shore_s)


def _paths_m(encounter: Encounter, own_row: int, rows: Indexes, now_s: float, ahead_s: Floats) -> Complexes:
    """From where own ship is, as (target, way, time). After her ways comes the line that she makes good."""
    paths_m, ways = np.empty((len(rows), WAYS + 1, len(ahead_s)), complex), encounter.ways
    for target in range(len(rows)):
        encounter.place(own_row, rows[target], now_s, AS_REPORTED)
        leg = encounter.target
        forecast = encounter.legs[leg.forecast_leg].forecast
        for step in range(len(ahead_s)):
            line_m, age_s = encounter.offset_m + leg.velocity * ahead_s[step], now_s - leg.time_s + ahead_s[step]
            place = place_among_knots(age_s)
            for way in range(WAYS):
                is_likely = way < FIRST_BRANCH or ways.branch_odds(forecast, way) >= LEAST_ODDS
                paths_m[target, way, step] = line_m + ways.departure_m(forecast, way, place) if is_likely else line_m
            paths_m[target, WAYS, step] = line_m + (leg.made_good - leg.velocity) * age_s
    return np.asarray(paths_m)


def _closest(paths_m: Complexes, ahead_s: Floats, velocities: Complexes, ample_m: Floats) -> tuple[Floats, Floats]:
    """(velocity, target), over the segments of her paths that own ship could come within `ample_m` of."""
    closest_m, closest_s = np.full((2, len(velocities), len(paths_m)), inf)
    fastest_m_s = np.abs(velocities).max()
    for target in range(len(paths_m)):
        for segment in range(len(ahead_s) - 1):
            from_s, span_s = ahead_s[segment], ahead_s[segment + 1] - ahead_s[segment]
            for way in range(paths_m.shape[1]):
                start_m, end_m = paths_m[target, way, segment], paths_m[target, way, segment + 1]
                if way and start_m == paths_m[target, 0, segment] and end_m == paths_m[target, 0, segment + 1]:
                    continue  # several ways may be her line
                nearest_m = abs(start_m + (end_m - start_m) * closest_share(start_m, end_m - start_m))
                if nearest_m >= ample_m[target] + fastest_m_s * (from_s + span_s):
                    continue
                for each in range(len(velocities)):
                    offset_m, step_m = start_m - velocities[each] * from_s, end_m - start_m - velocities[each] * span_s
                    share = closest_share(offset_m, step_m)
                    if (apart_m := abs(offset_m + step_m * share)) < closest_m[each, target]:
                        closest_m[each, target], closest_s[each, target] = apart_m, from_s + share * span_s
    return np.asarray(closest_m), np.asarray(closest_s)


def _run_to_shore_m(vicinity: Vicinity, direction: complex, reach_m: float) -> float:
    """From a berth that the map has on land, land begins where it is further inland. Far inland it knows nothing."""
    here_m, range_m = vicinity.clearance_m(0, 0), 0.0
    while here_m > -UNCHARTED_M and range_m < reach_m:
        range_m += SOUNDING_M
        if vicinity.clearance_m(direction * range_m, 0) < min(here_m, 0):
            return range_m
    return inf
