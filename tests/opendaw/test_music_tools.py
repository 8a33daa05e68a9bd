"""daw_generate, daw_notes_transform and daw_theory, through the gateway."""

import numpy as np
import pytest

from backline_music.notation import parse_key, parse_notes
from backline_music.styles import styles
from tests.opendaw.daw_client import RATE


def notes(song, target):
    return parse_notes(song.text(target)).notes


def generate(song, seed=1, preview=False, **part):
    return song.generate(parts=[part], seed=seed, preview=preview)["parts"][0]


def transform(song, target, *steps, **arguments):
    return song.notes_transform(targets=[target], steps=list(steps), **arguments)


def test_theory_needs_no_project_and_makes_none(browserless_rack):
    assert browserless_rack.call("daw_theory", ask="key", chords="Dm7 G7 Cmaj7")["key"] == "C major"
    assert browserless_rack.call("daw_project", action="list") == {}


def test_eight_bars_at_a_loudness_take_three_calls(daw_rack):
    daw_rack.call("daw_project", action="new")
    made = daw_rack.call("daw_generate", parts=[{"kind": "band", "style": "house"}], seed=1)
    reply = daw_rack.finished("daw_render", outputs=[{"name": "a.wav", "lufs": -14}])
    (output,) = reply["outputs"]
    assert [track["target"] for track in made["parts"][0]["tracks"]] == ["Drums", "Bass", "Chords"]
    assert output["lufs"] == pytest.approx(-14, abs=0.2)
    assert 0 <= output["seconds"] - 8 * 4 * 60 / 124 < 3


def test_a_preview_changes_nothing_and_shows_what_the_seed_then_writes(song):
    part = {"kind": "band", "chords": "i | VI | III | VII", "key": "Bm", "style": "Hip-Hop"}
    shown = song.generate(parts=[part], preview=True)
    assert song.read()["bars"] == 0
    made = generate(song, shown["seed"], **part)
    assert (made["chords"], made["bpm"]) == ("Bm | G | D | A", 90)
    for track in shown["parts"][0]["tracks"]:
        assert parse_notes(track["notes"]).notes == notes(song, track["target"])
    before = song.state()
    generate(song, shown["seed"], **part)
    assert song.state() == before
    song.history(action="undo")


def test_a_song_has_markers_and_named_regions_and_is_one_undo_step(song):
    empty = song.state()
    options = {
        "form": "intro 2, verse 4, chorus 4, verse 4",
        "chorus": "F | G",
        "roles": ["bass", "chords"],
    }
    made = generate(song, kind="song", chords="C | Am", options=options)
    assert [m["name"] for m in song.read()["markers"]] == ["Intro", "Verse", "Chorus", "Verse 2"]
    assert song.regions("Bass") == {
        "Bass/Verse": "bars 3-6",
        "Bass/Chorus": "bars 7-10",
        "Bass/Verse 2": "bars 11-14",
    }
    assert made["sections"][2]["chords"] == "F | G | F | G"
    verse = song.text("Bass/Verse")
    assert (
        generate(song, 5, kind="bass", target="bass/chorus", style="disco")["range"] == "bars 7-10"
    )
    assert (song.text("Bass/Verse"), len(song.regions("Bass"))) == (verse, 3)
    song.history(action="undo", steps=2)
    assert song.state() == empty


def test_new_parts_follow_what_the_song_already_plays(song):
    song.timeline(tempo=[{"at": "1|1", "bpm": 97}])
    song.add("Piano", "keys", chords="key Eb: I | vi | ii V7 | I")
    song.add("Kit", "808 kit", grid="kick x....x....x.....*8")
    made = generate(song, kind="bass", style="pop")
    assert (made["key"], made["chords"], made["bpm"]) == ("Eb major", "Eb | Cm | Fm Bb7 | Eb", 97)
    assert {n.start for n in notes(song, "Kit")} <= {n.start for n in notes(song, "Bass")}
    assert "kit" in song.refused("generate", parts=[{"kind": "bass", "target": "Kit"}])["message"]


