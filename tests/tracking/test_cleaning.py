from math import nan

import numpy as np
import pytest

from onboard.geo import KNOT_M_S, displacement_m
from onboard.messages import PositionReport, ReportKind, StaticReport
from onboard.tracking.settings import TrackingSettings
from onboard.tracking.tracker import IDLE, MOST_SHIPS_ON_ONE_MMSI, Tracker
from onboard.tracking.way import MAKING_WAY
from tests.traffic import START_S, Vessel, reports

SHIP = Vessel(211000001, course_deg=60)


def clean(heard, **settings):
    tracker = Tracker(TrackingSettings(**settings))
    for report in heard:
        tracker.add(report, report.heard_s)
    return tracker.take_accepted()[0], dict(tracker.rejections)


def without_motion(heard):
    return [report._replace(sog_kn=nan, cog_deg=nan) for report in heard]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({}, "duplicate"),
        ({"time_s": START_S + 50.5, "lat": SHIP.report(50.5).lat}, "too soon"),
        ({"time_s": START_S + 45}, "out of order"),
        ({"mmsi": -1}, "invalid MMSI"),
        ({"mmsi": 1 << 30}, "invalid MMSI"),
        ({"lat": nan, "lon": nan}, "no position"),
        ({"lat": 90.5}, "no position"),
        ({"lon": -180.5}, "no position"),
        ({"lat": 0.0, "lon": 0.0}, "no position"),
        ({"time_s": START_S + 55, "lat": 54.1}, "impossible jump"),
        ({"time_s": START_S + 55, "kind": ReportKind.LONG_RANGE}, "coarse report of a precise track"),
    ],
)
def test_a_bad_report_is_counted_and_changes_nothing(change, reason):
    good = reports([SHIP], 100)
    fixes, rejections = clean([*good[:6], good[5]._replace(**change), *good[6:]])
    assert rejections == {reason: 1}
    assert fixes.tobytes() == clean(good)[0].tobytes()


@pytest.mark.parametrize("mmsi", [1, 1193046, 123456789, 888888888])
def test_a_ship_with_an_odd_number_is_tracked(mmsi):
    assert len(clean(reports([Vessel(mmsi)], 100))[0]) == 11


def test_an_impossible_speed_is_replaced_and_the_ship_stays_in_sight():
    fixes, rejections = clean([report._replace(sog_kn=102.2) for report in reports([SHIP], 100)])
    assert rejections["impossible speed (position kept)"] == len(fixes) == 11
    assert abs(fixes["velocity"][-1]) == pytest.approx(10 * KNOT_M_S, rel=1e-3)


def test_an_idle_vessel_is_tracked_but_not_under_way():
    heard = reports([Vessel(211000001, speed_kn=0.6)], 100)
    fixes, rejections = clean(heard)
    assert rejections == {IDLE: len(fixes)}
    assert not fixes["under_way"].any()
    assert clean(heard, idle_kn=0.5)[0]["under_way"].all()


@pytest.mark.parametrize(("gap_s", "tracks"), [(1200, 1), (1201, 2)])
def test_a_long_gap_starts_a_new_track(gap_s, tracks):
    fixes, rejections = clean([SHIP.report(time) for time in (0, 10, 10 + gap_s, 20 + gap_s)])
    assert (len(set(fixes["track"])), len(fixes), rejections) == (tracks, 4, {})


def test_a_ship_heard_only_by_long_range_reports_is_tracked_until_precise_ones_come():
    coarse = [SHIP.report(time)._replace(kind=ReportKind.LONG_RANGE) for time in (0, 180, 360)]
    fixes, _ = clean([*coarse, SHIP.report(370), SHIP.report(380)])
    assert fixes["track"].tolist() == [0, 0, 0, 1, 1]


@pytest.mark.parametrize("apart_m", [800, 50_000])
def test_two_ships_on_one_mmsi_are_never_blended(apart_m):
    twin = Vessel(SHIP.mmsi, north_m=-apart_m, course_deg=100, first_s=4)
    fixes, rejections = clean(reports([SHIP, twin], 600))
    assert rejections == {"impossible jump": 1}
    for track, vessel in enumerate([SHIP, twin]):
        own = fixes[fixes["track"] == track]
        assert len(own) >= 59
        assert own["position"].tolist() == [vessel.state(time - START_S)[0] for time in own["time_s"]]


def test_a_track_whose_first_fix_was_wild_recovers_at_once():
    good = reports([SHIP], 100)
    fixes, _ = clean([good[0]._replace(lon=40.0), *good[1:]])
    assert fixes["time_s"][1:].tolist() == [report.time_s for report in good[2:]]
    assert set(fixes["track"][1:]) == {1}


def test_a_flood_of_wild_fixes_cannot_push_out_the_real_track():
    good = reports([SHIP], 400)
    heard = [each for step, report in enumerate(good) for each in (report, report._replace(lat=step - 60.0))]
    tracker = Tracker(TrackingSettings())
    for report in heard:
        tracker.add(report, report.heard_s)
    assert tracker.take_accepted()[0]["track"].tolist() == [0] * len(good)
    assert len(tracker) <= MOST_SHIPS_ON_ONE_MMSI


@pytest.mark.parametrize(("lat", "lon"), [(54, 10), (-41, -73), (-17, 179.999), (82, -179.99)])
@pytest.mark.parametrize("course_deg", [80, 250])
@pytest.mark.parametrize("interval_s", [2, 70])
def test_velocity_comes_from_positions_anywhere_on_earth(lat, lon, course_deg, interval_s):
    vessel = Vessel(211000001, lat, lon, course_deg=course_deg, interval_s=interval_s)
    fixes, rejections = clean(without_motion(reports([vessel], 300)))
    assert rejections == {IDLE: 1}
    expected = 10 * KNOT_M_S * np.exp(1j * np.radians(course_deg))
    assert np.abs(fixes["velocity"][1:] - expected).max() < 0.01


def test_the_scalar_step_is_the_vector_displacement():
    tracker = Tracker(TrackingSettings())
    tracker.add(Vessel(211000001, -70, 179.9).report(0), START_S)
    step_m = tracker.roster.tracks[0].step_to(-70.2, -179.8)
    assert step_m == pytest.approx(complex(displacement_m(-70 + 179.9j, -70.2 - 179.8j)))


def test_particulars_are_merged_and_reach_only_later_fixes():
    tracker = Tracker(TrackingSettings())
    tracker.add(SHIP.report(0), START_S)
    tracker.roster.describe(StaticReport(START_S, SHIP.mmsi, name="TERN"))
    tracker.roster.describe(StaticReport(START_S, SHIP.mmsi, ship_type=36, length_m=12))
    tracker.add(SHIP.report(10), START_S + 10)
    assert tracker.particulars[SHIP.mmsi][2:5] == ("TERN", 36, 12)
    assert tracker.take_accepted()[0][["ship_type", "length_m"]].tolist() == [(0, 0), (36, 12)]


def test_a_speed_just_on_a_threshold_reaches_it_on_every_course():
    tracker = Tracker(TrackingSettings())
    for number, speed_kn in enumerate([TrackingSettings().idle_kn] * 360 + [1.0] * 360):
        tracker.add(PositionReport(0.0, 0.0, 211_000_000 + number, 54.0, 10.0, speed_kn, number % 360), 0.0)
    contacts = tracker.take_contacts()
    assert contacts["under_way"].all()
    assert (contacts["way"][360:] == MAKING_WAY).all()
