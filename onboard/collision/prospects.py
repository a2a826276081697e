"""How two vessels may pass, over the ways that each may go, and the chance that it is close."""

from itertools import product
from math import inf, pi

import numpy as np

from onboard.collision.chance import Calibrator
from onboard.collision.encounters import Encounter, closest_share
from onboard.collision.floor import Verdict
from onboard.collision.knots import BEST_GUESS, FIRST_BRANCH, HOLDING_ON, KNOTS_S, WAYS
from onboard.collision.level import ALARM, WARNING
from onboard.collision.margins import CLOSING_M, HOLD_CHANCE, HOLD_DISTANCE, REACH, TINY
from onboard.collision.ways import knot_after, place_among_knots
from onboard.geo import Floats
from onboard.models.route_layout import TYPE_FLAGS
from onboard.records import Record
from onboard.scalar import clipped, dot, erfc, log, sqrt
from onboard.tracking.fix import Manoeuvre

# While a pass is far off there is time to see what comes of it. Past this share of `warning_s`, more of the doubt must
# have gone, up to the second share of it.
DISTANT_FROM, DISTANT_DOUBT = 0.6, 0.8
HOLDING_ON_ODDS = 0.1
# Own ship's way and the target's: the best guesses, then those in which one or both hold on, then the branches.
WAY_PAIRS = np.array(
    [
        (BEST_GUESS, BEST_GUESS),
        (HOLDING_ON, HOLDING_ON),
        (HOLDING_ON, BEST_GUESS),
        (BEST_GUESS, HOLDING_ON),
        *product(range(FIRST_BRANCH, WAYS), repeat=2),
    ],
    np.intp,
)
_PLAIN_PAIRS, _MOST_SUPPORT = 4, 10
_DECELERATING, _ACCELERATING = Manoeuvre.DECELERATING, Manoeuvre.ACCELERATING


