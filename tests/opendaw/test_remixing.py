"""Reversing, slicing, transposing a whole song, and how notes are spelled."""

import numpy as np
import pytest
import soundfile

from tests.opendaw.daw_client import RATE, during, near, pitch_hz


def write_steps(path, rate=RATE):
    """Four plucks of half a second, at 200, 400, 600 and 800 Hz."""
    time = np.arange(rate // 2) / rate
    plucks = [np.sin(2 * np.pi * hz * time) * np.exp(-8 * time) / 2 for hz in (200, 400, 600, 800)]
    soundfile.write(path, np.concatenate(plucks), rate)
    return path.name


def test_a_region_plays_its_own_part_backwards_and_then_forwards_again(song):
    file = write_steps(song.rack.workspace / "steps.wav")
    (region,) = song.audio(items=[{"file": file, "offset": 0.5, "length": "1s"}])["regions"]
    forwards = song.hear()

    for _ in range(2):
        song.audio(items=[{"region": region["address"], "reverse": True}])

    assert np.abs(song.hear()[::-1] - forwards)[1500:-1500].max() < 1e-3
    song.audio(items=[{"region": region["address"], "reverse": False}])
    assert np.abs(song.hear() - forwards).max() < 1e-3
    song.audio(items=[{"region": region["address"], "fit": "1bar", "reverse": True}])
    slowed = song.hear()
    assert [pitch_hz(slowed, 0.3, 0.9), pitch_hz(slowed, 1.3, 1.9)] == [near(600, 9), near(400, 9)]


@pytest.mark.parametrize("how", [{}, {"at": "beats", "bpm": 120}])
def test_slices_are_pads_that_play_the_file_again(song, how):
    file = write_steps(song.rack.workspace / "Break é.wav", 44_100)

    reply = song.kit(track="Chops", slice={"file": file, **how})

    assert [(x["note"], x["sample"]) for x in reply["pads"]] == [
        (36 + at, f"Break é {at + 1}") for at in range(4)
    ]
    song.write("Chops", notes=reply["notes"])
    audio = song.hear()
    for at, hz in enumerate((200, 400, 600, 800)):
        assert pitch_hz(audio, at / 2, at / 2 + 0.3) == near(hz, 2)
        assert np.abs(during(audio, at / 2, at / 2 + 0.01)).max() == near(0.48, 0.03)


def test_the_whole_song_is_transposed_without_its_kits(song):
    song.timeline(key="C major")
    song.add("Keys", "keys", notes="C4+E4+G4 1/1")
    song.add("Drums", "808 kit", grid="kick x...")
    song.tone("Voice")
    drums = song.text("Drums")

    reply = song.notes_transform(targets=["*"], steps=[{"op": "transpose", "semitones": 4}])

    assert (song.text("Keys"), song.text("Drums")) == ("1|1 E4+G#4+B4 1/1 v100", drums)
    assert song.timeline()["key"] == "E major"
    assert "'Voice'" in reply["warnings"][0]


@pytest.mark.parametrize(
    ("key", "written"),
    [("", "E3+G#3+B3"), ("C", "E3+G#3+B3"), ("C", "F3+Ab3+C4"), ("B", "D#4"), ("Ab", "Db4")],
)
def test_notes_are_spelled_by_the_key_and_the_chord(song, key, written):
    song.timeline(key=key)
    song.add("Keys", "sine", notes=f"{written} 1/1")
    assert song.text("Keys") == f"1|1 {written} 1/1 v100"


def test_statistics_are_spelled_by_the_key(song):
    song.add("Keys", "sine", notes="E4 1/4 F#4 G#4 B3 E4 1/1")
    assert song.theory(ask="stats")["parts"][0]["stats"]["highest"] == "G#4"
