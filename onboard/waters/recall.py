"""Picks the remembered passages most like each vessel's present one, and lays them out in the vessel's frame."""

from math import inf

import numpy as np

from onboard.geo import METRES_PER_DEGREE, Array, Complexes, displaced
from onboard.records import Record, record_of
from onboard.scalar import clipped, cos, dot, floor, radians, sqrt, wrapped
from onboard.tracking.fix import Fixes
from onboard.waters.held_routes import HeldRoutes
from onboard.waters.route_index import PLACE_UNIT_M
from onboard.waters.trails import POINT_INTERVAL_S, STEPS_PER_DEGREE, points_of, positions_of

PASSAGES = 10
LEAST_FUTURE_MIN = 2.0
LONGEST_SLIDE_MIN = 6.0
# Points of one trail within this many minutes of each other are the same passage.
SAME_PASSAGE_MIN = 8
# A trail that ends slower than this ended at a berth; a faster one went out of range, and is taken to carry on.
BERTHING_M_MIN = 90.0
# A passage that came from where this vessel came from is likelier to go where it goes.
COMPARED_AGO_MIN = (6, 18)

# What each difference costs a candidate: the weights of a softmax regression for the closest future, on training data.
LATERAL_COST, VELOCITY_COST, PAST_COST, SHORT_FUTURE_COST = 0.45, 1.2, 0.75, 0.65
REVERSED_COST, OTHER_VESSEL_COST, OTHER_TYPE_COST = 0.35, 0.55, 0.4

PASSAGE = record_of(
    [
        ("cost", "f8"),
        ("moment", "i8"),
        ("row", "i4"),  # of the point in the memory
        ("direction", "i4"),  # -1 if the passage went the other way and is read backwards
        ("past_min", "i4"),  # how much of the trail lies behind and ahead of the point
        ("future_min", "i4"),
        ("slide_min", "f8"),  # from the point to abreast of the vessel
        ("offset_m", "c16"),  # from the vessel to the point, north + i*east
        ("time_s", "f8"),  # of the point, in UTC
        ("mmsi", "u4"),
        ("ship_type", "u1"),
    ]
)
_BACKWARDS = 1 << 40  # sets a trail's moments apart from those of the same trail read forwards


def recall(held: HeldRoutes, rows: Array, fixes: Fixes, past_m: Complexes) -> Array:
    """PASSAGE records, as (vessel, passage), best first. Where there is none, the cost is infinite.

    `rows` are those that a search found. `past_m` is where each vessel was at `COMPARED_AGO_MIN`, from where it is now.
    """
    passages = np.zeros((len(fixes), PASSAGES), PASSAGE)
    passages["cost"] = inf
    _Chooser(held, fixes, past_m, passages, rows.shape[1]).choose(rows)
    return passages


class Recalled:
    """What `recall` gave, to be followed a passage at a time. `counts` says how many each vessel has."""

    def __init__(self, held: HeldRoutes, passages: Array) -> None:
        self.passages, self.counts = passages, (passages["cost"] < inf).sum(axis=1)
        self._place_m, self._points = held.place_m, held.points

    def take_up(self, vessel: int, number: int) -> Record:
        """One of her passages, to `follow`."""
        self._followed = self.passages[vessel, number]
        return self._followed

    def follow(self, minutes: float) -> complex:
        """Metres from the recalled point to where its ship was `minutes` after being abreast."""
        row, direction, ahead = self._followed.row, self._followed.direction, minutes + self._followed.slide_min
        whole = int(floor(max(min(ahead, self._followed.future_min - 1), -self._followed.past_min)))
        share, start_m = ahead - whole, self._place_m[row + direction * whole]
        leg_m = self._place_m[row + direction * (whole + 1)] - start_m
        if not 0 <= share <= 1 and abs(leg_m) < BERTHING_M_MIN:
            share = clipped(share, 0, 1)
        moved_m: complex = start_m - self._place_m[row] + leg_m * share
        return moved_m

    def paths(self, vessel: int, minutes: int) -> list[Array]:
        """For display: each passage's positions a minute apart, for as long as is known."""
        paths = []
        for number in range(self.counts[vessel]):
            passage = self.take_up(vessel, number)
            known = range(min(minutes, int(passage.future_min - passage.slide_min)) + 1)
            moved_m = np.array([self.follow(minute) for minute in known])
            paths.append(displaced(positions_of(self._points[passage.row]), moved_m))
        return paths


