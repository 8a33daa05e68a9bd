"""Bass lines: the style's own riffs, a walking line, or one that follows the song's kick."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random

from backline_music.feel import between
from backline_music.generators.drums import KICK, groove_of
from backline_music.generators.passage import Passage
from backline_music.generators.steps import STEP, Hit, checked_rhythm, hits, rows
from backline_music.harmony import chord_scale, tones
from backline_music.notation import QUARTER, ChordSlot, Note, Span
from backline_music.styles import Groove

MARKS = "xXo3567Olanw"
LOWEST = 28  # A bass guitar's E string.
# Semitones above the root for each degree, the likeliest first.
_DEGREES = {"3": (4, 3, 5, 2), "5": (7, 6, 8), "l": (-5, -6, -4), "6": (9, 8), "7": (10, 11, 9)}
_SAME_BEAT = 0.7


def bass(passage: Passage) -> list[Note]:
    player, random = passage.style.players["bass"], passage.random("bass")
    played = passage.over_every_chord(_rhythm(passage))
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
    if _likeness(passage, groove) >= _SAME_BEAT:
        return hits(groove.bass, bars)
    kicked = _kicked_bars(passage)
    elsewhere = hits(groove.bass, [bar for bar in bars if bar not in kicked])
    return sorted([*elsewhere, *_on_the_kick(passage, kicked)], key=lambda hit: hit.start)


def _step_of(kick: int) -> int:
    # Swing makes a stroke late by up to two thirds of a step, and nothing makes it that early.
    return (kick + STEP // 4) // STEP * STEP


def _kicked_bars(passage: Passage) -> list[Span]:
    starts = {passage.meter.floor_to_bar(kick) for kick in passage.kicks}
    return [bar for bar in passage.bars if bar.start in starts]


def _likeness(passage: Passage, groove: Groove) -> float:
    bars = {bar.start for bar in _kicked_bars(passage)}
    written = hits(dict(rows(groove.drums))[KICK], passage.bars)
    own = {hit.start for hit in written if passage.meter.floor_to_bar(hit.start) in bars}
    heard = set(map(_step_of, passage.kicks))
    return len(own & heard) / len(own | heard)


def _on_the_kick(passage: Passage, bars: Sequence[Span]) -> Iterator[Hit]:
    """Roots, with a step into the next chord on a kick that comes late in the bar."""
    steps = sorted(set(map(_step_of, passage.kicks)))
    for bar in bars:
        starts = steps[bisect_left(steps, bar.start) : bisect_left(steps, bar.end)]
        for start, following in pairwise([*starts, bar.end]):
            leads_on = bar.end - start <= 2 * STEP
            yield Hit(start, min(following - start, 6 * STEP), "a" if leads_on else "x")


def locked(notes: Sequence[Note], kicks: Sequence[int]) -> list[Note]:
    """Notes near a kick start exactly with it, however that was swung or played."""
    result: list[Note] = []
    for note in notes:
        index = bisect_left(kicks, note.start)
        near = min(kicks[max(0, index - 1) : index + 1], key=lambda kick: abs(kick - note.start))
        start = near if abs(near - note.start) < STEP // 2 else note.start
        if result and start <= result[-1].start:
            continue
        if result and result[-1].end > start:
            result[-1] = between(result[-1], result[-1].start, start)
        result.append(between(note, start, max(note.end, start + STEP // 4)))
    return result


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
