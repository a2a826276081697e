"""Gather the installer and every wheel that a Pi needs, at the locked versions, for installing with no network."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from packaging.requirements import Requirement

from flashing.shell import DEFAULT_BUNDLE, PROJECT, exit_after, run
from onboard.errors import UserError

# Pi OS Bookworm has Python 3.11 and glibc 2.36; Trixie has 3.13 and a newer one.
PYTHONS = ("3.11", "3.13")
GLIBC_MINORS = range(17, 37)

LAUNCHER = """#!/bin/sh
# Install, upgrade or remove ais-onboard. See --help.
bundle=$(dirname "$(readlink -f "$0")")
PYTHONPATH=$bundle$(printf ':%s' "$bundle"/tools/*.whl) exec python3 -B -P -m flashing.install "$@"
"""


def locked_for(machine: str, python: str) -> list[str]:
    """The on-board pins that apply there. pip would judge their markers by the machine that it runs on."""
    there = {
        "sys_platform": "linux",
        "platform_system": "Linux",
        "platform_machine": machine,
        "python_version": python,
        "python_full_version": f"{python}.0",
    }
    lines = (PROJECT / "requirements-board.lock").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    return [f"{pin.name}{pin.specifier}" for pin in pins if not pin.marker or pin.marker.evaluate(there)]


def build(out: Path, machine: str = "aarch64", pythons: tuple[str, ...] = PYTHONS) -> None:
    if out.exists() and not ((out / "wheels").is_dir() and (out / "install").is_file()):
        raise UserError(f"{out} exists and is not a bundle")
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as work:
        bundle = Path(work, "bundle")
        for folder in ("flashing", "firmware_config", "systemd"):
            shutil.copytree(PROJECT / folder, bundle / folder, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(PROJECT / "LICENSE", bundle)
        shutil.copy(PROJECT / "docs/install.md", bundle)
        (bundle / "install").write_text(LAUNCHER)
        (bundle / "install").chmod(0o755)

        # The installer imports these two wheels as they are.
        tools = bundle / "tools"
        run("env", f"ONBOARD_MACHINE={machine}", *_pip("wheel"), "--wheel-dir", tools, PROJECT)
        (product,) = tools.iterdir()
        run(*_pip("download"), "--dest", tools, "--constraint", PROJECT / "requirements.lock", "installer")

        platforms = [f"--platform=manylinux_2_{minor}_{machine}" for minor in reversed(GLIBC_MINORS)]
        platforms.append(f"--platform=manylinux2014_{machine}")
        for python in pythons:
            wheels = bundle / "wheels" / f"{machine}-{python}"
            wanted = ["--only-binary=:all:", f"--python-version={python}", *platforms, *locked_for(machine, python)]
            run(*_pip("download"), "--dest", wheels, *wanted)
            shutil.copy(product, wheels)

        if out.exists():
            out.rename(Path(work, "old"))
        bundle.rename(out)


def _pip(command: str) -> list[str]:
    return [sys.executable, "-m", "pip", command, "--quiet", "--disable-pip-version-check", "--no-deps"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/build-bundle", description=__doc__)
    parser.add_argument("--out", type=Path, default=DEFAULT_BUNDLE, help="the folder to make (default: %(default)s)")
    parser.add_argument("--machine", choices=("aarch64", "x86_64"), default="aarch64")
    parser.add_argument("--python", choices=("3.11", "3.12", "3.13"), action="append", help="default: 3.11 and 3.13")
    options = parser.parse_args()
    build(options.out, options.machine, tuple(options.python or PYTHONS))
    print(f"Wrote {options.out}. Copy the folder to the Pi and run: sudo sh {options.out.name}/install")


if __name__ == "__main__":
    exit_after(main)
