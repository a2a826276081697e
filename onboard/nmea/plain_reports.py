"""Reads, a batch at a time, the lines that make up most of a log: one intact position report, plainly written.

It is only a short cut. Any line that it does not take goes the long way, which gives the same for those that it does.
"""

from itertools import repeat
from string import ascii_uppercase, digits, hexdigits

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from onboard.clock.events import POSITION, Event
from onboard.nmea.positions import decode_position

FEWEST_LINES = 64  # for fewer, setting the arrays up costs more than it saves
_ARMOUR = "".join(map(chr, [*range(ord("0"), ord("W") + 1), *range(ord("`"), ord("w") + 1)]))
_PAYLOAD = slice(14, 42)
_FIRST_STAMP_S, _END_OF_STAMPS_S = 1e9, 2.2e9  # as in `clock.stamps`

Bytes = NDArray[np.uint8]


class _Shape:
    """Text of a fixed length, given as the characters allowed at each place."""

    def __init__(self, *places: str) -> None:
        self.length = len(places)
        self._allowed = np.zeros((len(places), 256), bool)
        for allowed, characters in zip(self._allowed, places, strict=True):
            allowed[list(characters.encode())] = True
        self._offsets = np.arange(len(places), dtype=np.uint16) * 256

    def find(self, text: Bytes, starts: NDArray[np.intp]) -> tuple[NDArray[np.bool_], Bytes]:
        """Which of the starts have this shape, and the text of each start."""
        rows = sliding_window_view(text, self.length)[starts]
        return np.asarray(self._allowed.take(rows + self._offsets).all(axis=1)), rows


_REPORT = _Shape(
    *["!", ascii_uppercase, ascii_uppercase, *"VDM,1,1,,", "AB12", ",", "123B"],
    *[*[_ARMOUR] * 27, ",", digits, "*", hexdigits, hexdigits],
)
# Each with the place of its digits, and how many of those make a second: a tag block, and our own recording's.
_STAMPS = (
    (_Shape(*"\\c:", *[digits] * 10, "*", hexdigits, hexdigits, "\\"), slice(3, 13), 1),
    (_Shape(*[digits] * 13, *";N;"), slice(0, 13), 1000),
)
_HEX_VALUES = np.array([int(chr(code), 16) if chr(code) in hexdigits else 0 for code in range(256)], np.uint8)


def read_plain_reports(lines: list[bytes]) -> tuple[NDArray[np.bool_], list[Event]]:
    """Which lines were taken, and an event for each of those."""
    lengths = np.fromiter(map(len, lines), np.intp, len(lines))
    ends = lengths.cumsum()
    text = np.frombuffer(b"".join([*lines, bytes(_REPORT.length)]), np.uint8)
    is_taken, stamps_s = lengths == _REPORT.length, np.zeros(len(lines))
    for shape, place, per_second in _STAMPS:
        if len(found := np.flatnonzero(lengths == shape.length + _REPORT.length)):
            has_shape, rows = shape.find(text, ends[found] - lengths[found])
            numerals = rows[:, place] - ord("0")
            stamps_s[found] = times_s = numerals @ 10 ** np.arange(numerals.shape[1])[::-1] / per_second
            is_taken[found] = has_shape & (times_s >= _FIRST_STAMP_S) & (times_s < _END_OF_STAMPS_S)
    found = np.flatnonzero(is_taken)
    has_shape, rows = _REPORT.find(text, ends[found] - _REPORT.length)
    checksums = _HEX_VALUES[rows[:, -2]] << 4 | _HEX_VALUES[rows[:, -1]]
    is_taken[found] = is_sound = has_shape & (np.bitwise_xor.reduce(rows[:, 1:-3], axis=1) == checksums)
    if not is_sound.any():
        return is_taken, []
    payloads = np.ascontiguousarray(rows[is_sound, _PAYLOAD]).view(f"S{_PAYLOAD.stop - _PAYLOAD.start}").ravel()
    positions, seconds = zip(*map(decode_position, payloads.tolist()), strict=True)
    told = [stamp_s or None for stamp_s in stamps_s[is_taken].tolist()]
    return is_taken, list(zip(told, seconds, repeat(POSITION), positions))
