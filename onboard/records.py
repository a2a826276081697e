"""Structured arrays, and copies of them. numpy copies them field by field, and plain bytes many times faster."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from onboard.geo import Array

Record = Any  # one of an array whose type is from `record_of`. Compiled, it is a copy; uncompiled, a view.


def record_of(fields: list[Any]) -> np.dtype[np.void]:
    """Laid out as C would, and read by attribute as in C, so that compiled code can use it: see structs.pxd."""
    return np.dtype((np.record, np.dtype(fields, align=True)))


def opaque(records: Array) -> Array:
    """The same memory, with each record as one run of bytes."""
    return records.view(np.dtype((np.void, records.itemsize)))


def joined(parts: Sequence[Array], record: np.dtype[np.void] | None = None) -> Array:
    """The parts end to end. If only one has any records, it is returned itself. With no parts, give `record`."""
    record = parts[0].dtype if record is None else record
    parts = [part for part in parts if len(part)]
    if len(parts) < 2:
        return parts[0] if parts else np.zeros(0, record)
    return np.concatenate([opaque(part) for part in parts]).view(record)


def chosen(records: Array, which: Array | slice) -> Array:
    """The records that a mask or indexes pick."""
    return opaque(records)[which].view(records.dtype)


def with_room(table: Array, used: int, wanted: int) -> Array:
    """A table that has at least `wanted` rows and starts with the `used` rows of this one."""
    if wanted <= len(table):
        return table
    larger = np.zeros(wanted + wanted // 2, table.dtype)
    opaque(larger)[:used] = opaque(table)[:used]
    return larger
