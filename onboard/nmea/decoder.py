"""Lines to events: checked, joined and decoded, but not yet given a time."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress, count
from typing import Any, Protocol

from onboard.clock.events import INSTRUMENT, NO_SECOND, NOTHING, POSITION, Event, Reading, Topic
from onboard.clock.votes import stamp_or_reading
from onboard.nmea import instruments
from onboard.nmea.broadcasts import BROADCASTS, WRONG_LENGTH, WrongLengthError, decode_broadcast
from onboard.nmea.fragments import Assembler
from onboard.nmea.own_ship import INSTRUMENT_SENTENCES
from onboard.nmea.plain_reports import FEWEST_LINES, read_plain_reports
from onboard.nmea.positions import POSITION_LENGTHS, decode_position
from onboard.nmea.route import ROUTE_SENTENCES
from onboard.nmea.sentences import OTHER, find_sentences

MALFORMED = "malformed sentence"
SOURCE_NOTE = b"# source "  # the lines that follow are from the input that it names
BUS_SENTENCES = (b"PCDIN,", b"MXPGN,")
MAX_INPUTS = 256

_is_armoured = re.compile(rb"[0-W`-w]*").fullmatch  # the last part of a message may be empty
_AIS_TOPICS = {b"VDM,": POSITION, b"VDO,": Topic.OWN_POSITION}
_INSTRUMENTS = {f"{name},".encode() for name in (*INSTRUMENT_SENTENCES, *ROUTE_SENTENCES, "ZDA")}
_DATED = (b"RMC,", b"ZDA,")
_OF_USE = {*_INSTRUMENTS, b"PGHP,1"[2:]}
_AIS_EVENTS = (POSITION, Topic.OWN_POSITION, Topic.NOTICE)
_FOR_OTHER_FORMATS = (OTHER, *BUS_SENTENCES)


class OtherFormats(Protocol):
    """Reads what one input says in any format but NMEA 0183."""

    def line_events(self, line: bytes) -> list[Event] | None:
        """None if the line is in no format at all."""

    def sentence_events(self, stamp_s: float | None, body: bytes) -> list[Event]:
        """For one of BUS_SENTENCES."""

    def finish(self) -> list[Event]: ...


@dataclass(slots=True)
class _Input:
    """What belongs to one input, so that two receivers' parts are never joined."""

    assembler: Assembler
    other_formats: OtherFormats
    gps_has_fix: bool = True
    lines_of_others: int = 0
    left_at: int = 0


