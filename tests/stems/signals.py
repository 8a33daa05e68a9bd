"""Audio to split, and reading back what came of it."""

import numpy as np
import soundfile

from tests.support.waiting import eventually

RATE = 44_100


def tone(seconds, rate=RATE):
    """It fades in and out, since a sudden start is a hit."""
    time = np.arange(round(seconds * rate)) / rate
    fade = np.sin(np.pi / 2 * np.clip(np.minimum(time, seconds - time) / 0.3, 0, 1)) ** 2
    return ((fade * np.sin(2 * np.pi * 440 * time))[:, None] * [0.3, 0.2]).astype(np.float32)


def clicks(seconds, rate=RATE):
    """Short bursts, within the band that every usual rate carries."""
    time = np.arange(round(seconds * rate)) / rate
    since = time % 0.5 - 0.25
    burst = np.exp(-np.square(since / 0.0005)) * np.cos(2 * np.pi * 2500 * since)
    return (burst[:, None] * [0.5, 0.6]).astype(np.float32)


def noise(frames, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, (frames, 2)).astype(np.float32)


def put(rack, name, samples, rate=RATE, subtype="FLOAT"):
    soundfile.write(rack.workspace / name, samples, rate, subtype)
    return name


def read(path):
    return soundfile.read(path, dtype="float32", always_2d=True)[0]


def finished(rack, **arguments):
    """The whole MCP result of a split, however long a busy machine takes over it."""
    result = rack.result("split_stems", **arguments)
    while not result.is_error and (job := result.structured_content["job"])["state"] != "done":
        result = rack.result("rack_job", action="wait", id=job["id"])
    return result


def split(rack, **arguments):
    result = finished(rack, **arguments)
    assert not result.is_error, result.content[0].text
    return result.structured_content


def refusal(rack, **arguments):
    result = finished(rack, **arguments)
    assert result.is_error, result.content[0].text
    return result.structured_content["error"]


def model_process(rack):
    return eventually(rack.child("stems").children, "the model process")[0]


def audio_of(rack, result):
    entries = [*result["stems"], result["residual"]]
    return {entry["name"]: read(rack.workspace / entry["path"]) for entry in entries}


def assert_adds_up(stems, mix):
    assert {stem.shape for stem in stems.values()} == {mix.shape}
    assert np.abs(sum(stems.values()) - mix).max() < 10 ** (-120 / 20)


def written_files(rack):
    """Everything that splits have left, finished or not."""
    folders = (rack.workspace / "stems", rack.workspace / ".backline" / "stems" / "partial")
    return {path for folder in folders for path in folder.rglob("*")}
