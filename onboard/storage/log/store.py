"""Carries what is to be logged to the disk, whatever state that is in. It has no thread and no clock of its own."""

from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from threading import RLock
from typing import Generic, Protocol, TypeVar

from onboard.damage import DATABASE_DAMAGE
from onboard.durable import sync_folder
from onboard.errors import describe
from onboard.inputs.recording import Turn
from onboard.storage.log import folder
from onboard.storage.log.segments import Database, Recording, Results, fold_journal, journal_of

# Of each kind, held while the disk fails: about twenty minutes of a busy strait.
MOST_WAITING_BYTES = 8_000_000
ENTRY_OVERHEAD_BYTES = 300
SEGMENTS_UNDER_CAP = 32
LARGEST_SEGMENT_BYTES = 32_000_000
COMMITS_PER_PRUNING = 64
DISK_ERRORS = (OSError, *DATABASE_DAMAGE)

Entry = TypeVar("Entry", bound=Results | Turn)


class Segment(Protocol[Entry]):
    def write(self, batch: list[Entry], utc_offset_s: float) -> None: ...
    def sync(self) -> None: ...
    def size(self) -> int: ...
    def close(self) -> None: ...


class Series(Generic[Entry]):
    """One kind of file, and the entries that wait for it. Any thread may `add`; one thread does the rest."""

    def __init__(
        self, name: str, state: Path, pattern: str, begin: Callable[[Path, int], Segment[Entry]], lock: RLock
    ) -> None:
        self.name = name
        self.dropped = self.removed = 0
        self.number: int | None = None
        self.size = 0
        self._state, self._pattern, self._begin = state, pattern, begin
        self._segment: Segment[Entry] | None = None
        self._unsynced = False
        self._waiting: deque[tuple[Entry, int, int]] = deque()
        self._waiting_bytes = 0
        self._taken: deque[tuple[Entry, int, int]] = deque()
        self._lock = lock

    def add(self, entry: Entry, size: int, items: int) -> None:
        with self._lock:
            self._waiting.append((entry, size + ENTRY_OVERHEAD_BYTES, items))
            self._waiting_bytes += size + ENTRY_OVERHEAD_BYTES
            self._drop_oldest()

    def _drop_oldest(self) -> None:
        while self._waiting_bytes > MOST_WAITING_BYTES:
            _, size, items = self._waiting.popleft()
            self._waiting_bytes -= size
            self.dropped += items

    def take(self) -> None:
        """Set aside what the next `commit` is to write."""
        with self._lock:
            self._taken, self._waiting, self._waiting_bytes = self._waiting, deque(), 0

    def commit(self, utc_offset_s: float, sync: bool) -> None:
        """If this raises, the entries wait for the next try, which begins a new file."""
        taken = self._taken
        try:
            self._leave_if_removed()
            while taken:
                first, *others = (entry for entry, _, _ in taken)
                batch = [first, *takewhile(lambda entry: not entry.begins_file, others)]
                if first.begins_file:
                    self.close()
                segment = self._segment or self._open()
                segment.write(batch, utc_offset_s)
                self.size, self._unsynced = segment.size(), True
                for _ in batch:
                    taken.popleft()
            if sync:
                self._sync()
        except DISK_ERRORS:
            self._abandon()
            with self._lock:
                self._waiting.extendleft(reversed(taken))
                self._waiting_bytes += sum(size for _, size, _ in taken)
                self._drop_oldest()
            raise

    def _leave_if_removed(self) -> None:
        """Writes to a deleted file succeed, and are lost."""
        if self.number and not (self._state / self._pattern.format(self.number)).exists():
            self.removed += 1
            self._abandon()

    def _open(self) -> Segment[Entry]:
        home = (self._state / self._pattern).parent
        home.mkdir(parents=True, exist_ok=True)
        self.number = max(folder.numbered_files(self._state), default=0) + 1
        self._segment = self._begin(self._state, self.number)
        sync_folder(home)
        sync_folder(self._state)
        return self._segment

    def _sync(self) -> None:
        if self._segment and self._unsynced:
            self._segment.sync()
            self._unsynced = False

    def _abandon(self) -> None:
        """A file that never took a write is removed, or a full disk would collect one at every try."""
        number, unused = self.number, not self.size
        with suppress(*DISK_ERRORS):
            self.close()
        if unused and number is not None:
            with suppress(OSError):
                for path in folder.numbered_files(self._state).get(number, ()):
                    path.unlink()

    def close(self) -> None:
        segment = self._segment
        try:
            self._sync()
        finally:
            self._segment, self.number, self.size, self._unsynced = None, None, 0, False
            if segment:
                segment.close()


class Store:
    def __init__(self, state: Path, most_bytes: float) -> None:
        # A step's rows and its lines are added under this, so that they are written with the same offset to UTC.
        self.together = RLock()
        self.results: Series[Results] = Series("log rows", state, folder.DATABASES, Database, self.together)
        self.heard: Series[Turn] = Series("recorded lines", state, folder.RECORDINGS, Recording, self.together)
        self.error: str | None = None
        self._series = (self.results, self.heard)
        self._state = state
        self._segment_bytes = min(most_bytes / SEGMENTS_UNDER_CAP, LARGEST_SEGMENT_BYTES)
        # Files in use grow between prunings.
        self._most_bytes = most_bytes - 2 * self._segment_bytes
        self._utc_offset_s: float | None = None
        self._commits = self._failures = 0

    @property
    def losses(self) -> Counter[str]:
        counts = {f"{series.name} dropped": series.dropped for series in self._series}
        return +Counter({"failed log writes": self._failures, "log files removed while in use": self.removed, **counts})

    @property
    def removed(self) -> int:
        return sum(series.removed for series in self._series)

    def tidy(self) -> None:
        """Tidy up after a run that was cut short. Nothing depends on it: readers manage without."""
        with suppress(OSError):
            for database in folder.databases(self._state):
                with suppress(*DISK_ERRORS):
                    if journal_of(database).exists() and not folder.is_of_later_release(database):
                        fold_journal(database)

    def commit(self, utc_offset_s: float, sync: bool) -> None:
        errors = []

        def attempt(action: Callable[..., None], *arguments: object) -> None:
            try:
                action(*arguments)
            except DISK_ERRORS as error:
                errors.append(describe(error))

        # Within one file time never steps, whatever the clock does.
        stepped, self._utc_offset_s = utc_offset_s != self._utc_offset_s, utc_offset_s
        finished = stepped or sum(series.size for series in self._series) >= self._segment_bytes
        with self.together:
            for series in self._series:
                series.take()
        for series in self._series:
            if finished:
                attempt(series.close)
            attempt(series.commit, utc_offset_s, sync)
        if finished or errors or self._commits % COMMITS_PER_PRUNING == 0:
            attempt(self._prune)
        self._commits += 1
        self._failures += bool(errors)
        self.error = errors[0] if errors else None

    def _prune(self) -> None:
        self._state.mkdir(parents=True, exist_ok=True)
        folder.prune(self._state, self._most_bytes, {series.number for series in self._series if series.number})

    def close(self) -> None:
        for series in self._series:
            with suppress(*DISK_ERRORS):
                series.close()
