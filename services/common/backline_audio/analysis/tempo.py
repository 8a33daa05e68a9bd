"""Finds the beat's length from how the attacks repeat. Periods are in frames of attack."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from backline_audio.analysis.attacks import above_average, attack_marks, attack_strength, is_sung
from backline_audio.analysis.bars import beats_in, is_compound
from backline_audio.analysis.features import ATTACK_FPS, Features
from backline_audio.metering.loudness import Levels
from backline_music.notation import Signature

CANDIDATE_BPMS = np.geomspace(28, 400, 500)
USUAL_RANGE = (45.0, 225.0)
# A tempo this far from the usual one must repeat better by UNUSUAL_COST.
USUAL_BPM, USUAL_SPREAD_OCTAVES, UNUSUAL_COST = 115.0, 1.0, 0.1
HINT_REACH = 0.04
WINDOW_S, WINDOW_STEP_S = 10, 2
MIN_SECONDS = 2.0
MIN_ATTACKS = 4
MIN_FLUX = 0.02
# Noise and free playing stay under the first, and a drum machine passes the second.
FAINT_SALIENCE, CLEAR_SALIENCE = 0.06, 0.5
# The same for the spectrum alone, since the network hears a pulse even in noise.
PLAIN_FAINT_SALIENCE, PLAIN_CLEAR_SALIENCE = 0.12, 0.25
ALTERNATIVE_SALIENCE = 0.4
# How far a played tempo may stray from a given one, and what straying costs.
DRIFT, DRIFT_COST = 1.25, 3.0
# What a jump to another tempo costs. One by a simple ratio is more likely a change of pattern.
JUMP_COST, PATTERN_COST = 0.9, 12.0
SIMPLE_RATIOS, RATIO_REACH = (4 / 3, 3 / 2, 2, 3, 4), 0.025
BEAT_SHARE, PARTS_SHARE, BACKBEAT_SHARE = 0.33, 0.03, 0.2
# The scores of rival tempos, times this, are the logs of their odds.
SHARPNESS = 20.0
BARS = {2: 1.0, 3: 0.95, 5: 0.85, 7: 0.85}


@dataclass(frozen=True, eq=False)
class Tempo:
    bpm: float
    confidence: float
    alternatives: tuple[float, ...]  # factors: 0.5 or 2
    in_three: bool
    local_periods: Levels  # for every frame
    chance: float = 1.0  # of being the beat, and not a multiple or a part of it


def find_tempo(
    features: Features, hint_bpm: float | None = None, meter: Signature | None = None
) -> Tempo | None:
    """None if the audio has no pulse, or none near the hint."""
    attacks, _ = find_peaks(attack_marks(features), MIN_FLUX, distance=ATTACK_FPS // 20)
    if len(features.flux) < MIN_SECONDS * ATTACK_FPS or len(attacks) < MIN_ATTACKS:
        return None
    strength = _evened(attack_strength(features), attacks)
    size, step = WINDOW_S * ATTACK_FPS, WINDOW_STEP_S * ATTACK_FPS
    starts = np.arange(0, max(1, len(strength) - size + step), step)
    windows = [strength[start : start + size] for start in starts]
    by_bar = np.array([_saliences(window, meter) for window in windows], np.float32)
    saliences = by_bar.max(axis=1)
    spreads = np.array([window.std() for window in windows])
    weights = np.minimum(spreads / (np.percentile(spreads, 75) + 1e-9), 1) + 1e-9
    # A short clip says less for itself, so what is usual counts for more.
    scores = saliences - _unusualness(hint_bpm, meter) * max(1, size / len(strength))
    if not is_sung(features):
        # Kick and snare take turns on the beats, so they are unlike a beat or half a beat later.
        kick, snare = (above_average(each) for each in (features.kick, features.snare))
        turns = gaussian_filter1d(kick / (kick.std() + 1e-9) - snare / (snare.std() + 1e-9), 4)
        for row, start in zip(scores, starts, strict=True):
            row -= BACKBEAT_SHARE * _repeats(turns[start : start + size])(0.5, 1, 1.5, 3)
    path = _local_tempos(scores * weights[:, np.newaxis])
    bpms, each = CANDIDATE_BPMS[path], np.arange(len(path))

    def along(values: NDArray[np.floating], factor: float) -> float:
        beside = np.searchsorted(CANDIDATE_BPMS, bpms * factor)[:, np.newaxis] + [-2, -1, 0, 1]
        heard = values[each[:, np.newaxis], beside.clip(0, len(CANDIDATE_BPMS) - 1)].max(axis=1)
        return float(np.average(heard, weights=weights))

    salience, bpm = along(saliences, 1), float(np.median(bpms))
    plain = _evened(attack_strength(replace(features, beat_cues=None)), attacks)
    by_window = [np.max(_saliences(plain[at : at + size], meter), axis=0) for at in starts]
    confirmed = along(np.array(by_window), 1)
    # Strings and pads can keep time with hardly an attack, but what has no pitch cannot.
    if salience < FAINT_SALIENCE or (confirmed < PLAIN_FAINT_SALIENCE and features.tonality < 1):
        return None
    alternatives = tuple(
        factor
        for factor in (0.5, 2.0)
        if hint_bpm is None
        and USUAL_RANGE[0] <= bpm * factor <= USUAL_RANGE[1]
        and along(saliences, factor) > ALTERNATIVE_SALIENCE * salience
    )
    rivals = np.array([along(scores, ratio**sign) for ratio in SIMPLE_RATIOS for sign in (1, -1)])
    nearest = np.rint((np.arange(len(strength)) - size / 2) / step).astype(int)
    in_two, *in_three = by_bar[each, :, path].mean(axis=0)
    return Tempo(
        bpm,
        float(np.clip(min(salience / CLEAR_SALIENCE, confirmed / PLAIN_CLEAR_SALIENCE), 0, 1)),
        alternatives,
        beats_in(meter) == 3 if meter else bool(in_three[0] > in_two),
        60 * ATTACK_FPS / bpms.take(nearest, mode="clip"),
        1 / (1 + float(np.exp(SHARPNESS * (rivals - along(scores, 1))).sum())),
    )


def _evened(strength: Levels, attacks: NDArray[np.intp]) -> Levels:
    """The start of the sound is often its largest attack by far, and says nothing of tempo."""
    return gaussian_filter1d(np.minimum(strength, np.sort(strength[attacks])[-MIN_ATTACKS] * 2), 2)


def _repeats(strength: Levels) -> Callable[..., Levels]:
    """A function that says, for each tempo, how like itself this is some beats later."""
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

    return after


def _saliences(strength: Levels, meter: Signature | None) -> list[Levels]:
    """How well each tempo's beat, its parts and its bars repeat, for each length of bar."""
    after = _repeats(strength)
    parts = after(1 / 3, 2 / 3)
    if not (meter and is_compound(meter)):
        parts = np.maximum.reduce([parts, after(1 / 2), after(1 / 4, 1 / 2)])
    beat = BEAT_SHARE * after(1) + PARTS_SHARE * parts
    groups = {2: (2, 4, 8), 3: (3, 6), 4: (2, 4, 8), 5: (2, 3, 5), 6: (2, 3, 6), 7: (2, 5, 7)}
    bars = {beats_in(meter): 1.0} if meter else BARS
    rest = 1 - BEAT_SHARE - PARTS_SHARE
    return [beat + rest * share * after(*groups.get(bar, (2, bar))) for bar, share in bars.items()]


