import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backline_show.backends.studio import Pulse
from backline_show.backing.plan import place_clicks
from backline_show.backing.transposing import transposed

RATE = 44_100


def shifted(samples, semitones, rate=RATE, block=10_000):
    samples = samples.astype(np.float32).reshape(len(samples), -1)
    blocks = (samples[at : at + block] for at in range(0, len(samples), block))
    return np.concatenate(list(transposed(blocks, rate, samples.shape[1], semitones)))


@pytest.mark.parametrize("semitones", [-12, -2, 0.5, 12])
@pytest.mark.parametrize("hz", [41.2, 440, 5000])
def test_a_tone_keeps_its_level_and_place_and_lands_within_a_cent(hz, semitones):
    tone = 0.5 * np.sin(2 * np.pi * hz * np.arange(RATE) / RATE)
    left, right = shifted(np.outer(tone, [1, -0.5]), semitones)[RATE // 4 : -RATE // 4].T
    rising = np.flatnonzero((left[:-1] < 0) & (left[1:] >= 0))
    measured = (len(rising) - 1) * RATE / (rising[-1] - rising[0])
    assert 1200 * np.log2(measured / hz) == pytest.approx(100 * semitones, abs=1)
    assert 20 * np.log10(left.std() / tone.std()) == pytest.approx(0, abs=0.2)
    assert np.abs(right + left / 2).max() < 1e-4


@pytest.mark.parametrize(("semitones", "within_ms"), [(-2, 3), (3, 3), (-12, 15), (12, 15)])
def test_hits_stay_where_they_were(semitones, within_ms):
    hits, samples = [0, 22_050, 70_001, 170_000], np.zeros(4 * RATE)
    burst = np.random.default_rng(0).normal(size=1000) * np.exp(-np.arange(1000) / 50)
    for at in hits:
        samples[at : at + 1000] = burst
    power = shifted(samples, semitones)[:, 0] ** 2
    for at in hits:
        around = np.arange(max(0, at - 4000), at + 4000)
        assert abs(np.average(around, weights=power[around]) - at) < within_ms * RATE / 1000


@settings(max_examples=12)
@given(
    st.integers(1, 20_000),
    st.floats(-12, 12),
    st.sampled_from([1000, 8000, 48_000, 192_000]),
    st.integers(500, 30_000),
)
def test_the_length_is_kept_however_the_audio_arrives(frames, semitones, rate, block):
    samples = np.random.default_rng(frames).normal(size=frames) / 10
    result = shifted(samples, semitones, rate, block)
    assert result.shape == (frames, 1)
    assert np.allclose(result, shifted(samples, semitones, rate, frames), atol=1e-4)


def test_a_count_in_starts_on_a_downbeat_and_runs_up_to_a_pickup():
    beats = [0.25 + 0.5 * beat for beat in range(6)]
    lead_in_s, clicks = place_clicks(Pulse(120, 1, True, 4, beats, beats[1]), count_in=1)
    assert lead_in_s == 3.25
    assert clicks == [(0.5 * beat, beat % 4 == 0) for beat in range(13)]


def test_accents_follow_a_bar_that_is_cut_short():
    beats = [0.5 * beat for beat in range(11)]
    pulse = Pulse(120, 1, True, 4, beats, 0, "4/4", [0, 2, 3, 5])
    _, clicks = place_clicks(pulse, count_in=1)
    assert [at for at, (_, accent) in enumerate(clicks, -4) if accent] == [-4, 0, 4, 6, 10]