class _Chooser:
    def __init__(self, held: HeldRoutes, fixes: Fixes, past_m: Complexes, passages: Array, most: int) -> None:
        self._points, self._place_m, self._trail_of = held.points, held.place_m, held.trail_of
        self._trails, self._starts, self._own_points = held.trails, held.starts, points_of(fixes["position"])
        self._fixes, self._past_m, self._ago_min = fixes, past_m, np.array(COMPARED_AGO_MIN, np.intp)
        self._candidates, self._passages = np.zeros(most, PASSAGE), passages

    def choose(self, rows: Array) -> None:
        order = np.zeros(rows.shape[1], np.intp)
        for vessel in range(len(rows)):
            count, self._parallel_scale = 0, cos(radians(self._fixes[vessel].position.real))
            for column in range(len(order)):
                if rows[vessel, column] >= 0:
                    self._weigh(vessel, rows[vessel, column], count)
                    place, moment = count, self._candidates[count].moment
                    while place and self._candidates[order[place - 1]].moment > moment:
                        order[place] = order[place - 1]
                        place -= 1
                    order[place] = count
                    count += 1
            # A passage is its cheapest point: one that has a cheaper neighbour in its own trail is passed over.
            for place in range(count):
                cost = self._candidates[order[place]].cost
                before = self._cost_beside(order[place], order[place - 1]) if place else inf
                after = self._cost_beside(order[place], order[place + 1]) if place + 1 < count else inf
                if cost < before and cost <= after:
                    self._keep(vessel, order[place])

    def _weigh(self, vessel: int, row: int, candidate: int) -> None:
        fix, trail = self._fixes[vessel], self._trails[self._trail_of[row]]
        before = row - self._starts[self._trail_of[row]]
        after = trail.length - before - 1
        own_step_m, step_m = fix.velocity * POINT_INTERVAL_S, (self._place_m[row + 1] - self._place_m[row - 1]) * 0.5
        is_reversed = dot(step_m, own_step_m) < 0
        direction, past_min, future_min = (-1, after, before) if is_reversed else (1, before, after)
        step_m *= direction
        # The points are all so near that her own parallel serves for each.
        north_deg = (self._points[row, 0] - self._own_points[vessel, 0]) / STEPS_PER_DEGREE
        east_deg = wrapped((self._points[row, 1] - self._own_points[vessel, 1]) / STEPS_PER_DEGREE)
        offset_m = (north_deg + 1j * east_deg * self._parallel_scale) * METRES_PER_DEGREE

        # Slide along the trail to abreast of the vessel; the constant holds a nearly stopped ship in place.
        length_m = abs(step_m)
        slide_min = dot(offset_m, step_m) / (-400 - length_m * length_m)
        slide_min = max(clipped(slide_min, -LONGEST_SLIDE_MIN, LONGEST_SLIDE_MIN), -past_min)
        known_min = future_min - slide_min

        cost = LATERAL_COST * sqrt(abs(offset_m + slide_min * step_m) / PLACE_UNIT_M)
        cost += VELOCITY_COST * abs(step_m - own_step_m) / (length_m + abs(own_step_m) + 60)
        for each in range(len(self._ago_min)):
            ago_min, own_m = self._ago_min[each], self._past_m[vessel, each]
            theirs_m = self._place_m[row - direction * min(past_min, ago_min)] - self._place_m[row]
            cost += PAST_COST * abs(theirs_m - own_m) / (abs(theirs_m) + abs(own_m) + 50 * ago_min)
        cost += REVERSED_COST * is_reversed + SHORT_FUTURE_COST * max(1 - known_min / 30, 0)
        cost += OTHER_VESSEL_COST * (trail.mmsi != fix.mmsi) + OTHER_TYPE_COST * (trail.ship_type != fix.ship_type)

        passage = self._candidates[candidate]
        passage.cost = cost if known_min >= LEAST_FUTURE_MIN else inf
        passage.moment = trail.moment + before + (_BACKWARDS if is_reversed else 0)
        passage.row, passage.direction, passage.past_min, passage.future_min = row, direction, past_min, future_min
        passage.slide_min, passage.offset_m = slide_min, offset_m
        passage.time_s = trail.time_s + POINT_INTERVAL_S * before
        passage.mmsi, passage.ship_type = trail.mmsi, trail.ship_type
        self._candidates[candidate] = passage

    def _cost_beside(self, one: int, other: int) -> float:
        apart_min = abs(self._candidates[one].moment - self._candidates[other].moment)
        cost: float = self._candidates[other].cost if apart_min <= SAME_PASSAGE_MIN else inf
        return cost

    def _keep(self, vessel: int, candidate: int) -> None:
        """In order of cost, if it is among the cheapest."""
        place, cost = self._passages.shape[1] - 1, self._candidates[candidate].cost
        if cost < self._passages[vessel, place].cost:
            while place and cost < self._passages[vessel, place - 1].cost:
                if self._passages[vessel, place - 1].cost < inf:
                    self._passages[vessel, place] = self._passages[vessel, place - 1]
                place -= 1
            self._passages[vessel, place] = self._candidates[candidate]
