import base64
import io
import re
import subprocess

import numpy as np
import pytest
import soxr
from PIL import Image

from backline_audio.files import Encoding, write_audio
from tests.opendaw.audio_signals import (
    KICK,
    RATE,
    band,
    hit,
    mixed,
    noise,
    real_clip,
    save,
    sine,
    steady_beats,
    tone,
)
from tests.support import recordings
from tests.support.ffmpeg import ebur128, needs_ffmpeg

EVERYTHING = ["loudness", "spectrum", "stereo", "beats", "key", "chords", "sections", "masking"]


@pytest.fixture
def rack(browserless_rack):
    return browserless_rack


def heard(rack, samples, *measures, rate=RATE, **more):
    name = save(rack, "take.wav", samples, rate)
    (file,) = rack.call("audio_analyze", files=[name], measures=list(measures), **more)["files"]
    assert "error" not in file
    return file


def said(file):
    return " ".join(file.get("findings", []))


def test_levels_of_tones_are_their_arithmetic(rack):
    left = sine(100, 4, 0.2) + sine(1000, 4, 0.02)
    file = heard(rack, np.column_stack([left, left / 2]))
    assert file["loudness"]["sample_peak_dbfs"] == pytest.approx(-13.2, abs=0.1)
    assert file["spectrum"]["bass"] == pytest.approx(10 * np.log10(0.02 * 0.625), abs=0.1)
    assert file["spectrum"]["mid"] == pytest.approx(file["spectrum"]["bass"] - 20, abs=0.1)
    assert file["stereo"] == {
        "width": 0.1,
        "correlation": 1,
        "bass_correlation": 1,
        "balance_db": -6.02,
    }
    assert said(file).startswith("It leans 6.0 dB to the left.")
    assert "tempo" not in file


def test_short_term_loudness_and_range_follow_a_step(rack):
    """The first case of EBU Tech 3342: 20 s at each of two levels 10 dB apart."""
    steps = np.concatenate([sine(1000, 20, 10 ** (db / 20), 8000) for db in (-20, -30)])
    loudness = heard(rack, np.column_stack([steps, steps]), "loudness", rate=8000)["loudness"]
    assert loudness["range_lu"] == pytest.approx(10, abs=0.1)
    assert loudness["short_term_max_lufs"] == pytest.approx(-20, abs=0.3)
    curve, step = loudness["short_term_lufs"], loudness["short_term_step_s"]
    assert (len(curve), step) == (13, 3)
    assert curve[5] - curve[7] == pytest.approx(10, abs=0.1)


@needs_ffmpeg
def test_real_music(rack):
    (rack.workspace / "real").mkdir()
    # ffmpeg's meter leaves out a last part of under 100 ms, so the clip is cut to whole seconds.
    decode = ["ffmpeg", "-v", "error", "-i", real_clip(), "-t", "6", "-c", "pcm_f32le", "-map"]
    for index, stem in enumerate(["mix", "drums", "bass", "other", "vocals"]):
        subprocess.run([*decode, f"0:{index}", rack.workspace / f"real/{stem}.wav"], check=True)
    files = {each["path"]: each for each in rack.call("audio_analyze", files=["real"])["files"]}
    assert len(files) == 5
    for path, file in files.items():
        lufs, peak = ebur128(rack.workspace / path)
        assert file["loudness"]["lufs"] == pytest.approx(lufs, abs=0.1)
        assert file["loudness"]["true_peak_dbtp"] == pytest.approx(peak, abs=0.2)
    # The clip has no labels, but its stems must agree with its mix.
    mix = files["real/mix.wav"]
    assert mix["tempo"]["bpm"] == pytest.approx(files["real/drums.wav"]["tempo"]["bpm"], rel=0.01)
    assert mix["key"]["name"] == files["real/other.wav"]["key"]["name"]
    assert "key" not in files["real/drums.wav"]


@pytest.mark.parametrize(
    ("fault", "finding"),
    [
        (lambda x: x, None),
        (lambda x: (x * 40).clip(-1, 1), "It clips"),
        (lambda x: x + 0.02, "DC offset of 2.0%"),
        (lambda x: x[:, :1] * [1, -1], "out of phase"),
        (lambda x: x * [1, 0], "right channel is silent"),
        (lambda x: x[:, :1] * [1, 1], "channels are the same"),
        (lambda x: x[:, :1], "It is mono"),
        (lambda x: np.tile(x, 3), "has 6 channels"),
        (lambda x: x + np.outer(sine(70, 2), [1, -1]) / 6, "bass differs"),
        (lambda x: x + np.outer(sine(35, 2), [1, 1]), "under 56 Hz"),
    ],
)
def test_faults_are_named_and_sound_audio_has_none(rack, fault, finding):
    file = heard(rack, fault(noise(2) / 2 + noise(2, 1, 1)), "loudness", "spectrum", "stereo")
    assert finding in said(file) if finding else not said(file)


