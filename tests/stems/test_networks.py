"""Loading, precision and running short of memory."""

import datetime
import shutil

import numpy as np
import pytest
import torch
import yaml
from demucs.hf import load_safetensors_model
from safetensors.torch import save_file

from backline_service.errors import LimitExceeded, Unavailable
from backline_stems import modes
from backline_stems.engine.hardware import batch_that_fits
from backline_stems.engine.runner import Runner
from backline_stems.networks.fast_htdemucs import FastHTDemucs
from backline_stems.networks.loading import load_separator
from backline_stems.networks.tensor_bundle import read_bundle
from backline_stems.orders import BadWeights
from backline_stems.settings import StemsSettings
from tests.stems import shrunken
from tests.stems.real_music import WEIGHTS, needs_spleeter, sdr, true_stems
from tests.stems.signals import noise

pytestmark = pytest.mark.slow

CPU = torch.device("cpu")
PUBLISHED_WIDTH = shrunken.FULL_HTDEMUCS | {"segment": shrunken.SMALL_HTDEMUCS["segment"]}
NOISE = noise(30_000)


@pytest.fixture
def folder(shrunken_weights, tmp_path):
    return shutil.copytree(shrunken_weights, tmp_path / "weights")


def started(folder, network, precision="fp32", **settings):
    runner = Runner(StemsSettings(device="cpu", **settings))
    runner.begin([shrunken.checkpoint_in(folder, network)], precision)
    return runner


def answer(folder, network, dtype, audio=NOISE):
    with torch.no_grad():
        separator = load_separator(shrunken.checkpoint_in(folder, network), CPU, dtype)
        mix = torch.from_numpy(audio[-separator.layout.chunk :].T)[None]
        return separator, mix, separator.forward(mix).numpy()


@pytest.mark.parametrize(
    ("design", "is_fast"),
    [
        (PUBLISHED_WIDTH, True),
        (shrunken.SMALL_HTDEMUCS | {"t_cross_first": True, "dconv_depth": 1}, True),
        (shrunken.SMALL_HTDEMUCS | {"dconv_mode": 1, "t_gelu": False}, False),
    ],
    ids=["published width", "another order", "another design"],
)
def test_htdemucs_computes_what_demucs_does(folder, design, is_fast):
    (path,) = shrunken.paths_of(folder, modes.HTDEMUCS)
    shrunken.write_htdemucs(path, design)
    separator, mix, ours = answer(folder, modes.HTDEMUCS, torch.float32)

    assert isinstance(separator.forward, FastHTDemucs) == is_fast
    with torch.no_grad():
        assert sdr(load_safetensors_model(path).eval()(mix).numpy(), ours) > 90


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
def test_htdemucs_in_16_bits_stays_close(shrunken_weights, dtype):
    exact, rounded = (
        answer(shrunken_weights, modes.HTDEMUCS, d)[2] for d in (torch.float32, dtype)
    )
    assert 35 < sdr(exact, rounded) < 90


def test_a_sharp_transient_survives_bf16(folder):
    (path,) = shrunken.paths_of(folder, modes.HTDEMUCS)
    shrunken.write_htdemucs(path, PUBLISHED_WIDTH)
    ending_in_a_click = true_stems()["mix"]
    exact, rounded = (
        answer(folder, modes.HTDEMUCS, dtype, ending_in_a_click)[2]
        for dtype in (torch.float32, torch.bfloat16)
    )
    assert sdr(exact, rounded) > 35


def test_late_frames_keep_their_positions_in_16_bits(folder):
    config_path, weights_path = shrunken.paths_of(folder, modes.DEREVERB)
    config = yaml.full_load(config_path.read_text())
    config["model"]["stft_hop_length"] = 16
    config_path.write_text(yaml.dump(config))
    # Attention so sharp and so loud that the positions decide the result.
    state = torch.load(weights_path)
    gains = {"to_qkv.weight": 4, "to_out.0.weight": 8}
    for name, tensor in state.items():
        tensor *= next((gain for ending, gain in gains.items() if name.endswith(ending)), 1)
    torch.save(state, weights_path)

    exact, rounded = (answer(folder, modes.DEREVERB, d)[2] for d in (torch.float32, torch.bfloat16))
    assert sdr(exact, rounded) > 24


def test_a_checkpoint_with_a_tensor_missing_is_refused(folder):
    _, path = shrunken.paths_of(folder, modes.DENOISE)
    state = torch.load(path)
    state.popitem()
    torch.save(state, path)
    with pytest.raises(BadWeights, match=f"{path.name}.*Missing key"):
        started(folder, modes.DENOISE)


