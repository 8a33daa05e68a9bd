"""Projects, their files and their history."""

import json
import random
import shutil

import pytest

from backline_opendaw.project.journal import MAX_UNDO_STEPS
from tests.opendaw.daw_client import OD_FILES, Song, needs_od_files, write_tone
from tests.opendaw.engine_studio import level_db
from tests.support.waiting import eventually


def test_two_clients_edit_their_own_songs_at_once(daw_rack):
    ours, theirs = Song(daw_rack), Song(daw_rack)
    for song in (ours, theirs):
        song.add("Bass", "sine")
    with daw_rack.agent() as other:
        calls = [
            agent.begin("daw_mix", project=song.name, items=[{"track": "Bass", "by_db": step}])
            for _ in range(10)
            for agent, song, step in ((daw_rack, ours, -1), (other, theirs, -2))
        ]
        assert not any(call.result().is_error for call in calls)
    assert (ours.track("Bass")["db"], theirs.track("Bass")["db"]) == (-10, -20)


def test_without_a_project_a_call_means_the_last_made_or_opened(daw_rack):
    first, second = Song(daw_rack), Song(daw_rack)
    first.add("Bass", "sine")
    assert daw_rack.call("daw_read")["project"] == second.name
    daw_rack.call("daw_project", action="open", name=first.name.upper())
    assert daw_rack.call("daw_read")["project"] == first.name


@pytest.mark.parametrize("name", ["../../Été 🎸", "a/b", "a_b", ".", "é" * 100])
def test_a_project_can_have_any_name_but_only_once(daw_rack, name):
    song = Song(daw_rack, name)
    assert (daw_rack.workspace / song.opened["path"]).parent.parent.name == "projects"
    assert name in daw_rack.call("daw_project", action="list")["projects"]
    assert daw_rack.error("daw_project", action="new", name=name.upper())["code"] == "conflict"
    assert daw_rack.error("daw_read", project=name[1:] + "x")["code"] == "not_found"


def test_more_projects_than_the_engine_keeps_in_memory_all_work(daw_rack):
    songs = [Song(daw_rack) for _ in range(10)]
    for song in songs:
        song.add("Lead", "sine")
    for db, song in enumerate(songs):
        assert song.mix(items=[{"track": "Lead", "db": -db}])["tracks"][0]["db"] == -db


def test_the_od_file_follows_the_edits_and_copies_are_their_own(song, daw_rack):
    file = daw_rack.workspace / song.opened["path"]
    empty = file.read_bytes()
    song.add("Keys", "warm pad", chords="Am | F")
    eventually(lambda: file.read_bytes() != empty, "the .od file to be refreshed")
    assert song.project(action="save", path="exports/song")["path"] == "exports/song.od"
    assert (daw_rack.workspace / "exports/song.od").read_bytes() == file.read_bytes()
    opened = Song(daw_rack, action="open", path="exports/song.od")
    saved_as = Song(daw_rack, "Another take", action="save", project=song.name)
    for copy in (opened, saved_as):
        assert copy.track("Keys") == song.track("Keys")
        copy.delete(targets=["Keys"])
    assert song.track("Keys")["notes"] == 8


@needs_od_files
@pytest.mark.parametrize(
    ("file", "dbfs"), [("vapo-pair.od", -13.82), ("vapo-chords.od", -19.66), ("303.od", -20.26)]
)
def test_opendaws_own_files_render_at_their_levels_and_are_not_modified(daw_rack, file, dbfs):
    original = daw_rack.workspace / file
    shutil.copy(OD_FILES / file, original)
    song = Song(daw_rack, action="open", path=file)
    assert level_db(song.hear(range="0s-4s")) == pytest.approx(dbfs, abs=0.02)
    before = song.state()
    song.delete(targets=song.opened["tracks"][:-1])
    song.project(action="save")
    song.history(action="undo")
    assert song.state() == before
    assert original.read_bytes() == (OD_FILES / file).read_bytes()


