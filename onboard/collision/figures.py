"""What is said of an encounter. Alarms, the log and the page all take it from here, so they cannot disagree."""

from enum import IntEnum
from math import nan

import numpy as np

from onboard.collision.encounters import Encounter, Rules
from onboard.collision.floor import Verdict, is_collision_course, is_expected_to_turn, line_verdict
from onboard.collision.foreseen import Foreseen
from onboard.collision.knots import AS_REPORTED, LINE_PAIRS
from onboard.collision.legs import Legs
from onboard.collision.margins import TINY
from onboard.geo import Array, Floats, Indexes, Mask
from onboard.records import Record, record_of
from onboard.scalar import degrees, isnan, phase, towards
from onboard.tracking.way import MAKING_WAY

ABAFT_THE_BEAM_DEG = 112.5  # the arc of the stern light
NEARLY_RECIPROCAL_DEG = 12.0
SLIGHTEST_CROSSING = 0.1  # the share of her relative speed that must be across own course for her to cross it


class Basis(IntEnum):
    LINE = 0
    FORECAST = 1


class Meeting(IntEnum):
    NONE = 0  # one of the two is not making way, or they have passed
    HEAD_ON = 1
    CROSSING = 2
    OVERTAKING = 3
    OVERTAKEN = 4


MEETING_NAMES = ("", "head-on", "crossing", "overtaking", "overtaken")


class Withheld(IntEnum):
    """Whose expected turn keeps a collision course from being warned of."""

    NO = 0
    OWN_SHIP = 1
    TARGET = 2


MEASURES = (
    "range_m",
    "bearing_deg",
    "cpa_m",  # on the worst of the straight lines; tcpa_s is negative once it has passed
    "tcpa_s",
    "forecast_m",  # on the ways that threaten if any do, else on the best guesses
    "forecast_s",
    "chance",  # of a pass inside the limit
    "closest_m",  # the one figure: whichever of those two is the `basis` of the verdict
    "closest_s",
    "limit_m",
    "inside_s",  # until the lines bring her inside the limit, if that and not the TCPA is why it sounds
    "hull_m",  # between the hulls, if that and not the CPA is why it sounds
    "starboard_m",  # where she is at her closest; negative to port
    "ahead_m",  # where she crosses own course; negative astern
    "silent_s",  # since the last report, if either is overdue
)
FIGURES = record_of([*[(name, "<f8") for name in MEASURES], ("basis", "u1"), ("meeting", "u1"), ("withheld", "u1")])
_NO_FIGURES = np.array([(*[nan] * len(MEASURES), Basis.LINE, Meeting.NONE, Withheld.NO)], FIGURES)


def no_figures(count: int) -> Array:
    return _NO_FIGURES.repeat(count)


def figures_of(
    legs: Legs, rules: Rules, own: Indexes, target: Indexes, time_s: Floats, is_minor: Mask | None = None
) -> Array:
    """FIGURES records. One that `is_minor` may go without her chance."""
    lines, foreseen = Encounter(legs, rules), Foreseen(Encounter(legs, rules))
    is_weighed = foreseen.worth_weighing(own, target, time_s, is_minor)
    figures = records = no_figures(len(own))
    for each in range(len(own)):
        lines.place(own[each], target[each], time_s[each], AS_REPORTED)
        foreseen.ahead.place_ahead(own[each], target[each], time_s[each])
        if is_weighed[each]:
            foreseen.over_all_ways()
        else:
            foreseen.on_best_guesses()
        records[each] = _filled(records[each], lines, foreseen)
    return figures


