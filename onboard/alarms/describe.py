"""Gives events their figures, a whole step's at once, as they were at the moment of each."""

import numpy as np

from onboard.alarms.detail import Detail
from onboard.alarms.events import AlarmEvent, Kind
from onboard.alarms.life_cycle import Told
from onboard.collision.figures import MEASURES, MEETING_NAMES, figures_of, no_figures
from onboard.collision.legs import OWN_SHIP, mmsi_of
from onboard.collision.lookout import Lookout
from onboard.geo import Array, Floats, Indexes, Mask, displacement_m, pair

_NOBODY = -1
_BASES = ("line", "forecast")


def approach_figures(
    lookout: Lookout, own: Indexes, target: Indexes, time_s: Floats, of_pair: Array, is_minor: Mask | None = None
) -> Array:
    """FIGURES records, with no figures where either row is -1."""
    figures = no_figures(len(own))
    for watchlist, which in ((lookout.own, ~of_pair), (lookout.pairs, of_pair)):
        if len(rows := (which & (own >= 0) & (target >= 0)).nonzero()[0]):
            minor = None if is_minor is None else is_minor[rows]
            figures[rows] = figures_of(lookout.legs, watchlist.rules, own[rows], target[rows], time_s[rows], minor)
    # Rounded far below what AIS can tell, which keeps the log and the messages short.
    for name in MEASURES:
        figures[name] = figures[name].round(3 if name == "chance" else 1)
    return figures


def describe(told: list[Told], lookout: Lookout, own_ship: int) -> list[AlarmEvent]:
    """`own_ship` is the vessel from which a beacon's range and bearing are given."""
    return describe_beside(told, lookout, own_ship, -1, np.zeros(0, np.intp), 0.0)[0] if told else []


def describe_beside(
    told: list[Told], lookout: Lookout, own_ship: int, own_row: int, others: Indexes, now_s: float
) -> tuple[list[AlarmEvent], Array]:
    """The events; and their FIGURES, then those of the other rows to `own_row`. One call costs half as much as two."""
    legs, count = lookout.legs, len(others)
    time_s = np.array([each.event.time_s for each in told])
    own = legs.in_force_at(np.array([own_ship if each.own is None else each.own for each in told], np.int64), time_s)
    target = legs.in_force_at(
        np.array([_NOBODY if each.target is None else each.target for each in told], np.int64), time_s
    )
    is_approach = np.array([each.event.kind is Kind.APPROACH for each in told], bool)
    all_figures = approach_figures(
        lookout,
        np.append(own, np.full(count, own_row)),
        np.append(np.where(is_approach, target, -1), others),
        np.append(time_s, np.full(count, now_s)),
        np.array([each.of_pair for each in told] + [False] * count, bool),
        np.arange(len(told) + count) >= len(told) if count else None,
    )
    figures = all_figures[: len(told)]

    position = pair(*np.array([each.event.detail[5:7] for each in told]).reshape(-1, 2).T)
    heard = (target >= 0).nonzero()[0]
    position[heard] = legs.positions_at(target[heard], time_s[heard])
    placed = (~is_approach & (own >= 0) & ~np.isnan(position)).nonzero()[0]
    offset_m = displacement_m(legs.positions_at(own[placed], time_s[placed]), position[placed])
    figures["range_m"][placed], figures["bearing_deg"][placed] = (
        np.abs(offset_m).round(1),
        (np.angle(offset_m, deg=True) % 360).round(1),
    )

    events = []
    columns = position.round(6).tolist(), figures.tolist(), legs.names(target), legs.names(own), legs.mmsis(own)
    for each, at, measured, name, own_name, known_mmsi in zip(told, *columns, strict=True):
        event, (*measures, basis, meeting, _) = each.event, measured
        mmsi = event.detail.mmsi if each.target is None else mmsi_of(each.target)
        whose = own_ship if each.own is None else each.own
        own_mmsi = (known_mmsi or None) if mmsi_of(whose) == OWN_SHIP else mmsi_of(whose)
        other = (own_mmsi, name, own_name) if each.of_pair else (None, name, "")
        cause = _BASES[basis] if event.kind is Kind.APPROACH and event.level else event.detail.cause
        detail = Detail._make((mmsi, *other, cause, at.real, at.imag, *measures, MEETING_NAMES[meeting]))
        events.append(AlarmEvent._make((*event[:7], detail, event.announcement, None if each.of_pair else own_mmsi)))
    return events, all_figures
