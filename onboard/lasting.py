"""The state that hearing the last hour again would not bring back, such as a count, a phase or a long average.

A class marks such attributes as `Lasting`, and a checkpoint takes them by name. They are no stored format: a release
whose attributes differ cannot use them, and loses only the last digits of a replay that it could not match anyway.
A compiled class keeps no annotations, so it gives those names and types as `lasting`.
"""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, TypeVar, get_origin, get_type_hints

import msgspec
import numpy as np

_Value = TypeVar("_Value")
Lasting = Annotated[_Value, "lasting"]
Lasts = dict[str, Any]


def lasting_state(*parts: object) -> bytes:
    return msgspec.msgpack.encode(parts, enc_hook=_plain)


def restore_lasting(state: bytes, *parts: object) -> bool:
    """All of it, or else nothing and False."""
    try:
        changes = list(_changes(list(parts), msgspec.msgpack.decode(state)))
    except (msgspec.MsgspecError, LookupError, TypeError, ValueError, RecursionError):
        return False
    for change in changes:
        setattr(*change)
    return True


@cache
def _types(kind: type) -> Lasts:
    hints = get_type_hints(kind, include_extras=True)
    marked = {
        name: hint.__origin__ for name, hint in hints.items() if getattr(hint, "__metadata__", ()) == ("lasting",)
    }
    return getattr(kind, "lasting", marked)


def _is_part(value: object) -> bool:
    return bool(_types(type(value[0] if isinstance(value, list) and value else value)))  # type: ignore[arg-type]


def _changes(part: Any, kept: Any) -> Iterator[tuple[object, str, Any]]:
    """Parts within parts are changed where they are, since others refer to them."""
    if isinstance(part, list):
        for each, its_own in zip(part, kept, strict=True):
            yield from _changes(each, its_own)
        return
    for name, kind in _types(type(part)).items():  # type: ignore[arg-type]
        if _is_part(present := getattr(part, name, None)):
            yield from _changes(present, kept[name])
        else:
            yield part, name, msgspec.convert(kept[name], kind, dec_hook=_built)


def _plain(value: Any) -> Any:
    if isinstance(value, complex):
        return value.real, value.imag
    if isinstance(value, np.ndarray):
        return value.shape, value.ravel().tolist()
    if isinstance(value, np.generic):
        return value.item()
    return {name: getattr(value, name) for name in _types(type(value))}  # type: ignore[arg-type]


def _built(kind: Any, kept: Any) -> Any:
    if kind is complex:
        return complex(*msgspec.convert(kept, tuple[float, float]))
    if (get_origin(kind) or kind) is np.ndarray:
        shape, values = msgspec.convert(kept, tuple[list[int], list[float]])
        return np.reshape(values, shape)
    part = kind.__new__(kind)
    for change in _changes(part, kept):
        setattr(*change)
    return part
