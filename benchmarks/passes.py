"""Moments in real traffic: what the watch knew of each pair then, and whether they went on to pass close."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from onboard.collision.encounters import Encounter, Rules, closest
from onboard.collision.legs import Legs
from onboard.collision.neighbours import near_pairs
from onboard.collision.prospects import Prospect
from onboard.collision.settings import PROFILES, AlarmSettings
from onboard.collision.spells import Spells
from onboard.forecast.forecaster import Forecaster
from onboard.forecast.model import load_model
from onboard.forecast.observer import Observer
from onboard.forecast.scorecard import Scorecard
from onboard.geo import Array, Floats, displacement_m
from onboard.records import chosen, joined
from onboard.tracking.settings import TrackingSettings
from onboard.tracking.table import FixTable
from onboard.tracking.way import MAKING_WAY
from onboard.waters.memory import RouteMemory
from train_host.dataset.replaying import heard_messages

SETTINGS = AlarmSettings(fleet="all", shore_station=True)
RULES = {name: Rules(SETTINGS.limits(name), SETTINGS.limits(name)) for name in PROFILES}
RULES["pairs"] = Rules(SETTINGS.pairs, SETTINGS.pairs)
HEARD_WITHIN_S, TRUTH_STEP_S = 200.0, 20.0
MOST_PAIRS_A_MOMENT = 3000


class Traffic(NamedTuple):
    contacts: Array
    forecasts: Array


class Cases(NamedTuple):
    features: Floats
    passed_close: Array
    has_moving_target: Array


def forecast(log: Path, model: Path) -> Traffic:
    observer, forecaster = (
        Observer(TrackingSettings(max_vessels=1_000_000), RouteMemory()),
        Forecaster(load_model(model), Scorecard()),
    )
    heard = [
        (each.contacts, forecaster.take(each, observer.now_s))
        for batch in heard_messages([log])
        for each in observer.observe(batch)
    ]
    return Traffic(*map(joined, zip(*heard, strict=True)))


def cases(traffic: Traffic, profile: str, moments_s: Sequence[float]) -> Cases:
    kept = chosen(traffic.contacts, traffic.contacts["kept"])
    truth = FixTable(chosen(kept, np.lexsort((kept["time_s"], kept["track"]))))
    return Cases(*map(np.concatenate, zip(*_cases(traffic, truth, RULES[profile], moments_s), strict=True)))


def _cases(traffic: Traffic, truth: FixTable, rules: Rules, moments_s: Sequence[float]) -> Iterator[Cases]:
    heard_s, forecasts_before = traffic.contacts["heard_s"].copy(), np.r_[0, traffic.contacts["under_way"].cumsum()]
    within_s, random = rules.limits.warning_s, np.random.default_rng(0)
    for now_s in moments_s:
        first, stop = heard_s.searchsorted([now_s - HEARD_WITHIN_S, now_s])
        legs = Legs(SETTINGS)
        legs.add(
            traffic.contacts[first:stop], traffic.forecasts[forecasts_before[first] : forecasts_before[stop]], -np.inf
        )
        legs["spells_from_s"][:] = now_s
        spells = Spells.of(legs, now_s, now_s + 1)
        if not (found := list(near_pairs(legs, spells, rules.limits, np.ones(len(spells.row), bool)))):
            continue
        pairs = random.permuted(spells.row[np.hstack(found)], axis=0)
        encounter, found_open = Encounter(legs, rules), []
        prospect = Prospect(encounter)
        for own, target in pairs[:, random.permutation(pairs.shape[1])[:MOST_PAIRS_A_MOMENT]].T.tolist():
            encounter.place_ahead(own, target, now_s)
            is_near = prospect.could_come_close(encounter.clearance_m, within_s) and prospect.trace(within_s, False)
            if encounter.is_watched() and encounter.is_brisk() and is_near:
                prospect.weigh()
                if prospect.is_open:
                    found_open.append((encounter.own_row, encounter.target_row, prospect.limit_m, prospect.features()))
        if not found_open:
            continue
        *rows, limit_m, features = map(np.array, zip(*found_open, strict=True))

        time_s = now_s + np.arange(0, within_s + 1, TRUTH_STEP_S)[:, None]
        apart_m = displacement_m(*(truth.positions_at(legs.contacts["track"][each], time_s) for each in rows))
        passed_close = (closest(apart_m[:-1], np.diff(apart_m, axis=0))[0] < limit_m).any(axis=0)
        # What became of a pair that went out of hearing early is unknown.
        known = passed_close | (np.isfinite(apart_m).mean(axis=0) > 0.5)
        yield Cases(features[known], passed_close[known], (legs["way"][rows[1]] == MAKING_WAY)[known])
