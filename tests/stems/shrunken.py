"""Each published architecture with random weights, in the published files' formats."""

import json
from fractions import Fraction

import torch
import yaml
from demucs.htdemucs import HTDemucs
from pymss_core import get_model_from_config
from safetensors.torch import save_file

from backline_stems import modes
from backline_stems.orders import Checkpoint
from backline_stems.weights import sha256_of

FOUR = ["drums", "bass", "other", "vocals"]
# The options in which the published HTDemucs differs from the class's defaults.
FULL_HTDEMUCS = {"dconv_mode": 3, "bottom_channels": 512, "segment": Fraction(39, 5)}
SMALL_HTDEMUCS = FULL_HTDEMUCS | {
    "channels": 8,
    "bottom_channels": 32,
    "t_heads": 2,
    "t_layers": 2,
    "segment": Fraction(3, 5),
}
_ROFORMER = {
    "dim": 8,
    "depth": 1,
    "heads": 2,
    "dim_head": 4,
    "stereo": True,
    "time_transformer_depth": 1,
    "freq_transformer_depth": 1,
    "mask_estimator_depth": 2,
}
_BANDS = _ROFORMER | {"freqs_per_bands": (25, 200, 800)}
_MDX23C = {
    "norm": "InstanceNorm",
    "act": "gelu",
    "num_subbands": 4,
    "num_scales": 1,
    "scale": [2, 2],
    "num_blocks_per_scale": 1,
    "num_channels": 4,
    "growth": 4,
    "bottleneck_factor": 4,
}
# Each network's model section, its instruments, and its target.
CONFIGS = {
    modes.SCNET: ({"sources": FOUR, "dims": [4, 8, 8, 8], "num_dplayer": 2}, FOUR, None),
    modes.BS6: (
        _BANDS | {"num_stems": 6},
        ["bass", "drums", "other", "vocals", "guitar", "piano"],
        None,
    ),
    modes.POLARFORMER: (_BANDS | {"use_pope": True}, ["vocals", "other"], "vocals"),
    modes.DEREVERB: (_BANDS | {"stereo": False}, ["noreverb", "reverb"], "noreverb"),
    modes.DRUMSEP: (_MDX23C, ["kick", "snare", "toms", "hh", "cymbals"], None),
    modes.DENOISE: (_ROFORMER | {"num_bands": 8, "stft_hop_length": 441}, ["dry", "other"], "dry"),
}
CHUNK = 31 * 512


def write_htdemucs(path, design, seed=0):
    """Stored in half precision, as the published files are."""
    torch.manual_seed(seed)
    model = HTDemucs(FOUR, **design)
    state = model.state_dict()
    for name, tensor in state.items():
        # Fresh layer scales are near zero, and fresh norms do nothing: both would hide mistakes.
        if name.endswith(".scale"):
            tensor.uniform_(0.2, 0.4)
        elif tensor.dim() == 1 and tensor.min() == tensor.max():
            tensor.add_(torch.randn_like(tensor), alpha=0.1)

    def encode(fraction):
        parts = {"numerator": fraction.numerator, "denominator": fraction.denominator}
        return {"_type": "fraction", **parts}

    options = json.dumps({"sources": FOUR, **design}, default=encode)
    metadata = {"klass": "demucs.htdemucs.HTDemucs", "args": "[]", "kwargs": options}
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file({name: tensor.half() for name, tensor in state.items()}, path, metadata)


def reference_model(network, config_path):
    """The network as the code that trains the published weights builds it."""
    as_trained = {"bs_roformer": {"zero_dc": True}, "mel_band_roformer": {"mlp_hidden_layers": 2}}
    overrides = as_trained.get(network.architecture)
    return get_model_from_config(network.architecture, config_path, overrides)[0].eval()


def paths_of(folder, network):
    return [folder / network.name / file.name for file in network.files]


def checkpoint_in(folder, network):
    paths = paths_of(folder, network)
    hashes = map(sha256_of, paths)
    return Checkpoint(
        name=network.name, architecture=network.architecture, paths=paths, hashes=hashes
    )


def write_all(folder):
    for seed, network in enumerate((modes.HTDEMUCS, modes.HTDEMUCS_DRUMS, modes.HTDEMUCS_BASS)):
        write_htdemucs(*paths_of(folder, network), SMALL_HTDEMUCS, seed)
    for network, (model, instruments, target) in CONFIGS.items():
        config_path, weights_path = paths_of(folder, network)
        audio = {"chunk_size": CHUNK, "sample_rate": 44_100, "num_channels": 2}
        config = {
            "audio": audio | {"n_fft": 2048, "hop_length": 512, "dim_f": 1024},
            "model": model,
            "training": {"instruments": instruments, "target_instrument": target},
        }
        config_path.parent.mkdir(parents=True)
        config_path.write_text(yaml.dump(config))
        state = reference_model(network, config_path).state_dict()
        if network is modes.POLARFORMER:
            state = {name: tensor.half() for name, tensor in state.items()}
        torch.save(state, weights_path)


def sums_of(folder):
    """What `sha256sum */*` prints."""
    return "".join(
        f"{sha256_of(path)}  {path.relative_to(folder)}\n" for path in sorted(folder.glob("*/*"))
    )
