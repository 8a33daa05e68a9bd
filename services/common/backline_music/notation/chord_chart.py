"""Chord charts: symbols laid out in bars, with repeats."""

import re
from dataclasses import dataclass, replace
from functools import cache

from backline_service.errors import InvalidArgument, LimitExceeded, RackError

from .chord_symbols import Chord
from .keys import Key, parse_key
from .notes import Note, Pattern, check_note_count
from .numerals import read_chord
from .timeline import COMMON_TIME, WHOLE, MeterMap, check_extent
from .typed_text import located, numbered_lines
from .voicing import voice_chords

MAX_SLOTS = 10_000
# Several notes sound at once, so chords are played softer than single notes.
CHORD_VELOCITY = 80

_TOKEN = re.compile(r":\|+|\|+:?|(?<=\|):|(?:\([^()|]{0,40}\)|[^\s,|:])+|:")
# As in C-G-Am-F and ii-V-I. Before anything but another chord, a dash means minor: C-7.
_JOINING_DASH = re.compile(r"(?<=[^\s|-])-(?=[A-G]|[b#]?[ivIV])")
_KEY_SETTING = re.compile(r"key\b[\s:=]*([^:|]*):?(.*)", re.IGNORECASE)
_TIMES = re.compile(r"[x*](\d{1,9})", re.IGNORECASE)
_NO_CHORD = ("n.c.", "n.c", "nc", "n/c", "r", "rest")
_HOLDS = (".", "/", "-", "_")
_FINEST_SLOT = WHOLE // 32


@dataclass(frozen=True)
class ChordSlot:
    start: int
    length: int
    chord: Chord


@dataclass(frozen=True)
class Chart:
    """The chords that sound, in order; N.C. is a gap between them."""

    slots: tuple[ChordSlot, ...]
    length: int
    # The first key that the text itself names.
    key: Key | None = None


@dataclass(frozen=True)
class _Mark:
    """A symbol, hold or N.C. in a bar, and where it was written."""

    line: int
    token: str
    key: Key | None


def parse_chords(
    text: str,
    meter: MeterMap = COMMON_TIME,
    key: Key | None = None,
    *,
    velocity: int = CHORD_VELOCITY,
) -> Pattern:
    """A chart as held, voice-led keyboard chords."""
    chart = parse_chart(text, meter, key)
    voicings = voice_chords([slot.chord for slot in chart.slots])
    notes = tuple(
        Note(slot.start, slot.length, pitch, velocity)
        for slot, pitches in zip(chart.slots, voicings, strict=True)
        for pitch in pitches
    )
    check_note_count(len(notes))
    return Pattern(notes, 0, chart.length)


def parse_chart(text: str, meter: MeterMap = COMMON_TIME, key: Key | None = None) -> Chart:
    """Marks share their bar equally. In a chart without bar lines each mark is a bar.

    Numerals are in `key`, until the text names another.
    """
    read_symbol = cache(read_chord)
    bars = _written_out(text)
    slots: list[ChordSlot] = []
    for bar, marks in enumerate(bars, start=1):
        mark = marks[0]
        try:
            check_extent(meter.bar_start(bar + 1))
            length = _slot_length(meter, bar, len(marks))
            for index, mark in enumerate(marks):
                start = meter.bar_start(bar) + index * length
                if mark.token in _HOLDS:
                    if slots and slots[-1].start + slots[-1].length == start:
                        slots[-1] = replace(slots[-1], length=slots[-1].length + length)
                elif mark.token.lower() not in _NO_CHORD:
                    chord = read_symbol(mark.token, mark.key or key)
                    slots.append(ChordSlot(start, length, chord))
        except RackError as error:
            raise located(error, mark.line, mark.token) from None
    named = next((marks[0].key for marks in bars if marks[0].key), None)
    return Chart(tuple(slots), meter.bar_start(len(bars) + 1), named)


def _slot_length(meter: MeterMap, bar: int, count: int) -> int:
    signature = meter.signature_of(bar)
    if signature.bar_length % (count * _FINEST_SLOT):
        raise InvalidArgument(
            f"Bar {bar} is in {signature} and cannot be shared evenly by {count}. "
            "Write one mark for each beat, with '.' to hold a chord: C . F G."
        )
    return signature.bar_length // count


def _written_out(text: str) -> list[list[_Mark]]:
    lines = list(numbered_lines(text))
    bars = _Bars(has_bar_lines=any("|" in line for _, line in lines))
    key = None
    for number, line in lines:
        token = line
        try:
            if setting := _KEY_SETTING.fullmatch(line):
                key, line = parse_key(setting[1]), setting[2]
            for token in _TOKEN.findall(_JOINING_DASH.sub(" ", line)):
                bars.read(_Mark(number, token, key))
        except RackError as error:
            raise located(error, number, token) from None
        bars.close_bar()
    return bars.written


class _Bars:
    """Collects marks into bars, writing repeats out."""

    def __init__(self, has_bar_lines: bool) -> None:
        self.written: list[list[_Mark]] = []
        self._has_bar_lines = has_bar_lines
        self._open: list[_Mark] = []
        self._marks = 0
        self._section_start = 0
        self._just_repeated: list[list[_Mark]] = []

    def read(self, mark: _Mark) -> None:
        token = mark.token
        repeated, self._just_repeated = self._just_repeated, []
        if times := _TIMES.fullmatch(token):
            if not repeated or int(times[1]) < 2:
                raise InvalidArgument("A count of 2 or more follows a repeat: |: C | G :| x4.")
            self._append(repeated, int(times[1]) - 2)
            self._section_start = len(self.written)
        elif "|" in token or token == ":":
            self.close_bar()
            if token.startswith(":|"):
                self._just_repeated = self.written[self._section_start :]
                self._append(self._just_repeated)
            if ":" in token:
                self._section_start = len(self.written)
        elif token == "%":
            if self._open or not self.written:
                raise InvalidArgument("'%' repeats the bar before and stands alone: C | % | G.")
            self._append(self.written[-1:])
        elif self._has_bar_lines:
            # Beat marks are often written without spaces: C ///
            marks = list(token) if set(token) <= set(_HOLDS) else [token]
            self._open += [replace(mark, token=each) for each in marks]
        elif token != "-":  # Without bar lines a dash only separates: C - G - Am.
            self._append([[mark]])

    def close_bar(self) -> None:
        if self._open:
            self._append([self._open])
            self._open = []

    def _append(self, bars: list[list[_Mark]], times: int = 1) -> None:
        self._marks += times * sum(map(len, bars))
        if self._marks > MAX_SLOTS:
            raise LimitExceeded(f"The chart has over {MAX_SLOTS:,} marks. Split it into parts.")
        self.written += bars * times
