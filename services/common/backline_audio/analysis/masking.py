"""Where two stems hold the same frequencies at the same time and at a like level."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.ndimage import label

from backline_audio.metering.spectrum import EDGES_HZ, THIRDS_HZ, Spectrum

MIN_OVERLAP = 0.4
# A third matters to a stem if it is within this of the stem's strongest.
MATTERS_DB = 12.0
MAX_CLASHES = 12


@dataclass(frozen=True)
class Clash:
    stems: tuple[int, int]
    low_hz: int
    high_hz: int
    overlap: float
    weight: float  # the share of the stems' energy that is caught in it


def find_clashes(stems: Sequence[Spectrum]) -> list[Clash]:
    """The worst clash of each pair that has one, worst first. Stems start together."""
    pairs = combinations(range(len(stems)), 2)
    clashes = [clash for pair in pairs if (clash := _worst_clash(pair, stems))]
    return sorted(clashes, key=lambda clash: -clash.weight)[:MAX_CLASHES]


def _worst_clash(pair: tuple[int, int], stems: Sequence[Spectrum]) -> Clash | None:
    one, other = (stems[index].timeline[:, : len(THIRDS_HZ)] for index in pair)
    hops = min(len(one), len(other))
    # The harmonic mean is all of the power when two are equal, and little when either is weak.
    contested = (2 * one[:hops] * other[:hops] / (one[:hops] + other[:hops] + 1e-20)).sum(axis=0)
    totals = np.array([one.sum(axis=0), other.sum(axis=0)], np.float64) + 1e-20
    scale = np.sqrt(totals.prod(axis=0))
    matters = totals > totals.max(axis=1, keepdims=True) * 10 ** (-MATTERS_DB / 10)
    runs, count = label(matters.all(axis=0) & (contested / scale > MIN_OVERLAP))
    if not count:
        return None
    thirds = np.flatnonzero(runs == 1 + np.bincount(runs, contested)[1:].argmax())
    caught = contested[thirds].sum()
    return Clash(
        pair,
        _spoken_hz(EDGES_HZ[thirds[0]]),
        _spoken_hz(EDGES_HZ[thirds[-1] + 1]),
        float(caught / scale[thirds].sum()),
        float(caught / np.sqrt(totals.sum(axis=1).prod())),
    )


def _spoken_hz(hz: float) -> int:
    return 5 * round(hz / 5) if hz < 100 else round(float(f"{hz:.2g}"))
