"""The CSV's own writing of numbers, against Python's."""

import numpy as np

from onboard.models.record import FORECAST, HORIZONS_S
from onboard.outputs.formats.csv_rows import CSV


def test_every_size_and_sign_of_number_is_written_as_python_would():
    random, forecasts = np.random.default_rng(0), np.zeros(200, FORECAST)
    shape = forecasts["path"].shape
    lat, lon = random.uniform(-90, 90, (2, *shape)) * 10.0 ** random.integers(-8, 1, (2, *shape))
    forecasts["path"] = lat + 2j * lon
    names = "major_m", "minor_m", "bearing_deg"
    for name in names:
        forecasts[name] = 10 ** random.uniform(-2, 4.5, shape)
    columns = np.broadcast_to(HORIZONS_S, shape), lat, 2 * lon, *(forecasts[name] for name in names)
    expected = [
        [format(value, form) for value, form in zip(row, ("d", *["z.6f"] * 2, *[".1f"] * 3), strict=True)]
        for row in zip(*(column.ravel().tolist() for column in columns), strict=True)
    ]
    rows = CSV.encode(forecasts, 0.0, [""] * len(forecasts)).decode().splitlines()
    assert [row.split(",")[2:8] for row in rows] == expected
