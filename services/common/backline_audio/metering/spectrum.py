"""Power in each third of an octave, and how two channels relate there."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from backline_audio.files import AudioReader, Samples
from backline_audio.metering.framing import Framer
from backline_audio.metering.loudness import HOPS_PER_SECOND, Levels
from backline_audio.metering.meter import Measurement, Meter
from backline_audio.metering.progress import Progress, reported_blocks

THIRDS_HZ = 1000 * 2 ** (np.arange(-17, 14) / 3)
EDGES_HZ = 1000 * 2 ** ((np.arange(-17, 15) - 0.5) / 3)
# The thirds of each named band.
BANDS = {
    "sub": slice(0, 5),
    "bass": slice(5, 11),
    "low_mid": slice(11, 15),
    "mid": slice(15, 21),
    "high_mid": slice(21, 24),
    "high": slice(24, 27),
    "air": slice(27, 31),
}
EMPTY_POWER = 1e-12


@dataclass(frozen=True, eq=False)
class Spectrum:
    channel_powers: Levels  # the mean square of each channel in each third
    shared_powers: Levels  # the mean product of the first and last channels in each third
    means: Levels  # each channel's DC
    # For each 100 ms, if it was asked for: the power in each third, then the side signal's in all.
    timeline: NDArray[np.float32]

    @property
    def powers(self) -> Levels:
        return np.asarray(self.channel_powers.mean(axis=0))


class SpectrumMeter:
    def __init__(self, rate: int, channels: int, *, keep_timeline: bool = False) -> None:
        self._hop = rate // HOPS_PER_SECOND
        size = 2 * self._hop
        self._framer = Framer(size, self._hop, channels)
        # Its square adds up to one across the overlap, so a hit counts the same wherever it falls.
        window = np.sin(np.pi / 2 * np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2)
        self._window = (window * 2 / size).astype(np.float32)
        self._edges = np.searchsorted(np.fft.rfftfreq(size, 1 / rate), EDGES_HZ)
        self._channel_powers = np.zeros((channels, len(THIRDS_HZ)))
        self._shared_powers = np.zeros(len(THIRDS_HZ))
        self._sums = np.zeros(channels)
        self._frames = 0
        self._keep_timeline = keep_timeline
        self._timeline = [np.zeros((0, len(THIRDS_HZ) + 1), np.float32)]

    def add(self, block: Samples) -> None:
        self._frames += len(block)
        self._sums += [channel.sum(dtype=np.float64) for channel in block.T]
        self._add_windows(self._framer.add(block))

    def finish(self) -> Spectrum:
        self._add_windows(self._framer.finish())
        frames = max(self._frames, 1)
        return Spectrum(
            self._channel_powers * self._hop / frames,
            self._shared_powers * self._hop / frames,
            self._sums / frames,
            np.concatenate(self._timeline),
        )

    def _add_windows(self, windows: Samples) -> None:
        # scipy is slow to import, which the worker's start cannot spare.
        from scipy.fft import rfft

        bins = rfft(windows * self._window)
        powers = self._by_third(bins.real**2 + bins.imag**2)
        shared = self._by_third((bins[:, 0] * bins[:, -1].conj()).real)
        self._channel_powers += powers.sum(axis=0)
        self._shared_powers += shared.sum(axis=0)
        if self._keep_timeline:
            mean = powers.mean(axis=1)
            side = (mean - shared).sum(axis=1, keepdims=True) / 2
            self._timeline.append(np.hstack([mean, side]).astype(np.float32))

    def _by_third(self, values: NDArray[np.floating]) -> Levels:
        spans = zip(self._edges[:-1], self._edges[1:], strict=True)
        sums = [values[..., low:high].sum(axis=-1) for low, high in spans]
        return np.stack(sums, axis=-1).astype(np.float64)


def survey(
    path: Path,
    progress: Progress | None = None,
    *,
    keep_timeline: bool = False,
    listener: Callable[[Samples], None] | None = None,
) -> tuple[Measurement, Spectrum]:
    """Loudness and spectrum in one pass, which a `listener` may share."""
    with AudioReader(path) as reader:
        meter = Meter(reader.rate, reader.channels, reader.info.speakers)
        spectrum = SpectrumMeter(reader.rate, reader.channels, keep_timeline=keep_timeline)
        for block in reported_blocks(reader, progress, "Measuring"):
            meter.add(block)
            spectrum.add(block)
            if listener:
                listener(block)
        return meter.finish(), spectrum.finish()


def band_levels(third_powers: Levels) -> dict[str, float]:
    """Decibels in each named band that is not empty."""
    powers = {name: third_powers[thirds].sum() for name, thirds in BANDS.items()}
    return {name: float(10 * np.log10(p)) for name, p in powers.items() if p > EMPTY_POWER}
