"""Whether a slow vessel is going anywhere.

GPS noise gives a moored boat a speed and a course, and so does swinging at anchor. A drift is told from both by her
track: it is steady, and it breaks new ground.
"""

from typing import ClassVar

from onboard.geo import KNOT_M_S
from onboard.lasting import Lasts
from onboard.tracking.way import CREEPING, DRIFTING, MAKING_WAY, STILL, Way

NOISE_M_S = 0.25 * KNOT_M_S
# A run is steady while the velocity stays within this share of what it was. A swing turns more than that in a run.
STEADY_SHARE, STEADY_RUN_M = 0.35, 25.0
# A boat that sheers about is adrift once she has gone this far in two laps, or has left her swinging circle.
ADRIFT_M, LAP_S, SWINGING_CIRCLE_M = 60.0, 150.0, 100.0
# On a straight run she is 1.73 times her spread from her mean position. No steady swing gives more than 1.42.
NEW_GROUND = 1.6
REMEMBERED_S = 3600.0


class Berth:
    """Where a slow vessel has been lying. Places are metres from her track's start."""

    lasting: ClassVar[Lasts] = {
        **dict.fromkeys(("slow_since_s", "since_s", "time_s", "spread_m2"), float),
        **dict.fromkeys(("centre", "run_from", "run_velocity"), complex),
        "laps": tuple[complex, complex, float],  # where the last lap and this one began, and when this one did
        "way": Way,
    }

    def __init__(self, time_s: float, place: complex, velocity: complex) -> None:
        self.slow_since_s = self.since_s = self.time_s = time_s
        self.centre, self.spread_m2 = place, 0.0
        self.run_from, self.run_velocity = place, velocity
        self.laps = (place, place, time_s)
        self.way = CREEPING if abs(velocity) >= NOISE_M_S else STILL

    def follow(self, time_s: float, place: complex, velocity: complex, made_good: complex, length_m: float) -> None:
        """A long ship swings on a wide circle, so more is asked of her."""
        off = place - self.centre
        off_m, speed_m_s, way = abs(off), abs(velocity), self.way
        is_new_ground = off_m * off_m > NEW_GROUND * NEW_GROUND * self.spread_m2
        if speed_m_s < NOISE_M_S or abs(velocity - self.run_velocity) > STEADY_SHARE * speed_m_s:
            self.run_from, self.run_velocity = place, velocity
            way = DRIFTING if way >= DRIFTING and made_good != 0 else STILL
        elif is_new_ground:
            run_m = ((place - self.run_from) * velocity.conjugate()).real / speed_m_s
            way = MAKING_WAY if run_m >= STEADY_RUN_M + length_m / 4 else way
        has_left = off_m > SWINGING_CIRCLE_M + length_m
        if (
            way < DRIFTING
            and made_good != 0
            and (has_left or (is_new_ground and abs(place - self.laps[0]) > ADRIFT_M + length_m / 2))
        ):
            way = DRIFTING
        if time_s - self.laps[2] >= LAP_S:
            self.laps = (self.laps[1], place, time_s)
        self.way = way

        share = (time_s - self.time_s) / min(time_s - self.since_s, REMEMBERED_S + time_s - self.time_s)
        self.time_s = time_s
        if way == MAKING_WAY or has_left:
            self.since_s, self.centre, self.spread_m2 = time_s, place, 0.0
        else:
            self.centre += share * off
            self.spread_m2 = (1 - share) * (self.spread_m2 + share * off_m * off_m)
