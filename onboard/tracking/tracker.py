"""The cleaning rules: which reports are believed, and which track each belongs to."""

from collections import Counter
from collections.abc import Iterable
from math import inf, nan
from operator import attrgetter
from typing import Any, ClassVar

import numpy as np

from onboard.geo import KNOT_M_S, displacement_m
from onboard.lasting import Lasts
from onboard.messages import OwnFix, PositionReport, ReportKind, Sensor, StaticReport
from onboard.records import Record
from onboard.scalar import isnan, towards
from onboard.tracking.fix import CONTACT, FIX, HULL_AND_NAME, OTHER_PLACE, STAMP_SLACK_S, Contacts, Fixes, Manoeuvre
from onboard.tracking.manoeuvre import ManoeuvreRule
from onboard.tracking.own_ship import SAME_SHIP_M, OwnSensors, Verdict
from onboard.tracking.roster import NO_BUILD, OWN, Roster
from onboard.tracking.settings import TrackingSettings
from onboard.tracking.table import FixTable
from onboard.tracking.track import Track, is_position
from onboard.tracking.way import LEAVING_M_S

MMSI_LIMIT = 1 << 30  # what a report can carry: ships do sail with 0, and with ten digits
IDLE = "idle (tracked, no forecast)"
HISTORY_S = 1260.0  # the longest window that any model reads, and a margin
COARSE_SLACK_M = 300.0  # type 27 rounds to 185 m on each axis
PRECISE_HOLD_S = 360.0  # two missed reports of a moored ship
MOST_SHIPS_ON_ONE_MMSI = 32
OWN_INTERVAL_S = 9.5  # own ship's track takes a fix as often as a class A transponder would give one
ECHO_M, ECHO_M_S, ECHO_AGAIN_S = 20.0, 1.0, 300.0  # two GPS aerials on one boat agree to within this
OTHER_HULL_M = 50.0  # once seen this far off, a vessel is another until the two have run together under way
LATE_ECHO_S = 180.0  # own reports may come back by way of the shore
FROZEN_M = 50.0
FAST_FERRY_M_S = 45 * KNOT_M_S
# So that a speed of just 1.0 kn reaches a threshold of 1 kn on every course.
_NEVER_ROUNDED_DOWN = 1 + 1e-14
_UNKNOWN = complex(nan, nan)
_LONG_RANGE, _STAYING = ReportKind.LONG_RANGE, Manoeuvre.STAYING


