"""Beats, fills and builds."""

from collections.abc import Iterator
from random import Random

from backline_music.feel import struck
from backline_music.generators.forms import Energy
from backline_music.generators.passage import Passage
from backline_music.generators.steps import STEP, Hit, hits, rows
from backline_music.notation import Note, Span, parse_length, parse_pitch
from backline_music.styles import Groove
from backline_service.errors import InvalidArgument

KICK, SNARE, HAT, OPEN_HAT, CRASH = 36, 38, 42, 46, 49
KICKS = (35, KICK)
_VELOCITIES = {"X": 118, "x": 98, "s": 74, "o": 46, "?": 50, "r": 72, "t": 68}
_ROLLS = {"r": 2, "t": 3}


def groove_of(passage: Passage) -> Groove:
    return passage.pick(passage.style.grooves, "groove")


def drums(passage: Passage) -> list[Note]:
    style, bars, section = passage.style, passage.bars, passage.section
    if section.name == "end":
        return [Note(passage.span.start, STEP, pitch, 105) for pitch in (KICK, CRASH)]
    grid = dict(
        rows(style.players["drums"].quiet if passage.is_quiet else groove_of(passage).drums)
    )
    if section.energy is Energy.FULL:
        grid |= dict(rows(style.lift))
    random = passage.random("drums")
    notes = [
        note
        for pitch, pattern in grid.items()
        for hit in hits(pattern, bars)
        for note in _strokes(hit, pitch, random)
    ]
    if section.name == "build":
        return _build(passage, notes)
    crashes = [passage.span.start] if section.energy is Energy.FULL else []
    for number, bar in enumerate(bars if passage.settings.flag("fills") else (), start=1):
        is_last = number == len(bars) > 2
        if number % 4 and not is_last:
            continue
        is_large = (is_last or number % 8 == 0) and not passage.is_quiet
        if is_large or is_last or not passage.is_quiet:
            grid_text = random.choice(style.fills[1:]) if is_large else style.fills[0]
            notes = _with_fill(notes, grid_text, bar, random)
        if is_large and not is_last:
            crashes.append(bar.end)
    notes += [Note(at, STEP, CRASH, 100) for at in crashes if style.crash]
    return _one_hand_on_the_cymbals(notes)


def fill(passage: Passage) -> list[Note]:
    """The beat, with a large fill in its last bar."""
    random = passage.random("fill")
    chosen = random.choice(passage.style.fills[1:])
    return _with_fill(drums(passage), chosen, passage.bars[-1], random)


def euclid(passage: Passage) -> list[Note]:
    settings = passage.settings
    count, steps = settings.whole("hits"), settings.whole("steps")
    if count > steps:
        raise InvalidArgument(f"{count} hits do not fit in {steps} steps.")
    pitch, step = parse_pitch(settings.text("pitch")), parse_length(settings.text("step"))
    if step < STEP // 4:
        raise InvalidArgument("`step` is too short: use 1/64 or longer.")
    places = enumerate(range(passage.span.start, passage.span.end, step), -settings.whole("rotate"))
    return [
        Note(start, min(step, passage.span.end - start), pitch, 90 if index % steps else 112)
        for index, start in places
        if index * count % steps < count
    ]


def _strokes(hit: Hit, pitch: int, random: Random) -> Iterator[Note]:
    if hit.mark == "?" and random.random() < 0.55:
        return
    count = _ROLLS.get(hit.mark, 1)
    length = hit.length // count
    for stroke in range(count):
        yield Note(hit.start + stroke * length, length, pitch, _VELOCITIES[hit.mark] + 6 * stroke)


def _with_fill(notes: list[Note], grid: str, bar: Span, random: Random) -> list[Note]:
    """The hands leave the beat for the fill. The kick goes on, since the bass plays with it."""
    parts = dict(rows(grid))
    start = bar.end - STEP * max(map(len, parts.values()))
    played = [
        note
        for pitch, pattern in parts.items()
        for hit in hits(pattern, [Span(start, bar.end)])
        for note in _strokes(hit, pitch, random)
        if note.start >= bar.start
    ]
    start = max(start, bar.start)
    return [n for n in notes if n.pitch == KICK or not start <= n.start < bar.end] + played


def _build(passage: Passage, beat: list[Note]) -> list[Note]:
    """A roll that doubles in speed as it swells, and a beat of silence before what follows."""
    span, roll = passage.span, []
    silence = span.end - min(4 * STEP, span.length // 4)
    for index, bar in enumerate(passage.bars):
        step = (4 * STEP, 2 * STEP, STEP, STEP // 2)[4 * index // len(passage.bars)]
        for start in range(bar.start, bar.end, step):
            swell = 45 + 65 * (start - span.start) / span.length
            roll.append(struck(Note(start, min(step, STEP), SNARE), swell))
    kicks = [note for note in beat if note.pitch == KICK]
    return [note for note in kicks + roll if note.start < silence]


def _one_hand_on_the_cymbals(notes: list[Note]) -> list[Note]:
    taken = {note.start for note in notes if note.pitch in (OPEN_HAT, CRASH)}
    return [note for note in notes if note.pitch != HAT or note.start not in taken]
