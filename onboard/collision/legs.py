"""The table of legs. A leg is one contact and its forecast, in force until the vessel's next contact."""

from bisect import bisect_right
from functools import cached_property
from math import inf

import numpy as np

from onboard.collision.basins import are_crowded, basin_of
from onboard.collision.settings import AlarmSettings
from onboard.collision.ways import Ways
from onboard.geo import KNOT_M_S, Array, Complexes, Floats, Indexes, Mask, displaced, pair
from onboard.messages import ReportKind
from onboard.models.record import Forecasts
from onboard.records import chosen, opaque, record_of, with_room
from onboard.tracking.fix import CONTACT, OTHER_PLACE, Contacts, Manoeuvre
from onboard.tracking.way import DRIFTING, LEAVING_M_S, STILL

# A vessel is known by her MMSI with her twin's number above it. Own ship has a number that no MMSI can be.
OWN_SHIP, TWIN_SHIFT = 1 << 30, 32
SAME_VESSEL = ~(OTHER_PLACE << TWIN_SHIFT)  # as a mask, it makes one vessel of the two places that she may be in

MISSED_REPORTS = 6  # as on a ship's display
CLASS_A_INTERVAL_S, CLASS_B_INTERVAL_S, SLOW_INTERVAL_S = 10.0, 30.0, 180.0
THINNED_INTERVAL_S = 70.0  # shore feeds pass on about a report a minute
GPS_INTERVAL_S = 5.0
# A silent ship is still there. Her last leg can raise an alarm for this long, or until just after she is lost.
SHORTEST_LIFE_S, LOST_LIFE_S, OWN_LIFE_S = 420.0, 30.0, 1800.0
LONGEST_RECKONING_S = 7200.0  # after that it serves, for up to this long, only the encounters that she was already in
# A heading that is this far from the course, at this speed, is a broken compass.
WILDEST_HEADING_DEG, STEERING_M_S = 45.0, 3 * KNOT_M_S
_SMALLEST_TABLE = 1024

LEG = record_of(
    [
        *((name, "<f8") for name in ("start_s", "end_s", "lost_s", "stale_s", "spells_from_s", "time_s")),
        *((name, "<c16") for name in ("position", "velocity", "made_good")),
        ("vessel", "<i8"),
        ("basin", "<i8"),  # the cell in which she lies berthed, or 0
        ("forecast", "<i8"),  # its row in the ways
        ("forecast_leg", "<i8"),  # the leg to look ahead from: own ship's are more frequent than her forecasts
        # The hull is a box along `bow` if her heading is known, else a circle about the aerial.
        *((name, "<c8") for name in ("bow", "centre_m")),
        *((name, "<f4") for name in ("half_length_m", "half_beam_m", "radius_m", "extent_m", "heading_deg")),
        *((name, "u1") for name in ("way", "ship_type", "manoeuvre")),
        *((name, "?") for name in ("berthed", "in_port", "steady", "doubted", "keeps_watch", "is_target")),
    ]
)
_AS_HEARD = sorted({*(LEG.names or ())} & {*(CONTACT.names or ())})


def mmsi_of(vessel: int) -> int:
    return vessel & (1 << TWIN_SHIFT) - 1


