"""CSV, with a row for each horizon."""

import re
from collections.abc import Sequence
from functools import lru_cache

from onboard.models.record import HORIZONS_S, Forecasts
from onboard.outputs.formats.branch_rows import BRANCH
from onboard.outputs.formats.common import DEGREE_DECIMALS, Format, iso_times, printable
from onboard.tracking.fix import MANOEUVRE_NAMES

# Where the decimal mark is a comma, a spreadsheet starts a new cell at each semicolon.
_FORMULA = re.compile(r'(^|;[ "]*)(?=[=+\-@])')
HEADER = b"time,mmsi,horizon_s,lat,lon,major_m,minor_m,bearing_deg,source,manoeuvre,support,name\n"
BRANCHES_HEADER = HEADER.replace(b"\n", b",branch,odds\n")
_HORIZONS_S = HORIZONS_S.astype(float)
_LARGEST, _LONGEST_BYTES = 1e18, 24  # of a number


def text_field(text: str) -> bytes:
    """A field that stays text in a spreadsheet, which would run one that starts like a formula."""
    text = _FORMULA.sub(r"\1'", printable(text).strip())
    if any(mark in text for mark in ',;"'):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode()


@lru_cache(maxsize=1 << 14)
def _ending(source: bytes, manoeuvre: int, support: int, name: str) -> bytes:
    return b"%s,%s,%d,%s" % (source, MANOEUVRE_NAMES[manoeuvre].encode(), support, text_field(name))


class _Numbers:
    """Those of one forecast's rows. Python's own formatting would cost more than the rest of a replay."""

    def __init__(self) -> None:
        self._codes = self._text = bytearray(len(_HORIZONS_S) * 6 * _LONGEST_BYTES)
        self._start = len(self._codes)

    def put_first(self, code: int) -> None:
        self._start -= 1
        self._codes[self._start] = code

    def put_number_first(self, value: float, decimals: int) -> None:
        """With a comma after it."""
        size = abs(value)
        for _ in range(decimals):
            size *= 10
        steps, digit = int(min(size + 0.5, _LARGEST)), 0
        is_negative = value < 0 and steps > 0
        self.put_first(ord(","))
        while steps or digit <= decimals:
            if digit and digit == decimals:
                self.put_first(ord("."))
            self.put_first(ord("0") + steps % 10)
            steps, digit = steps // 10, digit + 1
        if is_negative:
            self.put_first(ord("-"))

    def take(self) -> bytearray:
        start, self._start = self._start, len(self._codes)
        return self._text[start:]


def _encode(forecasts: Forecasts, utc_offset_s: float, names: Sequence[str]) -> bytes:
    times = iso_times(forecasts["time_s"] + utc_offset_s).tolist()
    starts = list(map(b"%sZ,%d,".__mod__, zip(times, forecasts["mmsi"].tolist(), strict=True)))
    endings = list(map(_ending, *[forecasts[name].tolist() for name in ("source", "manoeuvre", "support")], names))
    if forecasts.dtype == BRANCH:
        told = zip(endings, forecasts["branch"].tolist(), forecasts["odds"].tolist(), strict=True)
        endings = list(map(b"%s,%d,%.3f".__mod__, told))
    path, major_m, minor_m, bearing_deg = [forecasts[name] for name in ("path", "major_m", "minor_m", "bearing_deg")]
    numbers = _Numbers()
    pieces: list[bytes | bytearray] = []
    for each in range(len(starts)):
        # Digits come last first, so all is written backwards.
        for horizon in range(len(_HORIZONS_S) - 1, -1, -1):
            numbers.put_number_first(bearing_deg[each, horizon], 1)
            numbers.put_number_first(minor_m[each, horizon], 1)
            numbers.put_number_first(major_m[each, horizon], 1)
            numbers.put_number_first(path[each, horizon].imag, DEGREE_DECIMALS)
            numbers.put_number_first(path[each, horizon].real, DEGREE_DECIMALS)
            numbers.put_number_first(_HORIZONS_S[horizon], 0)
            if horizon:
                numbers.put_first(ord("\n"))
        start, ending = starts[each], endings[each] + b"\n"
        pieces += [start, numbers.take().replace(b"\n", ending + start), ending]
    return b"".join(pieces)


CSV = Format(_encode, head=HEADER, branches_head=BRANCHES_HEADER)
