"""The shore against plain geometry on made coasts, and the bundled coastline against well-known places."""

import zlib
from contextlib import suppress
from uuid import uuid4

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.path import Path as Outline
from scipy import ndimage

from onboard.errors import UserError
from onboard.geo import displaced, displacement_m
from onboard.waters.shore import tiles
from onboard.waters.shore.coastline import COASTLINE, HEADING, pack
from onboard.waters.shore.distances import distances
from onboard.waters.shore.grid import FARTHEST_LEVEL, LEVELS_PER_CELL, MARGIN, SIDE
from onboard.waters.shore.outlines import land_in
from onboard.waters.shore.shore import FARTHEST_CLEARANCE_M, LONGEST_RAY_M, Shore

CELL_M = 80  # at its largest
RADIUS_M, LAKE_M = 2500, 1000


def circle(centre, radius_m):
    return displaced(centre, radius_m * np.exp(2j * np.pi * np.arange(200) / 200))


def scattered(centre, within_m, count, seed=0):
    return displaced(centre, np.random.default_rng(seed).uniform(-within_m, within_m, (count, 2)) @ [1, 1j])


def atoll(folder, centre):
    square = int(np.floor(centre.real)), int(np.floor(centre.imag))
    (folder / "atoll").write_bytes(pack({square: [circle(centre, RADIUS_M), circle(centre, LAKE_M)]}))
    return folder / "atoll"


def inside(rings, positions):
    points = np.column_stack([positions.real, positions.imag])
    return sum(Outline(np.column_stack([ring.real, ring.imag])).contains_points(points) for ring in rings) % 2 == 1


@pytest.mark.parametrize("centre", [0.5 + 0.5j, -40.5 - 73.5j, 60.04 + 20.5j, 80.5 + 15.5j, -16.5 + 179.976j])
def test_clearance_and_rays_match_the_geometry_of_an_atoll(tmp_path, centre):
    shore, positions = Shore(atoll(tmp_path, centre)), scattered(centre, 9000, 3000)
    from_centre_m = displacement_m(centre, positions)
    true_m = np.maximum(abs(from_centre_m) - RADIUS_M, LAKE_M - abs(from_centre_m))
    told_m = shore.clearance_m(positions)
    cut = -FARTHEST_CLEARANCE_M, FARTHEST_CLEARANCE_M
    assert (
        abs(told_m.clip(*cut) - true_m.clip(*cut)).max() < 1.25 * CELL_M
    )  # half for the shore, the rest for the place

    outside = abs(from_centre_m) > RADIUS_M + CELL_M
    inwards = -from_centre_m[outside] / abs(from_centre_m[outside])
    rays_m = rays_of(shore, positions[outside], inwards[:, None] * [1, -1])
    near = true_m[outside] < 6000  # from further off, a ray may step over so narrow a ring
    miss_m = abs(rays_m[:, 0] - true_m[outside])[near]
    assert (miss_m < CELL_M + true_m[outside][near] / 5).all()
    assert np.median(miss_m) < CELL_M
    assert (rays_m[:, 1] == LONGEST_RAY_M).all()


@pytest.mark.parametrize(("smoothing", "land_share"), [(0, 0.0005), (0, 0.9995), (2, 0.5), (12, 0.3), (30, 0.6)])
def test_a_tile_has_the_exact_distances_to_its_shore(smoothing, land_share):
    heights = ndimage.gaussian_filter(np.random.default_rng(2).random((SIDE + 2 * MARGIN,) * 2), smoothing)
    land = heights < np.quantile(heights, land_share)
    shore = ndimage.binary_dilation(land) & ndimage.binary_dilation(~land)
    levels = np.minimum((ndimage.distance_transform_edt(~shore) + 0.5) * LEVELS_PER_CELL, FARTHEST_LEVEL).astype(int)
    expected = np.where(land, -levels, levels)[MARGIN:-MARGIN, MARGIN:-MARGIN]
    assert np.array_equal(distances(land.view(np.uint8)), expected.T)


def test_a_tile_without_its_margin_is_refused():
    with pytest.raises(ValueError, match="margin"):
        distances(np.zeros((SIDE, SIDE), np.uint8))


def rays_of(shore, positions, directions):
    vicinities = map(shore.around, positions)
    return np.array([list(map(each.ray_m, its)) for each, its in zip(vicinities, directions, strict=True)])


def test_a_ray_from_a_berth_on_the_shore_sees_the_open_water(tmp_path):
    centre = 50.5 + 1.5j
    berth = displaced(centre, np.array([RADIUS_M - 100 + 0j]))
    seawards_m, landwards_m = rays_of(Shore(atoll(tmp_path, centre)), berth, np.array([[1, -1 + 0j]]))[0]
    assert seawards_m == LONGEST_RAY_M
    assert landwards_m < 150


LAND = [40.783 - 73.965j, 48.857 + 2.352j, 78.5 + 17.5j, 67 + 180j, 67 - 180j, -16.85 - 179.97j, -80 + 0j, -90 + 0j]
SEA = [40.67 - 74.05j, 37.82 - 122.478j, 79.5 + 5j, 0 + 180j, -17.3 + 180j, 60.17 + 4.3j, 90 + 0j]
# Quebec, Hudson Bay and the St Lawrence, which careless clipping turns inside out.
LAND, SEA = [*LAND, 57 - 72j], [*SEA, 60 - 85j, 48.6 - 68.7j]


