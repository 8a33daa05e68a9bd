"""Takes out mains hum by fitting it and subtracting it, so that a voice keeps those frequencies."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from backline_audio.files import Samples
from backline_audio.metering.framing import Framer
from backline_audio.metering.loudness import Levels

Lines = NDArray[np.complex128]

HOP_S = 2
MAX_HARMONICS, DRIFT_HARMONICS = 60, 10
DRIFTS_HZ = np.linspace(-0.3, 0.3, 61)
# Four cycles tell each harmonic from the next, and are short enough to fit between words.
CYCLES = 4
# Each harmonic's size and phase follow a polynomial through the window.
TERMS = 4
# How far the fundamental strays from a steady tone in a window, in radians.
WANDER = 0.1
MIN_FRAMES = 8
# A harmonic is taken as real once its power is this many times its fit's own uncertainty.
SIGNIFICANT = 12.0
TABLE = 2**15


def dehummed(blocks: Iterable[Samples], rate: int, channels: int, hz: float) -> Iterator[Samples]:
    """With no delay and no change of length. `hz` is the mains, to within a few tenths."""
    hop = HOP_S * rate
    framer, fade = Framer(2 * hop, hop, channels), np.hanning(2 * hop + 1)[:-1]
    overlap, owed = None, 0
    for block in chain(blocks, [None]):
        owed += 0 if block is None else len(block)
        for window in framer.finish() if block is None else framer.add(block):
            cleaned = fade * (window - [_hum(channel, rate, hz) for channel in window])
            if overlap is not None:
                ready = (overlap + cleaned[:, :hop]).T[:owed]
                owed -= len(ready)
                yield np.ascontiguousarray(ready, np.float32)
            overlap = cleaned[:, hop:]


def _hum(samples: Samples, rate: int, hz: float) -> Levels:
    size = round(CYCLES * rate / hz)
    frames = sliding_window_view(samples, size)[:: size // 2]
    # Digital silence, as beyond the file's ends, has no hum and says nothing of it.
    whole = np.count_nonzero(frames, axis=1) > 0.9 * size
    if whole.sum() < MIN_FRAMES:
        return np.zeros(len(samples))
    frames, starts = frames[whole], np.flatnonzero(whole) * (size // 2) / rate
    harmonics = min(MAX_HARMONICS, int(0.45 * rate / hz))
    windowed = frames * (np.hanning(size) * 4 / size)

    def lines_at(mains_hz: float, count: int) -> Lines:
        probes = _phasors(mains_hz * np.arange(size) / rate, count)
        # As pairs of reals, which halves the product's work.
        lines = (windowed @ probes.view(float)).view(complex)
        return np.asarray(lines * _phasors(mains_hz * starts, count))

    hz += _drift(lines_at(hz, DRIFT_HARMONICS), starts)
    seconds = len(samples) / rate
    terms = _fitted(lines_at(hz, harmonics), 2 * (starts + size / 2 / rate) / seconds - 1)
    cycles = np.fft.irfft(np.pad(terms, ((0, 0), (1, 0))), TABLE) * TABLE / 2
    places = np.rint(np.arange(len(samples)) * (hz * TABLE / rate)).astype(np.intp) % TABLE
    through = np.linspace(-1, 1, len(samples))
    hum = np.polynomial.polynomial.polyval(through, cycles[:, places], tensor=False)
    sounding = np.convolve(samples != 0, np.ones(5), "same") > 0
    return np.asarray(hum * sounding)


def _phasors(cycles: Levels, harmonics: int) -> Lines:
    """Adds an axis of harmonics. Powers of the first cost far less than an exponential each."""
    first = np.exp(-2j * np.pi * cycles)[..., np.newaxis]
    return np.repeat(first, harmonics, axis=-1).cumprod(axis=-1)


def _drift(lines: Lines, starts: Levels) -> float:
    weights = 1 / (np.abs(lines) ** 2 + np.percentile(np.abs(lines) ** 2, 20, axis=0) + 1e-30)
    sums = (weights * lines * _phasors(np.outer(DRIFTS_HZ, starts), lines.shape[1])).sum(axis=1)
    return float(DRIFTS_HZ[(np.abs(sums) ** 2 / weights.sum(axis=0)).sum(axis=1).argmax()])


def _fitted(lines: Lines, through: Levels) -> Lines:
    """A row for each term. A frame counts for less the more there is in it besides the hum."""
    from scipy.ndimage import uniform_filter

    basis = np.vander(through, TERMS, increasing=True)
    harmonics = np.arange(1, lines.shape[1] + 1)
    left, sizes = lines, np.zeros(len(harmonics))
    for _ in range(5):
        powers = uniform_filter(np.abs(left) ** 2, (1, 3)).clip(0)
        weights = 1 / (powers + np.percentile(powers, 5, axis=0) + 1e-30)
        normal = np.einsum("th,ti,tj->hij", weights, basis, basis)
        # Where speech hides the hum, the fit falls back on a steady one.
        stiffness = 1 / ((WANDER * harmonics * sizes) ** 2 + 1e-30)
        normal += stiffness[:, np.newaxis, np.newaxis] * np.diag(np.arange(TERMS) ** 2)
        terms = np.linalg.solve(normal, ((weights * lines).T @ basis)[..., np.newaxis])[..., 0].T
        left, sizes = lines - basis @ terms, np.abs(terms[0])
    return np.asarray(terms * (sizes**2 * weights.sum(axis=0) > SIGNIFICANT))
