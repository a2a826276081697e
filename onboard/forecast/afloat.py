"""Keeps forecasts off the land, unless ships are seen to go there: the map lacks lakes, canals and many rivers."""

from math import inf

import numpy as np

from onboard.geo import Array
from onboard.models.predictor import Situation
from onboard.scalar import metres_between
from onboard.waters.recall import PASSAGES
from onboard.waters.shore.shore import FARTHEST_CLEARANCE_M, SMALLEST_CELL_M, Vicinity
from onboard.waters.traffic import NEIGHBOURS

# The map cannot place the shore more finely than this.
SLACK_M = 45.0
# A ship this far inland is beyond any error of the map, and so on water that it lacks.
INLAND_M = 2 * SLACK_M
# A ship seen inland vouches for this much around her, and for this share of her distance from the vessel forecast.
VOUCHED_M, VOUCHED_SHARE = 200.0, 0.1
# Ships keep off the shore, so a point goes as far out as it was inland, up to this.
OFFING_M = 400.0
_PASSAGE_MINUTES = np.arange(1.0, 40, 2)
_AROUND = np.exp(2j * np.pi * np.arange(12) / 12)
# A point makes for the water in hops: first on the coarse chart while it is far inland, and then on the finest.
_HOPS_A_CHART = 2


def keep_afloat(situation: Situation, ways_m: Array) -> Array:
    """The points, as (vessel, way, horizon) from the fix, with any that is aground moved to the nearest water."""
    shore, positions, witnesses = situation.shore, situation.fixes["position"], _Witnesses(situation)
    points_m = ways_m.astype(np.complex64)
    for vessel in range(len(positions)):
        vicinity = shore.around(positions[vessel])
        # Where she is herself, there is water. If that is inland, the map knows nothing of these waters.
        here_m = vicinity.clearance_m(0, 0)
        if here_m <= -INLAND_M:
            continue
        least_m = min(here_m, 0) - SLACK_M
        for way in range(points_m.shape[1]):
            for horizon in range(points_m.shape[2]):
                point_m = points_m[vessel, way, horizon]
                if vicinity.clearance_m(point_m, 0) >= least_m:
                    continue
                if witnesses.vouch_for(vessel, vicinity, point_m):
                    break  # once in water that the map lacks, it cannot say where that ends
                point_m = _refloated(vicinity, point_m, least_m)
                if vicinity.clearance_m(point_m, 0) < least_m:
                    # With no water near, she gets no further than she was at the horizon before.
                    point_m = points_m[vessel, way, horizon - 1] if horizon else 0j
                points_m[vessel, way, horizon] = point_m
    return np.asarray(points_m)


class _Witnesses:
    """Where a vessel's remembered passages and neighbours have been inland. Nothing is looked up until it is needed."""

    def __init__(self, situation: Situation) -> None:
        self._situation, self._vessel, self._count = situation, -1, 0
        self._inland_m = np.empty(PASSAGES * len(_PASSAGE_MINUTES) + NEIGHBOURS, complex)

    def vouch_for(self, vessel: int, vicinity: Vicinity, point_m: complex) -> bool:
        if vessel != self._vessel:
            self._hear(vessel, vicinity)
        for each in range(self._count):
            if abs(point_m - self._inland_m[each]) < VOUCHED_M + VOUCHED_SHARE * abs(self._inland_m[each]):
                return True
        return False

    def _hear(self, vessel: int, vicinity: Vicinity) -> None:
        if self._vessel < 0:
            found, neighbours = self._situation.neighbours
            self._recalled, self._positions = self._situation.recalled, self._situation.fixes["position"]
            self._neighbours, self._firsts = neighbours["position"], np.append(0, found.sum(axis=1).cumsum())
        self._vessel, self._count = vessel, 0
        for number in range(self._recalled.counts[vessel]):
            passage = self._recalled.take_up(vessel, number)
            for each in range(len(_PASSAGE_MINUTES)):
                minutes = min(_PASSAGE_MINUTES[each], passage.future_min - passage.slide_min)
                self._note(vicinity, self._recalled.follow(minutes) + passage.offset_m)
        for each in range(self._firsts[vessel], self._firsts[vessel + 1]):
            self._note(vicinity, metres_between(self._positions[vessel], self._neighbours[each]))

    def _note(self, vicinity: Vicinity, seen_m: complex) -> None:
        if vicinity.clearance_m(seen_m, 0) < -INLAND_M:
            self._inland_m[self._count] = seen_m
            self._count += 1


def _refloated(vicinity: Vicinity, point_m: complex, least_m: float) -> complex:
    """The point in the water, if it can be brought there."""
    range_m, offing_m = abs(point_m), min(-vicinity.clearance_m(point_m, 0), OFFING_M)
    for hop in range(2 * _HOPS_A_CHART):
        chart = 1 if hop < _HOPS_A_CHART else 0
        if vicinity.clearance_m(point_m, 0) >= min(least_m, (1 - FARTHEST_CLEARANCE_M) * chart):
            continue
        # To the water's edge, and further out if there is room.
        start_m, best = point_m, -inf
        hop_m = max(-vicinity.clearance_m(start_m, chart), 0) + SMALLEST_CELL_M
        for further in range(2):
            for each in range(len(_AROUND)):
                tried_m = start_m + _AROUND[each] * (hop_m + further * offing_m)
                # A point that is aground has mostly missed a bend, along which she will run just as far.
                merit = min(vicinity.clearance_m(tried_m, chart), offing_m) - 0.25 * abs(abs(tried_m) - range_m)
                if merit > best:
                    point_m, best = tried_m, merit
    return point_m
