"""Transforms that change which pitches are played."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from backline_music.feel import folded, struck
from backline_music.notation import Note, nearest_pitch, parse_key
from backline_music.notation.voicing import Voicing, movement
from backline_music.options import Option, choice, whole
from backline_music.transforms.context import KEY, TransformContext, stacks, transform
from backline_music.voicings import spread
from backline_service.errors import InvalidArgument

_INTERVAL = (
    whole("semitones", None, -127, 127),
    whole("degrees", None, -70, 70),
    whole("octaves", None, -10, 10),
    KEY,
)


def _repitched(notes: Sequence[Note], change: Callable[[int], int]) -> list[Note]:
    return [replace(note, pitch=change(note.pitch)) for note in notes]


def _moved(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    turn.needs_one_of("semitones", "degrees", "octaves")
    settings, key = turn.settings, turn.key
    shift = settings.whole("semitones") + 12 * settings.whole("octaves")
    return _repitched(notes, lambda pitch: key.moved(pitch, settings.whole("degrees")) + shift)


@transform("By `semitones`, `octaves`, or `degrees` of the key.", *_INTERVAL, needs_pitches=True)
def transpose(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    return _moved(notes, turn)


@transform(
    "Adds a softer voice at an interval: `degrees` 2 is a third above, in key.",
    *_INTERVAL,
    needs_pitches=True,
)
def harmonize(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    return [*notes, *(struck(note, note.velocity * 0.85) for note in _moved(notes, turn))]


@transform("Moves each note to the nearest one in the key's scale.", KEY, needs_pitches=True)
def snap(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    classes = turn.key.classes
    return _repitched(notes, lambda pitch: folded(nearest_pitch(pitch, classes), 0, 127))


@transform(
    "From `key` into the key or mode `to`, degree for degree.",
    Option("to"),
    KEY,
    needs_pitches=True,
)
def change_key(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    goal = parse_key(turn.text("to"))
    old, new = turn.key.seven_note, goal.seven_note
    octave = (new.tonic - old.tonic + 6) % 12 - 6 - (new.tonic - old.tonic)

    def changed(pitch: int) -> int:
        degree = old.degree(pitch)
        if pitch % 12 not in old.classes:
            return pitch + new.tonic - old.tonic + octave
        return nearest_pitch(new.pitch(degree) + octave, goal.classes)

    return _repitched(notes, changed)


@transform(
    "Mirrors pitches about `axis`, by default the first note: in key, or `chromatic`.",
    Option("axis"),
    Option("chromatic", False),
    KEY,
    needs_pitches=True,
)
def invert(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    axis = turn.pitch("axis") if "axis" in turn.settings else notes[0].pitch
    if turn.settings.flag("chromatic"):
        return _repitched(notes, lambda pitch: 2 * axis - pitch)
    key = turn.key
    return _repitched(notes, lambda pitch: key.pitch(2 * key.degree(axis) - key.degree(pitch)))


@transform(
    "Moves notes by octaves until they lie from `low` to `high`.",
    Option("low", "C-1"),
    Option("high", "G9"),
    needs_pitches=True,
)
def fold(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    low, high = turn.pitch("low"), turn.pitch("high")
    if high - low < 11:
        raise InvalidArgument("`high` must be 11 semitones or more above `low`, to hold any note.")
    return _repitched(notes, lambda pitch: folded(pitch, low, high))


@transform(
    "Lays chords out anew. `smooth` picks the inversions that move least; `inversion` then moves "
    "that many bottom notes up an octave, or top notes down if negative.",
    choice("voicing", "smooth", "close", "open", "drop2", "keep"),
    whole("inversion", 0, -6, 6),
    needs_pitches=True,
)
def revoice(notes: Sequence[Note], turn: TransformContext) -> list[Note]:
    voicing, result = turn.text("voicing"), list[Note]()
    last: Voicing = ()
    home = sum(note.pitch for note in notes) / len(notes)
    for stack in stacks(notes):
        hand = tuple(note.pitch for note in stack)
        if len(hand) > 1 and voicing != "keep":
            top = hand[-1]
            hand = spread(tuple(sorted({folded(each, top - 11, top) for each in hand})), voicing)
        if len(hand) > 1 and voicing == "smooth" and not last:
            last = hand
        elif len(hand) > 1 and voicing == "smooth":
            turns = range(-2 * len(hand), 2 * len(hand) + 1)
            costs = {
                each: movement(last, each) + abs(sum(each) / len(each) - home) / 4
                for each in (_inverted(hand, count) for count in turns)
            }
            last = hand = min(costs, key=costs.__getitem__)
        if len(hand) > 1:
            hand = _inverted(hand, turn.settings.whole("inversion"))
        # Each voice keeps the timing and touch of the one in its place, counted from the top.
        result += [replace(n, pitch=p) for n, p in zip(stack[::-1], hand[::-1], strict=False)]
    return result


def _inverted(hand: Voicing, count: int) -> Voicing:
    pitches = list(hand)
    for _ in range(abs(count)):
        moved = pitches.pop(0) + 12 if count > 0 else pitches.pop() - 12
        while moved in pitches:
            moved += 12 if count > 0 else -12
        pitches = sorted([*pitches, moved])
    return tuple(pitches)