class Legs:
    """Rows in the order heard. Row numbers hold until the next `tidy`."""

    def __init__(self, settings: AlarmSettings) -> None:
        self._settings = settings
        self._count = 0
        self._tidy_at = _SMALLEST_TABLE
        self._legs = np.zeros(0, LEG)
        self.contacts: Contacts = np.zeros(0, CONTACT)
        self.ways = Ways()
        self.latest: dict[int, int] = {}  # each vessel's last row
        self._histories: dict[int, tuple[list[float], list[float]]] = {}
        self._own_mmsi = 0
        self._own_heard_s, self._own_interval_s = -inf, CLASS_B_INTERVAL_S

    def __getitem__(self, field: str) -> Array:
        return self._legs[field][: self._count]

    @property
    def table(self) -> Array:
        return self._legs[: self._count]

    def add(self, contacts: Contacts, forecasts: Forecasts, now_s: float) -> Indexes:
        """Start a leg at each contact, none before `now_s`. Returns the rows that end a silence or begin a vessel."""
        if not len(contacts):
            return np.zeros(0, np.intp)
        new = slice(self._count, self._count + len(contacts))
        self._legs, self.contacts = (with_room(table, new.start, new.stop) for table in (self._legs, self.contacts))
        self._count = new.stop
        self._forget_order()
        opaque(self.contacts)[new] = opaque(contacts)
        rows, legs = np.arange(new.start, new.stop), self._legs[new]
        for name in _AS_HEARD:
            legs[name] = contacts[name]
        legs["start_s"] = legs["spells_from_s"] = start_s = np.maximum(contacts["heard_s"], now_s)
        legs["made_good"][contacts["way"] < DRIFTING] = 0
        legs["steady"] = contacts["manoeuvre"] < Manoeuvre.WEAK_PORT
        legs["forecast"], legs["forecast_leg"] = 0, rows
        legs["forecast"][contacts["under_way"]] = self.ways.add(forecasts)
        is_own = self._give_roles(legs, contacts)
        _place_hulls(legs, contacts, is_own * self._settings.own_length_m)

        before = self._link(legs["vessel"], new.start)
        follows = before >= 0
        lost_after_s = MISSED_REPORTS * _report_interval_s(
            contacts, np.where(follows, start_s - self["start_s"][before], inf)
        )
        life_s = np.maximum(lost_after_s + LOST_LIFE_S, SHORTEST_LIFE_S)
        self._share_forecasts(rows, before, contacts)
        if is_own.any():
            lost_after_s[is_own] = self._own_lost_after_s(start_s[is_own], contacts["doubted"][is_own])
            life_s[is_own] = OWN_LIFE_S
        legs["lost_s"], legs["stale_s"] = start_s + lost_after_s, start_s + life_s
        legs["end_s"] = start_s + np.where(contacts["doubted"], lost_after_s, LONGEST_RECKONING_S)
        before = before[follows]
        self["end_s"][before] = np.minimum(self["end_s"][before], start_s[follows])
        self._end_own_echo(contacts["mmsi"][is_own], start_s[is_own])
        self._find_those_in_port(legs)
        follows[follows] = self["lost_s"][before] >= start_s[follows]
        found: Indexes = rows[~follows]
        return found

    def in_force_after(self, time_s: float) -> Indexes:
        return (self["end_s"] > time_s).nonzero()[0]

    def rows_at(self, vessel: Array, time_s: Array) -> Indexes:
        """The last leg that each vessel began by each time, or -1."""
        if not self._count:
            return np.full(np.shape(vessel), -1)
        keys, order = self._by_vessel
        place = keys.searchsorted(vessel + 1j * time_s, side="right") - 1
        return np.where((place >= 0) & (keys.real[place] == vessel), order[place], -1)

    def in_force_at(self, vessel: Array, time_s: Floats) -> Indexes:
        rows = self.rows_at(vessel, time_s)
        return np.where(self["end_s"][rows] > time_s, rows, -1) if self._count else rows

    def are_accounted_for(self, vessels: list[int], since_s: float, time_s: float) -> bool:
        """Whether each has been heard between the two times, or is at rest and not yet overdue."""
        for vessel in vessels:
            starts_s, at_rest_until_s = self._histories.get(vessel) or self._history(vessel)
            last = bisect_right(starts_s, time_s) - 1
            if last < 0 or (starts_s[last] <= since_s and at_rest_until_s[last] < time_s):
                return False
        return True

    def positions_at(self, rows: Indexes, time_s: Floats) -> Complexes:
        return displaced(self["position"][rows], self["velocity"][rows] * (time_s - self["time_s"][rows]))

    def names(self, rows: Indexes) -> list[str]:
        """Empty for row -1, as is the MMSI."""
        names = self.contacts["name"]
        return [names[row].decode(errors="ignore") if row >= 0 else "" for row in rows.tolist()]

    def mmsis(self, rows: Indexes) -> list[int]:
        mmsis = self.contacts["mmsi"]
        return [int(mmsis[row]) if row >= 0 else 0 for row in rows.tolist()]

    @property
    def is_untidy(self) -> bool:
        return self._count >= self._tidy_at

    def tidy(self, now_s: float) -> Indexes | None:
        """Now and then, drop the legs that have ended. It then returns the new number of each row, or -1."""
        if not self.is_untidy:
            return None
        kept = np.union1d(rows := self.in_force_after(now_s), self["forecast_leg"][rows])
        renumbered = np.full(self._count, -1)
        renumbered[kept] = np.arange(len(kept))
        for table in (self._legs, self.contacts):
            opaque(table)[: len(kept)] = opaque(chosen(table, kept))
        self._count, self._tidy_at = len(kept), max(2 * len(kept), _SMALLEST_TABLE)
        self._forget_order()
        self["forecast_leg"][:] = renumbered[self["forecast_leg"]]
        self["forecast"][:] = self.ways.keep(self["forecast"])
        self.latest = dict(zip(self["vessel"].tolist(), range(len(kept)), strict=True))
        return renumbered

    @cached_property
    def _by_vessel(self) -> tuple[Complexes, Indexes]:
        order = self["vessel"].argsort(kind="stable")
        return pair(self["vessel"][order], self["start_s"][order]), order

    def _history(self, vessel: int) -> tuple[list[float], list[float]]:
        legs = chosen(self._legs, (self["vessel"] == vessel).nonzero()[0])
        history = legs["start_s"].tolist(), np.where(legs["way"] == STILL, legs["lost_s"], -inf).tolist()
        self._histories[vessel] = history
        return history

    def _forget_order(self) -> None:
        self._histories = {}
        vars(self).pop("_by_vessel", None)

    def _give_roles(self, legs: Array, contacts: Contacts) -> Mask:
        """Says which are own ship's. Ashore, a transponder that reports itself is one more vessel."""
        settings, mmsi = self._settings, contacts["mmsi"]
        is_own: Mask = contacts["own"] & (not settings.shore_station)
        legs["vessel"] = np.where(is_own | (contacts["own"] & (mmsi == 0)), OWN_SHIP, mmsi)
        legs["is_target"] = (legs["vessel"] != OWN_SHIP) & (settings.shore_station | ~contacts["echo"])
        legs["vessel"] |= contacts["twin"].astype(np.int64) << TWIN_SHIFT
        legs["keeps_watch"] = is_own
        if settings.fleet:
            legs["keeps_watch"] |= legs["is_target"] & (settings.fleet == "all" or np.isin(mmsi, settings.fleet))
        return is_own

    def _link(self, vessels: Array, first_row: int) -> Indexes:
        """The row before each new one of its vessel, or -1."""
        order = vessels.argsort(kind="stable")
        vessels, rows = vessels[order], order + first_row
        is_last = np.append(vessels[1:] != vessels[:-1], True)
        distinct = vessels[is_last].tolist()
        before = np.empty(len(order), np.intp)
        before[order[1:]] = rows[:-1]
        before[order[np.append(True, is_last[:-1])]] = [self.latest.get(vessel, -1) for vessel in distinct]
        self.latest.update(zip(distinct, rows[is_last].tolist(), strict=True))
        return before

    def _share_forecasts(self, rows: Indexes, before: Indexes, contacts: Contacts) -> None:
        """A contact that is not among the fixes has no forecast, and goes by the one before."""
        between = (~contacts["kept"] & ~contacts["doubted"] & (before >= 0)).nonzero()[0]
        forecast_leg = self["forecast_leg"]
        for row, earlier in zip(rows[between].tolist(), before[between].tolist(), strict=True):
            forecast_leg[row] = forecast_leg[earlier]

    def _own_lost_after_s(self, heard_s: Floats, doubted: Array) -> list[float]:
        """A GPS speaks each second, but own transponder heard by radio may be the only source."""
        intervals_s = []
        for time_s, is_doubted in zip(heard_s.tolist(), doubted.tolist(), strict=True):
            if not is_doubted:
                gap_s, self._own_heard_s = time_s - self._own_heard_s, time_s
                gap_s = min(gap_s, SLOW_INTERVAL_S) if gap_s < 2 * SLOW_INTERVAL_S else CLASS_B_INTERVAL_S
                self._own_interval_s = max(gap_s, self._own_interval_s / 2, GPS_INTERVAL_S)
            intervals_s.append(GPS_INTERVAL_S if is_doubted else self._own_interval_s)
        return [MISSED_REPORTS * interval_s for interval_s in intervals_s]

    def _find_those_in_port(self, legs: Array) -> None:
        """A vessel that stops among others that lie berthed is in a port or an anchorage, where all pass close."""
        legs["basin"], legs["in_port"] = 0, False
        if not len(still := ((legs["way"] == STILL) & legs["is_target"]).nonzero()[0]):
            return
        basin = basin_of(legs["position"][still])
        legs["basin"][still] = basin * legs["berthed"][still]
        rows = self["basin"].nonzero()[0]
        stays = self["basin"][rows], self["start_s"][rows], np.minimum(self["end_s"][rows], self["lost_s"][rows])
        legs["in_port"][still] = are_crowded(basin, legs["start_s"][still], legs["berthed"][still], *stays)

    def _end_own_echo(self, mmsi: Array, start_s: Floats) -> None:
        """What was heard under own MMSI before it was known to be hers was no target."""
        for learned in np.diff(mmsi, prepend=self._own_mmsi).nonzero()[0] if len(mmsi) else ():
            self._own_mmsi, time_s = int(mmsi[learned]), start_s[learned]
            rows = (self["vessel"] == (self._own_mmsi or -1)) & (self["start_s"] <= time_s)
            self["end_s"][rows] = np.minimum(self["end_s"][rows], time_s)


