from functools import cache
from itertools import combinations

import numpy as np
import pytest

from backline_audio.metering.meter import Meter
from backline_opendaw.sounds.kits import KITS

RATE = 48_000
KICK, SNARE, CLAP, CLOSED_HAT, OPEN_HAT, CRASH = 36, 38, 39, 42, 46, 49
every_kit = pytest.mark.parametrize("kit", ["808 kit", "909 kit", "studio kit"])

# Note: the range of the spectral centroid in Hz, and of the seconds taken to fall by 30 dB.
CHARACTER = {
    KICK: ((45, 200), (0.12, 0.5)),
    37: ((800, 3000), (0.01, 0.1)),
    SNARE: ((1200, 4000), (0.08, 0.2)),
    CLAP: ((1200, 3500), (0.07, 0.25)),
    CLOSED_HAT: ((6500, 12_000), (0.03, 0.1)),
    44: ((6500, 12_000), (0.03, 0.1)),
    OPEN_HAT: ((6500, 12_000), (0.25, 0.6)),
    CRASH: ((4500, 8000), (0.8, 1.6)),
    51: ((5000, 9000), (0.5, 1.5)),
    54: ((7000, 12_000), (0.1, 0.3)),
    56: ((550, 1300), (0.1, 0.3)),
    64: ((180, 300), (0.15, 0.3)),
    70: ((6000, 12_000), (0.03, 0.1)),
}


@cache
def samples(kit):
    synthesized = {pad.note: pad.synthesize() for pad in KITS[kit].pads}
    assert {rate for _, rate in synthesized.values()} == {RATE}
    return {note: sample for note, (sample, _) in synthesized.items()}


def spectrum(sample):
    return np.fft.rfftfreq(RATE, 1 / RATE), abs(np.fft.rfft(sample.mean(axis=1), RATE)) ** 2


def pitch(sample):
    hz, power = spectrum(sample)
    return hz[power.argmax()]


def centroid(sample):
    hz, power = spectrum(sample)
    return np.average(hz, weights=power)


def decay(sample):
    remaining = np.cumsum(sample[::-1, 0].astype(float) ** 2)
    return np.count_nonzero(remaining > remaining[-1] / 1000) / RATE


def played(kit, hits, seconds):
    mix = np.zeros((4 * RATE, 2), np.float32)
    for at, note in hits:
        sample = samples(kit)[note]
        mix[round(at * RATE) :][: len(sample)] += sample
    meter = Meter(RATE, 2)
    meter.add(mix[: round(seconds * RATE)])
    return meter.finish()


@every_kit
def test_every_general_midi_note_has_a_pad_and_only_hats_choke(kit):
    pads = KITS[kit].pads
    assert [pad.note for pad in pads] == list(range(35, 82))
    assert len({pad.name for pad in pads}) == len(pads)
    assert [pad.note for pad in pads if pad.choke] == [42, 44, 46]


@every_kit
def test_samples_are_prompt_clean_and_short(kit):
    for note, sample in samples(kit).items():
        height = abs(sample).max(axis=1)
        assert sample.dtype == np.float32
        assert 0.04 < height.max() < 0.32, note
        assert height[0] == 0 and height[-20:].max() < 1e-3 * height.max(), note
        assert abs(sample.mean(axis=0)).max() < 1e-6, note
        assert np.argmax(height > 0.1 * height.max()) < 0.003 * RATE, note
        assert len(sample) < 2.5 * RATE, note


@every_kit
def test_synthesis_repeats_exactly(kit):
    for pad in KITS[kit].pads[::5]:
        assert np.array_equal(pad.synthesize()[0], samples(kit)[pad.note])


@every_kit
def test_pieces_have_the_brightness_and_decay_of_their_kind(kit):
    for note, ((darkest, brightest), (shortest, longest)) in CHARACTER.items():
        assert darkest < centroid(samples(kit)[note]) < brightest, note
        assert shortest < decay(samples(kit)[note]) < longest, note


@every_kit
def test_drums_are_tuned_in_order(kit):
    pitches = [pitch(samples(kit)[note]) for note in (35, KICK, 41, 43, 45, 47, 48, 50)]
    assert pitches == sorted(set(pitches))
    assert 45 < pitches[1] < 70
    assert 160 < pitch(samples(kit)[SNARE]) < 250


@every_kit
def test_pieces_are_balanced_against_the_snare(kit):
    loudness = {note: played(kit, [(0, note)], 0.4).lufs for note in samples(kit)}
    relative = {note: lufs - loudness[SNARE] for note, lufs in loudness.items()}
    assert -1.5 < relative[KICK] < 5
    assert -13 < relative[CLOSED_HAT] < -7
    assert -4 < relative[CRASH] < 3
    assert all(-15 < level < 6 for level in relative.values())


@every_kit
def test_a_beat_at_full_velocity_leaves_headroom(kit):
    beat = [(0, KICK), (0.5, SNARE), (1, KICK), (1.25, KICK), (1.5, SNARE), (0, CRASH)]
    beat += [(eighth / 4, CLOSED_HAT) for eighth in range(8)]
    assert -9 < played(kit, beat, 2).true_peak_dbtp < -5
    pile = [(0, note) for note in (KICK, SNARE, CLAP, OPEN_HAT, CRASH)]
    assert played(kit, pile, 1).true_peak_dbtp < -1


@pytest.mark.parametrize("note", [KICK, SNARE, CLAP, CLOSED_HAT, OPEN_HAT, CRASH])
def test_the_kits_differ(note):
    for first, second in combinations([samples(kit)[note] for kit in KITS], 2):
        ratios = centroid(first) / centroid(second), decay(first) / decay(second)
        assert abs(np.log2(ratios)).sum() > 0.25
