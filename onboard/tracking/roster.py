"""Who is being tracked and what is known of them, within a limit that keeps the nearest ships."""

from bisect import insort
from collections import Counter
from collections.abc import Iterable
from heapq import nlargest

from onboard.lasting import Lasting
from onboard.messages import StaticReport
from onboard.tracking.fix import pack_hull_and_name
from onboard.tracking.track import Track

OWN = -1  # in place of an MMSI, for own ship's track
OVER_LIMIT = "over the vessel limit"
# Finding the farthest tracks looks at all of them, so one search serves this many newcomers.
FARTHEST_BATCH = 256
SPARE_PARTICULARS = 5000  # beyond those of the ships being tracked

Hull = tuple[int, int, int, int]  # metres from the aerial to bow, stern, port and starboard
Build = tuple[int, int, bytes]  # ship type and length, where 0 is unknown; then hull and name, packed
NO_BUILD: Build = (0, 0, pack_hull_and_name(0, 0, 0, 0, b""))


class Roster:
    tracks: Lasting[dict[int, Track]]
    own_position: Lasting[complex | None]

    def __init__(self, limit: int, rejections: Counter[str]) -> None:
        self.tracks = {}
        self.by_mmsi: dict[int, list[Track]] = {}
        self.particulars: dict[int, StaticReport] = {}
        self.builds: dict[int, Build] = {}
        self.own_position = None
        self._limit = limit
        self._rejections = rejections
        self._farthest: list[Track] = []
        self._newcomers = 0

    def __len__(self) -> int:
        return len(self.tracks) - (OWN in self.by_mmsi)

    def admit(self, track: Track) -> bool:
        if track.mmsi != OWN and len(self) >= self._limit:
            self._rejections[OVER_LIMIT] += 1
            if not self._make_room_for(track):
                return False
        self.tracks[track.number] = track
        self.by_mmsi.setdefault(track.mmsi, []).append(track)
        return True

    def remove(self, track: Track) -> None:
        del self.tracks[track.number]
        self.by_mmsi[track.mmsi].remove(track)
        if not self.by_mmsi[track.mmsi]:
            del self.by_mmsi[track.mmsi]

    def clear_tracks(self) -> None:
        self.tracks.clear()
        self.by_mmsi.clear()

    def resume(self, heard_again: Iterable[Track], particulars: Iterable[StaticReport]) -> None:
        """Once `tracks` has been restored."""
        earlier = {track.identity: track for track in heard_again}
        self.tracks = {track.number: track for track in self.tracks.values()}
        self.by_mmsi, self.particulars, self.builds, self._farthest = {}, {}, {}, []
        for track in self.tracks.values():
            track.inherit(earlier.pop(track.identity, None))
            self.by_mmsi.setdefault(track.mmsi, []).append(track)
        for each in particulars:
            self.describe(each)

    def describe(self, part: StaticReport) -> StaticReport:
        """Merge one static report into the vessel's particulars, and give them all."""
        if known := self.particulars.pop(part.mmsi, None):
            part = StaticReport._make(old if new is None else new for old, new in zip(known, part, strict=True))
        self.particulars[part.mmsi] = part
        packed = pack_hull_and_name(*_hull_m(part), (part.name or "").encode(errors="replace"))
        self.builds[part.mmsi] = (_within(part.ship_type, 255), _within(part.length_m, 1022), packed)
        # Particulars outlive tracks, since a returning ship takes six minutes to send them again.
        if len(self.particulars) > len(self.tracks) + SPARE_PARTICULARS:
            stalest = next(mmsi for mmsi in self.particulars if mmsi not in self.by_mmsi)
            del self.particulars[stalest], self.builds[stalest]
        return part

    def name_of(self, mmsi: int | None) -> str:
        """Empty until it has been heard."""
        known = self.particulars.get(mmsi) if mmsi else None
        return (known and known.name) or ""

    def _make_room_for(self, newcomer: Track) -> bool:
        centre = self.own_position if self.own_position is not None else self._receiver_position()

        def range_m(track: Track) -> float:
            return abs(track.step_to(centre.real, centre.imag))

        while self._farthest and self._farthest[-1].number not in self.tracks:
            self._farthest.pop()
        self._newcomers += 1
        if not self._farthest or self._newcomers % FARTHEST_BATCH == 0:
            self._farthest = nlargest(FARTHEST_BATCH, self.tracks.values(), key=range_m)[::-1]
        if range_m(self._farthest[-1]) <= range_m(newcomer):
            return False
        if range_m(newcomer) > range_m(self._farthest[0]):
            insort(self._farthest, newcomer, key=range_m)
        self.remove(self._farthest.pop())
        return True

    def _receiver_position(self) -> complex:
        """With no own fix, the ship held the longest stands in: reception is steadiest near the aerial."""
        oldest = next(iter(self.tracks.values()))
        return complex(oldest.lat, oldest.lon)


def _hull_m(part: StaticReport) -> Hull:
    """With nothing to bow and port, a transponder says that it knows her size but not where its aerial is."""
    to_bow_m, to_port_m = _within(part.to_bow_m, 1022), _within(part.to_port_m, 126)
    length_m, beam_m = _within(part.length_m, 1022), _within(part.beam_m, 126)
    if not (to_bow_m or to_port_m):
        reach_m = 0 if part.to_bow_m is None else length_m
        return reach_m, reach_m, beam_m * bool(reach_m), beam_m * bool(reach_m)
    return to_bow_m, max(length_m - to_bow_m, 0), to_port_m, max(beam_m - to_port_m, 0)


def _within(value: float | None, largest: int) -> int:
    return round(value) if value is not None and 0 <= value <= largest else 0