def _place_hulls(legs: Array, contacts: Contacts, own_length_m: Array) -> None:
    """With no heading she may lie any way round her aerial. With only a length, that is taken to be amidships."""
    to_bow_m, to_stern_m, to_port_m, to_starboard_m = contacts["hull_m"].T.astype(np.float32)
    corner_m = np.hypot(np.maximum(to_bow_m, to_stern_m), np.maximum(to_port_m, to_starboard_m))
    bow = np.exp(1j * np.radians(contacts["heading_deg"]))
    speed_m_s = np.abs(contacts["velocity"])
    ahead_m_s = (contacts["velocity"] * bow.conj()).real
    is_true = (speed_m_s < STEERING_M_S) | (np.abs(ahead_m_s) > speed_m_s * np.cos(np.radians(WILDEST_HEADING_DEG)))
    is_box = is_true & (corner_m > 0) & ~np.isnan(contacts["heading_deg"])
    legs["bow"] = bow = np.where(is_box, bow, 0)
    legs["centre_m"] = bow * pair(to_bow_m - to_stern_m, to_starboard_m - to_port_m) / 2
    legs["half_length_m"], legs["half_beam_m"] = (to_bow_m + to_stern_m) / 2, (to_port_m + to_starboard_m) / 2
    legs["extent_m"] = np.where(corner_m > 0, corner_m, np.maximum(contacts["length_m"], own_length_m) / 2)
    legs["radius_m"] = legs["extent_m"] * ~is_box


def _report_interval_s(contacts: Contacts, gap_s: Floats) -> Floats:
    """How often each vessel should be heard: its class's rate, or the slower rate of a thinned feed."""
    nominal_s = np.where(contacts["kind"] == ReportKind.CLASS_A, CLASS_A_INTERVAL_S, CLASS_B_INTERVAL_S)
    is_slow = np.abs(contacts["velocity"]) < LEAVING_M_S
    nominal_s[is_slow | (contacts["kind"] == ReportKind.LONG_RANGE)] = SLOW_INTERVAL_S
    return np.maximum(nominal_s, np.minimum(gap_s, THINNED_INTERVAL_S))