def test_no_file_can_have_other_objects_built(folder):
    _, weights = shrunken.paths_of(folder, modes.BS6)
    torch.save({"state": torch.load(weights), "made": datetime.date(2020, 1, 1)}, weights)
    with pytest.raises(BadWeights, match="more than tensors"):
        started(folder, modes.BS6)

    config, _ = shrunken.paths_of(folder, modes.DRUMSEP)
    config.write_text(config.read_text() + "made: !!python/name:datetime.date\n")
    with pytest.raises(BadWeights, match="python/name"):
        started(folder, modes.DRUMSEP)

    (path,) = shrunken.paths_of(folder, modes.HTDEMUCS)
    save_file({"x": torch.zeros(1)}, path, {"klass": "datetime.date", "args": "[2020, 1, 1]"})
    with pytest.raises(BadWeights, match="does not hold an HTDemucs"):
        started(folder, modes.HTDEMUCS)


@needs_spleeter
def test_a_tensorflow_checkpoint_is_read_whole():
    index, data = shrunken.paths_of(WEIGHTS, modes.SPLEETER)
    tensors = read_bundle(index, data)
    assert tensors["conv2d/kernel"].shape == (5, 5, 2, 16)
    assert tensors["conv2d_transpose_6/kernel"].shape == (5, 5, 256, 512)
    # All but the training step's counter.
    assert sum(tensor.nbytes for tensor in tensors.values()) == data.stat().st_size - 8


@pytest.fixture
def device_memory(monkeypatch):
    """A device that holds only so many chunks' spectra."""
    memory, transform = {"chunks": 99}, torch.stft

    def stft(signals, *arguments, **options):
        if len(signals) > 2 * memory["chunks"]:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return transform(signals, *arguments, **options)

    monkeypatch.setattr(torch, "stft", stft)
    return memory


def test_the_batch_is_halved_until_it_fits(shrunken_weights, device_memory):
    runner = started(shrunken_weights, modes.BS6, batch=8)
    chunks = [noise(shrunken.CHUNK, seed).T * (seed != 3) for seed in range(9)]
    roomy = runner.run("bs6", chunks, [[0], [1, 2]])
    device_memory["chunks"] = 3
    cramped = runner.run("bs6", chunks, [[0], [1, 2]])

    assert runner.batch == 2 and runner.account().warnings[-1].endswith("halved to 2.")
    assert sdr(np.stack(roomy), np.stack(cramped)) > 90
    assert [bool(each.any()) for each in cramped] == [seed != 3 for seed in range(9)]
    device_memory["chunks"] = 0
    with pytest.raises(LimitExceeded, match="too little free memory for bs6"):
        runner.run("bs6", chunks, [[0]])


@pytest.mark.parametrize(("free_gb", "batch"), [(0.5, 1), (4, 4), (80, 16)])
def test_the_batch_is_what_the_cards_free_memory_holds(monkeypatch, free_gb, batch):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (free_gb * 1e9, 80e9))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda _: 0.5e9)
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda _: 0.2e9)
    assert batch_that_fits(torch.device("cuda"), 700_000_000) == batch


def test_drumsep_never_runs_in_bf16(shrunken_weights):
    def chosen(network):
        checkpoint = shrunken.checkpoint_in(shrunken_weights, network)
        return load_separator(checkpoint, CPU, torch.bfloat16).dtype

    assert (chosen(modes.DRUMSEP), chosen(modes.SCNET)) == (torch.float32, torch.bfloat16)


def test_a_network_that_overflows_fp16_goes_on_in_fp32(shrunken_weights, monkeypatch):
    monkeypatch.setattr("backline_stems.engine.hardware.fastest_dtype", lambda _: torch.float16)
    loud = [noise(shrunken.CHUNK).T * 1e5]
    runner = started(shrunken_weights, modes.DRUMSEP, "auto")
    stems = runner.run("drumsep", loud, [[0]])

    assert sdr(started(shrunken_weights, modes.DRUMSEP).run("drumsep", loud, [[0]]), stems) > 90
    assert runner.account().precision == "fp16+fp32"
    assert "went on in fp32" in runner.account().warnings[0]


def test_a_network_stays_loaded_between_splits(folder):
    checkpoint = shrunken.checkpoint_in(folder, modes.BS6)
    runner = started(folder, modes.BS6)
    shutil.rmtree(folder)
    runner.begin([checkpoint], "fp32")
    assert runner.run("bs6", [noise(shrunken.CHUNK).T], [[0]])[0].any()


@pytest.mark.skipif(torch.mps.is_available(), reason="the device is present")
def test_a_device_that_is_absent_is_not_replaced_by_another():
    with pytest.raises(Unavailable, match="asks for mps"):
        Runner(StemsSettings(device="mps"))
