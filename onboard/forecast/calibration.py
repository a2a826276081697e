"""From checked forecasts, how far to trust a model and how large to draw its ellipses.

Trust is the share of the model's departure from the straight line that would have done best. The ellipse's scale is
the one that would have held 90% of the ships (weighted online conformal calibration). Old evidence fades, so a boat
that moves on is judged by its new waters.
"""

import numpy as np

from onboard.geo import Array, Floats
from onboard.models.record import ELLIPSE_COVERAGE, HORIZONS_S

# Answers are judged in groups: the model's by each mix of these three flags, and the fallback's. Bold answers, far
# from the line, stand apart so that doubt about small corrections never hides a turn that the model foresees well.
STEADY, SUPPORTED, BOLD, FALLBACK, GROUPS = 1, 2, 4, 8, 9
TRUSTS = np.linspace(0, 1, 5, dtype=np.float32)
LOG_RATIO_EDGES = np.linspace(-3, 3, 121)
HALF_LIFE_CHECKS = 4000
# What is assumed counts as this many checks. One ship's checks are alike, so this is only a few ships' worth.
PRIOR_CHECKS = 100
# Before any check, a model is taken to do a little better than the line.
PRIOR_LOSS = 1 + 0.2 * (1 - TRUSTS) ** 2
# If each scale were the right one, the share of errors within every scale, for a log-logistic error.
_PRIOR_HELD = 1 / (1 + np.exp(2 * (LOG_RATIO_EDGES[:, None] - LOG_RATIO_EDGES) - 1e-6) * (1 / ELLIPSE_COVERAGE - 1))
_PRIOR_HELD[:, -1] = 1
# Before any check. A start finds every track short and the waters perhaps new, which little of the training data does.
FIRST_SCALE = 1.1
_FIRST_BIN = np.abs(LOG_RATIO_EDGES - np.log(FIRST_SCALE)).argmin()
# Errors smaller than a ship are no evidence either way.
NEGLIGIBLE_M = 10.0


class Calibration:
    """Every array starts with (group, horizon)."""

    def __init__(self) -> None:
        self.checks = np.zeros((GROUPS, len(HORIZONS_S)))
        self.losses = np.zeros((*self.checks.shape, len(TRUSTS)))
        self.ratios = np.zeros((*self.checks.shape, len(LOG_RATIO_EDGES)))

    def learn(self, group: Array, horizon: Array, line_miss_m: Array, departure_m: Array, ratio: Array) -> None:
        """A row for each check. `ratio` is its miss in units of the model's own ellipse."""
        cell = group.astype(np.intp) * len(HORIZONS_S) + horizon
        checks = sums(cell, None, self.checks)
        fade = 0.5 ** (checks / HALF_LIFE_CHECKS)
        self.checks = self.checks * fade + checks

        losses = np.abs(line_miss_m - TRUSTS[:, None] * departure_m) + NEGLIGIBLE_M
        # A steady ship's usual error matters as much as its rare large one, which would swamp a plain mean.
        losses = np.where((group & (STEADY | BOLD)) == STEADY, np.sqrt(losses), losses)
        self.losses *= fade[..., None]
        self.losses += np.stack([sums(cell, each, self.checks) for each in losses], axis=-1)

        self.ratios *= fade[..., None]
        self.ratios += sums(cell * len(LOG_RATIO_EDGES) + ratio_bins(ratio), None, self.ratios)

    def trust(self) -> Array:
        """A long horizon waits half an hour for its first check, so each starts from the verdict on the one before."""
        evidence = self.checks[..., None] * (self.losses + 1e-6) / (self.losses.mean(axis=-1, keepdims=True) + 1e-6)
        verdicts, verdict = np.empty_like(evidence), PRIOR_LOSS
        for horizon in range(len(HORIZONS_S)):
            verdict = (evidence[:, horizon] + PRIOR_CHECKS * verdict) / (self.checks[:, horizon, None] + PRIOR_CHECKS)
            verdicts[:, horizon] = verdict
        best: Array = TRUSTS[np.argmin(verdicts, axis=-1)]
        return best


def ratio_bins(ratio: Array) -> Array:
    steps = (np.log(ratio + 1e-9) - LOG_RATIO_EDGES[0]) / (LOG_RATIO_EDGES[1] - LOG_RATIO_EDGES[0])
    bins: Array = np.ceil(np.fmin(steps, len(LOG_RATIO_EDGES) - 1).clip(0)).astype(np.intp)
    return bins


def holding_scale(ratios: Array) -> Array:
    """From counts of misses by `ratio_bins`, as (..., horizon, bin).

    A long horizon waits half an hour for its first check. Until then it is widened as much as the one before needed.
    """
    counted = np.cumsum(ratios, axis=-1)
    bins = np.empty(ratios.shape[:-1], np.intp)
    assumed = np.full(ratios.shape[:-2], _FIRST_BIN)
    for horizon in range(len(HORIZONS_S)):
        held = counted[..., horizon, :] + PRIOR_CHECKS * _PRIOR_HELD[assumed]
        bins[..., horizon] = np.argmax(held >= ELLIPSE_COVERAGE * held[..., -1:], axis=-1)
        assumed = np.maximum(bins[..., horizon], _FIRST_BIN)
    scale: Array = np.exp(LOG_RATIO_EDGES[bins]).astype(np.float32)
    return scale


def sums(index: Array, values: Array | None, like: Floats) -> Array:
    return np.bincount(index.ravel(), values, like.size).reshape(like.shape)
