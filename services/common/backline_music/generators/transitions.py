"""What a producer does between sections: level rides, filter sweeps, risers and impacts."""

from collections.abc import Sequence
from itertools import pairwise

from backline_music.generators.forms import Energy
from backline_music.generators.passage import Passage
from backline_music.notation import QUARTER, Note, Pattern, Span

OPEN_HZ = 20_000
# Pulses and values, joined by straight lines.
Ride = list[tuple[int, float]]

_EDGE = QUARTER // 4


def level_ride(passages: Sequence[Passage]) -> Ride:
    """In dB. A section before the loudest one is held back, so that it arrives."""
    production, points = passages[0].style.production, Ride()
    for passage, following in zip(passages, [*passages[1:], None], strict=True):
        span, energy = passage.span, passage.section.energy
        db = production.db - production.lift * {Energy.FULL: 0, Energy.QUIET: 0.8}.get(energy, 1)
        if passage.section.name == "end" and points:
            db = points[-1][1]
        swells = passage.section.name in ("build", "prechorus")
        points.append((span.start, db - 1.5 * swells))
        points.append(
            (span.end - min(_EDGE, span.length // 2) * bool(following), db + 0.5 * swells)
        )
    return points


def filter_ride(passages: Sequence[Passage]) -> Ride:
    """In Hz. It opens through an intro or a build, and closes through an outro."""
    shut, points = passages[0].style.production.sweep, Ride()
    moves = {"intro": (shut, OPEN_HZ), "build": (shut, OPEN_HZ), "outro": (OPEN_HZ, 2 * shut)}
    for passage in passages:
        span, (first, last) = passage.span, moves.get(passage.section.name, (OPEN_HZ, OPEN_HZ))
        if passage.section.name == "end" and points:
            first = last = points[-1][1]
        points += [(span.start, first), (span.end - min(_EDGE, span.length // 2), last)]
    return points if shut and any(hz != OPEN_HZ for _, hz in points) else []


def risers(passages: Sequence[Passage]) -> list[Pattern]:
    """Through a build, or the last two bars of any other section, up to a loud one."""
    spans = (
        Span(before.bars[-8 if before.section.name == "build" else -2 :][0].start, before.span.end)
        for before, _ in _arrivals(passages)
    )
    return [Pattern((Note(x.start, x.length, 60, 100),), x.start, x.end) for x in spans]


def impacts(passages: Sequence[Passage]) -> list[Pattern]:
    """On the first beat of a loud section. Its pitch is the bass's, for a drum that has one."""
    patterns = []
    for _, passage in _arrivals(passages):
        bar, slots = passage.bars[0], passage.harmony.slots
        root = slots[0].chord.bass if slots else passage.harmony.key.tonic
        note = Note(bar.start, bar.length, 40 + (root - 40) % 12, 120)
        patterns.append(Pattern((note,), bar.start, bar.end))
    return patterns


def _arrivals(passages: Sequence[Passage]) -> list[tuple[Passage, Passage]]:
    return [
        (before, after)
        for before, after in pairwise(passages)
        if before.section.energy < after.section.energy is Energy.FULL
    ]