@needs_od_files
def test_missing_samples_are_named_and_can_be_replaced(daw_rack):
    song = Song(daw_rack, action="open", path=str(OD_FILES / "playfield.od"))
    missing = song.opened["missing_samples"]
    assert len(missing) == 11 and "909 Snare" in missing
    output = song.render(outputs=[{"range": "bar 1"}])["outputs"][0]
    assert output["silent"] and output["missing_samples"] == missing
    song.kit(track="TR-909", pads=[{"name": name, "sound": "909/snare"} for name in missing])
    assert song.project(action="validate")["ok"]
    assert level_db(song.hear(range="bar 1")) > -40


def test_repeated_and_empty_names_in_a_file_become_lasting_addresses(song, daw_rack):
    song.tracks(
        items=[{"name": name, "sound": "sine"} for name in ("Syn#1", "Syn#2", "Syn#3", "mastex")]
    )
    od = (daw_rack.workspace / song.project(action="save")["path"]).read_bytes()
    for old, new in {
        "Syn#1": "Synth",
        "Syn#2": "SYNTH",
        "Syn#3": "     ",
        "mastex": "Master",
    }.items():
        od = od.replace(old.encode("utf-16-be"), new.encode("utf-16-be"))
    (daw_rack.workspace / "twins.od").write_bytes(od)
    twins = Song(daw_rack, action="open", path="twins.od")
    assert twins.opened["tracks"] == ["Synth", "SYNTH 2", "Vaporisateur", "Master 2", "master"]
    assert twins.history(action="list")["can_undo"] == 0
    twins.delete(targets=["Synth"])
    assert twins.read()["tracks"][0]["name"] == "SYNTH 2"


