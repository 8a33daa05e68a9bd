"""Drum grids: a row for each drum or pitch, a character for each step."""

import re
from dataclasses import dataclass, field

from backline_service.errors import InvalidArgument, RackError, quoted

from .note_text import read_note_lines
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
from .timeline import COMMON_TIME, WHOLE, MeterMap, check_extent
from .typed_text import located, numbered_lines

DEFAULT_STEP = WHOLE // 16
VELOCITIES = {"x": DEFAULT_VELOCITY, "X": 127, "o": 50}

_SETTING = re.compile(r"(step|length|velocity|from)\b[\s:=]*(.*)", re.IGNORECASE)
_NOTE_LINE = re.compile(r"\d+\|\d")
_VELOCITY = re.compile(r"([A-Za-z])=(\d{1,9})")
_WORD = re.compile(r"[^\s|(]+")
# `x4` on its own is a repeat too.
_CELL = re.compile(r"(?:\* ?|(?<=[\s|)])x)(?P<times>\d{1,9})|(?P<rests>[.-]+)|\S")
_LONGEST_NAME = 4


def parse_grid(text: str, meter: MeterMap = COMMON_TIME, pads: Pads = NO_PADS) -> Pattern:
    """The pattern spans exactly its steps. Lines that begin with a position are notes text."""
    grid = _Grid(meter, pads)
    note_lines = []
    for number, line in numbered_lines(text):
        try:
            if _NOTE_LINE.match(line):
                note_lines.append((number, line))
            elif setting := _SETTING.fullmatch(line):
                grid.set(setting[1].lower(), setting[2])
            else:
                grid.add_row(line)
        except RackError as error:
            raise located(error, number, line) from None
    loose = read_note_lines(note_lines, meter, pads)
    if not grid.length:
        return loose
    notes = in_time_order([*grid.notes, *loose.notes])
    check_note_count(len(notes))
    start, end = grid.start, grid.start + grid.length
    if notes and notes[0].start < start:
        start = loose.start
    if notes and notes[-1].start >= end:
        end = loose.end
    return Pattern(notes, start, end)


@dataclass
class _Row:
    """A row as it is read, with every place counted in steps."""

    steps: int = 0
    hits: list[tuple[int, int, int]] = field(default_factory=list)  # step, steps held, velocity
    bar_lines: list[int] = field(default_factory=list)

    def hold(self) -> None:
        if not self.hits or sum(self.hits[-1][:2]) != self.steps:
            raise InvalidArgument("'_' holds the hit before it, and there is none. A rest is '.'.")
        step, held, velocity = self.hits.pop()
        self.hits.append((step, held + 1, velocity))
        self.steps += 1

    def repeat(self, since: int, times: int) -> None:
        size = self.steps - since
        if not size or not times:
            raise InvalidArgument("A repeat follows some steps and counts from 1: x...x...*2.")
        first = len(self.hits)
        while first and self.hits[first - 1][0] >= since:
            first -= 1
        check_note_count(first + times * (len(self.hits) - first))
        if hits := self.hits[first:]:
            for shift in range(size, size * times, size):
                self.hits += [(step + shift, held, velocity) for step, held, velocity in hits]
        self.steps = since + size * times


