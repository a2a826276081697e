"""What the route memory stores: trails, each a ship's position at every minute of one passage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from onboard.geo import Array, Complexes, Indexes, Mask, displacement_m, pair
from onboard.records import joined, record_of
from onboard.tracking.table import FixTable
from onboard.tracking.track import Track

POINT_INTERVAL_S = 60
# A trail goes on this long after its ship stops, which shows the stop and spans a ferry's call.
DWELL_S = 900.0
# A trail bridges one missed report of a moored ship, and breaks at a longer silence.
LONGEST_GAP_S = 370.0
STEPS_PER_DEGREE = 100_000  # about a metre
# Two records of one ship at one time are the same passage if they are this close on average.
SAME_PASSAGE_M = 100.0

# A moment is a passage's name, 42 bits of a hash, and then the minute of that passage. So a trail is a run of moments.
MINUTE_BITS = 20
TRAIL = record_of(
    [
        ("moment", "<i8"),  # of its first point
        ("time_s", "<f8"),  # likewise, in UTC; NaN if it is not known
        ("mmsi", "<u4"),
        ("length", "<i4"),
        ("ship_type", "u1"),
    ]
)


@dataclass(frozen=True, eq=False)
class Routes:
    """An unchanging set of trails, with their points end to end as whole steps north and east of 0, 0."""

    trails: Array = field(default_factory=lambda: np.zeros(0, TRAIL))
    points: Array = field(default_factory=lambda: np.zeros((0, 2), np.int32))

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def starts(self) -> Indexes:
        """The first point of each trail."""
        starts: Indexes = np.cumsum(self.trails["length"], dtype=np.intp) - self.trails["length"]
        return starts

    @property
    def positions(self) -> Complexes:
        return positions_of(self.points)

    @property
    def times_s(self) -> Array:
        lengths = self.trails["length"]
        times_s: Array = np.repeat(self.trails["time_s"], lengths) + POINT_INTERVAL_S * counting(lengths)
        return times_s

    def cut(self, which: Indexes, skipped: Array, lengths: Array) -> "Routes":
        """A part of each of the chosen trails, as a trail."""
        trails = self.trails.take(which)
        trails["moment"] += skipped
        trails["time_s"] += POINT_INTERVAL_S * skipped
        trails["length"] = lengths
        return Routes(trails, self.points.take(counting(lengths, self.starts[which] + skipped), axis=0))

    def where(self, kept: Mask) -> "Routes":
        """The chosen points. A trail breaks where one is left out."""
        follows = np.append(kept & np.roll(kept, 1), False)
        follows[self.starts] = False
        first, last = np.flatnonzero(kept & ~follows[:-1]), np.flatnonzero(kept & ~follows[1:])
        which = self.starts.searchsorted(first, side="right") - 1
        return self.cut(which, first - self.starts[which], last + 1 - first)

    def later_by(self, offset_s: float) -> "Routes":
        trails = self.trails.take(np.arange(len(self.trails)))
        trails["time_s"] += offset_s
        return Routes(trails, self.points)


def counting(lengths: Array, firsts: Array | int = 0) -> Indexes:
    """Runs of whole numbers, end to end."""
    numbers: Indexes = (firsts + lengths - lengths.cumsum(dtype=np.intp)).repeat(lengths)
    numbers += np.arange(len(numbers))
    return numbers


def points_of(positions: Array) -> Array:
    points: Array = np.rint(np.stack([positions.real, positions.imag], axis=-1) * STEPS_PER_DEGREE).astype(np.int32)
    return points


def positions_of(points: Array) -> Complexes:
    return (points / STEPS_PER_DEGREE).view(np.complex128)[..., 0]


def first_moments(*marks: Array) -> Array:
    """Names passages after whole numbers that tell them apart. Names that need no register stay apart in any merge."""
    mixed = np.zeros(len(marks[0]), np.uint64)
    for mark in marks:
        mixed ^= mark.astype(np.uint64)
        mixed ^= mixed >> np.uint64(31)
        mixed *= np.uint64(0x9E3779B97F4A7C15)
    return (mixed >> np.uint64(MINUTE_BITS + 2)).astype(np.int64) << MINUTE_BITS


def undated_routes(points: Array, lengths: Array, mmsi: Array | int, ship_type: Array | int = 0) -> Routes:
    """Trails with no times. Each is named after its points, so the same one from two files is one passage."""
    trails = np.zeros(len(lengths), TRAIL)
    trails["time_s"], trails["mmsi"], trails["length"], trails["ship_type"] = np.nan, mmsi, lengths, ship_type
    routes = Routes(trails, points)
    sums = np.add.reduceat(points, routes.starts, dtype=np.int64)
    trails["moment"] = first_moments(trails["mmsi"], lengths, *sums.T, *points[routes.starts].T)
    return routes


def end_to_end(parts: Sequence[Routes]) -> Routes:
    parts = [part for part in parts if len(part)] or [Routes()]
    if len(parts) == 1:
        return parts[0]
    return Routes(joined([part.trails for part in parts], TRAIL), np.concatenate([part.points for part in parts]))


def spliced(*parts: Routes) -> Routes:
    """Pieces of one passage that meet or overlap made one trail; the oldest trail first, and the undated before all."""
    pieces = end_to_end(parts)
    if not len(pieces):
        return pieces
    order = np.argsort(pieces.trails["moment"], kind="stable")
    first, lengths = pieces.trails["moment"][order], pieces.trails["length"][order]
    reached = np.append(-1, np.maximum.accumulate(first + lengths))
    skipped = np.minimum(np.maximum(reached[:-1] - first, 0), lengths)
    heads = np.flatnonzero(first > reached[:-1])
    counts = np.diff(heads, append=len(order))

    # The last piece knows best: by then the clock may have been set, and the ship's type heard.
    trails = pieces.trails.take(order[heads + counts - 1])
    trails["time_s"] -= POINT_INTERVAL_S * (trails["moment"] - first[heads])
    trails["moment"], trails["length"] = first[heads], reached[heads + counts] - first[heads]
    by_age = np.lexsort((np.minimum.reduceat(order, heads), np.fmax(trails["time_s"], -np.inf)))
    taken = counting(counts[by_age], heads[by_age])
    rows = counting((lengths - skipped)[taken], (pieces.starts[order] + skipped)[taken])
    return Routes(trails.take(by_age), pieces.points.take(rows, axis=0))


def without_repeats(routes: Routes) -> Routes:
    """A passage that two receivers or two runs recorded counts once: the shorter trail gives up what they share."""
    trails = routes.trails
    dated = np.flatnonzero(~np.isnan(trails["time_s"]))
    order = dated[np.lexsort((trails["time_s"][dated], trails["mmsi"][dated]))]
    # Complex numbers are ordered by real part first, so this maximum starts afresh with each vessel.
    ends = pair(trails["mmsi"], trails["time_s"] + POINT_INTERVAL_S * (trails["length"] - 1))[order]
    reached = np.maximum.accumulate(ends)
    reaching = np.maximum.accumulate(np.where(ends == reached, np.arange(len(order)), 0))
    overlaps = np.flatnonzero(pair(trails["mmsi"], trails["time_s"])[order[1:]] < reached[:-1])
    if not len(overlaps):
        return routes
    one, other = order[overlaps + 1], order[reaching[overlaps]]
    short, long = np.where(trails["length"][one] <= trails["length"][other], [one, other], [other, one])

    couple, minute = np.repeat(np.arange(len(short)), trails["length"][short]), counting(trails["length"][short])
    along = minute + ((trails["time_s"][short] - trails["time_s"][long]) / POINT_INTERVAL_S)[couple]
    shared = (along > -1) & (along < trails["length"][long][couple])
    couple, along, rows = couple[shared], along[shared], routes.starts[short][couple[shared]] + minute[shared]
    leg = np.clip(np.floor(along), 0, trails["length"][long][couple] - 2).astype(np.intp)
    ends_of_leg = routes.starts[long][couple] + leg + np.array([[0], [1]])
    before_m, after_m = displacement_m(positions_of(routes.points[rows]), positions_of(routes.points[ends_of_leg]))
    apart_m = np.abs(before_m + (after_m - before_m) * (along - leg))
    # Otherwise they are two ships on one MMSI, or one of the dates is wrong.
    same = np.bincount(couple, apart_m - SAME_PASSAGE_M, len(short)) < 0
    kept = np.ones(len(routes), bool)
    kept[rows[same[couple]]] = False
    return routes.where(kept)


def new_trails(table: FixTable, since_s: float, tracks: Mapping[int, Track]) -> Routes:
    """A point for each minute of its track that a ship in use has passed, by the fixes heard from `since_s` on."""
    fixes = table.fixes
    moved_row = np.maximum.accumulate(np.where(fixes["under_way"], np.arange(len(fixes)), -1))
    in_use = (moved_row >= 0) & (table.track[moved_row] == table.track)
    in_use &= table.time_s - table.time_s[moved_row] <= DWELL_S
    is_leg = (np.diff(table.track) == 0) & (np.diff(table.time_s) <= LONGEST_GAP_S)
    leg_ends = np.flatnonzero(is_leg & (in_use & (fixes["heard_s"] >= since_s))[1:]) + 1

    from_minute, to_minute = (fixes["age_s"][[leg_ends - 1, leg_ends]] // POINT_INTERVAL_S).astype(np.intp)
    rows, minutes = np.repeat(leg_ends, to_minute - from_minute), counting(to_minute - from_minute, from_minute + 1)
    if not len(rows):
        return Routes()
    time_s = table.time_s[rows] - fixes["age_s"][rows] + minutes * POINT_INTERVAL_S
    track = table.track[rows]
    starts = np.flatnonzero(np.append(True, (track[1:] != track[:-1]) | (minutes[1:] != minutes[:-1] + 1)))
    ends = np.append(starts[1:], len(rows))
    trails, last = np.zeros(len(starts), TRAIL), rows[ends - 1]
    trails["mmsi"], trails["ship_type"], trails["length"] = fixes["mmsi"][last], fixes["ship_type"][last], ends - starts
    began = np.array(
        [(each.began_s, *each.began_at) for each in map(tracks.__getitem__, track[starts].tolist())], float
    )
    trails["moment"] = first_moments(trails["mmsi"], *began.view(np.int64).T) + minutes[starts]
    trails["time_s"] = time_s[starts]
    return Routes(trails, points_of(table.between(rows - 1, rows, time_s)))
