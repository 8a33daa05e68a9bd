"""Recordings of speech whose truth is known, and the measures of their cleaning."""

import numpy as np
from scipy.signal import lfilter

from backline_audio.metering.meter import Meter

RATE = 48_000


def babble(seconds, pitch_hz, seed=0, rate=RATE):
    """Syllables of a buzz through two formants, at an RMS of 0.05. No model takes it for speech."""
    random, parts = np.random.default_rng(seed), []
    while sum(map(len, parts)) < seconds * rate:
        count = round(random.uniform(0.15, 0.3) * rate)
        hz = pitch_hz * np.linspace(*random.uniform(0.85, 1.2, 2), count)
        sound = np.cumsum(hz) / rate % 1 - 0.5
        for formant in (random.uniform(300, 800), random.uniform(1000, 2400)):
            sound = lfilter([1], [1, -1.94 * np.cos(2 * np.pi * formant / rate), 0.94], sound)
        parts += [sound / sound.std() * np.hanning(count) ** 0.5, np.zeros(rate // 25)]
    voice = np.concatenate(parts)[:, np.newaxis]
    return 0.05 * voice / voice.std()


def lufs(samples, rate=RATE):
    meter = Meter(rate, samples.shape[1])
    meter.add(samples.astype(np.float32))
    return meter.finish().lufs


def conversation(turns, gaps_s, apart_db=14, rate=RATE):
    """Every second turn is quieter. Gives the samples, and each turn's slice."""
    parts, places = [], []
    for index, (turn, gap_s) in enumerate(zip(turns, gaps_s, strict=True)):
        start = sum(map(len, parts))
        places.append(slice(start, start + len(turn)))
        gain_db = -23 - lufs(turn, rate) - apart_db * (index % 2)
        parts += [turn * 10 ** (gain_db / 20), np.zeros((round(gap_s * rate), 1))]
    return np.concatenate(parts), places


def with_noise(voice, noise, snr_db):
    noise = np.resize(noise, voice.shape)
    return voice + noise * voice.std() / noise.std() * 10 ** (-snr_db / 20)


def si_sdr(reference, estimate):
    reference, estimate = (np.ravel(each).astype(float) for each in (reference, estimate))
    target = reference * (reference @ estimate) / (reference @ reference)
    return 10 * np.log10((target @ target) / (np.square(estimate - target).sum() + 1e-30))


def hum_left_db(voice, hum, cleaned):
    """What is left of the hum, and any harm to the voice, against the hum that was added."""
    return 10 * np.log10(np.square(cleaned - voice).sum() / np.square(hum).sum())


def cut_out(samples, cuts, rate=RATE):
    return [samples[round(cut["start_s"] * rate) : round(cut["end_s"] * rate)] for cut in cuts]


def joins(cuts, rate=RATE):
    """The frames of the result at which the cuts were made."""
    lengths = [cut["end_s"] - cut["start_s"] for cut in cuts]
    return [round((cut["start_s"] - sum(lengths[:at])) * rate) for at, cut in enumerate(cuts)]
