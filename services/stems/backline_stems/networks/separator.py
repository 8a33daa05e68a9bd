"""What the engine needs of any network."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from backline_stems.networks.layout import Layout

Forward = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Separator:
    layout: Layout
    # The precision of its products. Audio goes in and out as float32.
    dtype: torch.dtype
    # From (batch, 2, chunk) to (batch, outputs, 2, chunk).
    forward: Forward


def autocast(forward: Forward, dtype: torch.dtype) -> Forward:
    def run(mix: Tensor) -> Tensor:
        with torch.autocast(mix.device.type, dtype):
            return forward(mix).float()

    return forward if dtype is torch.float32 else run
