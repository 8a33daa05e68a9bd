"""Changes to notes, run one after another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

from backline_music.notation import Key, Note, in_time_order, parse_key
from backline_music.notation.notes import check_note_count
from backline_music.notation.timeline import check_extent
from backline_music.options import Settings
from backline_music.transforms import dynamics, ornaments, pitch, texture, timing
from backline_music.transforms.context import SongContext, Transform, TransformContext
from backline_service.errors import InvalidArgument, NotFound, RackError

TRANSFORMS: dict[str, Transform] = {
    each.name: each
    for family in (pitch, timing, texture, dynamics, ornaments)
    for each in vars(family).values()
    if isinstance(each, Transform)
}


@dataclass(frozen=True)
class Step:
    transform: Transform
    settings: Settings


def read_steps(given: Sequence[Mapping[str, object]]) -> list[Step]:
    steps = []
    for number, fields in enumerate(given, start=1):
        if "op" not in fields:
            raise InvalidArgument(f"Step {number} needs `op`: one of {', '.join(TRANSFORMS)}.")
        name = str(fields["op"]).strip().lower().replace(" ", "_")
        if name not in TRANSFORMS:
            raise NotFound.among("transform", str(fields["op"]), TRANSFORMS)
        values = {key: value for key, value in fields.items() if key != "op"}
        try:
            steps.append(Step(TRANSFORMS[name], Settings(name, TRANSFORMS[name].options, values)))
        except RackError as error:
            raise _in_step(error, number, name) from None
    return steps


def transformed(
    notes: Sequence[Note], steps: Sequence[Step], around: SongContext, random: Random
) -> tuple[Note, ...]:
    """Two notes that end up with one start and pitch become one."""
    for number, step in enumerate(steps, start=1):
        try:
            if step.transform.needs_pitches and around.is_kit:
                raise InvalidArgument(
                    "A kit's notes are drums, not pitches. To change a drum, use set with `pitch`."
                )
            if notes:
                notes = step.transform.apply(
                    in_time_order(notes), TransformContext(step.settings, around, random)
                )
            _check(notes)
            if step.transform is pitch.change_key:
                around = replace(around, key=_goal(step))
        except RackError as error:
            raise _in_step(error, number, step.transform.name) from None
    return tuple({(note.start, note.pitch): note for note in in_time_order(notes)}.values())


def key_after(steps: Sequence[Step], key: Key) -> Key:
    """Where the steps take music that was in `key`."""
    for step in steps:
        if step.transform is pitch.change_key:
            key = _goal(step)
        elif step.transform is pitch.transpose:
            key = Key((key.tonic + step.settings.whole("semitones")) % 12, key.scale)
    return key


def _goal(step: Step) -> Key:
    if "to" not in step.settings:
        raise InvalidArgument("Give `to`.")
    return parse_key(step.settings.text("to"))


def _check(notes: Sequence[Note]) -> None:
    check_note_count(len(notes))
    for note in notes:
        if not 0 <= note.pitch <= 127:
            raise InvalidArgument(f"A note would reach pitch {note.pitch}. Pitches are 0 to 127.")
        if note.start < 0:
            raise InvalidArgument("A note would start before the song does.")
        check_extent(note.end)


def _in_step(error: RackError, number: int, name: str) -> RackError:
    return type(error)(f"Step {number} ({name}): {error.message}", nearest=error.nearest)
