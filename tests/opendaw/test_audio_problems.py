"""What audio_analyze finds wrong with real music that was damaged in known ways."""

import numpy as np
import pytest
import soxr
from scipy.signal import butter, sosfilt

from backline_audio.problems import frames
from backline_audio.problems.examination import Examiner
from backline_audio.problems.problem import KINDS, TONAL
from tests.opendaw.audio_signals import noise, save, sine
from tests.opendaw.mix_faults import bell, damaged, mains, names
from tests.opendaw.speech_takes import babble, conversation
from tests.stems.real_music import RATE, true_stems


@pytest.fixture
def rack(browserless_rack):
    return browserless_rack


@pytest.fixture(scope="module")
def mix():
    # The clip has a spike at each end.
    return true_stems()["mix"][RATE // 10 : -RATE // 10] / 2


def heard(rack, samples, rate=RATE, measures=("problems",), **more):
    name = save(rack, "take.wav", samples, rate)
    return rack.call("audio_analyze", files=[name], measures=measures, **more)["files"][0]


def kinds(file):
    return [each["kind"] for each in file.get("problems", [])]


def test_a_sound_mix_has_no_problem_at_any_level_or_bandwidth(rack, mix):
    narrow = soxr.resample(mix, RATE, 16_000)
    versions = [(mix, RATE), (mix.mean(axis=1) / 30, RATE), (narrow, 16_000)]
    for samples, rate in [*versions, (soxr.resample(narrow, 16_000, 96_000), 96_000)]:
        file = heard(rack, samples, rate, measures=())
        assert (file["heard_as"], kinds(file)) == ("mix", [])


@pytest.mark.parametrize("kind", KINDS)
def test_each_fault_is_named_in_its_place(rack, mix, kind):
    if kind == "hum":
        # Its bass holds 50.4 Hz, which would hide the mains.
        mix = np.tile(soxr.resample(mix, RATE, 0.87 * RATE), (3, 1))
    damage = damaged(kind, mix, RATE, np.random.default_rng(1))
    worst = heard(rack, damage.samples)["problems"][0]
    assert names(worst, kind, damage) or (kind, worst["kind"]) == ("squashed", "clipping")
    assert worst["low_hz"] < worst["high_hz"] or kind == "hum"
    assert 0 <= worst["start_s"] < worst["end_s"] <= len(mix) / RATE + 0.01


def test_a_fault_in_one_part_of_a_song_is_placed_there(rack, mix):
    muddy = bell(mix, RATE, 300, 1, 14)
    song = np.concatenate([mix] * 5 + [muddy] * 5 + [mix] * 3) / 2
    (mud,) = (each for each in heard(rack, song)["problems"] if each["kind"] in TONAL)
    assert (mud["kind"], mud["amount"]) == ("mud", pytest.approx(14, abs=3))
    assert (mud["start_s"], mud["end_s"]) == pytest.approx((29, 59), abs=6)


def test_a_held_note_that_sinks_under_the_cymbals_does_not_ring(rack, mix):
    def hiss(band_hz, frames):
        white = np.random.default_rng(0).standard_normal((frames, 1))
        return sosfilt(butter(2, band_hz, "bandpass", fs=RATE, output="sos"), white, axis=0)

    song = np.concatenate([mix] * 6 + [mix + 0.2 * hiss((2000, 9000), len(mix))])
    held = heard(rack, song + 0.25 * hiss((2940, 3060), len(song)))
    assert (held["heard_as"], "resonance" in kinds(held)) == ("mix", False)
    assert "resonance" in kinds(heard(rack, bell(song, RATE, 3000, 12, 15) / 2))


def test_a_stem_or_a_tone_is_not_judged_as_a_mix(rack):
    for samples in (*(true_stems()[name] for name in ("bass", "vocals", "drums")), sine(440, 6)):
        file = heard(rack, samples)
        assert (file["heard_as"], set(kinds(file)) & {*TONAL, "clipping"}) == ("part", set())


def test_a_band_that_stops_and_starts_is_a_mix(rack, mix):
    stops = np.concatenate([mix, mix[: RATE // 2] / 30, mix, mix[: RATE // 2] / 30, mix])
    assert heard(rack, stops)["heard_as"] == "mix"


@pytest.mark.parametrize("hz", [50, 60])
def test_hum_is_heard_between_notes_that_cover_it(rack, hz):
    playing = np.repeat(np.random.default_rng(0).random((64, 1)) < 0.5, 12_000, axis=0)
    bursts = noise(16, channels=1, level=0.2) * playing
    music = sosfilt(butter(2, 700, fs=48_000, output="sos"), bursts, axis=0)
    music += noise(16, seed=1, channels=1, level=0.002)
    hum = 1e-3 * mains(len(music), 48_000, hz)
    with_hum, without = (heard(rack, x, 48_000, ["noise"])["noise"] for x in (music + hum, music))
    assert with_hum["hum_hz"] == pytest.approx(hz, abs=0.1)
    assert "hum_hz" not in without


def test_a_bump_against_a_reference_is_not_taken_for_missing_treble(rack, mix):
    reference = save(rack, "reference.wav", mix, RATE)
    file = heard(rack, bell(mix, RATE, 280, 1, 12) / 4, reference=reference)
    difference = file["versus_reference"]
    (departure,) = difference["departures"]
    assert departure["hz"] == pytest.approx(280, rel=0.1)
    assert departure["db"] == pytest.approx(12, abs=1)
    assert difference["level_db"] == pytest.approx(-12, abs=0.5)
    assert difference["spectrum"]["air"] == pytest.approx(0, abs=0.5)
    assert "more low mid than the reference" in " ".join(file["findings"])
    assert "less" not in " ".join(file["findings"])


def test_silences_noise_and_hum_of_a_voice_are_measured(rack):
    talk, places = conversation([babble(3, 120), babble(3, 190, 1)], [2, 0.1], apart_db=0)
    rough = talk + noise(len(talk) / 48_000, channels=1, level=0.005)
    rough += 0.004 * mains(len(talk), 48_000, 60)
    file = heard(rack, rough, 48_000, ["silences", "noise"], style="Speech")
    (silence,) = file["silences"]
    wanted = places[0].stop / 48_000, places[1].start / 48_000
    assert (silence["start_s"], silence["end_s"]) == pytest.approx(wanted, abs=0.15)
    assert file["noise"]["floor_dbfs"] == pytest.approx(-46.5, abs=1.5)
    assert file["noise"]["hum_hz"] == pytest.approx(60, abs=0.1)
    assert file["noise"]["hum_dbfs"] == pytest.approx(-48, abs=1)
    assert file["heard_as"] == "speech"
    assert {"hum", "noise"} <= set(kinds(file))
    assert "rock" in rack.error("audio_analyze", files=["take.wav"], style="rokc")["nearest"]


def test_a_long_file_keeps_no_more_frames(monkeypatch):
    monkeypatch.setattr(frames, "MAX_FRAMES", 50)
    examiner = Examiner(8000, 1)
    for second in range(40):
        examiner.add(sine(1000, 1, 0.5 if second >= 30 else 0.005, 8000)[:, np.newaxis])
    found = examiner.finish().frames
    assert len(found.powers) <= 60
    assert np.flatnonzero(found.playing)[0] * found.step_s == pytest.approx(30, abs=found.step_s)


def test_a_master_takes_the_width_and_loudness_of_its_reference(rack, mix):
    mid, side = mix.mean(axis=1), (mix[:, 0] - mix[:, 1]) / 2
    reference = save(rack, "wide.wav", mix, RATE)
    narrow = np.column_stack([mid + side / 2, mid - side / 2])
    files = [save(rack, "narrow.wav", bell(narrow, RATE, 400, 0.5, 4) / 5, RATE)]
    files.append(save(rack, "mono.wav", mid, RATE))
    match = ["tone", "width", "loudness"]
    made, mono = rack.call("audio_master", files=files, reference=reference, match=match)["files"]
    assert made["side_db"]["mid"] == pytest.approx(6, abs=0.5)
    assert "no stereo difference" in " ".join(mono["warnings"])
    reply = rack.call(
        "audio_analyze", files=[made["path"]], reference=reference, measures=["stereo"]
    )
    difference = reply["files"][0]["versus_reference"]
    assert (difference["loudness_lu"], difference["width"]) == pytest.approx((0, 0), abs=0.011)
    assert "departures" not in difference
    assert "reference" in rack.error("audio_master", files=files, match=match)["message"]
    both = rack.error("audio_master", files=files, reference=reference, match=match, lufs=-9)
    assert "leave out lufs" in both["message"]
