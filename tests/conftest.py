"""What every test shares: one thread a process, the real recordings, and the rule that nothing skips in CI."""

import os
from pathlib import Path

import pytest

# Set before numpy or TensorFlow loads. Tests run a process a core, where thread pools only contend.
for pool in ("OMP", "OPENBLAS", "MKL"):
    os.environ[f"{pool}_NUM_THREADS"] = "1"
os.environ.update(TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1", POLARS_MAX_THREADS="1")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")


@pytest.fixture(scope="session")
def shared():
    """The folder beside the checkout that holds the real recordings and the scorer."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the real AIS recordings in ../shared/data, which are not part of the project")
    return folder


def pytest_sessionstart():
    """A compiled module hides its source, so a test of an edited one would prove nothing."""
    for types in Path(__file__).parents[1].glob("onboard/**/*.pxd"):
        source, compiled = types.with_suffix(".py"), types.with_suffix(".abi3.so")
        if source.exists() and not (compiled.exists() and compiled.stat().st_mtime >= source.stat().st_mtime):
            raise pytest.UsageError(f"{source} must be compiled again: run python scripts/compile_modules.py")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that lacks its data or tool")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _fail_if_skipped((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _fail_if_skipped((yield), collector.config)


def _fail_if_skipped(report, config):
    if report.skipped and not hasattr(report, "wasxfail") and config.getoption("--no-skips"):
        _path, _line, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"--no-skips: {reason}"
    return report
