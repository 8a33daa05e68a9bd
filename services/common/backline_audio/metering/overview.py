"""A file at a glance: its length, its loudness and the shape of its waveform."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from backline_audio.files import AudioReader
from backline_audio.metering.loudness import HOPS_PER_SECOND, KWeighting, Rows, integrated_lufs
from backline_audio.metering.progress import Progress, reported_blocks

COLUMNS = 1200
MAX_STEP_FRAMES = 4096


@dataclass(frozen=True)
class Overview:
    seconds: float
    channels: int
    lufs: float | None
    peak: float
    # The largest sample in each column, where `peak` is 255.
    peaks: bytes


def overview_of(path: Path, progress: Progress | None = None) -> Overview:
    with AudioReader(path) as reader:
        weighting = KWeighting(reader.rate, reader.channels, reader.info.speakers)
        hops = Rows(reader.rate // HOPS_PER_SECOND)
        # Several steps to a column, since a lossy file's stated length is only a guess.
        step = (reader.info.frames or reader.rate * 60) // (8 * COLUMNS)
        steps = Rows(min(max(step, 1), MAX_STEP_FRAMES) * reader.channels)
        hop_powers, step_peaks, frames = [], [], 0
        for block in reported_blocks(reader, progress, "Reading"):
            frames += len(block)
            hop_powers.append(hops.add(weighting.power(block)).mean(axis=1))
            step_peaks.append(steps.add(np.abs(block).ravel()).max(axis=1))
    if len(steps.unfinished):
        step_peaks.append(steps.unfinished.max(keepdims=True))
    levels = np.concatenate(step_peaks)
    starts = np.linspace(0, len(levels), min(COLUMNS, len(levels)), endpoint=False).astype(int)
    columns, peak = np.maximum.reduceat(levels, starts), float(levels.max())
    return Overview(
        seconds=frames / reader.rate,
        channels=reader.channels,
        lufs=integrated_lufs(np.concatenate(hop_powers)),
        peak=peak,
        peaks=np.rint(columns / (peak or 1) * 255).astype(np.uint8).tobytes(),
    )
