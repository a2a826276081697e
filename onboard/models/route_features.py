"""Works out the route GRU's inputs on the ship and on the remembered passages, as `route_layout` lays them out."""

import numpy as np

from onboard.geo import Array
from onboard.models.predictor import Situation, Tensors
from onboard.models.record import HORIZONS_S
from onboard.models.route_layout import (
    AGO_S,
    CHORDS,
    FORK_HORIZON,
    INPUT_SHAPES,
    OWN_PATHS,
    PACED_SHOWN,
    TIMED_SHOWN,
    TYPE_FLAGS,
    VECTOR_COLUMNS,
    Frame,
)
from onboard.scalar import clipped, exp, floor, isnan, log, log1p, sqrt, towards
from onboard.waters.recall import COMPARED_AGO_MIN, PASSAGES
from onboard.waters.trails import POINT_INTERVAL_S

# The window's edges at which the ship's past is compared with a passage's, the latest first.
_COMPARED = np.flatnonzero(np.isin(AGO_S, 60 * np.array([2, *COMPARED_AGO_MIN])))[::-1].copy()
_MINUTES = HORIZONS_S / POINT_INTERVAL_S
# A ship takes about one minute to match a passage's velocity, and about five to join its track.
_CARRIED = 1 - np.exp(-HORIZONS_S / POINT_INTERVAL_S)
_JOINED = 1 - np.exp(-HORIZONS_S / POINT_INTERVAL_S / 5)
SAME_ROUTE = 0.15  # two passages are on one route if their departures at `FORK_HORIZON` are about this close
OLD_MIN = 720  # a passage older than this is just old
_AGREEMENT_COLUMNS = 3


class Columns:
    """Fills an input from left to right. What is not written stays zero."""

    def __init__(self, count: int, shape: tuple[int, ...]) -> None:
        self._array = np.zeros((count, *shape), np.float32)
        self._flat = self._array.reshape(-1)
        self._width, self._rows, self._next = shape[len(shape) - 1], shape[0] if len(shape) > 1 else 1, 0

    def begin(self, vessel: int, row: int, column: int) -> None:
        self._next = (vessel * self._rows + row) * self._width + column

    def scalar(self, value: float) -> None:
        self._flat[self._next] = value
        self._next += 1

    def vector(self, vector: complex) -> None:
        self.scalar(vector.real)
        self.scalar(vector.imag)

    def finished(self, vector_columns: int) -> Array:
        """Vectors go on a square-root scale, which leaves int8 steps fine enough for a steady ship's small changes."""
        parts = np.ascontiguousarray(self._array[..., :vector_columns])
        root = np.abs(parts)
        root *= np.float32(2)
        root += np.float32(0.02)
        self._array[..., :vector_columns] = np.divide(parts, np.sqrt(root, out=root), out=root).clip(-1, 1, out=root)
        return self._array

    def ship_type(self, code: int) -> None:
        for group in range(TYPE_FLAGS.shape[1]):
            self.scalar(TYPE_FLAGS[code, group])


def encode(situation: Situation) -> Tensors:
    """The network's three inputs, all within -1 and 1, and the `paths` that its outputs choose among."""
    return _Encoder(situation).encode()


