"""The pairs of legs that may matter, and the moments at which each is judged. The input alone decides those."""

import numpy as np

from onboard.collision.encounters import Encounter, Rules
from onboard.collision.floor import Verdict, line_verdict, may_matter
from onboard.collision.knots import AS_REPORTED, LINE_PAIRS
from onboard.collision.legs import Legs
from onboard.collision.margins import HOLD_DISTANCE
from onboard.collision.prospects import Prospect
from onboard.geo import Array, Floats, Indexes
from onboard.records import Record, record_of, with_room
from onboard.scalar import ceil, floor

LINE_EVERY_S, FORECAST_EVERY_S = 10.0, 25.0
# The moment that a line comes within the alarm's time is worked out, and judged just after.
JUST_AFTER_S = 2.0**-10
BY_FORECAST = LINE_PAIRS  # in place of a pair of lines

ENTRY = record_of([("own", "<i8"), ("target", "<i8"), ("start_s", "<f8"), ("until_s", "<f8"), ("lines", "<i8")])
SIGHTING = record_of(
    [
        ("time_s", "<f8"),
        ("own", "<i8"),  # the two vessels
        ("target", "<i8"),
        ("raises", "u1"),
        ("holds", "u1"),
        ("by_line", "?"),
        ("stale", "?"),  # one of them has long been silent
        ("of_pair", "?"),  # neither is own ship
        ("miss_m", "<f8"),
        ("ahead_s", "<f8"),
        ("range_m", "<f8"),
    ]
)


