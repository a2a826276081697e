"""The two kinds of file that the log is made of.

Each is written by one run only and never opened for writing again, so the damage that a power cut or a failing
card does stays in one file. What `write` was given survives the process; after `sync` it survives a power cut.
"""

import os
import sqlite3
import zlib
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from onboard.alarms.events import AlarmEvent
from onboard.damage import DATABASE_DAMAGE
from onboard.durable import Draft, replace_file
from onboard.forecast.scorecard import HorizonScore
from onboard.inputs.recording import RecordingText, Turn
from onboard.models.record import FORECAST
from onboard.storage.checkpoint import pack_checkpoint
from onboard.storage.log import rows
from onboard.storage.log.folder import CHECKPOINTS, DATABASES, RECORDINGS

# Every commit writes whole pages, so small ones wear the card least.
PAGE_BYTES = 1024
GZIP_WINDOW = 16 + zlib.MAX_WBITS


class Results(NamedTuple):
    """What one step gave that is to be stored, on the engine's clock."""

    time_s: float
    forecasts: bytes
    names: dict[int, str]
    alarms: list[AlarmEvent]
    model: str
    scores: list[HorizonScore]
    begins_file: bool = False


def journal_of(database: Path) -> Path:
    return database.with_name(f"{database.name}-wal")


def _connect(database: Path) -> sqlite3.Connection:
    """Exclusively, since sharing needs a memory-mapped file: on a failing card, touching that kills the process."""
    connection = sqlite3.connect(database, timeout=0)
    connection.execute("PRAGMA locking_mode=EXCLUSIVE")
    return connection


def fold_journal(database: Path) -> None:
    """Move what a killed run left in the write-ahead file into its database, which can then be copied alone."""
    with closing(_connect(database)) as connection:
        connection.execute("PRAGMA wal_checkpoint")


class Database:
    def __init__(self, state: Path, number: int) -> None:
        path = state / DATABASES.format(number)
        # Built under another name, so that a reader never meets half a schema.
        with Draft(path) as draft, closing(_connect(draft.path)) as blank:
            blank.executescript(
                f"PRAGMA page_size={PAGE_BYTES}; PRAGMA journal_mode=OFF; BEGIN; {rows.SCHEMA}"
                f"PRAGMA user_version={rows.FORMAT_VERSION}; PRAGMA application_id={rows.APPLICATION_ID};"
                "COMMIT; PRAGMA journal_mode=WAL;"
            )
        self._path = path
        self._names: dict[int, str] = {}
        self._connection = _connect(path)
        try:
            self._connection.executescript("PRAGMA synchronous=NORMAL; SELECT * FROM names;")
            self._journal = journal_of(path).open("rb", buffering=0)
        except (OSError, *DATABASE_DAMAGE):
            self._connection.close()
            raise

    def write(self, batch: list[Results], utc_offset_s: float) -> None:
        forecasts = np.frombuffer(b"".join(results.forecasts for results in batch), FORECAST)
        names = {mmsi: name for each in batch for mmsi, name in each.names.items() if self._names.get(mmsi) != name}
        with self._connection:
            self._insert("forecasts", rows.forecast_rows(forecasts, utc_offset_s))
            self._insert("names", names.items())
            self._insert("alarms", (rows.alarm_row(event, utc_offset_s) for each in batch for event in each.alarms))
            for each in batch:
                self._insert(
                    "scorecard", (rows.score_row(each.time_s, each.model, score, utc_offset_s) for score in each.scores)
                )
        self._names |= names

    def _insert(self, table: str, new_rows: Iterable[rows.Row]) -> None:
        if listed := list(new_rows):
            self._connection.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(listed[0]))})", listed)

    def sync(self) -> None:
        os.fdatasync(self._journal.fileno())

    def size(self) -> int:
        """Raises OSError if the file has gone: writes to a deleted file succeed, and are lost."""
        return self._path.stat().st_size + journal_of(self._path).stat().st_size

    def close(self) -> None:
        self._journal.close()
        self._connection.close()


class Recording:
    """All that was heard and told. After each write it is a complete gzip file."""

    def __init__(self, state: Path, number: int) -> None:
        self._path = path = state / RECORDINGS.format(number)
        self._checkpoint_path = state / CHECKPOINTS.format(number)
        self._file = path.open("xb", buffering=0)
        self._deflate = zlib.compressobj(9, wbits=GZIP_WINDOW, strategy=zlib.Z_FILTERED)  # for text that is part noise
        self._text = RecordingText()
        self._end = 0

    def write(self, batch: list[Turn], utc_offset_s: float) -> None:
        for turn in batch:
            if turn.checkpoint:
                replace_file(self._checkpoint_path, pack_checkpoint(turn.checkpoint))
        body = self._deflate.compress(self._text.of(batch, utc_offset_s)) + self._deflate.flush(zlib.Z_SYNC_FLUSH)
        # The ending is overwritten by the next write, so one stream keeps its dictionary and stays small.
        remaining = memoryview(body + self._deflate.copy().flush())
        self._file.seek(self._end)
        while remaining:
            remaining = remaining[self._file.write(remaining) :]
        self._end += len(body)

    def sync(self) -> None:
        os.fdatasync(self._file.fileno())

    def size(self) -> int:
        return self._path.stat().st_size

    def close(self) -> None:
        self._file.close()
