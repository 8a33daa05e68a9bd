"""Long and many-channelled recordings: importing them, and editing without reading them."""

import re

import numpy as np
import pytest
import soundfile

from backline_opendaw.engine.samples import SampleStore
from backline_service.workspace import Workspace
from tests.opendaw.daw_client import TONE_DB, level_db, near, pitch_hz
from tests.support.memory import peak_bytes
from tests.support.recordings import RATE, desk_recording, tone, with_stated_length


def test_a_desks_recording_becomes_a_named_track_for_each_channel_with_sound(song):
    hiss = np.random.default_rng(0).normal(0, 3e-6, RATE)
    channels = [tone(200, 1), hiss, tone(400, 1), tone(600, 1), 0 * hiss, tone(800, 1)]
    path = song.rack.workspace / "desk.wav"
    desk_recording(path, channels, ["Kick", "Spare", "Vox &amp; Café", "Kick"])
    with_stated_length(path, 0)
    reply = song.import_(files=["desk.wav"])
    heard = {track["name"]: song.hear(tracks=[track["name"]]) for track in reply["tracks"]}
    assert {name: pitch_hz(frames, 0, 1) for name, frames in heard.items()} == {
        "Kick": 200,
        "Vox & Café": 400,
        "Kick 2": 600,
        "desk 6": 800,
    }
    assert level_db(heard["desk 6"]) == near(TONE_DB)
    assert "All that is in the file was read: 1.00 s" in reply["warnings"][0]
    assert reply["warnings"][1].endswith("were left out: 2 ('Spare'), 5.")
    assert (
        "daw_import makes a track" in song.refused("audio", items=[{"file": "desk.wav"}])["message"]
    )
    song.history(action="undo")
    assert len(song.read()["tracks"]) == 1


def test_placing_a_file_whose_header_is_wrong_says_so(song):
    soundfile.write(path := song.rack.workspace / "died.wav", tone(440, 4), RATE)
    with_stated_length(path, 2 * RATE)
    reply = song.audio(items=[{"file": path.name}])
    assert reply["regions"][0]["range"] == "bars 1-2"
    assert "4.00 s" in reply["warnings"][0]


def test_storing_a_file_takes_memory_that_does_not_grow_with_it(tmp_path):
    audio = np.column_stack([tone(440, 60), tone(550, 60)])
    soundfile.write(tmp_path / "take.wav", audio, RATE, "FLOAT")
    store = SampleStore(Workspace(tmp_path))

    def store_twice():
        sample = store.add_file(tmp_path / "take.wav")
        assert store.add_file(tmp_path / "take.wav") == sample
        store.path(sample.id).unlink()

    assert peak_bytes(store_twice) < audio.nbytes / 4
    sample = store.add_file(tmp_path / "take.wav")
    assert sample == store.add_audio("take", audio, RATE)
    assert np.array_equal(store.read(sample.id)[0], audio)


@pytest.mark.slow
def test_a_large_import_is_a_job_beside_which_edits_go_on(song):
    path = song.rack.workspace / "long take.wav"
    soundfile.write(path, tone(440, 1), RATE)
    with_stated_length(path, 0xFFFFFFFF)
    with path.open("r+b") as file:
        file.truncate(path.stat().st_size + 1499 * RATE * 2)
    job = song.rack.call("daw_import", project=song.name, files=[path.name], wait_s=0)["job"]
    song.add("Keys", "keys")
    notices = []
    waiting = song.rack.begin("rack_job", lambda *x: notices.append(x), action="wait", id=job["id"])
    reply = waiting.result().structured_content
    assert [track["name"] for track in reply["tracks"]] == ["long take"]
    assert song.track("long take")["regions"][0]["range"] == "bars 1-750"
    assert all(message in ("Importing long take.wav", "running") for _, message in notices)


@pytest.mark.parametrize("damage", ["cut", "zeroed"])
def test_importing_the_original_again_mends_its_stored_copy(song, damage):
    hz = {"cut": 321, "zeroed": 432}[damage]
    song.tone(hz=hz, seconds=0.5)
    before, original = song.hear(), song.rack.workspace / f"{hz}-0.5.wav"
    store = SampleStore(Workspace(song.rack.workspace))
    stored = store.path(store.add_file(original).id)
    content = stored.read_bytes()
    stored.write_bytes(content[:9000] + bytes(len(content) - 9000) * (damage == "zeroed"))
    if damage == "cut":
        (warning,) = song.project(action="validate")["warnings"]
        assert f"'{hz}-0.5' is damaged" in warning
    song.import_(files=[original.name])
    song.history(action="undo")
    assert song.project(action="validate")["ok"]
    assert np.array_equal(song.hear(), before)


def test_a_render_that_clips_says_how_far_over_it_was(song):
    song.tone(seconds=0.5, gain_db=19.34)
    one, both = [{"name": "hot.wav"}], [{"name": "hot.flac"}, {"name": "hot 16.wav", "bits": 16}]
    for output in (*song.render(outputs=one)["outputs"], *song.render(outputs=both)["outputs"]):
        assert output["true_peak_dbtp"] < 1
        assert output["unclipped_peak_dbtp"] == near(7.3)
        assert "peaks at +7.3 dBTP" in output["warnings"][0]


def test_an_error_about_a_damaged_od_file_holds_no_source_code(song):
    song.add("Keys", "keys", chords="Am")
    content = (song.rack.workspace / song.project(action="save")["path"]).read_bytes()
    messages = set()
    for at in np.random.default_rng(0).integers(8, len(content), 25):
        (song.rack.workspace / "bad.od").write_bytes(content[:at] + bytes(24) + content[at + 24 :])
        reply = song.rack.result("daw_project", action="open", path="bad.od").structured_content
        messages.add(reply.get("error", {}).get("message", ""))
    assert len(messages) > 2
    assert not [message for message in messages if re.search("[{}=>$]", message)]
