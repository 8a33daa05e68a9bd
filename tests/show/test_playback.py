import time

import numpy as np
import pytest
import soundfile

from backline_player.take import Take
from tests.console.practice_desk import practice_desk
from tests.show.stage import counted, put_setlist
from tests.show.tracks import (
    RATE,
    SET,
    Tape,
    midi_times,
    playback,
    playing_rack,
    silence,
    wait_for,
    write_song,
)
from tests.support.waiting import eventually

ONE_SONG = "outputs: {{track: 1/2, click: 3}}\nsongs:\n- {{name: One, {}}}\n"


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("playback")
    recording = {"BACKLINE_PLAYER_RECORDING": folder / "tape.f32"}
    with practice_desk() as desk, playing_rack(folder / "workspace", desk, **recording) as rack:
        yield rack, desk


@pytest.fixture
def rack(stage, desk):
    put_setlist(stage[0], SET)
    yield stage[0]
    silence(stage[0])


@pytest.fixture
def tape(rack):
    return Tape(rack.workspace.with_name("tape.f32"))


def play(rack, song):
    rack.call("show_cue", song=song)
    return rack.call("show_play", action="play")


def test_the_outputs_null_against_the_files_though_play_arrives_many_times(rack, tape):
    wanted = write_song(rack.workspace, "one", 1.5)
    put_setlist(rack, ONE_SONG.format("backing_track: one.wav, click: one click.wav"))
    rack.call("show_cue", song="One")
    calls = [rack.begin("show_play", action="play") for _ in range(3)]
    answers = [call.result().structured_content for call in calls]
    assert len({answer["playback"]["take"] for answer in answers}) == 1
    assert sorted("warnings" in answer for answer in answers) == [False, True, True]
    assert answers[0]["simulated"]
    ended = wait_for(rack, "ended")
    assert (ended["song"], ended["elapsed_s"], ended["left_s"]) == ("One", 1.5, 0)
    sound = eventually(lambda: len(heard := tape.sound()) >= len(wanted) and [heard])[0]
    assert np.array_equal(sound[:, :3], wanted) and not sound[:, 3].any()


def test_a_stop_fades_and_no_other_song_starts_meanwhile(rack, tape):
    soundfile.write(rack.workspace / "level.wav", np.full(RATE * 60, 0.5), RATE)
    put_setlist(
        rack, ONE_SONG.format("backing_track: level.wav") + "- {name: Two, click: short.wav}\n"
    )
    play(rack, "One")
    assert "'One' plays on" in rack.call("show_cue", song="Two")["warnings"][0]
    assert "'One' is still playing" in rack.error("show_play", action="play")["message"]
    assert rack.call("show_play", action="stop", fade_s=0.5)["playback"]["state"] in (
        "fading",
        "stopped",
    )
    wait_for(rack, "stopped")
    level = eventually(lambda: (heard := tape.sound())[-1, 0] < 0.001 and [heard])[0][:, 1]
    fade = level[level < 0.5]
    assert len(fade) == pytest.approx(RATE / 2, abs=2) and (np.diff(fade) < 0).all()
    assert rack.call("show_play", action="stop")["playback"]["state"] == "stopped"


def test_a_click_with_no_outputs_of_its_own_is_not_played(rack, tape):
    assert "audience" in rack.error("show_setlist", outputs={"click": [2]})["message"]
    assert rack.call("show_setlist", outputs={"track": [3, 4]})["outputs"] == {
        "track": [3, 4],
        "click": [],
    }
    assert "click is not played" in rack.call("show_setlist", check=True)["warnings"][-1]
    assert "click is not played" in play(rack, "2")["warnings"][0]
    wait_for(rack, "ended")
    assert np.array_equal(tape.sound()[:1000, 2:], write_song(rack.workspace, "x", 0.6)[:1000, :2])
    assert not tape.sound()[:, :2].any()


def test_what_cannot_be_played_says_why_and_makes_no_sound(rack, tape):
    assert "No song is cued" in rack.error("show_play", action="play")["message"]
    (rack.workspace / "text.wav").write_text("not audio")
    soundfile.write(rack.workspace / "wide.wav", np.ones((100, 6)) / 2, RATE)
    for fields, words in [
        ("key: C", "no backing track"),
        ("backing_track: long.wav, click: gone.wav", "gone.wav"),
        ("backing_track: long.wav, click: text.wav", "not an audio file"),
        ("backing_track: wide.wav", "6 channels"),
    ]:
        put_setlist(rack, ONE_SONG.format(fields))
        rack.call("show_cue", song="One")
        assert words in rack.error("show_play", action="play")["message"]
        assert words in rack.call("show_status")["faults"][0]
    assert rack.error("show_play", action="play", position=0)["code"] == "conflict"
    assert not len(tape.sound())


def test_an_output_that_the_device_lacks_is_never_moved(rack):
    (device,) = rack.call("show_play", action="outputs")["devices"]
    checked = rack.call("show_setlist", outputs={"click": [device["outputs"] + 1]}, check=True)
    assert [problem["kind"] for problem in checked["problems"]] == ["outputs"]
    rack.call("show_cue", song="Closer")
    assert "Nothing is moved" in rack.error("show_play", action="play")["message"]


