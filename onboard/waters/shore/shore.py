"""How far the shore is: from a place, and along a bearing. Lakes, canals and many rivers count as land."""

from math import pi
from pathlib import Path

import numpy as np

from onboard.geo import EARTH_RADIUS_M, METRES_PER_DEGREE, Array, Complexes
from onboard.scalar import clipped, cos, log, radians, sin
from onboard.waters.shore.coastline import COASTLINE
from onboard.waters.shore.grid import FARTHEST_LEVEL, LEVELS_PER_CELL
from onboard.waters.shore.tiles import Tiles

EQUATOR_M = 360 * METRES_PER_DEGREE
SMALLEST_CELL_M = 40.0  # and at most twice that
HIGHEST_LATITUDE = 83.7  # there is no land further north, and no sea further south
# A ship this far inland is on water that the map lacks.
UNCHARTED_M = 300.0
# Each chart has cells four times as wide as the one before, and so tells distances four times as great.
ZOOMS_PER_CHART = 2
FARTHEST_CLEARANCE_M = SMALLEST_CELL_M * FARTHEST_LEVEL / LEVELS_PER_CELL
# A ray is sounded at ranges that grow by a fifth, since a far shore need not be placed so finely.
_RANGES_M = 270 * (1.22 ** np.arange(23) - 1)
_LAST_ON_FINEST = 11
LONGEST_RAY_M = float(np.max(_RANGES_M))


class Vicinity:
    """The water round one position, out to 120 km. Offsets are metres from there, north + i*east."""

    def __init__(self, tiles: Tiles, position: complex) -> None:
        self._tiles = tiles
        self._centre_on(position)

    def _centre_on(self, position: complex) -> None:
        lat = radians(clipped(position.real, -HIGHEST_LATITUDE, HIGHEST_LATITUDE))
        parallel_m = float(EQUATOR_M) * cos(lat)
        self._zoom = int(log(parallel_m / float(SMALLEST_CELL_M)) / log(2))
        cells = 1 << self._zoom
        # On the finest chart. Columns start a turn on, so that none is negative.
        self._row = (log((1 + sin(lat)) / cos(lat)) / (2 * pi) + 0.5) * cells
        self._column = (position.imag / 360 + 1.5) * cells
        self._cell_m = parallel_m / cells
        self._swelling = sin(lat) / cos(lat) / (2 * EARTH_RADIUS_M)  # how a line's scale grows by the metre north

    def clearance_m(self, offset_m: complex, chart: int) -> float:
        """The distance to the shore, negative on land, to within 100 m on the finest chart, which is 0.

        There it is cut off somewhere between one and two times `FARTHEST_CLEARANCE_M`.
        """
        level = self._level(offset_m * ((1 + self._swelling * offset_m.real) / self._cell_m), chart)
        return level * (1 << ZOOMS_PER_CHART * chart) * (self._cell_m / LEVELS_PER_CELL)

    def ray_m(self, direction: complex) -> float:
        """The distance to land along a unit vector, or `LONGEST_RAY_M`.

        From a position that is on land, as a berth may be, land begins where it is further inland than there.
        The distance may be out by a fifth, and land that is narrower than that may be missed.
        """
        step, first = direction * (1 / self._cell_m), 0
        for chart in range(2):
            last = len(_RANGES_M) - 1 if chart else _LAST_ON_FINEST
            level = self._level(step * _RANGES_M[first], chart)
            shore, clear_to_m = min(level, 0), self._clear_to_m(first, level, chart)
            for sounding in range(first + 1, last + 1):
                short_m, long_m = _RANGES_M[sounding - 1], _RANGES_M[sounding]
                if long_m > clear_to_m:
                    level = self._level(step * long_m, chart)
                    if level < shore:
                        before = self._level(step * short_m, chart)
                        return float(short_m + (long_m - short_m) * (before - shore) / (before - level))
                    clear_to_m = self._clear_to_m(sounding, level, chart)
            first = last
        return float(_RANGES_M[last])

    def _clear_to_m(self, sounding: int, level: int, chart: int) -> float:
        """No sounding short of this need be taken. The margin is for where two soundings lie within their cells."""
        cells = level / LEVELS_PER_CELL - 2
        clear_to_m: float = _RANGES_M[sounding] + cells * self._cell_m * (1 << ZOOMS_PER_CHART * chart)
        return clear_to_m

    def _level(self, cells: complex, chart: int) -> int:
        north, east, zooms = self._row + cells.real, self._column + cells.imag, ZOOMS_PER_CHART * chart
        row, column = int(north), int(east)
        return self._tiles.level(self._zoom - zooms, row >> zooms, column >> zooms)


class Shore:
    """It holds the tiles in use, so each thread needs its own. No answer depends on what else is or was asked."""

    def __init__(self, coastline: Path = COASTLINE) -> None:
        self.tiles = Tiles(coastline)

    def around(self, position: complex) -> Vicinity:
        return Vicinity(self.tiles, position)

    def clearance_m(self, positions: Complexes) -> Array:
        """That of `Vicinity`, at each position."""
        flat = [self.around(position).clearance_m(0, 0) for position in positions.ravel().tolist()]
        return np.reshape(flat, positions.shape)
