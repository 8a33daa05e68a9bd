import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from backline_audio.files import Encoding, read_audio, write_audio
from backline_audio.mastering import deliver
from backline_audio.metering.meter import Meter, measure
from backline_service.errors import InvalidArgument
from tests.support.ffmpeg import ebur128, needs_ffmpeg
from tests.support.memory import peak_bytes

RATE = 48_000


def sine(hz, dbfs, seconds, phase=0.0):
    wave = np.sin(2 * np.pi * hz * np.arange(round(seconds * RATE)) / RATE + phase)
    return np.stack([wave, wave], axis=1).astype(np.float32) * 10 ** (dbfs / 20)


def groove(seconds=4.0, rate=RATE, channels=2):
    """Bass, a chord and full-band hits, with a passage that the relative gate drops."""
    time = np.arange(round(seconds * rate))[:, None] / rate
    hiss = np.random.default_rng(7).standard_normal((len(time), channels))
    kick = np.sin(2 * np.pi * 55 * time) * np.exp(-12 * (time % 0.5))
    chord = sum(np.sin(2 * np.pi * hz * time) for hz in (220, 277, 330))
    mix = 0.25 * kick + 0.02 * chord + 0.08 * hiss * np.exp(-50 * (time % 0.25))
    return (mix * np.where(time % 4 > 3, 0.05, 1)).astype(np.float32)


def saved(folder, samples, rate=RATE):
    write_audio(folder / "source.wav", samples, rate, Encoding("wav", 32))
    return folder / "source.wav"


def metered(*blocks):
    meter = Meter(RATE, blocks[0].shape[1])
    for block in blocks:
        meter.add(block)
    return meter.finish()


def test_the_standards_reference_tone_and_gates():
    assert metered(sine(997, -23, 2)).lufs == pytest.approx(-23, abs=0.02)
    assert metered(sine(997, -23, 2)[:, :1]).lufs == pytest.approx(-26.01, abs=0.02)
    quiet = [sine(997, -72, 1), sine(997, -36, 2)]
    assert metered(*quiet, sine(997, -23, 20), *quiet).lufs == pytest.approx(-23, abs=0.1)


def test_a_peak_between_samples_is_found():
    swell = np.hanning(RATE)[:, None].astype(np.float32)
    measured = metered(sine(RATE / 4, 2, 1, np.pi / 4) * swell)
    assert measured.sample_peak_dbfs == pytest.approx(-1.01, abs=0.02)
    assert measured.true_peak_dbtp == pytest.approx(2, abs=0.02)
    assert measured.clipped_samples == 0


@needs_ffmpeg
@pytest.mark.parametrize(
    ("rate", "channels"),
    [(8000, 1), (11_025, 2), (44_100, 2), (48_000, 6), (88_200, 2), (96_000, 1), (192_000, 2)],
)
def test_the_meter_agrees_with_ffmpeg(tmp_path, rate, channels):
    path = saved(tmp_path, groove(4, rate, channels), rate)
    if channels > 2:
        soundfile.write(path, groove(4, rate, channels), rate, "FLOAT", format="WAVEX")
    measured, (lufs, peak) = measure(path), ebur128(path)
    assert measured.lufs == pytest.approx(lufs, abs=0.05)
    assert measured.true_peak_dbtp == pytest.approx(peak, abs=0.1)


@settings(derandomize=True, deadline=None, max_examples=15, database=None)
@given(st.lists(st.integers(0, RATE), max_size=6))
def test_block_sizes_do_not_matter(cuts):
    whole, split = metered(groove(1)), metered(*np.split(groove(1), sorted(cuts)))
    assert split.frames == whole.frames
    assert (split.lufs, split.true_peak_dbtp) == pytest.approx((whole.lufs, whole.true_peak_dbtp))


@needs_ffmpeg
@pytest.mark.parametrize(
    ("format", "bits", "rate", "lufs", "ceiling"),
    [
        ("wav", 24, 48_000, -14, None),
        ("wav", 16, 44_100, -11, -0.3),
        ("flac", 24, 96_000, -16, -3),
        ("mp3", None, 44_100, -12, None),
        ("mp3", None, 48_000, -14, -2),
    ],
)
def test_a_master_lands_on_target_under_the_ceiling(tmp_path, format, bits, rate, lufs, ceiling):
    out = tmp_path / "out"
    delivery = deliver(
        saved(tmp_path, groove()),
        out,
        format=format,
        bits=bits,
        rate=rate,
        lufs=lufs,
        ceiling_dbtp=ceiling,
    )
    heard_lufs, heard_peak = ebur128(out)
    assert heard_lufs == pytest.approx(lufs, abs=0.15)
    assert (ceiling or -1) - 1 < heard_peak <= (ceiling or -1)
    assert delivery.target_reached
    assert delivery.limiting_db > 0.5
    assert delivery.measurement == measure(out)
    assert (delivery.measurement.rate, delivery.measurement.frames) == (rate, 4 * rate)


def test_with_nothing_asked_audio_is_untouched_and_overs_are_counted(tmp_path):
    loud = 4 * groove(1)
    source = saved(tmp_path, loud)
    delivery = deliver(source, tmp_path / "out", bits=32)
    assert np.array_equal(read_audio(tmp_path / "out").samples, loud)
    assert (delivery.gain_db, delivery.limiting_db, delivery.target_reached) == (0, 0, None)
    for format in ("flac", "mp3"):
        clipped = deliver(source, tmp_path / "out", format=format).measurement.clipped_samples
        assert clipped >= np.count_nonzero(abs(loud) > 1) > 0


