"""Cuts a song where its sound or harmony changes for some bars, and letters the parts."""

from dataclasses import dataclass
from itertools import pairwise
from string import ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from backline_audio.analysis.features import CHROMA_FPS, Features, unit_rows
from backline_audio.metering.loudness import HOPS_PER_SECOND, Levels
from backline_audio.metering.spectrum import BANDS, Spectrum

# What stands for a bar in music with no pulse.
FREE_BAR_S = 2.0
BARS_COMPARED = 4
MIN_BARS = 2
FLOOR_DB = 40.0
# Wholly different harmony counts as much as this change in every band.
HARMONY_DB = 4.0
FAINT_CHANGE_DB, CLEAR_CHANGE_DB = 2.5, 7.0
ALIKE_DB = 2.5
MAX_SECTIONS = 200


@dataclass(frozen=True)
class Section:
    label: str
    start_s: float
    end_s: float
    confidence: float

    @property
    def hops(self) -> slice:
        return slice(round(self.start_s * HOPS_PER_SECOND), round(self.end_s * HOPS_PER_SECOND))


def find_sections(
    features: Features, spectrum: Spectrum, downbeats: Levels | None, seconds: float
) -> list[Section]:
    lines = np.arange(0, features.last_sound_s, FREE_BAR_S) if downbeats is None else downbeats
    if len(lines) <= 2 * MIN_BARS:
        return [Section("A", 0.0, seconds, 1.0)]
    # What follows the last bar line is a part of a bar, or the ring of the last chord.
    thirds = _bar_means(spectrum.timeline, lines * HOPS_PER_SECOND)
    powers = np.column_stack([thirds[:, band].sum(axis=1) for band in BANDS.values()])
    levels = 10 * np.log10(powers + powers.max() * 10 ** (-FLOOR_DB / 10) + 1e-30)
    harmony = unit_rows(_bar_means(features.harmony, lines * CHROMA_FPS))
    bars = np.hstack([levels / np.sqrt(len(BANDS)), HARMONY_DB * harmony])
    changes = _boundaries(bars)
    edges = [0, *sorted(changes), len(bars)]
    times = [0.0, *(float(lines[edge]) for edge in edges[1:-1]), seconds]
    labels = _labels([bars[first:end].mean(axis=0) for first, end in pairwise(edges)])
    return [
        Section(label, start, end, min(changes.get(edge, np.inf) / CLEAR_CHANGE_DB, 1.0))
        for label, edge, (start, end) in zip(labels, edges, pairwise(times), strict=False)
    ]


def _boundaries(bars: Levels) -> dict[int, float]:
    """The largest changes, by bar. Each one found ends the bars that its neighbours compare."""
    found: dict[int, float] = {}

    def change_at(bar: int) -> float:
        first = max([0, bar - BARS_COMPARED, *(edge for edge in found if edge <= bar)])
        end = min([len(bars), bar + BARS_COMPARED, *(edge for edge in found if edge >= bar)])
        shorter = min(bar - first, end - bar)
        if shorter < MIN_BARS:
            return 0.0
        change = bars[bar:end].mean(axis=0) - bars[first:bar].mean(axis=0)
        distance = np.linalg.norm(change)
        # A true boundary has most of the change at its own bar line.
        suddenness = (bars[bar] - bars[bar - 1]) @ change / (distance**2 + 1e-9)
        # Fewer bars differ more by chance.
        return float(distance * np.clip(2 * suddenness, 0.5, 1) * (shorter / BARS_COMPARED) ** 1.25)

    changes = np.array([change_at(bar) for bar in range(len(bars))])
    while changes.max() >= FAINT_CHANGE_DB and len(found) < MAX_SECTIONS - 1:
        best = int(changes.argmax())
        found[best] = float(changes[best])
        for bar in range(max(0, best - BARS_COMPARED), min(len(bars), best + BARS_COMPARED)):
            changes[bar] = change_at(bar)
    return found


def _labels(sounds: list[Levels]) -> list[str]:
    kinds: list[Levels] = []
    labels = []
    for sound in sounds:
        distances = [float(np.linalg.norm(sound - kind)) for kind in kinds]
        index = int(np.argmin([*distances, ALIKE_DB]))
        if index == len(kinds):
            kinds.append(sound)
        labels.append(ascii_uppercase[index % 26] * (index // 26 + 1))
    return labels


def _bar_means(rows: NDArray[np.floating], lines: Levels) -> Levels:
    edges = np.rint(lines).astype(int).clip(0, len(rows) - 1)
    return np.array(
        [rows[first : max(end, first + 1)].mean(axis=0) for first, end in pairwise(edges)]
    )
