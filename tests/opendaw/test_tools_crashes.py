"""What has been acknowledged outlives Chromium, the worker and the rack."""

import threading
from contextlib import suppress

import numpy as np
import psutil
import pytest

from tests.opendaw.daw_client import Song, write_tone
from tests.opendaw.engine_studio import level_db
from tests.support.rack import is_running, running_rack
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


def kill(processes):
    assert processes
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    eventually(lambda: not any(map(is_running, processes)), "the processes to end")


def kill_chromium(rack):
    below = rack.child("opendaw").children(recursive=True)
    kill(
        [process for process in below if is_running(process) and "chrom" in process.name().lower()]
    )


def kill_worker(rack):
    kill([rack.child("opendaw")])
    eventually(lambda: not rack.result("daw_project", action="list").is_error, "a new worker")


@pytest.mark.parametrize("crash", [kill_chromium, kill_worker])
def test_edits_and_their_history_survive_kill_9(song, daw_rack, crash):
    song.add("Keys", "warm pad", chords="Am | F")
    earlier = song.state()
    song.audio(items=[{"file": write_tone(daw_rack.workspace / "kept.wav")}])
    song.mix(items=[{"track": "Keys", "db": -7.5}])
    latest = song.state()
    song.history(action="undo")
    song.history(action="redo")

    crash(daw_rack)
    assert song.state() == latest
    assert song.history(action="undo", steps=2)["steps"] == ["daw_mix", "daw_audio"]
    assert song.state() == earlier


def test_an_edit_cut_off_by_a_crash_is_applied_fully_or_not_at_all(song, daw_rack):
    items = [{"name": f"Pad {number}", "sound": "warm pad"} for number in range(40)]
    call = daw_rack.begin("daw_tracks", project=song.name, items=items)
    song.rack.call("daw_project", action="list")
    kill_chromium(daw_rack)
    result = call.result()
    if result.is_error:
        assert result.structured_content["error"]["outcome"] in ("refused", "not_sent")
    assert len(song.read()["tracks"]) == (1 if result.is_error else 41)


def test_a_render_whose_engine_dies_is_an_error_and_spares_the_last_file(song, daw_rack):
    song.add("Pad", "warm pad", chords="C", repeat=100)
    good = song.render(outputs=[{"name": "kept", "range": "bar 1", "lufs": -14}])["outputs"][0]
    before = (daw_rack.workspace / good["path"]).read_bytes(), song.state()
    rendering = threading.Event()
    call = daw_rack.begin(
        "daw_render",
        on_progress=lambda fraction, message: "Rendering" in (message or "") and rendering.set(),
        project=song.name,
        outputs=[{"name": "kept", "lufs": -14}],
    )
    assert rendering.wait(60)
    kill_chromium(daw_rack)
    result = call.result()
    assert result.is_error and "outputs" not in result.structured_content
    assert ((daw_rack.workspace / good["path"]).read_bytes(), song.state()) == before


def test_a_first_song_needs_no_set_up_and_sounds_the_same_after_a_restart(tmp_path):
    with running_rack(tmp_path / "workspace", services="opendaw") as rack:
        assert "daw_project" in rack.error("daw_read")["message"]
        assert rack.call("daw_tracks", items=[{"name": "Keys"}])["project"] == "Untitled"
        song = Song(rack, "Untitled", action="open")
        song.write("Keys", chords="Dm7")
        first = song.hear()
    with running_rack(tmp_path / "workspace", services="opendaw") as song.rack:
        assert song.rack.call("daw_read")["project"] == "Untitled"
        assert level_db(first) > -40
        assert np.array_equal(song.hear(), first)
