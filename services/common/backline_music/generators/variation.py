"""Variations that keep a part's strong beats and its ending."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from backline_music.feel import between, folded, struck, without_overlaps
from backline_music.generators.steps import STEP
from backline_music.notation import QUARTER, Key, MeterMap, Note


def varied(
    notes: Sequence[Note], key: Key | None, meter: MeterMap, amount: float, random: Random
) -> list[Note]:
    """Drums have no key, so only their rhythm changes. So it is with the notes of a chord."""
    together = Counter(round(note.start / STEP) for note in notes)
    last = max(together, default=0)
    result = []
    draws = {step: (random.random(), random.random()) for step in together}
    for note in notes:
        step = round(note.start / STEP)
        into_bar = step * STEP - meter.floor_to_bar(step * STEP)
        anchored = step == last or into_bar % (2 * QUARTER if key else QUARTER) == 0
        chance, kind = draws[step]
        if anchored or chance >= amount:
            result.append(note)
        elif not key:
            echo = struck(between(note, note.start + STEP, note.end + STEP), note.velocity * 0.6)
            result += [] if kind < 0.35 else [note, echo]
        else:
            result += _changed(note, key if together[step] == 1 else None, kind, random)
    return without_overlaps(result)


def _changed(note: Note, key: Key | None, kind: float, random: Random) -> list[Note]:
    pitch = note.pitch
    if key:
        pitch = folded(key.pitch(key.degree(pitch) + random.choice((-2, -1, 1, 2))), 0, 127)
    if kind < 0.5 and note.length > 1.5 * STEP:
        middle = note.start + STEP * max(1, round(note.length / STEP) // 2)
        second = between(replace(note, pitch=pitch), middle, note.end)
        return [between(note, note.start, middle), second]
    return [replace(note, pitch=pitch)] if key and kind < 0.9 else []
