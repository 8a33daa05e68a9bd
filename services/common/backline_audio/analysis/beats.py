"""Places the beats: on one exact grid where the tempo is fixed, and otherwise one by one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.fft import next_fast_len, rfft
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d

from backline_audio.analysis.features import ATTACK_FPS, CHROMA_FPS, Features, unit_rows, vertex
from backline_audio.analysis.tempo import Tempo, above_average, attack_strength, find_tempo
from backline_audio.metering.loudness import Levels

SLOTS = 192  # in a beat
SUBDIVISIONS = (1, 2, 3, 4, 6)
GRID_REACH = 0.015
BEATS_PER_STRETCH = 8
# A tempo is steady when this much of the playing keeps this close to the grid.
STEADY_SHARE, HINTED_STEADY_SHARE, STEADY_S = 0.9, 0.8, 0.015
# A round tempo is preferred if it moves no beat by more than this.
ROUNDING_S = 0.002
# Players are this loose, so a sound this near a beat is on it.
ON_BEAT_S = 0.04
TIGHTNESS = 300.0
SHARPNESS = 4.0


@dataclass(frozen=True, eq=False)
class BeatGrid:
    """A recording's tempo, beats and bars."""

    bpm: float
    confidence: float
    alternatives: tuple[float, ...]
    steady: bool
    beats: Levels  # seconds
    beats_per_bar: int
    first_downbeat: int  # an index into `beats`
    downbeat_confidence: float

    @property
    def places(self) -> Levels:
        """How far through its bar each beat is, from 0."""
        return (np.arange(len(self.beats)) - self.first_downbeat) / self.beats_per_bar % 1

    @property
    def downbeats(self) -> Levels:
        return self.beats[self.first_downbeat :: self.beats_per_bar]


def find_pulse(features: Features, hint_bpm: float | None = None) -> BeatGrid | None:
    tempo = find_tempo(features, hint_bpm)
    if tempo is None:
        return None
    flux = above_average(features.flux)
    period, share = _fixed_period(flux, 60 / tempo.bpm, hint_bpm)
    steady = share >= (HINTED_STEADY_SHARE if hint_bpm else STEADY_SHARE)
    if steady:
        beats = np.arange(-1, features.last_sound_s / period + 1) * period
        phase, on_beat = _phase(features, flux, period)
        beats += phase
    else:
        beats, on_beat = _followed(features, flux, tempo), tempo.confidence
    earliest = max(features.first_sound_s - ON_BEAT_S, -STEADY_S)
    beats = beats[(beats > earliest) & (beats < features.last_sound_s)]
    if len(beats) < 3:
        return None
    bpm = 60 / (period if steady else float(np.diff(beats).mean()))
    beats_per_bar = 3 if tempo.in_three else 4
    first_downbeat, on_bar = _first_downbeat(features, beats, beats_per_bar)
    return BeatGrid(
        bpm,
        tempo.confidence,
        tuple(bpm * factor for factor in tempo.alternatives),
        steady,
        np.maximum(beats, 0),
        beats_per_bar,
        first_downbeat,
        on_beat * on_bar,
    )


def _fixed_period(flux: Levels, rough: float, hint_bpm: float | None) -> tuple[float, float]:
    """The best single period in seconds, and the share of the playing that keeps to it."""
    size = next_fast_len(8 * len(flux))
    power = np.abs(rfft((flux - flux.mean()).astype(np.float32), size)) ** 2
    seconds = len(flux) / ATTACK_FPS
    rates = np.arange(1 - GRID_REACH, 1 + GRID_REACH, rough / seconds / 64) / rough
    fit = sum(power[np.rint(rates * n * size / ATTACK_FPS).astype(int)] for n in SUBDIVISIONS)
    period = 1 / float(rates[np.argmax(fit)])
    times, lateness, weights = _lateness(flux, period)
    on_grid = np.abs(lateness) < STEADY_S
    if np.count_nonzero(weights * on_grid) > 2:
        period *= 1 + np.polyfit(times, lateness, 1, w=np.sqrt(weights * on_grid))[0]
    for bpm in (hint_bpm, round(60 / period), round(120 / period) / 2):
        if bpm and abs(60 / bpm / period - 1) * seconds / 2 < ROUNDING_S:
            period = 60 / bpm
            break
    return period, float(weights @ on_grid / (weights.sum() + 1e-12))


