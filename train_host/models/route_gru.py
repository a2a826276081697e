"""The bundled model: a GRU over the ship's own past, which chooses among the passages that the memory recalls."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from onboard.forecast.scorecard import is_steady
from onboard.forecast.tuned import squares_of
from onboard.geo import Array, Complexes
from onboard.models import route_codec, route_features, surroundings
from onboard.models.predictor import Situation
from onboard.models.record import BRANCHES, HORIZONS_S
from onboard.models.route_layout import INPUT_SHAPES, SPEED_FLOOR_M_S, VECTOR_COLUMNS, Frame
from onboard.waters.shore.shore import Shore
from train_host.dataset.shards import batch_of, records_of
from train_host.recipe import Batch, KerasModel, KerasOptimiser, Network, Pass, Recipe, Tensor

STORED_LEVELS = 127  # inputs are stored as the int8 network will see them
REFERENCE_SPEED_M_S = 5.0
_VECTOR_COLUMNS = VECTOR_COLUMNS | {"neighbours": surroundings.NEIGHBOUR_VECTOR_COLUMNS}


@dataclass(kw_only=True)
class RouteGru(Recipe):
    name: ClassVar[str] = "route-gru"
    source: ClassVar[str] = "gru"
    features: ClassVar[str] = "routes-2"
    input_shapes: ClassVar[dict[str, tuple[int, ...]]] = INPUT_SHAPES | surroundings.INPUT_SHAPES
    branches: ClassVar[int] = BRANCHES
    # A full-rate log is also heard as a class B ship, a provider's thinning or a feed without SOG and COG gives it,
    # and as by a receiver that has just been switched on.
    passes: ClassVar[tuple[Pass, ...]] = (
        Pass(),
        Pass(report_interval_s=30, thinned_logs=False),
        Pass(report_interval_s=60, memory_life_s=3600, thinned_logs=False),
        Pass(positions_only=True, full_rate_share=0.25, thinned_logs=False),
        Pass(memory_life_s=900, forgets_tracks=True, full_rate_share=0.3, thinned_logs=False),
    )
    full_rate_interval_s: ClassVar[float] = 6

    epochs: int = 30
    batch_size: int = 512
    learning_rate: float = 3e-3
    weight_decay: float = 0.1
    width: int = 56
    passage_width: int = 64
    head_width: int = 192
    mirrored_share: float = 0.5
    blanked_share: float = 0.15
    relative_weight: float = 0.4
    regret_weight: float = 0.6
    branch_weight: float = 0.5
    full_rate_weight: float = 2.0
    dropout: float = 0.0

    def sample_kinds(self) -> list[tuple[str, int]]:
        return [(RouteGru.features, self.sample_version), (FirstRouteGru.features, 2)]

    def upgraded(self, samples: Array) -> Array:
        """The shore follows from a sample's position. Its neighbours were not kept, so it has none."""
        rays = np.empty((len(samples), *surroundings.INPUT_SHAPES["shore"]), np.int8)
        by_place = np.argsort(squares_of(samples["position"]))  # so that each tile of the shore is drawn about once
        rays[by_place] = _stored(
            surroundings.shore(Shore(), *(samples[name][by_place].astype(complex) for name in ("position", "velocity")))
        )
        alone = np.zeros((len(samples), *surroundings.INPUT_SHAPES["neighbours"]), np.int8)
        return records_of(batch_of(samples) | {"shore": rays, "neighbours": alone})

    def encode(self, situation: Situation) -> Batch:
        encoded = route_features.encode(situation) | surroundings.encode(situation)
        for name in RouteGru.input_shapes:
            encoded[name] = _stored(encoded[name])
        encoded["paths"] = encoded["paths"].view(np.float32).astype(np.float16)
        return encoded

    def extras(self, situation: Situation) -> Batch:
        return {"steady": is_steady(situation)}

    def weights(self, batch: Batch) -> Array:
        """Most data is thinned to a report a minute, but a receiver on board hears the full rate."""
        return np.where(batch["full_rate"], self.full_rate_weight, 1).astype(np.float32)

    def optimiser(self, total_steps: int) -> KerasOptimiser:
        optimiser = super().optimiser(total_steps)
        optimiser.weight_decay = self.weight_decay
        return optimiser

    def representative(self, training: Iterator[Batch]) -> Iterator[Batch]:
        """Inputs keep their whole range, however calm the data that a boat fine-tunes on."""
        for fed in map(self.feed, training):
            for name in self.input_shapes:
                fed[name].flat[:2] = -1, 1
            yield fed

    def augment(self, batch: Batch, random: np.random.Generator) -> Batch:
        count = len(batch["found"])
        # The batch is shuffled, so its two ends are as good as random choices.
        mirrored, blanked = (
            slice(round(count * self.mirrored_share)),
            slice(count - round(count * self.blanked_share), None),
        )
        for name, columns in _VECTOR_COLUMNS.items():
            batch[name][mirrored, ..., 1:columns:2] *= -1
        batch["shore"][mirrored] = batch["shore"][mirrored, surroundings.MIRRORED_SHORE]
        batch["paths"][mirrored, ..., 1::2] *= -1
        for name in ("future_m", "velocity"):
            batch[name][mirrored] = batch[name][mirrored].conj()
        batch["found"][blanked] = batch["passages"][blanked] = 0
        return batch

    def feed(self, batch: Batch) -> Batch:
        fed = {name: batch[name] * np.float32(1 / STORED_LEVELS) for name in self.input_shapes}
        known = ~np.isnan(batch["future_m"])
        departure = Frame.of(batch["velocity"]).departure(batch["future_m"] / HORIZONS_S)
        unit = np.abs(batch["velocity"]) + SPEED_FLOOR_M_S
        return fed | {
            "paths": batch["paths"],
            "found": batch["found"],
            "known": known,
            "steady": batch["steady"],
            "departure": np.where(known, departure, 0).view(np.float32),
            "metres": unit / (REFERENCE_SPEED_M_S + SPEED_FLOOR_M_S),
        }

    def build(self) -> KerasModel:
        from train_host.models.route_network import build

        return build(self.input_shapes, self.branches, self.width, self.passage_width, self.head_width, self.dropout)

    def loss(self, fed: dict[str, Tensor], outputs: dict[str, Tensor]) -> Tensor:
        from train_host.models.route_network import loss

        return loss(fed, outputs, self.branches, self.relative_weight, self.regret_weight, self.branch_weight)

    def forecast_m(self, network: Network, batch: Batch) -> Complexes:
        encoded = {"found": batch["found"], "paths": batch["paths"].astype(np.float32).view(np.complex64)}
        return route_codec.decode(network(self.feed(batch)), encoded, batch["velocity"]).offset_m


@dataclass(kw_only=True)
class FirstRouteGru(RouteGru):
    """The network of release 0.1, so that its models can still be fine-tuned."""

    features: ClassVar[str] = "routes-1"
    input_shapes: ClassVar[dict[str, tuple[int, ...]]] = INPUT_SHAPES
    branches: ClassVar[int] = 0


def _stored(features: Array) -> Array:
    levels: Array = np.rint(features.clip(-1, 1) * STORED_LEVELS).astype(np.int8)
    return levels
