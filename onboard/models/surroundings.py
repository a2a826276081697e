"""What the route GRU sees around a ship: the shore, and the nearest ships under way. Both are in her own frame."""

import numpy as np

from onboard.geo import Array, Complexes, Mask
from onboard.models.predictor import Situation, Tensors
from onboard.models.record import HORIZONS_S
from onboard.models.route_features import Columns
from onboard.models.route_layout import SPEED_FLOOR_M_S, TYPE_FLAGS, Frame
from onboard.scalar import clipped, dot, log, log1p, metres_between, sqrt
from onboard.tracking.fix import Fixes
from onboard.waters.shore.shore import FARTHEST_CLEARANCE_M, LONGEST_RAY_M, UNCHARTED_M, Shore
from onboard.waters.traffic import NEIGHBOURHOOD_M, NEIGHBOURS

_STARBOARD_DEG = np.array([5, 11, 18, 27, 38, 52, 70, 90, 120, 150])
RAYS_DEG = np.concatenate([-_STARBOARD_DEG[::-1], [0], _STARBOARD_DEG])
_RAYS = np.exp(1j * np.radians(RAYS_DEG))
SHORTEST_RAY_M = 30.0
_LOG_OF_SHORTEST = np.log(SHORTEST_RAY_M / LONGEST_RAY_M)
_FARTHEST_S = HORIZONS_S.max()

NEIGHBOUR_VECTOR_COLUMNS = 6
INPUT_SHAPES = {
    "shore": (2 * len(RAYS_DEG) + 2,),
    "neighbours": (NEIGHBOURS, NEIGHBOUR_VECTOR_COLUMNS + 5 + TYPE_FLAGS.shape[1]),
}
# The order of the shore's columns in a mirror.
MIRRORED_SHORE = np.append(np.arange(2 * len(RAYS_DEG)).reshape(2, -1)[:, ::-1], [-2, -1])


def encode(situation: Situation) -> Tensors:
    fixes = situation.fixes
    found, others = situation.neighbours
    return {
        "shore": shore(situation.shore, fixes["position"], fixes["velocity"]),
        "neighbours": _neighbours(fixes, found, others, Frame.of(fixes["velocity"])),
    }


def shore(chart: Shore, position: Complexes, velocity: Complexes) -> Array:
    """Each ray against how far she could run, and in metres; her clearance; and whether she is off the map."""
    features, rays = np.zeros((len(position), *INPUT_SHAPES["shore"]), np.float32), len(_RAYS)
    for vessel in range(len(position)):
        vicinity, speed = chart.around(position[vessel]), abs(velocity[vessel])
        clearance_m = vicinity.clearance_m(0, 0)
        # Open water is zero, as is water that the map lacks.
        if clearance_m <= -UNCHARTED_M:
            features[vessel, 2 * rays + 1] = 1
            continue
        reach_m = min((speed + SPEED_FLOOR_M_S) * _FARTHEST_S, LONGEST_RAY_M)
        for ray in range(rays):
            ray_m = max(vicinity.ray_m(velocity[vessel] * (1 / speed) * _RAYS[ray]), SHORTEST_RAY_M)
            features[vessel, ray] = 1 - sqrt(min(ray_m / reach_m, 1))
            features[vessel, rays + ray] = log(ray_m / LONGEST_RAY_M) / _LOG_OF_SHORTEST
        features[vessel, 2 * rays] = (1 - min(clearance_m / FARTHEST_CLEARANCE_M, 1)) / 1.5
    return np.asarray(features)


def _neighbours(fixes: Fixes, found: Mask, others: Fixes, frame: Frame) -> Array:
    """Where each is now by dead reckoning, her velocity, and where and when she comes closest."""
    shown, scale, line, taken = Columns(len(fixes), INPUT_SHAPES["neighbours"]), frame.scale, frame.line, 0
    for vessel in range(len(fixes)):
        own = fixes[vessel]
        turn = own.velocity.conjugate() * (2 / (abs(own.velocity) * NEIGHBOURHOOD_M))
        for place in range(found.shape[1]):
            if not found[vessel, place]:
                break
            other = others[taken]
            taken += 1
            offset_m = metres_between(own.position, other.position) + other.velocity * (own.time_s - other.time_s)
            relative = other.velocity - own.velocity
            closest_s = clipped(-dot(offset_m, relative) / (dot(relative, relative) + 0.01), -_FARTHEST_S, _FARTHEST_S)
            shown.begin(vessel, place, 0)
            shown.vector(offset_m * turn)
            shown.vector(other.velocity * scale[vessel, 0] - line[vessel, 0])
            shown.vector((offset_m + relative * closest_s) * turn)
            shown.scalar(1)
            shown.scalar(sqrt(abs(closest_s) / _FARTHEST_S) * (-1 if closest_s < 0 else 1))
            shown.scalar(1 - sqrt(min(abs(offset_m) / NEIGHBOURHOOD_M, 1)))
            shown.scalar(min(log1p(abs(other.velocity)) / 1.5 - 1, 1))
            shown.scalar(other.ship_type == own.ship_type and own.ship_type > 0)
            shown.ship_type(other.ship_type)
    return shown.finished(NEIGHBOUR_VECTOR_COLUMNS)
