"""Transforms that shape velocity."""

import math
from collections.abc import Sequence
from statistics import fmean

from backline_music.feel import struck
from backline_music.generators.steps import checked_rhythm
from backline_music.notation import Note
from backline_music.options import Option, fraction, whole
from backline_music.transforms.context import TransformContext, transform


@transform(
    "Evens velocities out by `compress`, then multiplies by `factor` and adds `add`.",
    Option("factor", None, (0, 8)),
    whole("add", None, -126, 126),
    fraction("compress", None),
)
def velocity(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    turn.needs_one_of("factor", "add", "compress")
    settings, usual = turn.settings, fmean(note.velocity for note in notes)
    evened = (n.velocity + (usual - n.velocity) * settings.number("compress") for n in notes)
    return [
        struck(note, even * settings.number("factor", 1) + settings.number("add"))
        for note, even in zip(notes, evened, strict=True)
    ]


@transform(
    "A crescendo or a fade, `from` one velocity `to` another. `curve` above 1 starts slowly.",
    whole("from", 50, 1, 127),
    whole("to", 115, 1, 127),
    Option("curve", 1, (0.2, 5)),
)
def ramp(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    first, last = turn.settings.number("from"), turn.settings.number("to")
    start, curve = notes[0].start, turn.settings.number("curve")
    length = max(1, notes[-1].start - start)
    return [
        struck(n, first + (last - first) * ((n.start - start) / length) ** curve) for n in notes
    ]


@transform(
    "A `pattern` with a mark for each `step`: X louder by `amount`, o softer, x or . unchanged.",
    Option("pattern", "Xoxo"),
    Option("step", "1/16"),
    whole("amount", 18, 0, 126),
)
def accent(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    marks = checked_rhythm(turn.text("pattern")).replace("|", "")
    origin, step = turn.around.meter.floor_to_bar(notes[0].start), turn.length("step")
    amount = turn.settings.whole("amount")
    changes = [{"X": amount, "o": -amount}.get(mark, 0) for mark in marks]
    return [
        struck(note, note.velocity + changes[round((note.start - origin) / step) % len(marks)])
        for note in notes
    ]


@transform(
    "Swells and falls by `depth`, once every `period`.",
    Option("period", "2bars"),
    whole("depth", 20, 0, 126),
)
def wave(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    origin, depth = turn.span(notes).start, turn.settings.whole("depth")
    rate = math.tau / turn.length("period", origin)
    return [struck(n, n.velocity - depth * math.cos((n.start - origin) * rate)) for n in notes]
