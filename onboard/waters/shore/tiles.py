"""The signed distance to the shore, in square tiles of a Mercator chart that are drawn when first needed.

At zoom z the world is 2**z cells round and as many tall. On this chart a cell is square and a rhumb line is straight.
A tile depends only on its place, so what happens to be in memory never changes an answer.
"""

from pathlib import Path

import numpy as np

from onboard.geo import Array, Floats
from onboard.scalar import clipped
from onboard.waters.shore.coastline import STEPS_PER_DEGREE, squares_in
from onboard.waters.shore.distances import distances
from onboard.waters.shore.grid import FARTHEST_LEVEL, MARGIN, SIDE, SIDE_BITS

_DRAWN = SIDE + 2 * MARGIN
_DRAWN_IN_WORDS = -(-_DRAWN // 8) * 8
_CENTRES = np.arange(-MARGIN, SIDE + MARGIN) + 0.5

# A tile is let go when one or two such runs of look-ups, about 10,000 forecasts each, have not used it.
LOOK_UPS_PER_GENERATION = 4_000_000
MOST_TILES = 4096  # 64 MB, which only a feed of a whole nation's coast comes near
_SEA, _LAND, _FIRST_OWN_SLOT = 0, 1, 2  # all tiles far from the shore share two slots
_DIRECTORY_ENTRIES = 4 * 64 * 64  # zooms, rows and columns, after which it repeats


class Tiles:
    def __init__(self, coastline: Path) -> None:
        self._coastline = coastline
        # It takes memory only as it is written to.
        self._atlas = np.empty((_FIRST_OWN_SLOT + MOST_TILES) * SIDE * SIDE, np.int8)
        self._draw(_SEA, FARTHEST_LEVEL)
        self._draw(_LAND, -FARTHEST_LEVEL)
        self._free = list(range(_LAND + MOST_TILES, _LAND, -1))
        self._slots: dict[tuple[int, int, int], int] = {}
        self._earlier_slots: dict[tuple[int, int, int], int] = {}
        # In front of `_slots`. Two tiles that share an entry only cost slower look-ups.
        self._listed_keys, self._listed_slots = np.zeros((2, _DIRECTORY_ENTRIES), np.int32)
        self._look_ups_left = LOOK_UPS_PER_GENERATION

    def __len__(self) -> int:
        """The tiles that take memory."""
        return len(self._atlas) // (SIDE * SIDE) - _FIRST_OWN_SLOT - len(self._free)

    def level(self, zoom: int, row: int, column: int) -> int:
        """A cell's distance to the shore, negative on land."""
        tile_row, tile_column = row >> SIDE_BITS, column >> SIDE_BITS
        key = tile_row << 19 | tile_column << 5 | zoom
        entry = (zoom & 3) << 12 | (tile_row & 63) << 6 | tile_column & 63
        self._look_ups_left -= 1
        if self._listed_keys[entry] != key or self._look_ups_left < 0:
            self._list(entry, key, zoom, tile_row, tile_column)
        return int(self._atlas[(self._listed_slots[entry] * SIDE + (row & SIDE - 1)) * SIDE + (column & SIDE - 1)])

    def _list(self, entry: int, key: int, zoom: int, row: int, column: int) -> None:
        if self._look_ups_left < 0:
            self._let_go()
        self._listed_slots[entry] = self._slot((zoom, row, column))
        self._listed_keys[entry] = key

    def _slot(self, tile: tuple[int, int, int]) -> int:
        if tile not in self._slots:
            slot = self._earlier_slots.pop(tile) if tile in self._earlier_slots else self._add(*tile)
            self._slots[tile] = slot
        return self._slots[tile]

    def _add(self, zoom: int, row: int, column: int) -> int:
        land = _land(self._coastline, zoom, row, column % (1 << zoom - SIDE_BITS))
        if np.count_nonzero(land) in (0, _DRAWN**2):
            return _LAND if land[0, 0] else _SEA
        while not self._free:
            self._let_go()
        self._draw(slot := self._free.pop(), distances(land))
        return slot

    def _draw(self, slot: int, levels: Array | int) -> None:
        np.reshape(self._atlas, (-1, SIDE, SIDE))[slot] = levels

    def _let_go(self) -> None:
        self._free += [slot for slot in self._earlier_slots.values() if slot > _LAND]
        self._earlier_slots, self._slots, self._look_ups_left = self._slots, {}, LOOK_UPS_PER_GENERATION
        self._listed_keys[:] = 0


def _land(coastline: Path, zoom: int, tile_row: int, tile_column: int) -> Array:
    """Whether the centre of each cell is land, in a tile and its margin, as (column, row). Spare rows are 0."""
    lats = np.degrees(np.arctan(np.sinh(((tile_row * SIDE + _CENTRES) / 2**zoom - 0.5) * 2 * np.pi)))
    lons = (tile_column * SIDE + _CENTRES) / 2**zoom * 360 - 180
    flips = np.zeros((_DRAWN + 1, _DRAWN_IN_WORDS), np.uint8)
    for lat, lon, square in squares_in(lats[0], lons[0], lats[_DRAWN - 1], lons[_DRAWN - 1], coastline):
        parallels, meridians = (lats - lat) * STEPS_PER_DEGREE, (lons - lon) * STEPS_PER_DEGREE
        _cross(square.north, square.east, square.following, parallels, meridians, flips)
    # Whole words at a time, which is twenty times as fast.
    land: Array = np.bitwise_xor.accumulate(flips[:_DRAWN].view(np.uint64)).view(np.uint8)
    return land


def _cross(north: Array, east: Array, following: Array, parallels: Floats, meridians: Floats, flips: Array) -> None:
    """Wherever an edge crosses one of the parallels, flip the first cell to the east of it."""
    southmost, northmost, eastmost = parallels[0], parallels[len(parallels) - 1], meridians[len(meridians) - 1]
    for start in range(len(north)):
        from_north, to_north = north[start], north[following[start]]
        if max(from_north, to_north) <= southmost or min(from_north, to_north) > northmost:
            continue
        if min(east[start], east[following[start]]) > eastmost:
            continue
        first, stop = _below(parallels, min(from_north, to_north)), _below(parallels, max(from_north, to_north))
        for row in range(first, stop):
            share = (parallels[row] - from_north) / (to_north - from_north)
            flips[_below(meridians, east[start] + (east[following[start]] - east[start]) * share), row] ^= 1


def _below(rising: Floats, value: float) -> int:
    """How many are less than the value. They are nearly evenly spaced."""
    last = len(rising) - 1
    count = int(clipped((value - rising[0]) / (rising[last] - rising[0]), 0, 1) * last)
    while count > 0 and rising[count - 1] >= value:
        count -= 1
    while count <= last and rising[count] < value:
        count += 1
    return count
