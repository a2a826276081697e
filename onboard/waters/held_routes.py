"""The points of the routes in memory, end to end: the settled ones, and then the recent, which are often replaced."""

import numpy as np

from onboard.geo import Array
from onboard.records import opaque
from onboard.waters.trails import Routes


class HeldRoutes:
    """`points`, `place_m` and `trail_of` have a row for each point; `trails` and `starts`, one for each trail."""

    def __init__(self, settled: Routes, place_m: Array) -> None:
        self.settled = settled
        self.points, self.place_m, self.trails = settled.points, place_m, settled.trails
        self.starts = settled.starts.astype(np.int32)
        self.trail_of = np.repeat(np.arange(len(self.trails), dtype=np.int32), self.trails["length"])
        self._make_room(max(len(settled) // 16, 4096))

    def put_recent(self, recent: Routes, place_m: Array) -> None:
        """In place of the last."""
        first_row, first_trail = len(self.settled), len(self.settled.trails)
        if first_row + len(recent) >= len(self.points):
            self._make_room(2 * len(recent))
        rows, trails = slice(first_row, first_row + len(recent)), first_trail + np.arange(len(recent.trails))
        self.points[rows], self.place_m[rows] = recent.points, place_m
        self.trail_of[rows] = np.repeat(trails, recent.trails["length"])
        opaque(self.trails)[trails], self.starts[trails] = opaque(recent.trails), first_row + recent.starts

    def _make_room(self, spare: int) -> None:
        rows, trails = len(self.settled), len(self.settled.trails)
        self.points, self.place_m, self.trail_of = (
            _extended(array[:rows], spare) for array in (self.points, self.place_m, self.trail_of)
        )
        self.trails, self.starts = (_extended(array[:trails], spare) for array in (self.trails, self.starts))
        self.settled = Routes(self.trails[:trails], self.points[:rows])


def _extended(array: Array, spare: int) -> Array:
    longer = np.zeros((len(array) + spare, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
