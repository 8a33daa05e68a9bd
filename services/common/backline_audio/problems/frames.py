"""Fine spectra of a recording through time, in bounded memory."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from backline_audio.files import Samples
from backline_audio.metering.framing import Framer
from backline_audio.metering.loudness import HOPS_PER_SECOND, Levels

Rows = NDArray[np.float32]

STEPS_PER_OCTAVE = 24
STEPS_PER_THIRD = STEPS_PER_OCTAVE // 3
# The thirds of an octave from 31 Hz to 16 kHz, and the steps that they are made of.
THIRDS_HZ = 1000 * 2 ** (np.arange(-15, 13) / 3)
_STEP_EDGES_HZ = THIRDS_HZ[0] * 2 ** (
    np.arange(len(THIRDS_HZ) * STEPS_PER_THIRD + 1) / STEPS_PER_OCTAVE - 1 / 6
)
STEPS_HZ = np.sqrt(_STEP_EDGES_HZ[:-1] * _STEP_EDGES_HZ[1:])
# Four minutes. Of a longer file, every second or fourth frame is kept, and so on.
MAX_FRAMES = 2400
NO_POWER = 1e-20
# A frame this far under the loud ones is a pause or a tail, and says nothing of the tone.
PLAYING_DB = 20.0


def decibels(power: NDArray[np.floating] | float) -> Levels:
    return np.asarray(10 * np.log10(np.add(power, NO_POWER, dtype=np.float64)))


@dataclass(frozen=True, eq=False)
class Frames:
    """Each array has a row for each frame. Powers are means over the channels."""

    step_s: float
    top_hz: float  # the highest frequency that the sample rate holds cleanly
    powers: Rows  # in each third
    shared: Rows  # the product of the first and last channels, in each third
    # The mean of the bins' decibels in each step. It shows a filter, and hardly a note.
    floors_db: Rows

    @property
    def playing(self) -> NDArray[np.bool_]:
        levels = decibels(self.powers.sum(axis=1))
        return np.asarray(levels >= np.percentile(levels, 95) - PLAYING_DB)


class Thinned:
    """Picks evenly spaced windows of a stream, and spaces them wider as the stream grows."""

    def __init__(self, size: int, hop: int, channels: int, limit: int) -> None:
        self._framer = Framer(size, hop, channels)
        self._limit = limit
        self._seen = 0
        self.stride = 1
        self.rows: list[Rows] = []

    def windows(self, block: Samples | None) -> Samples:
        """Those of the block, or of the stream's end, whose rows the caller is to add."""
        if len(self.rows) > self._limit:
            self.rows, self.stride = self.rows[::2], 2 * self.stride
        windows = self._framer.finish() if block is None else self._framer.add(block)
        first = -self._seen % self.stride
        self._seen += len(windows)
        return windows[first :: self.stride]


class FrameMeter:
    def __init__(self, rate: int, channels: int) -> None:
        self._rate = rate
        self._hop = rate // HOPS_PER_SECOND
        window = np.hanning(2 * self._hop + 1)[:-1]
        self._window = (window / np.sqrt(self._hop * np.square(window).sum())).astype(np.float32)
        self._kept = Thinned(2 * self._hop, self._hop, channels, MAX_FRAMES)

    def add(self, block: Samples | None) -> None:
        # scipy is slow to import, which the worker's start cannot spare.
        from scipy.fft import rfft

        thirds, steps = _weights(self._rate)
        bins = rfft(self._kept.windows(block) * self._window)[..., : len(thirds)]
        powers = (bins.real**2 + bins.imag**2).mean(axis=1)
        shared = (bins[:, 0] * bins[:, -1].conj()).real
        floors = 10 * np.log10(powers + np.float32(NO_POWER)) @ steps
        self._kept.rows.extend(np.hstack([powers @ thirds, shared @ thirds, floors]))

    def finish(self) -> Frames:
        self.add(None)
        count = len(THIRDS_HZ)
        powers, shared, floors = np.split(np.array(self._kept.rows), [count, 2 * count], axis=1)
        step_s = self._kept.stride * self._hop / self._rate
        return Frames(step_s, 0.46 * self._rate, powers, shared, floors)


@cache
def _weights(rate: int) -> tuple[Rows, Rows]:
    """What sums the bins into thirds, and what averages them into steps."""
    hop = rate // HOPS_PER_SECOND
    edges = _STEP_EDGES_HZ * 2 * hop / rate + 0.5
    bins = np.arange(min(hop + 1, int(edges[-1]) + 1))[:, np.newaxis]
    shares = np.diff((edges - bins).clip(0, 1), axis=1)
    thirds = shares.reshape(len(bins), -1, STEPS_PER_THIRD).sum(axis=2)
    steps = shares / np.maximum(shares.sum(axis=0), 1e-9)
    return thirds.astype(np.float32), steps.astype(np.float32)
