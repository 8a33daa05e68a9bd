"""Takes the noise out of speech with DeepFilterNet2, as a stream."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from backline_audio.files import Samples
from backline_audio.metering.framing import Framer
from backline_audio.models import store
from backline_audio.models.catalog import SPEECH
from backline_audio.models.deep_filter import (
    BANDS,
    HIDDEN,
    HISTORY,
    LOW_BINS,
    RECURRENT_LAYERS,
    TAPS,
)

# The model was trained on these, with a power-complementary window.
RATE, HOP = 48_000, 480
WINDOW = np.sin(np.pi / 2 * np.sin(np.pi * (np.arange(2 * HOP) + 0.5) / (2 * HOP)) ** 2)
BAND_BINS = [2] * 13 + [5, 5, 7, 7, 8, 10, 12, 13, 15, 18, 20, 24, 28, 31, 37, 42, 50, 56, 67]
FORGETTING = 0.99
SNR_RANGE_DB = (-15, 35)
# The network sees two frames ahead, and its filter reaches two further.
AHEAD = 2
# The model alters even clean speech a little, so it is faded out where it hears no noise.
CLEAN_SNR_DB = (20, 30)
# What is left of the noise. Dead silence between words sounds like a fault.
RESIDUE = 10 ** (-40 / 20)
# A second at a time stays in the processor's cache.
STRETCH = RATE


def denoised(blocks: Iterable[Samples], rate: int, channels: int, gain: float) -> Iterator[Samples]:
    """With no delay and no change of length or level. The model hears it through `gain`."""
    owed = 0

    def counted() -> Iterator[Samples]:
        nonlocal owed
        for block in blocks:
            owed += len(block)
            yield block * np.float32(gain)
        yield np.zeros((rate // 5, channels), np.float32)

    cleaned = _filtered(_resampled(counted(), rate, RATE, channels), channels)
    for block in _resampled(cleaned, RATE, rate, channels):
        kept = block[:owed]
        owed -= len(kept)
        yield kept / np.float32(gain)


def _resampled(blocks: Iterable[Samples], old: int, new: int, channels: int) -> Iterator[Samples]:
    if old == new:
        yield from blocks
        return
    resampler = soxr.ResampleStream(old, new, channels)
    for block in blocks:
        yield resampler.resample_chunk(np.ascontiguousarray(block))
    yield resampler.resample_chunk(np.zeros((0, channels), np.float32), last=True)


def _filtered(blocks: Iterable[Samples], channels: int) -> Iterator[Samples]:
    from scipy.fft import irfft, rfft

    framer, window = Framer(2 * HOP, HOP, channels), WINDOW.astype(np.float32)
    networks = [_Network() for _ in range(channels)]
    overlap, delay = np.zeros((1, channels, HOP), np.float32), (2 * AHEAD + 1) * HOP
    pieces = (np.split(block, range(STRETCH, len(block), STRETCH)) for block in blocks)
    for windows in filter(len, map(framer.add, chain.from_iterable(pieces))):
        spectra = rfft(windows * window, norm="forward")
        cleaned = np.stack([each.clean(spectra[:, at]) for at, each in enumerate(networks)], axis=1)
        heads, tails = np.split(irfft(cleaned, norm="forward") * window, 2, axis=2)
        heads += np.concatenate([overlap, tails[:-1]])
        overlap = tails[-1:]
        block = heads.swapaxes(1, 2).reshape(-1, channels)
        yield block[delay:]
        delay = max(0, delay - len(block))


class _Network:
    """One channel's state. What comes out is 2 * AHEAD frames behind what goes in."""

    def __init__(self) -> None:
        self._session = store.session(SPEECH)
        self._state = np.zeros((RECURRENT_LAYERS, 1, HIDDEN), np.float32)
        self._means: Any = FORGETTING * np.concatenate(
            [np.linspace(-60, -90, BANDS), np.linspace(1e-3, 1e-4, LOW_BINS)]
        ).reshape(1, -1)
        self._earlier: dict[str, Samples] = {}

    def clean(self, spectra: Samples) -> Samples:
        count = len(spectra)
        bands, bins = self._features(spectra)
        bins = self._after("bins", bins, HISTORY)
        given = {
            "bands": self._after("bands", bands, HISTORY)[np.newaxis, np.newaxis],
            "bins": np.stack([bins.real, bins.imag])[np.newaxis],
            "state": self._state,
        }
        gains, taps, snr, self._state = self._session.run(None, given)
        noisy = self._after("noisy", spectra, 2 * AHEAD)
        masked = noisy[AHEAD:-AHEAD] * np.repeat(gains, BAND_BINS, axis=1)
        masked = self._after("masked", masked, TAPS - 1)
        cleaned = masked[AHEAD:-AHEAD].copy()
        around = sliding_window_view(masked[:, :LOW_BINS], TAPS, axis=0)
        taps = self._after("taps", taps, AHEAD)[:count].view(np.complex64)
        cleaned[:, :LOW_BINS] = (around * taps).sum(axis=2)
        snr_db = np.interp(self._after("snr", snr, AHEAD)[:count], (0, 1), SNR_RANGE_DB)
        dry = np.interp(snr_db, CLEAN_SNR_DB, (RESIDUE, 1)).astype(np.float32)
        return np.asarray(cleaned + dry * (noisy[:count] - cleaned))

    def _features(self, spectra: Samples) -> tuple[Samples, Samples]:
        """Levels in bands, and the low bins, each against its own last second or so."""
        from scipy.signal import lfilter

        sizes = np.abs(spectra)
        powers = np.add.reduceat(sizes**2, np.cumsum([0, *BAND_BINS[:-1]]), axis=1) / BAND_BINS
        levels = 10 * np.log10(powers + 1e-10)
        both = np.hstack([levels, sizes[:, :LOW_BINS]])
        means, self._means = lfilter([1 - FORGETTING], [1, -FORGETTING], both, 0, self._means)
        bins = spectra[:, :LOW_BINS] / np.sqrt(means[:, BANDS:] + 1e-14)
        return ((levels - means[:, :BANDS]) / 40).astype(np.float32), bins.astype(np.complex64)

    def _after(self, name: str, rows: Samples, count: int) -> Samples:
        """The rows, after the last `count` that were given under this name."""
        earlier = self._earlier.get(name, np.zeros((count, *rows.shape[1:]), rows.dtype))
        joined = np.concatenate([earlier, rows])
        self._earlier[name] = joined[-count:]
        return joined
