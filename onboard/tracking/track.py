"""One ship's unbroken track: its latest state, and its recent fixes packed as bytes."""

from bisect import bisect_right
from math import inf, nan
from typing import ClassVar

import numpy as np

from onboard.lasting import Lasts
from onboard.scalar import isnan, metres_between
from onboard.tracking.berth import Berth
from onboard.tracking.fix import FIX, STAMP_SLACK_S
from onboard.tracking.manoeuvre import Point
from onboard.tracking.way import LEAVING_M_S, MAKING_WAY, MAKING_WAY_M_S, Way

# A track's marks are at least this far apart, whatever the report rate, so that jitter is small beside each leg.
LEG_S = 40.0
BERTHED_AFTER_S = 600.0
# Over less time than this, the chord between two fixes is mostly GPS jitter.
SHORTEST_CHORD_S = 10.0

# Positions contradict the reported speed and course once they have slipped this far from where those lead.
SLIP_M, SLIP_FADES_S = 40.0, 180.0
# One step counts for no more than this towards it, being perhaps a GPS's jump, unless it is out by the second distance.
JUMP_M, BEYOND_JUMP_M = 20.0, 100.0
CLEAR_CHORD_M, JITTER_M = 50.0, 12.0

_UNKNOWN = complex(nan, nan)
_TIMES = slice(1, None, FIX.itemsize // 8)  # of fixes read as floats


class Track:
    lasting: ClassVar[Lasts] = {
        **dict.fromkeys(("number", "mmsi", "twin"), int),
        **dict.fromkeys(("began_s", "time_s", "lat", "lon", "slack_m"), float),
        **dict.fromkeys(("moved_s", "kept_s", "apart_s", "frozen_s"), float),
        **dict.fromkeys(("place", "velocity", "made_good", "slip_m"), complex),
        "coarse": bool,
        "began_at": tuple[float, float],
        "berth": Berth | None,
        "marks": tuple[Point, Point, Point],
    }

    def __init__(self, number: int, mmsi: int, time_s: float, lat: float, lon: float, coarse: bool) -> None:
        self.number = number
        self.mmsi = mmsi
        self.coarse = coarse
        self.began_s, self.began_at = time_s, (lat, lon)
        self.time_s, self.lat, self.lon = time_s, lat, lon
        self.place = 0j
        self.twin = 0  # tells it from the other ships that are using its MMSI
        self.velocity = self.made_good = self.slip_m = 0j
        self.slack_m = 0.0
        self.berth: Berth | None = None  # while it is slow
        self.moved_s = -inf
        self.kept_s = -inf  # never, while the track rests on one report that contradicts another track of its MMSI
        self.apart_s = -inf  # when it was last anywhere but on board own ship; infinite for another hull
        self.frozen_s = inf  # when its position last changed under way
        self.marks = (time_s, 0j), (time_s, 0j), (time_s, 0j)  # the last three that are a leg apart, oldest first
        self.fixes = bytearray()
        self.contact = b""  # the latest

    @property
    def identity(self) -> tuple[int, float, tuple[float, float]]:
        return self.mmsi, self.began_s, self.began_at

    def inherit(self, earlier: "Track | None") -> None:
        """A track from a checkpoint has no fixes. They come from hearing the same ship again, up to that moment."""
        if earlier and earlier.time_s <= self.time_s:
            self.fixes, self.contact = earlier.fixes, earlier.contact
        else:
            self.fixes, self.contact = bytearray(), b""
        np.frombuffer(self.fixes, FIX)["track"] = self.number

    def step_to(self, lat: float, lon: float) -> complex:
        """Metres from the latest fix."""
        return metres_between(self.lat + 1j * self.lon, lat + 1j * lon)

    def chord_velocity(self, time_s: float, step_m: complex) -> complex:
        """The velocity that positions alone imply, on reaching the end of `step_m`."""
        if time_s - self.time_s >= SHORTEST_CHORD_S:
            return step_m / (time_s - self.time_s)
        from_s, from_m = self.marks[2] if time_s - self.marks[2][0] >= SHORTEST_CHORD_S else self.marks[1]
        return (self.place + step_m - from_m) / (time_s - from_s) if time_s > from_s else 0j

    def _contradicting_velocity(self, time_s: float, step_m: complex, reported: complex) -> complex:
        """The velocity that positions imply, if a stuck or faulty sensor makes the reported one lead elsewhere."""
        elapsed_s = time_s - self.time_s
        miss_m = step_m - (reported + self.velocity) * (0.5 * elapsed_s)
        run_m, missed_m = abs(step_m), abs(miss_m)
        if JUMP_M + 0.3 * run_m < missed_m < BEYOND_JUMP_M:
            miss_m *= (JUMP_M + 0.3 * run_m) / missed_m
        fade = SLIP_FADES_S / (SLIP_FADES_S + elapsed_s)
        self.slip_m = self.slip_m * fade + miss_m
        # A change of velocity may have come at any moment of the step.
        self.slack_m = self.slack_m * fade + abs(reported - self.velocity) * (0.5 * elapsed_s) + 0.03 * run_m
        if abs(self.slip_m) <= SLIP_M + self.slack_m + STAMP_SLACK_S * abs(reported):
            return _UNKNOWN
        end_m, from_s, from_m = self.place + step_m, self.time_s, self.place
        first, second, third = self.marks
        for earlier in (third, second, first):
            if abs(end_m - from_m) < CLEAR_CHORD_M or time_s - from_s < SHORTEST_CHORD_S:
                from_s, from_m = earlier
        return (end_m - from_m) / (time_s - from_s)

    def _drift_velocity(self, since_s: float) -> complex:
        """Over the last minute or two of the time since then; zero if jitter explains it."""
        first, second, _ = self.marks
        from_s, from_m = second if self.time_s - second[0] >= 2 * LEG_S else first
        run_m = self.place - from_m
        return run_m / (self.time_s - from_s) if abs(run_m) > JITTER_M and from_s >= since_s else 0j

    def advance(
        self, time_s: float, position: complex, step_m: complex, velocity: complex, reported: bool, length_m: int
    ) -> Way:
        """Move to the next fix. Returns the way that she has on."""
        made_good = self.made_good if self.made_good != 0 else _UNKNOWN
        if time_s > self.time_s:
            made_good = self._contradicting_velocity(time_s, step_m, velocity) if reported else _UNKNOWN
        self.time_s, self.lat, self.lon, self.velocity = time_s, position.real, position.imag, velocity
        self.place += step_m
        _, second, third = self.marks
        if time_s - third[0] >= LEG_S:
            self.marks = (second, third, (time_s, self.place))

        speed_m_s = abs(velocity) if isnan(made_good.real) else max(abs(velocity), abs(made_good))
        if speed_m_s >= LEAVING_M_S:
            self.berth, self.made_good = None, velocity if isnan(made_good.real) else made_good
            self.frozen_s = time_s if step_m != 0 else self.frozen_s
            return MAKING_WAY
        self.frozen_s, berth = inf, self.berth
        if berth is None:
            berth = self.berth = Berth(time_s, self.place, velocity)
        if isnan(made_good.real):
            made_good = self._drift_velocity(berth.slow_since_s)
        if time_s > berth.time_s:
            berth.follow(time_s, self.place, velocity, made_good, length_m)
        way = MAKING_WAY if speed_m_s >= MAKING_WAY_M_S else berth.way
        self.made_good = velocity if way == MAKING_WAY and made_good == 0 else made_good
        return way

    def is_berthed(self) -> bool:
        """Whether she lies at a berth or at anchor."""
        return self.berth is not None and self.time_s - self.berth.since_s >= BERTHED_AFTER_S

    def forget_before(self, time_s: float) -> None:
        """Drop old fixes, but keep what it takes to interpolate at `time_s`."""
        older = bisect_right(memoryview(self.fixes).cast("d")[_TIMES], time_s)
        if older > 1:
            del self.fixes[: (older - 1) * FIX.itemsize]


def is_position(lat: float, lon: float) -> bool:
    """Receivers without a fix send 0, 0 as well as the official 91, 181."""
    return -90.0 <= lat <= 90.0 and -180.0 <= lon <= 180.0 and not lat == 0.0 == lon
