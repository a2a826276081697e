"""Which vessels could meet, without comparing every pair.

Each spell's box is filed under the grid cells that it touches, and only spells that share a cell and a moment are
compared.
"""

from math import inf

import numpy as np

from onboard.collision.knots import KNOTS_S
from onboard.collision.legs import Legs
from onboard.collision.margins import HOLD_DISTANCE, REACH
from onboard.collision.settings import Limits
from onboard.collision.spells import MOVING_SPELL_S, PAIRS_AT_ONCE, Pairs, Spells, ranges
from onboard.collision.ways import knot_after
from onboard.geo import METRES_PER_DEGREE, Array, Floats, Indexes, Mask
from onboard.records import Record
from onboard.scalar import cos, radians, wrapped
from onboard.tracking.way import DRIFTING

CELLS_PER_DEGREE = 32  # 3.5 km: about the run of a ship in the time that is watched
_CELLS_ROUND_THE_WORLD = 360 * CELLS_PER_DEGREE
_WIDEST_BOX_DEG = 1.0  # bounds the work beside a pole
_SOUTH, _NORTH, _WEST, _EAST = range(4)


def near_pairs(legs: Legs, spells: Spells, limits: Limits, wanted: Mask) -> Pairs:
    """Each spell with each fresh one of `wanted` that begins during it, if their boxes overlap and either moves."""
    is_fresh = wanted & (np.arange(len(wanted)) >= spells.first_fresh)
    if is_fresh.any():
        yield from iter(_Grid(legs, spells, limits, is_fresh).next_pairs, None)