def test_tempo_key_and_chords_at_any_rate_level_and_tuning(rack):
    song = band(steady_beats(100, 32))
    for rate, gain, speed in ((RATE, 1, 1), (22_050, 0.01, 2 ** (0.3 / 12))):
        samples = gain * soxr.resample(song, RATE * speed, rate)
        file = heard(rack, samples, "tempo", "key", "chords", rate=rate)
        assert file["tempo"]["bpm"] == pytest.approx(100 * speed, abs=0.03)
        assert (file["tempo"]["beats_per_bar"], "beats_s" in file["tempo"]) == (4, False)
        assert {file["key"]["name"], file["key"]["relative"]} == {"A minor", "C major"}
        assert file["key"]["tuning_cents"] == pytest.approx(1200 * np.log2(speed), abs=4)
        assert [each["chord"] for each in file["chords"]] == ["Am", "F", "C", "G"] * 2
        starts = [each["start_s"] for each in file["chords"]]
        assert starts == pytest.approx(np.arange(8) * 2.4 / speed, abs=0.02)
        assert min(file["tempo"]["confidence"], *(c["confidence"] for c in file["chords"])) > 0.5


def test_beats_are_exact_to_the_end_of_a_long_song_with_a_break(rack):
    beats = steady_beats(123.45, 256, start=0.731)
    song = band(beats)
    song[round(beats[96] * RATE) : round(beats[112] * RATE)] = 0
    for hint in ({}, {"bpm": 122}):
        tempo = heard(rack, song, "beats", **hint)["tempo"]
        assert tempo["steady"]
        assert tempo["beats_s"][:256] == pytest.approx(beats[:256], abs=0.005)
        assert len(tempo["beats_s"]) <= 257
        assert tempo["first_downbeat_s"] == tempo["beats_s"][0]


def test_beats_follow_a_band_that_speeds_up(rack):
    beats = np.concatenate([[0], np.cumsum(60 / np.linspace(96, 112, 96))])
    file = heard(rack, band(beats), "beats")
    assert not file["tempo"]["steady"]
    assert file["tempo"]["beats_s"][:96] == pytest.approx(beats[:96], abs=0.015)
    assert "tempo varies" in said(file)


@pytest.mark.parametrize(("per_bar", "cut_beats"), [(4, 3), (4, 1.5), (3, 0), (3, 2)])
def test_the_first_downbeat_is_found_after_a_pickup(rack, per_bar, cut_beats):
    song = band(steady_beats(120, 12 * per_bar), per_bar=per_bar)[round(cut_beats * RATE / 2) :]
    tempo = heard(rack, song, "tempo")["tempo"]
    assert (tempo["bpm"], tempo["beats_per_bar"]) == (120, per_bar)
    assert tempo["first_downbeat_s"] == pytest.approx(-cut_beats % per_bar / 2, abs=0.01)


def test_a_known_tempo_settles_half_time(rack):
    song = band(steady_beats(72, 24))
    unaided = heard(rack, song, "tempo")["tempo"]
    assert {72, 144} <= {unaided["bpm"], *unaided["alternatives"]}
    for bpm in (72, 144):
        assert heard(rack, song, "tempo", bpm=bpm)["tempo"]["bpm"] == bpm


def test_noise_has_no_tempo_or_key_and_one_note_no_sure_key(rack):
    file = heard(rack, noise(12), "tempo", "key", "chords")
    assert not {"tempo", "key", "chords"} & set(file)
    assert re.search("No pulse.*too little steady pitch", said(file))
    assert heard(rack, tone(57, 3), "key")["key"]["confidence"] < 0.4


def test_sections_are_found_lettered_and_measured(rack):
    verse = band(steady_beats(120, 32))
    chorus = 2 * band(steady_beats(120, 32), [(65, 69, 72), (67, 71, 74)])
    song = np.concatenate([verse, chorus, verse])
    sections = heard(rack, song, "loudness", by_section=True)["sections"]
    assert [each["label"] for each in sections] == ["A", "B", "A"]
    assert [each["end_s"] for each in sections] == pytest.approx([16, 32, 48], abs=0.02)
    assert sections[1]["lufs"] - sections[0]["lufs"] == pytest.approx(6, abs=0.7)
    assert len(heard(rack, np.tile(verse, 3), "sections")["sections"]) == 1


def test_masking_needs_the_same_frequencies_at_the_same_time(rack):
    def on_beats(samples, late=0.0):
        return mixed([(at + late, samples) for at in np.arange(0, 6, 1.0)], 6)

    thump = sine(70, 0.3) * np.hanning(round(0.3 * RATE))
    stems = {"kick": on_beats(thump), "bass": on_beats(sine(76, 0.3, 0.15))}
    stems |= {"offbeat": on_beats(thump, 0.5), "flute": on_beats(sine(900, 0.3))}
    stems |= {"whisper": on_beats(thump / 30)}
    for name, samples in stems.items():
        save(rack, f"stems/{name}.wav", samples)
    reply = rack.call("audio_analyze", files=["stems"], measures=["masking"])
    (clash,) = reply["masking"]
    assert clash["files"] == ["stems/bass.wav", "stems/kick.wav"]
    assert 55 <= clash["low_hz"] <= 70 < clash["high_hz"] <= 90
    assert reply["findings"][0].startswith("bass and kick mask each other at ")
    alone = rack.call("audio_analyze", files=["stems/kick.wav"], measures=["masking"])
    assert "two or more" in alone["findings"][0]


