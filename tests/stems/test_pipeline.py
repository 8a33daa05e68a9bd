"""The pass from a file to its stems: the publishers' settings, and stems kept as tensors."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
import yaml

from backline_stems import modes
from backline_stems.engine.gpu_memory import GpuMemory
from backline_stems.engine.pipeline import separate
from backline_stems.engine.runner import LocalWorker, Runner
from backline_stems.networks import pymss
from backline_stems.orders import Order, OrderPart
from backline_stems.settings import StemsSettings
from tests.stems import shrunken
from tests.stems.real_music import sdr
from tests.stems.signals import RATE, noise, read

pytestmark = pytest.mark.slow

PUBLISHED = Path(__file__).parents[3] / "shared/data/stems-configs"


def stems_of(tmp_path, weights, mode, mix, quality=None, device="cpu"):
    settings, mode = StemsSettings(device=device, batch=3), modes.find_mode(mode)
    soundfile.write(tmp_path / "mix.wav", mix, RATE, "FLOAT")
    overlap, published_overlap = settings.overlap_for(quality)
    order = Order(
        source=tmp_path / "mix.wav",
        folder=tmp_path,
        parts=[
            OrderPart(checkpoint=shrunken.checkpoint_in(weights, part.network), stems=part.stems)
            for part in mode.parts
        ],
        stems=mode.stems,
        remainder=mode.remainder,
        precision="fp32",
        overlap=overlap,
        published_overlap=published_overlap,
    )
    levels = separate(order, LocalWorker(Runner(settings)), lambda *_: None).levels
    return {name: read(tmp_path / f"{name}.wav") for name in levels}, levels


def in_one_piece(model, mix, chunk, times):
    """The publishers' inference, as its description reads, with the whole file in memory."""
    step = chunk // times
    border = chunk - step if len(mix) > 2 * (chunk - step) else 0
    padded = np.pad(mix.T, ((0, 0), (border, border)), "reflect")
    fade = np.linspace(0, 1, chunk // 10)
    window = np.concatenate([fade, np.ones(chunk - 2 * len(fade)), fade[::-1]]) + 1e-12
    total, weight = np.zeros(padded.shape), np.zeros(padded.shape[1])
    for start in range(0, padded.shape[1], step):
        piece = padded[:, start : start + chunk]
        length = piece.shape[1]
        filling = "reflect" if length > chunk // 2 else "constant"
        piece = torch.from_numpy(np.pad(piece, ((0, 0), (0, chunk - length)), filling))
        with torch.no_grad():
            answer = model(piece[None]).reshape(2, chunk).numpy()
        total[:, start : start + length] += (answer * window)[:, :length]
        weight[start : start + length] += window[:length]
    return (total / weight).T[border : border + len(mix)]


@pytest.mark.filterwarnings("ignore:A window was not provided")
@pytest.mark.parametrize(
    ("frames", "times", "normalize"), [(70_001, 2, False), (30_000, 4, True), (11_000, 4, False)]
)
def test_a_configs_inference_section_is_followed(
    shrunken_weights, tmp_path, frames, times, normalize
):
    weights, chunk = shutil.copytree(shrunken_weights, tmp_path / "weights"), 20 * 512
    config, checkpoint = shrunken.paths_of(weights, modes.POLARFORMER)
    inference = {"chunk_size": chunk, "num_overlap": times, "normalize": normalize}
    config.write_text(config.read_text() + yaml.dump({"inference": inference}))
    model = shrunken.reference_model(modes.POLARFORMER, config)
    model.load_state_dict(torch.load(checkpoint))
    mix = noise(frames) + np.float32(0.02)
    mean, spread = (mix.mean(), mix.mean(1).std()) if normalize else (0, 1)
    expected = in_one_piece(model, (mix - mean) / spread, chunk, times) * spread + mean

    for quality in (None, "best", "fast"):
        stems, _ = stems_of(tmp_path, weights, "polarformer", mix, quality)
        assert (sdr(expected, stems["vocals"]) > 90) == (quality != "fast")


@pytest.mark.skipif(not PUBLISHED.is_dir(), reason="needs the published configs")
@pytest.mark.parametrize(
    ("name", "chunk", "overlap"),
    [
        ("model_bs_polarformer_float16", 882_000, 0.5),
        ("dereverb_config", 448_000, 0.5),
        ("BS-Rofo-SW-Fixed", 588_800, 0.5),
        ("model_mel_band_roformer_denoise", 352_800, 0.75),
    ],
)
def test_the_published_configs_give_their_publishers_chunks(name, chunk, overlap):
    layout = pymss.layout_of(pymss.read_config(PUBLISHED / f"{name}.yaml"))
    assert (layout.chunk, layout.overlap, layout.normalized) == (chunk, overlap, False)


def test_an_overlap_that_the_operator_set_wins_over_a_configs():
    assert StemsSettings(overlap=0.1).overlap_for(None) == (0.1, False)
    assert StemsSettings(overlap=0.1).overlap_for("best") == (0.5, True)


@pytest.mark.parametrize(
    ("mode", "channels"), [("htdemucs", 2), ("ensemble", 2), ("polarformer", 1)]
)
def test_stems_kept_as_tensors_are_the_same(
    shrunken_weights, tmp_path, monkeypatch, mode, channels
):
    """Without a card, the CPU's tensors stand in for its memory."""
    mix = np.pad(noise(50_000), ((40_000, 0), (0, 0)))[:, :channels]
    expected, levels = stems_of(tmp_path, shrunken_weights, mode, mix)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    monkeypatch.setattr(Runner, "memory", GpuMemory(torch.device(device), 3))
    stems, tensor_levels = stems_of(tmp_path, shrunken_weights, mode, mix, device=device)

    for name, stem in expected.items():
        np.testing.assert_allclose(stems[name], stem, atol=1e-6 if device == "cpu" else 1e-3)
        assert dict(tensor_levels[name]) == pytest.approx(dict(levels[name]), abs=1e-3)
