"""The run of chords that best explains the pitches heard, with few changes."""

from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from backline_audio.analysis.features import CHROMA_FPS, Features, unit_rows
from backline_audio.analysis.key import MIN_TONAL, KeyEstimate, with_overtones
from backline_audio.analysis.viterbi import best_path
from backline_audio.metering.loudness import Levels

NO_CHORD = "N.C."
# Each quality's semitones, and its handicap: a rarer chord must fit better to be chosen.
SHAPES = (
    ("", (0, 4, 7), 0.0),
    ("m", (0, 3, 7), 0.0),
    ("7", (0, 4, 7, 10), 0.03),
    ("maj7", (0, 4, 7, 11), 0.04),
    ("m7", (0, 3, 7, 10), 0.03),
    ("5", (0, 7), 0.05),
    ("sus4", (0, 5, 7), 0.07),
    ("dim", (0, 3, 6), 0.05),
    ("m7b5", (0, 3, 6, 10), 0.06),
    ("aug", (0, 4, 8), 0.08),
    # As a pianist voices them, leaving the root to the bass.
    ("7", (2, 4, 7, 10), 0.1),
    ("maj7", (2, 4, 7, 11), 0.1),
    ("m7", (2, 3, 7, 10), 0.1),
)
SHARP_NAMES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
FLAT_NAMES = ("C", "Db", "D", "Eb", "E", "F", "Gb", "G", "Ab", "A", "Bb", "B")
USUAL_NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
# On a downbeat, halfway through the bar, and elsewhere. A bass line leaves the root between bars.
BASS_SHARES = np.array([0.6, 0.2, 0.1])
CHANGE_COSTS = np.array([0.5, 1.0, 1.6])
FREE_STEP_S = 0.2
NO_CHORD_FIT = 0.4
# A stab's chord holds through the gap to the next one.
HOLD_S = 2.0
SHARPNESS = 25.0
COMPRESSION = 0.8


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
    if not len(starts):
        return []
    ranks = np.select([places == 0, places == 0.5], [0, 1], 2)
    edges = np.append(starts, features.last_sound_s)
    count = len(features.harmony)
    frames = np.ceil(edges * CHROMA_FPS).astype(int).clip(0, count)
    beat_of_frame = (np.searchsorted(frames, np.arange(count), "right") - 1).clip(0, len(ranks) - 1)
    fits = _fits(features, BASS_SHARES[ranks[beat_of_frame]])
    sums = (fits[first:end].sum(axis=0) for first, end in pairwise(frames))
    names = _root_names(key)
    symbols = [*(names[root] + quality for quality, *_ in SHAPES for root in range(12)), NO_CHORD]
    chords, first = [], 0
    path = best_path(sums, CHANGE_COSTS[ranks])
    for symbol, run in groupby(symbols[state] for state in path):
        end = first + len(list(run))
        heard = fits[frames[first] : frames[end]]
        heard = heard[heard.any(axis=1)]
        mean = heard.mean(axis=0) if len(heard) else np.zeros(len(symbols))
        chances = np.exp(SHARPNESS * (mean - mean.max()))
        confidence = float(chances[np.array(symbols) == symbol].sum() / chances.sum())
        chords.append(HeardChord(float(edges[first]), float(edges[end]), symbol, confidence))
        first = end
    return chords


def _fits(features: Features, bass_shares: Levels) -> NDArray[np.float32]:
    """For each frame, how well each chord fits, and last how well none does."""
    templates = np.zeros((len(SHAPES), 12, 12))
    for row, (_, semitones, _) in zip(templates, SHAPES, strict=True):
        notes = with_overtones(np.isin(np.arange(12), semitones).astype(np.float64))
        row[:] = [np.roll(notes, root) for root in range(12)]
    handicaps = np.repeat([handicap for *_, handicap in SHAPES], 12)
    harmony = uniform_filter1d(features.harmony, 3, axis=0).clip(0)
    fits = unit_rows(harmony**COMPRESSION) @ unit_rows(templates.reshape(-1, 12)).T - handicaps
    fits += np.tile(bass_shares[:, np.newaxis] * unit_rows(features.bass) ** 2, len(SHAPES))
    level, hold = np.linalg.norm(harmony, axis=1), round(HOLD_S * CHROMA_FPS)
    tonal = features.tonal > MIN_TONAL
    fits *= (tonal * level / (maximum_filter1d(level, hold) + 1e-9))[:, np.newaxis]
    none = NO_CHORD_FIT * ~maximum_filter1d(tonal, hold)
    return np.column_stack([fits, none]).astype(np.float32)


def _root_names(key: KeyEstimate | None) -> tuple[str, ...]:
    if key is None:
        return USUAL_NAMES
    sharps = (key.relative if key.minor else key).tonic * 7 % 12
    if sharps > 6 or key.name == "Eb minor":
        return FLAT_NAMES
    return SHARP_NAMES if sharps > 2 else USUAL_NAMES
