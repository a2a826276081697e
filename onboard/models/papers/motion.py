"""Inputs of `frnn`, and its recursion: the network gives the next minute's motion, which becomes its next input.

Directions are taken from the ship's latest course, and the output is the change from her latest velocity. With compass
courses and whole displacements, one int8 level of error a step would compound into kilometres.
"""

from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from onboard.geo import KNOT_M_S, Array, Complexes, pair
from onboard.models.network import Network
from onboard.models.papers.ellipses import Ellipses, speed_scale_m_s, unit_course
from onboard.models.predictor import Prediction, Predictor, Situation, Tensors
from onboard.models.record import HORIZONS_S
from onboard.tracking.fix import Manoeuvre
from onboard.tracking.manoeuvre import ManoeuvreRule
from onboard.tracking.settings import TrackingSettings

STEP_S = 60
STEPS = 5
WEATHER_INPUTS = 7  # wind from ahead and from starboard, waves, tide, and whether each of the three is known
# What reaches 1 at the network's input, so that every input makes use of the one int8 range.
FULL_SPEED_M_S = 25.0
FULL_TURN_RAD = np.pi / 2
FULL_WIND_KN = 40.0
FULL_WAVE_M = 5.0
FULL_TIDE_M = 3.0
# What is 1 at its output: a change of velocity by this share of `speed_scale_m_s`.
UNIT_CHANGE = 0.2

_THRESHOLDS = TrackingSettings()
_RULE = ManoeuvreRule(_THRESHOLDS)
_ONE_HOT = np.eye(len(Manoeuvre), dtype=np.float32)


def recent_motion(situation: Situation) -> Tensors:
    """Velocity and manoeuvre at each of the last minutes, oldest first, and the weather at the fix."""
    window = situation.history.window(situation.rows, STEP_S * np.arange(STEPS - 1, -1, -1, dtype=float))
    weather = situation.weather.at(situation.fixes["heard_s"], situation.fixes["position"])
    return {
        "velocities": window.velocity.astype(np.complex64),
        "manoeuvres": situation.history.fixes["manoeuvre"][window.next_row],
        "weather": weather.astype(np.float32),
    }


def unit_change_m_s(velocity: Array) -> Array:
    """The change of velocity, north + i*east, that an output of 1 ahead stands for."""
    unit: Array = UNIT_CHANGE * speed_scale_m_s(velocity) * unit_course(velocity)
    return unit


class Inputs(msgspec.Struct, frozen=True):
    """Which optional inputs a model was fitted with. It is shown no others, since their weights would be untrained."""

    manoeuvres: bool
    weather: tuple[bool, bool, bool, bool]  # for each of WEATHER_COLUMNS

    @property
    def count(self) -> int:
        return 2 + WEATHER_INPUTS * any(self.weather) + len(Manoeuvre) * self.manoeuvres

    def steps(self, motion: Tensors) -> Array:
        """(vessel, step, input)"""
        velocities = motion["velocities"]
        to_ship = unit_course(velocities[:, -1:]).conj()
        speed = 2 * np.log1p(np.abs(velocities)) / np.log1p(FULL_SPEED_M_S) - 1
        parts = [speed[..., None], np.angle(velocities * to_ship)[..., None] / FULL_TURN_RAD]
        if any(self.weather):
            weather = np.where(self.weather, motion["weather"], np.nan)
            parts.append(_weather_inputs(weather, to_ship[:, 0])[:, None].repeat(STEPS, axis=1))
        if self.manoeuvres:
            parts.append(_ONE_HOT[motion["manoeuvres"]])
        steps: Array = np.concatenate(parts, axis=-1, dtype=np.float32).clip(-1, 1)
        return steps

    def roll_out(self, network: Callable[[Tensors], Tensors], motion: Tensors) -> Complexes:
        """Offsets at each horizon. The weather is held, since its future is unknown."""
        motion = {name: motion[name].copy() for name in ("velocities", "manoeuvres", "weather")}
        velocities, manoeuvres = motion["velocities"], motion["manoeuvres"]
        moves_m = np.empty((len(velocities), HORIZONS_S[-1] // STEP_S), np.complex128)
        for minute in range(moves_m.shape[1]):
            change = network({"steps": self.steps(motion)})["change"]
            before = velocities[:, -1].copy()
            after = before + pair(change[:, 0], change[:, 1]) * unit_change_m_s(before)
            moves_m[:, minute] = (before + after) / 2 * STEP_S
            velocities[:] = np.column_stack([velocities[:, 1:], after])
            if self.manoeuvres:
                manoeuvres[:] = np.column_stack([manoeuvres[:, 1:], _labels(before, after)])
        return moves_m.cumsum(axis=1)[:, HORIZONS_S // STEP_S - 1]


def _weather_inputs(weather: Array, to_ship: Array) -> Array:
    """Each value is zero where it is missing, beside a flag that tells that from a calm."""
    wind_kn, wind_from_deg, wave_m, tide_m = weather.T
    wind = wind_kn / FULL_WIND_KN * np.exp(1j * np.radians(wind_from_deg)) * to_ship
    values = np.column_stack([wind.real, wind.imag, wave_m / FULL_WAVE_M, tide_m / FULL_TIDE_M])
    known = np.isfinite(values)
    return np.column_stack([np.where(known, values, 0), known[:, 1:]])


def _labels(before: Array, after: Array) -> Array:
    """The tracker's own rule, on two forecast legs."""
    labels = [
        _RULE.label((-STEP_S, -first * STEP_S), (0, 0j), (STEP_S, second * STEP_S))
        for first, second in zip(before.tolist(), after.tolist(), strict=True)
    ]
    return np.where(np.abs(after) < _THRESHOLDS.idle_kn * KNOT_M_S, Manoeuvre.STAYING, np.array(labels, np.uint8))


class _Constants(msgspec.Struct):
    inputs: Inputs
    ellipses: Ellipses


class Recursive:
    def __init__(self, source: str, constants: dict[str, Any], network: Network) -> None:
        self.name = source
        self._constants = msgspec.convert(constants, _Constants)
        self._network = network

    def predict(self, situation: Situation) -> Prediction:
        offset_m = self._constants.inputs.roll_out(self._network, recent_motion(situation))
        return self._constants.ellipses.around(offset_m, situation.fixes["velocity"])


def load(source: str, constants: dict[str, Any], network: Network) -> Predictor:
    return Recursive(source, constants, network)
