"""RoFormers, SCNet and MDX23C, built by pymss-core from a YAML config and a checkpoint."""

import inspect
import pickle
from pathlib import Path
from typing import Any

import torch
import yaml
from pymss_core import to_attrdict, unwrap_state_dict
from pymss_core.modules.bs_roformer import BSRoformer, MelBandRoformer
from pymss_core.modules.bs_roformer.common import RotaryEmbedding
from pymss_core.modules.mdx23c_tfc_tdf_v3 import TFC_TDF_net
from pymss_core.modules.scnet import SCNet
from torch import Tensor, nn
from torch.nn import functional

from backline_stems.networks.layout import Layout
from backline_stems.networks.separator import Separator, autocast
from backline_stems.orders import BadWeights, Checkpoint


class _ConfigLoader(yaml.SafeLoader):
    """Plain data, plus the tuples that published configs use."""

    def construct_tuple(self, node: Any) -> tuple[Any, ...]:
        return tuple(self.construct_sequence(node))


_ConfigLoader.add_constructor("tag:yaml.org,2002:python/tuple", _ConfigLoader.construct_tuple)


class _ExactRotations(dict[Any, tuple[Tensor, Tensor]]):
    """Stands in for pymss-core's cache of rotary tables, and never misses.

    The library works out the angles in the precision of the products. In 16 bits, those of late
    frames are wrong by whole radians.
    """

    def __init__(self, frequencies: Tensor) -> None:
        self._frequencies = frequencies

    def get(self, key: Any, default: object = None, /) -> tuple[Tensor, Tensor]:
        if key not in self:
            length, _, _, dtype = key
            positions = torch.arange(length, device=self._frequencies.device)
            angles = (positions[:, None] * self._frequencies)[None, :, None]
            self[key] = angles.cos().to(dtype), angles.sin().to(dtype)
        return self[key]


def read_config(path: Path) -> Any:
    return to_attrdict(yaml.load(path.read_bytes(), _ConfigLoader))


def layout_of(config: Any) -> Layout:
    """As the publishers infer: the `inference` section wins over the settings of training."""
    target = config.training.get("target_instrument")
    outputs = tuple(name.lower() for name in ([target] if target else config.training.instruments))
    inference = config.get("inference") or {}
    return Layout(
        outputs,
        inference.get("chunk_size") or config.audio.chunk_size,
        config.audio.sample_rate,
        mirrored=True,
        overlap=1 - 1 / inference.get("num_overlap", 1),
        normalized=inference.get("normalize") is True,
    )


def load(checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> Separator:
    config_path, weights_path = checkpoint.paths
    config = read_config(config_path)
    model = _build(checkpoint.architecture, config)
    model.load_state_dict(_tensors(weights_path), strict=True)
    model.to(device).eval()
    layout = layout_of(config)
    for module in model.modules():
        if isinstance(module, RotaryEmbedding):
            module._pymss_cos_sin_cache = _ExactRotations(module.freqs)
    # The last layers' 16-bit output would go straight into an inverse FFT, which needs floats.
    if isinstance(model, SCNet):
        model.decoder[-1].register_forward_hook(_as_float)
    if isinstance(model, TFC_TDF_net):
        model.final_conv.register_forward_hook(_as_float)
        # In bf16 it comes only within 21 dB of fp32, where the others are within 37.
        dtype = torch.float32 if dtype is torch.bfloat16 else dtype
    channels = 2 if getattr(model, "stereo", True) else 1

    def forward(mix: Tensor) -> Tensor:
        # A mono network takes each side alone.
        stems = model(mix.reshape(-1, channels, layout.chunk))
        # One-stem networks give no stem axis, and some round the length down to whole hops.
        stems = stems.reshape(len(mix), 2 // channels, len(layout.outputs), channels, -1)
        stems = stems.transpose(1, 2).flatten(2, 3)
        return functional.pad(stems, (0, layout.chunk - stems.shape[-1]))

    return Separator(layout, dtype, autocast(forward, dtype))


def _build(architecture: str, config: Any) -> nn.Module:
    """Where pymss-core's defaults differ from those of the code that trained the weights, the
    latter are restored."""
    model: nn.Module
    if architecture == "mdx23c":
        model = TFC_TDF_net(config)
    elif architecture == "scnet":
        model = SCNet(**config.model)
    elif architecture == "bs_roformer":
        # Left off, the weights load and the output is subtly wrong.
        model = BSRoformer(**{"zero_dc": True} | config.model)
    else:
        # Left alone, the mask network is built one layer short.
        default_depth = (
            inspect.signature(MelBandRoformer).parameters["mask_estimator_depth"].default
        )
        depth = config.model.get("mask_estimator_depth", default_depth)
        model = MelBandRoformer(**{"mlp_hidden_layers": depth} | config.model)
    return model


def _tensors(path: Path) -> Any:
    try:
        return unwrap_state_dict(torch.load(path, "cpu", weights_only=True))
    except pickle.UnpicklingError as error:
        raise BadWeights(
            f"{path} is damaged or holds more than tensors, so it was not loaded. "
            "Replace or remove it."
        ) from error


def _as_float(_module: nn.Module, _inputs: object, output: Tensor) -> Tensor:
    return output.float()
