"""The loop that `onboard replay` and `onboard.predict` share. It prints nothing and changes nothing in the process."""

import json
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from itertools import chain, compress, starmap
from math import inf
from pathlib import Path

import msgspec
from msgspec import structs

from onboard.assembly import build_engine, riding_on
from onboard.collision.settings import Fleet
from onboard.config import Settings
from onboard.engine import Engine, Step
from onboard.errors import UserError
from onboard.forecast.manifest import BUNDLED_MODEL, KALMAN, identify
from onboard.forecast.model import load_model
from onboard.forecast.scorecard import Scorecard
from onboard.geo import Array, Mask
from onboard.inputs.data import Data, Frame
from onboard.inputs.files import STANDARD_INPUT
from onboard.inputs.gpx_route import read_route
from onboard.inputs.tables.recognition import TableOptions
from onboard.messages import ClockJump, Command, Message
from onboard.models.predictor import Predictor
from onboard.page.playback import Playback, Slice
from onboard.records import chosen
from onboard.replay.recorded import WhatIf
from onboard.replay.two_cores import steps_on_two_cores
from onboard.replay.voyages import Voyages
from onboard.replay.worker import has_second_core
from onboard.scalar import IS_COMPILED, NOT_COMPILED
from onboard.storage.route_folder import open_routes
from onboard.storage.voyage import is_voyage
from onboard.tracking.settings import TrackingSettings
from onboard.waters.memory import RouteMemory
from onboard.waters.store import RouteStore

# A table may cover the waters of many receivers, so the limit that suits a Pi does not apply.
TABLE_VESSELS = 1_000_000


@dataclass(frozen=True, kw_only=True)
class PlayOptions:
    data: Sequence[Path] | Frame
    reading: TableOptions = field(default_factory=TableOptions)
    settings: Settings = Settings()  # noqa: RUF009 (it is frozen)
    model: Path | None = BUNDLED_MODEL  # None: the Kalman filter alone
    memory: Sequence[Path] = ()  # files of routes, or daemons' state folders
    memory_is_vouched_for: bool = False  # it is known not to hold the data's own passages, so it needs no dates
    start_s: float | None = None
    since_s: float | None = None
    until_s: float | None = None
    own_ships: Fleet = ()
    route: Path | None = None
    # Of "model", "settings" and "profile", those that the user chose. They take the place of a daemon's own.
    given: Collection[str] = ()

    def to_json(self) -> str:
        """For another process. Only the settings that change a result go, since others hold secrets."""
        settings = Settings(alarms=self.settings.alarms, memory=self.settings.memory, tracking=self.settings.tracking)
        named = {each.name: getattr(self, each.name) for each in fields(PlayOptions)} | {"settings": settings}
        return json.dumps(msgspec.to_builtins(named, enc_hook=str))

    @staticmethod
    def from_json(text: str) -> "PlayOptions":
        return msgspec.convert(json.loads(text), _OfFiles, dec_hook=lambda _type, name: Path(name))


@dataclass(frozen=True, kw_only=True)
class _OfFiles(PlayOptions):
    data: Sequence[Path]


