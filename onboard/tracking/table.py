"""Many tracks' fixes side by side, to be read at any times at once: windows, and the truth about a forecast."""

from math import inf, nan
from typing import NamedTuple

import numpy as np

from onboard.geo import Array, Complexes, Floats, Indexes, Mask
from onboard.scalar import metres_between, wrapped
from onboard.tracking.fix import Fixes

# Between two reports further apart than this, where the ship was is unknown. A moored ship reports every 180 s.
TRUTH_GAP_S = 200.0
_UNKNOWN = complex(nan, nan)


class Window(NamedTuple):
    """A track at set times before one of its fixes; each array is (fix, time). Before its start, its first fix."""

    offset_m: Complexes  # from the fix
    velocity: Complexes
    ago_s: Floats  # the times asked for, cut to the age of the track
    next_row: Indexes  # the first fix at or after each time


class FixTable:
    """`fixes` must be sorted by track and then by time. Any records with those, position and velocity serve."""

    def __init__(self, fixes: Fixes) -> None:
        self.fixes = fixes
        self._first = self._stop = 0  # the rows of the track that was last asked for, as the next often is
        self.time_s: Floats = fixes["time_s"]
        self.track: Indexes = fixes["track"]
        self.position: Complexes = fixes["position"]
        self.velocity: Complexes = fixes["velocity"]
        # The same four, as compiled code reads them.
        self._time_s, self._track = self.time_s, self.track
        self._position, self._velocity = self.position, self.velocity

    def __len__(self) -> int:
        return len(self.fixes)

    def __reduce__(self) -> tuple[type["FixTable"], tuple[Fixes]]:
        return FixTable, (self.fixes,)

    def rows_at(self, track: Array, time_s: Array) -> Indexes:
        """The first row of each track at or after each time; past a track's end, the row after its last."""
        tracks, times_s, shape = _side_by_side(track, time_s)
        rows = np.empty(len(tracks), np.intp)
        for each in range(len(tracks)):
            rows[each] = self._row_at(tracks[each], times_s[each], 0, len(self._track))
        return np.asarray(rows).reshape(shape)

    def first_rows(self, rows: Indexes) -> Indexes:
        """Where the track of each row begins."""
        return self.rows_at(self.track[rows], np.full(len(rows), -inf))

    def window(self, rows: Indexes, ago_s: Floats) -> Window:
        """Each row's own past, interpolated so that every report rate looks alike. Reads nothing after the row."""
        shape = len(rows), len(ago_s)
        window = Window(np.empty(shape, complex), np.empty(shape, complex), np.empty(shape), np.empty(shape, np.intp))
        offset_m, velocity, cut_ago_s, next_row = window
        for each in range(len(rows)):
            row, first = rows[each], self._first_row(rows[each])
            for step in range(len(ago_s)):
                before, after, share, time_s = self._bracket(first, row, ago_s[step])
                offset_m[each, step] = metres_between(self._position[row], self._part_way(before, after, share))
                velocity[each, step] = self._velocity_part_way(before, after, share)
                cut_ago_s[each, step], next_row[each, step] = self._time_s[row] - time_s, after
        return window

    def is_steady(self, rows: Indexes, ago_s: Floats, within: float) -> Mask:
        """Whether each row's velocity differs by no more than that share from hers at those times before."""
        steady = np.ones(len(rows), bool)
        for each in range(len(rows)):
            velocity, first = self._velocity[rows[each]], self._first_row(rows[each])
            for step in range(len(ago_s)):
                before, after, share, _ = self._bracket(first, rows[each], ago_s[step])
                if abs(self._velocity_part_way(before, after, share) - velocity) > within * abs(velocity):
                    steady[each] = False
                    break
        return np.asarray(steady)

    def positions_at(self, track: Array, time_s: Array, max_gap_s: float = TRUTH_GAP_S) -> Complexes:
        """Interpolated positions, NaN where the table does not say. The arguments broadcast together."""
        tracks, times_s, shape = _side_by_side(track, time_s)
        positions = np.empty(len(tracks), complex)
        for each in range(len(tracks)):
            positions[each] = self.position_at(tracks[each], times_s[each], max_gap_s)
        return np.asarray(positions).reshape(shape)

    def position_at(self, track: int, time_s: float, max_gap_s: float) -> complex:
        if not (self._first < self._stop and self._track[self._first] == track):
            self._first = self._row_at(track, -inf, 0, len(self._track))
            self._stop = self._row_at(track, inf, self._first, len(self._track))
        after = self._row_at(track, time_s, self._first, self._stop)
        if after == self._stop:
            return _UNKNOWN
        before = after if self._time_s[after] == time_s else after - 1
        if before < self._first or self._time_s[after] - self._time_s[before] > max_gap_s:
            return _UNKNOWN
        return self._part_way(before, after, self._share(before, after, time_s))

    def between(self, before: Indexes, after: Indexes, time_s: Floats) -> Complexes:
        """Positions on the straight lines from one row to another."""
        positions = np.empty(len(time_s), complex)
        for each in range(len(time_s)):
            share = self._share(before[each], after[each], time_s[each])
            positions[each] = self._part_way(before[each], after[each], share)
        return np.asarray(positions)

    def _row_at(self, track: int, time_s: float, first: int, stop: int) -> int:
        while first < stop:
            middle = (first + stop) >> 1
            found = self._track[middle]
            if found < track or (found == track and self._time_s[middle] < time_s):
                first = middle + 1
            else:
                stop = middle
        return first

    def _first_row(self, row: int) -> int:
        return self._row_at(self._track[row], -inf, 0, row)

    def _bracket(self, first: int, row: int, ago_s: float) -> tuple[int, int, float, float]:
        """The rows on either side of a time ago, the share of the way between them, and the time itself."""
        time_s = max(self._time_s[row] - ago_s, self._time_s[first])
        after = self._row_at(self._track[row], time_s, first, row)
        before = max(after - 1, first)
        return before, after, self._share(before, after, time_s), time_s

    def _velocity_part_way(self, before: int, after: int, share: float) -> complex:
        start = self._velocity[before]
        velocity: complex = start + (self._velocity[after] - start) * share
        return velocity

    def _share(self, before: int, after: int, time_s: float) -> float:
        from_s = self._time_s[before]
        share: float = (time_s - from_s) / max(self._time_s[after] - from_s, 1e-9)
        return share

    def _part_way(self, before: int, after: int, share: float) -> complex:
        start = self._position[before]
        step = self._position[after] - start
        position: complex = start.real + step.real * share + 1j * wrapped(start.imag + wrapped(step.imag) * share)
        return position


def _side_by_side(track: Array, time_s: Array) -> tuple[Array, Array, tuple[int, ...]]:
    shape = np.broadcast(track, time_s).shape
    tracks, times_s = np.empty(shape, np.int64), np.empty(shape)
    tracks[...], times_s[...] = track, time_s
    return tracks.ravel(), times_s.ravel(), shape
