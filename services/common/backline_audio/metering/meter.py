"""Measures loudness and peaks in one pass."""

import math
from array import array
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from backline_audio.files import AudioReader, Samples
from backline_audio.metering.loudness import (
    HOPS_PER_SECOND,
    KWeighting,
    Levels,
    Rows,
    integrated_lufs,
)
from backline_audio.metering.oversampling import MIN_FRAMES, Oversampler
from backline_audio.metering.progress import Progress, reported_blocks

TRUE_PEAK_RATE = 192_000
# Just above the smallest step of 16-bit audio, so that dither alone is still silence.
SILENCE_DBFS = -90.0
FULL_SCALE = 1 - 2**-15


@dataclass(frozen=True)
class Measurement:
    rate: int
    channels: int
    frames: int
    lufs: float | None  # None under 400 ms, or when all of it is below -70 LUFS
    true_peak_dbtp: float | None  # both peaks are None when every sample is zero
    sample_peak_dbfs: float | None
    clipped_samples: int  # at or over full scale
    hop_powers: Levels = field(compare=False, repr=False)  # K-weighted, for each 100 ms
    channel_peaks_dbfs: tuple[float | None, ...] = ()  # only for more than two channels

    @property
    def seconds(self) -> float:
        return self.frames / self.rate

    @property
    def silent(self) -> bool:
        return self.sample_peak_dbfs is None or self.sample_peak_dbfs < SILENCE_DBFS


class Meter:
    """Takes consecutive blocks of any size, and keeps only ten numbers for each second."""

    def __init__(self, rate: int, channels: int, speakers: int | None = None) -> None:
        self._rate = rate
        self._channels = channels
        self._weighting = KWeighting(rate, channels, speakers)
        self._hops = Rows(rate // HOPS_PER_SECOND)
        self._hop_powers = array("d")
        self._oversampler = Oversampler(rate, max(rate, TRUE_PEAK_RATE), channels)
        self._frames = self._clipped_samples = 0
        self._sample_peak = self._true_peak = 0.0
        self._channel_peaks = np.zeros(channels if channels > 2 else 0)

    def add(self, block: Samples) -> None:
        if not len(block):
            return
        self._frames += len(block)
        self._hop_powers.extend(self._hops.add(self._weighting.power(block)).mean(axis=1))
        levels = np.abs(block)
        self._sample_peak = max(self._sample_peak, float(levels.max()))
        if self._channel_peaks.size:
            self._channel_peaks = np.maximum(self._channel_peaks, levels.max(axis=0))
        self._clipped_samples += int(np.count_nonzero(levels >= FULL_SCALE))
        self._true_peak = float(self._oversampler.levels(block).max(initial=self._true_peak))

    def finish(self) -> Measurement:
        last_peak = float(self._oversampler.finish().max(initial=0))
        hop_powers = np.array(self._hop_powers)
        return Measurement(
            rate=self._rate,
            channels=self._channels,
            frames=self._frames,
            lufs=integrated_lufs(hop_powers),
            true_peak_dbtp=_decibels(max(self._true_peak, last_peak, self._sample_peak)),
            sample_peak_dbfs=_decibels(self._sample_peak),
            clipped_samples=self._clipped_samples,
            hop_powers=hop_powers,
            channel_peaks_dbfs=tuple(map(_decibels, self._channel_peaks)),
        )


class Overs:
    """The true peak of audio on its way to being clipped, which the file will no longer show."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._peak = 0.0

    def add(self, block: Samples) -> None:
        if (highest := float(np.abs(block).max(initial=0))) > 1:
            high_rate = max(self._rate, TRUE_PEAK_RATE)
            levels = Oversampler(self._rate, high_rate, block.shape[1]).levels(block)
            # The filter rings where the block begins.
            settled = levels[MIN_FRAMES * high_rate // self._rate :]
            self._peak = float(settled.max(initial=max(self._peak, highest)))

    @property
    def peak_dbtp(self) -> float | None:
        """None if no sample was over full scale."""
        return _decibels(self._peak)


def measure(path: Path, progress: Progress | None = None) -> Measurement:
    with AudioReader(path) as reader:
        meter = Meter(reader.rate, reader.channels, reader.info.speakers)
        for block in reported_blocks(reader, progress, "Measuring"):
            meter.add(block)
        return meter.finish()


def _decibels(amplitude: float) -> float | None:
    return 20 * math.log10(amplitude) if amplitude else None
