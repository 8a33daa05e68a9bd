"""Transforms that change how long notes are, or how many there are."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import gcd

from backline_music.feel import between, struck, without_overlaps
from backline_music.notation import WHOLE, Note
from backline_music.notation.notes import check_note_count
from backline_music.options import Option, choice, fraction, whole
from backline_music.transforms.context import LOOSE, TransformContext, stacks, transform


@transform("Removes the notes.")
def delete(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    return []


@transform(
    "Gives every note a `pitch` or drum, `length`, `velocity`, `cents` or `chance`.",
    Option("pitch"),
    Option("length"),
    whole("velocity", None, 1, 127),
    Option("cents", None, (-50, 50)),
    whole("chance", None, 0, 100, "%"),
    name="set",
)
def set_properties(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    turn.needs_one_of("pitch", "length", "velocity", "cents", "chance")
    settings = turn.settings
    pitch = turn.pitch("pitch") if "pitch" in settings else None
    length = turn.length("length", notes[0].start) if "length" in settings else None
    return [
        Note(
            note.start,
            length or note.length,
            note.pitch if pitch is None else pitch,
            settings.whole("velocity", note.velocity),
            settings.number("cents", note.cents),
            settings.whole("chance", note.chance),
        )
        for note in notes
    ]


@transform("Makes each note last until the next one starts.")
def legato(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    groups = stacks(notes)
    joined = [
        between(note, note.start, min(each.start for each in following))
        for stack, following in pairwise(groups)
        for note in stack
    ]
    return [*joined, *groups[-1]]


@transform("Scales lengths: `factor` 0.5 is staccato.", Option("factor", 0.5, (0.01, 16)))
def gate(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    factor = turn.settings.number("factor")
    return without_overlaps(between(n, n.start, n.start + round(n.length * factor)) for n in notes)


@transform("Ties notes of one pitch that touch.")
def join(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    joined: list[Note] = []
    for note in sorted(notes, key=lambda note: note.pitch):
        last = joined[-1] if joined else None
        if last and last.pitch == note.pitch and note.start <= last.end + LOOSE:
            joined[-1] = between(last, last.start, max(last.end, note.end))
        else:
            joined.append(note)
    return joined


@transform(
    "Adds `repeats`, each `delay` later, `decay` times as loud and `semitones` higher.",
    Option("delay", "1/8."),
    whole("repeats", 3, 1, 16),
    fraction("decay", 0.6),
    whole("semitones", 0, -24, 24),
)
def echo(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    settings, delay = turn.settings, turn.length("delay", notes[0].start)
    check_note_count(len(notes) * (settings.whole("repeats") + 1))
    by_place = {(note.start, note.pitch): note for note in notes}
    for count in range(1, settings.whole("repeats") + 1):
        for note in notes:
            place = note.start + count * delay, note.pitch + count * settings.whole("semitones")
            velocity = note.velocity * settings.number("decay") ** count
            if velocity >= 1:
                by_place.setdefault(
                    place, struck(replace(note, start=place[0], pitch=place[1]), velocity)
                )
    return without_overlaps(by_place.values())


@transform(
    "Removes a share of the notes: those on the weakest beats, the softest, or at random.",
    fraction("amount", 0.3),
    choice("by", "beat", "velocity", "random"),
)
def thin(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    by = turn.text("by")

    def weight(note: Note) -> tuple[int, float]:
        step = round(turn.into_bar(note.start) / (WHOLE // 32))
        return {"beat": gcd(step, 32), "velocity": note.velocity}.get(by, 0), turn.random.random()

    return sorted(notes, key=weight)[round(len(notes) * turn.settings.number("amount")) :]


@transform("Splits each note into `count` repeats.", whole("count", 2, 2, 32))
def ratchet(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    count = turn.settings.whole("count")
    check_note_count(len(notes) * count)
    return [
        between(
            note,
            note.start + note.length * index // count,
            note.start + note.length * (index + 1) // count,
        )
        for note in notes
        for index in range(count)
    ]


@transform(
    "Plays each chord one note at a time.",
    Option("step", "1/16"),
    choice("order", "up", "down", "updown", "random"),
    needs_pitches=True,
)
def arpeggiate(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    step, order, result = turn.length("step"), turn.text("order"), list[Note]()
    for stack in stacks(notes):
        if len(stack) == 1:
            result += stack
            continue
        figure = {"up": stack, "down": stack[::-1], "updown": stack + stack[-2:0:-1]}.get(order)
        figure = figure or turn.random.sample(stack, len(stack))
        end = max(note.end for note in stack)
        starts = range(min(note.start for note in stack), end, step)
        check_note_count(len(result) + len(starts))
        for index, start in enumerate(starts):
            result.append(between(figure[index % len(figure)], start, min(start + step, end)))
    return result
