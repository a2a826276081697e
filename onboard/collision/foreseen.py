"""The one pass that is told of an encounter, of all that the two vessels' ways allow."""

from math import nan

import numpy as np

from onboard.collision.encounters import Encounter
from onboard.collision.knots import KNOTS_S
from onboard.collision.prospects import Prospect
from onboard.geo import Floats, Indexes, Mask

ALWAYS_WEIGHED = 64  # the nearest passes: more than a list shows
_FARTHEST_S = KNOTS_S.max()


class Foreseen:
    """On the ways that threaten if any do, else on the best guesses. `ahead` is placed by the caller."""

    def __init__(self, ahead: Encounter) -> None:
        self.ahead, self._soon, self._whole = ahead, Prospect(ahead), Prospect(ahead)

    def over_all_ways(self) -> None:
        soon, whole, warning_s = self._soon, self._whole, self.ahead.rules.warning_s
        soon.trace(warning_s, False)
        soon.weigh()
        raises, holds, _, _ = soon.verdict()
        self.warns, self.threatens, self.chance = raises > 0, holds > 0, soon.chance
        pair = soon.threat if self.threatens else 0
        whole.trace(_FARTHEST_S, False)
        # A pass that only begins within the time is given whole, and one that lies beyond it has its own chance.
        is_later = soon.ahead_s[pair] >= warning_s or (not self.threatens and whole.ahead_s[0] > warning_s)
        self._tell(whole if is_later else soon, pair)
        if is_later and not self.threatens:
            whole.weigh()
            self.chance = whole.chance

    def on_best_guesses(self) -> None:
        self._whole.trace(_FARTHEST_S, True)
        self._tell(self._whole, 0)
        self.warns, self.threatens, self.chance = False, False, nan

    def worth_weighing(self, own: Indexes, target: Indexes, time_s: Floats, is_minor: Mask | None) -> Mask:
        """In a crowd, one that `is_minor` and far from any threat is spared the chance, which costs most."""
        if is_minor is None or len(own) <= ALWAYS_WEIGHED:
            return np.ones(len(own), bool)
        ahead, room, is_opening = self.ahead, np.empty(len(own)), np.empty(len(own), bool)
        for each in range(len(own)):
            ahead.place_ahead(own[each], target[each], time_s[each])
            self.on_best_guesses()
            room[each] = min(abs(self.miss_m), ahead.nearest_on_line_m(ahead.rules.warning_s)) / ahead.clearance_m
            is_opening[each] = self.ahead_s <= 0
        is_weighed = ~is_minor
        is_weighed[np.lexsort((room, is_opening))[:ALWAYS_WEIGHED]] = True
        return is_weighed

    def _tell(self, prospect: Prospect, pair: int) -> None:
        self.miss_m: complex = prospect.miss_m[pair]
        self.ahead_s: float = prospect.ahead_s[pair]
        self.velocity: complex = prospect.velocity[pair]  # relative, then
        self.own_course = prospect.own_course(pair)
