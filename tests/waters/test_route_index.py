import numpy as np

from benchmarks.busy_waters import Waters
from onboard.geo import displacement_m
from onboard.waters import route_index
from onboard.waters.route_index import RouteIndex, search_keys


def keys_at(routes, rows):
    return search_keys(
        routes.points[rows], displacement_m(routes.positions[rows - 1], routes.positions[rows + 1]) / 120
    )


def test_the_size_of_the_blocks_changes_no_search(monkeypatch):
    routes = Waters(1).routes(6000)
    keys = keys_at(routes, np.arange(60, 6000, 120))
    whole = RouteIndex(routes)
    monkeypatch.setattr(route_index, "BLOCK_POINTS", 200)
    in_blocks = RouteIndex(routes)
    assert np.array_equal(whole.nearest(keys, 5), in_blocks.nearest(keys, 5))
    assert np.allclose(whole.place_m, in_blocks.place_m, atol=0.01)


def test_past_their_limits_the_searches_keep_rare_routes_and_vessels_lately_heard():
    routes = Waters(1).routes(1200)
    points, mmsi = routes.points.reshape(10, 120, 2), routes.trails["mmsi"]
    points[2:] = points[1]  # one rare route, then nine passages of a crowded one
    mmsi[0] = mmsi[9]
    index, keys = RouteIndex(routes, most_found=400, most_own=240), keys_at(routes, np.arange(60, 1200, 120))
    rows = index.nearest(keys, 2)
    assert rows[0, 0] == 60 and (rows[1:, 0] >= 7 * 120).all()
    assert np.flatnonzero(index.nearest(keys, 1, mmsi) >= 0).tolist() == [0, 9]