def test_a_damaged_file_is_refused_and_leaves_no_project(song, daw_rack):
    whole = (daw_rack.workspace / song.opened["path"]).read_bytes()
    before = daw_rack.call("daw_project", action="list")
    for content in (b"", b"RIFF0000WAVE", whole[: len(whole) // 2], whole[:8] + b"\x7f" * 40):
        (daw_rack.workspace / "damaged.od").write_bytes(content)
        error = daw_rack.error("daw_project", action="open", path="damaged.od")
        assert error["code"] == "invalid_argument" and "cannot open" in error["message"]
    assert daw_rack.call("daw_project", action="list") == before


def test_a_project_from_a_newer_version_is_left_alone(daw_rack):
    folder = daw_rack.workspace / "projects" / "future"
    folder.mkdir(parents=True)
    (folder / "project.json").write_text(json.dumps({"version": 2, "name": "Future"}))
    assert "newer Backline" in daw_rack.error("daw_read", project="Future")["message"]
    assert [path.name for path in folder.iterdir()] == ["project.json"]


def random_edit(song, rng, file):
    name, other, bar = rng.choice("ABC"), rng.choice("DEF"), str(rng.randint(1, 8))
    effect = rng.choice(["Delay", "Revamp", "Arpeggio", "Zeitgeist", "FrequencySplit"])
    tool, arguments = rng.choice(
        [
            ("tracks", {"items": [{"name": name, "sound": rng.choice(["pad", "808", "Neon"])}]}),
            ("tracks", {"items": [{"name": name}, {"name": other, "copy_of": name}]}),
            ("mix", {"items": [{"track": name, "by_db": -1, "pan": rng.random()}]}),
            ("notes_write", {"parts": [{"target": name, "chords": "C | G7", "at": bar}]}),
            ("notes_write", {"parts": [{"target": name, "range": f"bars {bar}-9"}]}),
            ("devices", {"ops": [{"track": name, "op": "add", "type": effect}]}),
            ("kit", {"track": name, "pads": [{"note": 36, "file": file}]}),
            ("audio", {"items": [{"file": file, "at": bar}]}),
            ("timeline", {"tempo": [{"at": bar, "bpm": rng.uniform(60, 180)}]}),
            (
                "timeline",
                {"meter": [{"at": bar, "sig": "7/8"}], "markers": [{"at": bar, "name": "M"}]},
            ),
            (
                "delete",
                {"targets": [rng.choice([name, other, f"{name}/{effect}", f"{name}/Part"])]},
            ),
        ]
    )
    result = song.rack.result(f"daw_{tool}", project=song.name, **arguments)
    assert not result.is_error or result.structured_content["error"]["code"] in (
        "conflict",
        "not_found",
    )


@pytest.mark.slow
def test_each_call_is_one_step_that_undoes_and_redoes_exactly(song, daw_rack):
    rng, file = random.Random(7), write_tone(daw_rack.workspace / "step.wav")
    states = [song.state()]
    for _ in range(80):
        random_edit(song, rng, file)
        if song.history(action="list")["can_undo"] == len(states):
            states.append(song.state())
    assert len(states) > 40 and song.state() == states[-1]
    for state in reversed(states[:-1]):
        song.history(action="undo")
        assert song.state() == state
    assert "nothing to undo" in song.refused("history", action="undo")["message"]
    assert song.history(action="redo", steps=len(states) - 1)["can_redo"] == 0
    assert song.state() == states[-1]
    assert level_db(song.hear(range="bars 1-8")) > -60
    reopened = Song(daw_rack, action="open", path=song.project(action="save")["path"]).state()
    assert [{**reply, "project": song.name} for reply in reopened] == list(states[-1])


def test_history_keeps_its_newest_steps_and_a_new_edit_ends_redo(song):
    for step in range(MAX_UNDO_STEPS + 3):
        song.mix(items=[{"track": "master", "db": -(step + 1) / 10}])
    assert song.history(action="undo", steps=MAX_UNDO_STEPS)["can_undo"] == 0
    assert song.track("master")["db"] == -0.3
    song.mix(items=[{"track": "master", "db": 0}])
    history = song.history(action="list")
    assert (history["steps"], history["can_redo"]) == (["daw_mix"], 0)


@pytest.mark.parametrize("move", [shutil.copytree, shutil.move])
def test_a_copied_or_renamed_folder_is_a_project_of_its_own(song, daw_rack, move):
    song.add("Bass", "sine")
    folder = (daw_rack.workspace / song.project(action="save")["path"]).parent
    name = f"Finál {move.__name__}"
    move(folder, folder.with_name(name))
    assert name in daw_rack.call("daw_project", action="list")["projects"]
    other = Song(daw_rack, name, action="open")
    other.mix(items=[{"track": "Bass", "db": -9}])
    assert (other.name, other.track("Bass")["db"]) == (name, -9)
    if move is shutil.copytree:
        assert song.track("Bass")["db"] == 0


def test_a_folder_restored_from_a_backup_is_the_song_as_it_was(song, daw_rack, tmp_path):
    song.add("Bass", "sine")
    folder = (daw_rack.workspace / song.project(action="save")["path"]).parent
    shutil.copytree(folder, tmp_path / "backup")
    song.delete(targets=["Bass"])
    song.project(action="save")
    shutil.copytree(tmp_path / "backup", folder, dirs_exist_ok=True)
    assert [track["name"] for track in song.read()["tracks"]] == ["Bass", "master"]


def test_a_deleted_folder_stays_deleted(song, daw_rack):
    song.add("Bass", "sine")
    folder = (daw_rack.workspace / song.opened["path"]).parent
    shutil.rmtree(folder)
    eventually(lambda: f"{folder}/project.od was not refreshed" in daw_rack.log(), "the autosave")
    assert not folder.exists()
    assert Song(daw_rack, song.name).opened["tracks"] == ["master"]


def test_an_od_file_that_another_program_replaced_is_kept(song, daw_rack):
    song.add("Theirs", "sine")
    file = daw_rack.workspace / song.project(action="save")["path"]
    theirs = file.read_bytes()
    song.delete(targets=["Theirs"])
    assert "warnings" not in song.project(action="save")
    file.write_bytes(theirs)
    (warning,) = song.project(action="save")["warnings"]
    (kept,) = file.parent.glob("changed outside *.od")
    assert kept.name in warning and kept.read_bytes() == theirs


def test_saving_under_a_name_spares_other_projects_and_the_default(daw_rack):
    other, song = Song(daw_rack), Song(daw_rack)
    assert daw_rack.error("daw_project", action="save", name=other.name)["code"] == "conflict"
    assert daw_rack.call("daw_project", action="save", name="A copy")["project"] == "A copy"
    assert daw_rack.call("daw_read")["project"] == song.name
