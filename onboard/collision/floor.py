"""The floor: what straight lines alone say. It sounds whenever a plotter's CPA alarm would."""

from onboard.collision.encounters import Encounter, Rules
from onboard.collision.knots import AS_REPORTED, BEST_GUESS, LINE_PAIRS
from onboard.collision.legs import Legs
from onboard.collision.level import ALARM, WARNING
from onboard.collision.margins import CLOSING_M, HOLD_DISTANCE
from onboard.collision.ways import place_among_knots
from onboard.geo import Indexes
from onboard.tracking.way import STILL

# A tow, a raft or a consort is near, but has little way on her and comes no nearer than GPS noise explains.
COMPANY_M_S = 0.5
HOLD_CLOSING = 0.5  # of the closing that raises an alarm
# Lines that pass within this share of the limit are a collision course.
COLLISION_SHARE, HOLD_COLLISION_SHARE = 0.1, 0.3
# Its warning waits only for a turn that this many remembered passages made.
PASSAGES_FOR_TRUST = 3

# The level that an encounter would raise, the level that it would keep standing, the miss and the time to it.
Verdict = tuple[int, int, float, float]


def may_matter(encounter: Encounter, within_s: float) -> bool:
    """Whether anything could be raised or held in that time, if both hold on."""
    return _holds_alarm(encounter, within_s) or _holds_warning(encounter, within_s)


def line_verdict(encounter: Encounter) -> Verdict:
    alarm_s, raises, holds = encounter.rules.alarm_s, 0, 0
    closing_m = abs(encounter.offset_m) - encounter.nearest_on_line_m(alarm_s)
    closing = max(encounter.speed_m_s / COMPANY_M_S, closing_m / CLOSING_M)
    # One that lies still keeps company with nobody, so a drift onto her is a danger to its last metre.
    if closing >= HOLD_CLOSING or min(encounter.own.way, encounter.target.way) == STILL:
        if _holds_alarm(encounter, 0):
            holds = ALARM
        if _holds_warning(encounter, 0) and not (
            is_expected_to_turn(encounter, encounter.own_row) or is_expected_to_turn(encounter, encounter.target_row)
        ):
            raises, holds = WARNING * is_collision_course(encounter), max(holds, WARNING)
    if encounter.inside_s(encounter.clearance_m) <= alarm_s:
        raises = ALARM
    if closing < 1 or encounter.pass_s < 0:
        raises = 0
    return raises, holds, max(encounter.gap_m, 0), encounter.pass_s


def is_collision_course(encounter: Encounter) -> bool:
    """A line that is only swinging past is none."""
    if not (encounter.own.steady and encounter.target.steady):
        return False
    is_near = encounter.gap_m < COLLISION_SHARE * encounter.clearance_m
    return is_near and encounter.inside_s(encounter.clearance_m) <= encounter.rules.warning_s


def is_expected_to_turn(encounter: Encounter, row: int) -> bool:
    """Whether enough is known to trust that one of the two will be off her line by the time that they pass."""
    ahead = encounter.legs[encounter.legs[row].forecast_leg]
    if encounter.ways.support(ahead.forecast) < PASSAGES_FOR_TRUST:
        return False
    place = place_among_knots(encounter.time_s - ahead.time_s + encounter.pass_s)
    return abs(encounter.ways.departure_m(ahead.forecast, BEST_GUESS, place)) > encounter.clearance_m


def converging(
    legs: Legs, rules: Rules, own: Indexes, target: Indexes, time_s: float, within_s: float
) -> list[tuple[int, int, float]]:
    """The two vessels and when they pass, for each pair of lines that comes inside the limit in that time."""
    encounter, found = Encounter(legs, rules), []
    for each in range(len(own)):
        encounter.place(own[each], target[each], time_s, AS_REPORTED)
        for lines in range(LINE_PAIRS):
            if encounter.is_watched() and encounter.is_judged_on(lines):
                encounter.put_on(lines)
                if encounter.inside_s(encounter.clearance_m) < within_s:
                    found.append((int(encounter.own.vessel), int(encounter.target.vessel), time_s + encounter.pass_s))
    return found


def _holds_alarm(encounter: Encounter, within_s: float) -> bool:
    return encounter.inside_s(HOLD_DISTANCE * encounter.full_m) <= encounter.rules.alarm_s + within_s


def _holds_warning(encounter: Encounter, within_s: float) -> bool:
    is_near = encounter.gap_m < HOLD_COLLISION_SHARE * encounter.clearance_m
    return is_near and encounter.inside_s(encounter.clearance_m) <= HOLD_DISTANCE * encounter.rules.warning_s + within_s
