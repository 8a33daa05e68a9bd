"""Audio and MIDI files in, and renders out."""

import mido
import numpy as np
import pytest
import soundfile

from tests.opendaw.daw_client import RATE, Song, during, onsets, write_tone
from tests.opendaw.engine_studio import level_db, pitches
from tests.opendaw.general_midi import BANK
from tests.support.ffmpeg import ebur128, needs_ffmpeg
from tests.support.waiting import eventually


@pytest.fixture
def tone(daw_rack):
    return write_tone(daw_rack.workspace / "Tóne take.wav", seconds=2)


@pytest.fixture
def waltz(daw_rack):
    """Two bars of 3/4, at 90 and then 180 BPM, with a flute note on each and a drum between."""

    def part(name, channel, program, pitch, first, gap):
        messages = [mido.MetaMessage("track_name", name=name)]
        messages.append(mido.Message("program_change", channel=channel, program=program))
        for wait in (first, gap):
            messages.append(mido.Message("note_on", channel=channel, note=pitch, time=wait))
            messages.append(mido.Message("note_off", channel=channel, note=pitch, time=24))
        return mido.MidiTrack(messages)

    conductor = [
        mido.MetaMessage("time_signature", numerator=3, denominator=4),
        mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(90)),
        mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(180), time=288),
        mido.MetaMessage("marker", text="Fast"),
    ]
    tracks = [conductor, part("Melody", 0, 73, 69, 0, 264), part("Beat", 9, 25, 37, 96, 264)]
    mido.MidiFile(ticks_per_beat=96, tracks=tracks).save(daw_rack.workspace / "waltz.MID")
    return "waltz.MID"


def test_an_imported_wav_renders_sample_for_sample(song, daw_rack):
    noise = np.random.default_rng(1).uniform(-0.9, 0.9, (RATE, 2)).astype("float32")
    soundfile.write(daw_rack.workspace / "noise.wav", noise, RATE, "FLOAT")
    assert song.import_(files=["noise.wav"])["tracks"][0]["kind"] == "audio"
    assert np.abs(song.hear() - noise).max() < 1e-6


def test_a_render_in_the_very_next_call_has_the_sample(song, daw_rack):
    for take in range(20):
        click = np.zeros(2400, "float32")
        click[0] = 0.3 + take / 50
        soundfile.write(daw_rack.workspace / "click.wav", click, RATE, "FLOAT")
        song.import_(files=["click.wav"])
        assert song.hear()[0] == pytest.approx(click[0])
        song.history(action="undo")


def test_audio_is_placed_trimmed_and_moved(song, daw_rack):
    rising = np.concatenate(
        [np.sin(2 * np.pi * hz * np.arange(44_100) / 44_100) for hz in (500, 750)]
    )
    soundfile.write(daw_rack.workspace / "two.flac", rising / 2, 44_100)
    song.audio(items=[{"file": "two.flac", "track": "A", "length": "1beat"}])
    placed = song.audio(items=[{"file": "two.flac", "track": "A", "at": "5s"}])["regions"][0]
    assert (placed["address"], placed["seconds"]) == ("A/two 2", 2)
    change = {"region": "A/two 2", "track": "B", "at": "2|1", "offset": 1, "gain_db": -6}
    assert song.audio(items=[change])["regions"][0]["range"] == "2|1-2|3"

    frames = song.hear()
    first, second = during(frames, 0.1, 0.4), during(frames, 2.1, 2.9)
    assert onsets(frames) == pytest.approx([0, 2], abs=0.001)
    assert (pitches(first), pitches(second)) == ([500], [750])
    assert level_db(first) == pytest.approx(-9.03, abs=0.05)
    assert level_db(second) == pytest.approx(-15.03, abs=0.05)
    assert not during(frames, 0.55, 1.95).any()


def test_audio_regions_never_come_to_overlap(song, tone):
    song.audio(items=[{"file": tone, "track": "A", "at": bar} for bar in ("1", "2")])
    for tool, arguments in (
        ("audio", {"items": [{"file": tone, "track": "A", "at": "2|4"}]}),
        ("audio", {"items": [{"region": "A/Tóne take", "at": "1|2"}]}),
        ("timeline", {"tempo": [{"bpm": 140}]}),
    ):
        assert "would overlap" in song.refused(tool, **arguments)["message"]
    assert "lasts 2.000 s" in song.refused("audio", items=[{"file": tone, "offset": 2}])["message"]


def test_a_midi_file_plays_in_time_with_fitting_sounds(song, waltz):
    reply = song.import_(files=[waltz])
    assert {each["name"]: each["sound"] for each in reply["tracks"]} == {
        "Melody": "concert flute" if BANK.is_file() else "flute",
        "Beat": "analog kit" if BANK.is_file() else "808 kit",
    }
    assert (round(reply["bpm"]), reply["sig"]) == (90, "3/4")
    assert song.read()["markers"] == [{"at": "2|1", "name": "Fast"}]
    assert song.text("Melody") == "1|1 A4 1/16 v64\n2|1 A4 1/16"
    assert onsets(song.hear(tracks=["Beat"])) == pytest.approx([2 / 3, 2 + 1 / 3], abs=0.003)


def test_a_song_that_has_begun_keeps_its_tempo_unless_told(song, waltz):
    song.add("Melody", "sine", notes="C4")
    kept = song.import_(files=[waltz])
    assert (kept["bpm"], kept["tracks"][0]["name"]) == (120, "Melody 2")
    assert "project's tempo" in kept["warnings"][0]
    song.import_(files=[waltz], at="5", tempo="adopt")
    tempo = {each["at"]: round(each["bpm"]) for each in song.read()["tempo"]}
    assert tempo == {"1|1": 120, "5|1": 90, "6|1": 180}
    assert song.text("Melody 3") == "5|1 A4 1/16 v64\n6|1 A4 1/16"


