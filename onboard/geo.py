"""Positions and distances.

A position is the complex number lat + i*lon in degrees. A displacement or a velocity is north + i*east in metres,
so its angle is a true bearing, and multiplying by the conjugate of a unit course gives ahead + i*starboard.
Straight lines are rhumb lines, as on a plotter.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Complexes = NDArray[np.complex128]
Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
Mask = NDArray[np.bool_]
Array = NDArray[Any]

EARTH_RADIUS_M = 6_371_000.0
METRES_PER_DEGREE = EARTH_RADIUS_M * np.pi / 180
NAUTICAL_MILE_M = 1852.0
KNOT_M_S = NAUTICAL_MILE_M / 3600


def wrap_degrees(angle_deg: Array | float) -> Array:
    """The same angle within 180 degrees of zero."""
    wrapped: Array = angle_deg - 360 * np.rint(angle_deg / 360)
    return wrapped


def pair(real: Array | float, imag: Array | float) -> Complexes:
    """Join two parts into complex numbers, without the cost of complex arithmetic."""
    joined = np.empty(np.broadcast(real, imag).shape, np.complex128)
    joined.real = real
    joined.imag = imag
    return joined


def displacement_m(start: Array | complex, end: Array | complex) -> Complexes:
    """From one position to another, the short way round."""
    parallel_scale = np.cos((start.real + end.real) * (np.pi / 360))
    east_deg = wrap_degrees(end.imag - start.imag) * parallel_scale
    return pair((end.real - start.real) * METRES_PER_DEGREE, east_deg * METRES_PER_DEGREE)


def displaced(start: Array | complex, by_m: Array | complex) -> Complexes:
    """The position reached from `start`. A line that would cross a pole stops there."""
    lat = np.clip(start.real + by_m.real / METRES_PER_DEGREE, -90, 90)
    parallel_m = np.cos((start.real + lat) * (np.pi / 360)) * METRES_PER_DEGREE
    return pair(lat, wrap_degrees(start.imag + by_m.imag / parallel_m))
