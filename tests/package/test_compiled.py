"""The compiled modules against their own source, run as plain Python."""

import shutil
import subprocess
import sys

import pytest

from flashing.shell import PROJECT
from onboard.scalar import NOT_COMPILED
from tests.package.installs import assert_forecasts_as_here, write_log


@pytest.fixture
def plain(tmp_path):
    shutil.copytree(PROJECT / "onboard", tmp_path / "plain/onboard", ignore=shutil.ignore_patterns("*.so"))
    return tmp_path / "plain"


def replay_in(folder, *arguments):
    """A numpy integer that overflows, as a C one would not, is an error."""
    command = [sys.executable, "-Werror::RuntimeWarning", "-c", "from onboard.cli import main; main()", "replay"]
    return subprocess.run([*command, *arguments], cwd=folder, capture_output=True, text=True, check=True)


def test_the_source_gives_the_same_forecasts_and_says_that_it_is_slow(shared, plain):
    log = write_log(shared, plain / "log.nmea")
    assert NOT_COMPILED in replay_in(plain, log, "--out", plain / "plain.csv").stderr
    assert_forecasts_as_here(log, plain / "plain.csv")


def test_the_source_gives_the_same_alarms(shared, plain):
    """By the Kalman filter, since a last bit can move an input of the network by a step of int8."""
    log = write_log(shared, plain / "log.nmea")
    watch = "--model", "kalman", "--own-ship", "all", "--profile", "offshore", "--until", "2013-07-31T08:45"
    replay_in(plain, log, *watch, "--alarms", plain / "plain.csv")
    assert NOT_COMPILED not in replay_in(PROJECT, log, *watch, "--alarms", plain / "compiled.csv").stderr
    alarms = (plain / "compiled.csv").read_text().splitlines()
    assert len(alarms) > 30
    assert alarms == (plain / "plain.csv").read_text().splitlines()