def test_a_target_with_room_is_plain_gain(tmp_path):
    delivery = deliver(saved(tmp_path, groove()), tmp_path / "out", bits=32, lufs=-30)
    expected = groove() * 10 ** (delivery.gain_db / 20)
    assert np.allclose(read_audio(tmp_path / "out").samples, expected, atol=1e-7)
    assert delivery.measurement.lufs == pytest.approx(-30, abs=0.05)
    assert delivery.limiting_db < 1e-6
    assert delivery.warnings == ()


def test_a_ceiling_alone_touches_only_the_peak(tmp_path):
    samples = sine(440, -12, 3)
    samples[65_530] = 2
    delivery = deliver(saved(tmp_path, samples), tmp_path / "out", bits=32, ceiling_dbtp=-1)
    limited = read_audio(tmp_path / "out").samples
    assert abs(limited[:, 0]).argmax() == 65_530
    assert np.array_equal(limited[:65_000], samples[:65_000])
    assert np.allclose(limited[120_000:], samples[120_000:], atol=1e-6)
    assert delivery.limiting_db == pytest.approx(7.04, abs=0.1)
    assert -1.1 < delivery.measurement.true_peak_dbtp <= -1


def test_limited_bass_is_not_distorted(tmp_path):
    deliver(saved(tmp_path, sine(40, 8, 3)), tmp_path / "out", bits=32, ceiling_dbtp=-1)
    spectrum = abs(np.fft.rfft(read_audio(tmp_path / "out").samples[RATE : 2 * RATE, 0])) ** 2
    assert np.delete(spectrum, 40).sum() < 1e-8 * spectrum[40]


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(st.integers(1, 6000), st.integers(0, 99), st.sampled_from([8000, 44_100, 96_000]))
def test_no_burst_gets_past_the_ceiling(tmp_path_factory, frames, seed, rate):
    random = np.random.default_rng(seed)
    bursts = random.standard_normal((frames, 2)) * 10 * random.random((frames, 1)) ** 20
    folder = tmp_path_factory.mktemp("bursts")
    delivery = deliver(saved(folder, bursts, rate), folder / "out", bits=32, ceiling_dbtp=-1)
    assert delivery.measurement.frames == frames
    assert delivery.measurement.true_peak_dbtp <= -1


def test_another_resampler_finds_no_peak_over_the_ceiling(tmp_path):
    band_limited = soxr.resample(groove(2, 32_000), 32_000, RATE)
    deliver(saved(tmp_path, band_limited), tmp_path / "out", lufs=-10)
    dense = soxr.resample(read_audio(tmp_path / "out").samples, RATE, 16 * RATE, "VHQ")
    assert 20 * np.log10(abs(dense).max()) == pytest.approx(-1.02, abs=0.04)


def test_a_target_out_of_reach_is_reported(tmp_path):
    delivery = deliver(saved(tmp_path, groove()), tmp_path / "out", lufs=-3)
    assert delivery.target_reached is False
    assert delivery.measurement.true_peak_dbtp <= -1
    assert f"{delivery.measurement.lufs:.1f} LUFS" in delivery.warnings[0]
    assert "likely to be heard" in delivery.warnings[1]


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros((RATE, 2), np.float32), "silent"),
        (sine(440, 3, 0.39), "shorter than 0.4 s"),
        (sine(440, -80, 1), "too quiet"),
    ],
)
def test_audio_without_a_loudness_gets_no_gain(tmp_path, samples, cause):
    delivery = deliver(saved(tmp_path, samples), tmp_path / "out", bits=16, lufs=-14)
    measured = delivery.measurement
    assert (measured.lufs, delivery.gain_db, delivery.target_reached) == (None, 0, False)
    assert measured.silent == (cause == "silent")
    assert measured.silent or measured.true_peak_dbtp <= -1
    assert cause in delivery.warnings[0]


@pytest.mark.parametrize("options", [{"lufs": 14}, {"lufs": np.nan}, {"ceiling_dbtp": 1}])
def test_senseless_targets_are_refused(tmp_path, options):
    with pytest.raises(InvalidArgument, match=next(iter(options))):
        deliver(saved(tmp_path, groove(1)), tmp_path / "out", **options)


def test_progress_rises_and_can_cancel_at_every_step(tmp_path):
    source, out, fractions = saved(tmp_path, groove(1.5)), tmp_path / "out", []
    deliver(source, out, lufs=-14, progress=lambda fraction, _: fractions.append(fraction))
    assert fractions == sorted(fractions)
    assert 0 < fractions[0] < 0.8 < fractions[-1] <= 1
    out.write_bytes(b"old")
    for steps in range(len(fractions)):
        allowed = list(range(steps))
        with pytest.raises(IndexError, match="pop"):
            deliver(source, out, lufs=-14, progress=lambda *_, allowed=allowed: allowed.pop())
        assert (sorted(tmp_path.iterdir()), out.read_bytes()) == ([out, source], b"old")


def test_memory_does_not_grow_with_length(tmp_path):
    def peak(repeats):
        source = saved(tmp_path, np.tile(groove(4, 8000, 1), (repeats, 1)), 8000)
        return peak_bytes(lambda: deliver(source, tmp_path / "out", lufs=-16))

    assert peak(40) < 1.1 * peak(8)


def test_slow_imports_wait_for_first_use():
    script = (
        "import sys, backline_opendaw.mastering, backline_opendaw.sounds.kits\n"
        "print(sorted({'av', 'numpy', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "['numpy']\n"
