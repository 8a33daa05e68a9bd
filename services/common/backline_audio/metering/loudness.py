"""K-weighting and gating, after ITU-R BS.1770, and loudness range after EBU Tech 3342."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from backline_audio.files import Samples

Levels = NDArray[np.float64]

HOPS_PER_SECOND = 10
HOPS_PER_WINDOW = 4
WINDOW_SECONDS = HOPS_PER_WINDOW / HOPS_PER_SECOND
HOPS_PER_SHORT_TERM = 30
ABSOLUTE_GATE_LUFS = -70.0
RELATIVE_GATE_LU = -10.0
RANGE_GATE_LU = -20.0
RANGE_PERCENTILES = (10, 95)
OFFSET_LU = -0.691
# 5.0 and 5.1 in WAV order, for audio that comes with no channel mask at all.
SURROUND_WEIGHTS = {5: (1, 1, 1, 1.41, 1.41), 6: (1, 1, 1, 0, 1.41, 1.41)}
SURROUND_WEIGHT = 1.41
# Bits of a WAV channel mask.
LFE, BACK_PAIR, SIDE_PAIR = 0x8, 0x30, 0x600

# The analogue filters behind the standard's 48 kHz coefficients.
SHELF_HZ, SHELF_Q, SHELF_DB = 1681.974450955533, 0.7071752369554196, 3.999843853973347
SHELF_MIDPOINT = 0.4996667741545416
HIGH_PASS_HZ, HIGH_PASS_Q = 38.13547087602444, 0.5003270373238773


class KWeighting:
    """Turns consecutive blocks into each frame's weighted power, summed over the channels."""

    def __init__(self, rate: int, channels: int, speakers: int | None = None) -> None:
        self._sections = _sections(rate)
        self._state: Levels = np.zeros((len(self._sections), channels, 2))
        self._weights = np.array(_weights(channels, speakers), np.float64)

    def power(self, block: Samples) -> Levels:
        # scipy.signal takes most of a second to import, which the worker's start cannot spare.
        from scipy.signal import sosfilt

        # The tiny offset keeps the filter out of subnormal numbers, which are slow, in silence.
        planar = np.add(block.T, 1e-20, dtype=np.float64, order="C")
        weighted, self._state = sosfilt(self._sections, planar, zi=self._state)
        power: Levels = np.einsum("c,cf,cf->f", self._weights, weighted, weighted)
        return power


class Rows:
    """Cuts a stream of values into rows of one length."""

    def __init__(self, length: int) -> None:
        self._length = length
        self.unfinished: NDArray[np.floating] = np.zeros(0, np.float32)

    def add(self, values: NDArray[np.floating]) -> NDArray[np.floating]:
        """The rows that these values complete."""
        values = np.concatenate([self.unfinished, values])
        whole = len(values) - len(values) % self._length
        self.unfinished = values[whole:].copy()
        return values[:whole].reshape(-1, self._length)


def integrated_lufs(*recordings: Levels) -> float | None:
    """Gated loudness from the mean power of each 100 ms. None if no window passes the gate."""
    windows = np.concatenate([_windows(hops, HOPS_PER_WINDOW) for hops in recordings])
    foreground = _gated(windows, RELATIVE_GATE_LU)
    return OFFSET_LU + 10 * math.log10(foreground.mean()) if len(foreground) else None


def range_lu(hop_powers: Levels) -> float | None:
    """The spread of short-term loudness. None under 3 s, or if no window passes the gate."""
    foreground = _gated(_windows(hop_powers, HOPS_PER_SHORT_TERM), RANGE_GATE_LU)
    if not len(foreground):
        return None
    low, high = np.percentile(10 * np.log10(foreground), RANGE_PERCENTILES)
    return float(high - low)


def sliding_lufs(hop_powers: Levels, hops: int) -> Levels:
    """The loudness of every whole window of `hops`, no lower than the absolute gate."""
    levels = OFFSET_LU + 10 * np.log10(np.maximum(_windows(hop_powers, hops), 1e-30))
    return np.asarray(np.maximum(levels, ABSOLUTE_GATE_LUFS))


def _weights(channels: int, speakers: int | None) -> Sequence[float]:
    """Channels that the mask gives no speaker, such as a recorder's tracks, all count alike."""
    if speakers is None or channels <= 2:
        return SURROUND_WEIGHTS.get(channels, (1,) * channels)
    surrounds = speakers & SIDE_PAIR or BACK_PAIR
    bits = [1 << place for place in range(32) if speakers >> place & 1]
    weights = [0 if bit == LFE else SURROUND_WEIGHT if bit & surrounds else 1 for bit in bits]
    return [*weights, *[1] * channels][:channels]


def _windows(hop_powers: Levels, hops: int) -> Levels:
    if len(hop_powers) < hops:
        return np.zeros(0)
    return np.convolve(hop_powers, np.full(hops, 1 / hops), "valid")


def _gated(windows: Levels, relative_gate_lu: float) -> Levels:
    audible = windows[windows > 10 ** ((ABSOLUTE_GATE_LUFS - OFFSET_LU) / 10)]
    if not len(audible):
        return audible
    return np.asarray(audible[audible > audible.mean() * 10 ** (relative_gate_lu / 10)])


def _sections(rate: int) -> Levels:
    k = math.tan(math.pi * HIGH_PASS_HZ / rate)
    poles = _bilinear(k, 1 / HIGH_PASS_Q, 1)
    sections = [np.concatenate([(1, -2, 1), poles / poles[0]])]
    if rate > 2 * SHELF_HZ:
        k = math.tan(math.pi * SHELF_HZ / rate)
        lift = 10 ** (SHELF_DB / 20)
        zeros = _bilinear(k, lift**SHELF_MIDPOINT / SHELF_Q, lift)
        poles = _bilinear(k, 1 / SHELF_Q, 1)
        sections.append(np.concatenate([zeros, poles]) / poles[0])
    return np.array(sections)


def _bilinear(k: float, linear: float, square: float) -> Levels:
    """The digital form of square·s² + linear·s + 1."""
    return np.array(
        [square + linear * k + k * k, 2 * (k * k - square), square - linear * k + k * k]
    )
