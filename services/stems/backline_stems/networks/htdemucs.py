"""Hybrid Transformer Demucs, built by demucs from its published safetensors files."""

import inspect
import json
from fractions import Fraction
from typing import Any

import torch
from demucs.htdemucs import HTDemucs
from safetensors import safe_open

from backline_stems.networks.fast_htdemucs import FastHTDemucs
from backline_stems.networks.layout import Layout
from backline_stems.networks.separator import Separator, autocast
from backline_stems.orders import BadWeights, Checkpoint

CLASS_NAME = "demucs.htdemucs.HTDemucs"
# The design that FastHTDemucs computes, at any width. Any other runs on demucs's own forward pass.
FAST_DESIGN = {
    "cac": True,
    "depth": 4,
    "rewrite": True,
    "kernel_size": 8,
    "stride": 4,
    "norm_starts": 4,
    "dconv_mode": 3,
    "t_emb": "sin",
    "t_norm_in": True,
    "t_group_norm": False,
    "t_norm_first": True,
    "t_norm_out": True,
    "t_layer_scale": True,
    "t_gelu": True,
    "t_sin_random_shift": 0,
    "t_sparse_self_attn": False,
    "t_sparse_cross_attn": False,
}


def load(checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> Separator:
    """demucs's own loader imports and calls whatever class the file names, so it is not used."""
    (path,) = checkpoint.paths
    with safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
        state = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    if metadata.get("klass") != CLASS_NAME:
        raise BadWeights(f"{path} does not hold an HTDemucs. Replace or remove it.")
    signature = inspect.signature(HTDemucs)
    listed, named = (json.loads(metadata[key], object_hook=_fraction) for key in ("args", "kwargs"))
    # Published files record options that demucs has since dropped.
    design = signature.bind(
        *listed, **{k: v for k, v in named.items() if k in signature.parameters}
    )
    design.apply_defaults()
    model = HTDemucs(**design.arguments)
    model.load_state_dict(state, strict=True)
    model.to(device).eval().requires_grad_(False)
    chunk = int(model.segment * model.samplerate)
    layout = Layout(tuple(model.sources), chunk, model.samplerate, centred=True)
    if _has_fast_design(design.arguments):
        return Separator(layout, dtype, FastHTDemucs(model, layout.chunk, dtype))
    return Separator(layout, dtype, autocast(model, dtype))


def _has_fast_design(options: dict[str, Any]) -> bool:
    return (
        all(options[name] == value for name, value in FAST_DESIGN.items())
        and all(options[name] for name in ("bottom_channels", "freq_emb", "t_layers"))
        and options["nfft"] >= 2048
        and not options["multi_freqs"]
    )


def _fraction(value: dict[str, Any]) -> object:
    is_fraction = value.get("_type") == "fraction"
    return Fraction(value["numerator"], value["denominator"]) if is_fraction else value
