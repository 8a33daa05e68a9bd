"""The trash, moves and sweeps, on a rack of their own so that every sample is accounted for."""

import asyncio
import sqlite3
from contextlib import closing
from itertools import count

import numpy as np
import pytest

from backline_opendaw.engine.sample_holds import SampleHold
from backline_opendaw.project.library import Library
from backline_opendaw.project.studio import Studio
from backline_opendaw.project.sweeping import sweep
from backline_service.workspace import Workspace
from tests.opendaw.daw_client import TONE_DB, Song, level_db, near, write_tone
from tests.support.rack import running_rack

_PITCHES = count(300, 10)


@pytest.fixture(scope="module")
def rack(tmp_path_factory):
    with running_rack(tmp_path_factory.mktemp("tidy") / "workspace", services="opendaw") as rack:
        yield rack


@pytest.fixture
def song(rack, request):
    song = Song(rack, request.node.name[:90])
    song.tone(hz=next(_PITCHES), seconds=0.5)
    return song


def tidy(rack, action, *paths, **arguments):
    return rack.call("rack_tidy", action=action, paths=list(paths), **arguments)


def refused(rack, action, *paths, **arguments):
    error = rack.error("rack_tidy", action=action, paths=list(paths), **arguments)
    assert error["outcome"] == "refused"
    return error["message"]


def put(rack, path, content=b"the only take"):
    (file := rack.workspace / path).parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    return file


def swept(rack):
    return tidy(rack, "sweep")["samples"]


@pytest.mark.parametrize("path", ["uploads/take.wav", "uploads/song.od", "uploads/chain.odp"])
def test_a_users_file_goes_to_the_trash_before_it_is_replaced_and_ours_does_not(rack, song, path):
    def write():
        if path.endswith(".wav"):
            return song.render(outputs=[{"name": path}])["outputs"][0].get("warnings", [])
        if path.endswith(".od"):
            return song.export(path=path).get("warnings", [])
        return song.presets(action="save", target="Tone", file=path).get("warnings", [])

    file = put(rack, path)
    (notice,) = write()
    (entry,) = [each for each in tidy(rack, "usage")["trash"] if each["path"] == path]
    assert entry["id"] in notice
    assert write() == []
    assert "is taken" in refused(rack, "restore", path)
    tidy(rack, "restore", entry["id"], to=f"{path}.kept")
    assert (rack.workspace / f"{path}.kept").read_bytes() == b"the only take"
    file.write_bytes(file.read_bytes() + b"edited")
    assert len(write()) == 1


def test_files_and_folders_are_moved_trashed_restored_and_emptied(rack):
    put(rack, "gig/Café 1.wav", b"one")
    put(rack, "gig/deep/2.wav", b"three")
    assert tidy(rack, "move", "GIG/cafe\u0301 1.wav", to="gig/kick.wav")["moved"] == [
        {"path": "gig/Café 1.wav", "to": "gig/kick.wav"}
    ]
    tidy(rack, "move", "gig/kick.wav", "gig/deep", to="kept")
    (entry,) = tidy(rack, "trash", "kept", "kept/deep/2.wav")["trash"]
    assert (entry["path"], entry["bytes"]) == ("kept", 8)
    assert not (rack.workspace / "kept").exists()
    tidy(rack, "restore", "kept")
    assert (rack.workspace / "kept/deep/2.wav").read_bytes() == b"three"
    assert {"name": "kept/", "bytes": 8} in tidy(rack, "usage")["usage"]
    tidy(rack, "trash", "kept")
    assert tidy(rack, "empty", "kept", preview=True)["freed_bytes"] == 8
    assert tidy(rack, "empty", "kept")["freed_bytes"] == 8
    assert "holds no 'kept'" in refused(rack, "restore", "kept")


def test_nothing_is_moved_onto_another_file_or_out_of_its_place(rack, song, tmp_path):
    one, other = put(rack, "safe/one.wav", b"1"), put(rack, "safe/other.wav", b"2")
    (rack.workspace / "safe/link").symlink_to(tmp_path)
    for arguments in [
        {"action": "move", "paths": ["safe/one.wav"], "to": "safe/other.wav"},
        {"action": "move", "paths": ["safe/one.wav"], "to": "safe/other.wav/"},
        {"action": "move", "paths": ["safe/one.wav"], "to": "safe/link/one.wav"},
        {"action": "move", "paths": ["safe/one.wav"], "to": "../one.wav"},
        {"action": "move", "paths": ["safe/one.wav"], "to": ".backline/one.wav"},
        {"action": "move", "paths": ["safe"], "to": "safe/inner"},
        {"action": "trash", "paths": ["safe/one.wav", "missing.wav"]},
        {"action": "trash", "paths": [""]},
        {"action": "trash", "paths": ["projects"]},
        {"action": "trash", "paths": [song.opened["path"]]},
        {"action": "trash", "paths": [".backline/samples"]},
        {"action": "trash"},
        {"action": "empty", "paths": [""]},
    ]:
        assert rack.error("rack_tidy", **arguments)["outcome"] == "refused", arguments
    assert (one.read_bytes(), other.read_bytes()) == (b"1", b"2")
    tidy(rack, "trash", "safe/link")
    tidy(rack, "empty")
    assert tmp_path.is_dir()


