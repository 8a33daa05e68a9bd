"""Damage to do to a recording, each kind with a random place and shape."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d
from scipy.signal import butter, lfilter, sosfilt


@dataclass(frozen=True)
class Damaged:
    samples: np.ndarray
    hz: float | None = None
    at_s: float | None = None


def bell(samples, rate, hz, q, db):
    lift, angle = 10 ** (db / 40), 2 * np.pi * hz / rate
    alpha, middle = np.sin(angle) / (2 * q), -2 * np.cos(angle)
    zeros, poles = ([1 + each, middle, 1 - each] for each in (alpha * lift, alpha / lift))
    return lfilter(zeros, poles, samples, axis=0)


def mains(frames, rate, hz, harmonics=5, drift_hz=0.03):
    """At an RMS of 1, wandering as a grid does."""
    time = np.arange(frames) / rate
    phase = 2 * np.pi * np.cumsum(hz + drift_hz * np.sin(time / 3)) / rate
    wave = sum(np.sin(n * phase + n) / n for n in range(1, harmonics + 1))
    return (wave / wave.std())[:, np.newaxis]


def damaged(kind, samples, rate, random):
    """At the level of the original, or lower if that would clip."""

    def between(low, high):
        return float(np.exp(random.uniform(np.log(low), np.log(high))))

    def bump(low, high, q, db):
        return bell(samples, rate, hz := between(low, high), q, db), hz, None

    def cut(way, low, high):
        sections = butter(4, between(low, high), way, fs=rate, output="sos")
        return sosfilt(sections, samples, axis=0), None, None

    def under(db, added):
        return samples + added * samples.std() * 10 ** (-db / 20)

    def hum():
        hz = random.choice([50, 60])
        return under(20, mains(len(samples), rate, hz)), hz, None

    def clip():
        if random.random() < 0.5:
            return np.tanh(1.5 * samples / samples.std()), None, None
        top = np.percentile(np.abs(samples), 98)
        return samples.clip(-top, top), None, None

    def squash():
        gains = np.minimum(1, 0.5 * samples.std() / (np.abs(samples).max(axis=1) + 1e-9))
        smooth = uniform_filter1d(minimum_filter1d(gains, rate // 400), rate // 400)
        return samples * smooth[:, np.newaxis], None, None

    def drop():
        # Where there is sound to lose.
        levels = uniform_filter1d(np.abs(samples[rate:-rate]).mean(axis=1), rate // 10)
        at = rate + random.choice(np.flatnonzero(levels > np.median(levels)))
        result = samples.copy()
        result[at : at + round(between(0.02, 0.3) * rate)] = 0
        return result, None, at / rate

    result, hz, at_s = {
        "mud": lambda: bump(220, 400, between(0.8, 1.4), 12),
        "boom": lambda: bump(60, 120, between(0.8, 1.4), 12),
        "harsh": lambda: bump(2500, 4500, between(0.8, 1.4), 14),
        "thin": lambda: cut("highpass", 150, 300),
        "dull": lambda: cut("lowpass", 2000, 3500),
        "resonance": lambda: bump(300, 5000, between(8, 16), 15),
        "hum": hum,
        "noise": lambda: (under(20, random.standard_normal(samples.shape)), None, None),
        "clipping": clip,
        "squashed": squash,
        "phase": lambda: (samples[:, [0, -1]] * [1, -1], None, None),
        "dropout": drop,
    }[kind]()
    gain = min(samples.std() / result.std(), 0.9 / np.abs(result).max())
    return Damaged((gain * result).astype(np.float32), hz, at_s)


def names(problem, kind, damage):
    """Whether a problem is that fault, within a third of an octave and a tenth of a second."""
    return (
        problem["kind"] == kind
        and (damage.hz is None or abs(np.log2(problem["hz"] / damage.hz)) <= 1 / 3)
        and (damage.at_s is None or abs(problem["start_s"] - damage.at_s) < 0.1)
    )
