"""Harmonic and percussive sound told apart by median filters, after FitzGerald (2010)."""

import torch
from torch import Tensor
from torch.nn import functional

from backline_stems.networks.layout import Layout
from backline_stems.networks.separator import Separator
from backline_stems.orders import Checkpoint

WINDOW, HOP = 4096, 1024
# In frames (0.4 s) along time, and in bins (180 Hz) along frequency.
MEDIAN_SPAN = 17
LAYOUT = Layout(("harmonic",), 255 * HOP)


def load(checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> Separator:
    return Separator(LAYOUT, torch.float32, _harmonic)


def _harmonic(mix: Tensor) -> Tensor:
    window = torch.hann_window(WINDOW, device=mix.device)
    spectrum = torch.stft(mix.flatten(0, 1), WINDOW, HOP, window=window, return_complex=True)
    spectrum = torch.unflatten(spectrum, 0, (-1, 2))
    # One mask for both sides leaves the stereo image as it was.
    power = (spectrum.real.square() + spectrum.imag.square()).sum(1)
    sustained, sudden = _median(power), _median(power.mT).mT
    mask = sustained / (sustained + sudden).clamp(min=torch.finfo(power.dtype).tiny)
    harmonic = torch.istft((spectrum * mask[:, None]).flatten(0, 1), WINDOW, HOP, window=window)
    return harmonic.view(len(mix), 1, 2, -1)


def _median(power: Tensor) -> Tensor:
    """A running median along the last axis.

    Each round moves the largest value left to the end, for all positions at once. That is several
    times faster than `torch.median` over the windows.
    """
    half = MEDIAN_SPAN // 2
    padded = functional.pad(power, (half, half), "reflect").flatten(0, 1)
    medians = []
    # A few rows at a time stay in the processor's cache.
    for rows in torch.split(
        padded, max(1, 2**14 // padded.shape[1]) if power.is_cpu else len(padded)
    ):
        values = list(rows.unfold(1, power.shape[2], 1).unbind(1))
        for _ in range(half + 1):
            largest = values.pop()
            for index, value in enumerate(values):
                values[index], largest = value.minimum(largest), value.maximum(largest)
        medians.append(largest)
    return torch.cat(medians).view(power.shape)
