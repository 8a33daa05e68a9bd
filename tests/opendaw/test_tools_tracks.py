"""Tracks, sounds, the mixer, the timeline and deleting."""

import math
import unicodedata

import pytest

from tests.opendaw.daw_client import during, onsets
from tests.opendaw.engine_studio import level_db, pitches

AWKWARD_NAMES = [
    'It\'s "loud" `${alert(1)}` 🎸',
    "</script>\\",
    "AC/DC",
    "AC/DC/Live",
    "Gtr. 1.5/L.cutoff",
    "../..",
    "markers",
    "__proto__",
]


def names(song):
    return [track["name"] for track in song.read()["tracks"]]


def test_a_new_project_has_nothing_on_its_output(song):
    assert song.read()["tracks"] == [{"name": "master", "kind": "master", "db": 0}]


def test_pitch_69_is_440_hz_and_faders_are_in_decibels(song):
    for bar, name in enumerate(["Unity", "Down", "Left", "Muted"], 1):
        song.add(name, "sine", notes=f"{bar}|1 69 1/2")
    moves = [{"track": "down", "db": -2}, {"track": "Down", "by_db": -4}]
    moves += [{"track": "Left", "pan": -1}, {"track": "Muted", "mute": True}]
    strip = song.mix(items=moves)["tracks"][0]
    assert strip == {"track": "Down", "db": -6, "pan": 0, "mute": False, "solo": False}

    frames = song.hear()
    unity, down, left, muted = (during(frames, 2 * bar + 0.2, 2 * bar + 0.7) for bar in range(4))
    assert pitches(unity) == [440]
    assert level_db(down) - level_db(unity) == pytest.approx(-6, abs=0.01)
    assert left[:, 0].any() and not left[:, 1].any()
    assert not muted.any()


def test_a_fractional_tempo_is_accepted_but_not_60_db_or_pitch_200(song):
    song.add("Lead", "sine")
    assert song.timeline(tempo=[{"bpm": 92.5}])["tempo"] == [{"at": "1|1", "bpm": 92.5}]
    assert "-96 to 6" in song.refused("mix", items=[{"track": "Lead", "db": 60}])["message"]
    assert "+60 dB" in song.refused("mix", items=[{"track": "Lead", "by_db": 60}])["message"]
    error = song.refused("notes_write", parts=[{"target": "Lead", "notes": "1|1 200 1/4"}])
    assert "127" in error["message"]


def test_tracks_are_listed_by_name_and_a_wrong_name_offers_the_nearest(song):
    created = song.tracks(items=[{"name": name} for name in ("Drums", "Bass", "Café")])
    assert [track["sound"] for track in created["tracks"][:2]] == ["studio kit", "round bass"]
    assert names(song) == ["Drums", "Bass", "Café", "master"]
    decomposed = unicodedata.normalize("NFD", " CAFÉ ")
    assert song.mix(items=[{"track": decomposed, "db": -1}])["tracks"][0]["track"] == "Café"
    error = song.refused("mix", items=[{"track": "Bass", "db": -3}, {"track": "Drumz", "db": -3}])
    assert (error["code"], error["nearest"][0]) == ("not_found", "Drums")


def test_any_name_is_just_a_name(song):
    song.tracks(items=[{"name": name, "sound": "sine"} for name in AWKWARD_NAMES])
    assert names(song) == [*AWKWARD_NAMES, "master"]
    for pitch, name in enumerate(AWKWARD_NAMES, 1):
        song.write(f"{name}/a.b/c", notes=f"C{pitch}")
        assert song.text(name) == song.text(f"{name}/a.b/c") == f"1|1 C{pitch} 1/4 v100"
        song.devices(ops=[{"track": name, "op": "add", "type": "Delay", "name": "x/y.z"}])
        wanted = {f"{name}/cutoff": 100 * pitch, f"{name}/x/y.z.wet": -pitch}
        assert song.params(set=wanted)["values"] == wanted
    song.delete(targets=AWKWARD_NAMES)
    assert names(song) == ["master"]


def test_spaces_around_the_slash_reach_a_region_that_a_track_name_hides(song):
    song.add("Bass", "sine")
    song.write("Bass/Verse", notes="C2")
    song.add("Bass/Verse", "sine", notes="G5")
    assert "G5" in song.text("Bass/Verse")
    assert "C2" in song.text("Bass / Verse")


def test_a_track_is_copied_renamed_and_moved(song):
    song.add("A", "warm pad", chords="Am")
    song.add("A 2", "sine")
    song.tracks(items=[{"name": "C", "copy_of": "A", "after": "A"}, {"name": "A", "rename": "B"}])
    assert names(song) == ["B", "C", "A 2", "master"]
    assert song.text("C") == song.text("B") != ""
    assert song.track("C")["effects"] == song.track("B")["effects"]
    song.write("C", chords="F")
    assert song.text("C") != song.text("B")


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ({"name": "New", "sound": "zzz"}, "no sound"),
        ({"name": "New", "sound": "Soundfont"}, "silent without an .sf2"),
        ({"name": "New", "sound": "Reverb"}, "is an effect"),
        ({"name": "New", "kind": "audio", "sound": "bass"}, "only an instrument track"),
        ({"name": "Master", "sound": "bass"}, "is the output"),
        ({"name": "First", "rename": "MASTER"}, "already a track"),
        ({"name": "Ghost", "rename": "Other"}, "no track"),
        ({"name": "  "}, "cannot name a track"),
    ],
)
def test_a_bad_item_takes_back_the_items_before_it(song, item, cause):
    assert cause in song.refused("tracks", items=[{"name": "First"}, item])["message"]