def test_the_parts_of_one_call_share_their_chords(song):
    def charts(*parts):
        return [part["chords"] for part in song.generate(parts=parts, preview=True)["parts"]]

    assert charts({"kind": "bass"}, {"kind": "pad", "chords": "Dm G"}) == ["Dm | G | Dm | G"] * 2
    verse, over_it = charts({"kind": "bass"}, {"kind": "pad", "options": {"section": "chorus"}})
    assert verse == over_it


def test_a_tune_gets_chords_and_a_variation(song):
    song.add("Tune", "flute", notes="G4 1/4 B4 D5 B4 C5 E5 G5 E5 D5 F#5 A5 F#5 G5 1/1")
    assert generate(song, kind="pad", bars=4)["chords"] == "G | C | D | G"
    made = generate(song, kind="variation", target="Tune", options={"amount": 1})
    later = [note for note in notes(song, "Tune") if note.start >= 4 * 3840]
    assert (made["range"], made["tracks"][0]["count"]) == ("bars 5-8", len(later))
    assert {note.pitch % 12 for note in later} <= parse_key("G").classes


def test_existing_tracks_keep_their_sound_until_restyled(song):
    song.add("Bass", "acid bass", notes="C2")
    part = {"kind": "band", "style": "waltz", "bars": 2, "options": {"roles": "bass"}}
    assert len(song.generate(parts=[part])["warnings"]) == 2
    assert song.track("Bass")["sound"] == "acid bass"
    generate(song, **part | {"options": {"roles": "bass", "restyle": True}})
    state = song.read()
    assert song.track("Bass")["sound"] == "upright bass"
    assert (state["meter"][0]["sig"], state["tempo"][0]["bpm"]) == ("3/4", 150)


@pytest.mark.parametrize(
    ("part", "words", "nearest"),
    [
        ({"style": "hause"}, "no style", "house"),
        ({"chords": "Am | Fmja7"}, "not a chord", "Fmaj7"),
        ({"key": "A miner"}, "not a key", "A minor"),
        ({"options": {"swng": 60}}, "no setting", "swing"),
        ({"options": {"roles": "drum"}}, "no role", "drums"),
        ({"kind": "song", "options": {"form": "intro, corus"}}, "no section", "chorus"),
        ({"options": {"swing": "lots"}}, "50 to 75", None),
        ({"kind": "bass", "options": {"rhythm": "boom"}}, "not a rhythm", None),
        ({"kind": "bass", "options": {"sound": "zzz"}}, "no sound", None),
        ({"kind": "bass", "target": "master"}, "the output", None),
        ({"chords": "N.C."}, "no chord", None),
        ({"at": "2|3"}, "starts with a bar", None),
        ({"at": "9999"}, "end of the timeline", None),
        ({"kind": "variation"}, "what to vary", None),
    ],
)
def test_a_bad_part_is_refused_whole(song, part, words, nearest):
    error = song.refused("generate", parts=[{"kind": "pad", "bars": 4}, {"kind": "band"} | part])
    assert words in error["message"]
    assert not nearest or error["nearest"][0] == nearest


def test_a_filter_limits_a_pipeline_and_regions_stay(song):
    song.add("Keys", "keys")
    song.write("Keys/A", notes="C4 1/4 E4 G4 v30 B4 v100")
    song.write("Keys/B", at="5", notes="F4 1/2 A4 v30")
    regions = song.regions("Keys")
    reply = transform(song, "Keys", {"op": "delete"}, where={"max_velocity": 40})
    assert reply["parts"] == [{"target": "Keys", "matched": 2, "count": 0, "changed": 2}]
    steps = {"op": "transpose", "degrees": 1, "key": "C"}, {"op": "set", "velocity": 64}
    transform(song, "Keys", *steps, where={"low": "E4"})
    assert notes(song, "Keys") == parse_notes("C4 1/4 F4 v64 r C5; 5|1 G4 1/2").notes
    transform(song, "Keys", {"op": "humanize", "timing": 200}, seed=3)
    assert song.regions("Keys").keys() == regions.keys()
    assert (
        "No note" in transform(song, "Keys", {"op": "legato"}, where={"low": "C8"})["warnings"][0]
    )