class Tracker:
    lasting: ClassVar[Lasts] = {"tracks_started": int, "roster": Roster, "own": OwnSensors}

    def __init__(self, settings: TrackingSettings, own_mmsi: int | None = None) -> None:
        self.settings = settings
        self.rejections: Counter[str] = Counter()
        self.tracks_started = 0
        self.roster = Roster(settings.max_vessels, self.rejections)
        self.own = OwnSensors(own_mmsi, self.rejections)
        self._rule = ManoeuvreRule(settings)
        self._idle_m_s = settings.idle_kn * KNOT_M_S
        self._max_speed_m_s = settings.max_speed_kn * KNOT_M_S
        self._max_speed_kn, self._idle_kn = settings.max_speed_kn, settings.idle_kn
        self._min_interval_s, self._max_gap_s = settings.min_interval_s, settings.max_gap_s
        self._jump_slack_m = settings.jump_slack_m
        self._accepted, self._contacts = bytearray(), bytearray()
        # The contact that is being made: its bytes, those of its fix, and its record.
        self._bytes = bytearray(CONTACT.itemsize)
        self._fix_bytes, self._made = memoryview(self._bytes)[: FIX.itemsize], np.frombuffer(self._bytes, CONTACT)
        self._forecast_tracks: set[Track] = set()

    def __len__(self) -> int:
        return len(self.roster)

    @property
    def particulars(self) -> dict[int, StaticReport]:
        return self.roster.particulars

    def add(self, report: PositionReport, heard_s: float) -> bool:
        """Take or reject one report. True if it was taken and the vessel is under way."""
        fields: tuple[Any, ...] = tuple(report)  # compiled code reads a plain tuple much faster
        if not 0 <= (mmsi := fields[2]) < MMSI_LIMIT:
            return self._reject("invalid MMSI")
        contact = self._as_heard(fields, heard_s)
        if not is_position(contact.position.real, contact.position.imag):
            return self._reject("no position")
        if mmsi == self.own.mmsi and mmsi and self._is_own_echo(report):
            echo = OwnFix(heard_s, *report[3:8], mmsi, Sensor.ECHO)
            return contact.kind != _LONG_RANGE and self.add_own(echo, heard_s)
        contact.velocity = self._velocity(fields[5], fields[6])
        return self._follow(mmsi, contact)

    def add_own(self, fix: OwnFix, heard_s: float) -> bool:
        """The same for a word on own ship. Her track is like any other, once her sensors have been sorted out."""
        verdict = self.own.judge(fix if fix.heard_s == heard_s else fix._replace(heard_s=heard_s))
        if verdict is Verdict.PASSED_OVER:
            return False
        mmsi = fix.mmsi if verdict is Verdict.STRANGER else self.own.mmsi
        report = PositionReport(heard_s, heard_s, mmsi or 0, *fix[1:6])
        if verdict is Verdict.STRANGER:
            return self.add(report, heard_s)
        contact = self._as_heard(tuple(report), heard_s)
        contact.velocity = self._velocity(fix.sog_kn, fix.cog_deg)
        if verdict is Verdict.DOUBTED:
            other = Track(self.tracks_started, OWN, heard_s, fix.lat, fix.lon, False)
            other.twin, other.made_good = OTHER_PLACE, self.own.velocity
            return self._extend(other, 0j, True, contact)
        self.roster.own_position = complex(fix.lat, fix.lon)
        track = next(iter(self.roster.by_mmsi.get(OWN, ())), None)
        if track is None or verdict is Verdict.JUMPED or heard_s - track.time_s > self._max_gap_s:
            if track:
                self.roster.remove(track)
            track = Track(self.tracks_started, OWN, heard_s, fix.lat, fix.lon, False)
            self._start(track)
        under_way = self._extend(track, track.step_to(fix.lat, fix.lon), False, contact)
        self.own.velocity = track.velocity
        return under_way

    def describe(self, part: StaticReport, heard_s: float) -> StaticReport:
        """All her particulars. The watch is told of a change at once: an anchored ship is minutes between reports."""
        before, particulars = self.roster.builds.get(part.mmsi, NO_BUILD), self.roster.describe(part)
        _, length_m, hull_and_name = build = self.roster.builds[part.mmsi]
        for track in self.roster.by_mmsi.get(part.mmsi, ()) if build[1:] != before[1:] else ():
            if track.fixes and heard_s - track.time_s < PRECISE_HOLD_S:
                self._bytes[:], self._bytes[HULL_AND_NAME] = track.contact, hull_and_name
                again = self._made[0]
                again.heard_s, again.length_m, again.kept, again.under_way = heard_s, length_m, False, False
                self._made[0] = again
                self._contacts += self._bytes
        return particulars

    def restart(self) -> None:
        """Nothing that was heard before is current."""
        self.roster.clear_tracks()
        self.own = OwnSensors(self.own.given_mmsi, self.rejections)

    def _as_heard(self, report: tuple[Any, ...], heard_s: float) -> Record:
        """The beginnings of a contact, from the fields of a `PositionReport`."""
        contact, lat, lon, heading_deg = self._made[0], report[3], report[4], report[7]
        contact.heard_s, contact.time_s, contact.mmsi, contact.position = heard_s, report[1], report[2], lat + 1j * lon
        contact.heading_deg = heading_deg if 0.0 <= heading_deg < 360.0 else nan
        contact.turn_deg_min, contact.status, contact.kind = report[8], report[9], report[10]
        return contact

    def _velocity(self, sog_kn: float, cog_deg: float) -> complex:
        """NaN if the report does not tell."""
        if self._max_speed_kn < sog_kn:
            # The ship is still there, so its position counts and the speed comes from positions.
            self._reject("impossible speed (position kept)")
            return _UNKNOWN
        if sog_kn >= 0.0 and 0.0 <= cog_deg < 360.0:
            return sog_kn * KNOT_M_S * _NEVER_ROUNDED_DOWN * towards(cog_deg)
        return 0j if 0.0 <= sog_kn < self._idle_kn else _UNKNOWN

    def _extend(self, track: Track, step_m: complex, is_doubted: bool, contact: Record) -> bool:
        time_s, velocity, is_own = contact.time_s, contact.velocity, track.mmsi == OWN
        build = self.roster.builds.get(contact.mmsi, NO_BUILD) if contact.mmsi or not is_own else NO_BUILD
        contact.ship_type, contact.length_m, contact.reported = build[0], build[1], not isnan(velocity.real)
        if not contact.reported:
            velocity = track.made_good if is_doubted else track.chord_velocity(time_s, step_m)
        contact.way = track.advance(time_s, contact.position, step_m, velocity, contact.reported, contact.length_m)
        contact.track, contact.age_s, contact.velocity = track.number, time_s - track.began_s, velocity

        is_moving = abs(velocity) >= self._idle_m_s
        contact.kept = not is_doubted and (not is_own or time_s - track.kept_s >= OWN_INTERVAL_S)
        contact.under_way = contact.kept and is_moving
        contact.manoeuvre = _STAYING
        if is_moving:
            contact.manoeuvre = self._rule.label(track.marks[0], track.marks[1], (time_s, track.place))
        contact.twin, contact.made_good, contact.doubted = track.twin, track.made_good, is_doubted
        if track.frozen_s < time_s and (time_s - track.frozen_s) * abs(velocity) > FROZEN_M:
            # She has stopped dead, or her GPS has stuck. Her last good report stays on watch beside this one.
            contact.twin, contact.made_good, contact.doubted = track.twin | OTHER_PLACE, 0j, True
        contact.berthed, contact.own = track.is_berthed(), is_own
        contact.echo = not is_own and self._seems_aboard(track)
        self._made[0] = contact
        self._bytes[HULL_AND_NAME] = build[2]

        track.contact = bytes(self._bytes)
        self._contacts += track.contact
        if contact.kept:
            track.kept_s = time_s
            track.fixes += self._fix_bytes
            self._accepted += self._fix_bytes
            if is_moving:
                track.moved_s = time_s
                self._forecast_tracks.add(track)
            elif not is_own:
                self.rejections[IDLE] += 1
        return bool(contact.under_way)

    def _is_own_echo(self, report: PositionReport) -> bool:
        """A report under own MMSI is another ship's if a GPS shows that own ship has not been there."""
        if not self.own.has_gps or self.own.is_near(report.lat, report.lon, report.time_s):
            return True
        trail = self.trail(self.roster.by_mmsi[OWN][0].number if OWN in self.roster.by_mmsi else -1)
        lately = trail["position"][trail["time_s"] >= report.heard_s - LATE_ECHO_S]
        return bool((np.abs(displacement_m(lately, complex(report.lat, report.lon))) < SAME_SHIP_M).any())

    def _seems_aboard(self, track: Track) -> bool:
        """With own MMSI unknown, own transponder is told by having been where own ship is, moving as she does."""
        if (own := self.own.fix) is None or self.own.mmsi:
            return False
        own_velocity, own_s = self.own.velocity, own.heard_s
        off_m = track.step_to(own.lat, own.lon) + own_velocity * (track.time_s - own_s)
        if abs(off_m) > OTHER_HULL_M:
            track.apart_s = inf
        elif abs(off_m) > ECHO_M or abs(track.velocity - own_velocity) > ECHO_M_S:
            track.apart_s = max(track.apart_s, track.time_s)
        elif track.apart_s == inf and abs(track.velocity) >= LEAVING_M_S:
            track.apart_s = track.time_s
        return track.time_s - track.apart_s > ECHO_AGAIN_S

    def _follow(self, mmsi: int, contact: Record) -> bool:
        """Extend the track that the report continues, or start one."""
        time_s, lat, lon = contact.time_s, contact.position.real, contact.position.imag
        coarse = bool(contact.kind == _LONG_RANGE)
        best, best_step_m, best_miss_m = None, 0j, inf
        contradicted: tuple[Track, ...] = ()
        for track in self.roster.by_mmsi.get(mmsi, ()):
            elapsed_s = time_s - track.time_s
            if track.coarse != coarse:
                if coarse and elapsed_s < PRECISE_HOLD_S:
                    return self._reject("coarse report of a precise track")
            elif elapsed_s <= self._max_gap_s:
                step_m = track.step_to(lat, lon)
                miss_m = abs(step_m - track.velocity * elapsed_s)
                if abs(step_m) > self._reach_m(track, contact.velocity, abs(elapsed_s)):
                    contradicted += (track,)
                elif miss_m < best_miss_m:
                    best, best_step_m, best_miss_m = track, step_m, miss_m

        if best is None:
            started = Track(self.tracks_started, mmsi, time_s, lat, lon, coarse)
            if not self._start(started):
                return False
            if contradicted:
                # A wild fix, a second ship, or the first good fix: the next report will tell.
                self._reject("impossible jump")
                self._set_apart(started, contradicted)
            return self._extend(started, 0j, bool(contradicted), contact)
        elapsed_s = time_s - best.time_s
        if elapsed_s >= self._min_interval_s:
            return self._extend(best, best_step_m, False, contact)
        return self._reject("out of order" if elapsed_s < 0 else "too soon" if best_step_m != 0 else "duplicate")

    def _set_apart(self, started: Track, rivals: tuple[Track, ...]) -> None:
        """She may also be one of the rivals, going far faster than she says."""
        started.twin = min(set(range(len(rivals) + 1)) - {rival.twin for rival in rivals})
        for rival in rivals:
            step_m, elapsed_s = rival.step_to(started.lat, started.lon), started.time_s - rival.time_s
            if abs(step_m) < FAST_FERRY_M_S * elapsed_s:
                started.made_good = step_m / elapsed_s
                started.slip_m = step_m

    def _reach_m(self, track: Track, velocity: complex, elapsed_s: float) -> float:
        """How far the ship can have gone. Known speeds narrow it, which keeps neighbours on one MMSI apart."""
        speed_m_s = self._max_speed_m_s
        if not isnan(velocity.real):
            # Room for a faulty log, and for a dash between two slow reports.
            plausible_m_s = 1.5 * max(abs(velocity), abs(track.velocity), abs(track.made_good)) + 8 + 0.05 * elapsed_s
            speed_m_s = min(speed_m_s, plausible_m_s)
        slack_m = self._jump_slack_m + (COARSE_SLACK_M if track.coarse else 0)
        return slack_m + speed_m_s * (elapsed_s + STAMP_SLACK_S)

    def _start(self, track: Track) -> Track | None:
        rivals = self.roster.by_mmsi.get(track.mmsi, ())
        if len(rivals) >= MOST_SHIPS_ON_ONE_MMSI:
            self.roster.remove(min(rivals, key=lambda rival: (rival.kept_s > -inf, rival.time_s)))
        if not self.roster.admit(track):
            return None
        self.tracks_started += 1
        return track

    def _reject(self, reason: str) -> bool:
        self.rejections[reason] += 1
        return False

    def take_accepted(self) -> tuple[Fixes, FixTable]:
        """The fixes accepted since the last call, and the history of each track that was under way among them."""
        accepted, self._accepted = np.frombuffer(self._accepted, FIX), bytearray()
        history = _table(self._forecast_tracks)
        self._forecast_tracks.clear()
        return accepted, history

    def take_contacts(self) -> Contacts:
        """All that the watch must judge, since the last call."""
        contacts, self._contacts = np.frombuffer(self._contacts, CONTACT), bytearray()
        return contacts

    def moved_since(self, time_s: float) -> FixTable:
        """The history of each precise track that has been under way since then."""
        return _table(track for track in self.roster.tracks.values() if track.moved_s >= time_s and not track.coarse)

    def trail(self, track: int) -> Fixes:
        """A track's recent fixes, oldest first."""
        found = self.roster.tracks.get(track)
        return np.frombuffer(bytes(found.fixes) if found else b"", FIX)

    def forget_old(self, now_s: float) -> None:
        for track in list(self.roster.tracks.values()):
            if now_s - track.time_s > (self._max_gap_s if track.kept_s > -inf else PRECISE_HOLD_S):
                self.roster.remove(track)
            else:
                track.forget_before(track.time_s - HISTORY_S)


def _table(tracks: Iterable[Track]) -> FixTable:
    return FixTable(np.frombuffer(b"".join([track.fixes for track in sorted(tracks, key=attrgetter("number"))]), FIX))
