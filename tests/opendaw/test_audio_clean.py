import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from backline_audio.speech.pauses import FADE_S, without
from scripts.records import table_voices
from tests.opendaw.audio_signals import noise, save, sine
from tests.opendaw.daw_client import level_db
from tests.opendaw.mix_faults import mains
from tests.opendaw.speech_takes import (
    RATE,
    babble,
    conversation,
    cut_out,
    hum_left_db,
    joins,
    lufs,
    si_sdr,
    with_noise,
)
from tests.stems.real_music import RATE as SINGER_RATE
from tests.stems.real_music import true_stems


@pytest.fixture
def rack(browserless_rack):
    return browserless_rack


def cleaned(rack, samples, rate=RATE, **arguments):
    name = save(rack, "talk.wav", samples, rate)
    (file,) = rack.call("audio_clean", files=[name], **arguments)["files"]
    frames, found_rate = soundfile.read(rack.workspace / file["path"], always_2d=True)
    assert found_rate == rate
    return frames, file


def two_voices(gaps_s):
    turns = [babble(2.5, (110, 200)[at % 2], at) for at in range(len(gaps_s))]
    talk, places = conversation(turns, gaps_s)
    return talk + noise(len(talk) / RATE, channels=1, level=1e-4), places


def test_a_real_voice_comes_out_of_noise_in_time(rack):
    """It is a singer with effects, whom a model of speech keeps less well."""
    voice = soxr.resample(true_stems()["vocals"], SINGER_RATE, 32_000)
    noisy = with_noise(voice, noise(8), -5)
    frames, file = cleaned(rack, noisy, 32_000, level=False)
    assert frames.shape == voice.shape
    assert si_sdr(voice, frames) > si_sdr(voice, noisy) + 4
    assert file["snr_after_db"] > file["snr_before_db"] + 15


@pytest.mark.skipif(not table_voices(), reason="needs recorded speech")
def test_recorded_speech_gains_eight_decibels_and_clean_speech_is_left(rack):
    voice, rate = table_voices()[0].read()
    noisy = with_noise(voice, noise(8), 5)
    assert si_sdr(voice, cleaned(rack, noisy, rate)[0]) > 13
    assert si_sdr(voice, cleaned(rack, voice, rate)[0]) > 30


@pytest.mark.parametrize(("hz", "rate"), [(50, 44_100), (60.1, 16_000)])
def test_hum_goes_and_the_voice_stays(rack, hz, rate):
    turns = [babble(1.5, 110 + 30 * at, at, rate) for at in range(4)]
    voice, _ = conversation(turns, [0.4] * 4, apart_db=0, rate=rate)
    hum = 0.02 * mains(len(voice), rate, hz, harmonics=12)
    frames, file = cleaned(rack, voice + hum, rate, denoise=False, level=False)
    assert file["hum_hz"] == pytest.approx(hz, abs=0.11)
    assert hum_left_db(voice, hum, frames) < -30
    frames, file = cleaned(rack, voice, rate, denoise=False, level=False)
    assert "hum_hz" not in file
    assert si_sdr(voice, frames) > 80


def test_a_quiet_speaker_is_brought_up_even_without_a_pause(rack):
    talk, places = two_voices([0.5, 0.0, 0.1, 0.3])
    frames, file = cleaned(rack, talk, denoise=False, lufs=-20)
    assert np.ptp([lufs(frames[place]) for place in places]) < 1.5
    assert file["levelled_db"] == pytest.approx(14, abs=1)
    assert file["lufs"] == pytest.approx(-20, abs=0.2) == lufs(frames)


def test_long_pauses_are_shortened_and_the_cuts_are_listed(rack):
    talk, _ = two_voices([2.0, 0.4, 3.0, 0.2])
    frames, file = cleaned(rack, talk, denoise=False, level=False, max_pause_s=0.6)
    removed = cut_out(talk, file["cuts"])
    assert [len(each) / RATE for each in removed] == pytest.approx([1.45, 2.45], abs=0.1)
    assert len(frames) == len(talk) - sum(map(len, removed))
    assert max(map(level_db, removed)) < -75
    after = joins(file["cuts"])[-1] + RATE // 10
    assert np.abs(frames[after:] - talk[after - len(frames) :]).max() < 1e-6
    (heard,) = rack.call("audio_analyze", files=[file["path"]], measures=["silences"])["files"]
    assert max(each["end_s"] - each["start_s"] for each in heard["silences"]) < 0.71


def test_the_microphones_of_one_recording_stay_in_step(rack):
    talk, places = two_voices([2.0, 2.0, 0.2, 0.2])
    host = talk.copy()
    host[places[1]] = host[places[3]] = 0
    guest = talk - host
    names = (
        save(rack, "mics/host.wav", host + guest / 10),
        save(rack, "mics/guest.wav", guest + host / 100),
    )
    files = rack.call("audio_clean", files=names, denoise=False, max_pause_s=1)["files"]
    assert files[0]["cuts"] == files[1]["cuts"]
    assert len(files[0]["cuts"]) == 2
    assert files[0]["lufs"] == pytest.approx(files[1]["lufs"], abs=1)
    assert [each["levelled_db"] for each in files] == [0, 0]
    assert "as one recording" in files[0]["warnings"][0]


def test_nothing_is_replaced_and_each_odd_file_gets_its_own_answer(rack):
    made = {"silence": np.zeros(RATE), "one": np.ones(1) / 2, "Très court": noise(0.05)}
    names = [save(rack, f"cleaned/{name}.wav", samples) for name, samples in made.items()]
    names += [save(rack, "slow.wav", noise(0.1), 4000), "missing.wav"]
    before = (rack.workspace / names[2]).read_bytes()
    *written, slow, missing = rack.call("audio_clean", files=names, max_pause_s=0.2)["files"]
    assert [each["path"] for each in written] == [f"cleaned/{name} 2.wav" for name in made]
    assert [each["seconds"] for each in written] == [1, 0, 0.05]
    assert all("No speech" in " ".join(each["warnings"]) for each in written)
    assert (rack.workspace / names[2]).read_bytes() == before
    assert "at least 8000" in slow["error"]["message"]
    assert missing["error"]["code"] == "not_found"
    assert rack.error("audio_clean", files=["missing.wav"])["outcome"] == "refused"


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sets(st.integers(1, 18), max_size=8), st.integers(50, 3000))
def test_a_cut_makes_no_click_wherever_the_blocks_end(edges, block):
    rate, edges = 8000, sorted(edges)
    cuts = [(start / 20, end / 20) for start, end in zip(edges[::2], edges[1::2], strict=False)]
    tone = sine(113, 1, 0.5, rate).astype(np.float32)[:, np.newaxis]
    result = np.concatenate(list(without(np.split(tone, range(block, rate, block)), rate, cuts)))
    assert len(result) == round(rate * (1 - sum(end - start for start, end in cuts)))
    steepest = np.abs(np.diff(tone, axis=0)).max()
    assert np.abs(np.diff(result, axis=0)).max() < 1.42 * steepest + 1 / (FADE_S * rate)
