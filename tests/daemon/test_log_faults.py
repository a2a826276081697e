import errno
import os
import random
import resource
import shutil
import sqlite3
import time
from collections import namedtuple
from contextlib import closing
from pathlib import Path
from statistics import median
from threading import Event

import pytest

from onboard.inputs.files import read_messages
from onboard.inputs.reader import LiveReader
from onboard.messages import PositionReport
from onboard.storage.log import folder, store, writer
from onboard.storage.settings import LogSettings
from tests.daemon.logged import Logged, keys, stored
from tests.daemon.rig import wait_for

GZIP_ENDING_BYTES = 10  # the next write replaces them


def recorded(state):
    batches = read_messages([state / "raw"], on_damage=lambda text: None)
    return [(each.time_s, each.mmsi) for batch in batches for each in batch if isinstance(each, PositionReport)]


@pytest.fixture
def synced(monkeypatch):
    """The size of each file when it was last synced, by name."""
    sizes, real = {}, os.fdatasync

    def fdatasync(descriptor):
        real(descriptor)
        sizes[Path(f"/proc/self/fd/{descriptor}").readlink().name] = os.fstat(descriptor).st_size

    monkeypatch.setattr(os, "fdatasync", fdatasync)
    return sizes


def spoil(tail, chance):
    """What a card may hold of bytes that were not synced."""
    tail = bytearray(tail[: chance.choice([len(tail), chance.randint(0, len(tail))])])
    for _ in range(chance.randrange(4)):
        start = chance.randint(0, len(tail))
        size = len(tail[start : start + chance.choice([1, 512, 4096])])
        tail[start : start + size] = chance.choice([bytes(size), b"\xff" * size, chance.randbytes(size)])
    return tail


def test_a_power_cut_loses_nothing_synced_and_needs_no_repair(tmp_path, synced):
    logged = Logged(tmp_path / "live").run(60).run(60)
    safe = keys(logged.made)
    everything = keys(logged.run(30, sync=False).run(30, sync=False).made)
    survived = set()
    for seed in range(40):
        chance, card = random.Random(seed), tmp_path / str(seed)
        shutil.copytree(logged.state, card)
        [journal], [recording] = card.glob("log/*-wal"), card.glob("raw/*")
        for path, firm in (
            (journal, synced[journal.name]),
            (recording, synced[recording.name] - GZIP_ENDING_BYTES),
        ):
            data = path.read_bytes()
            path.write_bytes(data[:firm] + spoil(data[firm:], chance))

        found, problems = stored(card)
        assert not problems
        assert len(found) >= len(safe) and keys(found) == everything[: len(found)]
        assert recorded(card)[: len(safe)] == safe
        survived.add(len(found))

        restarted = Logged(card)
        restarted.store.tidy()
        restarted.run(10)
        assert not journal.exists()
        assert len(stored(card)[0]) == len(found) + len(restarted.made)
        with closing(sqlite3.connect(folder.databases(card)[0])) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert {len(safe), len(everything)} < survived


def test_syncs_fall_within_ten_seconds_even_when_nothing_more_is_heard(tmp_path, synced):
    assert writer.COMMIT_EVERY_S * writer.COMMITS_PER_SYNC < 10
    logged = Logged(tmp_path).run(10, sync=False)
    assert not synced
    logged.store.commit(0.0, sync=True)
    assert len(synced) == 2