class Player:
    """Construction does all the loading, and `steps` the work. Their times are UTC.

    A daemon's state folder has an `engine` for each of its runs, whose clock is `utc_offset_s` behind.
    """

    def __init__(self, options: PlayOptions, notify: Callable[[str], object]) -> None:
        self._options, self._tell, self._told = options, notify, set[str]()
        self._since_s = -inf if options.since_s is None else options.since_s
        self._until_s = inf if options.until_s is None else options.until_s
        if self._since_s >= self._until_s:
            raise UserError("--since must be before --until; a date alone means the midnight at its start")
        self._routes = [source for path in options.memory for source in open_routes(path)]
        self._learned = RouteStore()
        self._model, self._model_fault = _choose_model(options.model)
        self._route = _planned_route(options.route, notify)
        self.data: Data | Voyages
        if paths := _voyages_in(options):
            self.data = Voyages(paths, self._what_if(), partial(self._plain_engine, options.settings), self._notify)
        else:
            for path in () if isinstance(options.data, Frame) else options.data:
                if path.name == "raw" and is_voyage(path.parent):
                    notify(f"{path} is heard as any log is; give {path.parent} for what the crew saw")
            self.data, settings = Data(options.data, options.reading, options.start_s, notify), options.settings
            if self.data.tables and settings.tracking.max_vessels == TrackingSettings().max_vessels:
                tracking = structs.replace(settings.tracking, max_vessels=TABLE_VESSELS)
                settings = structs.replace(settings, tracking=tracking)
            self._engine = self._plain_engine(settings, None)
        self._unheard = set(() if options.own_ships == "all" else options.own_ships)
        self.crew: Callable[[float], list[Command]] = lambda now_s: []  # gives the commands that are waiting

    @property
    def engine(self) -> Engine:
        return self.data.engine if isinstance(self.data, Voyages) else self._engine

    @property
    def utc_offset_s(self) -> float:
        return self.data.utc_offset_s if isinstance(self.data, Voyages) else 0.0

    @property
    def has_checkpoints(self) -> bool:
        """Whether `since_s` is reached without hearing all that came before."""
        return isinstance(self.data, Voyages)

    @property
    def known_span_s(self) -> tuple[float, float]:
        """As much of the span as is known without playing."""
        first_s, last_s = self.data.known_span_s() if isinstance(self.data, Voyages) else (inf, -inf)
        return max(first_s, self._since_s), min(last_s, self._until_s)

    @property
    def has_pipe(self) -> bool:
        """Whether any of the data can be read only once, and may keep its reader waiting."""
        return any(path == STANDARD_INPUT or path.is_fifo() or path.is_char_device() for path in self.data.paths)

    def steps(
        self, playback: Playback | None = None, show_progress: bool = False, may_fork: bool = False
    ) -> Generator[Step, None, None]:
        """Each holds only what lies between `since_s` and `until_s`. What comes before is heard at full speed.

        If it `may_fork`, only the engine's watch keeps in step with them, and its scorecard is right only at the end.
        """
        if not IS_COMPILED:
            self._notify(NOT_COMPILED)
        if self._model_fault:
            self._notify(f"{self._model_fault}; the Kalman filter answers instead")
        has_output = False
        for step in self._all_steps(playback, show_progress, may_fork):
            if self._unheard:
                self._unheard -= {*step.fixes["mmsi"].tolist(), *step.own["mmsi"].tolist()}
            self._tell_of_routes()
            since_s, until_s = self._span_s
            if step.until_s >= since_s or (step.fixes["time_s"] >= since_s).any():
                shown = step if (since_s, until_s) == (-inf, inf) else _within(step, since_s, until_s)
                has_output = has_output or bool(len(shown.fixes) or len(shown.own) or shown.alarms)
                yield shown
        if (self._since_s, self._until_s) != (-inf, inf) and not has_output:
            raise UserError("no report lies between --since and --until (times are UTC)")
        if self.engine.model_fault:
            self._notify(self.engine.model_fault)

    def step(self, messages: Sequence[Message], until_s: float | None) -> Step:
        if commands := self.crew(self.engine.now_s):
            messages = [*commands, *messages]
        if isinstance(self.data, Voyages):
            return self.data.process(messages, until_s).later_by(self.utc_offset_s)
        return self.engine.process(messages, until_s)

    def check_own_ship(self) -> None:
        """For the end: a mistyped number watches nothing."""
        for mmsi in self._unheard:
            raise UserError(f"--own-ship {mmsi}: no vessel in the log has this MMSI")

    @property
    def _span_s(self) -> tuple[float, float]:
        return self.data.span_s if isinstance(self.data, Voyages) else (self._since_s, self._until_s)

    def _plain_engine(self, settings: Settings, scorecard: Scorecard | None) -> Engine:
        settings = riding_on(settings, self._options.own_ships)
        return build_engine(settings, self._model, self._memory(settings), scorecard, self._route)

    def _memory(self, settings: Settings) -> RouteMemory:
        return RouteMemory(settings.memory, files=self._routes, store=self._learned)

    def _what_if(self) -> WhatIf:
        options = self._options
        identity = identify(options.model) if options.model and self._model else KALMAN
        return WhatIf(
            (self._model, identity) if "model" in options.given else None,
            (options.settings, self._route) if "settings" in options.given else None,
            options.settings.alarms.profile if "profile" in options.given else None,
            self._memory if options.memory else None,
            options.own_ships,
        )

    def _notify(self, notice: str) -> None:
        if notice not in self._told:
            self._told.add(notice)
            self._tell(notice)

    def _tell_of_routes(self) -> None:
        for notice in () if self._options.memory_is_vouched_for else self.engine.memory.loader.notices:
            self._notify(notice)

    def _all_steps(self, playback: Playback | None, show_progress: bool, may_fork: bool) -> Iterator[Step]:
        if isinstance(self.data, Voyages):
            with self.data:
                batches = self.data.batches(self._since_s, self._until_s, show_progress)
                yield from starmap(self.step, self._slices(batches, playback))
        else:
            slices = _with_jumps_apart(self._slices(self.data.batches(self._until_s, show_progress), playback))
            if may_fork and has_second_core() and not (playback or self.has_pipe):
                yield from steps_on_two_cores(self.engine, slices)
            else:
                yield from starmap(self.step, slices)
            yield self.engine.finish()

    def _slices(self, batches: Iterator[Sequence[Message]], playback: Playback | None) -> Iterator[Slice]:
        for batch in batches:
            since_s = self._span_s[0] - self.utc_offset_s
            if playback and (due := [at for at, message in enumerate(batch) if message.heard_s >= since_s]):
                if due[0]:
                    yield batch[: due[0]], None
                yield from playback.pace(chain([batch[due[0] :]], batches))
            else:
                yield batch, None


