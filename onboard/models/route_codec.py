"""Reads the route GRU's outputs.

The network does not draw the path. For each horizon it scores candidate paths, which stay in floating point, and adds
a small correction on a squared scale. So int8 limits how finely it chooses, and not how finely it places a ship.
"""

from typing import Any

import numpy as np

from onboard.geo import Array
from onboard.models import route_features, surroundings
from onboard.models.network import Network
from onboard.models.predictor import Branches, OnePass, Prediction, Predictor, Situation, Tensors
from onboard.models.record import HORIZONS_S
from onboard.models.route_layout import FORK_HORIZON, OWN_PATHS, Frame

CORRECTION_GAIN, CORRECTION_KNEE = 0.1, 0.1
# The size of the ellipse, as a departure, when the network's output is zero.
USUAL_ELLIPSE = (0.1 * (HORIZONS_S / 60) ** 0.4).astype(np.float32)
# A passage counts as support when its two paths have this share of the forecast, averaged over the horizons.
SUPPORTING_SHARE = 0.02
# Passages whose bearings from the ship differ by more than about 40 degrees have taken different routes.
FORK_CHORD = 0.7


class RouteCodec:
    def __init__(self, sees_surroundings: bool = True) -> None:
        self._sees_surroundings = sees_surroundings

    def encode(self, situation: Situation) -> Tensors:
        return route_features.encode(situation) | (surroundings.encode(situation) if self._sees_surroundings else {})

    def decode(self, outputs: Tensors, encoded: Tensors, situation: Situation) -> Prediction:
        return decode(outputs, encoded, situation.fixes["velocity"])


def load(source: str, constants: dict[str, Any], network: Network) -> Predictor:
    return OnePass(source, RouteCodec(), network)


def load_first(source: str, constants: dict[str, Any], network: Network) -> Predictor:
    """The route GRU of release 0.1, which sees only the ship and the memory, and has one head."""
    return OnePass(source, RouteCodec(sees_surroundings=False), network)


def decode(outputs: Tensors, encoded: Tensors, velocity: Array) -> Prediction:
    """The first head gives the best guess, and each of the others a branch."""
    found, paths, frame = encoded["found"], encoded["paths"], Frame.of(velocity)
    count, horizons = len(found), len(HORIZONS_S)
    heads = outputs["size"].shape[1] // horizons
    passage_weights = np.exp(outputs["passage_scores"]) * found[..., None]
    leanings = np.ones((count, heads, paths.shape[1] - OWN_PATHS), np.float32)
    if heads == 1:
        _pick_a_route(passage_weights, paths[:, OWN_PATHS::2, FORK_HORIZON] + frame.line)
    else:
        leanings[:, 1:] = np.exp(outputs["leanings"]).reshape(count, -1, heads - 1).transpose(0, 2, 1)
    weights = passage_weights.reshape(count, -1, horizons)
    own_weights = np.exp(outputs["own_scores"]).reshape(count, heads, OWN_PATHS, horizons)
    share = 1 / (leanings @ weights + np.einsum("vbph->vbh", own_weights))
    # Real sums are twice as fast. The ship's own paths are the same at every horizon.
    blend = (leanings @ (weights * paths[:, OWN_PATHS:]).view(np.float32)).view(np.complex64)
    own_paths = np.ascontiguousarray(paths[:, None, :OWN_PATHS, :1]).view(np.float32)
    blend += (own_weights.swapaxes(2, 3) @ own_paths).view(np.complex64)[..., 0]
    correction = outputs["correction"].reshape(count, heads, -1)
    correction = CORRECTION_GAIN * correction * (np.abs(correction) + CORRECTION_KNEE)
    departure = blend * share + correction.view(np.complex64)
    passage_share = np.einsum("vph,vh->vp", passage_weights, np.tile(share[:, 0], 2)) / horizons

    metres = (HORIZONS_S.astype(np.float32) / frame.scale)[:, None]
    size_m = USUAL_ELLIPSE * np.exp(outputs["size"].reshape(count, heads, -1)) * np.abs(metres)
    # The shape is a vector at twice the major axis's angle, since an axis has no sense of direction.
    shape = outputs["shape"].reshape(count, heads, -1).view(np.complex64)
    stretch = np.sqrt(np.abs(shape) + np.sqrt(1 + np.abs(shape) ** 2))
    bearing_deg = np.degrees(np.angle(shape) / 2 - np.angle(frame.scale[:, None]))
    bearing_deg -= 180 * np.floor(bearing_deg / 180)
    ways = (departure + frame.line[:, None]) * metres, size_m * stretch, size_m / stretch, bearing_deg
    offset_m, major_m, minor_m, bearing_deg = (part[:, 0] for part in ways)
    best = Prediction(offset_m, major_m, minor_m, bearing_deg, (passage_share >= SUPPORTING_SHARE).sum(axis=1))
    if heads == 1:
        return best
    odds = np.exp(outputs["odds"])
    return best._replace(branches=Branches._make([*(part[:, 1:] for part in ways), odds / odds.sum(1, keepdims=True)]))


def _pick_a_route(weights: Array, ends: Array) -> None:
    """Move the weight of the other routes to the likeliest one, since between two channels there is land."""
    bearing = ends / (np.abs(ends) + np.float32(1e-6))
    alike = np.abs(bearing[:, :, None] - bearing[:, None, :])
    alike = FORK_CHORD**4 / (FORK_CHORD**4 + np.square(np.square(alike)))
    votes = weights[..., FORK_HORIZON] + weights[..., len(HORIZONS_S) + FORK_HORIZON]
    leader = np.argmax(np.einsum("vpq,vq->vp", alike, votes) * (votes > 0), axis=1)
    by_path = weights.reshape(len(weights), -1, len(HORIZONS_S))
    before = np.einsum("vph->vh", by_path)
    weights *= alike[np.arange(len(weights)), leader, :, None]
    by_path *= (before / (np.einsum("vph->vh", by_path) + np.float32(1e-20)))[:, None]
