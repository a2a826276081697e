"""Decodes position reports: AIS types 1 to 3, 18, 19 and 27.

pyais says where each field lies. Only the arithmetic is ours, which spares building an object for each report.
"""

from itertools import accumulate
from math import nan

import numpy as np
from pyais.messages import MessageType1, MessageType18, MessageType27, Payload

from onboard.clock.events import NO_SECOND, Position
from onboard.messages import STATUS_UNDEFINED, ReportKind

# Payload lengths by first character. Some receivers pad a character, some shore networks append six of their own,
# and type 27 may fill a whole slot.
POSITION_LENGTHS = {**dict.fromkeys((b"1", b"2", b"3", b"B"), range(28, 35)), b"C": range(52, 59), b"K": range(16, 29)}

_FIELDS = ("lat", "lon", "speed", "course", "heading", "turn", "mmsi", "status", "second")
_LAT, _LON, _SPEED, _COURSE, _HEADING, _TURN, _MMSI, _STATUS, _SECOND = range(len(_FIELDS))
TURN_SCALE = 4.733
TURN_DIRECTION_ONLY = 127


def _layout(message: type[Payload], when_absent: dict[str, int]) -> list[tuple[int, int, int]]:
    """For each field: its first bit, its width, and the least value that it can have."""
    widths = [field.metadata["width"] for field in message.fields()]
    places = {name: (0, 0, value) for name, value in when_absent.items()}
    for field, start, width in zip(message.fields(), accumulate(widths, initial=0), widths, strict=False):
        if field.name in _FIELDS:
            places[field.name] = start, width, -(2 ** (width - 1)) if field.metadata["signed"] else 0
    return [places[name] for name in _FIELDS]


# These three tables have a row for each ReportKind.
_LAYOUTS = np.array(
    [
        _layout(MessageType1, {}),
        _layout(MessageType18, {"status": STATUS_UNDEFINED, "turn": -128}),
        _layout(MessageType27, {"second": NO_SECOND, "heading": 511, "turn": -128}),
    ],
    np.int64,
)
_STEPS_PER_UNIT = np.array([[600_000, 600_000, 10, 10, 1, TURN_SCALE]] * 2 + [[600, 600, 1, 1, 1, TURN_SCALE]])
_FIRST_UNAVAILABLE = np.array(
    [[91 * 600_000, 181 * 600_000, 1023, 3600, 360, TURN_DIRECTION_ONLY]] * 2
    + [[91 * 600, 181 * 600, 63, 360, 360, TURN_DIRECTION_ONLY]],
    np.int64,
)
_KIND_BY_TYPE = {**dict.fromkeys(b"BC", ReportKind.CLASS_B.value), ord("K"): ReportKind.LONG_RANGE.value}


def decode_position(payload: bytes) -> tuple[Position, int]:
    """Of a payload whose length is right: the report, with NaN for what is not available, and its seconds field."""
    kind = _KIND_BY_TYPE.get(payload[0], 0)
    turn = _measure(payload, kind, _TURN)
    position = (
        _field(payload, kind, _MMSI),
        _measure(payload, kind, _LAT),
        _measure(payload, kind, _LON),
        _measure(payload, kind, _SPEED),
        _measure(payload, kind, _COURSE),
        _measure(payload, kind, _HEADING),
        turn * abs(turn),  # it is sent as its signed square root
        _field(payload, kind, _STATUS),
        kind,
    )
    return position, _field(payload, kind, _SECOND)


def _measure(payload: bytes, kind: int, field: int) -> float:
    steps = _field(payload, kind, field)
    return float(steps / _STEPS_PER_UNIT[kind, field]) if abs(steps) < _FIRST_UNAVAILABLE[kind, field] else nan


def _field(payload: bytes, kind: int, field: int) -> int:
    start, width, least = int(_LAYOUTS[kind, field, 0]), int(_LAYOUTS[kind, field, 1]), int(_LAYOUTS[kind, field, 2])
    if not width:
        return least
    bits, end = 0, (start + width + 5) // 6
    for place in range(start // 6, end):
        code = payload[place]
        bits = bits << 6 | (code - 48 if code < 96 else code - 56)
    return (((bits >> (6 * end - start - width)) - least) & ((1 << width) - 1)) + least
