"""Which notes a pipeline works on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from backline_music.notation import MeterMap, Note, Span, parse_length, parse_pitch
from backline_music.transforms.context import LOOSE, stacks
from backline_service.errors import InvalidArgument


@dataclass(frozen=True)
class Filter:
    """A note must pass every test that is given."""

    range: str = ""
    pitches: Sequence[str] = ()
    low: str = ""
    high: str = ""
    min_velocity: int = 1
    max_velocity: int = 127
    min_length: str = ""
    max_length: str = ""
    beats: Sequence[float] = ()
    voice: str = ""


def selected(
    notes: Sequence[Note],
    where: Filter,
    span: Span | None,
    meter: MeterMap,
    pads: Mapping[str, int],
) -> list[Note]:
    """`span` is the filter's range, which takes a tempo map to read."""
    low, high = parse_pitch(where.low or "0", pads), parse_pitch(where.high or "127", pads)
    if low > high or where.min_velocity > where.max_velocity:
        raise InvalidArgument("In `where`, a lower limit is above its upper one.")
    tests: list[Callable[[Note], bool]] = [
        lambda note: low <= note.pitch <= high,
        lambda note: where.min_velocity <= note.velocity <= where.max_velocity,
    ]
    if span:
        tests.append(lambda note: span.start <= note.start < span.end)
    if pitches := {parse_pitch(name, pads) for name in where.pitches}:
        tests.append(lambda note: note.pitch in pitches)
    if where.min_length:
        shortest = parse_length(where.min_length, meter)
        tests.append(lambda note: note.length >= shortest)
    if where.max_length:
        longest = parse_length(where.max_length, meter)
        tests.append(lambda note: note.length <= longest)
    if where.beats:
        tests.append(lambda note: _is_on_a_beat(note, where.beats, meter))
    if where.voice:
        notes = [stack[-1 if where.voice == "top" else 0] for stack in stacks(notes)]
    return [note for note in notes if all(test(note) for test in tests)]


def _is_on_a_beat(note: Note, beats: Sequence[float], meter: MeterMap) -> bool:
    bar = meter.bar_at(note.start + LOOSE)
    into, beat_length = note.start - meter.bar_start(bar), meter.signature_of(bar).beat_length
    return any(abs(into - (beat - 1) * beat_length) <= LOOSE for beat in beats)