def _lateness(flux: Levels, period: float) -> tuple[Levels, Levels, Levels]:
    """For each stretch of beats: its time, how late it is against the rest, and its weight."""
    rows = _by_beat(gaussian_filter1d(flux, 1), ATTACK_FPS, period)
    stretches = np.array_split(rows, max(1, len(rows) // BEATS_PER_STRETCH))
    profiles = np.array([stretch.mean(axis=0) for stretch in stretches])
    shifts = np.arange(-SLOTS // 8, SLOTS // 8 + 1)
    fits = profiles @ np.array([np.roll(rows.mean(axis=0), shift) for shift in shifts]).T
    best, each = fits[:, 1:-1].argmax(axis=1) + 1, np.arange(len(fits))
    exact = shifts[best] + vertex(*(fits[each, best + step] for step in (-1, 0, 1)))
    lengths = np.array([len(stretch) for stretch in stretches])
    weights = np.array([stretch.var() for stretch in stretches])
    return (lengths.cumsum() - lengths / 2) * period, exact * period / SLOTS, weights


def _phase(features: Features, flux: Levels, period: float) -> tuple[float, float]:
    """Of the places in the beat that have attacks, the one heard as the beat, and how surely."""

    def profile(values: NDArray[np.floating], fps: int) -> Levels:
        return np.asarray(_by_beat(values, fps, period).mean(axis=0))

    reach = 2 * round(ON_BEAT_S / period * SLOTS) + 1
    attacks = gaussian_filter1d(profile(flux, ATTACK_FPS), 1, mode="wrap")
    hits = above_average(features.kick + features.snare)
    hits[: round((features.first_sound_s + ON_BEAT_S) * ATTACK_FPS)] = 0
    weight = maximum_filter1d(profile(hits, ATTACK_FPS), reach, mode="wrap")
    changes = profile(_harmonic_change(features) ** 2, CHROMA_FPS)
    from_start = (np.arange(SLOTS) / SLOTS - features.first_sound_s / period + 0.5) % 1 - 0.5
    scores = (
        weight / (weight.max() + 1e-9)
        + 0.5 * attacks / (attacks.max() + 1e-9)
        + 2 * (changes / (changes.mean() + 1e-3) - 1).clip(-0.5, 0.5)
        + 0.6 * _start_weight(features) * (np.abs(from_start) * period < ON_BEAT_S)
    )
    is_peak = attacks == maximum_filter1d(attacks, reach, mode="wrap")
    slot, chance = _likeliest(np.where(is_peak & (attacks >= 0.1 * attacks.max()), scores, -np.inf))
    exact = slot + float(vertex(*attacks.take([slot - 1, slot, slot + 1], mode="wrap")))
    return exact / SLOTS * period, chance


def _start_weight(features: Features) -> float:
    """Songs mostly start on a beat. An excerpt starts anywhere, and seldom with a full attack."""
    at = round(features.first_sound_s * ATTACK_FPS)
    weight = features.kick + features.snare
    follows = weight[at + 3 : at + 4 * ATTACK_FPS]
    opening = weight[max(0, at - 2) : at + 8].max(initial=0)
    return float(min(1, opening / (follows.max(initial=0) + 1e-9)) ** 0.5)


def _followed(features: Features, flux: Levels, tempo: Tempo) -> Levels:
    """The chain of attacks that best keeps to the local tempo (Ellis, 2007)."""
    strength = gaussian_filter1d(attack_strength(features), 2)
    totals = strength / (strength.std() + 1e-9)
    origins = np.full(len(totals), -1)
    start = 0
    while start < len(totals):
        period = tempo.local_periods[start]
        gaps = np.arange(round(period * 0.75), round(period * 1.35))
        # No beat of this run of frames can follow another of it, so they are settled together.
        frames = np.arange(start, min(start + gaps[0], len(totals)))
        earlier = frames[:, np.newaxis] - gaps
        scores = np.where(earlier >= 0, totals[earlier.clip(0)], 0)
        scores -= TIGHTNESS * np.log(gaps / period) ** 2
        origins[frames] = frames - gaps[scores.argmax(axis=1)]
        totals[frames] += scores.max(axis=1)
        start = frames[-1] + 1
    last_beat = round(tempo.local_periods[-1])
    chain = [len(totals) - 1 - int(totals[: -last_beat - 1 : -1].argmax())]
    while origins[chain[-1]] >= 0:
        chain.append(origins[chain[-1]])
    # Loudness peaks after the attack, which flux marks more exactly.
    near = (np.array(chain[::-1])[:, np.newaxis] + [0, -1, 1, -2, -3]).clip(0, len(flux) - 1)
    return np.asarray(near[np.arange(len(near)), flux[near].argmax(axis=1)] / ATTACK_FPS)


def _first_downbeat(features: Features, beats: Levels, beats_per_bar: int) -> tuple[int, float]:
    """Bars start where the harmony changes and the kick falls, and seldom with the snare."""
    frames = np.rint(beats * ATTACK_FPS).astype(int).clip(0, len(features.flux) - 1)
    reach = round(2 * ON_BEAT_S * ATTACK_FPS)
    kick, snare = (
        maximum_filter1d(each, reach)[frames] for each in (features.kick, features.snare)
    )
    span = max(1, round(2 * np.diff(beats).mean() * CHROMA_FPS))
    changes = _harmonic_change(features, span)
    change = np.interp(beats * CHROMA_FPS, np.arange(len(changes)), changes)
    evidence = change / (change.mean() + 0.03) + (kick - snare) / ((kick + snare).mean() + 1e-9)
    inner = evidence[1:]
    scores = np.array(
        [
            inner[(first - 1) % beats_per_bar :: beats_per_bar].sum()
            for first in range(beats_per_bar)
        ]
    ) / max(1, len(inner) / beats_per_bar)
    scores[0] += 0.6 * _start_weight(features)
    return _likeliest(scores[: len(beats)])


def _likeliest(scores: Levels) -> tuple[int, float]:
    chances = np.exp(SHARPNESS * (scores - scores.max()))
    return int(chances.argmax()), float(chances.max() / chances.sum())


def _harmonic_change(features: Features, span: int = 2) -> Levels:
    """At each frame, how unlike the `span` frames before and after it are."""
    changes = np.zeros(len(features.harmony))
    for chroma in (features.harmony, features.bass):
        # Evened out, or a freshly struck chord would drown the one that is dying away.
        levels = np.linalg.norm(chroma, axis=1, keepdims=True)
        evened = chroma / (levels + 0.1 * levels.mean() + 1e-9)
        means = unit_rows(uniform_filter1d(evened, span | 1, axis=0))
        frames, half = np.arange(len(means)), span // 2 + 1
        before, after = (means.take(frames + step, axis=0, mode="clip") for step in (-half, half))
        changes += ((before - after) ** 2).sum(axis=1) / 2
    return changes


def _by_beat(values: NDArray[np.floating], fps: int, period: float) -> Levels:
    """A row of SLOTS values for each beat, counted from the start of the file."""
    beats = int(len(values) / fps / period) + 1
    frames = np.arange(beats * SLOTS) * (period * fps / SLOTS)
    return np.asarray(np.interp(frames, np.arange(len(values)), values, right=0)).reshape(beats, -1)
