"""The record of one forecast. Forecasts travel as numpy arrays of this type."""

import numpy as np
from numpy.typing import NDArray

from onboard.geo import displacement_m
from onboard.records import record_of

HORIZONS_S = np.array([60, 120, 180, 300, 420, 600, 900, 1200, 1500, 1800])
ELLIPSE_COVERAGE = 0.9
BRANCHES = 3
_BY_BRANCH = (BRANCHES, len(HORIZONS_S))

FORECAST = record_of(
    [
        ("heard_s", "<f8"),
        ("time_s", "<f8"),
        ("mmsi", "<i8"),
        ("track", "<i8"),
        ("position", "<c16"),  # the fix that the forecast starts from
        ("velocity", "<c16"),  # the straight line
        ("path", "<c16", HORIZONS_S.shape),  # positions at time_s + HORIZONS_S
        ("major_m", "<f4", HORIZONS_S.shape),  # half-axes of the 90% ellipse
        ("minor_m", "<f4", HORIZONS_S.shape),
        ("bearing_deg", "<f4", HORIZONS_S.shape),  # of the major axis, 0 to 180
        # The ways that she may go, likeliest first. An unused one has odds of 0, and repeats the first.
        ("odds", "<f4", (BRANCHES,)),  # that each is the one nearest to what happens; they sum to 1
        ("branch_m", "<c8", _BY_BRANCH),  # from the fix, north + i*east
        ("branch_major_m", "<f4", _BY_BRANCH),
        ("branch_minor_m", "<f4", _BY_BRANCH),
        ("branch_bearing_deg", "<f4", _BY_BRANCH),
        ("source", "S12"),
        ("manoeuvre", "u1"),
        ("support", "u1"),  # remembered passages behind the forecast
    ]
)

Forecasts = NDArray[np.void]


def set_single_branch(forecasts: Forecasts) -> None:
    """Make each forecast's best guess its only branch."""
    forecasts["odds"] = np.arange(BRANCHES) == 0
    forecasts["branch_m"] = displacement_m(forecasts["position"][:, None], forecasts["path"])[:, None]
    for name in ("major_m", "minor_m", "bearing_deg"):
        forecasts[f"branch_{name}"] = forecasts[name][:, None]
