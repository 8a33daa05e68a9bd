"""Chords in time, and the notes that suit each."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from backline_music.notation import (
    Chord,
    ChordSlot,
    Key,
    MeterMap,
    Span,
    chord_on,
    numeral_of,
    parse_chart,
    parse_chord,
)
from backline_service.errors import InvalidArgument

_DIATONIC_QUALITIES = ("", "m", "dim", "aug", "maj7", "m7", "7", "m7b5", "dim7", "mMaj7", "maj7#5")
_QUALITY_BY_INTERVALS = {parse_chord("C" + each).intervals: each for each in _DIATONIC_QUALITIES}
# The interval in a chord, and those that it displaces from the key's scale.
_DISPLACES: dict[int, tuple[int, ...]] = {
    0: (11,),
    1: (2,),
    2: (1,),
    3: (4,),
    4: (3,),
    5: (6,),
    6: (7,),
    7: (6,),
}
_DISPLACES |= {8: (7, 9), 9: (8,), 10: (11,), 11: (10,)}


class Harmony:
    """Chords in time. Slots are in order and have the song's own positions. A gap is silence."""

    def __init__(self, slots: Sequence[ChordSlot], key: Key) -> None:
        self.slots = tuple(slots)
        self.key = key
        self._starts = [slot.start for slot in slots]

    def slot_at(self, pulse: int) -> ChordSlot | None:
        index = bisect_right(self._starts, pulse) - 1
        slot = self.slots[index] if index >= 0 else None
        return slot if slot and pulse < slot.start + slot.length else None

    def after(self, slot: ChordSlot) -> ChordSlot:
        """After the last comes the first, as when the passage loops."""
        return self.slots[bisect_right(self._starts, slot.start) % len(self.slots)]

    def overlapping(self, span: Span) -> list[ChordSlot]:
        first = max(0, bisect_right(self._starts, span.start) - 1)
        near = self.slots[first : bisect_left(self._starts, span.end)]
        return [slot for slot in near if slot.start + slot.length > span.start]

    def within(self, span: Span) -> "Harmony":
        cut = (
            (slot.chord, max(slot.start, span.start), min(slot.start + slot.length, span.end))
            for slot in self.overlapping(span)
        )
        return Harmony([ChordSlot(a, b - a, chord) for chord, a, b in cut], self.key)

    def chart(self, span: Span, meter: MeterMap, *, numerals: bool = False) -> str:
        """The bars of the span as text that parses back."""
        return " | ".join(self._bar(bar, numerals) for bar in bars_of(span, meter))

    def _bar(self, bar: Span, numerals: bool) -> str:
        step = bar.length
        edges = [edge for s in self.within(bar).slots for edge in (s.start, s.start + s.length)]
        while any((edge - bar.start) % step for edge in edges):
            step = next(size for size in range(step - 1, 0, -1) if bar.length % size == 0)
        marks, last = [], None
        for pulse in range(bar.start, bar.end, step):
            slot = self.slot_at(pulse)
            if slot and slot is last:
                marks.append(".")
            elif slot:
                marks.append(numeral_of(slot.chord, self.key) if numerals else slot.chord.symbol)
            else:
                marks.append("N.C.")
            last = slot
        return " ".join(marks)


def looped_chart(text: str, key: Key, span: Span, meter: MeterMap) -> Harmony:
    slots: list[ChordSlot] = []
    at = span.start
    while at < span.end:
        chart = parse_chart(text, meter.seen_from(at), key)
        if not chart.slots:
            raise InvalidArgument("`chords` has no chord in it. Write them like 'Am | F | C | G'.")
        slots += [replace(slot, start=at + slot.start) for slot in chart.slots]
        at += chart.length
    return Harmony(slots, key).within(span)


def bars_of(span: Span, meter: MeterMap) -> Iterator[Span]:
    for bar in range(meter.bar_at(span.start), meter.bar_at(span.end - 1) + 1):
        yield Span(meter.bar_start(bar), meter.bar_start(bar + 1))


def tones(chord: Chord) -> frozenset[int]:
    return frozenset((chord.root + interval) % 12 for interval in chord.intervals)


@lru_cache(maxsize=1024)
def chord_scale(chord: Chord, key: Key) -> frozenset[int]:
    """The key's notes, bent to fit the chord: over E7 in A minor, G becomes G#."""
    own = key.seven_note.classes
    foreign = tones(chord) - own
    displaced = {
        chord.root + each for tone in foreign for each in _DISPLACES[(tone - chord.root) % 12]
    }
    return (own - {each % 12 for each in displaced}) | tones(chord)


def diatonic_chord(key: Key, degree: int, size: int = 3) -> Chord:
    """Thirds stacked on a degree, or just a fifth or a note where they make no named chord."""
    key = key.seven_note
    root = key.pitch(degree)
    stack = tuple(key.pitch(degree + 2 * third) - root for third in range(size))
    bare = "5" if 7 in stack else "5no5"
    return chord_on(key, root, _QUALITY_BY_INTERVALS.get(stack, bare))


def has_numerals(text: str, meter: MeterMap) -> bool:
    """Whether a chart depends on a key that it does not name."""
    return parse_chart(text, meter, Key(0)).slots != parse_chart(text, meter, Key(1)).slots
