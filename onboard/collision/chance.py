# cython: boundscheck=False
"""From what the forecasts say of a pass to how often such passes really happen.

Ellipses alone misjudge it: two ships in one channel err together, and crews keep clear of each other. So a small
network, fitted by `scripts/fit_chance.py` on the training data, has the last word. The floor never asks it.
"""

from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from onboard.geo import Floats, Indexes
from onboard.scalar import tanh

WEIGHTS_FILE = Path(__file__).with_name("chance.json")


class Layer(msgspec.Struct):
    weights: list[list[float]]
    biases: list[float]


class Calibrator:
    """Write the `features` of a pass, and then ask for its `chance`."""

    def __init__(self) -> None:
        self._widths, self._weights = _fitted()
        self._values = np.zeros(sum(self._widths))
        self.features = self._values[: self._widths[0]]

    def chance(self) -> float:
        values, weights = self._values, self._weights
        first = weight = 0  # where a layer's inputs begin, and where its next row of weights does
        for layer in range(1, len(self._widths)):
            outputs, width = first + self._widths[layer - 1], self._widths[layer]
            for each in range(width):
                values[outputs + each] = weights[weight + each]
            weight += width
            for source in range(first, outputs):
                value = values[source] if layer == 1 else max(values[source], 0)
                if value != 0:
                    for each in range(width):
                        values[outputs + each] += value * weights[weight + each]
                weight += width
            first = outputs
        return 0.5 + 0.5 * tanh(values[first] / 2)


def calibrated(features: Floats) -> Floats:
    """The chance for each row of features."""
    calibrator, chances = Calibrator(), []
    for row in features:
        np.asarray(calibrator.features)[:] = row
        chances.append(calibrator.chance())
    return np.array(chances)


@cache
def _fitted() -> tuple[Indexes, Floats]:
    """The widths, from the features on; and the layers end to end, each as its biases and then a row for each input."""
    layers = msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=list[Layer])
    widths = [len(layers[0].weights), *[len(layer.biases) for layer in layers]]
    rows = [np.vstack([layer.biases, layer.weights]).ravel() for layer in layers]
    return np.array(widths, np.intp), np.concatenate(rows)
