"""The on-board install as users make it: in a new environment, away from the checkout."""

import re
import subprocess
import tomllib

import polars as pl
import pytest
from packaging.requirements import Requirement
from polars.testing import assert_frame_equal

from flashing.shell import PROJECT, run
from tests.package.installs import assert_forecasts_as_here, build_wheel, make_venv, pip, write_log

LOCKED = ("--constraint", PROJECT / "requirements-board.lock")


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.mark.parametrize("python", ["3.11", "3.13"])
def test_the_demo_runs_from_a_wheel_and_from_a_git_url_without_tensorflow(python, shared, tmp_path):
    if not (PROJECT / ".git").exists():
        pytest.skip("needs the project as a git checkout")
    venv = make_venv(python, tmp_path / "venv")
    wheel = build_wheel(tmp_path / "dist")
    for source in (wheel, f"git+{PROJECT.as_uri()}"):
        pip(venv, "install", "--no-compile", *LOCKED, source)

        run(venv / "onboard", "demo", "--out", "demo.csv")
        sources = re.findall(r",(gru|kalman),", (tmp_path / "demo.csv").read_text())
        assert sources.count("gru") > len(sources) / 2 > 1000
        installed = {path.name for path in venv.parent.glob("lib/*/site-packages/*")}
        assert "onboard" in installed
        assert not installed & {"tensorflow", "keras", "polars"}

        training = subprocess.run(
            [venv / "train_host", "fit", "demo.csv", "--out", "x"], capture_output=True, text=True
        )
        assert training.returncode != 0
        assert "[train]" in training.stderr
        assert "Traceback" not in training.stderr

        (tmp_path / "demo.csv").unlink()
        pip(venv, "uninstall", "--yes", "ais-onboard")
    if python == "3.13":  # in this environment, since filling another would take longer than the checks
        check_that_tables_need_their_extra_and_no_tensorflow(venv, wheel, shared / "data/train/solent.csv")


def check_that_tables_need_their_extra_and_no_tensorflow(venv, wheel, table):
    pip(venv, "install", "--no-compile", *LOCKED, wheel)
    refused = subprocess.run([venv / "onboard", "replay", table], capture_output=True, text=True)
    assert refused.returncode == 1
    assert re.fullmatch(r"Error: .*solent.csv is a table.*pip install '.\[tables]'\n", refused.stderr)

    pip(venv, "install", "--no-compile", "--constraint", PROJECT / "requirements.lock", f"{wheel}[tables]")
    installed = {path.name for path in venv.parent.glob("lib/*/site-packages/*")}
    assert not installed & {"tensorflow", "keras", "pandas", "pyarrow"}
    assert list(venv.parent.glob("lib/*/site-packages/onboard/py.typed"))
    run(venv / "onboard", "replay", table, "--out", "replayed.csv")
    run(venv / "python", PROJECT / "tests/package/predicting.py", table, "predicted.parquet")
    predicted, replayed = pl.read_parquet("predicted.parquet"), pl.read_csv("replayed.csv", try_parse_dates=True)
    assert len(predicted) > 90_000
    assert_frame_equal(predicted, replayed, check_dtypes=False, check_exact=True)


def test_the_bundled_model_forecasts_alike_under_litert_and_tflite_runtime(shared, tmp_path):
    """The packages of a 32-bit Pi, with numpy 1."""
    venv = make_venv("3.11", tmp_path / "venv")
    needed = [name for name in _requirements() if name not in ("ai-edge-litert", "numpy")]
    pip(venv, "install", "--no-compile", "--no-deps", build_wheel(tmp_path / "dist"))
    pip(venv, "install", "--no-compile", "--only-binary=:all:", "tflite-runtime==2.14.0", "numpy==1.26.4", *needed)
    assert not list(venv.parent.glob("lib/*/site-packages/ai_edge_litert"))

    log = write_log(shared, tmp_path / "log.nmea")
    run(venv / "onboard", "replay", log, "--out", "theirs.csv")
    assert_forecasts_as_here(log, tmp_path / "theirs.csv")


def _requirements():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    return [Requirement(line).name for line in project["dependencies"]]
