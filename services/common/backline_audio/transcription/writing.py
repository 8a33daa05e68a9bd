"""Puts what was heard on a grid, and into the text that daw_notes_write takes."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from backline_audio.analysis.chords import NO_CHORD, HeardChord
from backline_audio.transcription.clock import Clock
from backline_audio.transcription.events import HeardNote
from backline_music.notation import WHOLE, Note, in_time_order

USUAL_GRIDS = (WHOLE // 16, WHOLE // 12, WHOLE // 24, WHOLE // 32)
# A grid fits when this share of the notes is this near it, in seconds and in steps.
FITTING_SHARE, NEAR_S, NEAR_STEPS = 0.9, 0.025, 0.2
BARS_PER_LINE = 4


def fitting_grid(heard: Sequence[HeardNote], clock: Clock) -> int | None:
    """None for playing that no grid would leave as it is, such as a light swing."""
    starts = np.array([clock.pulse_at(note.start_s) for note in heard])
    near = NEAR_S * clock.bpm / 60 * WHOLE / 4
    for step in USUAL_GRIDS:
        distances = np.abs((starts + step / 2) % step - step / 2)
        if np.mean(distances <= min(near, NEAR_STEPS * step)) >= FITTING_SHARE:
            return step
    return None


def placed(
    heard: Sequence[HeardNote], clock: Clock, grid: int | None, *, drums: bool, line: bool = True
) -> tuple[Note, ...]:
    """Of notes that land on one step, a line keeps the longest, and other parts one a pitch."""
    step = grid or 1
    notes = {}
    for note in sorted(heard, key=lambda note: (note.end_s - note.start_s, note.velocity)):
        start, end = (round(clock.pulse_at(at) / step) * step for at in (note.start_s, note.end_s))
        length = (grid or WHOLE // 32) if drums else max(end - start, step)
        notes[start, (drums or not line) and note.pitch] = Note(
            start, length, note.pitch, note.velocity
        )
    return in_time_order(notes.values())


def chart(chords: Sequence[HeardChord], clock: Clock) -> str:
    """The chords must start on the clock's beats, and not all be N.C."""
    starts = np.array([clock.pulse_at(chord.start_s) for chord in chords])
    last = next(chord for chord in reversed(chords) if chord.symbol != NO_CHORD)
    # A ringing chord that dies early in a bar does not add that bar.
    ending = max(clock.pulse_at(last.start_s), clock.pulse_at(last.end_s) - WHOLE // 2)
    last_bar = clock.meter.bar_at(ending)
    bars = []
    for bar, beats in groupby(clock.beats(), clock.meter.bar_at):
        if bar > last_bar:
            break
        sounding = np.searchsorted(starts, np.array(list(beats)) + WHOLE // 64) - 1
        marks = [chords[index].symbol if index >= 0 else NO_CHORD for index in sounding]
        marks += marks[-1:] * (clock.meter.signature_of(bar).numerator - len(marks))
        bars.append(_bar(marks))
    lines = (bars[first : first + BARS_PER_LINE] for first in range(0, len(bars), BARS_PER_LINE))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _bar(marks: list[str]) -> str:
    """A bar with one mark for each beat, in the fewest marks that say the same."""
    changes = [beat for beat in range(1, len(marks)) if marks[beat] != marks[beat - 1]]
    stride = int(np.gcd.reduce([len(marks), *changes]))
    return " ".join(
        marks[beat] if beat in (0, *changes) else "." for beat in range(0, len(marks), stride)
    )
