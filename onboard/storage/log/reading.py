"""Reads the log, while the daemon runs or after it has died. It needs no right to write, and passes over damage."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

from onboard.damage import DATABASE_DAMAGE
from onboard.errors import UserError, describe
from onboard.models.record import Forecasts
from onboard.storage.log import folder, rows
from onboard.storage.log.segments import journal_of

JOURNAL_HEADER_BYTES = 32
# A read that meets a damaged page is halved until little is lost with it.
ROWS_A_READ = 4096
FEWEST_ROWS_A_READ = 8
MOST_ROWS_A_BYTE = 1 / 8


@dataclass(frozen=True)
class Selection:
    since_s: float = -inf
    until_s: float = inf
    vessels: tuple[int, ...] = ()

    def condition(self, *mmsi_columns: str) -> str:
        listed = ",".join(str(int(mmsi)) for mmsi in self.vessels)
        vessel = " OR ".join(f"{column} IN ({listed})" for column in mmsi_columns) if listed else "1"
        is_timed = (self.since_s, self.until_s) != (-inf, inf)
        return f"({vessel})" + " AND time >= :since_s AND time < :until_s" * is_timed


@contextmanager
def _open(database: Path) -> Iterator[sqlite3.Connection]:
    """A file with a journal is the daemon's, or was until it died, so that one is read from a copy."""
    with TemporaryDirectory() as scratch:
        copy = Path(scratch) / database.name
        uri = copy.as_uri() if _copy_unfinished(database, copy) else f"{database.absolute().as_uri()}?immutable=1"
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            yield connection


def _copy_unfinished(database: Path, copy: Path) -> bool:
    """Until a journal starts over, with a new header, it holds every page that is changing in its database."""
    try:
        with journal_of(database).open("rb", buffering=0) as journal:
            while True:
                header = os.pread(journal.fileno(), JOURNAL_HEADER_BYTES, 0)
                shutil.copyfile(database, copy)
                journal.seek(0)
                journal_of(copy).write_bytes(journal.readall())
                if os.pread(journal.fileno(), JOURNAL_HEADER_BYTES, 0) == header:
                    return True
    except FileNotFoundError:
        return False


class LogReader:
    """Oldest file first. `problems` says what had to be left out."""

    def __init__(self, state: Path) -> None:
        self.problems: dict[Path, str] = {}
        try:
            self._paths = folder.databases(state)
        except OSError as error:
            raise UserError(f"cannot read the log in {state}: {describe(error)}") from error
        if not self._paths:
            raise UserError(f"there is no log in {state}; --state is the folder that `onboard run` was given")

    def forecasts(self, selection: Selection) -> Iterator[tuple[Forecasts, list[str]]]:
        """Batches of forecasts with UTC times, and a ship's name for each."""
        for path, connection in self._connections():
            names = None
            for found in self._scan(path, connection, "forecasts", selection.condition("mmsi"), selection):
                intact = [row for row in found if rows.is_intact(row)]
                if len(intact) < len(found):
                    self._note_damage(path)
                if intact:
                    if names is None:
                        parts = self._scan(path, connection, "names", "1", selection)
                        names = {mmsi: str(name) for part in parts for mmsi, name in part}
                    yield rows.forecasts_from(intact), [names.get(row[1], "") for row in intact]

    def alarms(self, selection: Selection) -> Iterator[rows.Row]:
        for path, connection in self._connections():
            for found in self._scan(path, connection, "alarms", selection.condition("mmsi", "other_mmsi"), selection):
                # Format 1 lacks the last columns.
                yield from (row + (None,) * (len(rows.ALARM_COLUMNS) - len(row)) for row in found)

    def scores(self, selection: Selection) -> Iterator[rows.Row]:
        for path, connection in self._connections():
            for found in self._scan(path, connection, "scorecard", selection.condition(), selection):
                yield from found

    def _connections(self) -> Iterator[tuple[Path, sqlite3.Connection]]:
        for path in self._paths:
            try:
                with _open(path) as connection:
                    connection.text_factory = lambda text: text.decode(errors="replace")
                    connection.execute("PRAGMA writable_schema=ON")  # lets a file that is cut short be read
                    connection.execute("SELECT 1 FROM sqlite_master LIMIT 0")  # fails if the list of tables is ruined
                    [(application,)] = connection.execute("PRAGMA application_id")
                    [(version,)] = connection.execute("PRAGMA user_version")
                    if application != rows.APPLICATION_ID:
                        self.problems[path] = f"{path} is not a log file, and was left out"
                    elif not 1 <= version <= rows.FORMAT_VERSION:
                        self.problems[path] = (
                            f"{path} has log format {version}; this release reads {rows.FORMAT_VERSION}"
                        )
                    else:
                        yield path, connection
            except (*DATABASE_DAMAGE, OSError) as error:
                if path.exists():  # or else it has just been rotated out
                    self.problems[path] = f"{path} cannot be read ({describe(error)}), and was left out"

    def _scan(
        self, path: Path, connection: sqlite3.Connection, table: str, condition: str, selection: Selection
    ) -> Iterator[list[rows.Row]]:
        query = f"SELECT * FROM {table} WHERE rowid >= :start AND rowid < :end AND {condition}"
        times = {"since_s": selection.since_s, "until_s": selection.until_s}

        def read(start: int, count: int) -> list[rows.Row]:
            try:
                return connection.execute(query, {"start": start, "end": start + count, **times}).fetchall()
            except DATABASE_DAMAGE:
                self._note_damage(path)
                half = count // 2
                return read(start, half) + read(start + half, half) if half >= FEWEST_ROWS_A_READ else []

        try:
            [(count, last)] = connection.execute(f"SELECT count(*), ifnull(max(rowid), 0) FROM {table}")
            if count != last:  # rows are numbered without gaps
                self._note_damage(path)
                last = max(count, last)
        except DATABASE_DAMAGE:
            self._note_damage(path)
            last = inf
        # Whatever a damaged file claims, it holds no more rows than fit in it.
        [(size,)] = connection.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        for start in range(1, int(min(last, size * MOST_ROWS_A_BYTE)) + 1, ROWS_A_READ):
            yield read(start, ROWS_A_READ)

    def _note_damage(self, path: Path) -> None:
        self.problems[path] = f"{path} is damaged; the rows that could not be read were left out"
