"""Finds the stretches of a recording that were spoken at one level, such as a speaker's turns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backline_audio.metering.loudness import HOPS_PER_SECOND, Levels, integrated_lufs
from backline_audio.problems.frames import decibels
from backline_audio.problems.noise import DIGITAL_SILENCE_DBFS

CELLS_PER_HOP = 10
CELLS_PER_SECOND = CELLS_PER_HOP * HOPS_PER_SECOND
# Speech lies within this of the loud parts, and this far over the floor.
SPEECH_RANGE_DB, OVER_FLOOR_DB = 36.0, 8.0
LEVELS_DB = np.arange(-26.0, 6)
# What a change of level must explain, in a pause and between words. A second of speech that is
# 14 dB from the level explains about 20.
CHANGE_IN_PAUSE, CHANGE_IN_SPEECH = 9.0, 20.0


@dataclass(frozen=True)
class Turn:
    start: int  # in cells
    end: int
    lufs: float


def floor_and_loud(powers: Levels) -> tuple[float, float]:
    """In decibels. The floor is lower than it measures if there is no pause to measure it in."""
    levels = decibels(powers).clip(DIGITAL_SILENCE_DBFS)
    sounding = levels[levels > DIGITAL_SILENCE_DBFS]
    if not len(sounding):
        return DIGITAL_SILENCE_DBFS, DIGITAL_SILENCE_DBFS
    loud = float(np.percentile(sounding, 98))
    return min(float(np.percentile(levels, 5)), loud - 2 * OVER_FLOOR_DB), loud


def hops_of(cells: Levels) -> Levels:
    whole = len(cells) // CELLS_PER_HOP
    return np.asarray(cells[: whole * CELLS_PER_HOP].reshape(whole, CELLS_PER_HOP).mean(axis=1))


def find_turns(cells: Levels, own: NDArray[np.bool_] | None = None) -> list[Turn]:
    """Takes K-weighted powers. They cover the file. Hops that are not its `own` are passed over."""
    hops = hops_of(cells)
    floor, loud = floor_and_loud(hops)
    speaking = decibels(hops) > max(loud - SPEECH_RANGE_DB, floor + OVER_FLOOR_DB)
    if own is not None:
        speaking &= own
        hops = hops * own
    (spoken,) = np.nonzero(speaking)
    if not len(spoken):
        return []
    costs = np.where(np.diff(spoken, prepend=0) > 1, CHANGE_IN_PAUSE, CHANGE_IN_SPEECH)
    path = _cheapest_levels(hops[spoken] / 10 ** (loud / 10), costs)
    edges = [0]
    for at in np.flatnonzero(np.diff(path)):
        first, last = spoken[at : at + 2] * CELLS_PER_HOP + CELLS_PER_HOP // 2
        edges.append(int(first + cells[first:last].argmin()))
    turns: list[Turn] = []
    for start, end in zip(edges, [*edges[1:], len(cells)], strict=True):
        lufs = integrated_lufs(hops[-(-start // CELLS_PER_HOP) : end // CELLS_PER_HOP])
        if lufs is not None:
            turns.append(Turn(turns[-1].end if turns else 0, end, lufs))
    return [*turns[:-1], *(Turn(last.start, len(cells), last.lufs) for last in turns[-1:])]


def _cheapest_levels(powers: Levels, change_costs: Levels) -> list[int]:
    """Viterbi, on Itakura and Saito's distance, by which a stretch's level is its mean power."""
    levels = 10 ** (LEVELS_DB / 10)
    totals, offsets = np.zeros(len(levels)), np.log(levels)
    stays, cheapest = np.zeros((len(powers), len(levels)), bool), np.zeros(len(powers), int)
    for at, (power, change) in enumerate(zip(powers, change_costs, strict=True)):
        cheapest[at] = totals.argmin()
        changed = totals[cheapest[at]] + change
        stays[at] = totals <= changed
        totals = np.minimum(totals, changed) + power / levels + offsets
    path = [int(totals.argmin())]
    for at in range(len(powers) - 1, 0, -1):
        path.append(path[-1] if stays[at, path[-1]] else int(cheapest[at]))
    return path[::-1]
