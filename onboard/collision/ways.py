"""The ways that each vessel may go, as departures from her straight line."""

from math import inf

import numpy as np

from onboard.collision.knots import BEST_GUESS, FIRST_BRANCH, HOLDING_ON, KNOTS_S, SIGMAS_PER_HALF_AXIS, WAYS
from onboard.geo import Indexes
from onboard.models.record import FORECAST, Forecasts
from onboard.records import chosen, opaque, with_room
from onboard.scalar import dot, metres_between, towards

# A vessel that holds on is taken to be within this of her line, nine times in ten.
POSITION_ERROR_M, ERROR_PER_METRE_RUN = 15.0, 0.1
# After the ways come two corners of the box round them all.
SOUTH_WEST, NORTH_EAST = WAYS, WAYS + 1

_DEPARTURES = np.dtype(
    [
        ("departure_m", "<c8", (len(KNOTS_S), NORTH_EAST + 1)),
        ("stray_m", "<f4", (len(KNOTS_S),)),  # the farthest of any way from the line by each knot
    ],
    align=True,
)


class Ways:
    """A row for each forecast. Row 0 stands for a vessel that has none: every way of hers is the line."""

    def __init__(self) -> None:
        self._count = 1
        self._hold(np.zeros(1, FORECAST), np.zeros(1, _DEPARTURES))
        self.forecasts["odds"][0, 0] = 1

    def add(self, forecasts: Forecasts) -> Indexes:
        first, stop = self._count, self._count + len(forecasts)
        if stop > len(self.forecasts):
            self._hold(with_room(self.forecasts, first, stop), with_room(self._departures, first, stop))
        self._count = stop
        opaque(self.forecasts)[first:stop] = opaque(forecasts)
        for row in range(first, stop):
            self._lay_out(row)
        return np.arange(first, stop)

    def keep(self, rows: Indexes) -> Indexes:
        """Drop all but these, and give their new numbers."""
        kept, renumbered = np.unique(np.append(0, rows), return_inverse=True)
        for table in (self.forecasts, self._departures):
            opaque(table)[: len(kept)] = opaque(chosen(table, kept))
        self._count = len(kept)
        return renumbered[1:]

    def stray_m(self, row: int, age_s: float) -> float:
        """No way is farther than this from the line up to that age."""
        stray_m: float = self._stray_m[row, knot_after(age_s)]
        return stray_m

    def departure_m(self, row: int, way: int, place: float) -> complex:
        """At a `place_among_knots`."""
        if way == HOLDING_ON or row == 0:
            return 0j
        knot = int(min(place, len(KNOTS_S) - 2))
        before_m, after_m = self._departure_m[row, knot, way], self._departure_m[row, knot + 1, way]
        departure_m: complex = before_m + (after_m - before_m) * (place - knot)
        return departure_m

    def box_m(self, row: int, age_s: float) -> tuple[complex, complex]:
        """The south-west and north-east corners round all her departures at that age."""
        place = place_among_knots(age_s) if row else 0
        return self.departure_m(row, SOUTH_WEST, place), self.departure_m(row, NORTH_EAST, place)

    def branch_odds(self, row: int, way: int) -> float:
        odds: float = self._forecasts[row].odds[way - FIRST_BRANCH]
        return odds

    def support(self, row: int) -> int:
        support: int = self._forecasts[row].support
        return support

    def variance_m2(self, row: int, way: int, age_s: float, speed_m_s: float, direction: complex) -> complex:
        """Of the position on a way at an age: along the unit `direction`, + i * across it."""
        if way == HOLDING_ON or row == 0:
            on_line_m2 = (ERROR_PER_METRE_RUN * speed_m_s * age_s) ** 2 + POSITION_ERROR_M**2
            return (1 + 1j) * (on_line_m2 / SIGMAS_PER_HALF_AXIS**2)
        horizon, branch = max(knot_after(age_s) - 1, 0), way - FIRST_BRANCH
        if way == BEST_GUESS:
            major_m, minor_m = self._forecasts[row].major_m[horizon], self._forecasts[row].minor_m[horizon]
            bearing_deg = self._forecasts[row].bearing_deg[horizon]
        else:
            major_m = self._forecasts[row].branch_major_m[branch][horizon]
            minor_m = self._forecasts[row].branch_minor_m[branch][horizon]
            bearing_deg = self._forecasts[row].branch_bearing_deg[branch][horizon]
        share = age_s / KNOTS_S[horizon + 1]
        fix_m2 = POSITION_ERROR_M**2 * max(1 - share, 0)
        major_m2, minor_m2 = (major_m * share) ** 2 + fix_m2, (minor_m * share) ** 2 + fix_m2
        along_m2 = minor_m2 + (major_m2 - minor_m2) * dot(direction, towards(bearing_deg)) ** 2
        variance_m2: complex = (along_m2 + 1j * (major_m2 + minor_m2 - along_m2)) * (1 / SIGMAS_PER_HALF_AXIS**2)
        return variance_m2

    def _hold(self, forecasts: Forecasts, departures: Forecasts) -> None:
        self.forecasts, self._forecasts, self._departures = forecasts, forecasts, departures
        self._departure_m, self._stray_m = departures["departure_m"], departures["stray_m"]

    def _lay_out(self, row: int) -> None:
        position, velocity, stray_m = self._forecasts[row].position, self._forecasts[row].velocity, 0.0
        for knot in range(1, len(KNOTS_S)):
            south_m = north_m = west_m = east_m = 0.0
            for way in range(BEST_GUESS, WAYS):
                if way == BEST_GUESS:
                    offset_m = metres_between(position, self._forecasts[row].path[knot - 1])
                else:
                    offset_m = self._forecasts[row].branch_m[way - FIRST_BRANCH][knot - 1]
                departure_m = offset_m - velocity * KNOTS_S[knot]
                if not abs(departure_m) < inf:  # NaN would fail every comparison
                    departure_m = 0j
                self._departure_m[row, knot, way] = departure_m
                stray_m = max(stray_m, abs(departure_m))
                south_m, north_m = min(south_m, departure_m.real), max(north_m, departure_m.real)
                west_m, east_m = min(west_m, departure_m.imag), max(east_m, departure_m.imag)
            self._departure_m[row, knot, SOUTH_WEST] = south_m + 1j * west_m
            self._departure_m[row, knot, NORTH_EAST] = north_m + 1j * east_m
            self._stray_m[row, knot] = stray_m


def knot_after(age_s: float) -> int:
    """The first at or after that age, or else the last."""
    knot = 0
    while knot < len(KNOTS_S) - 1 and KNOTS_S[knot] < age_s:
        knot += 1
    return knot


def place_among_knots(age_s: float) -> float:
    """Counted in knots. Past the last, nothing changes."""
    knot = max(knot_after(age_s), 1)
    return knot - 1 + max(min((age_s - KNOTS_S[knot - 1]) / (KNOTS_S[knot] - KNOTS_S[knot - 1]), 1), 0)