def _filled(figures: Record, lines: Encounter, foreseen: Foreseen) -> Record:
    raises, holds, hull_m, _ = _put_on_worst(lines)
    ahead, alarm_s, tcpa_s = foreseen.ahead, lines.rules.alarm_s, lines.tcpa_s()
    figures.range_m, figures.bearing_deg = abs(lines.offset_m), (degrees(phase(lines.offset_m)) + 360) % 360
    figures.cpa_m, figures.tcpa_s = abs(lines.offset_m + lines.velocity * tcpa_s), tcpa_s

    miss_m, ahead_s = foreseen.miss_m - (ahead.between_centres_m - ahead.offset_m), foreseen.ahead_s
    velocity, course = foreseen.velocity, foreseen.own_course
    # A forecast may put her farther off now than her line does.
    if abs(miss_m) >= figures.range_m or ahead_s <= 0:
        miss_m, ahead_s = lines.offset_m, 0.0
    figures.forecast_m, figures.forecast_s, figures.chance = abs(miss_m), ahead_s, foreseen.chance

    has_forecast = max(ahead.own.forecast, ahead.target.forecast) > 0
    if raises or (not foreseen.threatens and (holds or not has_forecast)):
        ahead_s, velocity, course = max(tcpa_s, 0), lines.velocity, lines.own_velocity
        miss_m = lines.offset_m + velocity * ahead_s
    else:
        figures.basis = Basis.FORECAST
    figures.closest_m, figures.closest_s = min(abs(miss_m), figures.range_m), ahead_s
    figures.limit_m = lines.clearance_m
    figures.starboard_m, figures.ahead_m = _where_m(lines, miss_m, ahead_s, velocity, course)
    if ahead_s > 0:
        figures.meeting = _meeting(lines)

    if raises:
        inside_s = lines.inside_s(lines.clearance_m)
        figures.inside_s = inside_s if inside_s <= alarm_s < tcpa_s else nan
        figures.hull_m = hull_m if figures.cpa_m >= lines.clearance_m else nan
    elif is_collision_course(lines) and not foreseen.warns:
        if is_expected_to_turn(lines, lines.own_row):
            figures.withheld = Withheld.OWN_SHIP
        elif is_expected_to_turn(lines, lines.target_row):
            figures.withheld = Withheld.TARGET
    if silent_s := max(_silent_s(lines.own, lines.time_s), _silent_s(lines.target, lines.time_s)):
        figures.silent_s = silent_s
    return figures


def _put_on_worst(encounter: Encounter) -> Verdict:
    """Of its pairs of lines, the one with the highest verdict, and then the nearest pass."""
    worst, highest, nearest_m = AS_REPORTED, -1, 0.0
    for lines in range(LINE_PAIRS):
        if encounter.is_judged_on(lines):
            encounter.put_on(lines)
            raises, holds, miss_m, _ = line_verdict(encounter)
            rank = raises << 8 | holds
            # Where nothing sounds, the velocities that the ships report give the figures that a plotter shows.
            if rank > highest or (rank == highest and holds and miss_m < nearest_m):
                worst, highest, nearest_m = lines, rank, miss_m
    encounter.put_on(worst)
    return line_verdict(encounter)


def _where_m(
    lines: Encounter, miss_m: complex, ahead_s: float, velocity: complex, course: complex
) -> tuple[float, float]:
    """To starboard at her closest, and ahead as she crosses. At rest, only a known heading gives a bow."""
    if lines.own.way < MAKING_WAY and isnan(lines.own.heading_deg):
        return nan, nan
    bow = course * (1 / (abs(course) + TINY)) if lines.own.way == MAKING_WAY else towards(lines.own.heading_deg)
    miss_m, velocity = miss_m * bow.conjugate(), velocity * bow.conjugate()
    after_s = -miss_m.imag / velocity.imag if abs(velocity.imag) > SLIGHTEST_CROSSING * abs(velocity) else nan
    return miss_m.imag, miss_m.real + velocity.real * after_s if ahead_s + after_s > 0 else nan


def _silent_s(leg: Record, time_s: float) -> float:
    silent_s: float = time_s - leg.start_s if time_s > leg.lost_s else 0
    return silent_s


def _meeting(lines: Encounter) -> Meeting:
    """The geometry that the rules of the road name, from the present courses and bearing."""
    own, target = lines.own_velocity, lines.own_velocity + lines.velocity
    if min(lines.own.way, lines.target.way) < MAKING_WAY:
        return Meeting.NONE
    if _apart_deg(-lines.offset_m, target) > ABAFT_THE_BEAM_DEG:
        return Meeting.OVERTAKING
    if _apart_deg(lines.offset_m, own) > ABAFT_THE_BEAM_DEG:
        return Meeting.OVERTAKEN
    return Meeting.HEAD_ON if _apart_deg(-own, target) < NEARLY_RECIPROCAL_DEG else Meeting.CROSSING


def _apart_deg(one: complex, other: complex) -> float:
    return abs(degrees(phase(one * other.conjugate())))
