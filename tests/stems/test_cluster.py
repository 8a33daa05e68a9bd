"""Two Ray nodes in a network namespace of their own, from which nothing else can be reached."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from demucs.apply import apply_model
from demucs.hf import load_safetensors_model

from backline_stems import modes
from tests.stems import shrunken
from tests.stems.cluster_trial import SOUNDING
from tests.stems.real_music import sdr
from tests.support.isolation import ISOLATED, can_isolate
from tests.support.rack import REPOSITORY

pytestmark = pytest.mark.slow


@pytest.mark.timeout(600)
@pytest.mark.skipif(not can_isolate(), reason="needs network namespaces")
def test_a_split_survives_the_death_of_a_node(tmp_path, shrunken_weights):
    weights = shutil.copytree(shrunken_weights, tmp_path / "weights")
    (weights / "SHA256SUMS").write_text(shrunken.sums_of(weights))
    command = [sys.executable, "-m", "tests.stems.cluster_trial", tmp_path]
    trial = subprocess.run([*ISOLATED, *command], cwd=REPOSITORY, capture_output=True, text=True)
    assert trial.returncode == 0, trial.stdout + trial.stderr

    heard = np.load(tmp_path / "heard.npz")
    model = load_safetensors_model(*shrunken.paths_of(weights, modes.HTDEMUCS))
    stock = apply_model(model, torch.from_numpy(heard["mix"].T)[None], shifts=0)[0]
    for name, stem in zip(model.sources, stock, strict=True):
        assert sdr(stem.T[:SOUNDING].numpy(), heard[name][:SOUNDING]) > 90
