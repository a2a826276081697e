"""The chance against simulation, and the search for neighbours against trying every pair."""

from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest

from onboard.collision import lookout as lookout_module
from onboard.collision.basins import are_crowded
from onboard.collision.encounters import Encounter, Rules
from onboard.collision.knots import SIGMAS_PER_HALF_AXIS
from onboard.collision.legs import Legs
from onboard.collision.lookout import Lookout
from onboard.collision.neighbours import near_pairs
from onboard.collision.prospects import Prospect
from onboard.collision.settings import AlarmSettings, Limits
from onboard.collision.spells import Spells, every_pair, spans
from onboard.models.record import HORIZONS_S
from tests.collision.scene import records, ship, truth
from tests.traffic import START_S

PAIRS = AlarmSettings().pairs


def legs_of(fixes, forecasts):
    legs = Legs(AlarmSettings())
    legs.add(fixes, forecasts, START_S)
    return legs, np.arange(len(fixes))


@pytest.mark.parametrize(
    ("north_m", "east_m", "bearing_deg"),
    [(3000, 0, 0), (3000, 0, 90), (3000, 300, 0), (3000, 300, 90), (3000, 250, 45), (6400, 0, 0), (7000, 100, 0)],
)
def test_the_chance_is_the_share_of_possible_paths_that_pass_inside(north_m, east_m, bearing_deg):
    limits, major_m_s, minor_m_s = Limits(pass_m=200, alarm_s=120, warning_s=600), 2.0, 0.7
    fixes, forecasts = records([ship(1), ship(2, north_m=north_m, east_m=east_m, course_deg=180)], 0, error_m_s=1e-6)
    forecasts["major_m"][1], forecasts["minor_m"][1] = major_m_s * HORIZONS_S, minor_m_s * HORIZONS_S
    forecasts["bearing_deg"][1] = bearing_deg
    looks = Encounter(legs_of(fixes, forecasts)[0], Rules(limits, limits))
    looks.place_ahead(0, 1, START_S)
    prospect = Prospect(looks)
    prospect.trace(limits.warning_s, False)
    prospect.weigh()
    chance = prospect.chances[0]

    along, across = np.random.default_rng(1).normal(size=(2, 4000, 1)) / SIGMAS_PER_HALF_AXIS
    drift_m_s = (along * major_m_s + 1j * across * minor_m_s) * np.exp(1j * np.radians(bearing_deg))
    paths_m = north_m + 1j * east_m + (looks.velocity + drift_m_s) * np.arange(0, 601, 4)
    assert chance == pytest.approx((np.abs(paths_m).min(axis=1) < 200).mean(), abs=0.05)


def crowd(count, side_m, lat=54.0, lon=10.0):
    random = np.random.default_rng(count)
    return [
        ship(
            number + 1,
            lat=lat,
            lon=lon,
            north_m=random.uniform(-side_m, side_m) / 2,
            east_m=random.uniform(-side_m, side_m) / 2,
            course_deg=random.uniform(0, 360),
            speed_kn=random.choice([0, 3, 10, 30]),
            turns={random.uniform(0, 200): random.normal(0, 0.5)},
            length_m=random.choice([0, 30, 300]),
            first_s=random.integers(60),
            interval_s=60,
        )
        for number in range(count)
    ]


@pytest.mark.parametrize(("lat", "lon"), [(54, 10), (0.01, 0), (-17, 180), (80, -30)])
@pytest.mark.parametrize("fleet", [(), "all"])
def test_the_grid_finds_every_pair_that_matters_once(lat, lon, fleet, monkeypatch):
    heard = records(crowd(120, 10_000, lat, lon), 130, truth)

    def sightings():
        lookout = Lookout(AlarmSettings(fleet=fleet, shore_station=True), "harbour")
        lookout.legs.add(*heard, START_S)
        return lookout.sightings(START_S, START_S + 400).tolist()

    by_grid = sightings()
    monkeypatch.setattr(
        lookout_module, "near_pairs", lambda legs, spells, limits, wanted: every_pair(spells, wanted, wanted)
    )
    assert len(by_grid) > 200
    assert by_grid == sightings()


def comparisons(count):
    legs, _ = legs_of(*records(crowd(count, 2000 * count**0.5), 119))
    spells = Spells.of(legs, START_S, START_S + 120)
    return sum(len(a) for a, _ in near_pairs(legs, spells, PAIRS, np.ones(len(spells.row), bool)))


def test_ten_times_the_vessels_at_the_same_density_are_ten_times_the_comparisons():
    assert 7 < comparisons(2000) / comparisons(200) < 14


def test_spans_cover_each_range_whatever_its_size():
    first, stop = np.array([5, 9, 0, 7, 3]), np.array([8, 2, 40_000, 7, 5])
    pairs = [pair for chunk in spans(first, stop) for pair in zip(*(each.tolist() for each in chunk), strict=True)]
    assert pairs == [(owner, each) for owner in range(5) for each in range(first[owner], stop[owner])]


def test_a_crush_costs_pairs_only_their_distant_forecasts_in_any_batches(monkeypatch):
    contacts, forecasts = records(crowd(200, 500, 54.005, 10.005), 130, truth)

    def sightings(*cuts_s):
        lookout, found = Lookout(AlarmSettings(shore_station=True), "harbour"), []
        for from_s, until_s in pairwise(START_S + np.array([0, *cuts_s, 140])):
            parts = (each[(from_s <= each["heard_s"]) & (each["heard_s"] < until_s)] for each in (contacts, forecasts))
            lookout.legs.add(*parts, from_s)
            found.append(lookout.sightings(from_s, until_s))
        return np.concatenate(found)

    in_crush = sightings()
    assert sightings(31, 47, 95).tolist() == in_crush.tolist()
    monkeypatch.setattr(lookout_module, "FORESIGHT_IN_A_CRUSH_M", np.inf)
    whole = sightings()
    assert in_crush[in_crush["by_line"]].tolist() == whole[whole["by_line"]].tolist()
    assert 0 < (~in_crush["by_line"]).sum() < (~whole["by_line"]).sum()


@pytest.mark.parametrize("most", [0, 1, 4])
def test_a_basin_is_crowded_just_when_counting_its_stays_says_so(most):
    random = np.random.default_rng(most)
    (basin, stay_in), (time_s, from_s) = (
        random.integers(1, 6, (2, 500)),
        np.sort(random.integers(0, 900, (2, 500))) * 1.0,
    )
    until_s = from_s + random.choice([0, 1, 20, 100], 500)
    present = ((stay_in == basin[:, None]) & (from_s <= time_s[:, None]) & (time_s[:, None] < until_s)).sum(axis=1)
    crowded = are_crowded(basin, time_s, np.full(500, most, np.uint8), stay_in, from_s, until_s)
    assert crowded.tolist() == (present > most).tolist()
    assert 0 < crowded.sum() < 500


def test_the_boxes_round_two_ships_ways_rule_out_no_pair_that_comes_near():
    legs, rows = legs_of(*records(crowd(60, 4000), 59, truth))
    prospect = Prospect(encounter := Encounter(legs, Rules(PAIRS, PAIRS)))
    outcomes = Counter()
    for own, target in combinations(rows.tolist(), 2):
        encounter.place_ahead(own, target, START_S + 60)
        outcomes[prospect.do_boxes_meet(PAIRS.warning_s), prospect.trace(PAIRS.warning_s, False)] += 1
    assert outcomes[False, True] == 0
    assert min(outcomes[False, False], outcomes[True, True]) > 50
