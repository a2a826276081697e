"""Compile each module of `onboard` that has a .pxd file beside it, with Cython, and put the results beside the sources.

    python scripts/compile_modules.py

`pip install` does the same, through wheel_hook.py. Only what has changed is compiled again.
"""

import os
import shlex
import shutil
import sys
import sysconfig
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from Cython.Build import cythonize
from filelock import FileLock
from setuptools import Distribution, Extension
from setuptools.errors import CCompilerError, PlatformError

PROJECT = Path(__file__).resolve().parent.parent
SHARED = "onboard._cython"  # what Cython would otherwise repeat in each module
OLDEST_GLIBC = "2.28"
NO_COMPILER = "ais-onboard needs a C compiler and Python's headers. On Debian: sudo apt install gcc python3-dev"

# The types are in the .pxd files. As in numpy, dividing by zero raises nothing.
# Indexes are checked, unless a module says otherwise at its top.
DIRECTIVES = {
    **dict.fromkeys(("infer_types", "cdivision", "cpow"), True),
    **dict.fromkeys(("annotation_typing", "wraparound", "initializedcheck"), False),
}
# One build serves Python 3.11 and later. Cython's own complex numbers are faster than C's.
MACROS = [("Py_LIMITED_API", "0x030B0000"), ("CYTHON_CCOMPLEX", "0")]
# Without fused multiplications, ARM rounds as x86 does. Pairing up the parts of complex numbers only slows them.
FLAGS = ["-O3", "-g0", "-w", "-ffp-contract=off", "-fno-tree-slp-vectorize", "-fno-math-errno", "-fno-trapping-math"]


def compile_modules(machine: str | None = None) -> dict[Path, Path]:
    """Each compiled file, and its place in the project. With `machine`, they are for Linux on that processor."""
    if not Path(sysconfig.get_path("include"), "Python.h").is_file():
        raise SystemExit(NO_COMPILER)
    folder = Path("build", machine or sysconfig.get_platform())
    with chdir(PROJECT), FileLock("build/lock"), patch.dict(os.environ, _cross(machine, folder) if machine else {}):
        build = Distribution({"ext_modules": _translated(), "packages": []}).get_command_obj("build_ext")
        build.build_lib, build.build_temp, build.parallel = str(folder), str(folder / "objects"), True
        build.ensure_finalized()
        try:
            build.run()
        except (CCompilerError, PlatformError) as error:
            raise SystemExit(f"{error}\n{NO_COMPILER}") from error
        return {PROJECT / path: Path(path).relative_to(folder) for path in build.get_outputs()}


def put_beside_sources(compiled: dict[Path, Path]) -> None:
    for earlier in [*PROJECT.glob("onboard/**/*.so"), *PROJECT.glob("onboard/**/*.pyd")]:
        earlier.unlink()  # a program that is running keeps the file that it loaded
    for path, place in compiled.items():
        shutil.copy(path, PROJECT / place)


def _translated() -> list[Extension]:
    typed = (path.with_suffix(".py") for path in sorted(Path("onboard").rglob("*.pxd")))
    sources = {".".join(path.with_suffix("").parts): path for path in typed if path.exists()}
    extensions = [
        Extension(name, [str(path)], define_macros=MACROS, extra_compile_args=FLAGS, py_limited_api=True)
        for name, path in {**sources, SHARED: Path("onboard/_cython.c")}.items()
    ]
    return cythonize(
        extensions, build_dir="build/c", shared_utility_qualified_name=SHARED, compiler_directives=DIRECTIVES
    )


def _cross(machine: str, folder: Path) -> dict[str, str]:
    """Zig's C compiler builds for any processor. Python's headers are alike for all the 64-bit ones that we serve."""
    # Debian picks one header by the processor's name, so the other's name must lead to it as well.
    headers, here = folder / "include", Path("/usr/include", sysconfig.get_config_var("MULTIARCH") or "")
    there = headers / f"{machine}-linux-gnu/python{sysconfig.get_python_version()}"
    there.mkdir(parents=True, exist_ok=True)
    (there / "pyconfig.h").write_text(f'#include "{here / there.name / "pyconfig.h"}"\n')
    zig = shlex.join([sys.executable, "-m", "ziglang", "cc", "-target", f"{machine}-linux-gnu.{OLDEST_GLIBC}"])
    return {"CC": zig, "LDSHARED": f"{zig} -shared -s", "CFLAGS": f"-fwrapv -I{headers}", "LDFLAGS": ""}


if __name__ == "__main__":
    put_beside_sources(compile_modules())
