"""Which runtime `pip install .` asks for on each kind of Pi."""

import platform
import sys
import sysconfig
import zipfile
from importlib.metadata import PathDistribution

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

from flashing.shell import PROJECT


@pytest.mark.parametrize(
    ("machine", "bits", "runtime", "tag"),
    [
        ("aarch64", 64, "ai-edge-litert", None),
        ("aarch64", 32, "tflite-runtime", "linux_armv7l"),
        ("armv7l", 32, "tflite-runtime", None),
    ],
)
def test_a_pi_is_asked_for_a_runtime_that_exists_for_it(machine, bits, runtime, tag, tmp_path, monkeypatch):
    with monkeypatch.context() as pi:
        pi.setattr(platform, "machine", lambda: machine)
        pi.setattr(sys, "maxsize", 2 ** (bits - 1) - 1)
        (wheel,) = WheelBuilder(str(PROJECT)).build(directory=str(tmp_path), versions=["standard"])

    (info,) = (path for path in zipfile.Path(wheel).iterdir() if path.name.endswith(".dist-info"))
    needs = map(Requirement, PathDistribution(info).requires)
    asked = [need for need in needs if not need.marker or need.marker.evaluate({"platform_machine": machine})]
    assert {need.name for need in asked} & {"ai-edge-litert", "tflite-runtime"} == {runtime}
    assert all("2.0" in need.specifier for need in asked if need.name == "numpy") == (bits == 64)
    assert wheel.endswith(f"-cp311-abi3-{tag or sysconfig.get_platform().replace('-', '_')}.whl")
