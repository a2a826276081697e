"""Time `onboard replay`, with everything on: beside the obvious program, beside another checkout, and as work grows.

    python -m benchmarks.replay LOG... [--against CHECKOUT] [--only logs|fleet|formats|scaling|tenfold|start]

Run it from the top of the checkout, on an idle machine. The baseline needs the `train` extra. Each replay is the whole
command in a fresh process, and its CPU time includes that of any process that it starts. Those that are compared take
turns. "After start-up" is less the time of the same command on one minute of one ship.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

import numpy as np

from benchmarks import baseline

Result = TypeVar("Result")

REPEATS = 3
HERE = Path(__file__).parent.parent
REPORT_INTERVAL_S = 10.0
# Vessels under way, reports, and memory entries at the start. Each after the first has ten times as much of one.
SCENES = [(100, 60_000, 50_000), (100, 600_000, 50_000), (1000, 60_000, 50_000), (100, 60_000, 500_000)]


def in_fresh_process(function: Callable[..., Result], *arguments: object) -> Result:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


class Times(NamedTuple):
    wall_s: float
    cpu_s: float


@dataclass(frozen=True)
class Command:
    arguments: tuple[object, ...]
    checkout: Path = HERE
    on_one_core: bool = False

    def run(self) -> Times:
        """From start to exit."""
        cores = sorted(os.sched_getaffinity(0))[: 1 if self.on_one_core else 2]
        before, started_s = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", "from onboard.cli import main; main()", *map(str, self.arguments)],
            cwd=self.checkout,
            capture_output=True,
            check=self.arguments[0] != "status",
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
        )
        wall_s, after = time.perf_counter() - started_s, resource.getrusage(resource.RUSAGE_CHILDREN)
        if b"Kalman filter answers" in done.stderr:
            raise SystemExit("the bundled model did not load, so the times would not be the product's")
        return Times(wall_s, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def medians(commands: list[Command], repeats: int = REPEATS) -> list[Times]:
    runs = [[command.run() for command in commands] for _ in range(repeats)]
    return list(map(Times._make, np.median(runs, axis=0)))


class Bench(NamedTuple):
    logs: list[Path]
    against: Path | None
    scratch: Path

    @property
    def short_log(self) -> Path:
        return self.scratch / "short.nmea"

    def replay(self, log: Path, *options: object) -> Command:
        return Command(("replay", log, "--out", self.scratch / "replay.csv", *options))

    def start_up(self, replays: list[Command]) -> list[Times]:
        return medians([replace(each, arguments=("replay", self.short_log, *each.arguments[2:])) for each in replays])


def less(whole: Times, part: Times) -> Times:
    return Times._make(np.subtract(whole, part))


def table(*headings: str) -> None:
    print(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def name_of(log: Path) -> str:
    return log.name.split(".")[0]


def side_by_side(bench: Bench) -> None:
    network = in_fresh_process(baseline.untrained_network)
    table("Log", "Reports", "Program", "Whole command: wall, s", "CPU, s", "After start-up: wall, µs a report", "CPU")
    for log in bench.logs:
        baseline_s, reports, _ = in_fresh_process(baseline.run, log, bench.scratch / "baseline.csv", network)
        row(name_of(log), f"{reports:,}", "baseline", "", "", "", f"{baseline_s / reports * 1e6:.1f}")
        ours = bench.replay(log)
        replays = {"two cores": ours, "one core": replace(ours, on_one_core=True)}
        replays |= {str(bench.against): replace(ours, checkout=bench.against)} if bench.against else {}
        wholes, starts = medians([*replays.values()]), bench.start_up([*replays.values()])
        for label, whole, start_up in zip(replays, wholes, starts, strict=True):
            each_us = (f"{seconds / reports * 1e6:.1f}" for seconds in less(whole, start_up))
            row("", "", label, *(f"{seconds:.2f}" for seconds in whole), *each_us)


def fleet(bench: Bench) -> None:
    table("Log", "Plain: wall, s", "CPU, s", "`--own-ship all --profile harbour --alarms`: wall, s", "CPU, s")
    for log in bench.logs:
        options = "--own-ship", "all", "--profile", "harbour", "--alarms", bench.scratch / "alarms.csv"
        both = medians([bench.replay(log), bench.replay(log, *options)])
        row(name_of(log), *(f"{seconds:.2f}" for times in both for seconds in times))


def formats(bench: Bench) -> None:
    log = bench.logs[0]
    table(f"`--out` for {name_of(log)}, after start-up", "Wall, s", "CPU, s", "MB")
    for suffix in ("", ".csv", ".jsonl", ".geojson", ".gpx"):
        out = bench.scratch / f"replay{suffix}"
        replay = Command(("replay", log, *(("--out", out) if suffix else ())))
        start_up = bench.start_up([replay])[0]
        times = less(medians([replay])[0], start_up)
        size_mb = f"{out.stat().st_size / 1e6:.0f}" if suffix else ""
        row(suffix or "none", *(f"{seconds:.2f}" for seconds in times), size_mb)


def write_scene(log: Path, memory: Path, vessels: int, reports: int, entries: int) -> None:
    from benchmarks.busy_waters import Waters
    from onboard.waters.memory_file import save_routes
    from tests.traffic import START_S

    waters, second = Waters(vessels), -1
    save_routes(waters.routes(entries), memory)
    with log.open("wb") as file:
        for numbers in np.array_split(np.arange(reports), 20):
            for time_s, line in zip(*waters.sentences(numbers, REPORT_INTERVAL_S, START_S), strict=True):
                if int(time_s) > second:
                    second = int(time_s)
                    file.write(waters.own_sentence(second, START_S))
                file.write(line)


def scaling(bench: Bench) -> None:
    table("Vessels under way", "Reports", "Memory entries", "After start-up: wall, µs a report", "CPU")
    log, memory = bench.scratch / "scene.nmea", bench.scratch / "scene.npz"
    for scene in SCENES:
        write_scene(log, memory, *scene)
        replay = bench.replay(log, "--memory", memory)
        times = less(medians([replay], REPEATS if scene[1] < 100_000 else 1)[0], bench.start_up([replay])[0])
        row(*(f"{size:,}" for size in scene), *(f"{seconds / scene[1] * 1e6:.1f}" for seconds in times))


def tenfold(bench: Bench) -> None:
    from benchmarks.bus import FRAMES_A_SECOND, tenths
    from tests.traffic import START_S

    table("Feature", "Size", "After start-up: wall, s", "CPU, s")
    log, scratch = bench.scratch / "scene.nmea", bench.scratch

    def timed(feature: str, size: str, *options: object) -> None:
        replay = bench.replay(log, *options)
        row(feature, size, *(f"{seconds:.2f}" for seconds in less(replay.run(), bench.start_up([replay])[0])))

    for times in (1, 10):
        write_scene(log, scratch / "scene.npz", 100, reports := 10_000 * times, 1000)
        timed("`--branches`", f"{reports:,} reports", "--branches", scratch / "branches.csv")
        write_scene(log, scratch / "scene.npz", vessels := 100 * times, 20_000, 1000)
        timed("`--own-ship all`", f"{vessels:,} vessels", "--own-ship", "all", "--alarms", scratch / "alarms.csv")
        log.write_bytes(b"".join(map(b"".join, tenths("Yacht Devices", seconds := 30 * times, START_S))))
        timed("NMEA 2000", f"{seconds * FRAMES_A_SECOND:,} frames")


def start(bench: Bench) -> None:
    write_scene(bench.scratch / "scene.nmea", memory := bench.scratch / "full.npz", 100, 100, 500_000)
    short = bench.replay(bench.short_log)
    commands = {
        "`onboard --help`": Command(("--help",)),
        "`onboard status`": Command(("status", "--state", bench.scratch)),
        "`onboard replay` of one minute of one ship": short,
        **({f"the same in {bench.against}": replace(short, checkout=bench.against)} if bench.against else {}),
        "with a full `--memory`": bench.replay(bench.short_log, "--memory", memory),
        "`onboard demo`, with no page": Command(("demo",)),
    }
    table("Command, from start to exit", "Wall, s", "CPU, s")
    for label, times in zip(commands, medians([*commands.values()], 5), strict=True):
        row(label, *(f"{seconds:.2f}" for seconds in times))


PARTS = {
    "logs": side_by_side,
    "fleet": fleet,
    "formats": formats,
    "scaling": scaling,
    "tenfold": tenfold,
    "start": start,
}


def main() -> None:
    from tests.traffic import Vessel, log

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("logs", metavar="LOG", nargs="+", type=Path, help="timed by tag blocks or by RMC")
    parser.add_argument("--against", metavar="CHECKOUT", type=Path, help="of another commit, run in this environment")
    parser.add_argument("--only", choices=PARTS, action="append")
    arguments = parser.parse_args()
    if arguments.against and not (arguments.against / "onboard/__init__.py").is_file():
        parser.error(f"{arguments.against} is not a checkout of this project")
    with TemporaryDirectory() as scratch:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program has its bytecode
        os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", TF_CPP_MIN_LOG_LEVEL="3")
        bench = Bench([each.resolve() for each in arguments.logs], arguments.against, Path(scratch))
        bench.short_log.write_bytes(log([Vessel(211_000_001)], 60))
        for checkout in {HERE, arguments.against or HERE}:
            replace(bench.replay(bench.short_log), checkout=checkout).run()
        for name in arguments.only or PARTS:
            PARTS[name](bench)


if __name__ == "__main__":
    main()
