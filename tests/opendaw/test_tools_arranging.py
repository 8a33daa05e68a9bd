import numpy as np
import pytest
import soundfile

from tests.opendaw.daw_client import RATE, TONE_DB, level_db, near, onsets, pitch_hz


@pytest.fixture
def form(song):
    """Three one-bar sections, each with a note of its own."""
    song.add("Keys", "Vaporisateur", notes="1|1 A4 1/4; 2|1 B4; 3|1 C4")
    song.timeline(markers=[{"at": str(bar), "name": name} for bar, name in enumerate("ABC", 1)])
    return song


def bars(song):
    events = song.notes_read(targets=["Keys"], format="json")["parts"][0]["events"]
    return " ".join(each["name"][0] + each["at"].removesuffix("|1") for each in events)


@pytest.mark.parametrize(
    ("op", "notes", "markers"),
    [
        ({"op": "copy", "section": "B"}, "A1 B2 B3 C4", "A,B,B 2,C"),
        ({"op": "copy", "section": "c", "to": "A"}, "C1 A2 B3 C4", "C 2,A,B,C"),
        ({"op": "move", "section": "A", "to": "end"}, "B1 C2 A3", "B,C,A"),
        ({"op": "swap", "section": "C", "to": "bar 1"}, "C1 B2 A3", "C,B,A"),
        ({"op": "insert", "range": "bars 2-3"}, "A1 B4 C5", "A,B,C"),
        ({"op": "cut", "section": "B"}, "A1 C2", "A,C"),
        ({"op": "cut", "range": "2|1-2|3"}, "A1 C2|3", "A,B,C"),
    ],
)
def test_notes_and_markers_move_together(form, op, notes, markers):
    sections = form.arrange(ops=[op])["sections"]
    assert (bars(form), ",".join(each["name"] for each in sections)) == (notes, markers)


def test_audio_automation_tempo_and_meter_go_with_their_sections(form):
    form.mix(items=[{"track": "Keys", "mute": True}])
    form.timeline(
        tempo=[{"at": "2", "bpm": 240}, {"at": "3", "bpm": 120}], meter=[{"at": "3", "sig": "2/4"}]
    )
    form.tone("Low", hz=300, seconds=3)
    form.tone("High", hz=900, seconds=1, at="3")
    steps = [{"at": "1", "value": 0}, {"at": "2", "value": -12, "curve": "step"}]
    form.automate(lanes=[{"address": "Low/db", "points": steps}])
    form.region_op("Keys/Part", "resize", length="3bars")
    reply = form.arrange(order=["C", "B", "A", "B"])
    assert (reply["seconds"], bars(form)) == (5, "C1 B2 A3 B4")
    assert [each["sig"] for each in form.read()["meter"]][:2] == ["2/4", "4/4"]
    frames = form.reopened().hear()
    heard = [
        (pitch_hz(frames, s + 0.2, s + 0.8), level_db(frames, s + 0.2, s + 0.8)) for s in range(5)
    ]
    wanted = [(900, 0), (300, -12), (300, 0), (300, 0), (300, -12)]
    assert heard == [(near(hz, 1), near(TONE_DB + db)) for hz, db in wanted]


@pytest.mark.parametrize(
    ("op", "words"),
    [
        ({"op": "cut", "section": "Bridge"}, "no section"),
        ({"op": "cut"}, "section or a range"),
        ({"op": "move", "range": "1-2", "to": "2"}, "inside"),
        ({"op": "swap", "range": "1-2", "to": "B"}, "overlap"),
        ({"op": "insert", "range": "1-9999"}, "end of the timeline"),
    ],
)
def test_impossible_arrangements_say_why(form, op, words):
    assert words in form.refused("arrange", ops=[op])["message"]


def click_kit(song):
    soundfile.write(song.rack.workspace / "tick.wav", np.full(200, 0.5), RATE)
    song.kit(track="Tick", pads=[{"note": 36, "file": "tick.wav"}])


def test_a_tempo_ramp_moves_the_last_click_to_the_computed_frame(song):
    click_kit(song)
    song.write("Tick", grid="kick x...x...x...x...", repeat=3)
    song.timeline(tempo=[{"bpm": 120}, {"at": "3", "bpm": 150, "ramp": True}])
    # The integral of 60 / bpm over a ramp of eight beats, and then three steady beats.
    computed = 8 * 60 / 30 * np.log(150 / 120) + 3 * 60 / 150
    assert onsets(song.hear())[-1] * RATE == near(computed * RATE, 64)
    assert song.read(at=["3|4"])["moments"][0]["seconds"] == near(computed, 0.005)


def test_swing_delays_the_off_beats_and_markers_repeat_their_section(song):
    click_kit(song)
    song.write("Tick", grid="kick x.x.x...........")
    song.timeline(swing=66.67, swing_grid="1/8")
    assert onsets(song.hear()) == near([0, 1 / 3, 0.5], 0.003)
    markers = [{"at": "1|1", "name": "Twice", "repeats": 2}, {"at": "1|3", "name": "Out"}]
    assert song.timeline(swing=50, markers=markers)["markers"] == markers
    assert onsets(song.hear()) == near([0, 0.25, 0.5, 1, 1.25, 1.5], 0.003)


def test_tuning_moves_the_synthesizer_and_the_key_reads_numerals(song):
    song.add("Keys", "Vaporisateur", notes="A4 1/1")
    reply = song.timeline(tuning_hz=432, key="f# minor")
    assert (reply["tuning_hz"], reply["key"]) == (432, "F# minor")
    assert pitch_hz(song.hear(), 0.2, 1.8) == near(432, 0.5)
    song.write("Keys", chords="i")
    assert "F#2" in song.text("Keys")
    assert "key" not in song.timeline(key="")
