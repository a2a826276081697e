"""Arithmetic on single numbers, for the modules that are compiled. There, the functions of `math` are C's own."""

from math import atan2, ceil, cos, erfc, exp, floor, log, log1p, pi, sin, sqrt, tanh

from onboard.geo import METRES_PER_DEGREE

__all__ = ["ceil", "cos", "erfc", "exp", "floor", "log", "log1p", "sin", "sqrt", "tanh"]

IS_COMPILED = not __file__.endswith(".py")
NOT_COMPILED = "this checkout is not compiled, so it runs many times slower; run scripts/setup or pip install"
_RADIANS_PER_DEGREE = pi / 180


def isnan(value: float) -> bool:
    return value != value


def clipped(value: float, least: float, most: float) -> float:
    return least if value < least else most if value > most else value


def degrees(angle_rad: float) -> float:
    return angle_rad / _RADIANS_PER_DEGREE


def radians(angle_deg: float) -> float:
    return angle_deg * _RADIANS_PER_DEGREE


def wrapped(angle_deg: float) -> float:
    """The same angle within 180 degrees of zero."""
    return angle_deg if abs(angle_deg) <= 180 else angle_deg - 360 * floor(angle_deg / 360 + 0.5)


def phase(vector: complex) -> float:
    return atan2(vector.imag, vector.real)


def towards(bearing_deg: float) -> complex:
    """The unit vector, north + i*east."""
    return cos(radians(bearing_deg)) + 1j * sin(radians(bearing_deg))


def dot(one: complex, other: complex) -> float:
    return one.real * other.real + one.imag * other.imag


def metres_between(start: complex, end: complex) -> complex:
    """`geo.displacement_m` for one pair of positions."""
    east_deg = wrapped(end.imag - start.imag) * cos(radians((start.real + end.real) / 2))
    return (end.real - start.real) * METRES_PER_DEGREE + 1j * (east_deg * METRES_PER_DEGREE)