def test_a_timed_part_is_cued_once_and_never_early_and_again_in_the_next_take(rack, desk):
    def reached(part):
        return lambda: rack.call("show_status")["part"]["name"] == part

    rack.call("show_cue", song="Closer")
    with counted(rack, desk) as sent:
        for _ in range(2):
            asked_at = time.time()
            rack.call("show_play", action="play")
            eventually(
                lambda at=asked_at: midi_times(rack.workspace)[-1][1] > at + 1.5, "the solo's patch"
            )
            eventually(
                lambda: rack.call("show_setlist")["last_cue"]["steps"][-1]["outcome"] == "observed"
            )
            assert reached("Solo")()
            silence(rack)
    assert (sent.midi, sent.writes.keys()) == (["C0 08", "C0 01", "C0 08"], {"input/8/fader"})


def test_a_part_that_was_cued_by_hand_stands(rack, desk):
    put_setlist(rack, SET.replace("bar: 2", "at_s: 0.3"))
    rack.call("show_cue", song="Opener")
    rack.call("show_play", action="play")
    eventually(lambda: rack.call("show_status")["position"] == 2)
    rack.call("show_cue", part="previous", position=2)
    with counted(rack, desk) as sent:
        since = playback(rack)["elapsed_s"]
        eventually(lambda: playback(rack)["elapsed_s"] > since + 0.5)
    assert (sent.midi, rack.call("show_status")["position"]) == ([], 1)


def test_the_status_waits_for_a_change_and_words_a_failed_step(rack, desk):
    first = rack.call("show_status")
    assert (first["next_song"], "song" in first) == ("Opener", False)
    assert [device["name"] for device in first["devices"]] == ["Desk", "MainStage", "Audio"]
    desk.patch("/surface/preferences", {"confirmMute": True})
    rack.error("show_cue", song="2")
    now = rack.call("show_status", revision=first["revision"])
    assert now["faults"] == ["The change to Guitar was refused. The desk asks for confirmation."]
    rack.call("show_cue", song="Opener")
    now = rack.call("show_status")
    assert (now["faults"], now["next_part"], now["next_part_at_s"]) == ([], "Chorus", 2)


def test_a_restore_gives_the_stage_back_to_the_setlist_that_had_it(rack):
    rack.call("show_cue", song="Closer")
    rack.call("show_setlist", setlist="other", songs=[{"name": "Stray"}])
    rack.call("show_cue", setlist="other", song="Stray")
    assert rack.call("show_status")["song"]["name"] == "Stray"
    rack.call("show_cue", setlist="other", restore=True)
    assert rack.call("show_status")["song"]["name"] == "Closer"


@pytest.mark.slow
def test_the_sound_outlives_the_show_service_whose_successor_cues_what_is_left(rack, desk, tape):
    wanted = write_song(rack.workspace, "long", 120)
    put_setlist(rack, SET.replace("at_s: 1.5", "at_s: 3"))
    take = play(rack, "Closer")["playback"]["take"]
    with counted(rack, desk) as sent:
        for position in (None, 6):
            if position:
                eventually(lambda: rack.call("show_status")["position"] == 6, "the timed part")
                eventually(
                    lambda: (
                        rack.call("show_setlist")["last_cue"]["steps"][-1]["outcome"] == "observed"
                    )
                )
                rack.call("show_cue", part="previous", position=6)
            show = rack.child("show")
            show.kill()
            eventually(lambda old=show: rack.child("show").pid != old.pid)
            rack.wait_until("up")
        assert rack.call("show_play", action="play")["playback"]["take"] == take
        since = playback(rack)["elapsed_s"]
        eventually(lambda: playback(rack)["elapsed_s"] > since + 1)
    assert sent.midi == ["C0 08", "C0 01"]
    sound = tape.sound()
    assert len(sound) > 4 * RATE and np.array_equal(sound[:, :3], wanted[: len(sound)])


@pytest.mark.slow
def test_a_driver_that_crashes_is_reported_and_the_next_play_works(rack):
    play(rack, "Opener")
    (engine,) = rack.child("player").children()
    engine.kill()
    assert "was lost" in wait_for(rack, "failed")["fault"]
    assert not rack.call("rack_status")["ok"]
    assert rack.call("show_play", action="play")["playback"]["state"] == "playing"
    rack.child("player").kill()
    eventually(lambda: "stopped during the song" in str(rack.call("show_status")["faults"]))
    assert playback(rack)["state"] == "idle"


def test_files_of_other_rates_and_lengths_stay_locked(tmp_path):
    def write(name, rate, seconds, channels):
        pulses = 0.5 * np.exp(
            -(((np.arange(round(rate * seconds)) / rate % 0.25 - 0.1) * 4000) ** 2)
        )
        soundfile.write(tmp_path / name, np.tile(pulses[:, None], channels), rate)
        return str(tmp_path / name)

    feeds = [(write("track.flac", 44_100, 2, 1), [1, 2]), (write("click.wav", 96_000, 1, 2), [4])]
    take, out = Take(feeds, RATE, 4), np.zeros((3 * RATE, 4), np.float32)

    def is_played():
        take.fill(out[round(take.played_s * RATE) :][:777], 0, was_late=False)
        return take.played_s > 1.99 or not take.is_sounding

    deadline = time.monotonic() + 60
    while not is_played():
        assert time.monotonic() < deadline
    peaks = out[: 2 * RATE].reshape(8, -1, 4).argmax(axis=1)
    assert (peaks[:, :2] == 4800).all() and (peaks[:4, 3] == 4800).all()
    assert not out[:, 2].any() and not out[RATE:, 3].any()