def test_an_808_kit_and_every_instrument_on_offer_are_audible(song, daw_rack):
    devices = daw_rack.call("daw_catalog", kind="device", query="instrument")["entries"]
    playable = (each for each in devices if each["kind"] == "instrument" and "needs" not in each)
    sounds = ["808 kit", *(each["name"] for each in playable if each["name"] != "Tape")]
    assert len(sounds) == 6
    for bar, sound in enumerate(sounds, 1):
        song.add(sound, sound, notes=f"{bar}|1 50 1/4")
    frames = song.hear()
    for bar, sound in enumerate(sounds):
        assert level_db(during(frames, 2 * bar, 2 * bar + 0.5)) > -45, sound
        assert level_db(during(frames, 2 * bar + 1.9, 2 * bar + 2)) < -55, sound


def test_an_unknown_sound_offers_real_ones(song):
    error = song.refused("tracks", items=[{"name": "Beat", "sound": "808 drumkit"}])
    assert error["nearest"][0] == "808 kit"


def test_a_new_sound_replaces_the_old_ones_effects_but_not_the_users(song):
    song.add("Keys", "warm pad", chords="C")
    assert song.track("Keys")["effects"]
    song.devices(ops=[{"track": "Keys", "op": "add", "type": "Compressor"}])
    track = song.tracks(items=[{"name": "Keys", "sound": "sine"}])["tracks"][0]
    assert (track["sound"], track["effects"], track["notes"]) == ("sine", ["Compressor"], 4)


def test_tempo_and_meter_changes_move_the_notes_in_time(song):
    timeline = song.timeline(
        meter=[{"sig": "3/4"}, {"at": "3", "sig": "6/8"}],
        tempo=[{"at": "2|1", "bpm": 180}, {"at": "3|1", "bpm": 90, "ramp": True}],
    )
    assert timeline["meter"] == [{"at": "1|1", "sig": "3/4"}, {"at": "3|1", "sig": "6/8"}]
    assert timeline["tempo"][2] == {"at": "3|1", "bpm": 90, "ramp": True}
    song.add("Click", "sine", notes="1|1 A5 1/32; 2|1 A5; 3|1 A5; 3|4 A5")
    ramp = 3 * 60 * math.log(180 / 90) / (180 - 90)
    assert onsets(song.hear()) == pytest.approx([0, 1.5, 1.5 + ramp, 2.5 + ramp], abs=0.003)
    assert len(song.timeline(tempo=[{"bpm": 100}], mode="replace")["tempo"]) == 1
    assert (
        "start of a bar" in song.refused("timeline", meter=[{"at": "2|2", "sig": "4/4"}])["message"]
    )


def test_markers_get_names_of_their_own_and_can_be_deleted(song):
    song.timeline(markers=[{"at": bar, "name": "Chorus"} for bar in ("9", "17")])
    song.delete(targets=["markers/chorus"])
    assert song.read()["markers"] == [{"at": "17|1", "name": "Chorus 2"}]


def test_delete_takes_regions_effects_and_pads_but_not_the_output(song):
    song.add("Drums", "909", grid="kick x...")
    song.add("Keys", "sine", chords="C")
    song.devices(ops=[{"track": "Drums", "op": "add", "type": "eq"}])
    assert song.refused("delete", targets=["Keys", "master"])["code"] == "conflict"
    assert song.refused("delete", targets=["Drums/Prat"])["nearest"][0] == "Drums/Part"
    reply = song.delete(targets=["Keys", "Keys/Part", "drums/part", "Drums/eq", "Drums/cowbell"])
    assert reply["deleted"] == ["Keys", "Keys/Part", "Drums/Part", "Drums/Revamp", "Drums/cowbell"]
    drums = song.track("Drums")
    assert names(song) == ["Drums", "master"]
    assert "regions" not in drums and "effects" not in drums
    assert [pad["note"] for pad in drums["pads"]] == [note for note in range(35, 82) if note != 56]


def test_timeline_lists_are_emptied_by_name(song):
    song.timeline(tempo=[{"at": "3", "bpm": 90}], markers=[{"at": "2", "name": "Verse"}])
    assert "`clear`" in song.refused("timeline", markers=[], mode="replace")["message"]
    cleared = song.timeline(clear=["markers", "tempo"])
    assert "markers" not in cleared and [each["bpm"] for each in cleared["tempo"]] == [120]


def test_a_mistyped_name_makes_no_track_when_the_change_needs_one(song):
    song.add("Vocal", "sine")
    for change in ({"frozen": False}, {"compact": True}, {"lanes": [{"lane": 1, "mute": True}]}):
        assert song.refused("tracks", items=[{"name": "Vocl", **change}])["nearest"][0] == "Vocal"
