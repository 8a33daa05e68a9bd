"""The real audio and MIDI drivers, against a JACK server with no sound card."""

import ctypes.util
import shutil

import numpy as np
import pytest
import soundfile

from tests.console.practice_desk import practice_desk
from tests.mainstage.stagehand import HAS_JACK, Jack
from tests.show.jack_stage import jack_rack, pedal_board, recording
from tests.show.stage import counted, put_setlist
from tests.show.tracks import SET, playback, wait_for, write_song
from tests.support.waiting import eventually

HAS_ALL = HAS_JACK and shutil.which("jack_rec") and ctypes.util.find_library("portaudio")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not HAS_ALL, reason="needs JACK and PortAudio")]


@pytest.fixture(scope="module")
def jack(tmp_path_factory):
    with Jack(tmp_path_factory.mktemp("jack"), "-r -S -t 2000", "-p 1024 -P 4") as server:
        yield server


@pytest.fixture(scope="module")
def stage(jack, tmp_path_factory):
    workspace = tmp_path_factory.mktemp("on-jack") / "workspace"
    with practice_desk() as desk, jack_rack(jack, workspace, desk) as rack:
        yield rack, desk


@pytest.fixture
def rack(stage, desk):
    put_setlist(stage[0], SET)
    return stage[0]


def test_what_jack_receives_nulls_against_the_files(rack, jack, tmp_path):
    wanted = write_song(rack.workspace, "short", 0.6)
    listed = rack.call("show_play", action="outputs")
    assert [(each["name"], each["outputs"]) for each in listed["devices"]] == [("system", 4)]
    assert rack.call("show_setlist", check=True)["ok"] and "simulated" not in listed
    rack.call("show_cue", song="2")
    with recording(jack, tmp_path / "heard.wav", 5):
        rack.call("show_play", action="play")
    heard = soundfile.read(tmp_path / "heard.wav", dtype="float32")[0]
    start = np.flatnonzero(heard[:, 0])[0]
    assert np.abs(heard[start : start + len(wanted)] - wanted).max() < 1e-6
    assert not heard[start + len(wanted) :].any()


@pytest.mark.parametrize(
    ("outputs", "words"),
    [
        ({"device": "Scarlett", "click": [3]}, "No audio device is called 'Scarlett'"),
        ({"device": "system", "click": [5]}, "has 4 outputs"),
        ({"track": [1], "click": [2]}, "could reach the audience"),
    ],
)
def test_the_click_falls_back_nowhere(rack, outputs, words):
    rack.call("show_setlist", outputs=outputs)
    rack.call("show_cue", song="2")
    refusal = rack.error("show_play", action="play")
    assert words in refusal["message"] and refusal["outcome"] == "not_sent"


def test_a_foot_switch_runs_the_show_and_a_bounce_is_one_press(rack, desk, jack):
    def switch():
        return next(
            (d for d in rack.call("show_status")["devices"] if d["name"] == "Foot switch"), {}
        )

    def position():
        return rack.call("show_status")["position"]

    put_setlist(rack, SET.replace("bar: 2, ", ""))
    pedals = {"next": "CC 80", "back": "cc81", "play": "note 60", "stop": "pc 3"}
    rack.call("show_setlist", foot_switch={"port": "pedal board", **pedals})
    eventually(lambda: "No MIDI input is called" in switch().get("detail", ""))
    with counted(rack, desk) as sent, pedal_board(jack) as send:
        eventually(lambda: switch()["ok"], "the foot switch")
        send("B0 50 7F", "B0 50 00", "B0 50 7F", "B0 50 00")
        eventually(lambda: position() == 1)
        send("95 3C 40", "95 3C 00")
        wait_for(rack, "playing")
        eventually(lambda: playback(rack)["elapsed_s"] > 0.5)
        assert position() == 1
        send("B0 50 7F")
        eventually(lambda: position() == 2)
        send("B0 51 7F")
        eventually(lambda: position() == 1)
        send("C0 03")
        wait_for(rack, "stopped")
        assert switch()["detail"] == "Last heard: program 3"
    assert sent.midi == ["C0 02", "C0 03", "C0 02"]
    eventually(lambda: not switch()["ok"], "the loss of the foot switch")


def test_a_device_that_goes_away_is_reported_and_plays_when_it_is_back(rack, jack):
    rack.call("show_cue", song="Opener")
    rack.call("show_play", action="play")
    jack.server.terminate()
    jack.server.wait()
    assert "was lost" in wait_for(rack, "failed")["fault"]
    eventually(lambda: not rack.call("show_status")["devices"][2]["ok"])
    jack.start()
    assert rack.call("show_play", action="play")["playback"]["state"] == "playing"
