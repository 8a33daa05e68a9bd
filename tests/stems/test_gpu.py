"""The GPU path, beside the same networks on the CPU."""

import numpy as np
import pytest
import torch

from backline_stems import modes
from backline_stems.engine.runner import Runner
from backline_stems.settings import StemsSettings
from tests.stems import shrunken
from tests.stems.real_music import needs_spleeter, sdr, spleeter_variables, true_stems, write_clip
from tests.stems.signals import audio_of, noise, split
from tests.support.rack import running_rack

GPU = "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else None
pytestmark = pytest.mark.skipif(not GPU, reason="needs a GPU")


def run(checkpoint, device, precision, count=3):
    runner = Runner(StemsSettings(device=device, batch=count))
    runner.begin([checkpoint], precision)
    layout = runner.layout(checkpoint.name)
    chunks = [noise(layout.chunk, seed).T for seed in range(count)]
    picks = [[index] for index in range(len(layout.outputs))]
    return np.stack(runner.run(checkpoint.name, chunks, picks)), runner


@pytest.mark.parametrize(
    "network", [modes.HTDEMUCS, *shrunken.CONFIGS, modes.HPSS], ids=lambda network: network.name
)
def test_each_network_gives_what_it_gives_on_the_cpu(shrunken_weights, network):
    checkpoint = shrunken.checkpoint_in(shrunken_weights, network)
    expected, _ = run(checkpoint, "cpu", "fp32")
    exact, _ = run(checkpoint, "auto", "fp32")
    fast, runner = run(checkpoint, "auto", "auto")

    assert runner.account().device == GPU
    assert runner.account().precision == ("fp32" if network is modes.HPSS else "fp16")
    assert sdr(expected, exact) > 60
    assert sdr(expected, fast) > 35


@pytest.mark.skipif(GPU != "cuda", reason="needs CUDA")
def test_a_batch_too_large_for_the_card_is_halved(tmp_path):
    shrunken.write_htdemucs(*shrunken.paths_of(tmp_path, modes.HTDEMUCS), shrunken.FULL_HTDEMUCS)
    torch.cuda.set_per_process_memory_fraction(2**31 / torch.cuda.mem_get_info()[1])
    try:
        stems, runner = run(shrunken.checkpoint_in(tmp_path, modes.HTDEMUCS), "cuda", "auto", 32)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert len(stems) == 32 and runner.batch < 32


@needs_spleeter
def test_the_song_separates_through_the_gateway(tmp_path):
    variables = spleeter_variables(tmp_path / "cache") | {"BACKLINE_STEMS_DEVICE": "auto"}
    with running_rack(tmp_path / "workspace", services="stems", env=variables) as rack:
        write_clip(rack.workspace / "song.wav")
        result = split(rack, file="song.wav", mode="spleeter")
        stems = audio_of(rack, result)
    assert result["device"] == GPU
    assert sdr(true_stems()["vocals"], stems["vocals"]) >= 4
    assert sdr(true_stems()["accompaniment"], stems["accompaniment"]) >= 10