def _with_jumps_apart(slices: Iterable[Slice]) -> Iterator[Slice]:
    """So that no step has times from both sides of a jump of the clock."""
    for messages, until_s in slices:
        while ClockJump in (kinds := list(map(type, messages))):
            at = kinds.index(ClockJump)
            yield from ((part, None) for part in (messages[:at], messages[at : at + 1]) if part)
            messages = messages[at + 1 :]
        yield messages, until_s


def _voyages_in(options: PlayOptions) -> list[Path]:
    """The state folders and downloads, if that is what the data is."""
    given = [] if isinstance(options.data, Frame) else options.data
    voyages = list(dict.fromkeys(filter(is_voyage, given)))
    if voyages and set(given) - set(voyages):
        raise UserError(f"{voyages[0]} is a daemon's, and is replayed as it was: give it without other logs or tables")
    if voyages and options.start_s is not None:
        raise UserError(f"{voyages[0]} has its own dates, which --start does not replace")
    return voyages


def _within(step: Step, since_s: float, until_s: float) -> Step:
    def holds(records: Array) -> Mask:
        within: Mask = (since_s <= records["time_s"]) & (records["time_s"] < until_s)
        return within

    return replace(
        step,
        fixes=chosen(step.fixes, holds(step.fixes)),
        forecasts=chosen(step.forecasts, holds(step.forecasts)),
        names=list(compress(step.names, holds(step.forecasts).tolist())),
        own=chosen(step.own, holds(step.own)),
        own_forecasts=chosen(step.own_forecasts, holds(step.own_forecasts)),
        contacts=chosen(step.contacts, holds(step.contacts)),
        alarms=[event for event in step.alarms if since_s <= event.time_s < until_s],
    )


def _choose_model(folder: Path | None) -> tuple[Predictor | None, str | None]:
    """The model, or what is wrong with it. A folder that is not there at all is a slip of the keyboard."""
    if folder is None:
        return None, None
    if folder != BUNDLED_MODEL and not folder.is_dir():
        raise UserError(f"model {folder}: no such folder; give one made by `train_host fit`, or `kalman`")
    try:
        return load_model(folder), None
    except UserError as error:
        return None, str(error)


def _planned_route(path: Path | None, notify: Callable[[str], object]) -> tuple[complex, ...]:
    try:
        return read_route(path) if path else ()
    except UserError as error:
        notify(f"{error}; it is left out")
        return ()
