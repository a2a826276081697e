"""Own ship and a target at one moment, on straight lines: the ordinary CPA, and how near their hulls pass."""

from math import inf

import numpy as np

from onboard.collision.knots import OWN_MADE_GOOD, TARGET_MADE_GOOD
from onboard.collision.legs import SAME_VESSEL, Legs
from onboard.collision.margins import TINY
from onboard.collision.settings import AlarmSettings, Limits, Profile
from onboard.geo import Array, Complexes, Floats, Mask
from onboard.records import Record
from onboard.scalar import metres_between, sqrt
from onboard.tracking.way import CREEPING, DRIFTING, MAKING_WAY


class Rules:
    def __init__(self, limits: Limits, at_rest: Limits) -> None:
        """Those distances of `at_rest` that are smaller serve while own ship lies still, and for ships in port."""
        self.limits, self.at_rest = limits, at_rest
        self.alarm_s, self.warning_s, self.warning_chance = limits.alarm_s, limits.warning_s, limits.warning_chance
        self._pass_m, self._obstacle_m = limits.pass_m, limits.obstacle_m
        self._narrow_pass_m, self._narrow_obstacle_m = at_rest.pass_m, at_rest.obstacle_m

    @staticmethod
    def of(settings: AlarmSettings, profile: Profile) -> "Rules":
        limits = settings.limits(profile)
        return Rules(limits, limits if profile == "offshore" else settings.anchored)

    def distances_m(self, own_way: int, target_way: int, is_narrowed: bool) -> tuple[float, float]:
        """The distance that raises an alarm, and that before any narrowing: lying still never lowers what stands."""
        is_moving = target_way == MAKING_WAY or (target_way == CREEPING and own_way == MAKING_WAY)
        full_m = self._pass_m if is_moving else self._obstacle_m
        if is_narrowed or max(own_way, target_way) < MAKING_WAY:
            return min(full_m, self._narrow_pass_m if is_moving else self._narrow_obstacle_m), full_m
        return full_m, full_m

    def clearances_m(self, own_way: Array, target_way: Array, is_narrowed: Mask) -> Floats:
        """The first of those, for many moments."""
        moments = zip(own_way.tolist(), target_way.tolist(), is_narrowed.tolist(), strict=True)
        return np.array([self.distances_m(own, target, narrowed)[0] for own, target, narrowed in moments])


