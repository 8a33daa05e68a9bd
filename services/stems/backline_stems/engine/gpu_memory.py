"""A GPU's memory, copied to and from without waiting for the GPU."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from backline_audio.files import Samples
from backline_stems.engine.memory import Array, Memory


class GpuMemory(Memory):
    library = torch

    def __init__(self, device: torch.device, batch: int) -> None:
        self._device = device
        # A chunk makes two blocks. With room for a batch, the next need not wait for the disk.
        self.backlog = 2 * batch + 2

    def upload(self, samples: Samples) -> Array:
        pinned = self._pinned(samples.shape)
        np.copyto(pinned.numpy(), samples)
        return pinned.to(self._device, non_blocking=True)

    def receive(self, tensor: Array) -> Array:
        return tensor

    def download(self, compute: Callable[[], Sequence[Array]]) -> Callable[[], Sequence[Samples]]:
        # Queued from here, so that it comes ahead of the next batch and not behind it.
        copies = [self._pinned(each.shape).copy_(each, non_blocking=True) for each in compute()]
        arrived = torch.get_device_module(self._device).Event()
        arrived.record()

        def wait() -> list[Samples]:
            arrived.synchronize()
            return [each.numpy() for each in copies]

        return wait

    def _pinned(self, shape: Sequence[int]) -> torch.Tensor:
        return torch.empty(shape, dtype=torch.float32, pin_memory=self._device.type == "cuda")
