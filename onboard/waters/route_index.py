"""Makes trails searchable by place, course and speed, and says which of them run where many others do."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from onboard.geo import EARTH_RADIUS_M, METRES_PER_DEGREE, Array, Indexes
from onboard.waters.search_tree import SearchTree
from onboard.waters.stretches import short_way
from onboard.waters.trails import POINT_INTERVAL_S, STEPS_PER_DEGREE, Routes

# One unit of the search's distance is this far off, or about 15 degrees of course, or a factor of two in speed.
PLACE_UNIT_M = 250.0
COURSE_WEIGHT = 2.0
SPEED_WEIGHT = 1.5
SEARCH_RADIUS = 12.0
SEARCH_SLACK = 1.0  # the search may settle for points twice as far as the true nearest; they are ranked afterwards
# A slow ship's points would fill every search, so only those this far apart can be found.
SPACING_M = 200.0
SLOWEST_M_S = 0.4
CROWD_CELL_UNITS = 2.0

# The working arrays take ten times the memory of their points, so they are made for about this many at a time.
BLOCK_POINTS = 16_384
KEY_COLUMNS = 6
# A prime small enough for exact 32-bit keys. Two vessels that share a lane only offer each other candidates.
VESSEL_LANES = 262_139

_STEP_RAD = np.float32(np.radians(1 / STEPS_PER_DEGREE))
_STEP_M = np.float32(METRES_PER_DEGREE / STEPS_PER_DEGREE)


class _Findable(NamedTuple):
    """The points that a search can find, with the trail and the search key of each."""

    rows: Array
    trail: Array
    keys: Array

    def take(self, which: Indexes) -> "_Findable":
        return _Findable._make(part.take(which, axis=0) for part in self)


class _Search:
    def __init__(self, rows: Array, keys: Array) -> None:
        self._rows = np.append(rows, -1).astype(np.int32)
        self._tree = SearchTree(keys, leaf_size=32) if len(keys) else None

    def nearest(self, keys: Array, count: int) -> Array:
        if self._tree is None:
            return np.full((len(keys), count), -1, np.int32)
        return self._rows.take(self._tree.nearest(keys, count, SEARCH_RADIUS, SEARCH_SLACK), mode="clip")


_NO_SEARCH = _Search(np.zeros(0), np.zeros(0))


class RouteIndex:
    """A tree takes more memory than its points, so each has a limit. Points left out still continue their trails.

    Past `most_found` the most crowded are left out; past `most_own`, those of the vessels longest unheard.
    """

    def __init__(self, routes: Routes, most_found: int | None = None, most_own: int = 0, first_row: int = 0) -> None:
        self.place_m, findable = _survey(routes)  # metres from the start of each point's trail
        findable.rows[:] += first_row
        self._own = _own_search(findable, routes.trails["mmsi"], most_own) if most_own else _NO_SEARCH
        if most_found is not None and len(findable.rows) > most_found:
            findable = findable.take(_least(_newer_in_cell(findable.keys), most_found))
        self._anyones = _Search(findable.rows, findable.keys)

    def nearest(self, keys: Array, count: int, mmsi: Array | None = None) -> Array:
        """The rows of points, as (query, count), and -1 where there is none. With `mmsi`, only each vessel's own."""
        if mmsi is None:
            return self._anyones.nearest(keys, count)
        return self._own.nearest(_apart_by_vessel(keys, mmsi), count)


def _own_search(findable: _Findable, mmsi: Array, most: int) -> _Search:
    if len(findable.rows) > most:
        findable = findable.take(_least(_unheard_for(mmsi)[findable.trail], most))
    return _Search(findable.rows, _apart_by_vessel(findable.keys, mmsi[findable.trail]))


def _apart_by_vessel(keys: Array, mmsi: Array) -> Array:
    """Move each vessel's keys out of every other's reach."""
    return np.column_stack([keys, (mmsi % VESSEL_LANES).astype(np.float32) * np.float32(4 * SEARCH_RADIUS)])


def search_keys(points: Array, velocity: Array) -> Array:
    """Points in space have no seam at the antimeridian. Doubling the course makes opposite courses alike.

    Single precision places a key to about a metre, and its sines cost a tenth as much.
    """
    lat, lon = (part.astype(np.float32) * _STEP_RAD for part in points.T)
    radius = EARTH_RADIUS_M / PLACE_UNIT_M
    speed = np.abs(velocity)
    axis = COURSE_WEIGHT * np.square(velocity * (1 / speed))
    keys = np.empty((len(points), KEY_COLUMNS), np.float32)
    parallel = radius * np.cos(lat)
    keys[:, 0], keys[:, 1], keys[:, 2] = parallel * np.cos(lon), parallel * np.sin(lon), radius * np.sin(lat)
    keys[:, 3], keys[:, 4], keys[:, 5] = axis.real, axis.imag, SPEED_WEIGHT * np.log(speed + 1)
    return keys


