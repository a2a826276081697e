"""What the on-board package may import."""

import ast
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from flashing.shell import PROJECT

HOST_ONLY = {"train_host", "flashing", "tensorflow", "keras", "distributed"}


def names_imported(path):
    """Every dotted name in an import statement, those inside functions included."""
    names = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return names


def distributions_imported(paths):
    names = {name.partition(".")[0] for path in paths for name in names_imported(path)}
    providers = packages_distributions() | {"backports": ["backports.zstd"]}  # a namespace that several share
    return {canonicalize_name(providers.get(name, [name])[0]) for name in names - sys.stdlib_module_names - {"onboard"}}


def test_onboard_imports_exactly_its_declared_dependencies():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    always, for_tables = (
        {canonicalize_name(Requirement(line).name) for line in lines}
        for lines in (project["dependencies"], project["optional-dependencies"]["tables"])
    )
    paths = set((PROJECT / "onboard").rglob("*.py"))
    of_tables = {path for path in paths if "tables" in path.relative_to(PROJECT).with_suffix("").parts}
    assert distributions_imported(paths - of_tables) == always
    assert distributions_imported(of_tables) - always <= for_tables


# In the order of the flow of data. Each may import only those before it.
LAYERS = [
    *[
        "errors",
        "geo",
        "scalar",
        "records",
        "lasting",
        "section",
        "settings_file",
        "health",
        "damage",
        "durable",
        "quiet",
        "process",
        "errand",
        "messages",
    ],
    *["clock", "nmea", "nmea2000", "signalk", "inputs", "tracking", "waters", "models", "forecast"],
    *["collision", "alarms", "engine", "storage", "wifi", "outputs", "transfer", "page", "config", "assembly"],
    *["demo", "replay", "review", "daemon", "cli", "__init__"],
]


def test_each_part_of_onboard_imports_only_those_before_it():
    upward = []
    for path in (PROJECT / "onboard").rglob("*.py"):
        layer = path.relative_to(PROJECT).parts[1].removesuffix(".py")
        used = {name.split(".")[1] for name in names_imported(path) if name.startswith("onboard.")}
        upward += [
            f"{path.name} in {layer} imports {other}" for other in used if LAYERS.index(other) > LAYERS.index(layer)
        ]
    assert upward == []


@pytest.mark.parametrize("package", ["onboard", "train_host"])
def test_no_modules_import_in_a_circle(package):
    paths = {
        ".".join(path.relative_to(PROJECT).with_suffix("").parts): path for path in (PROJECT / package).rglob("*.py")
    }
    imports = {module: names_imported(path) & paths.keys() for module, path in paths.items()}
    assert len(list(TopologicalSorter(imports).static_order())) == len(paths)
