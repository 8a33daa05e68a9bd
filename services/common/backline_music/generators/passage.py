"""A stretch of bars, and all that a player needs to know to play it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import TypeVar

from backline_music.generators.forms import Energy, Section
from backline_music.generators.steps import STEP, Hit
from backline_music.harmony import Harmony, bars_of
from backline_music.notation import ChordSlot, MeterMap, Span
from backline_music.options import Settings
from backline_music.styles import Style

T = TypeVar("T")
VELOCITIES = {"X": 114, "x": 96, "o": 62}


@dataclass(frozen=True)
class Passage:
    style: Style
    section: Section
    span: Span
    meter: MeterMap
    harmony: Harmony
    seed: int
    settings: Settings
    # Where the song's own kick drum plays, if the passage is to follow it.
    kicks: Sequence[int] = ()

    @property
    def bars(self) -> list[Span]:
        return list(bars_of(self.span, self.meter))

    @property
    def is_quiet(self) -> bool:
        return self.section.energy is Energy.QUIET

    def random(self, purpose: str) -> Random:
        """Sections with one theme draw the same numbers, so that every chorus has one tune."""
        return Random(f"{self.seed} {self.style.name} {self.section.theme} {purpose}")

    def pick(self, choices: Sequence[T], purpose: str) -> T:
        return pick(choices, self.seed, self.section.theme, purpose)

    def over_chords(self, pattern: Sequence[Hit]) -> Iterator[tuple[Hit, ChordSlot]]:
        """A hit held over a change is struck again there, unless it is a push into that chord."""
        for hit in pattern:
            start = hit.start
            for slot in self._slots_under(hit):
                end = min(hit.end, slot.start + slot.length)
                is_push = start == hit.start > slot.start and end - start <= 2 * STEP
                if is_push and end < hit.end and self.harmony.slot_at(end):
                    continue
                if start > hit.start or not self.harmony.slot_at(start):
                    start = max(start, slot.start)
                yield replace(hit, start=start, length=end - start), slot
                start = end

    def over_every_chord(self, pattern: Sequence[Hit]) -> list[tuple[Hit, ChordSlot]]:
        """A chord that falls in a gap of the style's pattern is still played, on its first beat."""
        played = list(self.over_chords(pattern))
        heard = {slot.start for _, slot in played}
        missed = () if "rhythm" in self.settings else self.harmony.slots
        played += [
            (Hit(slot.start, min(slot.length, 3 * STEP), "x"), slot)
            for slot in missed
            if slot.start not in heard
        ]
        return sorted(played, key=lambda each: each[0].start)

    def _slots_under(self, hit: Hit) -> list[ChordSlot]:
        return self.harmony.overlapping(Span(hit.start, hit.end))


def pick(choices: Sequence[T], seed: int, theme: int, purpose: str) -> T:
    """The seed chooses for the first theme, and later themes take the choices after it."""
    return choices[(Random(f"{seed} {purpose}").randrange(len(choices)) + theme) % len(choices)]
