import numpy as np
import pytest
import soundfile

from tests.opendaw.daw_client import (
    RATE,
    TONE_DB,
    during,
    level_db,
    near,
    onsets,
    pitch_hz,
    write_tone,
)


@pytest.fixture
def riff(song):
    song.add("Keys", "Vaporisateur")
    song.write("Keys/Riff", notes="1|1 C4 1/4; 1|3 D4; 2|1 E4; 2|3 F4")
    return song


def played(song, target="Keys"):
    events = song.notes_read(targets=[target], format="json")["parts"][0].get("events", [])
    return " ".join(f"{each['name']}@{each['at']}" for each in events)


def write_steps(song):
    """Four half seconds, at 200, 400, 600 and 800 Hz."""
    time = np.arange(RATE // 2) / RATE
    steps = np.concatenate([np.sin(2 * np.pi * hz * time) / 4 for hz in (200, 400, 600, 800)])
    soundfile.write(song.rack.workspace / "steps.wav", steps, RATE)
    return "steps.wav"


def pitches(frames, every_s=0.5):
    starts = np.arange(round(len(frames) / RATE / every_s)) * every_s
    return [round(pitch_hz(frames, s + 0.3 * every_s, s + 0.7 * every_s), -1) for s in starts]


def test_notes_move_copy_and_split_with_their_region(riff):
    riff.region_op("Keys/Riff", "move", at="2")
    riff.region_op("Keys/Riff", "copy", name="Again")
    riff.region_op("Keys/Again", "split", at="5", name="Tail")
    assert riff.regions("Keys") == {
        "Keys/Riff": "bars 2-3",
        "Keys/Again": "bar 4",
        "Keys/Tail": "bar 5",
    }
    assert played(riff, "Keys/Tail") == "E4@5|1 F4@5|3"
    before = played(riff)
    riff.region_op("Keys/Again", "join", **{"with": ["Keys/Tail", "Keys/Riff"]})
    assert (riff.regions("Keys"), played(riff)) == ({"Keys/Again": "bars 2-5"}, before)


def test_a_loop_repeats_from_its_offset_and_flattens_to_the_same_notes(riff):
    (looped,) = riff.region_op("Keys/Riff", "loop", loop="1bar", offset="1/2", length="2bars")
    assert (looped["loop"], looped["loop_offset"]) == ("1/1", "1/2")
    assert played(riff) == "D4@1|1 C4@1|3 D4@2|1 C4@2|3"
    assert "loop" not in riff.region_op("Keys/Riff", "flatten")[0]
    assert played(riff) == "D4@1|1 C4@1|3 D4@2|1 C4@2|3"


def test_resizing_hides_notes_and_brings_them_back(riff):
    riff.region_op("Keys/Riff", "move", at="2")
    riff.region_op("Keys/Riff", "resize", at="2|3", length="1bar")
    assert played(riff) == "D4@2|3 E4@3|1"
    riff.region_op("Keys/Riff", "resize", at="1", length="8bars")
    assert played(riff) == "C4@2|1 D4@2|3 E4@3|1 F4@3|3"


def test_regions_overlap_only_on_lanes_of_their_own(riff):
    op = {"region": "Keys/Riff", "op": "copy", "at": "2", "linked": True}
    assert "would overlap" in riff.refused("regions", ops=[op])["message"]
    copy = riff.region_op(**op, lane=2, color="red")[1]
    assert (copy["lane"], copy["linked"], copy["color"]) == (2, True, "red")
    riff.tracks(items=[{"name": "Keys", "lanes": [{"lane": 1, "mute": True, "to": 2}]}])
    assert played(riff) == "C4@2|1 D4@2|3 E4@3|1 F4@3|3"
    riff.region_op("Keys/Riff 2", "move", at="3")
    item = {"name": "Keys", "lanes": [{"lane": 2, "mute": False}], "compact": True}
    assert "lanes" not in riff.tracks(items=[item])["tracks"][0]
    assert len(played(riff).split()) == 8


@pytest.mark.parametrize(
    ("op", "words"),
    [
        ({"op": "split", "at": "9"}, "inside bars 1-2"),
        ({"op": "move"}, "needs at"),
        ({"op": "set", "at": "3"}, "takes no `at`"),
        ({"op": "move", "track": "master"}, "only an instrument track"),
        ({"op": "join"}, "needs `with`"),
        ({"op": "create"}, "already has"),
        ({"op": "resize", "at": "5"}, "ends before"),
        ({"op": "set", "color": "loud"}, "not a colour"),
        ({"op": "move", "lane": 5}, "next lane"),
        ({"op": "loop", "loop": "1p", "length": "9000bars"}, "limit"),
    ],
)
def test_impossible_ops_say_why(riff, op, words):
    assert words in riff.refused("regions", ops=[{"region": "Keys/Riff", **op}])["message"]


def test_audio_is_split_moved_looped_and_healed(song):
    song.audio(items=[{"file": write_steps(song), "track": "A"}])
    song.region_op("A/steps", "split", at="1|3", name="End")
    assert pitches(song.reopened().hear()) == [200, 400, 600, 800]
    song.region_op("A/steps", "join", **{"with": ["A/End"]})
    song.region_op("A/steps", "resize", at="1|2", length="1/2")
    song.region_op("A/steps", "move", at="1")
    song.region_op("A/steps", "loop", times=3)
    song.region_op("A/steps", "split", at="1|4")
    assert pitches(song.hear()) == [400, 600] * 3


def test_fades_follow_their_curves(song):
    song.tone(fades={"in": "1s", "out": "1/4", "out_curve": 0.9})
    frames = song.hear()
    levels = [level_db(frames, at - 0.005, at + 0.005) - TONE_DB for at in (0.5, 1.25, 1.75)]
    assert levels == near([-6.02, 0, -20], 0.3)


@pytest.mark.parametrize(("mode", "hz"), [("smooth", 440), ("beats", 440), ("repitch", 330)])
def test_a_stretch_follows_the_tempo_and_keeps_pitch_unless_it_repitches(song, mode, hz):
    song.tone(hz=440, stretch=mode, source_bpm=120)
    song.timeline(tempo=[{"bpm": 90}])
    frames = song.hear()
    assert len(frames) / RATE == near(8 / 3, 0.01)
    assert pitch_hz(frames, 0.3, 2.3) == near(hz, 3)
    assert level_db(frames, 2.2, 2.5) == near(TONE_DB, 2)


def test_transposing_keeps_the_length_and_turning_stretch_off_restores_the_file(song):
    region = song.tone(hz=440)
    plain = song.hear()
    song.audio(items=[{"region": region, "semitones": 12}])
    frames = song.hear()
    assert (len(frames), pitch_hz(frames, 0.3, 1.7)) == (len(plain), near(880, 3))
    song.audio(items=[{"region": region, "fit": "3bars"}, {"region": region, "stretch": "off"}])
    assert np.array_equal(song.hear(), plain)


def test_warp_markers_place_moments_of_the_file_and_read_back(song):
    warp = [
        {"at": at, "seconds": s} for at, s in [("1|1", 0.5), ("1|3", 1), ("1|4", 1.5), ("2|1", 2)]
    ]
    (region,) = song.audio(items=[{"file": write_steps(song), "track": "A", "warp": warp}])[
        "regions"
    ]
    assert region["warp"] == warp
    song.region_op("A/steps", "split", at="1|2")
    assert pitches(song.hear()) == [400, 400, 600, 800]
    for bad, words in [(warp[::-1], "later than"), ([warp[0], {"at": "9", "seconds": 7}], "lasts")]:
        assert words in song.refused("audio", items=[{"region": "A/steps", "warp": bad}])["message"]


def test_transients_samples_and_moments_can_be_read(song):
    hits = np.zeros(2 * RATE)
    for at in (0.5, 1.25):
        burst = np.random.default_rng(1).uniform(-1, 1, 4000) * np.exp(-np.arange(4000) / 600)
        hits[round(at * RATE) :][:4000] = burst
    soundfile.write(song.rack.workspace / "hits.wav", hits / 2, RATE)
    song.audio(items=[{"file": "hits.wav"}])
    read = song.read(include=["transients", "samples"], at=["2.5s"])
    assert [at for at in read["tracks"][0]["regions"][0]["transients"] if at] == near(
        [0.5, 1.25], 0.02
    )
    assert read["samples"] == [{"name": "hits", "seconds": 2, "rate": RATE, "channels": 1}]
    assert read["moments"] == [
        {"at": "2|2", "seconds": 2.5, "pulses": 4800, "bpm": 120, "sig": "4/4"}
    ]


def test_a_note_clip_is_silent_until_launched_and_loops_until_stopped(riff):
    riff.clips(items=[{"track": "Keys", "name": "Hook", "from": "Keys/Riff", "length": "1bar"}])
    riff.write("Keys/Hook", notes="1|4 G4 1/4", mode="add")
    riff.clips(items=[{"track": "Keys", "name": "Hook", "reverse": True, "speed": 2}])
    assert played(riff) == "C4@1|1 D4@1|3 E4@2|1 F4@2|3"
    riff.transport(at="2", launch=["Keys/Hook"], length="4bars")
    riff.transport(at="2|4", stop_clips=["Keys"])
    assert played(riff) == "C4@1|1 D4@1|3 G4@2|1 D4@2|1.5 C4@2|2.5 G4@2|3 D4@2|3.5"


def test_an_audio_clip_plays_reversed_and_faster(song):
    song.tracks(items=[{"name": "A", "kind": "audio"}])
    clip = {"track": "A", "file": write_steps(song), "name": "Loop", "reverse": True, "speed": 2}
    song.clips(items=[clip])
    song.transport(launch=["A/Loop"], length="1bar")
    assert pitches(song.hear(), 0.25) == [1600, 1200, 800, 400] * 2


def test_an_automation_clip_is_launched_into_its_lane(song):
    song.tone()
    song.clips(items=[{"track": "Tone", "name": "Dip", "from": "Tone/db", "length": "1/4"}])
    song.automate(lanes=[{"address": "Tone/Dip", "points": [{"at": "1", "value": -12}]}])
    song.transport(at="1|2", launch=["Tone/Dip"], length="1/2")
    frames = song.hear()
    levels = [level_db(frames, at + 0.1, at + 0.4) - TONE_DB for at in (0, 0.5, 1, 1.5)]
    assert levels == near([0, -12, -12, 0])


def test_play_renders_the_loop_with_the_click(song):
    song.tone(at="3")
    reply = song.transport(action="play", loop="bar 2", click=True)
    frames, _ = soundfile.read(song.rack.workspace / reply["path"])
    assert (reply["range"], len(frames)) == ("bar 2", 2 * RATE)
    assert onsets(frames) == near([0, 0.5, 1, 1.5], 0.005)
    reply = song.transport(action="play", at="3|3", click=False)
    frames, _ = soundfile.read(song.rack.workspace / reply["path"])
    assert (len(frames), level_db(during(frames, 0, 0.9))) == (RATE, near(TONE_DB))
    assert song.transport(action="stop")["playing"] is False
    assert "playhead" in song.refused("transport", action="play", at="9")["message"]


def test_a_region_takes_another_file_and_keeps_its_edits(song):
    first = song.tone(hz=500, gain_db=-6)
    song.region_op(first, "split", at="1|3", name="Rest")
    other = write_tone(song.rack.workspace / "other take.wav", 700, 2)
    song.audio(items=[{"region": first, "file": other}])
    heard = song.hear()
    assert (pitch_hz(heard, 0.1, 0.9), pitch_hz(heard, 1.1, 1.9)) == (700, 500)
    assert level_db(heard, 0.1, 0.9) == near(TONE_DB - 6)
    short = write_tone(song.rack.workspace / "short take.wav", 700, 0.5)
    error = song.refused("audio", items=[{"region": "Tone/Rest", "file": short}])
    assert "short take" in error["message"]


def test_a_missing_sample_is_replaced_in_every_region_that_plays_it(song):
    stored = song.rack.workspace / ".backline/samples/v1"
    others = set(stored.glob("*"))
    first = song.tone(hz=333)
    song.region_op(first, "split", at="1|3")
    for path in set(stored.glob("*")) - others:
        path.unlink()
    assert song.project(action="validate")["missing_samples"]
    found = write_tone(song.rack.workspace / "found.wav", 334, 2)
    song.audio(items=[{"region": first, "file": found}])
    assert song.project(action="validate")["ok"]
    assert pitch_hz(song.hear(), 1.1, 1.9) == 334
