"""Transforms that move notes in time."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from backline_music.feel import between, struck, swung, without_overlaps
from backline_music.notation import Note
from backline_music.options import Option, choice, fraction, whole
from backline_music.transforms.context import TransformContext, stacks, transform


def _nearest_line(pulse: int, grid: int, turn: TransformContext) -> int:
    """Grid lines count from each bar line, so that they stay in place after an odd bar."""
    bar = turn.around.meter.floor_to_bar(pulse)
    line = bar + (pulse - bar) // grid * grid
    following = min(line + grid, turn.around.meter.ceil_to_bar(bar + 1))
    return line if pulse - line <= following - pulse else following


@transform(
    "Pulls starts towards the `grid`, and with `ends` the ends too.",
    Option("grid", "1/16"),
    fraction("strength", 1),
    Option("ends", False),
)
def quantize(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    grid, strength = turn.length("grid"), turn.settings.number("strength")

    def pulled(pulse: int, at_least: int = 0) -> int:
        return pulse + round((max(at_least, _nearest_line(pulse, grid, turn)) - pulse) * strength)

    if not turn.settings.flag("ends"):
        return [replace(note, start=pulled(note.start)) for note in notes]
    return [
        between(
            note, pulled(note.start), pulled(note.end, _nearest_line(note.start, grid, turn) + grid)
        )
        for note in notes
    ]


@transform(
    "Delays every second `step` of straight notes. `percent` 50 is straight and 66.7 is triplets.",
    Option("percent", 58, (25, 75), unit="%"),
    Option("step", "1/16"),
)
def swing(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    return swung(notes, turn.around.meter, turn.length("step"), turn.settings.number("percent"))


@transform(
    "Random changes of at most `timing` pulses (960 a quarter), `velocity` and `cents`.",
    whole("timing", 16, 0, 240, "pulses"),
    whole("velocity", 8, 0, 64),
    whole("cents", 0, 0, 50),
)
def humanize(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    def stray(name: str) -> float:
        return turn.random.triangular(-1, 1) * turn.settings.number(name)

    return [
        replace(
            struck(note, note.velocity + stray("velocity")),
            start=turn.nudged(note.start, stray("timing")),
            cents=max(-50, min(50, note.cents + round(stray("cents")))),
        )
        for note in notes
    ]


@transform(
    "Copies the timing and accents that the track or region `source` has on each `grid` step of "
    "the bar.",
    Option("source"),
    Option("grid", "1/16"),
    fraction("strength", 1),
    Option("accents", True),
)
def groove(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    grid, strength = turn.length("grid"), turn.settings.number("strength")
    model = turn.around.sources[turn.text("source")]

    def line_of(note: Note) -> int:
        # Swing makes notes late by up to two thirds of a step, and nothing makes them so early.
        return _nearest_line(max(0, note.start - grid // 5), grid, turn)

    by_step: dict[int, list[Note]] = {}
    for note in model:
        by_step.setdefault(turn.into_bar(line_of(note)), []).append(note)
    usual = fmean(note.velocity for note in model)
    lags = {step: fmean(n.start - line_of(n) for n in each) for step, each in by_step.items()}
    accents = {step: fmean(n.velocity for n in each) / usual for step, each in by_step.items()}
    result = []
    for note in notes:
        line = line_of(note)
        if (step := turn.into_bar(line)) in lags:
            start = turn.nudged(note.start, (line + lags[step] - note.start) * strength)
            gain = 1 + (accents[step] - 1) * strength * turn.settings.flag("accents")
            note = struck(replace(note, start=start), note.velocity * gain)
        result.append(note)
    return without_overlaps(result)


@transform(
    "Spreads each chord, with `gap` from one note to the next.",
    Option("gap", "1/128"),
    choice("direction", "up", "down", "alternate"),
)
def strum(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    gap, direction, result = turn.length("gap"), turn.text("direction"), []
    for count, stack in enumerate(stacks(notes)):
        falls = direction == "down" or (direction == "alternate" and count % 2)
        start = min(note.start for note in stack)
        delay = min(gap, (min(note.end for note in stack) - start) // len(stack))
        for index, note in enumerate(stack[::-1] if falls else stack):
            result.append(between(note, start + index * max(0, delay), note.end))
    return result


@transform("Moves notes later `by` a length, or earlier: -1/16.", Option("by"))
def shift(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    by = turn.signed_length("by", notes[0].start)
    return [replace(note, start=note.start + by) for note in notes]


@transform("As shift, but notes that leave their bars come in at the other end.", Option("by"))
def rotate(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    span = turn.span(notes)
    by = turn.signed_length("by", span.start)
    return [replace(n, start=span.start + (n.start - span.start + by) % span.length) for n in notes]


@transform("Plays the bars backwards. A note that rang on past them is cut there.")
def reverse(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    span = turn.span(notes)
    mirror = span.start + span.end
    return [between(note, mirror - min(note.end, span.end), mirror - note.start) for note in notes]


@transform("Scales time: `factor` 2 is half speed.", Option("factor", 2, (0.0625, 16)))
def stretch(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    origin, factor = turn.span(notes).start, turn.settings.number("factor")

    def scaled(pulse: int) -> int:
        return origin + round((pulse - origin) * factor)

    return [between(note, scaled(note.start), scaled(note.end)) for note in notes]
