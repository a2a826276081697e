"""Legs cut into spells, each short enough for a box round all the water that she may reach to mean something."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from onboard.collision.basins import are_crowded, basin_of
from onboard.collision.legs import Legs
from onboard.geo import Array, Floats, Indexes, Mask
from onboard.tracking.way import DRIFTING

# Each a little over the time between two reports: of a thinned feed, and of a moored ship.
MOVING_SPELL_S, STILL_SPELL_S = 80.0, 200.0
# A crush is more vessels under way than this in one basin: a regatta's start, and no harbour's day.
CRUSH_VESSELS = 100
PAIRS_AT_ONCE = 16_384  # bounds memory

Pairs = Iterator[tuple[Indexes, Indexes]]


class Spells(NamedTuple):
    """In order of their starts. Those from `first_fresh` on begin in the present step."""

    row: Indexes
    start_s: Floats
    end_s: Floats
    first_fresh: int

    @classmethod
    def of(cls, legs: Legs, from_s: float, until_s: float) -> "Spells":
        rows = (legs["end_s"] > np.maximum(legs["start_s"], from_s)).nonzero()[0]
        length_s = np.where(legs["way"][rows] >= DRIFTING, MOVING_SPELL_S, STILL_SPELL_S)
        origin_s, end_s = legs["spells_from_s"][rows], legs["end_s"][rows]
        first = np.maximum((from_s - origin_s) // length_s, 0)
        leg, number = ranges(first, -((origin_s - np.minimum(end_s, until_s)) // length_s))
        start_s = origin_s[leg] + number * length_s[leg]
        order = start_s.argsort(kind="stable")
        leg, start_s = leg[order], start_s[order]
        return cls(
            rows[leg], start_s, np.minimum(start_s + length_s[leg], end_s[leg]), int(start_s.searchsorted(from_s))
        )

    def begin_in_a_crush(self, legs: Legs) -> Mask:
        in_crush, moving = np.zeros(len(self.row), bool), (legs["way"][self.row] >= DRIFTING).nonzero()[0]
        basin, start_s = basin_of(legs["position"][self.row[moving]]), self.start_s[moving]
        most = np.full(len(moving), CRUSH_VESSELS, np.uint8)
        in_crush[moving] = are_crowded(basin, start_s, most, basin, start_s, self.end_s[moving])
        return in_crush

    def begun_during(self, spells: Indexes, fresh: Indexes) -> tuple[Indexes, Indexes]:
        """For each of the spells, the range of `fresh` that comes after it in the order and begins before it ends."""
        return fresh.searchsorted(spells, side="right"), self.start_s[fresh].searchsorted(self.end_s[spells])


def ranges(first: Array, stop: Array) -> tuple[Indexes, Array]:
    """Every (i, k) with first[i] <= k < stop[i]."""
    counts = np.maximum(stop - first, 0).astype(np.intp)
    owner = np.arange(len(counts)).repeat(counts)
    return owner, np.arange(len(owner)) + (first - (counts.cumsum() - counts))[owner]


def spans(first: Indexes, stop: Indexes) -> Pairs:
    """The same, in chunks."""
    ends = np.maximum(stop - first, 0).cumsum()
    begin = done = 0
    while len(ends) and done < ends[-1]:
        end = int(ends.searchsorted(done + PAIRS_AT_ONCE)) + 1
        owner, each = ranges(first[begin:end], stop[begin:end])
        yield owner + begin, each
        begin, done = end, done + len(owner)


def every_pair(spells: Spells, earlier: Mask, later: Mask) -> Pairs:
    """Each spell of `earlier` with each fresh one of `later` that begins during it."""
    fresh = later[spells.first_fresh :].nonzero()[0] + spells.first_fresh
    if len(fresh):
        held = earlier.nonzero()[0]
        for owner, place in spans(*spells.begun_during(held, fresh)):
            yield held[owner], fresh[place]
