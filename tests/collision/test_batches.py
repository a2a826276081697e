"""However the input is cut into steps the events are the same, and nothing grows with time."""

import gc
import sys
from types import FunctionType, ModuleType

import numpy as np
import pytest

from onboard.alarms.events import Kind
from onboard.alarms.watch import MAX_WAITING, Watch
from onboard.collision.level import Level
from onboard.collision.settings import AlarmSettings
from onboard.messages import Acknowledge, Distress, Ignore, Mute, SetProfile, StaticReport
from tests.collision.scene import Scene, head_on, own_ship, records, ship, truth
from tests.traffic import START_S

DURATION_S = 1100


MODES = {"gps": {}, "riding": {"riding": 99}, "ashore": {}, "fleet": {"fleet": "all", "shore_station": True}}


def busy_harbour(mode, **settings):
    random = np.random.default_rng(7)
    vessels = []
    for number in range(24):
        course_deg, speed_kn = random.uniform(0, 360), random.choice([0, 4, 9, 14])
        start_m = 500 * random.normal() - speed_kn * random.uniform(100, 400) * np.exp(1j * np.radians(course_deg))
        place = {"north_m": start_m.real + 500, "east_m": start_m.imag, "course_deg": course_deg, "speed_kn": speed_kn}
        heard = {"interval_s": random.choice([10, 30, 70]), "last_s": random.choice([250, 500, np.inf])}
        vessels.append(ship(number + 2, turns={300: random.normal(0, 0.2)}, name=f"V{number}", **place, **heard))
    vessels.append(ship(99, speed_kn=3))
    notices = [Distress(START_S + 300, 972000001, "MOB"), StaticReport(START_S + 300, 5, "RENAMED")]
    notices += [Mute(START_S + 200.1, 100), SetProfile(START_S + 400.1, "coastal"), Ignore(START_S + 600.1, 7)]
    own = own_ship(speed_kn=3, first_s=150, last_s=560, interval_s=0.5) if mode == "gps" else None
    return Scene(vessels, own, duration_s=DURATION_S, notices=notices, forecast=truth, **MODES[mode] | settings)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("batch", [1, 7, 200])
def test_any_cut_gives_the_same_events(mode, batch):
    scene = busy_harbour(mode)
    fixes, forecasts, notices = scene.all_heard()
    whole = Watch(scene.settings).advance(fixes, forecasts, notices, START_S + DURATION_S + 1)
    assert {Kind.APPROACH, Kind.LOST_TARGET, Kind.DISTRESS} <= {event.kind for event in whole}
    assert [event.time_s for event in whole] == sorted(event.time_s for event in whole)

    # Fixes and notices of one moment are interleaved at random, and time passes in steps with nothing heard.
    random = np.random.default_rng(batch)
    heard_s = np.r_[fixes["heard_s"], [each.heard_s for each in notices], START_S + random.uniform(0, DURATION_S, 150)]
    sort = np.r_[[0] * len(fixes), [1] * len(notices), [2] * 150]
    order = np.lexsort((random.random(len(sort)), heard_s))
    forecasts_before = np.r_[0, fixes["under_way"].cumsum()]
    watch, events, fix, notice = Watch(scene.settings), [], 0, 0
    for first in range(0, len(order), batch):
        step = order[first : first + batch]
        next_fix, next_notice = fix + np.sum(sort[step] == 0), notice + np.sum(sort[step] == 1)
        made = forecasts[forecasts_before[fix] : forecasts_before[next_fix]]
        events += watch.advance(fixes[fix:next_fix], made, notices[notice:next_notice], float(heard_s[step[-1]]))
        fix, notice = next_fix, next_notice
    events += watch.advance(fixes[:0], forecasts[:0], [], START_S + DURATION_S + 1)
    assert repr(events) == repr(whole)


def bytes_held_by(whole):
    held, waiting = {}, [whole]
    while waiting:
        if id(part := waiting.pop()) not in held and not isinstance(part, (type, FunctionType, ModuleType)):
            held[id(part)] = part
            waiting += gc.get_referents(part)
    return sum(map(sys.getsizeof, held.values()))


def test_state_does_not_grow_over_months_of_new_vessels():
    fixes, forecasts = records([head_on(interval_s=30, last_s=570), ship(1, interval_s=30)], 700)
    watch, sizes, alarms = Watch(AlarmSettings(shore_station=True)), [], 0
    for passage in range(600):
        events = watch.advance(fixes.copy(), forecasts.copy(), [], fixes["heard_s"][0] + 560)
        shown = tuple((each.key, each.announcement) for each in watch.standing())
        watch.advance(fixes[:0], forecasts[:0], [Acknowledge(fixes["heard_s"][0] + 560, shown)], 0)
        alarms += sum(event.level is Level.ALARM for event in events)
        for each in (fixes, forecasts):
            for name, step in {"heard_s": 6 * 3600, "time_s": 6 * 3600, "mmsi": 2, "track": 2}.items():
                each[name] += step
        if not 100 <= passage < 550:
            sizes.append(bytes_held_by(watch))
    assert alarms >= 600
    assert max(sizes[100:]) < 1.005 * max(sizes[:100])


def test_a_stuck_clock_neither_hoards_reports_nor_withholds_the_alarm():
    fixes, forecasts = records([head_on(meeting_s=60), ship(1)], 0)
    watch = Watch(AlarmSettings(shore_station=True))
    repeats = MAX_WAITING // 2 + 1
    events = watch.advance(np.tile(fixes, repeats), np.tile(forecasts, repeats), [], START_S)
    assert [event.level for event in events] == [Level.ALARM]
