"""A replay on two cores. The forecaster, which is half of the work, runs in a copy of the process.

Nothing that is heard or remembered depends on a forecast. So this process hears ahead, and keeps the watch on the
forecasts as they come back. It also searches the route memory, so that the copy needs no search trees, and while the
copy is behind it picks the passages too. The steps are the very ones that `Engine.process` gives.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from onboard.engine import Engine, Step
from onboard.forecast.observer import Observation
from onboard.forecast.scorecard import Scorecard
from onboard.geo import Array
from onboard.models.record import FORECAST, Forecasts
from onboard.page.playback import Slice
from onboard.records import joined
from onboard.replay.worker import Worker
from onboard.waters.held_routes import HeldRoutes
from onboard.waters.trails import Routes

# So that the forecaster still has work while a slow batch is judged.
BATCHES_AHEAD = 3
_NONE = np.zeros(0, np.void)


class _Request(NamedTuple):
    observation: Observation
    now_s: float
    # The route memory is large, so only its changes go.
    held: HeldRoutes | None
    recent: tuple[Routes, Array] | None
    utc_offset_s: float


def steps_on_two_cores(engine: Engine, slices: Iterable[Slice]) -> Iterator[Step]:
    forecaster = _ForecasterApart(engine)
    heard: deque[tuple[list[Step], int]] = deque()

    def judge_oldest() -> Step:
        stretches, asked = heard.popleft()
        return engine.judge(stretches, forecaster.forecasts_up_to(asked))

    try:
        for messages, until_s in slices:
            heard.append((engine.hear(messages, until_s, forecaster.ask), forecaster.asked))
            forecaster.due = heard[-2][1] if len(heard) > 1 else 0
            if len(heard) > BATCHES_AHEAD:
                yield judge_oldest()
        while heard:
            yield judge_oldest()
    finally:
        forecaster.close()


class _ForecasterApart:
    def __init__(self, engine: Engine) -> None:
        self.asked = self._taken = 0
        self.due = 0  # the copy is behind until it has answered this many
        self._engine, self._memory = engine, engine.memory
        self._held, self._recent = self._memory.working_set.held, self._memory.working_set.recent
        self._worker = Worker(self._answer, self._state, kept=(self._memory, engine.observer.shore))

    def ask(self, observation: Observation, now_s: float) -> None:
        routes, situation = self._memory.working_set, observation.situation
        held = None if routes.held is self._held else routes.held
        recent = None if routes.recent is self._recent else routes.recent
        self._held, self._recent = routes.held, routes.recent
        if self._worker.answered < self.due:
            situation = replace(situation, passages=situation.recall())
        else:
            situation = replace(situation, candidates=situation.search())
        # The rest is slow to copy, and the forecaster reads none of it.
        observation = replace(observation, situation=situation, fixes=_NONE, contacts=_NONE, names=[], notices=[])
        self._worker.ask(_Request(observation, now_s, held, recent, self._memory.utc_offset_s))
        self.asked += 1

    def forecasts_up_to(self, asked: int) -> Forecasts:
        count, self._taken = asked - self._taken, asked
        return joined([self._worker.reply() for _ in range(count)], FORECAST)

    def close(self) -> None:
        """The engine takes over what the copy has learned."""
        if state := self._worker.close():
            scorecard, fault = state
            self._engine.change_model(self._engine.forecaster.model, scorecard)
            self._engine.forecaster.fault = fault

    def _answer(self, request: _Request) -> Forecasts:
        """In the copy, as is `_state`."""
        self._memory.utc_offset_s = request.utc_offset_s
        if request.held:
            self._memory.working_set.held = request.held
        elif request.recent:
            self._memory.working_set.held.put_recent(*request.recent)
        return self._engine.forecaster.take(request.observation, request.now_s)

    def _state(self) -> tuple[Scorecard, str | None]:
        return self._engine.scorecard, self._engine.model_fault