def test_moved_notes_leave_their_place_and_copies_do_not(song):
    song.add("Lead", "flute", notes="3|1 A4 1/4 C5 E5 A5")
    for by, bar in (("-2bars", 0), ("6bars", 6)):
        transform(song, "Lead", {"op": "shift", "by": by})
        assert [note.start for note in notes(song, "Lead")] == [
            bar * 3840 + n * 960 for n in range(4)
        ]
    before = song.text("Lead")
    for degrees in (2, -2):
        reply = transform(
            song, "Lead", {"op": "transpose", "degrees": degrees}, copy_to="Second/Low"
        )
    assert (reply["key"], song.text("Lead")) == ("A minor", before)
    assert notes(song, "Second/Low") == parse_notes("7|1 F4 1/4 A4 C5 F5").notes
    assert song.track("Second")["sound"] == "flute"


def test_a_key_that_was_given_holds_for_later_calls(song):
    generate(song, kind="bass", key="E dorian", chords="i", options={"rhythm": "x___"})
    assert generate(song, kind="pad")["key"] == "E dorian"
    assert song.theory(ask="chords", target="Pad")["numerals"].startswith("i | i")
    assert transform(song, "Bass", {"op": "transpose", "degrees": 5})["key"] == "E dorian"
    assert {note.pitch % 12 for note in notes(song, "Bass")} == {1}


def test_the_songs_key_follows_when_all_its_notes_move(song):
    def key_of_a_new_part():
        return generate(song, kind="melody", bars=2, preview=True)["key"]

    band = {"kind": "band", "chords": "I V", "bars": 2, "options": {"roles": "bass chords"}}
    generate(song, key="C", **band)
    generate(song, key="Eb", **band)
    assert song.timeline()["key"] == "Eb major"
    for step, key in (({"semitones": 1}, "E major"), ({"op": "change_key", "to": "Gm"}, "G minor")):
        steps = [{"op": "transpose"} | step]
        assert key in song.notes_transform(targets=["Bass", "Chords"], steps=steps)["warnings"][0]
        assert song.timeline()["key"] == key_of_a_new_part() == key
    for track in ("Bass", "Chords"):
        reply = transform(song, track, {"op": "transpose", "semitones": 1})
        assert "stays G minor" in reply["warnings"][0]
    assert (song.timeline()["key"], key_of_a_new_part()) == ("G minor", "G# minor")


def test_a_clip_is_transformed_in_its_slot(song):
    song.add("Keys", "sine", notes="C4 1/4 E4")
    song.clips(items=[{"track": "Keys", "slot": 1, "from": "Keys/Part", "name": "Riff"}])
    transform(song, "Keys/Riff", {"op": "transpose", "octaves": 1}, where={"low": "E4"})
    assert [note.pitch for note in notes(song, "Keys/Riff")] == [60, 76]
    assert [note.pitch for note in notes(song, "Keys")] == [60, 64]


def test_the_tools_work_inside_a_batch_and_are_in_the_catalog(song):
    ops = [
        {"tool": "daw_generate", "args": {"parts": [{"kind": "pad", "chords": "C", "bars": 1}]}},
        {"tool": "daw_notes_transform", "args": {"targets": ["Pad"], "steps": [{"op": "gate"}]}},
    ]
    song.batch(ops=ops)
    assert {note.length for note in notes(song, "Pad")} == {1920}
    for kind, name in {
        "template": "jazz",
        "generator": "arp",
        "transform": "echo",
        "scale": "blues",
    }.items():
        assert song.rack.call("daw_catalog", kind=kind, query=name)["entries"][0]["name"] == name


