"""Writes and measures a file while its audio is still being made, if its level is left alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from backline_audio.files import Encoding, Samples, open_writer
from backline_audio.files.encode import Sink
from backline_audio.files.source import BLOCK_FRAMES
from backline_audio.mastering.delivery import DeliveredFile
from backline_audio.metering.meter import Meter, Overs


class MeteredWriter:
    """A file written and metered block by block.

    It gives the file and the figures that `deliver` would. The encoding must be `predictable`.
    """

    delivery: DeliveredFile

    def __init__(self, destination: Path, encoding: Encoding, rate: int) -> None:
        self._destination = destination
        self._encoding = encoding
        self._rate = rate

    @contextmanager
    def writing(self) -> Iterator[Sink]:
        """Takes stereo blocks. Each use starts the file afresh, and sets `delivery` at its end."""
        encoding, meter, overs = self._encoding, Meter(self._rate, 2), Overs(self._rate)
        with open_writer(self._destination, rate=self._rate, channels=2, encoding=encoding) as file:

            def write(samples: Samples) -> None:
                file.write(samples)
                for start in range(0, len(samples), BLOCK_FRAMES):
                    block = samples[start : start + BLOCK_FRAMES]
                    meter.add(encoding.as_stored(block))
                    if file.clipped_samples:
                        overs.add(block)

            yield write
        self.delivery = DeliveredFile(meter.finish(), unclipped_peak_dbtp=overs.peak_dbtp)