class _Grid:
    """An entry for each spell and cell, in order of cell and then of time."""

    def __init__(self, legs: Legs, spells: Spells, limits: Limits, is_fresh: Mask) -> None:
        self._legs, self._ways = legs.table, legs.ways
        self._rows, self._start_s, self._end_s = spells.row, spells.start_s, spells.end_s
        self._warning_s, self._widest_m = limits.warning_s, max(limits.pass_m, limits.obstacle_m)
        self._boxes = boxes = np.empty((len(spells.row), 4))
        for each in range(len(self._rows)):
            self._draw_box(each)
        spell, cell, corner = _cells(boxes)
        order = cell.argsort(kind="stable")
        self._spell = spell = spell[order]
        self._cell, self._corner = cell[order], corner[order]
        is_fresh, moves = is_fresh[spell], legs["way"][spells.row[spell]] >= DRIFTING
        # The next entry that a still spell could meet, and the next that a moving one could.
        self._met = np.stack([_next_of(is_fresh & moves), _next_of(is_fresh)])
        self._moves, self._entry = moves, 0

    def next_pairs(self) -> tuple[Indexes, Indexes] | None:
        entries = len(self._spell)
        if self._entry == entries:
            return None
        found = pairs = np.empty((2, PAIRS_AT_ONCE + entries), np.intp)
        count = 0
        while self._entry < entries and count < PAIRS_AT_ONCE:
            entry, kind = self._entry, int(self._moves[self._entry])
            a, other = self._spell[entry], self._met[kind, entry + 1]
            while other < entries and self._cell[other] == self._cell[entry]:
                b = self._spell[other]
                if self._start_s[b] >= self._end_s[a]:
                    break
                # Boxes may share several cells; only the south-western one counts.
                if self._corner[entry] | self._corner[other] == 3 and self._overlap(a, b):
                    pairs[0, count], pairs[1, count] = a, b
                    count += 1
                other = self._met[kind, other + 1]
            self._entry += 1
        return found[0, :count], found[1, :count]

    def _overlap(self, a: int, b: int) -> bool:
        if self._boxes[a, _SOUTH] >= self._boxes[b, _NORTH] or self._boxes[b, _SOUTH] >= self._boxes[a, _NORTH]:
            return False
        apart_deg = wrapped(self._boxes[b, _WEST] - self._boxes[a, _WEST])
        a_deg, b_deg = self._boxes[a, _EAST] - self._boxes[a, _WEST], self._boxes[b, _EAST] - self._boxes[b, _WEST]
        return bool(-b_deg < apart_deg < a_deg)

    def _draw_box(self, spell: int) -> None:
        """In degrees, round her ways and lines, with her share of the widest limit."""
        leg = self._legs[self._rows[spell]]
        from_s, to_s = self._start_s[spell] - leg.time_s, self._end_s[spell] - leg.time_s + self._warning_s
        self._south_m = self._west_m = inf
        self._north_m = self._east_m = -inf
        for age_s in (from_s, to_s + (HOLD_DISTANCE - 1) * self._warning_s):
            self._take_in(leg.velocity * age_s)
            self._take_in(leg.made_good * age_s)
        self._take_in_ways(self._legs[leg.forecast_leg], to_s)
        # The moving vessel brings the clearance, so that a marina's boats have small boxes.
        margin_m = max(REACH, HOLD_DISTANCE) * (self._widest_m * (leg.way >= DRIFTING) + 2 * leg.extent_m)
        if to_s > KNOTS_S[len(KNOTS_S) - 1]:  # past her last knot, a way runs beside her line
            margin_m += self._ways.stray_m(leg.forecast, to_s)
        lat, lon = leg.position.real, leg.position.imag
        parallel_m = METRES_PER_DEGREE * cos(radians(lat))
        south = lat + max((self._south_m - margin_m) / METRES_PER_DEGREE, -_WIDEST_BOX_DEG)
        north = lat + min((self._north_m + margin_m) / METRES_PER_DEGREE, _WIDEST_BOX_DEG)
        west = lon + max((self._west_m - margin_m) / parallel_m, -_WIDEST_BOX_DEG)
        east = lon + min((self._east_m + margin_m) / parallel_m, _WIDEST_BOX_DEG)
        self._boxes[spell, _SOUTH], self._boxes[spell, _NORTH] = south, max(north, south)
        self._boxes[spell, _WEST], self._boxes[spell, _EAST] = west, max(east, west)

    def _take_in_ways(self, leg: Record, to_s: float) -> None:
        if leg.forecast > 0:
            # To the knot after the time, with a little more for own ship's forecast being older than her leg.
            for knot in range(knot_after(to_s + MOVING_SPELL_S / 4) + 1):
                south_west_m, north_east_m = self._ways.box_m(leg.forecast, KNOTS_S[knot])
                self._take_in(leg.velocity * KNOTS_S[knot] + south_west_m)
                self._take_in(leg.velocity * KNOTS_S[knot] + north_east_m)

    def _take_in(self, point_m: complex) -> None:
        self._south_m, self._north_m = min(self._south_m, point_m.real), max(self._north_m, point_m.real)
        self._west_m, self._east_m = min(self._west_m, point_m.imag), max(self._east_m, point_m.imag)


def _next_of(chosen: Mask) -> Indexes:
    """For each place, and the one after the last: the first chosen one from there on, or else that last."""
    places = np.append(np.where(chosen, np.arange(len(chosen)), len(chosen)), len(chosen))
    return np.minimum.accumulate(places[::-1])[::-1]


def _cells(boxes: Floats) -> tuple[Indexes, Indexes, Array]:
    """One entry per box and cell: the box, the cell, and two bits for lying on the box's south and west edges."""
    row, top, column, right = np.floor(boxes.T * CELLS_PER_DEGREE).astype(np.int64)
    width = right - column + 1
    box, place = ranges(np.zeros_like(width), (top - row + 1) * width)
    up, across = np.divmod(place, width[box])
    cell = (row[box] + up) * _CELLS_ROUND_THE_WORLD + (column[box] + across) % _CELLS_ROUND_THE_WORLD
    return box, cell, (up == 0).view(np.uint8) | (across == 0).view(np.uint8) << 1