class Watchlist:
    def __init__(self, legs: Legs, rules: Rules, *, of_pairs: bool) -> None:
        self.rules = rules
        self._legs, self._of_pairs = legs, of_pairs
        self._encounter = Encounter(legs, rules)
        self._prospect = Prospect(self._encounter)
        self._entries = self._entry_table = np.zeros(0, ENTRY)
        self._sightings = self._sighting_table = np.zeros(0, SIGHTING)
        self._listed = self._sighted = 0

    def renumber(self, rows: Indexes) -> None:
        listed, self._listed = self._listed, 0
        for each in range(listed):
            entry = self._entries[each]
            if min(rows[entry.own], rows[entry.target]) >= 0:
                self._list(rows[entry.own], rows[entry.target], entry.start_s, entry.until_s, entry.lines)

    def consider(self, own: Indexes, target: Indexes, start_s: Floats, until_s: Floats, foresight_m: Floats) -> None:
        """List the pairs that could raise or hold anything in those times: past `foresight_m`, by their lines alone."""
        encounter = self._encounter
        encounter.legs = self._legs.table
        for each in range(len(own)):
            encounter.place(own[each], target[each], start_s[each], AS_REPORTED)
            if encounter.is_watched():
                is_foreseen = encounter.is_brisk() and abs(encounter.offset_m) < foresight_m[each]
                self._consider_lines(until_s[each])
                if is_foreseen:
                    self._consider_forecasts(until_s[each])

    def sightings(self, from_s: float, until_s: float) -> Array:
        """SIGHTING records of the moments in [from_s, until_s) that would raise or hold an alarm."""
        listed, self._listed, self._sighted = self._listed, 0, 0
        encounter = self._encounter
        encounter.legs = self._legs.table
        for each in range(listed):
            entry = self._entries[each]
            end_s = min(entry.until_s, encounter.legs[entry.own].end_s, encounter.legs[entry.target].end_s)
            every_s = FORECAST_EVERY_S if entry.lines == BY_FORECAST else LINE_EVERY_S
            number = floor(max(from_s - entry.start_s, 0) / every_s)
            while (time_s := entry.start_s + number * every_s) < min(end_s, until_s):
                if time_s >= from_s:
                    self._judge(entry, time_s)
                number += 1
            if end_s > until_s:
                self._list(entry.own, entry.target, entry.start_s, entry.until_s, entry.lines)
        found: Array = self._sighting_table[: self._sighted].copy()
        return found

    def _consider_lines(self, until_s: float) -> None:
        encounter, start_s = self._encounter, self._encounter.time_s
        line_s = HOLD_DISTANCE * self.rules.warning_s + until_s - start_s
        doubt_m = _doubt_m(encounter.own, start_s + line_s) + _doubt_m(encounter.target, start_s + line_s)
        if encounter.nearest_on_line_m(line_s) - doubt_m >= HOLD_DISTANCE * encounter.full_m:
            return
        for lines in range(LINE_PAIRS):
            if encounter.is_judged_on(lines):
                encounter.put_on(lines)
                if may_matter(encounter, until_s - start_s):
                    self._list(encounter.own_row, encounter.target_row, start_s, until_s, lines)
                wait_s = encounter.inside_s(encounter.clearance_m) - self.rules.alarm_s
                if 0 < wait_s < until_s - start_s:
                    due_s = start_s + ceil(wait_s / JUST_AFTER_S + 1) * JUST_AFTER_S
                    self._list(
                        encounter.own_row, encounter.target_row, due_s, min(due_s + JUST_AFTER_S, until_s), lines
                    )

    def _consider_forecasts(self, until_s: float) -> None:
        encounter = self._encounter
        own, target = encounter.own_row, encounter.target_row
        start_s, clearance_m = encounter.time_s, encounter.clearance_m
        if _brings_nothing(encounter.own, own, start_s) or _brings_nothing(encounter.target, target, start_s):
            return
        encounter.place_ahead(own, target, start_s)
        if self._prospect.could_come_close(clearance_m, self.rules.warning_s + until_s - start_s):
            self._list(own, target, start_s, until_s, BY_FORECAST)

    def _judge(self, entry: Record, time_s: float) -> None:
        if entry.lines != BY_FORECAST:
            self._encounter.place(entry.own, entry.target, time_s, entry.lines)
            self._sight(line_verdict(self._encounter), True)
            return
        self._encounter.place_ahead(entry.own, entry.target, time_s)
        if self._prospect.do_boxes_meet(self.rules.warning_s) and self._prospect.trace(self.rules.warning_s, False):
            self._prospect.weigh()
            self._sight(self._prospect.verdict(), False)

    def _list(self, own: int, target: int, start_s: float, until_s: float, lines: int) -> None:
        at = self._listed
        if at == len(self._entries):
            self._entries = self._entry_table = with_room(self._entry_table, at, at + 1)
        entry = self._entries[at]
        entry.own, entry.target, entry.start_s, entry.until_s, entry.lines = own, target, start_s, until_s, lines
        self._entries[at], self._listed = entry, at + 1

    def _sight(self, verdict: Verdict, by_line: bool) -> None:
        raises, holds, miss_m, ahead_s = verdict
        if not holds:
            return
        encounter, at = self._encounter, self._sighted
        if at == len(self._sightings):
            self._sightings = self._sighting_table = with_room(self._sighting_table, at, at + 1)
        found = self._sightings[at]
        found.time_s, found.own, found.target = encounter.time_s, encounter.own.vessel, encounter.target.vessel
        found.raises, found.holds, found.by_line, found.of_pair = raises, holds, by_line, self._of_pairs
        found.stale = min(encounter.own.stale_s, encounter.target.stale_s) <= encounter.time_s
        found.miss_m, found.ahead_s, found.range_m = miss_m, ahead_s, abs(encounter.offset_m)
        self._sightings[at], self._sighted = found, at + 1


def _doubt_m(leg: Record, time_s: float) -> float:
    """How far her hull may be, by then, from where her reported velocity puts her aerial."""
    doubt_m: float = 2 * leg.extent_m + abs(leg.velocity - leg.made_good) * abs(time_s - leg.time_s)
    return doubt_m


def _brings_nothing(leg: Record, row: int, time_s: float) -> bool:
    """A leg that begins with no new forecast brings no new chance."""
    return bool(leg.forecast_leg != row and leg.start_s >= time_s)
