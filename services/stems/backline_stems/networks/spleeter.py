"""Deezer's two-stem Spleeter: a U-Net for each stem, on the magnitudes below 11 kHz."""

import torch
from torch import Tensor
from torch.nn import functional

from backline_stems.networks.layout import Layout
from backline_stems.networks.separator import Separator
from backline_stems.networks.tensor_bundle import read_bundle
from backline_stems.orders import Checkpoint

WINDOW, HOP, BINS, FRAMES = 4096, 1024, 1024, 512
DEPTH = 6
NORM_EPSILON = 1e-3
# The mask of these highest bins is carried on upward, where Spleeter itself gives silence.
TOP_BINS = 256
LAYOUT = Layout(("vocals",), (FRAMES - 1) * HOP)


def load(checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> Separator:
    bundle = read_bundle(*checkpoint.paths)
    tensors = {name: torch.from_numpy(array).to(device) for name, array in bundle.items()}
    vocals, accompaniment = (_UNet(tensors, number, dtype) for number in range(2))
    window = torch.hann_window(WINDOW, device=device)

    def forward(mix: Tensor) -> Tensor:
        spectrum = torch.stft(mix.flatten(0, 1), WINDOW, HOP, window=window, return_complex=True)
        spectrum = torch.unflatten(spectrum.mT, 0, (-1, 2))
        magnitude = spectrum[..., :BINS].abs().to(dtype, memory_format=torch.channels_last)
        ours, theirs = vocals(magnitude).square(), accompaniment(magnitude).square()
        mask = ours / (ours + theirs).clamp(min=1e-10)
        spectrum[..., :BINS] *= mask
        spectrum[..., BINS:] *= mask[..., -TOP_BINS:].mean(-1, keepdim=True)
        sung = torch.istft(spectrum.flatten(0, 1).mT, WINDOW, HOP, window=window)
        return sung.view(len(mix), 1, 2, -1)

    return Separator(LAYOUT, dtype, forward)


class _UNet:
    """The checkpoint numbers the layers of each kind straight through both networks."""

    def __init__(self, tensors: dict[str, Tensor], number: int, dtype: torch.dtype) -> None:
        def read(kind: str, index: int, *fields: str) -> list[Tensor]:
            layer = f"{kind}_{index}" if index else kind
            return [tensors[f"{layer}/{field}"] for field in fields]

        def convolution(kind: str, index: int) -> tuple[Tensor, Tensor]:
            kernel, bias = read(kind, index, "kernel", "bias")
            kernel = kernel.permute(3, 2, 0, 1).to(dtype)
            return kernel.contiguous(memory_format=torch.channels_last), bias.to(dtype)

        def norm(index: int) -> tuple[Tensor, Tensor]:
            gain, shift, mean, variance = read(
                "batch_normalization", index, "gamma", "beta", "moving_mean", "moving_variance"
            )
            gain = gain / (variance + NORM_EPSILON).sqrt()
            return gain[:, None, None].to(dtype), (shift - mean * gain)[:, None, None].to(dtype)

        first, first_norm = number * (DEPTH + 1), number * 2 * DEPTH
        self._down = [convolution("conv2d", first + step) for step in range(DEPTH)]
        self._last = convolution("conv2d", first + DEPTH)
        self._up = [convolution("conv2d_transpose", number * DEPTH + step) for step in range(DEPTH)]
        self._norms = [norm(first_norm + step) for step in range(2 * DEPTH)]

    def __call__(self, magnitude: Tensor) -> Tensor:
        signal, skips = magnitude, []
        for layer, (gain, shift) in zip(self._down, self._norms[:DEPTH], strict=True):
            # TensorFlow's "same" padding is one before and two after.
            skips.append(functional.conv2d(functional.pad(signal, (1, 2, 1, 2)), *layer, stride=2))
            signal = functional.leaky_relu(torch.addcmul(shift, skips[-1], gain), 0.2)
        signal = skips.pop()
        for layer, (gain, shift) in zip(self._up, self._norms[DEPTH:], strict=True):
            signal = functional.conv_transpose2d(signal, *layer, stride=2)[..., 1:-2, 1:-2]
            signal = torch.addcmul(shift, signal.relu(), gain)
            if skips:
                signal = torch.cat([skips.pop(), signal], 1)
        return functional.conv2d(signal, *self._last, padding=3, dilation=2).float().sigmoid()
