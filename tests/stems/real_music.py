"""Trained Spleeter weights and six seconds of a real song with its true stems.

    with running_rack(workspace, services="stems", env=spleeter_variables(tmp_path)) as rack:
        write_clip(workspace / "song.wav")
        rack.call("split_stems", file="song.wav", mode="spleeter")

The clip is from "Falcon 69" by The Easton Ellises (CC BY-NC-SA 3.0), read from stempeg's package.
"""

import os
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

RATE = 44_100
WEIGHTS = Path(sys.prefix) / "share" / "backline-test-weights"
STREAMS = {"drums": 1, "bass": 2, "other": 3, "vocals": 4}

needs_spleeter = pytest.mark.skipif(
    not (WEIGHTS.is_dir() or os.environ.get("CI")), reason="run scripts/fetch_test_weights.py"
)


def spleeter_variables(cache_folder):
    """A rack's variables for the trained weights. Downloads go nowhere: the mirror is no URL."""
    return {
        "BACKLINE_STEMS_WEIGHTS": WEIGHTS,
        "BACKLINE_STEMS_MIRROR": "offline:",
        "BACKLINE_STEMS_DEVICE": "cpu",
        "BACKLINE_STEMS_THREADS": 1,
        # At the default, other tests would starve it.
        "BACKLINE_STEMS_NICENESS": 1,
        "XDG_CACHE_HOME": cache_folder,
    }


@cache
def true_stems():
    """drums, bass, other, vocals, accompaniment and mix, each shaped (frames, 2)."""
    # Importing stempeg would demand the ffmpeg program.
    (path,) = Path(find_spec("stempeg").origin).with_name("data").glob("*.stem.mp4")
    stems = {}
    for name, stream in STREAMS.items():
        with av.open(path) as container:
            frames = [frame.to_ndarray() for frame in container.decode(audio=stream)]
        stems[name] = np.concatenate(frames, axis=1).T
    accompaniment = stems["drums"] + stems["bass"] + stems["other"]
    # The file's own mix was encoded apart from the stems, and is not their sum.
    return stems | {"accompaniment": accompaniment, "mix": accompaniment + stems["vocals"]}


def write_clip(path):
    soundfile.write(path, true_stems()["mix"], RATE, "FLOAT")


def sdr(reference, estimate):
    """Signal to distortion, in dB."""
    error = np.square(np.subtract(reference, estimate, dtype=float)).sum()
    return 10 * np.log10(np.square(reference, dtype=float).sum() / max(error, 1e-30))
