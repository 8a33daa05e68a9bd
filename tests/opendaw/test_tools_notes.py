"""Writing notes, reading them back, and the regions that hold them."""

import json

import numpy as np
import pytest

from tests.opendaw.daw_client import OD_FILES, Song, during, needs_od_files
from tests.opendaw.engine_studio import level_db

BAR = "1|1 C4+E4+G4 1/2 v90\n1|3 A4 1/8t\n1|3.333 B4 1/8t v70 +12.5c\n1|3.667 C5 1/8t 50%"
BEAT = "kick x...x...x...x...\nsnare ....X.......X...\nhat x.x.x.x.x.x.x..."


@pytest.fixture
def keys(song):
    song.add("Keys", "sine")
    return song


@pytest.mark.parametrize("mode", ["replace", "add"])
def test_text_that_was_read_goes_back_unchanged_and_nothing_doubles(keys, mode):
    keys.write("Keys", notes=BAR)
    assert keys.text("Keys") == BAR
    steps = keys.history(action="list")["can_undo"]
    assert keys.write("Keys", notes=BAR, mode=mode)["regions"][0]["notes"] == 6
    assert keys.text("Keys") == BAR
    assert keys.history(action="list")["can_undo"] == steps


def test_104_drum_notes_read_as_a_small_grid_that_writes_back(song):
    song.add("Drums", "drums", grid=BEAT, repeat=8)
    reply = song.notes_read(targets=["Drums"])
    part, before = reply["parts"][0], song.text("Drums")
    assert part["count"] == 104
    assert len(json.dumps(reply)) < 1000
    song.delete(targets=["Drums/Part"])
    song.write("Drums", grid=part["grid"])
    assert song.text("Drums") == before


def test_replace_clears_only_the_bars_written(keys):
    keys.write("Keys", notes="C4 1/1", repeat=3)
    keys.write("Keys", notes="1|2 D4 1/4", at="2")
    keys.write("Keys", notes="3|2 E4 1/4", mode="add")
    assert keys.text("Keys") == "1|1 C4 1/1 v100\n2|2 D4 1/4\n3|1 C4 1/1\n3|2 E4 1/4"
    keys.write("Keys", range="bars 1-2")
    assert keys.text("Keys") == "3|1 C4 1/1 v100\n3|2 E4 1/4"
    assert keys.write("Keys", range="bar 3")["regions"] == []


def test_a_part_written_across_regions_fills_them_without_overlap(keys):
    keys.write("Keys/Verse", notes="C4 1/1", at="3")
    keys.write("Keys/Chorus", notes="C4 1/1", at="6")
    keys.write("Keys", notes="G4 1/1", repeat=8)
    assert keys.regions("Keys") == {
        "Keys/Part": "bars 1-2",
        "Keys/Verse": "bars 3-5",
        "Keys/Chorus": "bars 6-8",
    }
    assert keys.text("Keys").split().count("G4") == keys.track("Keys")["notes"] == 8


def test_a_named_region_is_rewritten_in_place_and_never_overlapped(keys):
    keys.write("Keys/Verse", notes="2|4 C4 1/2")
    keys.write("Keys/Chorus", chords="C | G", at="3")
    assert keys.regions("Keys") == {"Keys/Verse": "bar 2", "Keys/Chorus": "bars 3-4"}
    keys.write("keys/chorus", notes="1|2 E4")
    assert keys.text("Keys") == "2|4 C4 1/2 v100\n3|2 E4 1/4"
    for target, at in (("Keys/Bridge", "3"), ("Keys/Verse", "3"), ("Keys/Chorus", "1")):
        error = keys.refused("notes_write", parts=[{"target": target, "notes": "C4", "at": at}])
        assert error["code"] == "conflict"


def test_a_half_diminished_chord_parses_and_a_bad_symbol_is_an_error(keys):
    keys.write("Keys", chords="Bm7b5")
    events = keys.notes_read(targets=["Keys"], format="json")["parts"][0]["events"]
    assert {event["pitch"] % 12 for event in events} == {11, 2, 5, 9}
    parts = [{"target": "Keys", "chords": chords} for chords in ("C", "Cmaj8")]
    assert "Cmaj7" in keys.refused("notes_write", parts=parts)["nearest"]


def test_reading_can_be_narrowed_to_bars_and_pitches(keys):
    keys.write("Keys", notes="C4+E4 1/1", repeat=4)
    reply = keys.notes_read(targets=["Keys"], where={"range": "bar 3", "pitches": ["E4"]})
    assert reply["parts"][0]["notes"] == "3|1 E4 1/1 v100"


def test_held_notes_are_found_up_to_their_end(keys):
    keys.write("Keys", notes="1|1 C4 1/2; 1|1 E4 1/4; 1|2 G4; 1|3 A4")
    for held, names in ((False, ["G4"]), (True, ["C4", "G4"])):
        where = {"range": "1|2-1|3", "held": held}
        (part,) = keys.notes_read(targets=["Keys"], where=where, format="json")["parts"]
        assert [each["name"] for each in part["events"]] == names


def test_a_files_repeated_note_opens_as_the_notes_that_it_plays(keys, daw_rack):
    keys.write("Keys", notes="C4 1/1")
    od = (daw_rack.workspace / keys.project(action="save")["path"]).read_bytes()
    # Field 22 of a note, its play count, and the key of the next field.
    once, four_times = (bytes.fromhex(f"0016 00000004 0000000{n} 0017") for n in (1, 4))
    (daw_rack.workspace / "ratchet.od").write_bytes(od.replace(once, four_times))
    opened = Song(daw_rack, action="open", path="ratchet.od")
    (part,) = opened.notes_read(targets=["Keys"], format="json")["parts"]
    found = [(each["at"], each["length"]) for each in part["events"]]
    assert found == [(f"1|{beat}", "1/4") for beat in (1, 2, 3, 4)]


def test_notes_that_could_not_sound_are_refused_or_flagged(song):
    song.tracks(items=[{"name": "Drums"}, {"name": "Vocal", "kind": "audio"}])
    assert "silent: 100" in song.write("Drums", notes="kick; 100")["warnings"][0]
    assert not song.project(action="validate")["ok"]
    for part in ({"target": "Vocal", "notes": "C4"}, {"target": "Drums", "notes": ""}):
        song.refused("notes_write", parts=[part])
    too_many = {"target": "Drums", "grid": "kick xxxxxxxxxxxxxxxx", "repeat": 4000}
    assert song.refused("notes_write", parts=[too_many])["code"] == "limit_exceeded"


def test_a_song_with_a_16_second_rest_is_whole(keys):
    keys.write("Keys", notes="1|4 A4 1/4\n10|1 A4 2bars")
    frames = keys.hear()
    assert len(frames) == 22 * 48_000
    assert not during(frames, 2.5, 18).any()
    assert level_db(during(frames, 21, 22)) > -30


@needs_od_files
@pytest.mark.parametrize("file", ["vapo-pair.od", "vapo-chords.od"])
def test_a_looped_region_reads_as_it_plays(daw_rack, file):
    song = Song(daw_rack, action="open", path=str(OD_FILES / file))
    track = song.track(song.opened["tracks"][0])
    assert "loop" in track["regions"][0]
    looped, text = song.hear(range="0s-10s"), song.text(track["name"])

    song.write(track["name"], notes=text)
    assert "loop" not in song.track(track["name"])["regions"][0]
    assert song.text(track["name"]) == text
    assert level_db(looped) > -30
    assert np.abs(song.hear(range="0s-10s") - looped).max() < 1e-3
