"""Picks a network's loader, and imports only that family's library."""

from importlib import import_module

import torch

from backline_stems.networks.separator import Separator
from backline_stems.orders import Checkpoint

MODULES = {
    "htdemucs": "htdemucs",
    "bs_roformer": "pymss",
    "mel_band_roformer": "pymss",
    "mdx23c": "pymss",
    "scnet": "pymss",
    "spleeter": "spleeter",
    "hpss": "hpss",
}


def load_separator(checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> Separator:
    module = import_module(f"{__package__}.{MODULES[checkpoint.architecture]}")
    separator: Separator = module.load(checkpoint, device, dtype)
    return separator