def test_a_damaged_file_gives_its_sound_rows_and_never_a_wrong_one(tmp_path):
    logged = Logged(tmp_path).run(900)
    logged.store.close()
    [database], whole = folder.databases(tmp_path), stored(tmp_path)[0]
    pristine, sound = database.read_bytes(), {path.tobytes() for path in whole["path"]}
    salvaged = []
    for seed in range(30):
        chance, data = random.Random(seed), bytearray(pristine)
        start = chance.randrange(len(data) // 4, len(data) - 600)
        data[start : start + 600] = chance.randbytes(600)
        database.write_bytes(data if seed else pristine[: len(data) * 3 // 4])
        found, problems = stored(tmp_path)
        assert {path.tobytes() for path in found["path"]} <= sound and set(keys(found)) <= set(keys(whole))
        assert problems or len(found) == len(whole)
        salvaged.append(len(found) / len(whole))
    assert min(salvaged) > 0 and 0.9 < median(salvaged) < 1


def test_erased_flash_in_the_list_of_tables_is_told_as_damage(tmp_path):
    Logged(tmp_path).run(30).store.close()
    [database] = folder.databases(tmp_path)
    data = database.read_bytes()
    for place in range(108, 108 + 2 * int.from_bytes(data[103:105]), 2):  # SQLite's pointers to the first page's rows
        row = int.from_bytes(data[place : place + 2])
        database.write_bytes(data[:row] + b"\xff" * 9 + data[row + 9 :])
        assert "00000001.sqlite" in stored(tmp_path)[1][0]


def test_a_ruined_file_does_not_hide_the_others_or_stop_the_next_run(tmp_path):
    Logged(tmp_path).run(30).store.close()
    folder.databases(tmp_path)[0].write_bytes(b"\xff" * 5000)
    logged = Logged(tmp_path).run(30)
    found, [problem] = stored(tmp_path)
    assert keys(found) == keys(logged.made) and "00000001.sqlite cannot be read" in problem


@pytest.mark.parametrize("room_bytes", [0, 9000])
def test_a_full_disk_is_counted_and_retried_and_loses_nothing(tmp_path, room_bytes):
    logged = Logged(tmp_path).run(60)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, before[1]))
    try:
        errors = [logged.run(120).store.error for _ in range(3)]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert all(errors) and logged.store.losses == {"failed log writes": 3}
    assert len(folder.databases(tmp_path)) == 1
    assert logged.run(30).store.error is None
    assert keys(stored(tmp_path)[0]) == recorded(tmp_path) == keys(logged.made)


def test_a_long_outage_keeps_the_newest_and_counts_the_rest(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MOST_WAITING_BYTES", 20_000)
    state = tmp_path / "state"
    state.write_text("not a folder")
    logged = Logged(state).run(200).run(200)
    assert logged.store.error == "not a directory"
    state.unlink()
    found = stored(logged.run(10).state)[0]
    dropped = logged.store.losses["log rows dropped"]
    assert keys(found) == keys(logged.made)[-len(found) :]
    assert 0 < dropped == len(logged.made) - len(found) + sum(len(step.alarms) for step in logged.steps)


@pytest.mark.parametrize("folder", [".", "log", "raw"])
def test_a_log_deleted_under_the_daemon_is_counted_and_begun_again(tmp_path, folder):
    logged = Logged(tmp_path / "state").run(10)
    shutil.rmtree(logged.state / folder)
    assert logged.run(10).store.error is None and logged.store.losses["log files removed while in use"]
    assert keys(stored(logged.state)[0]) == keys(logged.made)[0 if folder == "raw" else 5 :]
    assert list(logged.state.glob("raw/*.nmea.gz"))


def test_no_file_of_the_log_is_mapped_into_memory(tmp_path):
    """Touching a mapped page of a disk that has turned read-only is a fatal signal, not an error."""
    logged = Logged(tmp_path).run(10)
    assert logged.store.results.size and str(tmp_path) not in Path("/proc/self/maps").read_text()


def test_a_reader_is_not_misled_when_the_journal_starts_over_beneath_it(tmp_path, monkeypatch):
    logged, copy = Logged(tmp_path, max_mb=1000).run(60), shutil.copyfile

    def copy_then_checkpoint(source, target):
        copy(source, target)
        monkeypatch.setattr(shutil, "copyfile", copy)
        logged.store.results._segment._connection.execute("PRAGMA wal_checkpoint(RESTART)")
        logged.run(30)

    monkeypatch.setattr(shutil, "copyfile", copy_then_checkpoint)
    assert keys(stored(tmp_path)[0]) == keys(logged.made) and len(logged.made) == 45


def test_a_failed_sync_is_a_fault(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "fdatasync", fail)
    assert Logged(tmp_path).run(10).store.error == "input/output error"


def test_a_disk_filled_by_others_costs_old_files_but_not_all_history(tmp_path, monkeypatch):
    for _ in range(10):
        Logged(tmp_path).run(10).store.close()
    monkeypatch.setattr(shutil, "disk_usage", lambda path: namedtuple("Usage", "total free")(1e10, 0))
    monkeypatch.setattr(folder, "PROTECTED_BYTES", 50_000)
    folder.prune(tmp_path, 1e9, set())
    numbers = list(folder.numbered_files(tmp_path))
    assert 4 < len(numbers) < 12 and numbers == list(range(numbers[0], 21))


def test_a_stuck_disk_is_shown_and_never_holds_up_the_loop(tmp_path, monkeypatch):
    scene, unstuck = Logged(tmp_path / "scene").run(100), Event()
    monkeypatch.setattr(writer, "COMMIT_EVERY_S", 0.01)
    monkeypatch.setattr(writer, "SLOW_AFTER_S", 0.3)
    monkeypatch.setattr(os, "fdatasync", lambda descriptor: unstuck.wait())
    log = writer.Log(LogSettings(forecast_every_s=0), tmp_path, scene.engine, LiveReader(), "kalman")
    log.publish(scene.steps[0], 0.0)
    wait_for(lambda: "Slow card" in log.check(time.monotonic()).cost)
    for step in scene.steps[1:]:
        log.publish(step, 0.0)
    unstuck.set()
    wait_for(lambda: log.check(time.monotonic()).level == "ok")
    log.close()
    assert keys(stored(tmp_path)[0]) == keys(scene.made)
