"""The present picture, for display: every target with its approach, in the order of the alarms and then of risk."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from onboard.alarms.describe import describe_beside
from onboard.alarms.events import AlarmEvent, Kind
from onboard.alarms.life_cycle import Told
from onboard.collision.legs import SAME_VESSEL, mmsi_of
from onboard.collision.lookout import Lookout
from onboard.geo import Array, Complexes, Indexes, Mask
from onboard.models.record import Forecasts
from onboard.records import chosen
from onboard.tracking.fix import Contacts
from onboard.tracking.way import MAKING_WAY


@dataclass(frozen=True)
class Targets:
    """Arrays with a row for each target."""

    fixes: Contacts
    forecasts: Forecasts  # valid where fixes["under_way"]
    positions: Complexes  # aged to the present along the line
    approaches: Array  # FIGURES records: to own ship, else to `other_mmsi`, else NaN
    other_mmsi: Array  # with no own ship, the other party of the target's most urgent alarm; else 0
    level: Array
    acknowledged: Mask
    lost: Mask
    ignored: Mask
    standing: list[AlarmEvent]  # the alarms whose order this follows

    def __len__(self) -> int:
        return len(self.fixes)


def shown_rows(lookout: Lookout, now_s: float, own_row: int, reckoned: Collection[int | None]) -> Indexes:
    """The targets on watch. At a berth, what seems to be own transponder may be the boat alongside."""
    legs = lookout.legs
    rows = legs.in_force_after(now_s)
    is_shown = legs["is_target"][rows] | (legs.contacts["echo"][rows] & (legs["way"][rows] < MAKING_WAY))
    if own_row >= 0:
        is_shown &= legs["vessel"][rows] & SAME_VESSEL != legs["vessel"][own_row]
    stale = (legs["stale_s"][rows] <= now_s).nonzero()[0]
    is_shown[stale] &= np.array([vessel in reckoned for vessel in legs["vessel"][rows[stale]].tolist()], bool)
    return rows.compress(is_shown)


def rank_targets(
    lookout: Lookout,
    now_s: float,
    rows: Indexes,
    own_row: int,
    own_ship: int,
    told: list[Told],
    ignored: set[int],
) -> Targets:
    """`told` are the standing alarms. A target that has one is given its very figures."""
    legs, count = lookout.legs, len(rows)
    events, figures = describe_beside(told, lookout, own_ship, own_row, rows, now_s)
    by_urgency = sorted(range(len(told)), key=lambda index: events[index].urgency, reverse=True)
    place_of = dict(zip(legs["vessel"][rows].tolist(), range(count), strict=True))
    rank, level, acknowledged = np.full(count, len(told)), np.zeros(count, np.uint8), np.zeros(count, bool)
    approaches, other_mmsi = figures[len(told) :], np.zeros(count, np.int64)
    for number, index in reversed(list(enumerate(by_urgency))):
        event, (_, own, target, _) = events[index], told[index]
        if event.kind is not Kind.APPROACH or own is None or target is None:
            continue
        if own_row >= 0 and own & SAME_VESSEL != legs["vessel"][own_row]:
            continue
        for vessel, other in ((target, own), (own, target)):
            if (place := place_of.get(vessel)) is not None:
                rank[place], level[place], acknowledged[place] = number, event.level, event.acknowledged
                approaches[place], other_mmsi[place] = figures[index], 0 if own_row >= 0 else mmsi_of(other)

    fixes = chosen(legs.contacts, rows)
    is_ignored = np.isin(fixes["mmsi"], list(ignored))
    closing = approaches["closest_s"] > 0
    chance = np.where(closing, np.nan_to_num(approaches["chance"]).round(2), 0)
    # With nothing to judge them by, those under way come first, in an order that holds still.
    keys = (
        legs["vessel"][rows],
        -legs["way"][rows].astype(int),
        approaches["closest_m"],
        ~closing,
        -chance,
        rank,
        is_ignored,
    )
    order = np.lexsort(keys)
    rows, fixes = rows[order], chosen(fixes, order)
    forecast = legs["forecast"][legs["forecast_leg"][rows]]
    fixes["under_way"] = forecast > 0
    return Targets(
        fixes,
        chosen(legs.ways.forecasts, forecast),
        legs.positions_at(rows, np.full(count, now_s)),
        approaches[order],
        other_mmsi[order],
        level[order],
        acknowledged[order],
        legs["lost_s"][rows] < now_s,
        is_ignored[order],
        [events[index] for index in by_urgency],
    )