@pytest.mark.parametrize("name", ["broken.wav", "broken.mid", "absent.wav", "../outside.wav"])
def test_one_bad_file_imports_none(song, daw_rack, tone, waltz, name):
    if name.startswith("broken"):
        (daw_rack.workspace / name).write_text("not music")
    assert name in song.refused("import", files=[waltz, tone, name])["message"]


@needs_ffmpeg
def test_eight_bars_reach_minus_14_lufs_in_every_format(song, daw_rack):
    song.timeline(tempo=[{"bpm": 160}])
    song.add("Drums", "909", grid="kick x...x...x...x...\nclap ....x.......x...", repeat=8)
    song.add("Bass", "bass", notes="A1 1/8 A1 A2 A1 A1 A1 G2 A1", repeat=8)
    song.add("Keys", "keys", chords="Am7 | F | C | G", repeat=2)
    names = ["master.wav", "master.flac", "out/master.mp3"]
    outputs = song.render(outputs=[{"name": name, "lufs": -14} for name in names])["outputs"]
    assert [each["path"] for each in outputs] == [
        "renders/master.wav",
        "renders/master.flac",
        names[2],
    ]
    for output in outputs:
        lufs, peak = ebur128(daw_rack.workspace / output["path"])
        assert lufs == pytest.approx(-14, abs=0.3)
        assert lufs == pytest.approx(output["lufs"], abs=0.15)
        assert peak <= -1
        assert output["seconds"] == pytest.approx(14, abs=0.06)


def test_an_over_and_a_silence_are_flagged(song, tone):
    song.audio(items=[{"file": tone, "track": "Hot", "gain_db": 13.5}])
    hot, empty = song.render(outputs=[{"name": "hot"}, {"name": "none", "exclude": ["Hot"]}])[
        "outputs"
    ]
    assert hot["clipping"] and hot["true_peak_dbtp"] > 0 and "clips" in hot["warnings"][0]
    assert empty["silent"] and empty["lufs"] is None and not empty["clipping"]


def test_rendering_an_excerpt_of_one_track_leaves_the_project_alone(song, daw_rack):
    song.add("Low", "sine", notes="A3 4bars")
    song.add("High", "sine", notes="A5 4bars")
    file = daw_rack.workspace / song.project(action="save")["path"]
    before = file.read_bytes(), song.state(), song.history(action="list")
    output = song.render(outputs=[{"tracks": ["low"], "range": "bars 2-3", "lufs": -14}])[
        "outputs"
    ][0]
    assert (output["seconds"], round(output["lufs"], 1)) == (4, -14)
    assert pitches(song.frames(output)) == [220]
    song.project(action="save")
    assert (file.read_bytes(), song.state(), song.history(action="list")) == before


@pytest.mark.parametrize(
    "output",
    [
        {"tracks": ["Nobody"]},
        {"name": "../out.wav"},
        {"name": "a.mp3", "format": "wav"},
        {"name": "a.ogg"},
        {"bits": 20},
    ],
)
def test_a_bad_output_is_refused_before_any_job_starts(song, daw_rack, output):
    jobs = daw_rack.call("rack_job", action="list")["jobs"]
    song.refused("render", outputs=[output])
    assert daw_rack.call("rack_job", action="list")["jobs"] == jobs


def test_a_long_render_is_a_job_and_editing_goes_on(song, daw_rack):
    song.add("Lead", "sine", notes="A4 30bars")
    reply = daw_rack.call("daw_render", project=song.name, outputs=[{"name": "long/a"}], wait_s=0)
    song.mix(items=[{"track": "Lead", "mute": True}])
    assert (
        daw_rack.call("rack_job", action="status", id=reply["job"]["id"])["job"]["state"] != "done"
    )

    def finished():
        return daw_rack.call("rack_job", action="wait", id=reply["job"]["id"]).get("outputs")

    (output,) = eventually(finished, "the render")
    assert (output["seconds"], output["silent"]) == (62, False)
    assert [path.name for path in (daw_rack.workspace / "long").iterdir()] == ["a.wav"]


def test_each_project_renders_to_a_file_of_its_own(daw_rack, tone):
    paths = []
    for name in ("Song?", "Song*", "गीत.mp3"):
        song = Song(daw_rack, name)
        song.audio(items=[{"file": tone}])
        paths.append(song.render(tail_s=0)["outputs"][0]["path"])
    assert len(set(paths)) == 3 and paths[2] == "renders/गीत.mp3.wav"


def test_an_imported_marker_does_not_take_the_place_of_the_users(song, waltz):
    song.timeline(meter=[{"sig": "3/4"}], markers=[{"at": "2", "name": "Mine"}])
    assert "'Fast'" in song.import_(files=[waltz])["warnings"][0]
    assert song.read()["markers"] == [{"at": "2|1", "name": "Mine"}]


def test_a_pad_is_played_by_its_samples_name(song, tone):
    song.kit(track="Kit", pads=[{"note": 100, "file": tone}])
    song.write("Kit", grid="tóne take: x...............")
    song.write("Kit", notes="2|1 Tóne-Take 1/16")
    assert song.text("Kit") == "1|1 E7 1/16 v100\n2|1 E7 1/16"
