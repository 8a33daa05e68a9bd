"""A recording reduced to its peak and power in cells of about a third of a millisecond.

That is all that the limiter looks at, so a gain can be tried without reading the audio again.
"""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from backline_audio.files import Samples
from backline_audio.metering.loudness import KWeighting, Levels, Rows
from backline_audio.metering.oversampling import Oversampler

CELLS_PER_SECOND = 3000
# Finer than a meter's, so that no meter finds a peak that the limiter missed.
OVERSAMPLING = 8
VALUE_BYTES = 4


class Series:
    """One value for each cell, on disk so that memory does not grow with the recording."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.cells = 0

    def extend(self, values: NDArray[np.floating]) -> None:
        self._file.seek(self.cells * VALUE_BYTES)
        self._file.write(values.astype(np.float32).tobytes())
        self.cells += len(values)

    def read(self, first: int, end: int) -> Levels:
        """Cells outside the recording read as zero."""
        values = np.zeros(end - first)
        start = max(first, 0)
        self._file.seek(start * VALUE_BYTES)
        stored = np.frombuffer(self._file.read(max(0, end - start) * VALUE_BYTES), np.float32)
        values[start - first :][: len(stored)] = stored
        return values


class Envelope:
    def __init__(self, rate: int, peaks: Series, powers: Series) -> None:
        self.rate = rate
        self.cell_frames = max(1, round(rate / CELLS_PER_SECOND))
        self.peaks = peaks  # true peak of the loudest channel
        self.powers = powers  # mean K-weighted power

    def cells_in(self, seconds: float) -> int:
        return max(1, round(seconds * self.rate / self.cell_frames))

    def trace(self, blocks: Iterable[Samples], channels: int, speakers: int | None = None) -> None:
        weighting = KWeighting(self.rate, channels, speakers)
        oversampler = Oversampler(self.rate, self.rate * OVERSAMPLING, channels)
        power_cells, peak_cells = Rows(self.cell_frames), Rows(self.cell_frames * OVERSAMPLING)
        for block in blocks:
            self.powers.extend(power_cells.add(weighting.power(block)).mean(axis=1))
            self.peaks.extend(peak_cells.add(oversampler.levels(block)).max(axis=1))
        self.peaks.extend(peak_cells.add(oversampler.finish()).max(axis=1))
        self.peaks.extend(peak_cells.unfinished.max(initial=0, keepdims=True))


@contextmanager
def empty_outline(rate: int, folder: Path) -> Iterator[Envelope]:
    with tempfile.TemporaryFile(dir=folder) as peaks, tempfile.TemporaryFile(dir=folder) as powers:
        yield Envelope(rate, Series(peaks), Series(powers))
