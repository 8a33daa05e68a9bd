"""The chords that some notes spell."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from backline_opendaw.music.harmony import Harmony, bars_of
from backline_opendaw.notation import ChordSlot, Key, MeterMap, Note, Span, chord_on, parse_chord

# Each quality, and how much better it must fit than a plain triad.
_QUALITIES = {"": 0, "m": 0, "7": 0.03, "m7": 0.03, "maj7": 0.03, "dim": 0.04, "m7b5": 0.05}
_QUALITIES |= {"5": 0.06, "sus4": 0.07, "sus2": 0.08, "6": 0.06, "m6": 0.06, "aug": 0.08}
_QUALITIES |= {"dim7": 0.06, "7sus4": 0.08, "add9": 0.08, "9": 0.08, "m9": 0.08, "maj9": 0.08}
_QUALITIES |= {"mMaj7": 0.1, "7b9": 0.1}
_CHANGE_COST = 0.12
_SLACK = 60  # Pulses that a loosely played note may spill over an edge.


@dataclass
class _Window:
    span: Span
    weights: list[float] = field(default_factory=lambda: [0.0] * 12)
    sounding: list[Note] = field(default_factory=list)

    @property
    def bass(self) -> int:
        """The first of the low notes, since a bass line states the root and then wanders."""
        floor = min(note.pitch for note in self.sounding)
        low = [note for note in self.sounding if note.pitch <= floor + (9 if floor < 48 else 0)]
        return min(low, key=lambda n: (max(n.start, self.span.start + _SLACK), n.pitch)).pitch % 12


def find_chords(notes: Sequence[Note], span: Span, meter: MeterMap, key: Key) -> Harmony:
    """At most two chords a bar. A bar takes two only where they fit clearly better than one."""
    slots: list[ChordSlot] = []
    by_bar: dict[int, list[Note]] = {}
    for note in notes:
        first, last = (
            meter.bar_at(max(note.start, span.start)),
            meter.bar_at(min(note.end, span.end)),
        )
        for number in range(first, last + 1):
            by_bar.setdefault(number, []).append(note)
    for bar in bars_of(span, meter):
        number = meter.bar_at(bar.start)
        signature, present = meter.signature_of(number), by_bar.get(number, [])
        whole = _window(present, bar)
        if not whole.sounding:
            continue
        middle = bar.start + (signature.numerator + 1) // 2 * signature.beat_length
        halves = [
            _window(present, Span(*edges)) for edges in ((bar.start, middle), (middle, bar.end))
        ]
        found = [(bar, _best(whole, key))]
        if all(sum(map(bool, half.weights)) >= 3 for half in halves):
            parts = [(half.span, _best(half, key)) for half in halves]
            differ = parts[0][1][1] != parts[1][1][1]
            if differ and sum(best[0] for _, best in parts) / 2 > found[0][1][0] + _CHANGE_COST:
                found = parts
        for where, (_, root, quality, bass) in found:
            slots.append(ChordSlot(where.start, where.length, chord_on(key, root, quality, bass)))
    return Harmony(slots, key)


def _window(notes: Sequence[Note], span: Span) -> _Window:
    window = _Window(span)
    for note in notes:
        overlap = min(note.end, span.end) - max(note.start, span.start)
        starts_here = span.start - _SLACK <= note.start < span.end - _SLACK
        # A note pushed ahead of the next chord belongs to that chord.
        is_push = note.start >= span.end - 9 * _SLACK and note.end > span.end + 2 * _SLACK
        if overlap > 0 and (starts_here or overlap > _SLACK) and not is_push:
            window.weights[note.pitch % 12] += overlap + 2 * _SLACK
            window.sounding.append(note)
    return window


@cache
def _shapes() -> list[tuple[int, str, frozenset[int], float]]:
    return [
        (root, quality, frozenset((root + each) % 12 for each in intervals), cost)
        for quality, cost in _QUALITIES.items()
        for intervals in [parse_chord("C" + quality).intervals]
        for root in range(12)
    ]


def _best(window: _Window, key: Key) -> tuple[float, int, str, int]:
    """The score, root, quality and bass note."""
    total, bass = sum(window.weights), window.bass
    shares = [weight / total for weight in window.weights]
    absent = {tone for tone in range(12) if shares[tone] < 0.04}
    score, root, quality, members = max(
        (
            sum(shares[tone] for tone in members)
            - 0.14 * len(members & absent)
            - 0.03 * len((members & absent) - key.classes)
            + 0.16 * (root == bass)
            - cost,
            root,
            quality,
            members,
        )
        for root, quality, members, cost in _shapes()
    )
    has_bass_note = min(note.pitch for note in window.sounding) < 53
    return score, root, quality, bass if has_bass_note and bass in members else root
