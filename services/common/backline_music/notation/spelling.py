"""Whether a black key is a sharp or a flat."""

from collections.abc import Sequence
from functools import cache, partial

from .keys import SCALES, Key
from .notes import Note
from .pitch import drum_name, pitch_name
from .timeline import QUARTER


def _spelled_pitch(key: Key | None, pitch: int, classes: frozenset[int]) -> str:
    """As the key has it. A note that the key lacks is spelled by the triad that it sounds in."""
    octave = pitch // 12 - 1
    if not key or pitch % 12 not in key.classes:
        for scale, third in (("major", 4), ("minor", 3)):
            for step in (third, 7, 0):
                root = (pitch - step) % 12
                if {root, (root + third) % 12, (root + 7) % 12} <= classes:
                    return f"{Key(root, SCALES[scale]).spelled(pitch)}{octave}"
    return f"{key.spelled(pitch)}{octave}" if key else pitch_name(pitch)


def note_names(notes: Sequence[Note], key: Key | None, *, drums: bool = False) -> list[str]:
    """For notes in time order. Those of a strum or a loose hand count as one chord."""
    if drums:
        return [drum_name(note.pitch) for note in notes]
    chords: list[list[Note]] = []
    for note in notes:
        if not chords or note.start - chords[-1][0].start >= QUARTER // 4:
            chords.append([])
        chords[-1].append(note)
    spell = cache(partial(_spelled_pitch, key))
    return [
        spell(note.pitch, classes)
        for chord in chords
        for classes in [frozenset(each.pitch % 12 for each in chord)]
        for note in chord
    ]
