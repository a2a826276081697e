"""The boat's own raster charts, in MBTiles files. One thread reads them, and any may ask for `checks`."""

import html
import re
import sqlite3
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from onboard.damage import DATABASE_DAMAGE
from onboard.errors import describe
from onboard.health import Check

MOST_CHARTS = 100
DEEPEST_ZOOM = 24
# A tile is blown up to 64 times its size at most. Past that, the coastline says more.
MOST_OVERZOOM = 6
LARGEST_TILE_BYTES = 4_000_000
LONGEST_QUERY_S = 2.0
NOT_DRAWN = "A chart is not drawn: alarms are not affected"
IMAGE_TYPES = {rb"\x89PNG": "image/png", rb"\xff\xd8\xff": "image/jpeg", rb"(?s)RIFF.{4}WEBP": "image/webp"}
# Vector tiles are protocol buffers that begin with a layer, and are nearly always under gzip.
VECTOR_STARTS = (b"\x1f\x8b", b"\x1a")
_AT = "FROM tiles WHERE zoom_level = ? AND tile_column = ? AND tile_row = ?"

Tile = tuple[int, int, int]  # zoom, column and row, with rows counted from the north as on the web


class Chart:
    """Damage costs the tiles that it touches, and is named in `check`."""

    def __init__(self, path: Path) -> None:
        self.check = Check("charts", "ok", path.name)
        self._path = path
        self._database: sqlite3.Connection | None = None
        self._deadline_s = time.monotonic() + LONGEST_QUERY_S
        try:
            self._open()
        except (OSError, ValueError) as error:
            self._complain(describe(error))
            self.close()

    @property
    def is_open(self) -> bool:
        return self._database is not None

    def has(self, tile: Tile) -> bool:
        return self._look_up("1", tile) is not None

    def image(self, tile: Tile) -> tuple[bytes, str] | None:
        """With its media type."""
        data = self._look_up("tile_data", tile)
        if media_type := _image_type(data):
            return data, media_type
        if data:
            self._complain("it is damaged: a tile is no picture")
        return None

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _open(self) -> None:
        self._path.stat()  # SQLite would not say why it cannot open a file
        if not self._path.is_file():
            raise ValueError("it is not a file")
        try:
            # Immutable, since a card that is read-only has no room for SQLite's locks.
            self._database = sqlite3.connect(f"{self._path.absolute().as_uri()}?mode=ro&immutable=1", uri=True)
            self._database.text_factory = bytes
            self._database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LARGEST_TILE_BYTES)
            self._database.set_progress_handler(lambda: time.monotonic() > self._deadline_s, 10_000)
            self._database.execute("PRAGMA cache_size = -128")
            sample = self._ask("SELECT tile_data FROM tiles WHERE length(tile_data) > 0")
            has_metadata = self._ask("SELECT 1 FROM sqlite_master WHERE name = 'metadata'")
            credit = has_metadata and self._ask("SELECT CAST(value AS TEXT) FROM metadata WHERE name = 'attribution'")
        except DATABASE_DAMAGE as error:
            raise ValueError(f"it is damaged, or no MBTiles file ({describe(error)})") from error
        if isinstance(sample, bytes) and sample.startswith(VECTOR_STARTS):
            raise ValueError("it holds vector tiles, and only raster charts can be drawn")
        if not _image_type(sample):
            raise ValueError("it holds no PNG, JPEG or WebP tiles")
        if credit:
            words = html.unescape(re.sub(r"<[^<>]*>", "", credit[:2000].decode(errors="replace")))
            self.check = Check("charts", "ok", f"{self._path.name}: {words[:200]}")

    def _look_up(self, what: str, tile: Tile) -> Any:
        zoom, column, row = tile
        try:
            return self._ask(
                f"SELECT {what} {_AT}", zoom, column, (1 << zoom) - 1 - row
            )  # MBTiles count from the south
        except (*DATABASE_DAMAGE, ValueError) as error:
            if time.monotonic() > self._deadline_s:
                self._complain("it is too slow to read; its tiles may lack an index")
                self.close()
            else:
                self._complain(f"it is damaged ({describe(error)})")
            return None

    def _ask(self, query: str, *values: int) -> Any:
        self._deadline_s = time.monotonic() + LONGEST_QUERY_S
        found = self._database.execute(f"{query} LIMIT 1", values).fetchone() if self._database else None
        return found[0] if found else None

    def _complain(self, reason: str) -> None:
        self.check = Check("charts", "notice", f"{self._path.name}: {reason}", NOT_DRAWN)


class Charts:
    """The files that the settings name, and those in the folders that they name."""

    def __init__(self, names: Sequence[str]) -> None:
        self.checks: list[Check] = []
        self.edition = 0  # zero while there is nothing to draw; it changes when the charts do
        self._paths = [Path(name) for name in names]
        self._charts: list[Chart] = []
        self._found: list[Check] = []
        self._stamps: list[tuple[Path, int, int]] = []

    def refresh(self) -> None:
        """Open them afresh if a file has come, gone or changed, as when a stick is plugged in late."""
        paths, self._found = self._list()
        stamps = [_stamp(path) for path in paths]
        if stamps != self._stamps:
            self.close()
            self._stamps, self._charts = stamps, [Chart(path) for path in paths]
            self.edition = time.time_ns() // 1000 if any(chart.is_open for chart in self._charts) else 0
        self._note()

    def covering(self, tile: Tile) -> list[tuple[int, int, int, int]]:
        """Each chart's number, with its finest tile that holds this one."""
        zoom, column, row = tile
        coarser = [(zoom - up, column >> up, row >> up) for up in range(min(zoom, MOST_OVERZOOM) + 1)]
        finest = (next(filter(chart.has, coarser), None) for chart in self._charts)
        found = [(number, *each) for number, each in enumerate(finest) if each]
        self._note()
        return found

    def image(self, number: int, tile: Tile) -> tuple[bytes, str] | None:
        found = self._charts[number].image(tile) if number < len(self._charts) else None
        self._note()
        return found

    def close(self) -> None:
        for chart in self._charts:
            chart.close()

    def _list(self) -> tuple[list[Path], list[Check]]:
        paths, troubles = [], []
        for path in self._paths:
            try:
                files = sorted(filter(_is_chart, path.iterdir())) if path.is_dir() else [path]
                troubles += [] if files else [f"{path.name}: the folder holds no .mbtiles file"]
                paths += files
            except (OSError, ValueError) as error:
                troubles.append(f"{path.name}: {describe(error)}")
        if paths[MOST_CHARTS:]:
            troubles.append(f"only the first {MOST_CHARTS} files of {len(paths)} are used")
        return paths[:MOST_CHARTS], [Check("charts", "notice", text, NOT_DRAWN) for text in troubles]

    def _note(self) -> None:
        self.checks = self._found + [chart.check for chart in self._charts]


def _is_chart(path: Path) -> bool:
    """A Mac leaves a hidden file of the same ending beside each one that it copies."""
    return path.suffix.lower() == ".mbtiles" and not path.name.startswith(".")


def _stamp(path: Path) -> tuple[Path, int, int]:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return path, -1, -1
    return path, status.st_size, status.st_ctime_ns


def _image_type(data: object) -> str | None:
    found = (name for start, name in IMAGE_TYPES.items() if isinstance(data, bytes) and re.match(start, data))
    return next(found, None)