class _Encoder:
    """It goes through the vessels, and holds the frame of the present one."""

    def __init__(self, situation: Situation) -> None:
        count, frame = len(situation), Frame.of(situation.fixes["velocity"])
        self._scales, self._lines = frame.scale[:, 0], frame.line[:, 0]
        self._history, self._rows = situation.history.fixes, situation.rows
        self._offset_m, self._velocity, self._ago_s, self._next_row = situation.history.window(situation.rows, AGO_S)
        self._recalled, self._utc_offset_s = situation.recalled, situation.memory.utc_offset_s
        self._steps, self._ship = Columns(count, INPUT_SHAPES["window"]), Columns(count, INPUT_SHAPES["ship"])
        self._passages = Columns(count, INPUT_SHAPES["passages"])
        self._paths = np.zeros((count, OWN_PATHS + 2 * PASSAGES, len(HORIZONS_S)), np.complex64)
        self._votes, self._backing = np.zeros((2, PASSAGES))

    def encode(self) -> Tensors:
        for vessel in range(len(self._rows)):
            self._vessel, self._scale, self._line = vessel, self._scales[vessel], self._lines[vessel]
            self._scale_by_minute = self._scale * (1 / POINT_INTERVAL_S)
            self._describe_steps()
            self._describe_ship()
            for number in range(self._recalled.counts[vessel]):
                self._describe_passage(number)
            self._describe_agreement(self._recalled.counts[vessel])
        return {
            "window": self._steps.finished(VECTOR_COLUMNS["window"]),
            "ship": self._ship.finished(VECTOR_COLUMNS["ship"]),
            "passages": self._passages.finished(VECTOR_COLUMNS["passages"]),
            "paths": np.asarray(self._paths),
            "found": np.arange(PASSAGES) < np.asarray(self._recalled.counts)[:, None],
        }

    def _departure(self, velocity: complex) -> complex:
        departure: complex = velocity * self._scale - self._line
        return departure

    def _chord(self, edge: int) -> complex:
        """Her mean velocity since an edge of the window."""
        return self._departure(self._offset_m[self._vessel, edge] * (-1 / max(self._ago_s[self._vessel, edge], 1)))

    def _heading(self, row: int) -> complex:
        """Zero if it is along her course, or unknown."""
        heading_deg = self._history[row].heading_deg
        return 0j if isnan(heading_deg) else towards(heading_deg) * self._scale * (1 / abs(self._scale)) - 1

    def _describe_steps(self) -> None:
        """For each step of the window, the mean velocity, and the velocity and heading at its end."""
        vessel, steps = self._vessel, self._steps
        for end in range(1, len(AGO_S)):
            span_s = self._ago_s[vessel, end - 1] - self._ago_s[vessel, end]
            run_m = self._offset_m[vessel, end] - self._offset_m[vessel, end - 1]
            steps.begin(vessel, end - 1, 0)
            steps.vector(self._departure(run_m * (1 / span_s)) if span_s >= 1 else 0j)
            steps.vector(self._departure(self._velocity[vessel, end]) if span_s >= 1 else 0j)
            steps.vector(self._heading(self._next_row[vessel, end]) if span_s >= 1 else 0j)
            steps.scalar(span_s / (AGO_S[end - 1] - AGO_S[end]))

    def _describe_ship(self) -> None:
        vessel, row, ship = self._vessel, self._rows[self._vessel], self._ship
        fix = self._history[row]
        ship.begin(vessel, 0, 0)
        ship.vector(self._heading(row))
        # Her own paths are the straight line, a stop, and then the chords.
        self._paths[vessel, 1, :] = -self._line
        for each in range(len(CHORDS)):
            chord = self._chord(CHORDS[each])
            ship.vector(chord)
            self._paths[vessel, 2 + each, :] = chord
        ship.scalar(log1p(abs(fix.velocity)) / 1.5 - 1)
        ship.scalar(fix.reported)
        ship.scalar(not isnan(fix.heading_deg))
        ship.scalar(log(clipped(fix.time_s - self._history[max(row - 1, 0)].time_s, 5, 600) / 60) / 2.5)
        ship.ship_type(fix.ship_type)

    def _moved(self, minutes: float) -> complex:
        moved: complex = self._recalled.follow(minutes) * self._scale_by_minute
        return moved

    def _describe_passage(self, number: int) -> None:
        """It gives two paths: on its track at its own times, and beside it at this ship's pace."""
        vessel, line, shown = self._vessel, self._line, self._passages
        passage, fix = self._recalled.take_up(vessel, number), self._history[self._rows[vessel]]
        abreast = self._moved(0)
        offset = abreast + passage.offset_m * self._scale_by_minute
        velocity = self._moved(0.5) - self._moved(-0.5)
        shown.begin(vessel, number, 0)
        shown.vector(offset * (1 / 3.0))
        shown.vector(velocity - line)
        pace = 1.0
        for each in range(len(_COMPARED)):
            minutes = -AGO_S[_COMPARED[each]] / POINT_INTERVAL_S
            past = (self._moved(minutes) - abreast) * (1 / minutes)
            own_past = self._chord(_COMPARED[each]) + line
            shown.vector(past - own_past)
            if each == 0:
                pace = clipped((line + abs(own_past) + 0.2) / (abs(velocity) + abs(past) + 0.2), 0.33, 3)

        path = OWN_PATHS + 2 * number
        for horizon in range(len(_MINUTES)):
            minutes, carried = _MINUTES[horizon], _CARRIED[horizon]
            timed = self._moved(minutes) - abreast + offset * _JOINED[horizon] + (line - velocity) * carried
            paced = self._moved(pace * minutes) - abreast + (line - pace * velocity) * carried
            self._paths[vessel, path, horizon] = timed * (1 / minutes) - line
            self._paths[vessel, path + 1, horizon] = paced * (1 / minutes) - line
        for each in range(len(TIMED_SHOWN)):
            shown.vector(self._paths[vessel, path, TIMED_SHOWN[each]])
        for each in range(len(PACED_SHOWN)):
            shown.vector(self._paths[vessel, path + 1, PACED_SHOWN[each]])

        age_s = abs(fix.time_s + self._utc_offset_s - passage.time_s)
        shown.scalar(1)
        shown.scalar(passage.direction < 0)
        shown.scalar(passage.mmsi == fix.mmsi)
        shown.scalar(passage.ship_type == fix.ship_type and fix.ship_type > 0)
        shown.scalar(1 if isnan(age_s) else sqrt(min(floor(age_s / POINT_INTERVAL_S) / OLD_MIN, 1)))
        shown.scalar(min((passage.future_min - passage.slide_min) / 30, 1))
        shown.scalar(min(passage.cost / 2 - 1, 1))
        shown.scalar(log(pace) / 1.1)

    def _describe_agreement(self, count: int) -> None:
        """Each passage's share of the vote, the share of its route, and how far it is from the route with the most.

        The network sees passages one at a time, so without these it would average across a fork.
        """
        total, leader = 1e-12, 0
        for one in range(count):
            self._votes[one] = exp(-2 * self._recalled.passages[self._vessel, one].cost)
            total += self._votes[one]
        for one in range(count):
            backing = 0.0
            for other in range(count):
                apart = self._apart(one, other)
                backing += self._votes[other] / (SAME_ROUTE**2 + apart.real**2 + apart.imag**2)
            self._backing[one] = backing * SAME_ROUTE**2 / total
            leader = one if self._backing[one] > self._backing[leader] else leader
        for one in range(count):
            self._passages.begin(self._vessel, one + 1, -_AGREEMENT_COLUMNS)
            self._passages.scalar(self._votes[one] / total)
            self._passages.scalar(self._backing[one])
            self._passages.scalar(sqrt(min(abs(self._apart(one, leader)), 1)))

    def _apart(self, one: int, other: int) -> complex:
        end = self._paths[self._vessel, OWN_PATHS + 2 * one, FORK_HORIZON]
        apart: complex = end - self._paths[self._vessel, OWN_PATHS + 2 * other, FORK_HORIZON]
        return apart
