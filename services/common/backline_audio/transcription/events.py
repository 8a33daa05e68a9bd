"""Notes as they were heard, before they have a place in bars."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backline_audio.metering.loudness import Levels


@dataclass(frozen=True)
class HeardNote:
    start_s: float
    end_s: float
    pitch: int
    velocity: int
    confidence: float


class Energy:
    """The mean square of any stretch of a signal, at once for many stretches."""

    def __init__(self, signal: NDArray[np.floating]) -> None:
        self._sums = np.zeros(len(signal) + 1)
        np.cumsum(signal**2, dtype=np.float64, out=self._sums[1:])

    def between(self, starts: NDArray[np.integer], ends: NDArray[np.integer]) -> Levels:
        total = self._sums.take(ends, mode="clip") - self._sums.take(starts, mode="clip")
        return np.asarray(total / (ends - starts))
