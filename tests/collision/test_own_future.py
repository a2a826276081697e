"""Own ship's plan, the trial manoeuvre, and a fleet's watches."""

import numpy as np
import pytest

from onboard.alarms.events import Kind
from onboard.collision.figures import Withheld
from onboard.collision.level import Level
from onboard.collision.trial import COURSES_DEG, SPEED_SHARES
from onboard.geo import displaced, displacement_m
from onboard.messages import ActiveRoute
from onboard.models.record import HORIZONS_S
from onboard.waters.shore.shore import Shore
from tests.collision.scene import SHIP, TEN_KNOTS_M_S, Scene, elapsed_s, head_on, line, own_ship, ship, truth
from tests.collision.test_batches import busy_harbour
from tests.traffic import START_S

TURNING = own_ship(turns={300: 3.0, 330: 0.0})
WAYPOINTS = tuple(TURNING.state(time_s)[0] for time_s in (315, 1500))
FROM_FILE = (TURNING.state(0)[0], *WAYPOINTS)


def steering(until_s):
    return [ActiveRoute(START_S + time_s, WAYPOINTS) for time_s in range(0, until_s, 2)]


PLANS = {
    "plotter": {"notices": steering(900)},
    "file": {"route": FROM_FILE},
    "file backwards": {"route": FROM_FILE[::-1]},
}


@pytest.mark.parametrize("plan", PLANS)
def test_a_ship_on_the_next_leg_is_warned_of_before_the_turn_and_one_beyond_the_turn_is_not(plan):
    at_m = complex(displacement_m(54 + 10j, TURNING.state(600)[0]))
    beyond, on_next_leg = head_on(), ship(2, north_m=at_m.real, east_m=at_m.imag + 600 * TEN_KNOTS_M_S, course_deg=270)
    scene = Scene([beyond, on_next_leg], TURNING, support=0, **PLANS[plan]).play(295)
    assert [(event.detail.mmsi, event.level) for event in scene.of()] == [(2, Level.WARNING)]
    assert scene.watch.targets().approaches["withheld"].tolist() == [Withheld.NO, Withheld.OWN_SHIP]


@pytest.mark.parametrize("plan", PLANS)
def test_missing_the_turn_brings_the_warning_back_and_the_alarm_in_time(plan):
    scene = Scene([head_on()], own_ship(), support=0, **PLANS[plan]).play(600)
    assert 300 < elapsed_s(scene.raised(Level.WARNING)) < 400
    assert elapsed_s(scene.raised(Level.ALARM)) < 600 - 120


def test_a_route_that_is_no_longer_sent_is_reported_and_left_out():
    scene = Scene([head_on()], TURNING, support=0, notices=steering(200)).play(260)
    assert [(elapsed_s(event), "route" in event.message) for event in scene.of(Kind.CONTROL)] == [(228, True)]
    assert 228 < elapsed_s(scene.raised(Level.WARNING)) < 245


def random_traffic(random):
    vessels = []
    for number in range(8):
        course_deg, speed_kn = random.uniform(0, 360), random.choice([0, 5, 10, 18])
        start_m = 600 * complex(*random.normal(size=2)) - speed_kn * random.uniform(100, 250) * np.exp(
            1j * np.radians(course_deg)
        )
        turns = {120: random.normal(0, 0.3), 240: 0.0}
        place = {"lat": 54.5, "lon": 5.0, "north_m": start_m.real, "east_m": start_m.imag}
        vessels.append(ship(number + 2, speed_kn=speed_kn, course_deg=course_deg, turns=turns, **place))
    return vessels


def marked_and_found_clear(seed):
    vessels = random_traffic(np.random.default_rng(seed))
    scene = Scene(vessels, own_ship(lat=54.5, lon=5.0), forecast=truth, duration_s=20).play()
    limits, courses = scene.watch.limits, scene.watch.trial().courses(Shore())
    times_s = np.arange(20, 20 + limits.warning_s, 3)
    theirs = np.array([[vessel.state(time_s)[0] for time_s in times_s] for vessel in vessels])
    limit_m = np.array([limits.pass_m if vessel.speed_kn else limits.obstacle_m for vessel in vessels])
    is_clear = np.zeros_like(courses.clear)
    for speed, course in np.ndindex(is_clear.shape):
        turn_deg = (COURSES_DEG[course] + 180) % 360 - 180
        helm = {
            "turns": {20: 3.0 * np.sign(turn_deg), 20.001 + abs(turn_deg) / 3: 0.0},
            "speeds": {40: 10 * SPEED_SHARES[speed]},
        }
        steered = own_ship(lat=54.5, lon=5.0, **helm)
        apart_m = np.abs(displacement_m(np.array([steered.state(time_s)[0] for time_s in times_s]), theirs))
        is_clear[speed, course] = (apart_m.min(axis=1) >= np.minimum(limit_m, apart_m[:, 0] - 20)).all()
    return courses.clear, is_clear