def test_the_bundled_coastline_knows_the_world():
    shore = Shore()
    assert (shore.clearance_m(np.array(LAND)) < -300).all()
    assert (shore.clearance_m(np.array(SEA)) > 300).all()
    north_m, south_m = rays_of(shore, np.array([37.818 - 122.478j]), np.exp(1j * np.radians([[353, 173]])))[0]
    assert 1400 < north_m + south_m < 1900  # the Golden Gate is a mile wide at its bridge
    assert COASTLINE.stat().st_size < 30e6


@pytest.mark.parametrize("centre", [-16.8 + 180j, 60.0 + 5.0j, 79.8 + 12j])
def test_outlines_and_clearance_agree_across_squares_and_the_antimeridian(centre):
    south, west, north, east = centre.real - 0.1, centre.imag - 0.2, centre.real + 0.1, centre.imag + 0.2
    rings = land_in(south, west, north, east, 20)
    vertices = np.concatenate(rings)
    assert (abs(vertices.real - centre.real) < 0.1001).all()
    assert (abs(vertices.imag - centre.imag) < 0.2001).all()
    positions = centre + np.random.default_rng(0).uniform(-1, 1, (1500, 2)) @ [0.1, 0.2j]
    clearance_m = Shore().clearance_m(displaced(positions, 0j))
    clear = abs(clearance_m) > 100
    assert 0.05 < (clearance_m < 0).mean() < 0.95
    assert (inside(rings, positions) != (clearance_m < 0))[clear].mean() < 0.003  # islets smaller than a cell
    assert sum(map(len, land_in(south, west, north, east, 1000))) < len(vertices) / 2


def test_a_box_too_wide_to_draw_is_refused():
    with pytest.raises(ValueError, match="at most 20 by 40"):
        land_in(-80, -180, 80, 180, 1000)


def test_answers_depend_on_neither_the_batch_nor_the_tiles_held(monkeypatch):
    positions = scattered(60.3 + 5.1j, 30_000, 150)
    directions = np.exp(1j * np.random.default_rng(1).uniform(0, 7, (len(positions), 5)))
    together = rays_of(Shore(), positions, directions), Shore().clearance_m(positions)
    monkeypatch.setattr(tiles, "MOST_TILES", 6)
    shore = Shore()
    for index in reversed(range(len(positions))):
        one = slice(index, index + 1)
        assert (rays_of(shore, positions[one], directions[one]) == together[0][one]).all()
        assert shore.clearance_m(positions[one]) == together[1][one]
        assert len(shore.tiles) < 16


def test_tiles_left_astern_are_let_go(monkeypatch):
    monkeypatch.setattr(tiles, "LOOK_UPS_PER_GENERATION", 1000)
    shore, here = Shore(), scattered(40.7 - 74.02j, 100, 400)
    shore.clearance_m(scattered(60.3 + 5.1j, 20_000, 500))
    assert len(shore.tiles) > 20
    for _ in range(8):
        shore.clearance_m(here)
    assert 1 <= len(shore.tiles) <= 4


def test_a_missing_or_later_coastline_is_refused_by_name(tmp_path):
    (tmp_path / "later").write_bytes(atoll(tmp_path, 0.5 + 0.5j).read_bytes().replace(HEADING, HEADING[:-2] + b"2\n"))
    for name in ("missing", "later"):
        with pytest.raises(UserError, match=f"{name} cannot be read"):
            Shore(tmp_path / name).clearance_m(np.array([0.5 + 0.5j]))


@settings(max_examples=40, deadline=None)
@given(st.integers(1, 500), st.integers(1, 255), st.booleans())
def test_a_damaged_coastline_is_refused_and_never_misread(tmp_path_factory, from_end, flipped, cut):
    path, positions = atoll(tmp_path_factory.mktemp("coast"), 0.5 + 0.5j), scattered(0.5 + 0.5j, 3000, 50)
    content = bytearray(path.read_bytes())
    content[-from_end] ^= flipped
    (damaged := path.with_name("damaged")).write_bytes(content[:-from_end] if cut else content)
    with suppress(UserError):
        assert (Shore(damaged).clearance_m(positions) == Shore(path).clearance_m(positions)).all()


TRIANGLE = np.array([1, 3], "<u4").tobytes() + bytes([0, 200, 0, 0, 0, 200, 0, 70, 0, 0, 0, 70])


def check_any_square(content, folder):
    """Whatever the square at 0, 0 unpacks to, it is refused or answers. Also the fuzzer's target."""
    packed, first = zlib.compress(content), len(HEADING) + 4 * (180 * 360 + 1)
    starts = first + len(packed) * (np.arange(180 * 360 + 1) > 90 * 360 + 180)
    path = folder / uuid4().hex  # squares are kept by the name of their file
    path.write_bytes(HEADING + starts.astype("<u4").tobytes() + packed)
    try:
        land_in(0.1, 0.1, 0.9, 0.9, 100, path)
        return Shore(path).clearance_m(np.array([0.7 + 0.2j]))[0]
    except UserError:
        return None
    finally:
        path.unlink()


@settings(max_examples=60, deadline=None)
@given(st.integers(0, len(TRIANGLE)), st.binary(max_size=5), st.integers(0, 5))
def test_any_square_is_refused_or_answers(tmp_path_factory, at, inserted, removed):
    folder = tmp_path_factory.mktemp("coast")
    assert check_any_square(TRIANGLE, folder) < 0
    clearance_m = check_any_square(TRIANGLE[:at] + inserted + TRIANGLE[at + removed :], folder)
    assert clearance_m is None or abs(clearance_m) <= 2 * FARTHEST_CLEARANCE_M
