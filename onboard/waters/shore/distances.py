# cython: boundscheck=False
"""From a square of land and sea to each cell's signed distance to the shore, in levels.

It is the Euclidean distance transform, an axis at a time and within reach. scipy's has no limit, and is much slower.
"""

import numpy as np

from onboard.geo import Array
from onboard.waters.shore.grid import FARTHEST_LEVEL, LEVELS_PER_CELL, MARGIN, REACH, SIDE

_LEVEL = np.minimum((np.sqrt(np.arange(REACH**2 + 1)) + 0.5) * LEVELS_PER_CELL, FARTHEST_LEVEL).astype(np.int8)


def distances(land: Array) -> Array:
    """`land` is (column, row), with a margin all round. The levels are (row, column), without it."""
    if min(land.shape[0], land.shape[1]) < SIDE + 2 * MARGIN:
        raise ValueError("a tile needs its margin")
    side, reach, margin = SIDE, REACH, MARGIN
    across, levels = _cells_across(land), np.empty((side, side), np.int8)
    squared, least = np.empty(side + 2 * reach, np.int16), np.empty(side, np.int16)
    for column in range(side):
        for row in range(side + 2 * reach):
            squared[row] = across[column + reach, row] * across[column + reach, row]
        for row in range(side):
            least[row] = squared[row + reach]
        for rows in range(1, reach):
            for row in range(side):
                beside = min(squared[row + reach - rows], squared[row + reach + rows]) + rows * rows
                least[row] = min(least[row], beside)
        for row in range(side):
            level = _LEVEL[least[row]]
            levels[row, column] = -level if land[column + margin, row + margin] else level
    return np.asarray(levels)


def _cells_across(land: Array) -> Array:
    """How far east or west the shore is from each cell but the outermost, up to the reach."""
    side, reach = SIDE + 2 * REACH, REACH
    across = np.empty((side, side), np.int16)
    for column in range(side):
        for row in range(side):
            here = land[column + 1, row + 1]
            differs = (here ^ land[column, row + 1]) | (here ^ land[column + 2, row + 1])
            differs |= (here ^ land[column + 1, row]) | (here ^ land[column + 1, row + 2])
            across[column, row] = 0 if differs else reach
    for column in range(1, side):
        for row in range(side):
            across[column, row] = min(across[column, row], across[column - 1, row] + 1)
    for column in range(side - 2, -1, -1):
        for row in range(side):
            across[column, row] = min(across[column, row], across[column + 1, row] + 1)
    return across