class Decoder:
    def __init__(self, rejections: Counter[str], other_formats: Callable[[Counter[str]], OtherFormats]) -> None:
        self._rejections, self._other_formats = rejections, other_formats
        self._inputs: dict[bytes, _Input] = {}
        self._input = self._named_input(b"")
        self._number = 0
        self.sentences = 0  # lines in any format that is read
        self.ais_sentences = 0

    def decode(self, lines: list[bytes]) -> list[Event]:
        return self.decode_arrived(lines, [])[0]

    def decode_arrived(self, lines: list[bytes], arrivals_s: list[float]) -> tuple[list[Event], list[float]]:
        """The events, and when each arrived, if that is given for the lines."""
        plain: list[Event] = []
        plain_arrivals_s: list[float] = []
        plain_before = [0] * len(lines)  # for each other line
        if len(lines) >= FEWEST_LINES:
            is_plain, plain = read_plain_reports(lines)
            is_other, plain_before = (~is_plain).tolist(), is_plain.cumsum()[~is_plain].tolist()
            plain_arrivals_s = list(compress(arrivals_s, is_plain.tolist())) if arrivals_s else []
            lines, arrivals_s = list(compress(lines, is_other)), list(compress(arrivals_s, is_other))
        sentences = find_sentences(lines, count(), self._rejections)
        events: list[Event] = []
        times_s: list[float] = []
        arrival_s: Any = None
        ais_sentences, merged = len(plain), 0
        for index, (line, stamp_s, body) in enumerate(sentences, self._number):
            before = plain_before[line]
            if arrivals_s:
                times_s += [arrival_s] * (len(events) - len(times_s)) + plain_arrivals_s[merged:before]
                arrival_s = arrivals_s[line]
            if before > merged:
                events += plain[merged:before]
                merged = before
            topic = _AIS_TOPICS.get(name := body[2:6])
            if topic is None:
                if body[:6] in _FOR_OTHER_FORMATS:
                    events += self._in_other_format(stamp_s, body, index + merged)
                elif (stamp_s or name in _OF_USE) and (event := self._other_event(stamp_s, body)):
                    events.append(event)
                continue
            ais_sentences += 1
            fields = body.split(b",")
            if len(fields) < 7 or not _is_armoured(fields[5]):
                self._rejections[MALFORMED] += 1
                continue
            payload: bytes | None = fields[5]
            if fields[1] != b"1":
                time_s = stamp_s if arrival_s is None else arrival_s
                payload = self._input.assembler.add(fields, index + merged - self._input.lines_of_others, time_s)
            if not payload:
                events.append((stamp_s, NO_SECOND, NOTHING, None))
                continue
            first = payload[:1]
            if lengths := POSITION_LENGTHS.get(first):
                if len(payload) not in lengths:
                    self._rejections[WRONG_LENGTH] += 1
                    continue
                position, second = decode_position(payload)
                events.append((stamp_s, second, topic, position))
            if first in BROADCASTS:
                events.append(self._broadcast_event(stamp_s, payload))
        if arrivals_s or plain_arrivals_s:
            times_s += [arrival_s] * (len(events) - len(times_s)) + plain_arrivals_s[merged:]
        events += plain[merged:]
        self._number += len(sentences) + len(plain)
        self.sentences += len(sentences) + len(plain)
        self.ais_sentences += ais_sentences
        return events, times_s

    def finish(self) -> list[Event]:
        """Every input has ended."""
        for each in self._inputs.values():
            each.assembler.abandon()
        return [event for each in self._inputs.values() for event in each.other_formats.finish()]

    def _named_input(self, name: bytes) -> _Input:
        named = self._inputs.pop(name, None) or _Input(
            Assembler(self._rejections), self._other_formats(self._rejections)
        )
        if len(self._inputs) == MAX_INPUTS:
            self._inputs.pop(next(iter(self._inputs))).assembler.abandon()
        self._inputs[name] = named
        return named

    def _in_other_format(self, stamp_s: float | None, body: bytes, number: int) -> list[Event]:
        events, line = None, body[len(OTHER) :]
        if not body.startswith(OTHER):
            events = self._input.other_formats.sentence_events(stamp_s, body)
        elif line.startswith(SOURCE_NOTE):
            self._input.left_at = number
            self._input = self._named_input(line)
            self._input.lines_of_others += number + 1 - self._input.left_at
        else:
            events = self._input.other_formats.line_events(line)
        if events is None:
            self.sentences -= 1
            return []
        self.ais_sentences += any(event[2] in _AIS_EVENTS for event in events)
        return events

    def _broadcast_event(self, stamp_s: float | None, payload: bytes) -> Event:
        try:
            broadcast = decode_broadcast(payload)
        except WrongLengthError:
            self._rejections[WRONG_LENGTH] += 1
            broadcast = None
        if isinstance(broadcast, Reading):
            return (stamp_or_reading(stamp_s, broadcast), NO_SECOND, NOTHING, None)
        return (stamp_s, NO_SECOND, Topic.NOTICE if broadcast else NOTHING, broadcast)

    def _other_event(self, stamp_s: float | None, body: bytes) -> Event | None:
        try:
            if body[2:6] in _INSTRUMENTS and body[:1] != b"P":  # Garmin's PGRMC is no RMC
                fields = instruments.split_fields(body)
                reading = self._gps_reading(fields) if body[2:6] in _DATED else None
                told = reading if stamp_s is None else stamp_or_reading(stamp_s, reading)
                return (told, NO_SECOND, INSTRUMENT, fields)
            if body[:5] == b"PGHP,":
                stamp_s = stamp_s or instruments.gatehouse_stamp_s(instruments.split_fields(body))
        except ValueError:
            self._rejections[MALFORMED] += 1
        return None if stamp_s is None else (stamp_s, NO_SECOND, NOTHING, None)

    def _gps_reading(self, fields: instruments.Fields) -> Reading | None:
        """Without a fix, a GPS unit's date is a guess."""
        if fields[0][2:] == "RMC":
            self._input.gps_has_fix = instruments.rmc_has_fix(fields)
            return instruments.rmc_reading(fields) if self._input.gps_has_fix else None
        return instruments.zda_reading(fields) if self._input.gps_has_fix else None
