"""A replay on two cores. The forecaster, which is half of the work, runs in a copy of the process.

Nothing that is heard or remembered depends on a forecast. So this process hears ahead, and keeps the watch on the
forecasts as they come back. While the copy is behind, this one also searches the route memory for it. The steps are
the very ones that `Engine.process` gives.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from onboard.engine import Engine, Step
from onboard.forecast.observer import Observation
from onboard.forecast.scorecard import Scorecard
from onboard.models.record import FORECAST, Forecasts
from onboard.page.playback import Slice
from onboard.records import joined
from onboard.replay.worker import Worker
from onboard.waters.route_index import RouteIndex
from onboard.waters.working_set import WorkingSet

# So that the forecaster still has work while a slow batch is judged.
BATCHES_AHEAD = 3


class _Request(NamedTuple):
    observation: Observation
    now_s: float
    # The route memory is large, so only its changes go.
    routes: WorkingSet | None
    recent: RouteIndex | None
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
            if len(heard) > BATCHES_AHEAD:
                yield judge_oldest()
        while heard:
            yield judge_oldest()
    finally:
        forecaster.close()


class _ForecasterApart:
    def __init__(self, engine: Engine) -> None:
        self.asked = self._answered = 0
        self._is_behind = False
        self._engine, self._memory = engine, engine.memory
        self._routes, self._recent = self._memory.working_set, self._memory.working_set.recent
        self._worker = Worker(self._answer, self._state, kept=(self._memory, engine.observer.shore))

    def ask(self, observation: Observation, now_s: float) -> None:
        held = self._memory.working_set
        routes = None if held is self._routes else held
        recent = None if held.recent is self._recent else held.recent
        self._routes, self._recent = held, held.recent
        if self._is_behind:
            situation = replace(observation.situation, passages=observation.situation.recall())
            observation = replace(observation, situation=situation)
        # These are slow to copy, and the forecaster reads none of them.
        observation = replace(
            observation, fixes=observation.fixes[:0], contacts=observation.contacts[:0], names=[], notices=[]
        )
        self._worker.ask(_Request(observation, now_s, routes, recent, self._memory.utc_offset_s))
        self.asked += 1

    def forecasts_up_to(self, asked: int) -> Forecasts:
        count, self._answered = asked - self._answered, asked
        forecasts = joined([self._worker.reply() for _ in range(count)], FORECAST)
        self._is_behind = not self._worker.has_reply
        return forecasts

    def close(self) -> None:
        """The engine takes over what the copy has learned."""
        if state := self._worker.close():
            scorecard, fault = state
            self._engine.change_model(self._engine.forecaster.model, scorecard)
            self._engine.forecaster.fault = fault

    def _answer(self, request: _Request) -> Forecasts:
        """In the copy, as is `_state`."""
        self._memory.utc_offset_s = request.utc_offset_s
        if request.routes:
            self._memory.working_set = request.routes
        elif request.recent:
            self._memory.working_set.put_index(request.recent)
        return self._engine.forecaster.take(request.observation, request.now_s)

    def _state(self) -> tuple[Scorecard, str | None]:
        return self._engine.scorecard, self._engine.model_fault