class Prospect:
    """Of an encounter that has been placed ahead. `trace` it, and then `weigh` it.

    `miss_m` (of the target), `ahead_s` and `velocity` (relative) are at the closest approach of each pair of ways.
    """

    def __init__(self, encounter: Encounter) -> None:
        self.encounter, self._calibrator = encounter, Calibrator()
        self.miss_m, self.velocity, self._spread_m = np.zeros((3, len(WAY_PAIRS)), complex)
        self.ahead_s, self.chances, self._closing_m, self._joint_odds = np.zeros((4, len(WAY_PAIRS)))
        self._segment, self._times_s = np.zeros(len(WAY_PAIRS), np.intp), np.zeros(len(KNOTS_S))
        self._own_m, self._target_m = np.zeros((2, WAYS, len(KNOTS_S)), complex)

    def could_come_close(self, clearance_m: float, within_s: float) -> bool:
        """No way comes nearer than the lines do, less the farthest that each vessel strays from hers."""
        encounter = self.encounter
        slack_m = self._slack_m(encounter.own, within_s) + self._slack_m(encounter.target, within_s)
        return encounter.nearest_on_line_m(within_s) - slack_m < REACH * clearance_m

    def do_boxes_meet(self, within_s: float) -> bool:
        """False if, through each step of time, the target's ways all keep out of reach on one side of own ship's."""
        encounter, earlier_sides = self.encounter, 0
        reach_m = REACH * (encounter.clearance_m + encounter.girth_m) + 1
        own_age_s, target_age_s = encounter.time_s - encounter.own.time_s, encounter.time_s - encounter.target.time_s
        for step in range(knot_after(within_s) + 1):
            time_s = min(KNOTS_S[step], within_s)
            own_least_m, own_most_m = encounter.ways.box_m(encounter.own.forecast, own_age_s + time_s)
            least_m, most_m = encounter.ways.box_m(encounter.target.forecast, target_age_s + time_s)
            line_m = encounter.between_centres_m + encounter.velocity * time_s
            sides = _sides_beyond(line_m + least_m - own_most_m, line_m + most_m - own_least_m, reach_m)
            if step and not sides & earlier_sides:
                return True
            earlier_sides = sides
        return False

    def trace(self, within_s: float, best_guesses_only: bool) -> bool:
        """Whether any pair of ways comes near enough to be worth weighing."""
        encounter, ways, steps = self.encounter, self.encounter.ways, knot_after(within_s)
        self._within_s, self.limit_m = within_s, encounter.clearance_m + encounter.girth_m
        for step in range(steps + 1):
            time_s = self._times_s[step] = min(KNOTS_S[step], within_s)
            own_m = encounter.own_velocity * time_s
            target_m = encounter.between_centres_m + encounter.velocity * time_s + own_m
            own_place = place_among_knots(encounter.time_s - encounter.own.time_s + time_s)
            target_place = place_among_knots(encounter.time_s - encounter.target.time_s + time_s)
            for way in range(BEST_GUESS + 1 if best_guesses_only else WAYS):
                self._own_m[way, step] = own_m + ways.departure_m(encounter.own.forecast, way, own_place)
                self._target_m[way, step] = target_m + ways.departure_m(encounter.target.forecast, way, target_place)
        self._is_near = False
        for pair in range(1 if best_guesses_only else len(WAY_PAIRS)):
            odds = self._odds(encounter.own, WAY_PAIRS[pair, 0]) * self._odds(encounter.target, WAY_PAIRS[pair, 1])
            self._joint_odds[pair] = odds if pair else 0  # the branches stand for the two best guesses
            self._closing_m[pair] = 0
            if odds > 0:
                self._find_closest(pair, steps)
                self._is_near |= abs(self.miss_m[pair]) < REACH * self.limit_m
        return self._is_near

    def weigh(self) -> None:
        """Gives it a `chance`, and a `threat`: the pair of ways that is most of that."""
        encounter, most, is_closing = self.encounter, 0.0, False
        self.threat, self._by_ellipses = 0, 0.0
        for pair in range(len(WAY_PAIRS)):
            self._spread_m[pair] = self._spread_of(pair) if pair == 0 or self._closing_m[pair] >= CLOSING_M else 0j
            self.chances[pair] = self._chance_on(pair) if self._closing_m[pair] >= CLOSING_M else 0
            is_closing |= self._closing_m[pair] >= CLOSING_M
            share = self._joint_odds[pair] * self.chances[pair]
            self._by_ellipses += share
            if share > most:
                self.threat, most = pair, share
        # Whether there is anything to foresee: she is outside the limit, and some way brings her near it.
        self.is_open = self._is_near and is_closing and abs(encounter.offset_m) > self.limit_m
        self.chance = self._by_ellipses
        if self.is_open:
            self._describe()
            self.chance = self._calibrator.chance()

    def features(self) -> Floats:
        """What the chance of an open prospect was judged by."""
        return np.array(self._calibrator.features)

    def verdict(self) -> Verdict:
        rules, miss_m, ahead_s = self.encounter.rules, abs(self.miss_m[self.threat]), self.ahead_s[self.threat]
        chord_m = sqrt(max(self.limit_m**2 - miss_m**2, 0))
        is_soon = ahead_s - chord_m / (abs(self.velocity[self.threat]) + TINY) <= rules.alarm_s
        distant = clipped((ahead_s / rules.warning_s - DISTANT_FROM) / (1 - DISTANT_FROM), 0, 1)
        raises = holds = 0
        if self.is_open and self.chance >= rules.warning_chance + distant * DISTANT_DOUBT * (1 - rules.warning_chance):
            raises = ALARM if is_soon and miss_m < self.limit_m else WARNING
        if self.chance >= HOLD_CHANCE * rules.warning_chance:
            holds = ALARM if is_soon and miss_m < HOLD_DISTANCE * self.limit_m else WARNING
        return raises, holds, max(miss_m - self.encounter.girth_m, 0), ahead_s

    def own_course(self, pair: int) -> complex:
        """Own ship's step at the closest approach of a pair of ways."""
        way, segment = WAY_PAIRS[pair, 0], self._segment[pair]
        step_m: complex = self._own_m[way, segment + 1] - self._own_m[way, segment]
        return step_m

    def _slack_m(self, leg: Record, within_s: float) -> float:
        stray_m = self.encounter.ways.stray_m(leg.forecast, self.encounter.time_s - leg.time_s + within_s)
        slack_m: float = stray_m + leg.extent_m * 2 * REACH
        return slack_m

    def _find_closest(self, pair: int, steps: int) -> None:
        own, target, least_m2 = WAY_PAIRS[pair, 0], WAY_PAIRS[pair, 1], inf
        start_m = first_m = self._target_m[target, 0] - self._own_m[own, 0]
        for segment in range(steps):
            end_m = self._target_m[target, segment + 1] - self._own_m[own, segment + 1]
            share = closest_share(start_m, end_m - start_m)
            miss_m = start_m + (end_m - start_m) * share
            if (miss_m2 := miss_m.real**2 + miss_m.imag**2) < least_m2:
                least_m2, span_s = miss_m2, self._times_s[segment + 1] - self._times_s[segment]
                self.miss_m[pair], self.velocity[pair] = miss_m, (end_m - start_m) * (1 / span_s)
                self.ahead_s[pair], self._segment[pair] = self._times_s[segment] + share * span_s, segment
            start_m = end_m
        self._closing_m[pair] = abs(first_m) - sqrt(least_m2)

    def _odds(self, leg: Record, way: int) -> float:
        if way == HOLDING_ON:
            return HOLDING_ON_ODDS
        return (1 - HOLDING_ON_ODDS) * (1 if way == BEST_GUESS else self.encounter.ways.branch_odds(leg.forecast, way))

    def _direction(self, pair: int) -> complex:
        direction: complex = (self.velocity[pair] + TINY) * (1 / (abs(self.velocity[pair]) + TINY))
        return direction

    def _spread_of(self, pair: int) -> complex:
        """Along the relative track, + i * across it, taking the errors of the two vessels as independent."""
        variance_m2 = self._variance_m2(self.encounter.own, pair, 0) + self._variance_m2(self.encounter.target, pair, 1)
        return sqrt(variance_m2.real + TINY) + 1j * sqrt(variance_m2.imag + TINY)

    def _variance_m2(self, leg: Record, pair: int, side: int) -> complex:
        age_s, way = max(self.encounter.time_s - leg.time_s + self.ahead_s[pair], 0), WAY_PAIRS[pair, side]
        return self.encounter.ways.variance_m2(leg.forecast, way, age_s, abs(leg.velocity), self._direction(pair))

    def _chance_on(self, pair: int) -> float:
        """Of coming within the limit in the time.

        Near her closest approach the target sweeps a lane as wide as the limit on either side. The error must put own
        ship inside that lane, and between the ends of it that the target covers in the time.
        """
        miss_m, spread_m = self.miss_m[pair] * self._direction(pair).conjugate(), self._spread_m[pair]
        speed_m_s, ahead_s = abs(self.velocity[pair]), self.ahead_s[pair]
        end_m = self.limit_m * (pi / 4)  # a square end of the same area as the round one
        first_m = miss_m.real - speed_m_s * ahead_s - end_m
        last_m = miss_m.real + speed_m_s * (self._within_s - ahead_s) + end_m
        in_lane = _between(-self.limit_m - miss_m.imag, self.limit_m - miss_m.imag, spread_m.imag)
        return in_lane * _between(first_m, last_m, spread_m.real)

    def _describe(self) -> None:
        """The features. None tells where or who the vessels are."""
        encounter, limit_m = self.encounter, self.limit_m
        own, target = encounter.own_velocity, encounter.own_velocity + encounter.velocity
        self._described = 0
        self._put(_log_odds(self._by_ellipses))
        for each in range(_PLAIN_PAIRS + 1):
            self._put(_log_odds(self.chances[self._shown(each)]))
        for each in range(_PLAIN_PAIRS + 1):
            self._put(log(abs(self.miss_m[self._shown(each)]) / limit_m + 0.2))
        for each in range(_PLAIN_PAIRS + 1):
            self._put(self.ahead_s[self._shown(each)] / self._within_s)
        for distance_m in (abs(encounter.offset_m), self._spread_m[0].imag, self._spread_m[0].real):
            self._put(log(distance_m / limit_m + 0.05))
        for velocity in (own, target, encounter.velocity, self.velocity[0]):
            self._put(log(abs(velocity) + 0.5))
        self._put(_cosine(own, target))
        self._put(_cosine(encounter.offset_m, own))
        self._put(_cosine(-encounter.offset_m, target))
        self._put(log(limit_m))
        self._put(log(self._within_s))
        self._describe_vessel(encounter.own)
        self._describe_vessel(encounter.target)

    def _describe_vessel(self, leg: Record) -> None:
        self._put(leg.forecast > 0)
        self._put(min(self.encounter.ways.support(leg.forecast), _MOST_SUPPORT))
        self._put(log(max(self.encounter.time_s - leg.time_s, 0) + 20))
        self._put(leg.steady)
        self._put(leg.berthed)
        for group in range(TYPE_FLAGS.shape[1]):
            self._put(TYPE_FLAGS[leg.ship_type, group])
        self._put(leg.manoeuvre == _DECELERATING)
        self._put(leg.manoeuvre == _ACCELERATING)

    def _shown(self, each: int) -> int:
        return each if each < _PLAIN_PAIRS else self.threat

    def _put(self, value: float) -> None:
        self._calibrator.features[self._described] = value
        self._described += 1


def _sides_beyond(south_west_m: complex, north_east_m: complex, reach_m: float) -> int:
    """A bit for each side of zero on which the whole box is out of reach."""
    north, east = 1 if south_west_m.real > reach_m else 0, 2 if south_west_m.imag > reach_m else 0
    return north | east | (4 if north_east_m.real < -reach_m else 0) | (8 if north_east_m.imag < -reach_m else 0)


def _between(least: float, most: float, spread: float) -> float:
    """The share of a normal distribution about zero."""
    return (erfc(least / (spread * sqrt(2))) - erfc(most / (spread * sqrt(2)))) / 2


def _log_odds(chance: float) -> float:
    return log((chance + 1e-3) / (1 + 1e-3 - chance))


def _cosine(one: complex, other: complex) -> float:
    """Of the angle between them, which is taken as none if either is zero."""
    return dot(one, other) / (abs(one) * abs(other)) if abs(one) * abs(other) > 0 else 1
