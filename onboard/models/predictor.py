"""The one interface behind which every way of forecasting sits."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from onboard.geo import Array, Complexes, Floats, Indexes, Mask
from onboard.messages import ReportKind
from onboard.models.record import BRANCHES, FORECAST, HORIZONS_S
from onboard.records import chosen
from onboard.tracking.fix import Fixes
from onboard.tracking.table import FixTable
from onboard.waters.memory import RouteMemory
from onboard.waters.recall import COMPARED_AGO_MIN, Recalled, recall
from onboard.waters.shore.shore import Shore
from onboard.waters.traffic import Traffic
from onboard.waters.weather import WeatherLog

# A model reads motion, which takes two fixes this far apart.
SHORTEST_WINDOW_S = 10.0
Tensors = dict[str, Array]


@dataclass(frozen=True)
class Situation:
    """Vessels to forecast, and all that is known of them. Valid until the observer that made it moves on.

    Each of `rows` is the fix in `history` that a forecast starts from. Later rows are later input: never read them.
    """

    history: FixTable
    rows: Indexes
    memory: RouteMemory
    weather: WeatherLog
    shore: Shore = field(default_factory=Shore)
    traffic: Traffic = field(default_factory=Traffic)
    # What `search` and `recall` give, if another process has done those already.
    candidates: Array | None = None
    passages: Array | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def fixes(self) -> Fixes:
        return self.history.fixes.take(self.rows)

    @cached_property
    def age_s(self) -> Floats:
        """How much of each track's past the history holds."""
        return self.history.time_s[self.rows] - self.history.time_s[self.history.first_rows(self.rows)]

    @cached_property
    def neighbours(self) -> tuple[Mask, Fixes]:
        return self.traffic.nearest(self.fixes)

    @cached_property
    def recalled(self) -> Recalled:
        passages = self.recall() if self.passages is None else self.passages
        return Recalled(self.memory.working_set.held, passages)

    def search(self) -> Array:
        """The remembered points near each vessel."""
        return self.memory.working_set.nearest(self.fixes)

    def recall(self) -> Array:
        """The remembered passages most like each vessel's present one."""
        past_m = self.history.window(self.rows, 60.0 * np.array(COMPARED_AGO_MIN)).offset_m
        candidates = self.search() if self.candidates is None else self.candidates
        return recall(self.memory.working_set.held, candidates, self.fixes, past_m)

    def select(self, which: Array | slice) -> "Situation":
        if isinstance(which, np.ndarray) and which.dtype == bool and which.all():
            return self
        candidates = None if self.candidates is None else self.candidates[which]
        passages = None if self.passages is None else chosen(self.passages, which)
        return replace(self, rows=self.rows[which], candidates=candidates, passages=passages)


class Branches(NamedTuple):
    """The ways that each vessel may go, in any order. Each array but `odds` is (vessel, branch, horizon)."""

    offset_m: Array
    major_m: Array
    minor_m: Array
    bearing_deg: Array
    odds: Array


def has_window(situation: Situation) -> Mask:
    """Whether each vessel's past is long and precise enough for a model."""
    precise: Mask = situation.fixes["kind"] != ReportKind.LONG_RANGE
    return precise & (situation.age_s >= SHORTEST_WINDOW_S)


class Prediction(NamedTuple):
    """Each of the first four arrays is (vessel, horizon). NaN in a vessel's `offset_m` means no answer for it."""

    offset_m: Complexes  # from the fix, north + i*east
    major_m: Array
    minor_m: Array
    bearing_deg: Array
    support: Array
    branches: Branches | None = None  # without them, the best guess is the only way
    source: Array | bytes = b""  # for each vessel or for all: who answered, if not the predictor that was asked

    @classmethod
    def unanswered(cls, count: int) -> "Prediction":
        offset_m = np.full((count, len(HORIZONS_S)), np.nan, np.complex128)
        major_m, minor_m, bearing_deg = np.full((3, *offset_m.shape), np.nan)
        return cls(offset_m, major_m, minor_m, bearing_deg, np.zeros(count, np.uint8))

    def all_branches(self) -> Branches:
        """Its own, or else the best guess as the only one with any odds."""
        if self.branches is not None:
            return self.branches
        parts = (self.offset_m.astype(np.complex64), *(part.astype(np.float32) for part in self[1:4]))
        odds = np.zeros((len(self.support), BRANCHES), np.float32)
        odds[:, 0] = 1
        return Branches._make([*(np.repeat(part[:, None], BRANCHES, axis=1) for part in parts), odds])

    def overlaid(self, which: Mask, part: "Prediction") -> "Prediction":
        """With some vessels' answers replaced."""
        if which.all():
            return part
        arrays = [whole.copy() for whole in (*self[:5], *self.all_branches())]
        for whole, values in zip(arrays, (*part[:5], *part.all_branches()), strict=True):
            whole[which] = values
        source = np.full(len(which), self.source, FORECAST["source"])
        source[which] = part.source
        return Prediction._make([*arrays[:5], Branches._make(arrays[5:]), source])


class Predictor(Protocol):
    name: str  # the `source` of its forecasts: at most 12 ASCII characters

    def predict(self, situation: Situation) -> Prediction:
        """A vessel's answer never depends on which others are asked with it."""


class Codec(Protocol):
    """What stands between a situation and a network that answers in one pass; training uses the same `encode`."""

    def encode(self, situation: Situation) -> Tensors:
        """Arrays with a row for each vessel: the network's inputs by name, and whatever else `decode` needs."""

    def decode(self, outputs: Tensors, encoded: Tensors, situation: Situation) -> Prediction: ...


class OnePass:
    """A network that gives every horizon from one call."""

    def __init__(self, name: str, codec: Codec, network: Callable[[Tensors], Tensors]) -> None:
        self.name = name
        self._codec = codec
        self._network = network

    def predict(self, situation: Situation) -> Prediction:
        encoded = self._codec.encode(situation)
        with np.errstate(all="ignore"):  # the engine replaces answers that are not finite
            return self._codec.decode(self._network(encoded), encoded, situation)