class Encounter:
    """Two legs, both aged to one moment. Between two targets, either one is `own`.

    One serves for pair after pair, until `legs` changes.
    """

    def __init__(self, legs: Legs, rules: Rules) -> None:
        self.legs, self.ways, self.rules = legs.table, legs.ways, rules

    def place(self, own: int, target: int, time_s: float, lines: int) -> None:
        self.own_row, self.target_row, self.time_s = own, target, time_s
        self.own: Record = self.legs[own]
        self.target: Record = self.legs[target]
        is_narrowed = self.own.berthed or self.target.in_port
        self.clearance_m, self.full_m = self.rules.distances_m(self.own.way, self.target.way, is_narrowed)
        self._between_fixes_m = metres_between(self.own.position, self.target.position)
        self.put_on(lines)

    def place_ahead(self, own: int, target: int, time_s: float) -> None:
        """Between the legs that have the forecasts. A vessel with none goes as her track shows."""
        own, target = self.legs[own].forecast_leg, self.legs[target].forecast_leg
        lines = 0 if self.legs[own].forecast else OWN_MADE_GOOD
        lines |= 0 if self.legs[target].forecast else TARGET_MADE_GOOD
        self.place(own, target, time_s, lines)

    def put_on(self, lines: int) -> None:
        self.own_velocity: complex = self.own.made_good if lines & OWN_MADE_GOOD else self.own.velocity
        velocity = self.target.made_good if lines & TARGET_MADE_GOOD else self.target.velocity
        # Of the target, and relative to own ship.
        self.velocity: complex = velocity - self.own_velocity
        self.offset_m: complex = self._between_fixes_m + velocity * (self.time_s - self.target.time_s)
        self.offset_m -= self.own_velocity * (self.time_s - self.own.time_s)
        self.between_centres_m: complex = self.offset_m + self.target.centre_m - self.own.centre_m
        self._measure_passing()

    def is_judged_on(self, lines: int) -> bool:
        """Noise is all that a slow vessel's reported velocity tells, unless a vessel making way could run into her."""
        own_counts = self.own.way == MAKING_WAY or (self.is_brisk() and not self.own.berthed)
        if not lines & OWN_MADE_GOOD and not (own_counts and self.own.velocity != self.own.made_good):
            return False
        return lines & TARGET_MADE_GOOD != 0 or (self.is_brisk() and self.target.velocity != self.target.made_good)

    def is_brisk(self) -> bool:
        return bool(max(self.own.way, self.target.way) == MAKING_WAY)

    def is_watched(self) -> bool:
        """No vessel is a danger to herself, nor one at rest to another."""
        is_another = self.own.vessel & SAME_VESSEL != self.target.vessel & SAME_VESSEL
        return bool(is_another and max(self.own.way, self.target.way) >= DRIFTING)

    def nearest_on_line_m(self, within_s: float) -> float:
        step_m = self.velocity * within_s
        return abs(self.offset_m + step_m * closest_share(self.offset_m, step_m))

    def tcpa_s(self) -> float:
        """Between the aerials, as on a plotter."""
        return _time_of_closest(self.offset_m, self.velocity)

    def inside_s(self, clearance_m: float) -> float:
        """The time until the hulls are within that distance: zero if they are, and infinite if they will not be."""
        if not (self.gap_m < clearance_m and self._clear_m >= 0):
            return inf
        chord_m2 = (clearance_m + self._radius_m) ** 2 - max(self.gap_m + self._radius_m, 0) ** 2
        return max(self._run_m - sqrt(max(chord_m2, 0)), 0) / self.speed_m_s

    def _measure_passing(self) -> None:
        """In the frame of the target's relative motion. Distances are between the hulls."""
        self.speed_m_s = abs(self.velocity) + TINY
        into_frame = (self.velocity + TINY).conjugate() * (1 / self.speed_m_s)
        hulls_m = _taken_up_m(self.own, into_frame) + _taken_up_m(self.target, into_frame)
        offset_m = self.between_centres_m * into_frame
        self._radius_m: float = self.own.radius_m + self.target.radius_m  # of hulls whose heading is unknown
        self.girth_m = hulls_m.imag + self._radius_m  # what the two take up across the track
        self.gap_m = abs(offset_m.imag) - self.girth_m  # as they pass
        self._run_m = -offset_m.real - hulls_m.real  # until their ends are level
        self._clear_m = hulls_m.real + self._radius_m - offset_m.real  # until the last of their hulls is past
        # Until they are abreast; negative once they have passed.
        self.pass_s = -min(offset_m.real, (self.offset_m * into_frame).real) / self.speed_m_s


def _taken_up_m(leg: Record, into_frame: complex) -> complex:
    """Half of what her box takes up along the frame, + i * across it."""
    lie = leg.bow * into_frame
    along, across = abs(lie.real), abs(lie.imag)
    taken_m: complex = leg.half_length_m * (along + 1j * across) + leg.half_beam_m * (across + 1j * along)
    return taken_m


def closest_share(start_m: complex, step_m: complex) -> float:
    """How far along a segment it comes nearest to zero."""
    return min(max(_time_of_closest(start_m, step_m), 0), 1)


def closest(start_m: Complexes, step_m: Complexes) -> tuple[Floats, Floats]:
    """How near each of many segments comes to zero, and how far along it that is."""
    start_m, step_m = np.broadcast_arrays(start_m, step_m)
    starts_m, steps_m, shares = start_m.astype(complex).ravel(), step_m.astype(complex).ravel(), np.empty(start_m.size)
    for each in range(len(shares)):
        shares[each] = closest_share(starts_m[each], steps_m[each])
    share = np.reshape(shares, start_m.shape)
    return np.abs(start_m + step_m * share), share


def _time_of_closest(start_m: complex, velocity: complex) -> float:
    return (start_m * velocity.conjugate()).real / (-TINY - velocity.real**2 - velocity.imag**2)
