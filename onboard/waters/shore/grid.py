"""The measures of a tile of the shore, in cells."""

# Small enough that drawing one takes a Pi a few milliseconds.
SIDE_BITS = 7
SIDE = 1 << SIDE_BITS
LEVELS_PER_CELL, FARTHEST_LEVEL = 8, 127
REACH = 16  # just beyond the farthest level
MARGIN = REACH + 1
