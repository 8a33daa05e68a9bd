"""Ornaments. Each is played in its own note's time, so that the rhythm stays."""

from collections.abc import Sequence
from dataclasses import replace

from backline_music.feel import between, struck, without_overlaps
from backline_music.notation import Key, Note
from backline_music.notation.notes import check_note_count
from backline_music.options import Option, choice, fraction
from backline_music.transforms.context import KEY, TransformContext, stacks, transform
from backline_service.errors import InvalidArgument

# Scale steps from the note, played quickly before it settles.
_FIGURES = {"grace": (-1,), "mordent": (0, -1), "turn": (1, 0, -1), "slide": (-2, -1)}
_FOR_DRUMS = ("flam", "ghost")


@transform(
    "Decorates the top line, in key. `amount` is the share of the notes that are long enough, and "
    "`speed` the length of a quick note. passing fills leaps; flam and ghost suit drums.",
    choice("kind", *_FIGURES, "trill", "appoggiatura", "passing", *_FOR_DRUMS),
    fraction("amount", 1),
    Option("speed", "1/32"),
    KEY,
)
def ornament(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    kind, speed, key = turn.text("kind"), turn.length("speed"), turn.key
    if turn.around.is_kit and kind not in _FOR_DRUMS:
        raise InvalidArgument("On a kit, `kind` is flam or ghost.")
    groups, result = stacks(notes), list[Note]()
    for stack, following in zip(groups, [*groups[1:], None], strict=True):
        *lower, note = stack
        result += lower
        if turn.random.random() >= turn.settings.number("amount"):
            result.append(note)
        elif kind in _FOR_DRUMS:
            # A flam's soft stroke comes just before the note, and a ghost note a step after.
            start = turn.nudged(note.start, -speed / 3 if kind == "flam" else 2 * speed)
            is_free = start != note.start and not (following and following[0].start <= start)
            soft = struck(between(note, start, start + speed), note.velocity * 0.45)
            result += [note, soft] if is_free else [note]
        elif kind == "passing":
            result += _with_passing_notes(note, following[-1] if following else note, key, speed)
        else:
            result += _decorated(note, kind, key, speed)
        check_note_count(len(result))
    return without_overlaps(result)


def _decorated(note: Note, kind: str, key: Key, speed: int) -> list[Note]:
    if note.length < 2 * speed:
        return [note]
    if kind == "appoggiatura":
        return _run(note, [1], key, note.length // 2)
    if kind == "trill":
        check_note_count(note.length // speed)
        return _run(note, (0, 1) * ((note.length // speed - 1) // 2), key, speed)
    figure = _FIGURES[kind]
    return _run(note, figure, key, speed) if note.length >= (len(figure) + 1) * speed else [note]


def _run(note: Note, steps: Sequence[int], key: Key, speed: int) -> list[Note]:
    quick = [
        struck(
            replace(
                note, start=note.start + index * speed, length=speed, pitch=_beside(note, step, key)
            ),
            note.velocity * 0.85,
        )
        for index, step in enumerate(steps)
    ]
    return [*quick, between(note, note.start + len(steps) * speed, note.end)]


def _beside(note: Note, step: int, key: Key) -> int:
    is_between = note.pitch % 12 not in key.classes
    return (
        key.pitch(key.degree(note.pitch) + step + (is_between and step < 0)) if step else note.pitch
    )


def _with_passing_notes(note: Note, goal: Note, key: Key, speed: int) -> list[Note]:
    """The last scale notes on the way to the next, in the second half of this one."""
    way = 1 if goal.pitch > note.pitch else -1
    passed = [p for p in range(note.pitch + way, goal.pitch, way) if p % 12 in key.classes]
    end = min(note.end, goal.start)
    count = min(len(passed), (end - note.start) // 2 // speed)
    if count < 1:
        return [note]
    while 4 * speed * count <= end - note.start:
        speed *= 2
    first = end - count * speed
    run = (
        struck(
            replace(note, start=first + index * speed, length=speed, pitch=pitch),
            note.velocity * 0.85,
        )
        for index, pitch in enumerate(passed[-count:])
    )
    return [between(note, note.start, first), *run]