def test_a_course_marked_clear_is_clear_when_steered():
    marked, found = np.swapaxes([marked_and_found_clear(seed) for seed in range(6)], 0, 1)
    assert found[marked].all()
    assert found.sum() / 3 < marked.sum() <= found.sum() < 0.8 * found.size


def test_a_course_that_meets_the_shore_is_marked():
    """A mile west of Heligoland."""
    courses = Scene([], own_ship(lat=54.183, lon=7.85), duration_s=5).play().watch.trial().courses(Shore())
    east, west = COURSES_DEG.tolist().index(90), COURSES_DEG.tolist().index(270)
    assert 250 < courses.shore_s[0, east] < 420
    assert courses.clear[:, [east, west]].tolist() == [[False, True], [True, True]]


@pytest.mark.parametrize("mmsi", [99, 3, 11])
def test_each_vessel_of_a_fleet_has_the_watch_that_she_would_have_alone(mmsi):
    def told(scene):
        events = [each for each in scene.play().events if each.own_mmsi == mmsi and each.kind is not Kind.OWN_FIX]
        return sorted(
            repr((each.time_s, each.change, each.level, each.detail))
            for each in events
            if each.detail.range_m >= 0 and each.kind is Kind.APPROACH
        )

    alone = told(busy_harbour("riding", riding=mmsi))
    assert alone
    assert told(busy_harbour("fleet")) == alone == told(busy_harbour("fleet", fleet=(3, 11, 99)))


def test_a_listed_vessel_that_is_never_heard_is_announced():
    scene = Scene([head_on(), ship(2)], fleet=(2, 77), shore_station=True).play()
    assert [(event.own_mmsi, event.message[:19]) for event in scene.of(Kind.OWN_FIX)] == [(77, "No own position yet")]
    assert {event.own_mmsi for event in scene.of()} == {2}


def test_leaving_out_the_ships_beyond_reach_changes_no_verdict():
    scattered = [
        ship(2 + number, lat=54.5, lon=5.0, north_m=north_m, east_m=east_m, course_deg=course_deg % 360)
        for number, (north_m, east_m, course_deg) in enumerate(
            np.random.default_rng(0).uniform(-6e3, 6e3, (40, 3)).tolist()
        )
    ]
    trial = Scene(scattered, own_ship(lat=54.5, lon=5.0), forecast=truth, duration_s=12).play().watch.trial()
    whole, spared = trial.courses(Shore()), trial.courses(Shore(), ample_room=1)
    assert 10 < whole.clear.sum() < 134
    assert (spared.clear == whole.clear).all()
    assert (spared.closest_m[~whole.clear] == whole.closest_m[~whole.clear]).all()
    assert np.isinf(trial.passes(np.array([trial.velocity]), ample_room=1).closest_m).sum() > 20


@pytest.mark.parametrize("error_m_s", [0.1, 0.2, 0.3, 0.45, 0.6, 0.9])
def test_a_distant_collision_course_is_warned_of_or_else_said_to_be_withheld(error_m_s):
    """She is expected to sheer off by a little more than the limit, so the chance passes through every value."""

    def sheering(vessel, elapsed_s):
        return displaced(line(vessel, elapsed_s), (vessel.mmsi == SHIP) * 200j * (HORIZONS_S > 100))

    for meeting_s in range(300, 440, 20):
        scene = Scene([head_on(meeting_s)], own_ship(), forecast=sheering, error_m_s=error_m_s, duration_s=5).play()
        assert scene.watch.standing() or scene.watch.targets().approaches["withheld"].tolist() == [Withheld.TARGET]