def test_a_project_keeps_its_sound_and_history_through_a_rename_and_the_trash(rack, song):
    before, history = song.hear(), song.history(action="list")
    song.name = tidy(rack, "move", project=song.name, to="Gig: Café")["moved"][0]["to"]
    assert rack.call("daw_project", action="list")["project"] == "Gig: Café"
    tidy(rack, "trash", project="gig: café")
    assert "Gig: Café" not in rack.call("daw_project", action="list").get("projects", [])
    swept(rack)
    Song(rack, "Gig: Café")
    assert "already a project" in refused(rack, "restore", project="Gig: Café")
    song.name = tidy(rack, "restore", project="Gig: Café", to="Back")["moved"][0]["to"]
    assert np.array_equal(song.hear(), before)
    assert song.history(action="list") == history | {"project": "Back"}


@pytest.mark.parametrize("keeper", ["undo", "checkpoint", "preset", "export", "frozen", "trash"])
def test_a_sweep_frees_a_sample_only_once_nothing_needs_it(rack, keeper):
    tidy(rack, "empty")
    swept(rack)
    song = Song(rack, f"Kept by {keeper}")
    file = write_tone(rack.workspace / f"{keeper}.wav", next(_PITCHES), 0.2)
    song.tracks(items=[{"name": "Keys", "sound": "keys"}])
    song.device_op("Keys", "add", type="Convolver", file=file)
    saved = f"saved/{keeper}.od" + "p" * (keeper == "preset")
    if keeper == "checkpoint":
        song.history(action="checkpoint", name="Before")
    elif keeper == "preset":
        song.presets(action="save", target="Keys", scope="track", file=saved)
    elif keeper == "export":
        song.export(path=saved)
    elif keeper == "frozen":
        song.write("Keys", chords="C")
        song.tracks(items=[{"name": "Keys", "frozen": True}])
    if keeper in ("undo", "checkpoint"):
        song.delete(targets=["Keys"])
    folder = (rack.workspace / song.project(action="save")["path"]).parent
    if keeper == "checkpoint":
        with closing(sqlite3.connect(folder / "journal.sqlite")) as db, db:
            db.execute("DELETE FROM steps")
    if keeper in ("preset", "export", "trash"):
        tidy(rack, "trash", project=song.name)
    if keeper in ("preset", "export"):
        tidy(rack, "empty")
    assert swept(rack) == 0

    if keeper in ("preset", "export"):
        tidy(rack, "trash", saved)
        assert swept(rack) == 0
    elif keeper != "trash":
        tidy(rack, "trash", project=song.name)
    tidy(rack, "empty")
    expected = tidy(rack, "sweep", preview=True)
    assert expected["samples"] == swept(rack) == 1 + (keeper == "frozen")
    assert expected["freed_bytes"] > 0.2 * 48_000 * 4


def test_a_render_keeps_its_samples_when_its_project_is_gone(rack, song):
    outputs = [{"name": f"late {rate}.wav", "rate": rate} for rate in (8000, 44_100, 48_000)]
    job = rack.call("daw_render", project=song.name, outputs=outputs, wait_s=0)["job"]
    tidy(rack, "trash", project=song.name)
    tidy(rack, "empty")
    swept(rack)
    last = rack.call("rack_job", action="wait", id=job["id"])["outputs"][-1]
    assert level_db(song.frames(last), 0, 0.4) == near(TONE_DB)


def test_a_sweep_leaves_what_work_in_progress_has_added(tmp_path):
    studio = Studio(Workspace(tmp_path))

    def sizes():
        return asyncio.run(sweep(Library(studio), studio.samples, preview=False))

    with SampleHold():
        sample = studio.samples.add_audio("new", np.ones(10, "f4"), 48_000)
        assert sizes() == []
    assert len(sizes()) == 1
    assert not studio.samples.has(sample.id)


def test_a_damaged_journal_points_to_the_copy_and_stops_a_sweep(rack, song):
    od = song.project(action="save")["path"]
    journal = (rack.workspace / od).with_name("journal.sqlite")
    content = bytearray(journal.read_bytes())
    at = content.index((rack.workspace / od).read_bytes()[-600:-500])
    content[at : at + 512] = bytes(512)
    journal.with_name("new").write_bytes(content)
    journal.with_name("new").replace(journal)
    error = rack.error("daw_read", project=song.name)
    assert error["code"] == "storage"
    assert od in error["message"]
    assert level_db(Song(rack, action="open", path=od).hear(), 0, 0.4) == near(TONE_DB)
    journal.write_bytes(b"not a database" * 100)
    assert "Nothing was swept" in refused(rack, "sweep")
    tidy(rack, "trash", project=song.name)
    tidy(rack, "empty")
    swept(rack)
