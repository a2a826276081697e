"""Checks forecasts against what then happened, beside the straight line, and adjusts those that follow."""

from math import inf
from typing import Any, NamedTuple

import numpy as np

from onboard.errors import LaterFormatError, UserError
from onboard.forecast.branch_card import BranchCard
from onboard.forecast.calibration import BOLD, FALLBACK, STEADY, SUPPORTED, Calibration, holding_scale
from onboard.forecast.observer import Observation
from onboard.forecast.pending import Pending, in_ellipses
from onboard.geo import Array, Indexes, Mask
from onboard.models.predictor import Prediction, Situation
from onboard.models.record import HORIZONS_S

FORMAT_VERSION = 2  # 1 had nothing on branches
CHECK_INTERVAL_S = 60
STEADY_AGO_S = np.arange(60.0, 301, 60)
STEADY_WITHIN = 0.05
BOLD_SHARE = 0.1  # of the distance run
LARGEST_FACTOR = 1e4

_FIELDS = [
    ("velocity", "c8"),
    *((name, "c8", HORIZONS_S.shape) for name in ("departure_m", "published_m")),
    *((name, "f4", HORIZONS_S.shape) for name in ("major_m", "minor_m", "bearing_deg", "scale")),
    ("group", "u1", HORIZONS_S.shape),
]


class HorizonScore(NamedTuple):
    horizon_s: int
    count: int  # type: ignore[assignment]
    mean_m: float
    line_m: float
    gain: float
    inside_90: float


def is_steady(situation: Situation) -> Mask:
    """Whether each vessel has held its course and speed for five minutes."""
    return situation.history.is_steady(situation.rows, STEADY_AGO_S, STEADY_WITHIN)


class Verdict(NamedTuple):
    """What the evidence says of a model's answers. Each array is (vessel, horizon)."""

    group: Array
    departure_m: Array  # of the model's answer from the straight line
    trusted_m: Array  # the answer, drawn towards the line as far as would have been best
    scale: Array  # for the ellipses


class Scorecard:
    def __init__(self, adapt: bool = True) -> None:
        """Without `adapt` it only keeps score."""
        self.branches = BranchCard()
        self.adapts = adapt
        self.concluded_s = -inf  # `conclusions` apply to all that is heard after this
        self._pending = Pending(CHECK_INTERVAL_S, _FIELDS)
        self._totals = np.zeros((4, len(HORIZONS_S)))  # checks, our error, the line's, and how many were inside
        self._calibration = Calibration()
        self._trust, self._scale = np.ones((2, *self._calibration.checks.shape), np.float32)
        self._conclude()

    def judge(self, situation: Situation, raw: Prediction, by_model: Mask) -> Verdict:
        line_m = situation.fixes["velocity"][:, None] * HORIZONS_S
        departure_m = raw.offset_m - line_m
        flags = STEADY * is_steady(situation) + SUPPORTED * (raw.support > 0)
        bold = np.abs(departure_m) > BOLD_SHARE * np.abs(line_m)
        group = np.where(by_model[:, None], flags[:, None] + BOLD * bold, FALLBACK)
        cell = group * len(HORIZONS_S) + np.arange(len(HORIZONS_S))
        return Verdict(group, departure_m, line_m + self._trust.take(cell) * departure_m, self._scale.take(cell))

    def expect(self, situation: Situation, raw: Prediction, verdict: Verdict, published_m: Array) -> None:
        """Keep some of the forecasts to be checked."""
        if len(chosen := self._pending.chosen(situation)):
            columns = {
                "velocity": situation.fixes["velocity"], "published_m": published_m,
                "departure_m": verdict.departure_m, "scale": verdict.scale, "group": verdict.group,
                "major_m": raw.major_m, "minor_m": raw.minor_m, "bearing_deg": raw.bearing_deg,
            }  # fmt: skip
            self._pending.add(situation, chosen, columns)

    def review(self, observation: Observation, now_s: float) -> None:
        """At a renewal, check every forecast whose time has come. Call it after the observation has been forecast."""
        if observation.review is None:
            return
        self._pending.review(observation.review, now_s, self._learn)
        self.branches.pending.review(observation.review, now_s, self.branches.learn)
        self._conclude()
        self.concluded_s = now_s
        if observation.is_last:
            self.forget_pending()

    def forget_pending(self) -> None:
        self._pending.clear()
        self.branches.pending.clear()

    def _learn(self, waiting: Array, row: Indexes, horizon: Indexes, actual_m: Array) -> None:
        def column(name: str) -> Array:
            values: Array = waiting[name][row, horizon]
            return values

        line_miss_m = actual_m - waiting["velocity"][row] * HORIZONS_S.astype(np.float32)[horizon]
        miss_m = actual_m - column("published_m")
        ratio = in_ellipses(miss_m, column("major_m"), column("minor_m"), column("bearing_deg"))
        for total, values in zip(
            self._totals, (None, np.abs(miss_m), np.abs(line_miss_m), ratio <= column("scale")), strict=True
        ):
            total += np.bincount(horizon, values, len(HORIZONS_S))
        self._calibration.learn(column("group"), horizon, line_miss_m, column("departure_m"), ratio)

    def _conclude(self) -> None:
        if self.adapts:
            self._trust, self._scale = self._calibration.trust(), holding_scale(self._calibration.ratios)
            self.branches.conclude()

    def conclusions(self) -> dict[str, list[float]]:
        """All that it does to forecasts, until the next renewal."""
        return {name: [float(str(value)) for value in values.flat] for name, values in self._conclusions().items()}

    def adopt(self, conclusions: dict[str, list[float]]) -> bool:
        """Go by another's conclusions, and only keep score. False if they are not of this scorecard's kind."""
        own = self._conclusions()
        fits = all(len(conclusions.get(name, ())) == values.size for name, values in own.items())
        fits = fits and all(0 <= value <= LARGEST_FACTOR for values in conclusions.values() for value in values)
        for name, values in own.items() if fits else ():
            values.flat[:] = conclusions[name]
        self.adapts = not fits
        return fits

    def _conclusions(self) -> dict[str, Array]:
        branches = self.branches
        return {"trust": self._trust, "scale": self._scale, "odds": branches.boost, "branch_scale": branches.scale}

    def summary(self) -> list[HorizonScore]:
        """Published forecasts beside the straight line, for each horizon that has been checked."""
        return [
            HorizonScore(horizon_s, int(count), ours / count, line / count, (line + 1) / (ours + 1), inside / count)
            for horizon_s, (count, ours, line, inside) in zip(HORIZONS_S.tolist(), self._totals.T.tolist(), strict=True)
            if count
        ]

    def state(self) -> dict[str, Any]:
        """What has been learned, as plain JSON values."""
        learned = {name: values.round(3).tolist() for name, values in self._learned().items()}
        return {"format_version": FORMAT_VERSION, **learned}

    def restore(self, state: dict[str, Any]) -> None:
        learned = self._learned()
        try:
            if (version := state["format_version"]) > FORMAT_VERSION:
                raise LaterFormatError(f"the scorecard has format version {version}; this release reads 1 and 2")
            if version == 1:
                state = BranchCard().learned | state
            saved = {name: np.array(state[name], float).reshape(values.shape) for name, values in learned.items()}
            if not all(np.isfinite(values).all() and (values >= 0).all() for values in saved.values()):
                raise ValueError("a count below zero or without limit")
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise UserError(f"the saved scorecard cannot be used: {error}") from error
        for name, values in learned.items():
            values[:] = saved[name]
        self._conclude()

    def _learned(self) -> dict[str, Array]:
        return {"totals": self._totals, **vars(self._calibration), **self.branches.learned}
