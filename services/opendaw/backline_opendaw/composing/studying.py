"""The notes or chords that a question of theory is about."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from backline_music.harmony import Harmony, has_numerals
from backline_music.notation import (
    ChordSlot,
    Key,
    MeterMap,
    Note,
    Span,
    parse_chart,
    parse_chords,
    parse_key,
    parse_range,
)
from backline_music.theory.chord_finding import find_chords
from backline_music.theory.key_finding import chord_notes, find_key
from backline_opendaw.composing.listening import notes_of, players, song_key
from backline_opendaw.editing.arrangement.parts import read_part
from backline_opendaw.project.edit import Edit
from backline_service.errors import Conflict, InvalidArgument, LimitExceeded

MAX_BARS = 2000


@dataclass(frozen=True)
class Part:
    name: str
    notes: Sequence[Note]
    is_kit: bool = False


@dataclass(frozen=True)
class Material:
    """The music that a question is about.

    Each thing is worked out when it is asked for, and refused if the notes cannot give it.
    """

    # Only those with notes.
    parts: Sequence[Part]
    meter: MeterMap
    named_key: Key | None
    named_span: Span | None
    written: Sequence[ChordSlot] = ()

    @cached_property
    def span(self) -> Span:
        if not self.parts:
            raise Conflict("There are no notes to look at. Give `chords`, or another `target`.")
        first = min(part.notes[0].start for part in self.parts)
        # A last note that rings a little way into another bar does not add that bar.
        last = max(n.start + n.length * 3 // 4 for part in self.parts for n in part.notes)
        span = self.named_span or Span(first, last + 1)
        if self.meter.bar_at(span.end) - self.meter.bar_at(span.start) > MAX_BARS:
            raise LimitExceeded(f"That is over {MAX_BARS:,} bars. Give a shorter `range`.")
        return Span(self.meter.floor_to_bar(span.start), self.meter.ceil_to_bar(span.end))

    @cached_property
    def pitched(self) -> list[Note]:
        notes = [note for part in self.parts if not part.is_kit for note in part.notes]
        if not notes:
            raise Conflict("There are no pitched notes to look at. Give `chords` or a `target`.")
        return chord_notes(self.written) or notes

    @cached_property
    def key(self) -> Key:
        return self.named_key or find_key(self.pitched)

    @cached_property
    def harmony(self) -> Harmony:
        if self.written:
            return Harmony(self.written, self.key)
        return find_chords(self.pitched, self.span, self.meter, self.key)


async def material_of(edit: Edit, target: str, chords: str, key_text: str, bars: str) -> Material:
    song = edit.song
    key = parse_key(key_text) if key_text else None
    if chords:
        if target or bars:
            raise InvalidArgument("Give `chords`, or else `target` and `range`.")
        # Numerals with no key of their own are in the song's.
        reading_key = key or await song_key(edit)
        return await asyncio.to_thread(from_chart, chords, song.meter, key, reading_key)
    span = parse_range(bars, song.meter, song.tempo) if bars else None
    if target:
        reading = await read_part(edit, target, bars, [])
        parts = [Part(reading.address, reading.notes, reading.track.is_kit)]
    else:
        parts = [Part(t.name, await notes_of(edit, [t], span), t.is_kit) for t in players(song)]
    return Material([part for part in parts if part.notes], song.meter, key, span)


def from_chart(text: str, meter: MeterMap, key: Key | None, reading_key: Key | None) -> Material:
    chart = parse_chart(text, meter, reading_key)
    if not chart.slots:
        raise InvalidArgument("`chords` has no chord in it. Write them like 'Am | F | C | G'.")
    part = Part("chords", parse_chords(text, meter, reading_key).notes)
    known = chart.key or key or (reading_key if has_numerals(text, meter) else None)
    return Material([part], meter, known, Span(0, chart.length), chart.slots)
