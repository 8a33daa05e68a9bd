"""A hummed tune and a metronome, with the truth about their beats."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from tests.opendaw.audio_signals import RATE, band, mixed, sine, steady_beats

# Beats from the first downbeat, beats long, and pitch: eight bars in G major.
TUNE = [
    (4 * bar + sum(length for _, length in notes[:index]), length, pitch)
    for bar, notes in enumerate(
        [
            [(55, 1), (55, 1), (59, 1), (62, 1)],
            [(64, 1), (64, 1), (62, 2)],
            [(60, 1), (60, 1), (59, 1), (59, 1)],
            [(57, 1), (57, 1), (55, 2)],
            [(62, 1), (62, 0.5), (60, 0.5), (59, 1), (55, 1)],
            [(60, 1), (59, 1), (57, 2)],
            [(55, 1), (59, 1), (57, 1), (54, 1)],
            [(55, 4)],
        ]
    )
    for index, (pitch, length) in enumerate(notes)
]


def drifting_beats(first_bpm, last_bpm, count, start=0.0):
    return start + np.append(0, np.cumsum(60 / np.linspace(first_bpm, last_bpm, count)))


def hummed(tune, beats, seed=0, loose_s=0.012):
    """The samples, and when each note starts: soft attacks, slides, vibrato and a room's noise."""
    random, control = np.random.default_rng(seed), 1000
    frames = round((beats[-1] + 0.7) * control)
    pitches, levels, starts = np.full(frames, float(tune[0][2])), np.zeros(frames), []
    for index, (at, length, pitch) in enumerate(tune):
        start, end = np.interp([at, at + length], np.arange(len(beats)), beats)
        starts.append(start := start + random.normal(0, loose_s))
        repeats = [each[2] for each in tune[index + 1 : index + 2]] == [pitch]
        end -= 0.09 if repeats or length >= 2 else -0.05
        first, last = round(start * control), round(end * control)
        pitches[first:] = pitch + random.normal(0, 0.1)
        levels[first:], levels[first:last] = 0, random.uniform(0.7, 1)
    time = np.arange(frames * RATE // control) / RATE
    pitch, level = (
        np.interp(time * control, np.arange(frames), gaussian_filter1d(curve, 15))
        for curve in (pitches, levels)
    )
    hz = 440 * 2 ** ((pitch + 0.2 * np.sin(2 * np.pi * 5.5 * time) - 69) / 12)
    phase = 2 * np.pi * np.cumsum(hz) / RATE
    wave = sum(np.sin(n * phase) / n**2 for n in range(1, 6))
    return 0.2 * level * wave + random.normal(0, 0.001, len(time)), np.array(starts)


def metronome(beats, per_bar):
    def click(hz, peak):
        return sine(hz, 0.03, peak) * np.linspace(1, 0, round(0.03 * RATE)) ** 3

    sounds = [click(1500, 0.7), *[click(1000, 0.45)] * (per_bar - 1)]
    return mixed([(at, sounds[n % per_bar]) for n, at in enumerate(beats[:-1])], beats[-1])


def phrases(*beat_counts):
    """A band at 120 BPM that starts each phrase on a downbeat, however long the last one was."""
    return np.concatenate([band(steady_beats(120, count)) for count in beat_counts])
