"""Who is judged against whom. A whole step is judged at once, and only what matters comes out.

Own ship, and each vessel of a fleet, keeps a watch on every target. With neither, targets are watched in pairs.
"""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np

from onboard.collision.encounters import Rules
from onboard.collision.floor import converging
from onboard.collision.legs import OWN_SHIP, Legs
from onboard.collision.neighbours import near_pairs
from onboard.collision.settings import AlarmSettings, Profile
from onboard.collision.spells import Spells, every_pair
from onboard.collision.watchlist import Watchlist
from onboard.geo import Array, Floats, Indexes, Mask
from onboard.records import chosen, joined
from onboard.tracking.way import MAKING_WAY

LARGEST_FLEET_WITHOUT_GRID = 8
# In a crush every boat may meet every other. Pairs further apart than this are then judged by their lines alone.
FORESIGHT_IN_A_CRUSH_M = 200.0
CONVERGING_WITHIN_S = 1800.0  # a vessel that falls silent this long before a close pass is reckoned on through it


class Loss(NamedTuple):
    time_s: float
    vessel: int
    position: complex
    keeps_watch: bool
    converging: list[tuple[int, int, float]]  # own ship, target and when they will pass, if she is one of them


class Lookout:
    def __init__(self, settings: AlarmSettings, profile: Profile) -> None:
        self.legs = Legs(settings)
        self._settings = settings
        self.pairs = Watchlist(self.legs, Rules(settings.pairs, settings.pairs), of_pairs=True)
        self.set_profile(profile, -np.inf)

    def set_profile(self, profile: Profile, now_s: float) -> None:
        """Every pair is considered afresh."""
        self.own = Watchlist(self.legs, Rules.of(self._settings, profile), of_pairs=False)
        self.pairs = Watchlist(self.legs, self.pairs.rules, of_pairs=True)
        self.legs["spells_from_s"][:] = now_s

    def tidy(self, now_s: float, reckoned_on: Callable[[float], Collection[int | None]]) -> None:
        """Let go of the vessels that have long been silent, unless they are still being reckoned on."""
        legs = self.legs
        stale = ((legs["stale_s"] <= now_s) & (legs["end_s"] > now_s)).nonzero()[0]
        if len(stale) or legs.is_untidy:
            reckoned = reckoned_on(now_s)
            legs["end_s"][stale[[vessel not in reckoned for vessel in legs["vessel"][stale].tolist()]]] = now_s
        if (renumbered := legs.tidy(now_s)) is not None:
            self.own.renumber(renumbered)
            self.pairs.renumber(renumbered)

    def sightings(self, from_s: float, until_s: float) -> Array:
        """SIGHTING records, in time order, of the moments in [from_s, until_s) that would raise or hold an alarm."""
        spells = Spells.of(self.legs, from_s, until_s)
        if spells.first_fresh < len(spells.row):
            self._consider_own(spells)
            self._consider_pairs(spells)
        found = joined([watchlist.sightings(from_s, until_s) for watchlist in (self.own, self.pairs)])
        if len(found) < 2:
            return found
        # The figures settle the order of two sightings of one pair in one moment.
        keys = found["ahead_s"], found["miss_m"], ~found["by_line"], found["target"], found["own"], found["time_s"]
        return chosen(found, np.lexsort(keys))

    def losses(self, from_s: float, until_s: float) -> Iterator[Loss]:
        """The vessels that fall overdue."""
        legs = self.legs
        lost_s = legs["lost_s"]
        for row in ((lost_s < until_s) & (lost_s >= from_s) & (lost_s < legs["end_s"])).nonzero()[0].tolist():
            time_s, vessel, keeps_watch = float(lost_s[row]), int(legs["vessel"][row]), bool(legs["keeps_watch"][row])
            yield Loss(time_s, vessel, complex(legs["position"][row]), keeps_watch, self._converging(row, time_s))

    def has_own_ship(self, time_s: Floats) -> Mask:
        if self._settings.shore_station or OWN_SHIP not in self.legs.latest:
            return np.zeros(len(time_s), bool)
        rows = self.legs.rows_at(np.full(len(time_s), OWN_SHIP), time_s)
        known: Mask = (rows >= 0) & (self.legs["stale_s"][rows] > time_s)
        return known

    def _converging(self, row: int, time_s: float) -> list[tuple[int, int, float]]:
        legs = self.legs
        if not (self._settings.fleet or OWN_SHIP in legs.latest):
            return []
        others = (legs["start_s"] <= time_s) & (np.minimum(legs["end_s"], legs["stale_s"]) > time_s)
        if legs["way"][row] < MAKING_WAY:
            others &= legs["way"] > legs["way"][row]
        keepers = (others & legs["keeps_watch"] & legs["is_target"][row]).nonzero()[0]
        targets = (others & legs["is_target"] & legs["keeps_watch"][row]).nonzero()[0]
        own, target = np.r_[keepers, np.full(len(targets), row)], np.r_[np.full(len(keepers), row), targets]
        return converging(legs, self.own.rules, own, target, time_s, CONVERGING_WITHIN_S)

    def _consider_own(self, spells: Spells) -> None:
        keeps_watch, is_target = self.legs["keeps_watch"][spells.row], self.legs["is_target"][spells.row]
        if not keeps_watch.any():
            return
        fleet = self._settings.fleet
        if fleet == "all" or len(fleet) > LARGEST_FLEET_WITHOUT_GRID:
            for earlier, later in near_pairs(self.legs, spells, self.own.rules.limits, keeps_watch | is_target):
                own, target = np.r_[earlier, later], np.r_[later, earlier]
                wanted = keeps_watch[own] & is_target[target]
                _consider(self.own, spells, own[wanted], target[wanted])
        else:
            for own, target in every_pair(spells, keeps_watch, is_target):
                _consider(self.own, spells, own, target)
            for target, own in every_pair(spells, is_target, keeps_watch):
                _consider(self.own, spells, own, target)

    def _consider_pairs(self, spells: Spells) -> None:
        if self._settings.fleet:
            return
        is_target = self.legs["is_target"][spells.row]
        wanted = is_target.copy()
        wanted[spells.first_fresh :] &= ~self.has_own_ship(spells.start_s[spells.first_fresh :])
        if not wanted[spells.first_fresh :].any():
            return
        foresight_m = np.where(spells.begin_in_a_crush(self.legs), FORESIGHT_IN_A_CRUSH_M, np.inf)
        way, vessel = self.legs["way"][spells.row], self.legs["vessel"][spells.row]
        for a, b in near_pairs(self.legs, spells, self.pairs.rules.limits, wanted):
            a, b = a[is_target[a]], b[is_target[a]]
            # The one with more way on stands for own ship, so that a moored one is an obstacle.
            swapped = (way[a] < way[b]) | ((way[a] == way[b]) & (vessel[a] > vessel[b]))
            _consider(self.pairs, spells, np.where(swapped, b, a), np.where(swapped, a, b), foresight_m[b])


def _consider(
    watchlist: Watchlist, spells: Spells, own: Indexes, target: Indexes, foresight_m: Floats | float = np.inf
) -> None:
    if len(own):
        start_s = np.maximum(spells.start_s[own], spells.start_s[target])
        until_s = np.minimum(spells.end_s[own], spells.end_s[target])
        watchlist.consider(spells.row[own], spells.row[target], start_s, until_s, np.full(len(own), foresight_m))
