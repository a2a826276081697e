"""The bundled coastline: OpenStreetMap's land polygons, cut into squares of one degree and read a square at a time.

The file is a heading, a table of where each square begins, and the squares, from the south-west by rows. A square is
the zlib of: the number of rings and the length of each, as uint32; then each vertex's step from the one before, in
0.0001 degrees north and then east, as zigzag uint16 with the low bytes apart from the high. Open sea takes no bytes.
"""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from math import floor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from onboard.errors import UserError
from onboard.geo import Array

COASTLINE = Path(__file__).with_name("coastline.bin")
CREDIT = "Coastline © OpenStreetMap contributors (ODbL)"
HEADING = b"ais-onboard coastline 1\n"
STEPS_PER_DEGREE = 10_000
_SQUARES = 180 * 360
_SQUARES_KEPT = 256  # a nation's coast. The world's most intricate would take 27 MB.


class Square(NamedTuple):
    """Rings end to end. A place is land if it is inside an odd number of them."""

    north: Array  # of each vertex, in steps from the square's south-west corner
    east: Array
    lengths: Array
    following: Array  # the next vertex round each one's ring


def squares_in(south: float, west: float, north: float, east: float, path: Path) -> Iterator[tuple[int, int, Square]]:
    """Those with land that meet a box, each after its south and west edges. Longitudes may run on past 180."""
    rows = range(max(floor(south), -90), min(floor(north), 89) + 1)
    for lat, lon in product(rows, range(floor(west), floor(east) + 1)):
        if square := _read(path, _number(lat, lon)):
            yield lat, lon, square


def following(lengths: Array) -> Array:
    ends = np.cumsum(lengths, dtype=np.intp)
    after = np.arange(1, lengths.sum() + 1, dtype=np.int32)
    after[ends - 1] = ends - lengths
    return after


def _number(lat: int, lon: int) -> int:
    return (lat + 90) * 360 + (lon + 180) % 360


@lru_cache(maxsize=_SQUARES_KEPT)
def _read(path: Path, number: int) -> Square | None:
    try:
        with path.open("rb") as file:
            if file.read(len(HEADING)) != HEADING:
                raise ValueError("it is not a coastline that this release reads")
            file.seek(len(HEADING) + 4 * number)
            start, end = np.frombuffer(file.read(8), "<u4").tolist()
            file.seek(start)
            return _unpacked(zlib.decompress(file.read(end - start))) if end != start else None
    except (OSError, ValueError, zlib.error) as error:
        raise UserError(f"the coastline {path} cannot be read ({error}); install the program again") from error


def _unpacked(content: bytes) -> Square:
    lengths = np.frombuffer(content, "<u4", int.from_bytes(content[:4], "little"), 4).astype(np.intp)
    low, high = np.frombuffer(content, np.uint8, offset=4 + 4 * len(lengths)).reshape(2, 2, -1).astype(np.int16)
    zigzag = low | high << 8
    north, east = np.cumsum((zigzag >> 1) ^ -(zigzag & 1), axis=1, dtype=np.int16)
    if lengths.sum() != len(north) or not lengths.all():
        raise ValueError("a square's rings do not add up")
    return Square(north, east, lengths, following(lengths))


def pack(squares: Mapping[tuple[int, int], Sequence[Array]]) -> bytes:
    """The file's content, from the rings of lat + i*lon within each square, by its south and west edges."""
    packed = [b""] * _SQUARES
    for (lat, lon), rings in squares.items():
        stepped = (np.round((ring - complex(lat, lon)) * STEPS_PER_DEGREE) for ring in rings)
        distinct = (ring[ring != np.roll(ring, 1)] for ring in stepped)
        if kept := [ring for ring in distinct if len(ring) >= 3]:
            vertices = np.concatenate(kept)
            steps = np.diff([vertices.real, vertices.imag], prepend=0).astype(np.int16)
            zigzag = (steps << 1) ^ (steps >> 15)
            lengths = np.array([len(kept), *map(len, kept)], "<u4")
            planes = np.array([zigzag & 255, zigzag >> 8], np.uint8)
            packed[_number(lat, lon)] = zlib.compress(lengths.tobytes() + planes.tobytes(), 9)
    starts = np.cumsum([len(HEADING) + 4 * (_SQUARES + 1), *map(len, packed)])
    return b"".join([HEADING, starts.astype("<u4").tobytes(), *packed])
