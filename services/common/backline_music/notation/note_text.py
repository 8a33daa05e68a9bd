"""Notes as text: `1|1 C4+E4+G4 1/4 v90`, an event to a line or several in a row."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache, partial

from backline_service.errors import InvalidArgument, RackError

from .keys import Key
from .notes import (
    DEFAULT_VELOCITY,
    Note,
    Pattern,
    check_note_count,
    checked_velocity,
    in_time_order,
)
from .pitch import NO_PADS, Pads, find_drum, parse_pitch
from .positions import format_length, format_position, parse_length, parse_position
from .spelling import note_names
from .timeline import COMMON_TIME, QUARTER, MeterMap, check_extent
from .typed_text import located, numbered_lines

MAX_CENTS = 50

_TOKEN = re.compile(r"\[[^\[\]]*\]|;|[^\s,;]+")
# Inside one token: 1 | 1, C4 + E4, 2 bars.
_SPARE_SPACE = re.compile(r" (?:(?=\| ?\d|\+ |bars?\b|beats?\b)|(?<=[|+] ))", re.IGNORECASE)
_KIND = re.compile(
    r"(?P<position>.*\|.*)"
    r"|(?P<velocity>v(?:el)?=?-?\d{1,9})"
    r"|(?P<cents>[+-]?\d{1,9}(?:\.\d{1,400})?c)"
    r"|(?P<chance>\d{1,9}%)"
    r"|(?P<number>-?\d+)"
    r"|(?P<length>[\d.]+(?:/.*|[a-z]*))"
    r"|(?P<rest>r|rest)"
    r"|(?P<end>end)"
    r"|(?P<separator>;)"
)


def parse_notes(text: str, meter: MeterMap = COMMON_TIME, pads: Pads = NO_PADS) -> Pattern:
    """The pattern spans the whole bars that the text writes in."""
    return read_note_lines(numbered_lines(text), meter, pads)


def read_note_lines(lines: Iterable[tuple[int, str]], meter: MeterMap, pads: Pads) -> Pattern:
    reader = _Reader(meter, pads)
    for number, line in lines:
        token = line
        try:
            for token in _tokens(line):
                reader.read(token)
            reader.finish_statement()
        except RackError as error:
            raise located(error, number, token) from None
    return reader.pattern()


def format_notes(
    notes: Iterable[Note],
    meter: MeterMap = COMMON_TIME,
    *,
    drums: bool = False,
    key: Key | None = None,
) -> str:
    """One line an event. Each line stands alone but for its velocity, given when it changes."""
    notes = in_time_order(notes)
    stacks: dict[tuple[int, int, int, float, int], list[str]] = {}
    for note, name in zip(notes, note_names(notes, key, drums=drums), strict=True):
        shared = (note.start, note.length, note.velocity, note.cents, note.chance)
        stacks.setdefault(shared, []).append(name)
    lines = []
    last_velocity = None
    for (start, length, velocity, cents, chance), names in stacks.items():
        words = [format_position(start, meter), "+".join(names), format_length(length)]
        if velocity != last_velocity:
            words.append(f"v{velocity}")
        if cents:
            words.append(f"{Decimal(repr(cents)).normalize():+f}c")
        if chance != 100:
            words.append(f"{chance}%")
        last_velocity = velocity
        lines.append(" ".join(words))
    return "\n".join(lines)


def _tokens(line: str) -> list[str]:
    tokens: list[str] = []
    for token in _TOKEN.findall(_SPARE_SPACE.sub("", line)):
        tokens.append(token)
        if token.isalpha() and len(token) > 2:
            _join_drum_words(tokens)
    return tokens


def _join_drum_words(tokens: list[str]) -> None:
    """`open hat` is one drum, though `hat` alone is another."""
    for count in (3, 2):
        name = " ".join(tokens[-count:])
        if find_drum(name):
            tokens[-count:] = [name]
            return


def _kind_of(token: str) -> str:
    match = _KIND.fullmatch(token.lower())
    return (match and match.lastgroup) or "pitches"


def _pitches(token: str, pads: Pads) -> tuple[int, ...]:
    names = re.findall(r"[^\s,+]+", token[1:-1]) if token[0] + token[-1] == "[]" else None
    check_note_count(len(names or ()) + token.count("+"))
    return tuple(parse_pitch(name, pads) for name in names or token.split("+"))


@dataclass(slots=True)
class _Event:
    """What has been read of one note, stack or rest."""

    positioned: bool = False
    token: str = ""
    pitches: tuple[int, ...] = ()
    given: set[str] = field(default_factory=set)
    ends_in_pitch: bool = False
    cents: float = 0.0
    chance: int = 100


class _Reader:
    def __init__(self, meter: MeterMap, pads: Pads) -> None:
        self._meter = meter
        self._notes: list[Note] = []
        self._event = _Event()
        self._at = 0
        self._length = QUARTER
        self._velocity = DEFAULT_VELOCITY
        self._starts: list[int] = []
        self._latest_end = 0
        self._stated_end: int | None = None
        # Music repeats its few tokens thousands of times.
        self._kind_of = cache(_kind_of)
        self._pitches = cache(partial(_pitches, pads=pads))
        self._note_value = cache(parse_length)

    def read(self, token: str) -> None:
        kind = self._kind_of(token)
        if kind == "position":
            self._finish_event()
            self._at = parse_position(token, self._meter)
            self._event.positioned = True
        elif kind in ("pitches", "number", "rest"):
            self._begin_sound(token, kind)
        elif kind == "separator":
            self.finish_statement()
        elif kind == "end":
            self._finish_event()
            self._stated_end = self._at
        else:
            self._set(kind, token)

    def finish_statement(self) -> None:
        if self._event.positioned and not self._event.token:
            raise InvalidArgument("The position has no pitch. Write it like 1|1 C4 1/4.")
        self._finish_event()

    def pattern(self) -> Pattern:
        notes = in_time_order(self._notes)
        if not self._starts:
            return Pattern(notes, 0, self._stated_end or 0)
        meter, last_start = self._meter, max(self._starts)
        # A note that just hangs over a bar line does not make the pattern a bar longer.
        before, after = meter.floor_to_bar(self._latest_end), meter.ceil_to_bar(self._latest_end)
        nearest = before if 2 * self._latest_end < before + after else after
        end = max(nearest, meter.ceil_to_bar(last_start + 1))
        if self._stated_end is not None:
            end = self._stated_end
            if end <= last_start:
                raise InvalidArgument(
                    f"The text says that it ends at {format_position(end, meter)}, but writes at "
                    f"{format_position(last_start, meter)}. Put 'end' after the last note."
                )
        return Pattern(notes, meter.floor_to_bar(min(self._starts)), end)

    def _begin_sound(self, token: str, kind: str) -> None:
        last = self._event
        if last.token:
            if kind == "number" and not (last.ends_in_pitch and last.token.isdigit()):
                raise InvalidArgument(
                    f"A bare number is unclear here. Write v{token} for a velocity, "
                    f"{token}beats for a length, or put ';' before a MIDI pitch."
                )
            if kind == "pitches" and last.ends_in_pitch and last.token.isdigit():
                raise InvalidArgument(
                    f"The {last.token} before it is unclear. Write {last.token}|1 for a bar, "
                    "or put ';' after a MIDI pitch."
                )
            if last.positioned and last.ends_in_pitch and last.pitches and kind != "rest":
                raise InvalidArgument(
                    f"These could sound together or in turn. Write {last.token}+{token} for a "
                    f"chord. For a melody give the first a length: {last.token} 1/8 {token}."
                )
            self._finish_event()
        event = self._event
        event.token, event.ends_in_pitch = token, True
        event.pitches = () if kind == "rest" else self._pitches(token)

    def _set(self, kind: str, token: str) -> None:
        event = self._event
        if kind == "length":
            is_note_value = "/" in token
            self._length = (
                self._note_value(token)
                if is_note_value
                else parse_length(token, self._meter, at=self._at)
            )
        elif kind == "velocity":
            self._velocity = checked_velocity(int(token.lower().lstrip("vel=")))
        elif kind == "cents":
            event.cents = float(token[:-1])
            if abs(event.cents) > MAX_CENTS:
                raise InvalidArgument(f"Cents run from -{MAX_CENTS}c to +{MAX_CENTS}c.")
        else:
            event.chance = int(token[:-1])
            if event.chance > 100:
                raise InvalidArgument("Chance runs from 0% to 100%.")
        if kind in event.given:
            raise InvalidArgument(
                f"This note already has its {kind}. Write each pitch first: C4 1/8 v90 D4 1/4."
            )
        event.given.add(kind)
        event.ends_in_pitch = False

    def _finish_event(self) -> None:
        event, self._event = self._event, _Event()
        if not event.token:
            if event.given & {"cents", "chance"}:
                raise InvalidArgument("Cents and chance belong to one note: C4 1/4 +12c 50%.")
            return
        for pitch in event.pitches:
            self._notes.append(
                Note(self._at, self._length, pitch, self._velocity, event.cents, event.chance)
            )
        self._starts.append(self._at)
        self._at += self._length
        self._latest_end = max(self._latest_end, self._at)
        check_extent(self._at)
        check_note_count(len(self._notes))
