"""All that the engine can be told: by the radio, own instruments, the crew and the daemon. NaN is "not available".

`heard_s` is when the message arrived and `time_s` when its position was fixed. Both are on the engine's clock: UTC
epoch seconds in replay, monotonic seconds live.
"""

from enum import IntEnum
from math import nan
from typing import Annotated, NamedTuple

import msgspec

STATUS_UNDEFINED = 15
OVERLOAD_LASTS_S = 120.0
Code = Annotated[int, msgspec.Meta(ge=0, le=255)]  # checked when a message is read back from a recording


class ReportKind(IntEnum):
    CLASS_A = 0
    CLASS_B = 1
    LONG_RANGE = 2


class PositionReport(NamedTuple):
    """Another vessel's position. Aircraft, base stations, aids to navigation and beacons never appear as one."""

    heard_s: float
    time_s: float
    mmsi: int
    lat: float
    lon: float
    sog_kn: float = nan
    cog_deg: float = nan
    heading_deg: float = nan
    turn_deg_min: float = nan
    status: Code = STATUS_UNDEFINED
    kind: Code = ReportKind.CLASS_A


class StaticReport(NamedTuple):
    """Part of a vessel's particulars; None is a part that this message does not give. `name` is untrusted text."""

    heard_s: float
    mmsi: int
    name: str | None = None
    ship_type: int | None = None
    length_m: float | None = None
    beam_m: float | None = None
    to_bow_m: float | None = None  # from the aerial, whose position is the one reported
    to_port_m: float | None = None


class Sensor(IntEnum):
    """What gave own position, from the least preferred to the most."""

    ECHO = 0  # own transponder, heard by radio
    TRANSPONDER = 1  # as it reports itself, in VDO
    POSITION_ONLY = 2  # a GPS whose speed and course come apart from its position, if at all
    GPS = 3


class OwnFix(NamedTuple):
    """One sensor's word on own ship, with the latest fresh true heading. Tracking cleans it, and chooses a sensor."""

    heard_s: float
    lat: float
    lon: float
    sog_kn: float = nan
    cog_deg: float = nan
    heading_deg: float = nan
    mmsi: int | None = None  # given by a transponder, which on a shared feed may be another ship's
    sensor: int = Sensor.GPS
    unit: str = ""  # tells two sensors of one kind apart, such as by their addresses on a bus
    sensor_clock_s: float = nan  # the sensor's own time of the fix, on any scale: one that has stuck repeats it


class ActiveRoute(NamedTuple):
    """The route that the plotter is steering, sent again while that lasts. No waypoints means that it has ended."""

    heard_s: float
    waypoints: tuple[complex, ...]  # lat + i*lon, from the one being steered for to the last that is known


class Weather(NamedTuple):
    """An observation at a place. Wind is true wind; tide is the water level above the station's datum."""

    heard_s: float
    lat: float
    lon: float
    wind_kn: float = nan
    wind_from_deg: float = nan
    wave_m: float = nan
    tide_m: float = nan


class Distress(NamedTuple):
    """A transmission from a distress beacon: `device` is SART, MOB or EPIRB."""

    heard_s: float
    mmsi: int
    device: str
    lat: float = nan
    lon: float = nan
    is_test: bool = False


class ClockJump(NamedTuple):
    """The log's clock has gone back for good, as between two recordings. Nothing heard before is current."""

    heard_s: float


class UtcOffset(NamedTuple):
    """From now on, UTC is the engine's clock plus this. It is zero until told, as in replay."""

    heard_s: float
    offset_s: float


Spans = tuple[tuple[int, int, int], ...]  # of the route store: a place, its first stretch, and the one after its last


class RoutesLoaded(NamedTuple):
    """These routes have come from the card. They take the place of those held at `due_s`, or now if that has passed."""

    heard_s: float
    due_s: float
    settles: bool  # they include what the memory last put in the store
    spans: Spans


class Overload(NamedTuple):
    """The processor is behind. For a while, the model is only for ships that can come this near here in this time."""

    heard_s: float
    lat: float
    lon: float
    within_m: float
    within_s: float


class Faults(NamedTuple):
    """Every present fault that stops or weakens warnings, as (part, text). Any other has been put right."""

    heard_s: float
    faults: tuple[tuple[str, str], ...]


class Acknowledge(NamedTuple):
    """The crew has seen these alarms, each as (key, announcement). One announced again since then is not covered."""

    heard_s: float
    shown: tuple[tuple[str, int | None], ...]  # None, in a recording, is whichever announcement stands


class Mute(NamedTuple):
    """Silence approaches and lost targets for a time; zero ends that."""

    heard_s: float
    duration_s: float


class Ignore(NamedTuple):
    """Stop or resume approach and lost-target alarms for a vessel."""

    heard_s: float
    mmsi: int
    ignored: bool = True


class SetProfile(NamedTuple):
    heard_s: float
    profile: str


Command = Acknowledge | Mute | Ignore | SetProfile
DaemonNotice = UtcOffset | RoutesLoaded | Overload | Faults
Notice = StaticReport | OwnFix | ActiveRoute | Weather | Distress | ClockJump | DaemonNotice | Command
Message = PositionReport | Notice