def _unusualness(hint_bpm: float | None, meter: Signature | None) -> Levels:
    """What each tempo costs. One that is ruled out costs infinitely much."""
    if hint_bpm is not None:
        away = np.abs(np.log(CANDIDATE_BPMS / hint_bpm))
        return np.interp(away, [HINT_REACH, np.log(DRIFT)], [0, UNUSUAL_COST], right=np.inf)
    # The beats of 7/8 are eighths, and those of 6/8 and 2/2 are longer than quarters.
    pace = 1.0
    if meter:
        pace = 2 / 3 if is_compound(meter) else min(meter.denominator / 4, 2) ** 0.8
    bpms = CANDIDATE_BPMS / pace
    usual = (USUAL_RANGE[0] <= bpms) & (USUAL_RANGE[1] >= bpms)
    octaves = np.log2(bpms / USUAL_BPM) / USUAL_SPREAD_OCTAVES
    return np.where(usual, UNUSUAL_COST * octaves**2, np.inf)


def _local_tempos(scores: NDArray[np.floating]) -> NDArray[np.intp]:
    """The candidate of each window, along the path that scores best and changes least."""
    allowed = np.flatnonzero(np.isfinite(scores[0]))
    bpms, each = CANDIDATE_BPMS[allowed], np.arange(len(allowed))
    apart = np.abs(np.log(bpms / bpms[:, np.newaxis])).astype(np.float32)
    costs = np.minimum(DRIFT_COST * apart, JUMP_COST)
    for ratio in SIMPLE_RATIOS:
        costs[np.abs(apart - np.log(ratio)) < RATIO_REACH] = PATTERN_COST
    totals, origins = np.zeros(len(allowed), np.float32), []
    for row in scores[:, allowed].astype(np.float32):
        moves = totals - costs
        origins.append(moves.argmax(axis=1).astype(np.int16))
        totals = moves[each, origins[-1]] + row
    path = [totals.argmax()]
    for origin in origins[:0:-1]:
        path.append(origin[path[-1]])
    return np.asarray(allowed[path[::-1]])
