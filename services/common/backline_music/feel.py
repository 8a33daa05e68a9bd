"""Swing, and keeping notes playable after they have been moved."""

from collections.abc import Iterable
from dataclasses import replace

from backline_music.notation import MeterMap, Note, in_time_order

STRAIGHT = 50


def swung(notes: Iterable[Note], meter: MeterMap, step: int, percent: float) -> list[Note]:
    """Of each pair of steps the first takes `percent`. Time between them bends with it."""

    def bent(pulse: int) -> int:
        bar = meter.bar_at(pulse)
        into = (pulse - meter.bar_start(bar)) % (2 * step)
        if pulse - into + 2 * step > meter.bar_start(bar + 1):
            return pulse
        first = 2 * step * percent / 100
        part = into / step
        late = first * part if part <= 1 else first + (2 * step - first) * (part - 1)
        return pulse - into + round(late)

    return [between(note, bent(note.start), bent(note.end)) for note in notes]


def between(note: Note, start: int, end: int) -> Note:
    return replace(note, start=start, length=max(1, end - start))


def struck(note: Note, velocity: float) -> Note:
    return replace(note, velocity=min(127, max(1, round(velocity))))


def folded(pitch: int, low: int, high: int) -> int:
    """Moved by octaves into a range of at least an octave."""
    if pitch < low:
        return low + (pitch - low) % 12
    return high - (high - pitch) % 12 if pitch > high else pitch


def without_overlaps(notes: Iterable[Note]) -> list[Note]:
    """A note ends when its pitch is struck again. Of two struck together the longer stays."""
    kept: list[Note] = []
    next_start: dict[int, int] = {}
    for note in reversed(in_time_order(notes)):
        end = min(note.end, next_start.get(note.pitch, note.end))
        if end > note.start:
            kept.append(note if end == note.end else between(note, note.start, end))
        next_start[note.pitch] = note.start
    return kept[::-1]
