"""Overlapping windows over a stream of blocks."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from backline_audio.files import Samples


class Framer:
    """Cuts a stream of blocks into overlapping windows.

    Window n is centred on frame n * hop. Windows are shaped (count, channels, size).
    """

    def __init__(self, size: int, hop: int, channels: int = 1) -> None:
        self._size = size
        self._hop = hop
        self._waiting = np.zeros((channels, size // 2), np.float32)

    def add(self, block: Samples) -> Samples:
        """The windows that this block completes."""
        planar = np.concatenate([self._waiting, block.T], axis=1)
        count = max(0, (planar.shape[1] - self._size) // self._hop + 1)
        self._waiting = planar[:, count * self._hop :]
        if not count:
            return np.zeros((0, len(planar), self._size), np.float32)
        return sliding_window_view(planar, self._size, axis=1)[:, :: self._hop].swapaxes(0, 1)

    def finish(self) -> Samples:
        """The remaining windows, up to the first that is centred at or past the end."""
        padding = self._size - self._size // 2 + self._hop - 1
        return self.add(np.zeros((padding, len(self._waiting)), np.float32))
