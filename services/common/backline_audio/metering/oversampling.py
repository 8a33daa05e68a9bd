"""The height of the waveform between its samples."""

import numpy as np

from backline_audio.files import Samples

# The resampler gives nothing until it has had a filter's length of input.
MIN_FRAMES = 64


class Oversampler:
    """Turns consecutive blocks into the level of the loudest channel, at a higher rate.

    It uses FFmpeg's resampler, so that true peaks agree with the meter most people check with.
    """

    def __init__(self, rate: int, high_rate: int, channels: int) -> None:
        # PyAV is slow to import, which the worker's start cannot spare.
        import av

        from backline_audio.files.resampler import Resampler

        self._rate = rate
        self._frames = 0
        self._make_frame = av.AudioFrame.from_ndarray
        self._resamplers = [Resampler("flt", "mono", high_rate) for _ in range(channels)]

    def levels(self, block: Samples) -> Samples:
        self._frames += len(block)
        return self._resample(block)

    def finish(self) -> Samples:
        """The levels still inside the filter."""
        if self._frames >= MIN_FRAMES:
            return self._resample(None)
        silence = np.zeros((MIN_FRAMES, len(self._resamplers)), np.float32)
        return np.concatenate([self._resample(silence), self._resample(None)])

    def _resample(self, block: Samples | None) -> Samples:
        loudest = np.zeros(0, np.float32)
        for channel, resampler in enumerate(self._resamplers):
            frame = None
            if block is not None:
                plane = np.ascontiguousarray(block[np.newaxis, :, channel])
                frame = self._make_frame(plane, format="flt", layout="mono")
                frame.rate = self._rate
            pieces = [piece.to_ndarray()[0] for piece in resampler.resample(frame)]
            levels = np.concatenate([loudest[:0], *pieces])
            np.abs(levels, out=levels)
            loudest = np.maximum(loudest, levels, out=levels) if channel else levels
        return loudest