def test_a_transposed_note_sounds_at_its_new_pitch(song):
    song.add("Tone", "sine", notes="A4 1/1")
    transform(song, "Tone", {"op": "transpose", "semitones": 7})
    assert np.argmax(np.abs(np.fft.rfft(song.hear()[:RATE, 0]))) == 659


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"op": "quantise"}, "no transform"),
        ({"semitones": 2}, "needs `op`"),
        ({"op": "transpose"}, "Give one of"),
        ({"op": "transpose", "semitones": 100}, "0 to 127"),
        ({"op": "transpose", "semitones": [1]}, "whole number"),
        ({"op": "shift", "by": "-1bar"}, "before the song"),
        ({"op": "groove", "source": "Nobody"}, "no track"),
    ],
)
def test_a_bad_step_is_refused_whole(song, step, words):
    song.add("Keys", "sine", notes="C4")
    steps = [{"op": "gate"}, step]
    assert words in song.refused("notes_transform", targets=["Keys"], steps=steps)["message"]


def test_theory_describes_a_part(song):
    song.add("Keys", "keys", chords="Am | F | C/E | Dm7 E7")
    song.add("Tune", "flute", notes="A4 1/8 B4 C5 1/4 E5 1/2 F4 1/8 G4 A4 1/4 C5 1/2")
    key = song.theory(ask="key")
    assert (key["key"], key["outside"], key["other_keys"][0]["key"]) == (
        "A minor",
        ["G#"],
        "C major",
    )
    found = song.theory(ask="chords", target="Keys")
    assert (found["chords"], found["numerals"]) == (
        "Am | F | C/E | Dm7 E7",
        "i | VI | III/5 | iv7 V7",
    )
    assert song.theory(ask="chords", chords="iv V")["chords"] == "Dm | E"
    (part,) = song.theory(ask="stats", target="Tune")["parts"]
    assert [part["stats"][name] for name in ("lowest", "highest", "polyphony")] == ["F4", "E5", 1]
    (part,) = song.theory(ask="motifs", target="Tune")["parts"]
    assert part["motifs"][0]["at"] == ["1|1", "2|1"]
    transform(song, "Tune", {"op": "swing", "step": "1/8", "percent": 62})
    rhythm = song.theory(ask="rhythm", target="Tune")["parts"][0]["rhythm"]
    assert (rhythm["grid"], rhythm["swing"], rhythm["pattern"]) == ("1/8", 62, "x.x.x...x.......")
    error = song.rack.error("daw_theory", project=song.name, ask="stats", range="bars 9-12")
    assert "no notes" in error["message"]


def test_suggestions_can_be_written_as_they_are(song):
    song.add("Keys", "sine")
    ideas = song.theory(ask="reharmonize", chords="C | Am | F | G")["suggestions"]
    charts = {idea["name"]: idea["chords"] for idea in ideas}
    assert charts["sevenths"] == "Cmaj7 | Am7 | Fmaj7 | G7"
    assert charts["secondary dominants"] == "C E7 | Am C7 | F D7 | G"
    assert charts["tritone substitutes"] == "C | Am | F | Db7"
    for idea in ideas:
        assert (
            song.theory(ask="chords", chords=idea["numerals"], key="C")["chords"] == idea["chords"]
        )
    pivot = song.theory(ask="modulate", key="C", options={"to": "G"})["suggestions"][0]
    assert (pivot["chords"], pivot["numerals"]) == ("C | Am | D7 | G", "IV | ii | V7 | I")
    voicings = song.theory(ask="voice", chords="Dm7 G7 Cmaj7", options={"voicing": "rootless"})
    song.write("Keys", notes=voicings["suggestions"][0]["notes"])
    assert {note.pitch % 12 for note in notes(song, "Keys") if not note.start} == {5, 9, 0, 4}


@pytest.mark.parametrize("style", ["metal", "ambient"])
def test_the_densest_and_the_softest_styles_render_at_a_usable_level(song, style):
    options = {"section": "chorus", "roles": "drums bass chords pad arp melody"}
    made = generate(song, kind="band", style=style, bars=1, options=options)
    (output,) = song.render(outputs=[{"range": "bar 1"}], tail_s=0)["outputs"]
    assert output["true_peak_dbtp"] < -1
    assert -26 < output["lufs"] < -16
    assert made["bpm"] == styles()[style].bpm
