"""Cells about a kilometre across, and whether there are many vessels in one at a moment."""

import numpy as np

from onboard.geo import Array, Complexes, Floats, Indexes, Mask

BASINS_PER_DEGREE = 100


def basin_of(position: Complexes) -> Indexes:
    """Its number, which is never 0."""
    cell = np.floor(position.view(float) * BASINS_PER_DEGREE).astype(np.int64)
    basin: Indexes = (cell[::2] + 100 * BASINS_PER_DEGREE) * 400 * BASINS_PER_DEGREE + cell[1::2]
    return basin


def are_crowded(basin: Indexes, time_s: Floats, most: Array, stay_in: Indexes, from_s: Floats, until_s: Floats) -> Mask:
    """For each basin and time, whether more than `most` of the stays are in it then. Both are in order of time."""
    crowded, begun = np.zeros(len(basin), bool), 0
    # Each basin's stays are a chain, from the latest back. Those that have ended are taken out on the way.
    latest: dict[int, int] = {}
    earlier = np.empty(len(stay_in), np.intp)
    for each in range(len(basin)):
        while begun < len(stay_in) and from_s[begun] <= time_s[each]:
            earlier[begun] = latest.get(stay_in[begun], -1)
            latest[stay_in[begun]] = begun
            begun += 1
        present, stay = 0, latest.get(basin[each], -1)
        while stay >= 0 and present <= most[each]:
            present += 1 if until_s[stay] > time_s[each] else 0
            while earlier[stay] >= 0 and until_s[earlier[stay]] <= time_s[each]:
                earlier[stay] = earlier[earlier[stay]]
            stay = earlier[stay]
        crowded[each] = present > most[each]
    return np.asarray(crowded)
