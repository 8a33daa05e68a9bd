"""The run of chords that best explains what the network heard, with few changes."""

from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from backline_audio.analysis.features import Features
from backline_audio.analysis.key import KeyEstimate
from backline_audio.analysis.networks import BASSES, CHORD_FPS, TRIADS
from backline_audio.analysis.viterbi import best_path
from backline_audio.metering.loudness import Levels

NO_CHORD = "N.C."
# The network's classes, in its order.
MAJOR, MINOR, SUS4, SUS2, DIMINISHED, AUGMENTED = range(6)
NO_SEVENTH, MAJOR_SEVENTH, MINOR_SEVENTH, DIMINISHED_SEVENTH = range(4)
QUALITIES = {
    "": (MAJOR, NO_SEVENTH),
    "m": (MINOR, NO_SEVENTH),
    "7": (MAJOR, MINOR_SEVENTH),
    "maj7": (MAJOR, MAJOR_SEVENTH),
    "m7": (MINOR, MINOR_SEVENTH),
    "sus4": (SUS4, NO_SEVENTH),
    "sus2": (SUS2, NO_SEVENTH),
    "7sus4": (SUS4, MINOR_SEVENTH),
    "dim": (DIMINISHED, NO_SEVENTH),
    "m7b5": (DIMINISHED, MINOR_SEVENTH),
    "dim7": (DIMINISHED, DIMINISHED_SEVENTH),
    "aug": (AUGMENTED, NO_SEVENTH),
}
SHARP_NAMES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
FLAT_NAMES = ("C", "Db", "D", "Eb", "E", "F", "Gb", "G", "Ab", "A", "Bb", "B")
USUAL_NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
# How much it counts that the bass has the root.
BASS_SHARE = 0.5
# On a downbeat, halfway through the bar, and elsewhere.
CHANGE_COSTS = np.array([3.0, 6.0, 10.0])
FREE_STEP_S = 0.2


@dataclass(frozen=True)
class HeardChord:
    start_s: float
    end_s: float
    symbol: str
    confidence: float


def find_chords(
    features: Features, key: KeyEstimate | None, beats: tuple[Levels, Levels] | None
) -> list[HeardChord]:
    """Changes fall on `beats`, if given: their times, and how far through its bar each is."""
    if beats is None:
        steps = np.arange(0, features.last_sound_s, FREE_STEP_S)
        beats = steps, np.full(len(steps), 0.5)
    starts, places = (each[beats[0] < features.last_sound_s] for each in beats)
    if not len(starts) or (chances := features.chord_chances) is None:
        return []
    ranks = np.select([places == 0, places == 0.5], [0, 1], 2)
    edges = np.append(starts, features.last_sound_s)
    frames = np.rint(edges * CHORD_FPS).astype(int).clip(0, len(chances))
    sums = (_fits(chances[first:end]).sum(axis=0) for first, end in pairwise(frames))
    names = _root_names(key)
    symbols = [*(names[root] + quality for quality in QUALITIES for root in range(12)), NO_CHORD]
    chords, first = [], 0
    for state, run in groupby(best_path(sums, CHANGE_COSTS[ranks])):
        end = first + len(list(run))
        shares = softmax(_fits(chances[frames[first] : frames[end]]), axis=1)[:, state]
        confidence = float(shares.sum() / max(len(shares), 1))
        chords.append(
            HeardChord(float(edges[first]), float(edges[end]), symbols[state], confidence)
        )
        first = end
    return chords


def _fits(chances: NDArray[np.floating]) -> NDArray[np.floating]:
    """For each frame, the log chance of each chord, and last of none."""
    triads, basses, sevenths = np.hsplit(chances, [TRIADS, BASSES])
    columns = [
        triads[:, 1 + 12 * triad :][:, :12] + BASS_SHARE * basses[:, 1:] + sevenths[:, [seventh]]
        for triad, seventh in QUALITIES.values()
    ]
    return np.hstack([*columns, triads[:, :1] + BASS_SHARE * basses[:, :1]])


def _root_names(key: KeyEstimate | None) -> tuple[str, ...]:
    if key is None:
        return USUAL_NAMES
    sharps = (key.relative if key.minor else key).tonic * 7 % 12
    if sharps > 6 or key.name == "Eb minor":
        return FLAT_NAMES
    return SHARP_NAMES if sharps > 2 else USUAL_NAMES
