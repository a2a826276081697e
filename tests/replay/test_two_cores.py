"""A replay with its forecaster in a second process."""

import multiprocessing
import os
import signal
import subprocess
import sys
from math import inf
from pathlib import Path

import psutil
import pytest

from onboard.demo import RECORDING, ROUTES
from onboard.errors import UserError
from onboard.inputs import files
from onboard.replay import player
from onboard.replay.worker import Worker
from tests.replay.scenes import busy, csv_rows, run_onboard

OUTPUTS = ("out", "branches", "alarms")


@pytest.mark.parametrize("answered", [None, -1, inf], ids=["as it comes", "always behind", "never behind"])
def test_every_file_and_the_summary_are_those_of_one_core(tmp_path, monkeypatch, capsys, answered):
    """The routes settle, other routes are given, the clock goes back, and there are more batches than go ahead."""
    if answered is not None:
        monkeypatch.setattr(Worker, "answered", property(lambda _: answered, lambda *_: None), raising=False)
    (tmp_path / "earlier.nmea").write_bytes(busy(1))
    monkeypatch.setattr(files, "BATCH_BYTES", 1 << 16)
    results, forks = [], []
    for has_second_core in (False, True):
        monkeypatch.setattr(player, "has_second_core", lambda has=has_second_core: has)
        options = [part for name in OUTPUTS for part in (f"--{name}", tmp_path / f"{name}.csv")]
        before_s = os.times().children_user
        assert run_onboard("replay", tmp_path / "earlier.nmea", RECORDING, "--memory", ROUTES, *options) == 0
        forks.append(os.times().children_user > before_s)
        results.append([capsys.readouterr(), *((tmp_path / f"{name}.csv").read_bytes() for name in OUTPUTS)])
    assert forks == [False, True]
    assert results[0] == results[1]
    assert "the clock went back" in results[0][0].out
    assert any(row["support"] != "0" for row in csv_rows(tmp_path / "out.csv"))
    assert csv_rows(tmp_path / "alarms.csv")
    assert not multiprocessing.active_children()


def test_a_worker_keeps_its_own_state_and_answers_more_than_a_pipe_holds():
    seen = []

    def answer(request):
        kept, data = request
        kept.append(len(data))
        return data[::-1]

    worker, requests = Worker(answer, lambda: seen, kept=[seen]), [os.urandom(size) for size in (1 << 21, 1, 1 << 22)]
    for data in requests:
        worker.ask((seen, data))
    assert [worker.reply() for _ in requests[:2]] == [data[::-1] for data in requests[:2]]
    assert worker.close() == [len(data) for data in requests]
    assert seen == []


def test_a_worker_that_dies_is_an_error_and_no_wait():
    worker = Worker(lambda status: os._exit(status), lambda: "alive", kept=[])
    worker.ask(3)
    with pytest.raises(UserError, match="ended early, with status 3"):
        worker.reply()
    assert worker.close() is None


@pytest.fixture
def under_way(shared, tmp_path):
    """A long replay that has written some forecasts, and its second process."""
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two cores")
    (tmp_path / "out.csv").write_text("earlier")
    command = [Path(sys.executable).with_name("onboard"), "replay", shared / "data/validate/new_york_week.nmea.gz"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--out", "out.csv"], cwd=tmp_path, start_new_session=True, **pipes) as replay:
        try:
            replay.stdout.readline()
            (copy,) = psutil.Process(replay.pid).children()
            yield replay, copy
        finally:
            replay.kill()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_both_keeps_the_forecasts_so_far_and_their_scorecard(under_way, tmp_path, stop):
    replay, copy = under_way
    os.killpg(replay.pid, stop)
    summary, notices = replay.communicate()
    assert replay.returncode == 130
    assert "Traceback" not in notices
    assert "in ellipse" in summary
    assert csv_rows(tmp_path / "out.unfinished.csv")
    assert not copy.is_running()


def test_if_the_copy_is_killed_the_earlier_file_stays(under_way, tmp_path):
    replay, copy = under_way
    copy.kill()
    assert replay.communicate()[1] == "Error: the process that shares the work ended early, with status -9\n"
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "earlier")]


def test_the_copy_ends_with_a_replay_that_is_killed(under_way):
    replay, _ = under_way
    replay.kill()
    assert replay.communicate(timeout=60)[1] == ""  # the copy has the same pipes, so they end when it does
