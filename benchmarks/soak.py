"""Runs the daemon's pipeline, log and saved learned through weeks of simulated time, and prints its size each day.

    python -m benchmarks.soak

Everything is the daemon's own code but the clock: two minutes of NMEA are one step and one commit.
It fails unless the caps are reached and the memory is flat from then on.
"""

import gc
import resource
import tempfile
import time
from pathlib import Path

import click
import numpy as np
import psutil

from benchmarks.busy_waters import Cruise, Waters
from onboard.config import Settings
from onboard.daemon.pipeline import Pipeline
from onboard.forecast.manifest import BUNDLED_MODEL
from onboard.forecast.model import load_model
from onboard.inputs.inbox import Chunk
from onboard.process import return_free_pages, return_large_blocks
from onboard.storage.learned_state import LearnedState
from onboard.storage.log.folder import numbered_files
from onboard.storage.log.store import Store
from onboard.storage.log.writer import LogSelector
from onboard.storage.settings import LogSettings
from onboard.waters.settings import MemorySettings
from tests.traffic import START_S

STEP_S = 120
CHUNK_S = 10
FLAT_WITHIN = 0.03
FULL_FROM = 0.9  # of the route memory, which leaves room for what it learns between two loads


def chunks_of(waters: Waters, interval_s: float, step: int) -> list[Chunk]:
    """A step's sentences, arriving in bursts that each begin with own ship's fix."""
    per_step = round(waters.vessels * STEP_S / interval_s)
    times_s, lines = waters.sentences(np.arange(step * per_step, (step + 1) * per_step), interval_s, START_S)
    bursts = {
        time_s: [waters.own_sentence(time_s, START_S)] for time_s in range(step * STEP_S, (step + 1) * STEP_S, CHUNK_S)
    }
    for time_s, line in zip(times_s, lines, strict=True):
        bursts[int(time_s // CHUNK_S * CHUNK_S)].append(line)
    return [Chunk(float(time_s), "receiver", b"".join(burst)) for time_s, burst in bursts.items()]


@click.command(help=__doc__)
@click.option("--days", default=30)
@click.option("--vessels", default=60, help="Under way at any time; each is replaced after two hours.")
@click.option("--interval", "interval_s", default=60.0, help="Seconds between one ship's reports.")
@click.option("--log-mb", default=40.0)
@click.option("--max-entries", default=MemorySettings().max_entries, help="A cruise fills only a small route memory.")
@click.option("--cruise", is_flag=True, help="Sail on through new waters, and come round to them again after 14 days.")
def main(days: int, vessels: int, interval_s: float, log_mb: float, max_entries: int, cruise: bool) -> None:
    return_large_blocks()
    settings = Settings(log=LogSettings(max_mb=log_mb), memory=MemorySettings(max_entries=max_entries))
    waters = (Cruise if cruise else Waters)(vessels)
    with tempfile.TemporaryDirectory() as folder:
        state = Path(folder)
        learned, store = LearnedState(state, settings.memory, "bundled"), Store(state, log_mb * 1e6)
        pipeline = Pipeline(settings, load_model(BUNDLED_MODEL), learned)
        selector = LogSelector(settings.log, store, pipeline.engine, pipeline.reader, "bundled")
        gc.freeze()
        print("day  resident MB (median)  objects    reports  vessels  route entries  log MB  oldest file  CPU s")
        sizes_mb, capped_day, process, steps_a_day = [], None, psutil.Process(), 86_400 // STEP_S
        for day in range(1, days + 1):
            began_s, samples = time.process_time(), []
            for step in range((day - 1) * steps_a_day, day * steps_a_day):
                now_s = (step + 1.0) * STEP_S
                pipeline.hear(chunks_of(waters, interval_s, step), now_s, selector.record, START_S)
                selector.note(pipeline.step())
                store.commit(START_S, sync=False)
                if saving := learned.save_if_due(now_s, pipeline.engine.observer):
                    saving.result()
                    return_free_pages()
                    samples.append(process.memory_info().rss / 1e6)
            health, files = pipeline.health([], store.losses, now_s), numbered_files(state)
            log_size_mb = sum(path.stat().st_size for paths in files.values() for path in paths) / 1e6
            sizes_mb.append(np.median(samples))
            print(
                f"{day:3} {sizes_mb[-1]:21.1f} {len(gc.get_objects()):8,} {health.reports:10,} {health.vessels:8,}"
                f" {health.memory_entries:14,} {log_size_mb:7.1f} {min(files):12} {time.process_time() - began_s:6.1f}",
                flush=True,
            )
            if health.losses or learned.checks() or log_size_mb > log_mb:
                raise click.ClickException(f"{health.losses} {learned.checks()} with a log of {log_size_mb} MB")
            if min(files) > 1 and health.memory_entries >= FULL_FROM * max_entries:
                capped_day = capped_day or day
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
        print(f"Peak {peak_mb:.0f} MB; forecasts {health.forecasts}")
        print(f"Rejections {health.rejections}")
    if not capped_day or days - capped_day < 6:
        raise click.ClickException("too short a run to judge: the caps were not reached six days before its end")
    early_mb, late_mb = np.mean(sizes_mb[capped_day:][:3]), np.mean(sizes_mb[-3:])
    print(f"By day {capped_day} the log was at its cap, and the route memory was full")
    print(f"{early_mb:.1f} MB in the next three days, {late_mb:.1f} in the last")
    if late_mb > early_mb * (1 + FLAT_WITHIN):
        raise click.ClickException("the memory is not flat")


if __name__ == "__main__":
    main()
