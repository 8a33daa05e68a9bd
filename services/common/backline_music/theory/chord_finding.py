"""The chords that some notes spell."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from backline_music.harmony import Harmony, bars_of, diatonic_chord
from backline_music.notation import ChordSlot, Key, MeterMap, Note, Span, chord_on, parse_chord
from backline_music.theory.describing import most_at_once
from backline_music.theory.harmonizing import harmonize, is_tune

# Each quality, and how much better it must fit than a plain triad.
_QUALITIES = {"": 0, "m": 0, "7": 0.03, "m7": 0.03, "maj7": 0.03, "dim": 0.04, "m7b5": 0.05}
_QUALITIES |= {"5": 0.06, "sus4": 0.07, "sus2": 0.08, "6": 0.06, "m6": 0.06, "aug": 0.08}
_QUALITIES |= {"dim7": 0.06, "7sus4": 0.08, "add9": 0.08, "9": 0.08, "m9": 0.08, "maj9": 0.08}
_QUALITIES |= {"mMaj7": 0.1, "7b9": 0.1}
_CHANGE_COST = 0.12
_BASS_CEILING = 53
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
        low = [note for note in self.sounding if note.pitch <= max(floor, min(floor + 12, 52))]
        return min(low, key=lambda n: (max(n.start, self.span.start + _SLACK), n.pitch)).pitch % 12


def find_chords(
    notes: Sequence[Note], span: Span, meter: MeterMap, key: Key, *, plain: bool = False
) -> Harmony:
    """At most two chords a bar, and two only where they fit clearly better than one.

    `plain` keeps to major and minor triads, for a single line that only implies its chords.
    """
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
        found = [(bar, _best(whole, key, plain))]
        if all(sum(map(bool, half.weights)) >= 3 for half in halves) and not plain:
            parts = [(half.span, _best(half, key, plain)) for half in halves]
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


def _best(window: _Window, key: Key, plain: bool) -> tuple[float, int, str, int]:
    """The score, root, quality and bass note."""
    total, bass = sum(window.weights), window.bass
    shares = [weight / total for weight in window.weights]
    has_bass_note = min(note.pitch for note in window.sounding) < _BASS_CEILING
    # The lowest note of a tune says little about the root.
    root_bonus = (0.5 if plain else 0.22) if has_bass_note else 0.03 if plain else 0.16
    absent = {tone for tone in range(12) if shares[tone] < 0.04}
    score, root, quality, members = max(
        (
            sum(shares[tone] for tone in members)
            - 0.14 * len(members & absent)
            - (0.2 if plain else 0.03) * len((members & absent) - key.seven_note.classes)
            + root_bonus * (root == bass)
            - cost,
            root,
            quality,
            members,
        )
        for root, quality, members, cost in _shapes()
        if not plain or quality in ("", "m")
    )
    return score, root, quality, bass if has_bass_note and not plain and bass in members else root


def chords_to_follow(
    notes: Sequence[Note], span: Span, meter: MeterMap, key: Key, seed: int | None = None
) -> Harmony:
    """For new parts. Where a bass or power chords leave the harmony open, the key supplies it."""
    key7 = key.seven_note
    if is_tune(notes):
        found = harmonize(notes, span, meter, key, seed).slots
    else:
        found = find_chords(notes, span, meter, key, plain=most_at_once(notes) <= 2).slots
    slots = [
        replace(slot, chord=diatonic_chord(key7, key7.degree(slot.chord.root)))
        if len(slot.chord.intervals) < 3 and slot.chord.root in key7.classes
        else slot
        for slot in found
    ]
    # Where the song has fewer bars than the new part, its chords go round again.
    cycle = slots[-1].start + slots[-1].length - span.start if slots else span.length
    shifts = range(0, span.length, cycle)
    return Harmony([replace(slot, start=slot.start + by) for by in shifts for slot in slots], key)