def test_a_reference_is_compared_at_the_level_that_most_bands_agree_on(rack):
    reference = save(rack, "reference.wav", noise(4))
    file = heard(rack, noise(4) / 2, "loudness", reference=reference)
    assert file["versus_reference"]["loudness_lu"] == -6
    assert set(file["versus_reference"]["spectrum"].values()) == {0}
    boomy = heard(rack, noise(4, channels=1) + sine(100, 4, 0.02)[:, None], reference=reference)
    assert re.search(r"1\d dB more bass than the reference", said(boomy))
    assert rack.error("audio_analyze", files=[reference], reference="no.wav")["code"] == "not_found"


def test_the_picture_shows_where_the_sound_is(rack):
    samples = np.concatenate([np.zeros(2 * RATE), sine(1000, 2, 0.5), sine(100, 2, 2).clip(-1, 1)])
    result = rack.result("audio_analyze", files=[save(rack, "né 🎹.wav", samples)], picture=True)
    (drawn,) = [each for each in result.content if each.type == "image"]
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(drawn.data))).convert("RGB"), int)
    silence, high, low = (pixels[192:462, x].sum(axis=1) for x in (200, 560, 920))
    assert silence.max() < 100
    rows_hz = np.geomspace(20_000, 25, 270)
    assert rows_hz[[high.argmax(), low.argmax()]] == pytest.approx([1000, 100], rel=0.2)
    assert pixels[52, 920, 0] > 200 > pixels[52, 560, 0]


def test_each_odd_file_in_a_batch_gets_its_own_answer(rack):
    poisoned = noise(1)
    poisoned[RATE // 2] = np.nan
    good = band(steady_beats(120, 8))
    made = {"silence": np.zeros((RATE, 2)), "nan": poisoned, "good": good, "one": np.ones(1) / 2}
    made |= {"few": noise(0.0002), "dc": np.full(3 * RATE, 0.5), "faint": good * 1e-3}
    made |= {"cancels": np.outer(good, [1, -1]), "hit": mixed([(0.5, hit(KICK))], 3)}
    for name, samples in made.items():
        save(rack, f"odd/{name}.wav", samples)
    save(rack, "odd/slow.wav", noise(0.1), 1000)
    write_audio(rack.workspace / "odd/CAPS.MP3", good, RATE, Encoding("mp3"))
    (rack.workspace / "odd/cut.wav").write_bytes(
        (rack.workspace / "odd/good.wav").read_bytes()[:999]
    )
    (rack.workspace / "odd/text.wav").write_text("not audio")
    options = {"measures": EVERYTHING, "by_section": True, "picture": True}
    reply = rack.call("audio_analyze", files=["odd", "gone.wav", "../out.wav", ""], **options)
    files = {each["path"].removeprefix("odd/"): each for each in reply["files"]}
    errors = {name: each["error"]["code"] for name, each in files.items() if "error" in each}
    assert errors == {
        **dict.fromkeys(["cut.wav", "nan.wav", "text.wav"], "unreadable_audio"),
        **dict.fromkeys(["../out.wav", ""], "invalid_argument"),
        "gone.wav": "not_found",
    }
    assert "NaN" in files["nan.wav"]["error"]["message"]
    assert (files["silence.wav"]["silent"], said(files["silence.wav"])) == (True, "It is silent.")
    assert files["few.wav"]["loudness"]["lufs"] is None
    assert "too short" in said(files["few.wav"])
    for name in ("good.wav", "CAPS.MP3", "faint.wav", "cancels.wav"):
        assert files[name]["tempo"]["bpm"] == pytest.approx(120, abs=0.2)
    assert not any("tempo" in files[name] for name in ("dc.wav", "hit.wav", "one.wav"))
    error = rack.error("audio_analyze", files=["odd/nan.wav", "odd/text.wav"])
    assert error["message"].startswith("All 2 files failed")


def test_a_recorders_channels_count_alike_and_each_has_its_level(browserless_rack):
    rack = browserless_rack
    (rack.workspace / "gig").mkdir()
    channels = [recordings.tone(1000, 1) * (number == 4) for number in range(1, 7)]
    recordings.desk_recording(rack.workspace / "gig/desk.wav", channels, ["", "", "", "Bass"])
    (rack.workspace / "gig/desk.wav").rename(rack.workspace / "gig/desk.BWF")
    (found,) = rack.call("audio_analyze", files=["gig"], measures=["loudness"])["files"]
    assert found["loudness"]["lufs"] == pytest.approx(-15.05, abs=0.1)
    assert found["channel_levels"][2:4] == [
        {"channel": 3, "rms_dbfs": None, "peak_dbfs": None},
        {
            "channel": 4,
            "name": "Bass",
            "rms_dbfs": pytest.approx(-15.05, abs=0.1),
            "peak_dbfs": -12,
        },
    ]
