"""Every downloaded mode's whole path on shrunken networks, through the gateway."""

import numpy as np
import pytest
import torch
from demucs.apply import apply_model
from demucs.hf import load_safetensors_model

from backline_stems import modes
from tests.stems import shrunken
from tests.stems.real_music import sdr
from tests.stems.signals import assert_adds_up, audio_of, noise, put, refusal, split

STEMS = {
    "htdemucs": ["drums", "bass", "other", "vocals"],
    "ensemble": ["drums", "bass", "other", "vocals"],
    "scnet": ["drums", "bass", "other", "vocals"],
    "bs6": ["drums", "bass", "other", "vocals", "guitar", "piano"],
    "polarformer": ["vocals", "accompaniment"],
    "dereverb": ["dry", "reverb"],
    "drumsep": ["kick", "snare", "toms", "cymbals", "hihat"],
    "denoise": ["clean", "noise"],
}
MIX = noise(60_001)


@pytest.fixture(scope="module", autouse=True)
def mix_file(rack):
    put(rack, "mix.wav", MIX)


def listed(rack):
    return {mode["name"]: mode for mode in rack.call("list_split_modes")["modes"]}


def test_the_list_describes_every_mode(rack):
    found = listed(rack)
    light = {"spleeter": ["vocals", "accompaniment"], "hpss": ["harmonic", "percussive"]}
    assert {name: mode["stems"] for name, mode in found.items()} == STEMS | light
    assert [found[name]["size_mb"] for name in ("htdemucs", "ensemble", "hpss")] == [84, 969, 0]
    assert found["dereverb"]["licence"] == "GPL-3.0"
    assert (found["hpss"]["weights_here"], found["spleeter"]["weights_here"]) == (True, False)
    described = rack.tools()["split_stems"].input_schema["properties"]["mode"]["description"]
    assert all(name in described for name in found)


@pytest.mark.parametrize("mode", STEMS)
def test_a_mode_downloads_once_and_its_stems_add_up(rack, mode):
    exact = split(rack, file="mix.wav", mode=mode, precision="fp32")
    asked = list(rack.mirror.asked)
    fast = split(rack, file="mix.wav", mode=mode)

    assert rack.mirror.asked == asked and len(set(asked)) == len(asked)
    assert listed(rack)[mode]["weights_here"]
    assert (exact["mode"], exact["device"], exact["precision"]) == (mode, "cpu", "fp32")
    takes_bf16 = torch.cpu._is_avx512_bf16_supported() and mode != "drumsep"
    assert fast["precision"] == ("bf16" if takes_bf16 else "fp32")
    assert all("not on the published ones" in warning for warning in fast["warnings"])
    assert [stem["name"] for stem in fast["stems"]] == STEMS[mode]
    wanted, got = audio_of(rack, exact), audio_of(rack, fast)
    assert_adds_up(got, MIX)
    for name in STEMS[mode]:
        assert sdr(wanted[name], got[name]) > 25


@pytest.mark.parametrize("frames", [500, 26_460, 40_000, 60_001])
def test_htdemucs_is_the_default_and_matches_stock_demucs(rack, shrunken_weights, frames):
    result = split(rack, file=put(rack, "cut.wav", MIX[:frames]), precision="fp32")
    model = load_safetensors_model(*shrunken.paths_of(shrunken_weights, modes.HTDEMUCS))
    stock = apply_model(model, torch.from_numpy(MIX[:frames].T)[None], shifts=0)[0]

    assert result["mode"] == "htdemucs"
    ours = audio_of(rack, result)
    for name, stem in zip(model.sources, stock, strict=True):
        assert sdr(stem.T.numpy(), ours[name]) > 90


@pytest.mark.filterwarnings("ignore:A window was not provided")
@pytest.mark.parametrize("network", shrunken.CONFIGS, ids=lambda network: network.name)
def test_stems_are_the_reference_networks_outputs_by_name(rack, shrunken_weights, network):
    """The reference has the zeroed DC bin and the deeper mask network that pymss-core omits."""
    mix = MIX[:7000] + 0.05
    result = split(rack, file=put(rack, "short.wav", mix), mode=network.name, precision="fp32")
    config, weights = shrunken.paths_of(shrunken_weights, network)
    model = shrunken.reference_model(network, config)
    model.load_state_dict(torch.load(weights))
    section, instruments, target = shrunken.CONFIGS[network]
    chunk = torch.from_numpy(np.pad(mix.T, ((0, 0), (0, shrunken.CHUNK - len(mix)))))
    with torch.no_grad():
        outputs = model(chunk[None] if section.get("stereo", True) else chunk[:, None])
    names = [target] if target else instruments
    ours = audio_of(rack, result)
    renamed = {"noreverb": "dry", "dry": "clean", "hh": "hihat"}

    for name, output in zip(names, outputs.reshape(len(names), 2, -1), strict=True):
        assert sdr(output[:, : len(mix)].T.numpy(), ours[renamed.get(name, name)]) > 90


def test_quality_sets_the_overlap(rack, shrunken_weights):
    model = load_safetensors_model(*shrunken.paths_of(shrunken_weights, modes.HTDEMUCS))
    for quality, overlap in (("fast", 0.25), ("best", 0.5)):
        ours = audio_of(rack, split(rack, file="mix.wav", precision="fp32", quality=quality))
        stock = apply_model(model, torch.from_numpy(MIX.T)[None], shifts=0, overlap=overlap)[0]
        assert sdr(stock[0].T.numpy(), ours["drums"]) > 90


def test_the_ensemble_takes_each_stem_from_its_specialist(rack):
    ensemble, six, polar = (
        audio_of(rack, split(rack, file="mix.wav", mode=mode, precision="fp32"))
        for mode in ("ensemble", "bs6", "polarformer")
    )
    assert sdr(six["other"] + six["guitar"] + six["piano"], ensemble["other"]) > 90
    assert sdr(polar["vocals"], ensemble["vocals"]) > 90


def test_chosen_stems_run_only_their_networks_and_leave_the_rest_in_the_residual(rack):
    result = split(rack, file="mix.wav", mode=" Ensemble", stems=["Vocals", "vocals"])
    assert [stem["name"] for stem in result["stems"]] == ["vocals"]
    assert [warning.split()[0] for warning in result["warnings"]] == ["polarformer"]
    assert_adds_up(audio_of(rack, result), MIX)


def test_unknown_names_are_refused_with_the_right_ones(rack):
    assert refusal(rack, file="mix.wav", mode="demucs")["nearest"][0] == "htdemucs"
    error = refusal(rack, file="mix.wav", stems=["guitar"])
    assert error["code"] == "not_found" and "Modes with that stem: bs6" in error["message"]
    assert refusal(rack, file="mix.wav", project="Song")["code"] == "invalid_argument"


def test_a_failed_download_names_the_file_its_place_and_the_modes_that_work(rack):
    error = refusal(rack, file="mix.wav", mode="spleeter")
    folder = rack.call("list_split_modes")["weights_folder"]

    assert error["code"] == "unavailable"
    assert "2stems.tar.gz answered 404" in error["message"]
    assert f"put it in {folder}/spleeter." in error["message"]
    assert error["nearest"] == [name for name, mode in listed(rack).items() if mode["weights_here"]]
    assert ", ".join(error["nearest"]) in error["message"]
