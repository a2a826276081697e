"""The record of one accepted report. Fixes travel as numpy arrays of this type."""

from enum import IntEnum
from struct import Struct

import numpy as np
from numpy.typing import NDArray

from onboard.records import record_of

STAMP_SLACK_S = 3.0  # a fix's time may be out by this much
OTHER_PLACE = 128  # added to `twin` when a vessel is said to be in a second place


class Manoeuvre(IntEnum):
    STAYING = 0
    DECELERATING = 1
    ACCELERATING = 2
    STEADY = 3
    WEAK_PORT = 4
    WEAK_STARBOARD = 5
    STRONG_PORT = 6
    STRONG_STARBOARD = 7


MANOEUVRE_NAMES = tuple(manoeuvre.name.lower() for manoeuvre in Manoeuvre)

FIX = record_of(
    [
        ("heard_s", "<f8"),  # never decreases, except at a ClockJump
        ("time_s", "<f8"),
        ("mmsi", "<i8"),
        ("track", "<i8"),  # one unbroken track of one ship: two ships on one MMSI differ here
        ("position", "<c16"),
        ("velocity", "<c16"),  # m/s: as reported, else from positions; zero until either is known
        ("heading_deg", "<f4"),
        ("turn_deg_min", "<f4"),
        ("ship_type", "u1"),  # as known by then; 0 is unknown
        ("status", "u1"),
        ("kind", "u1"),
        ("manoeuvre", "u1"),
        ("length_m", "<u2"),  # 0 is unknown
        ("reported", "?"),  # the velocity is the ship's own SOG and COG
        ("under_way", "?"),  # this fix gets a forecast
        ("age_s", "<f8"),  # since the track began. Count minutes from this: where the clock's fall is an accident
    ]
)

# A report as the watch gets it. It also gets those that are kept out of the tracks: own ship's between two that are
# forecast, and doubted ones.
CONTACT = record_of(
    [
        *FIX.descr,
        ("made_good", "<c16"),  # the velocity by her positions where that tells more, else the same as `velocity`
        ("hull_m", "<u2", (4,)),  # from the aerial to bow, stern, port and starboard; 0 unless she has given them
        ("name", "S32"),  # UTF-8, as known by then
        ("twin", "u1"),  # tells apart the ships that use one MMSI, across gaps in their tracks
        ("way", "u1"),
        ("berthed", "?"),
        ("own", "?"),
        ("echo", "?"),  # seems to be own transponder, heard by radio
        ("doubted", "?"),  # it contradicts the track, and may be wild
        ("kept", "?"),  # it is among the fixes
    ]
)
# Where a contact's bytes have `hull_m` and `name`, and how to make those.
HULL_AND_NAME = slice(CONTACT.fields["hull_m"][1], CONTACT.fields["twin"][1])  # type: ignore[index]
pack_hull_and_name = Struct("<HHHH32s").pack

Fixes = NDArray[np.void]
Contacts = NDArray[np.void]
