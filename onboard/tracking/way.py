"""How much way a vessel has on."""

from enum import IntEnum

from onboard.geo import KNOT_M_S

MAKING_WAY_M_S = KNOT_M_S  # a plotter believes any speed; from this one on, so does the watch, with no more proof
LEAVING_M_S = 2 * KNOT_M_S  # nothing that is made fast moves at this speed


class Way(IntEnum):
    STILL = 0
    CREEPING = 1  # she reports a little way, and her track has yet to bear it out or disprove it
    DRIFTING = 2  # she has left her place, at no steady velocity
    MAKING_WAY = 3


STILL, CREEPING, DRIFTING, MAKING_WAY = Way
