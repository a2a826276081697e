"""Run by `pip install .` as it builds the wheel: compiles the modules, and says which machines the wheel suits.

With ONBOARD_MACHINE set to aarch64 or x86_64, the wheel is for Linux on that processor, whatever this one is.
"""

import os
import platform
import re
import sys
import sysconfig
from pathlib import Path
from runpy import run_path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Wheel(BuildHookInterface):
    def dependencies(self) -> list[str]:
        return ["ziglang==0.17.*"] if os.environ.get("ONBOARD_MACHINE") else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        compiler, machine = run_path(str(Path(self.root, "scripts/compile_modules.py"))), os.getenv("ONBOARD_MACHINE")
        compiled = compiler["compile_modules"](machine)
        if version == "editable":
            compiler["put_beside_sources"](compiled)
        else:
            build_data["force_include"].update({str(path): str(place) for path, place in compiled.items()})
        system = f"linux_{machine}" if machine else self._this_system()
        build_data.update(pure_python=False, tag=f"cp311-abi3-{system}")

    def _this_system(self) -> str:
        """A Pi 4 or 5 boots 32-bit Pi OS with a 64-bit kernel, and Python then calls the machine aarch64.

        No marker can ask for the size of a pointer, so pip would look for 64-bit packages. Here the markers that mean
        32-bit ARM take the name that it will find.
        """
        machine = platform.machine()
        if machine in ("aarch64", "armv8l") and sys.maxsize < 2**32:
            needs = self.metadata.core.dependencies
            needs[:] = [need.replace("armv7l", machine) for need in needs]
            return "linux_armv7l"
        return re.sub(r"\W", "_", sysconfig.get_platform())
