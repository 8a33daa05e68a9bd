"""Tunes made of a two-bar motif, its repeats over other chords, and cadences.

Eight bars run: the motif, an answer that stays open, the motif again, and an answer that closes.
"""

from collections.abc import Sequence
from itertools import accumulate
from random import Random

from backline_music.generators.forms import Energy
from backline_music.generators.passage import Passage
from backline_music.generators.steps import STEP, Hit, checked_rhythm, hits
from backline_music.harmony import chord_scale, tones
from backline_music.notation import QUARTER, Chord, ChordSlot, Note, Span, nearest_pitch

REACH = 9  # Semitones either side of the register.
_CADENCES = ("x___________....", "x_x_x_______....", "x___x_______....", "x_x___x_____....")
_SLOW = ("x_______x___x___", "x___________x___", "x_____x_x_______")
_PENTATONIC = {False: (0, 2, 4, 7, 9), True: (0, 3, 5, 7, 10)}
_SOLO = ("..x_x_x_x_x_x_x_", "x_x_x_x_x_x_x___", "x_x_..x_x_x_x_x_", "x___..x_x_x_x_..")


def melody(passage: Passage) -> list[Note]:
    is_solo = passage.section.name == "solo"
    random = passage.random("solo" if is_solo else "melody")
    own = passage.style.players["melody"].patterns
    cells = _SOLO if is_solo else _SLOW if passage.is_quiet else own
    first, second = random.sample(list(cells), 2)
    # A breath at the end of the motif sets it apart from its answer.
    rhythms = [f"{first}|{second[:-2]}..", f"{first}|{random.choice(_CADENCES)}"]
    contour = _contour(random)
    bars, notes = passage.bars, list[Note]()
    for index in range(0, len(bars), 2):
        unit, place = bars[index : index + 2], index // 2 % 4
        is_last = index + 2 >= len(bars)
        is_answer = place % 2 == 1 or is_last
        rhythm = rhythms[is_answer] if len(unit) == 2 else _CADENCES[1]
        if "rhythm" in passage.settings:
            rhythm = checked_rhythm(passage.settings.text("rhythm"))
        shape = _contour(random) if is_solo else contour
        if place == 3:
            shape = [-step for step in shape]  # The closing answer turns the motif over.
        # The second answer starts high, which gives the eight bars one peak.
        lift = (0, 1, 0, 4)[place] + 3 * (passage.section.energy is Energy.FULL)
        phrase = _Phrase(passage, hits(rhythm, unit), lift)
        closes = place == 3 or is_last
        notes += phrase.notes(shape, cadence=("closed" if closes else "open") if is_answer else "")
    return notes


def _contour(random: Random) -> list[int]:
    """Scale steps from the first note: mostly by step, and back the other way after a leap."""
    moves, direction, height = [0], random.choice((1, 1, -1)), 0
    while len(moves) < 32:
        if abs(moves[-1]) > 1 or random.random() < 0.25:
            direction = -direction
        if abs(height) >= 3:
            direction = -1 if height > 0 else 1
        size = (
            1
            if abs(moves[-1]) > 1
            else random.choices((0, 1, 2, 3), (2 * bool(moves[-1]), 9, 3, 1))[0]
        )
        moves.append(direction * size)
        height += moves[-1]
    return list(accumulate(moves))


class _Phrase:
    """Two bars of rhythm, to be given pitches."""

    def __init__(self, passage: Passage, rhythm: Sequence[Hit], lift: int) -> None:
        self._passage = passage
        self._player = passage.style.players["melody"]
        self._centre = self._player.register + lift - 2
        self._range = Span(self._player.register - REACH, self._player.register + REACH + 4)
        self._played: list[tuple[Hit, ChordSlot]] = list(passage.over_chords(rhythm))
        key = passage.harmony.key
        classes = key.classes
        if self._player.pentatonic:
            classes = classes & {(key.tonic + step) % 12 for step in _PENTATONIC[key.is_minor]}
        self._ladder = self._pitches(classes if len(classes) > 3 else key.classes)

    def notes(self, contour: Sequence[int], cadence: str) -> list[Note]:
        if not self._played:
            return []
        # The motif keeps its shape, and moves to where that shape best fits these chords.
        lines = (self._drawn(contour, start) for start in range(len(self._ladder)))
        line = self._fitted(min(lines, key=self._awkwardness))
        if cadence:
            self._close(line, cadence)
        top = max(line)
        return [
            Note(
                hit.start,
                hit.length - round(min(hit.length, QUARTER) * (1 - self._player.gate)),
                pitch,
                (100 if self._is_strong(hit) else 88) + 6 * (pitch == top),
            )
            for (hit, _), pitch in zip(self._played, line, strict=True)
        ]

    def _pitches(self, classes: frozenset[int]) -> list[int]:
        return [each for each in range(self._range.start, self._range.end) if each % 12 in classes]

    def _drawn(self, contour: Sequence[int], start: int) -> list[int]:
        rungs = (start + contour[index % len(contour)] for index in range(len(self._played)))
        return [self._ladder[min(max(rung, 0), len(self._ladder) - 1)] for rung in rungs]

    def _is_strong(self, hit: Hit) -> bool:
        into_bar = hit.start - self._passage.meter.floor_to_bar(hit.start)
        return into_bar % (2 * QUARTER) == 0 or hit.length >= 4 * STEP

    def _awkwardness(self, line: Sequence[int]) -> float:
        clashes = sum(
            (1.5 if self._is_strong(hit) else 0.3) * (pitch % 12 not in tones(slot.chord))
            for (hit, slot), pitch in zip(self._played, line, strict=True)
        )
        return clashes + 0.7 * abs(sum(line) / len(line) - self._centre)

    def _fitted(self, line: Sequence[int]) -> list[int]:
        """Strong notes move to the chord, and weak ones to its scale, without stalling the line."""
        fitted: list[int] = []
        for index, ((hit, slot), pitch) in enumerate(zip(self._played, line, strict=True)):
            chord = slot.chord
            pool = tones(chord) if self._is_strong(hit) else self._scale(chord)
            stalled = fitted[-1] if index and pitch != line[index - 1] else None
            fitted.append(
                min(self._pitches(pool), key=lambda p: abs(p - pitch) + 2.5 * (p == stalled))
            )
        return fitted

    def _scale(self, chord: Chord) -> frozenset[int]:
        key = self._passage.harmony.key
        return chord_scale(chord, key) & key.classes | tones(chord)

    def _close(self, line: list[int], cadence: str) -> None:
        """Ends on the most restful note that the chord has, or a restless one, reached by step."""
        key, chord = self._passage.harmony.key.seven_note, self._played[-1][1].chord
        degrees = (0, 2, 4, 1) if cadence == "closed" else (4, 1, 2, 5)
        goals = (key.pitch(degree) % 12 for degree in degrees)
        goal = next((each for each in goals if each in tones(chord)), chord.root)
        before = line[max(0, len(line) - 3)]
        near = nearest_pitch((before + self._centre) / 2, {goal})
        line[-1] = min(self._pitches(frozenset({goal})), key=lambda pitch: abs(pitch - near))
        if len(line) > 1:
            hit, slot = self._played[-2]
            pool = tones(slot.chord) if hit.length > 4 * STEP else self._scale(slot.chord)
            others = [each for each in self._pitches(pool) if each != line[-1]] or [line[-2]]
            line[-2] = min(others, key=lambda p: abs(p - line[-1]) + 0.4 * abs(p - before))
