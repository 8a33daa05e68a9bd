"""The key of some notes or chords."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import correlation

from backline_music.harmony import has_numerals, tones
from backline_music.notation import QUARTER, SCALES, ChordSlot, Key, MeterMap, Note, parse_chart

# How much each semitone above the tonic is used: tonic, fifth and third first, then the scale.
_PROFILES = {
    "major": (5, 0, 3, 0, 4, 3, 0, 4.5, 0, 3, 0.5, 2.5),
    "minor": (5, 0, 2.5, 4, 0, 3, 0, 4.5, 3, 0.3, 3, 1),
}
_SHARPNESS = 14
# Passing notes and a borrowed chord or two.
_STRAY_SHARE = 0.12


@dataclass(frozen=True)
class KeyGuess:
    key: Key
    # Its share of the evidence among the 24 major and minor keys.
    confidence: float


def rank_keys(notes: Sequence[Note]) -> list[KeyGuess]:
    """Best first. Beside the notes' weights, the lowest of the first and last ones count."""
    weights = [0.0] * 12
    for note in notes:
        weights[note.pitch % 12] += min(note.length, 4 * QUARTER) + QUARTER / 4
    # Without the root, one much repeated note would outweigh the rest of the scale.
    weights = [math.sqrt(weight) for weight in weights]
    first, last = min(note.start for note in notes), max(note.end for note in notes)
    opening = min(note.pitch for note in notes if note.start < first + QUARTER * 0.6) % 12
    closing = min(note.pitch for note in notes if note.end > last - QUARTER * 0.6) % 12
    scores = {}
    for name, profile in _PROFILES.items():
        for tonic in range(12):
            turned = weights[tonic:] + weights[:tonic]
            fit = correlation(turned, profile) if len(set(weights)) > 1 else 0
            score = fit + 0.12 * (tonic == opening) + 0.06 * (tonic == closing)
            scores[Key(tonic, SCALES[name])] = math.exp(_SHARPNESS * score)
    total = sum(scores.values())
    guesses = (KeyGuess(key, score / total) for key, score in scores.items())
    return sorted(guesses, key=lambda guess: -guess.confidence)


def find_key(notes: Sequence[Note]) -> Key:
    """The best key, as a mode where the notes keep to one: D minor with only B naturals."""
    key = rank_keys(notes)[0].key
    used = {note.pitch % 12 for note in notes}
    names = ("dorian", "phrygian") if key.is_minor else ("mixolydian", "lydian")
    modes = (key, *(Key(key.tonic, SCALES[name]) for name in names))
    return next((mode for mode in modes if used <= mode.classes), key)


def outside(notes: Iterable[Note], key: Key) -> int:
    classes = key.classes | key.seven_note.classes
    return sum(note.pitch % 12 not in classes for note in notes)


def key_to_join(notes: Sequence[Note], stated: Key) -> Key:
    """The stated key, unless the notes are plainly in another, as after a modulation."""
    strays = outside(notes, stated)
    if strays <= _STRAY_SHARE * len(notes):
        return stated
    found = find_key(notes)
    return found if found.tonic != stated.tonic and 3 * outside(notes, found) < strays else stated


def chord_notes(slots: Iterable[ChordSlot]) -> list[Note]:
    return [
        Note(slot.start, slot.length, pitch)
        for slot in slots
        for pitch in (36 + slot.chord.bass, *(60 + tone for tone in tones(slot.chord)))
    ]


def key_for_chart(text: str, meter: MeterMap, known: Key | None, usual: Key) -> Key:
    """`known` is the key of the music around the chart, and `usual` one that suits the style."""
    chart = parse_chart(text, meter, known or usual)
    if chart.key or not chart.slots:
        return chart.key or known or usual

    def foreign_notes(key: Key) -> int:
        slots = parse_chart(text, meter, key).slots
        return sum(len(tones(slot.chord) - key.classes) for slot in slots)

    if not has_numerals(text, meter):
        return min(filter(None, (known, find_key(chord_notes(chart.slots)))), key=foreign_notes)
    # I V vi IV means a major key and i VI III VII a minor one, whichever the style likes.
    parallel = Key(usual.tonic, SCALES["major" if usual.is_minor else "minor"])
    return known or min(usual, parallel, key=foreign_notes)
