"""Forecasts that wait to be checked against where their ships then were."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from onboard.geo import KNOT_M_S, Array, Indexes
from onboard.models.predictor import Situation
from onboard.models.record import HORIZONS_S
from onboard.records import opaque
from onboard.scalar import isnan, metres_between
from onboard.tracking.table import TRUTH_GAP_S, FixTable

SLOWEST_CHECKED_M_S = 2 * KNOT_M_S
_HORIZONS_S = HORIZONS_S.astype(float)
_START = [("track", "i8"), ("time_s", "f8"), ("position", "c16")]

# Of the waiting records, and for each check its row, its horizon and how far the ship had gone from the fix.
Learn = Callable[[Array, Indexes, Indexes, Array], None]


class Pending:
    def __init__(self, interval_s: float, fields: list[Any]) -> None:
        """One forecast is checked in each interval of a ship making way, so one that reports often counts no more."""
        self._interval_s = interval_s
        self._record = np.dtype([*_START, *fields, ("open", "?", HORIZONS_S.shape)], align=True)
        self._waiting = bytearray()

    def chosen(self, situation: Situation) -> Indexes:
        history, rows = situation.history, situation.rows
        age_s = history.fixes["age_s"]
        is_first = age_s[rows] // self._interval_s > age_s[rows - 1] // self._interval_s
        return np.flatnonzero(is_first & (np.abs(history.velocity[rows]) >= SLOWEST_CHECKED_M_S))

    def add(self, situation: Situation, chosen: Indexes, columns: Mapping[str, Array]) -> None:
        """Each column has a row for every vessel of the situation."""
        records = np.zeros(len(chosen), self._record)
        records["open"] = True
        for name, values in {**{name: situation.fixes[name] for name, _ in _START}, **columns}.items():
            records[name] = values[chosen]
        self._waiting += opaque(records).data

    def review(self, table: FixTable, now_s: float, learn: Learn) -> None:
        """Check every forecast whose time the table now covers."""
        finished = _check(np.frombuffer(self._waiting, self._record), table, now_s, learn)
        del self._waiting[: finished * self._record.itemsize]

    def clear(self) -> None:
        self._waiting.clear()


def _check(waiting: Array, table: FixTable, now_s: float, learn: Learn) -> int:
    """Works in place, since a thousand ships leave many megabytes. Says how many of the oldest are finished."""
    track, time_s, position, is_open = waiting["track"], waiting["time_s"], waiting["position"], waiting["open"]
    checks = checked = np.empty((2, is_open.shape[0] * is_open.shape[1]), np.intp)
    actual_m, count, finished = np.empty(checks.shape[1], np.complex64), 0, 0
    for row in range(len(track)):
        waits = False
        for horizon in range(len(_HORIZONS_S)):
            due_s = time_s[row] + _HORIZONS_S[horizon]
            if is_open[row, horizon] and due_s <= now_s:
                actual = table.position_at(track[row], due_s, TRUTH_GAP_S)
                is_open[row, horizon] = isnan(actual.real) and due_s + TRUTH_GAP_S >= now_s
                if not isnan(actual.real):
                    checks[0, count], checks[1, count] = row, horizon
                    actual_m[count] = metres_between(position[row], actual)
                    count += 1
            waits = waits or is_open[row, horizon]
        if finished == row and not waits:
            finished += 1
    if count:
        learn(waiting, checked[0, :count], checked[1, :count], np.asarray(actual_m)[:count])
    return finished


def in_ellipses(miss_m: Array, major_m: Array, minor_m: Array, bearing_deg: Array) -> Array:
    """Each miss as a multiple of its ellipse."""
    bearing = np.radians(bearing_deg)
    along_m = miss_m * (np.cos(bearing) - 1j * np.sin(bearing))
    ratio: Array = np.hypot(along_m.real / major_m, along_m.imag / minor_m)
    return ratio