def _metres_apart(start: Array, end: Array) -> Array:
    """`geo.displacement_m` for points that are close together, in single precision."""
    steps = end - start
    short_way(steps[..., 1])
    metres = steps.astype(np.float32)
    metres *= _STEP_M
    metres[..., 1] *= np.cos(start[..., 0].astype(np.float32) * _STEP_RAD)
    return metres.view(np.complex64)[..., 0]


def crowding(routes: Routes) -> Array:
    """For each piece of trail, about how many later ones run the same way through the same water.

    A crowded piece is still needed as the near past or future of a rare one, so it counts as that does.
    """
    trails, findable = routes.trails, _survey(routes)[1]
    counts = np.bincount(findable.trail, minlength=len(trails))
    # A passage leaves about two points in a cell.
    logs = np.bincount(findable.trail, np.log1p(_newer_in_cell(findable.keys) / 2), len(trails))
    passages = np.where(counts > 0, np.expm1(logs / np.maximum(counts, 1)), np.inf)
    order = np.argsort(trails["moment"], kind="stable")
    meet = np.flatnonzero(np.diff(trails["moment"][order]) <= trails["length"][order[:-1]])
    earlier, later = order[meet], order[meet + 1]
    needed = passages.copy()
    needed[earlier] = np.minimum(needed[earlier], passages[later])
    needed[later] = np.minimum(needed[later], passages[earlier])
    return needed


def _least(values: Array, count: int) -> Indexes:
    """Where the `count` least values are, in order. Of equal ones the later are taken."""
    edge = np.partition(values, count)[count]
    chosen = values < edge
    chosen[np.flatnonzero(values == edge)[::-1][: count - np.count_nonzero(chosen)]] = True
    return np.flatnonzero(chosen)


def _newer_in_cell(keys: Array) -> Array:
    """For each key, how many later ones share its place and course."""
    cells = np.zeros(len(keys), np.int64)
    for column in keys.T[:5]:
        cells += np.floor(column / CROWD_CELL_UNITS).astype(np.int32)
        cells *= 0x2545F4914F6CDD1D
    # The key's own number rides in the low bits of its cell's hash, as argsort is far slower.
    bits = len(keys).bit_length()
    rank, newer = np.arange(len(cells), dtype=np.int32), np.empty(len(cells), np.int32)
    cells &= -1 << bits
    cells |= rank
    cells.sort()
    newest_first = cells[::-1] & (1 << bits) - 1
    cells = cells[::-1] >> bits
    newer[newest_first] = rank - np.maximum.accumulate(rank * (cells != np.roll(cells, 1)))
    return newer


def _unheard_for(mmsi: Array) -> Array:
    """For each trail, how many come after its vessel's last."""
    _, since_last, vessel = np.unique(mmsi[::-1], return_index=True, return_inverse=True)
    return since_last[vessel][::-1].astype(np.int32)


def _survey(routes: Routes) -> tuple[Array, _Findable]:
    if 0 < len(routes) <= BLOCK_POINTS:
        return _survey_block(routes)
    place_m, count = np.empty(len(routes), np.complex64), 0
    rows, trail = np.empty(len(routes), np.int32), np.empty(len(routes), np.int32)
    keys = np.empty((len(routes), KEY_COLUMNS), np.float32)
    starts = np.append(routes.starts, len(routes))
    cuts = np.flatnonzero(np.diff(routes.starts // BLOCK_POINTS, prepend=-1)).tolist()
    for first, end in pairwise([*cuts, len(routes.trails)]):
        block = slice(starts[first], starts[end])
        place_m[block], findable = _survey_block(Routes(routes.trails[first:end], routes.points[block]))
        found = slice(count, count := count + len(findable.rows))
        rows[found], trail[found], keys[found] = findable.rows + block.start, findable.trail + first, findable.keys
    return place_m, _Findable(rows[:count], trail[:count], keys[:count])


def _survey_block(routes: Routes) -> tuple[Array, _Findable]:
    starts, points, lengths = routes.starts, routes.points, routes.trails["length"]
    step_m = np.zeros(len(points) + 1, np.complex64)
    step_m[1 : len(points)] = _metres_apart(points[:-1], points[1:])
    step_m[starts] = 0
    velocity = (step_m[:-1] + step_m[1:]) * np.float32(0.5 / POINT_INTERVAL_S)
    place_m = np.cumsum(step_m[:-1], dtype=np.complex128)
    place_m -= np.repeat(place_m[starts], lengths)
    run_m = np.cumsum(np.abs(step_m[:-1]), dtype=np.float64)
    stretch = np.floor((run_m - np.repeat(run_m[starts], lengths)) / SPACING_M)

    findable = np.abs(velocity) >= SLOWEST_M_S
    findable[starts] = findable[starts + lengths - 1] = False
    findable[1:] &= (stretch[1:] != stretch[:-1]) | ~findable[:-1]
    rows = np.flatnonzero(findable)
    trail = np.repeat(np.arange(len(starts)), lengths).take(rows)
    return place_m.astype(np.complex64), _Findable(
        rows, trail, search_keys(points.take(rows, axis=0), velocity.take(rows))
    )
