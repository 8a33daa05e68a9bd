"""Finds the beat's length from how the attacks repeat. Periods are in frames of attack."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import gaussian_filter1d, uniform_filter1d
from scipy.signal import find_peaks

from backline_audio.analysis.features import ATTACK_FPS, Features
from backline_audio.metering.loudness import Levels

CANDIDATE_BPMS = np.geomspace(28, 320, 1200)
USUAL_RANGE = (45.0, 225.0)
USUAL_BPM, USUAL_SPREAD_OCTAVES = 115.0, 1.0
HINT_REACH = 0.04
WINDOW_S, WINDOW_STEP_S = 16, 4
MIN_SECONDS = 2.0
MIN_ATTACKS = 4
MIN_FLUX = 0.02
# Noise and free playing stay under the first, and a drum machine passes the second.
FAINT_SALIENCE, CLEAR_SALIENCE = 0.09, 0.5
ALTERNATIVE_SALIENCE = 0.4
# How far a played tempo may stray from the overall one, and what straying costs.
DRIFT, DRIFT_COST = 1.25, 2.0


@dataclass(frozen=True, eq=False)
class Tempo:
    bpm: float
    confidence: float
    alternatives: tuple[float, ...]  # factors: 0.5 or 2
    in_three: bool
    local_periods: Levels  # for every frame


def above_average(values: NDArray[np.floating]) -> Levels:
    """What stands out from the half second around it."""
    wide = values.astype(np.float64)
    return np.asarray(np.maximum(wide - uniform_filter1d(wide, ATTACK_FPS // 2), 0))


def attack_strength(features: Features) -> Levels:
    """Flux hears a hat as well as a kick, so the weight of the hits is added."""
    parts = above_average(features.flux), above_average(features.kick + features.snare)
    return np.asarray(sum(part / (part.std() + 1e-9) for part in parts))


def find_tempo(features: Features, hint_bpm: float | None = None) -> Tempo | None:
    """None if the audio has no pulse, or none near the hint."""
    attacks, _ = find_peaks(above_average(features.flux), MIN_FLUX, distance=ATTACK_FPS // 20)
    if len(features.flux) < MIN_SECONDS * ATTACK_FPS or len(attacks) < MIN_ATTACKS:
        return None
    # The start of the sound is often its largest attack by far, and says nothing of tempo.
    strength = attack_strength(features)
    strength = np.minimum(strength, np.sort(strength[attacks])[-MIN_ATTACKS] * 2)
    strength = gaussian_filter1d(strength, 2.5)
    size, step = WINDOW_S * ATTACK_FPS, WINDOW_STEP_S * ATTACK_FPS
    starts = np.arange(0, max(1, len(strength) - size + step), step)
    windows = [strength[start : start + size] for start in starts]
    saliences = np.array([_saliences(window) for window in windows], np.float32)
    weights = np.array([window.std() for window in windows]) + 1e-9
    in_two, in_three = np.average(saliences, axis=0, weights=weights)
    salience = np.maximum(in_two, in_three)
    best = int(np.argmax(np.maximum(salience, 0) * _preference(hint_bpm)))
    if salience[best] < FAINT_SALIENCE or not _preference(hint_bpm)[best]:
        return None
    bpm = float(CANDIDATE_BPMS[best])
    alternatives = tuple(
        factor
        for factor in (0.5, 2.0)
        if hint_bpm is None
        and USUAL_RANGE[0] <= bpm * factor <= USUAL_RANGE[1]
        and np.interp(bpm * factor, CANDIDATE_BPMS, salience)
        > ALTERNATIVE_SALIENCE * salience[best]
    )
    local_bpms, local_saliences = _local_bpms(saliences.max(axis=1), bpm)
    periods = np.interp(np.arange(len(strength)), starts + size / 2, 60 * ATTACK_FPS / local_bpms)
    confidence = float(np.clip(np.average(local_saliences, weights=weights) / CLEAR_SALIENCE, 0, 1))
    return Tempo(bpm, confidence, alternatives, bool(in_three[best] > in_two[best]), periods)


def _saliences(strength: Levels) -> tuple[Levels, Levels]:
    """How well each tempo's beat, its parts and its bars repeat: in twos, and in threes."""
    count = len(strength)
    size = next_fast_len(2 * count)
    products = irfft(np.abs(rfft(strength - strength.mean(), size)) ** 2, size)
    lags = np.arange(round(0.7 * count))
    likeness = products[lags] / (products[0] + 1e-12) * np.sqrt(count / (count - lags))
    periods = 60 * ATTACK_FPS / CANDIDATE_BPMS

    def after(*beats: float) -> Levels:
        spans = np.outer(beats, periods)
        heard = np.maximum((spans < len(lags)).sum(axis=0), min(2, len(beats)))
        return np.asarray(np.interp(spans, lags, likeness, right=0).sum(axis=0) / heard)

    parts = np.maximum.reduce([after(1 / 2), after(1 / 4, 1 / 2), after(1 / 3, 2 / 3)])
    beat = 0.25 * after(1) + 0.1 * parts
    return beat + 0.65 * after(2, 4, 8), beat + 0.6 * after(3, 6)


def _preference(hint_bpm: float | None) -> Levels:
    if hint_bpm is not None:
        return np.asarray(np.abs(np.log(CANDIDATE_BPMS / hint_bpm)) < HINT_REACH, np.float64)
    usual = (USUAL_RANGE[0] <= CANDIDATE_BPMS) & (USUAL_RANGE[1] >= CANDIDATE_BPMS)
    octaves = np.log2(CANDIDATE_BPMS / USUAL_BPM) / USUAL_SPREAD_OCTAVES
    return np.asarray(usual * np.exp(-(octaves**2) / 2))


def _local_bpms(saliences: NDArray[np.floating], bpm: float) -> tuple[Levels, Levels]:
    """The tempo of each window, and its salience there."""
    near = np.abs(np.log(CANDIDATE_BPMS / bpm)) < np.log(DRIFT)
    bpms = CANDIDATE_BPMS[near]
    costs = DRIFT_COST * np.abs(np.log(bpms / bpms[:, np.newaxis]))
    totals, origins = -DRIFT_COST / 2 * np.abs(np.log(bpms / bpm)), []
    for scores in saliences[:, near]:
        moves = totals - costs
        origins.append(moves.argmax(axis=1))
        totals = moves.max(axis=1) + scores
    path = [totals.argmax()]
    for origin in origins[:0:-1]:
        path.append(origin[path[-1]])
    path.reverse()
    return bpms[path], saliences[:, near][np.arange(len(path)), path].astype(np.float64)
