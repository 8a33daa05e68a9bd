"""Trained weights on a real song, through the gateway and into the DAW."""

import signal

import numpy as np
import pytest

from tests.stems.real_music import (
    RATE,
    WEIGHTS,
    needs_spleeter,
    sdr,
    true_stems,
    write_clip,
)
from tests.stems.signals import (
    assert_adds_up,
    audio_of,
    finished,
    model_process,
    noise,
    put,
    read,
    split,
)

pytestmark = [pytest.mark.slow, needs_spleeter]


@pytest.fixture(scope="module", autouse=True)
def trained_weights(rack):
    write_clip(rack.workspace / "song.wav")
    (rack.weights / "spleeter").symlink_to(WEIGHTS / "spleeter")
    yield
    (rack.weights / "spleeter").unlink()


def test_spleeter_separates_the_song(rack):
    result = split(rack, file="song.wav", mode="spleeter")
    stems, truth = audio_of(rack, result), true_stems()

    assert sdr(truth["vocals"], stems["vocals"]) >= 4
    assert sdr(truth["accompaniment"], stems["accompaniment"]) >= 10
    assert sdr(truth["accompaniment"], truth["mix"]) < 8
    assert "warnings" not in result
    assert_adds_up(stems, truth["mix"])


@pytest.mark.parametrize("stems", [["vocals", "accompaniment"], ["vocals"]], ids="+".join)
def test_stems_land_in_the_daw_and_render_back_to_the_input(rack, stems):
    project = " and ".join(stems)
    rack.call("daw_project", action="new", name=project)
    rack.call("daw_project", action="new", name=f"Not {project}")
    result = split(
        rack, file="song.wav", mode="spleeter", stems=stems, import_to_daw=True, project=project
    )
    outputs = [
        {"name": "all", "rate": RATE, "bits": 32},
        {"name": "voice", "rate": RATE, "bits": 32, "tracks": ["vocals"]},
    ]
    rendered = rack.call("daw_render", project=project, outputs=outputs, tail_s=0)["outputs"]
    everything, voice = (read(rack.workspace / each["path"]) for each in rendered)

    assert result["project"] == project
    tracks = [each["track"] for each in (*result["stems"], result["residual"])]
    assert tracks == [*stems, "residual"]
    mix = true_stems()["mix"]
    assert np.abs(everything[: len(mix)] - mix).max() < 10 ** (-90 / 20)
    assert sdr(audio_of(rack, result)["vocals"], voice[: len(mix)]) > 90


def test_stems_go_to_the_project_that_was_open_at_the_call(rack):
    split(rack, file=put(rack, "slow.wav", noise(900, 1)), mode="spleeter")
    rack.call("daw_project", action="new", name="Remix")
    worker = model_process(rack)
    worker.suspend()
    try:
        arguments = {"file": put(rack, "slow.wav", noise(900, 2)), "mode": "spleeter"}
        job = rack.call("split_stems", **arguments, import_to_daw=True, wait_s=0)["job"]
        rack.call("daw_project", action="new", name="Meanwhile")
    finally:
        worker.resume()
    assert rack.call("rack_job", action="wait", id=job["id"])["project"] == "Remix"


def test_a_refused_import_keeps_the_stems(rack):
    result = finished(rack, file="song.wav", mode="spleeter", import_to_daw=True, project="None")
    assert result.is_error and result.structured_content["error"]["code"] == "not_found"
    assert_adds_up(audio_of(rack, result.structured_content), true_stems()["mix"])


def test_a_daw_that_is_down_does_not_lose_the_stems(rack):
    daw = rack.child("opendaw")
    rack.process.send_signal(signal.SIGSTOP)
    try:
        daw.kill()
        result = finished(
            rack, file="song.wav", mode="spleeter", stems=["accompaniment"], import_to_daw=True
        )
    finally:
        rack.process.send_signal(signal.SIGCONT)

    error = result.structured_content["error"]
    assert result.is_error and (error["code"], error["outcome"]) == ("unavailable", "not_sent")
    assert "The stems are written" in error["message"]
    assert_adds_up(audio_of(rack, result.structured_content), true_stems()["mix"])
    rack.wait_until("up")
