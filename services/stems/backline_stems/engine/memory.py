"""Where stems lie on their way from the network to the files: in main memory, or on a GPU."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from backline_audio.files import Samples

# A numpy array or a torch tensor. Only what the two have in common is used.
Array = Any


class Memory:
    """Main memory. The others override all of it."""

    library: ModuleType = np
    # Blocks that may wait for each file's thread.
    backlog = 4

    def upload(self, samples: Samples) -> Array:
        return samples

    def receive(self, tensor: Array) -> Array:
        """A network's output."""
        return tensor.cpu().numpy()

    def download(self, compute: Callable[[], Sequence[Array]]) -> Callable[[], Sequence[Samples]]:
        """A call, for another thread to make, that gives what `compute` does in main memory."""
        return compute


MAIN_MEMORY = Memory()
