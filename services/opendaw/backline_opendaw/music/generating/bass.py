"""Bass lines: the style's own riffs, a walking line, or one that follows the song's kick."""

from collections.abc import Sequence
from random import Random

from backline_opendaw.music.generating.drums import KICK, groove_of
from backline_opendaw.music.generating.passage import Passage
from backline_opendaw.music.generating.steps import STEP, Hit, checked_rhythm, hits, rows
from backline_opendaw.music.harmony import chord_scale, tones
from backline_opendaw.music.styles import Groove
from backline_opendaw.notation import QUARTER, ChordSlot, Note

MARKS = "xXo3567Olanw"
LOWEST = 28  # A bass guitar's E string.
# Semitones above the root for each degree, the likeliest first.
_DEGREES = {"3": (4, 3, 5, 2), "5": (7, 6, 8), "l": (-5, -6, -4), "6": (9, 8), "7": (10, 11, 9)}
_SAME_BEAT = 0.7


def bass(passage: Passage) -> list[Note]:
    player, random = passage.style.players["bass"], passage.random("bass")
    played = list(passage.over_chords(_rhythm(passage)))
    notes: list[Note] = []
    for index, (hit, slot) in enumerate(played):
        opens = index == 0 or played[index - 1][1].chord != slot.chord
        closes = index + 1 == len(played) or played[index + 1][1] is not slot
        mark = hit.mark
        if opens and mark not in "xXoO":
            mark = "x"  # A new chord is announced by its root.
        elif mark == "w":
            mark = "x" if hit.start == slot.start else "a" if closes else "w"
        elif mark in "an" and not closes:
            mark = "5"
        pitch = _pitch(passage, mark, slot, notes[-1].pitch if notes else 0, random)
        velocity = {"X": 114, "o": 66}.get(mark, 94 if hit.start % QUARTER else 104)
        length = hit.length // 2 if mark == "o" else hit.length - _gap(hit, player.gate)
        notes.append(Note(hit.start, length, pitch, velocity))
    return notes


def _gap(hit: Hit, gate: float) -> int:
    return round(min(hit.length, QUARTER) * (1 - gate))


def _rhythm(passage: Passage) -> list[Hit]:
    bars = passage.bars
    if "rhythm" in passage.settings:
        return hits(checked_rhythm(passage.settings.text("rhythm"), MARKS), bars)
    if passage.section.name == "end":
        return [Hit(passage.span.start, passage.span.length, "x")]
    if passage.is_quiet:
        return hits(passage.style.players["bass"].quiet, bars)
    if not passage.kicks:
        return hits(groove_of(passage).bass, bars)
    groove = max(
        (groove_of(passage), *passage.style.grooves), key=lambda each: _likeness(passage, each)
    )
    is_ours = _likeness(passage, groove) >= _SAME_BEAT
    return hits(groove.bass, bars) if is_ours else _on_the_kick(passage.kicks, passage.span.end)


def _likeness(passage: Passage, groove: Groove) -> float:
    own = {hit.start // STEP for hit in hits(dict(rows(groove.drums))[KICK], passage.bars)}
    # Swing makes a stroke late by up to two thirds of a step, and nothing makes it that early.
    heard = {(kick + STEP // 4) // STEP for kick in passage.kicks}
    return len(own & heard) / len(own | heard)


def _on_the_kick(kicks: Sequence[int], end: int) -> list[Hit]:
    starts = sorted({(kick + STEP // 4) // STEP * STEP for kick in kicks} - {end})
    return [
        Hit(start, min(following - start, 6 * STEP), "x")
        for start, following in zip(starts, [*starts[1:], end], strict=False)
    ]


def _root(passage: Passage, pitch_class: int) -> int:
    lowest = passage.style.players["bass"].register
    return lowest + (pitch_class - lowest) % 12


def _pitch(passage: Passage, mark: str, slot: ChordSlot, last: int, random: Random) -> int:
    chord = slot.chord
    scale = chord_scale(chord, passage.harmony.key)
    lowest, goal = (
        _root(passage, chord.bass),
        _root(passage, passage.harmony.after(slot).chord.bass),
    )
    if mark in _DEGREES:
        options = [_root(passage, chord.root) + interval for interval in _DEGREES[mark]]
        fitting = [each for pool in (tones(chord), scale) for each in options if each % 12 in pool]
        # A major seventh under a triad sounds like a mistake, where the octave would not.
        if mark == "7" and fitting and fitting[0] == options[1] and 11 not in chord.intervals:
            return lowest + 12
        pitch = fitting[0] if fitting else lowest
        return pitch + 12 if pitch < LOWEST else pitch
    if mark == "a":
        below = max(each for each in range(goal - 12, goal) if each % 12 in scale)
        above = min(each for each in range(goal + 1, goal + 13) if each % 12 in scale)
        steps = [each for each in (below, above) if each >= LOWEST]
        return min(steps, key=lambda each: (each == last, abs(each - last)))
    if mark == "w":
        floor = max(LOWEST, _root(passage, chord.bass) - 7)
        near = [each for each in range(floor, floor + 20) if each % 12 in scale and each != last]
        return min(
            near,
            key=lambda each: (
                abs(abs(each - last) - 3)
                + 0.3 * abs(each - goal)
                + 2.5 * (each % 12 not in tones(chord))
                + 3 * (each in (lowest, goal))
                + 3 * random.random()
            ),
        )
    return {"O": lowest + 12, "n": goal}.get(mark, lowest)
