"""Reading the boat's own charts, and serving them and the land."""

import gzip
import re
import sqlite3
from contextlib import closing

import aiohttp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onboard.config import load_settings
from onboard.page.charts import MOST_CHARTS, Charts
from tests.page.bridge import bridge, connect
from tests.page.charts import check_any_chart, picture, seed_chart, write_chart

TILE = (10, 540, 330)


def opened(*paths):
    charts = Charts([str(path) for path in paths])
    charts.refresh()
    return closing(charts)


@pytest.mark.parametrize("as_view", [False, True])
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_a_tile_is_known_by_its_content_and_serves_closer_views_too(tmp_path, kind, as_view):
    data, credit = picture("white", kind), '<a href="https://example.org">&copy; Survey</a>'
    path = write_chart(tmp_path / "Kiel #1?.mbtiles", {TILE: data}, as_view=as_view, format="png", attribution=credit)
    before = path.read_bytes()
    with opened(path) as charts:
        assert charts.covering(TILE) == charts.covering((13, 540 * 8 + 7, 330 * 8)) == [(0, *TILE)]
        assert charts.covering((10, 540, 1023 - 330)) == charts.covering((17, 540 * 128, 330 * 128)) == []
        assert charts.image(0, TILE) == (data, f"image/{kind.lower()}")
        assert [(check.level, check.text) for check in charts.checks] == [("ok", "Kiel #1?.mbtiles: © Survey")]
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def cut_short(path):
    path.write_bytes(write_chart(path, {TILE: picture("white")}).read_bytes()[:1500])


def endless(path):
    with closing(sqlite3.connect(path)) as database:
        rows = (
            "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT zeroblob(x < 0) AS tile_data FROM n"
        )
        database.execute(f"CREATE VIEW tiles AS {rows}")


BAD_FILES = {
    "no such file": lambda path: None,
    "vector tiles": lambda path: write_chart(path, {TILE: gzip.compress(b"\x1a\x00")}, format="pbf"),
    "no PNG, JPEG or WebP": lambda path: write_chart(path, {}),
    "no MBTiles file .file is not a database": lambda path: path.write_text("<html>Not found</html>" * 20),
    "no MBTiles file .no such table": lambda path: path.touch(),
    "damaged": cut_short,
    "interrupted": endless,
    "holds no .mbtiles": lambda path: path.mkdir(),
}


@pytest.mark.parametrize("reason", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause_and_costs_no_other(tmp_path, monkeypatch, reason):
    if reason == "interrupted":
        monkeypatch.setattr("onboard.page.charts.LONGEST_QUERY_S", 0.3)
    BAD_FILES[reason](bad := tmp_path / "bad.mbtiles")
    with opened(bad, write_chart(tmp_path / "good.mbtiles", {TILE: picture("white")})) as charts:
        ((number, *tile),) = charts.covering(TILE)
        assert charts.image(number, tuple(tile))
        first, second = charts.checks
    assert (first.level, second.level) == ("notice", "ok")
    assert first.text.startswith("bad.mbtiles: ") and re.search(reason, first.text)


def test_a_damaged_tile_is_named_and_the_rest_are_drawn(tmp_path):
    path = write_chart(tmp_path / "a.mbtiles", {TILE: picture("white"), (10, 541, 330): b"junk"})
    with opened(path) as charts:
        assert (charts.image(0, (10, 541, 330)), bool(charts.image(0, TILE))) == (None, True)
        assert charts.checks[0].text == "a.mbtiles: it is damaged: a tile is no picture"


def test_a_folder_gives_its_charts_up_to_the_limit_and_those_that_come_later(tmp_path):
    (tmp_path / "._a.mbtiles").write_text("what a Mac leaves")
    with opened(tmp_path) as charts:
        assert charts.edition == 0
        content = write_chart(tmp_path / "A.MBTILES", {TILE: picture("white")}).read_bytes()
        charts.refresh()
        assert (charts.edition > 0, [check.level for check in charts.checks]) == (True, ["ok"])
        for number in range(MOST_CHARTS):
            (tmp_path / f"b{number}.mbtiles").write_bytes(content)
        charts.refresh()
        assert len(charts.covering(TILE)) == MOST_CHARTS
        assert charts.checks[0].text == "only the first 100 files of 101 are used"


@settings(max_examples=150, deadline=None)
@given(
    changes=st.lists(st.tuples(st.integers(0, 10_000), st.integers(0, 255)), max_size=30), cut=st.integers(0, 20_000)
)
def test_no_damage_raises(tmp_path_factory, changes, cut):
    folder = tmp_path_factory.mktemp("damage")
    content = bytearray(seed_chart(folder))
    for at, byte in changes:
        content[at % len(content)] = byte
    check_any_chart(content[:cut], folder / "damaged.mbtiles")


def test_a_name_alone_is_beside_the_settings(tmp_path):
    (path := tmp_path / "onboard.toml").write_text('[page]\ncharts = ["kiel.mbtiles", "/media/charts"]\n')
    assert load_settings(path).page.charts == (str(tmp_path / "kiel.mbtiles"), "/media/charts")


async def test_only_tiles_that_exist_are_served(tmp_path):
    path = write_chart(tmp_path / "a.mbtiles", {TILE: picture("white")})
    served = ["land/10/540/330", "land/6/63/0", "land/6/0/63", "charts/10/540/330", "chart/0/10/540/330", "world.bin"]
    refused = ["land/5/0/0", "land/14/0/0", "land/6/64/0", "charts/99/0/0", "chart/1/10/540/330", "chart/0/10/0/0"]
    with bridge(charts=(str(path),)) as ship:
        async with connect(ship.page) as client, aiohttp.ClientSession(ship.page.url) as session:
            await client.scene_where(lambda scene: scene["charts"])
            statuses = [(await session.get(f"/{address}")).status for address in [*served, *refused, "feed.d.ts"]]
    assert statuses == [200] * len(served) + [404] * (len(refused) + 1)


def test_a_run_of_erased_flash_anywhere_in_the_first_page_raises_nothing(tmp_path):
    content = seed_chart(tmp_path)
    for at in range(512):
        check_any_chart(content[:at] + b"\xff" * 9 + content[at + 9 :], tmp_path / "damaged.mbtiles")