class _Grid:
    def __init__(self, meter: MeterMap, pads: Pads) -> None:
        self._pads = pads
        self.notes: list[Note] = []
        self.start = 0
        self.length = 0
        self._meter = meter
        self._step = DEFAULT_STEP
        self._hit_length: int | None = None
        self._velocities = dict(VELOCITIES)

    def set(self, name: str, value: str) -> None:
        if name == "step":
            self._step = parse_length(value, self._meter, at=self.start)
        elif name == "length":
            self._hit_length = parse_length(value, self._meter, at=self.start)
        elif name == "from":
            if self.length:
                raise InvalidArgument("Put 'from' above the first row.")
            self.start = parse_position(value, self._meter)
        else:
            for word in value.replace(",", " ").split() or [""]:
                if not (match := _VELOCITY.fullmatch(word)):
                    raise InvalidArgument("Give each letter its velocity: velocity x=96 a=70.")
                self._velocities[match[1]] = checked_velocity(int(match[2]))

    def add_row(self, line: str) -> None:
        name, cells = _split_row(line)
        pitch = parse_pitch(name, self._pads)
        row = self._read_cells(cells)
        check_extent(self.start + row.steps * self._step)
        self._check_bar_lines(row)
        self._check_length(row.steps)
        self.length = row.steps * self._step
        for step, held, velocity in row.hits:
            length = (held - 1) * self._step + (self._hit_length or self._step)
            self.notes.append(Note(self.start + step * self._step, length, pitch, velocity))
        check_note_count(len(self.notes))

    def _read_cells(self, cells: str) -> _Row:
        row = _Row()
        phrase = 0  # Where the steps that a repeat would repeat begin.
        after_repeat = 0
        bracket: int | None = None
        for cell in _CELL.finditer(cells):
            mark = cell[0]
            if cell["times"]:
                row.repeat(phrase if phrase < row.steps else after_repeat, int(cell["times"]))
                phrase = after_repeat = row.steps
            elif cell["rests"]:
                row.steps += len(mark)
            elif mark in self._velocities:
                row.hits.append((row.steps, 1, self._velocities[mark]))
                row.steps += 1
                check_note_count(len(row.hits))
            elif mark == "_":
                row.hold()
            elif mark == "|":
                row.bar_lines.append(row.steps)
                phrase = row.steps
            elif mark == "(" and bracket is None:
                bracket = phrase = row.steps
            elif mark == ")" and bracket is not None:
                phrase, bracket = bracket, None
            else:
                raise InvalidArgument(
                    f"{quoted(mark)} is not a step. Use x (hit), X (accent), o (ghost), . (rest), "
                    "_ (hold), | (bar line), *4 (repeat) and one level of brackets."
                )
        if bracket is not None:
            raise InvalidArgument("A bracket is left open. Close it: (x... | x.x.)*2.")
        if not row.steps:
            raise InvalidArgument("The row has no steps. Write it like kick x...x...x...x...")
        return row

    def _check_bar_lines(self, row: _Row) -> None:
        """A miscounted bar would put the rest of the row out of time."""
        lines = sorted(set(row.bar_lines) - {0})
        if not lines:
            return
        meter = self._meter
        first_bar = meter.signature_of(meter.bar_at(self.start)).bar_length
        group = lines[0] * self._step
        # Lines between beats or half bars are fine, as long as they are regular.
        regular = group < first_bar and first_bar % group == 0
        previous = 0
        for line in [*lines, row.steps]:
            pulse = self.start + line * self._step
            if line % lines[0] if regular else meter.floor_to_bar(pulse) != pulse:
                bar = meter.bar_at(self.start + previous * self._step)
                steps = meter.signature_of(bar).bar_length / self._step
                raise InvalidArgument(
                    f"There are {line - previous} steps from "
                    f"{format_position(self.start + previous * self._step, meter)} to the next "
                    f"line, but bar {bar} takes {steps:g} steps of {format_length(self._step)}. "
                    "Add or remove steps, or set another step above the row, such as 'step 1/8t'."
                )
            previous = line

    def _check_length(self, steps: int) -> None:
        if self.length and steps * self._step != self.length:
            raise InvalidArgument(
                f"The row has {steps} steps, but the rows above last "
                f"{self.length / self._step:g}. Make them equal: fill the shorter with '.', "
                "or repeat it, as in (x...x...)*2."
            )


def _split_row(line: str) -> tuple[str, str]:
    name, colon, cells = line.partition(":")
    if colon:
        return name, cells
    ends = [word.end() for word in _WORD.finditer(line[:80])][:_LONGEST_NAME] or [len(line)]
    # Drum names ignore hyphens, but a word of them is rests.
    named = (end for end in reversed(ends) if line[end - 1].isalnum() and find_drum(line[:end]))
    end = next(named, ends[0])
    return line[:end], line[end:]
