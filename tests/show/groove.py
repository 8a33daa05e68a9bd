"""A song whose beats are known."""

import numpy as np
import soundfile


def write_groove(path, beats_s, rate):
    """Mono: a kick and a snare in turn, over a bass note that changes with each bar."""
    time, noise = np.arange(rate // 4) / rate, np.random.default_rng(0)
    kick = np.sin(2 * np.pi * (50 * time + 3 * (1 - np.exp(-40 * time)))) * np.exp(-25 * time)
    samples = np.zeros(round((beats_s[-1] + 0.4) * rate))
    for beat, seconds in enumerate(beats_s):
        hiss = noise.normal(size=len(time)) * np.exp(-(40 if beat % 2 else 200) * time) / 3
        bass = np.sin(2 * np.pi * (110, 147, 165, 131)[beat // 4 % 4] * time) * np.exp(-15 * time)
        at = round(seconds * rate)
        samples[at : at + len(time)] += hiss + (beat % 2 == 0) * kick + bass / 4
    soundfile.write(path, samples / 3, rate)
