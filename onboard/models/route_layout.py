"""The layout of the route GRU's inputs. None holds a position, an identity or a compass direction.

Everything is in the ship's own frame, ahead + i*starboard. A path is given as its departure from the straight line
divided by (speed + 2 m/s) x time, so a launch and a ferry that turn alike look alike.
"""

from typing import NamedTuple

import numpy as np

from onboard.geo import Array
from onboard.waters.recall import PASSAGES

SPEED_FLOOR_M_S = 2.0
# The edges of the window's steps, closer together towards the present.
AGO_S = np.array([1080, 720, 510, 360, 230, 120, 60, 25, 0], float)
# The ship may also carry on as it has on average since these edges.
CHORDS = np.array([0, 4, 6], np.intp)
OWN_PATHS = 2 + len(CHORDS)

# The horizons at which the network is shown each of a passage's two paths.
TIMED_SHOWN, PACED_SHOWN = np.array([0, 2, 3, 5, 6, 7, 9], np.intp), np.array([2, 5, 9], np.intp)
FORK_HORIZON = 7  # 20 minutes

# Fishing, towing, sailing, pleasure, passenger and fast craft, cargo and tankers, and harbour services.
_TYPE_GROUPS = (
    [30],
    [31, 32, 52],
    [36],
    [37],
    [*range(40, 50), *range(60, 70)],
    range(70, 90),
    [33, 34, 35, 50, 51, 55],
)
TYPE_FLAGS = np.array([[code in group for group in _TYPE_GROUPS] for code in range(256)], np.float32)

# How many of each input's leading columns are (ahead, starboard) pairs; the rest are alike in a mirror.
VECTOR_COLUMNS = {
    "window": 6,
    "ship": 2 * (1 + len(CHORDS)),
    "passages": 2 * (5 + len(TIMED_SHOWN) + len(PACED_SHOWN)),
}

INPUT_SHAPES = {
    "window": (len(AGO_S) - 1, VECTOR_COLUMNS["window"] + 1),
    "ship": (VECTOR_COLUMNS["ship"] + 4 + len(_TYPE_GROUPS),),
    "passages": (PASSAGES, VECTOR_COLUMNS["passages"] + 11),
}


class Frame(NamedTuple):
    """A column for each vessel. `scale` turns a velocity into the frame, where the straight line is `line`."""

    scale: Array
    line: Array

    @classmethod
    def of(cls, velocity: Array) -> "Frame":
        speed = np.abs(velocity)[:, None]
        unit = speed + SPEED_FLOOR_M_S
        return cls((velocity.conj()[:, None] / (speed * unit)).astype(np.complex64), (speed / unit).astype(np.float32))

    def departure(self, velocity: Array) -> Array:
        departure: Array = velocity.astype(np.complex64) * self.scale - self.line
        return departure
