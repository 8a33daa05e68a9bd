"""Places the beats: on one exact grid where the tempo is fixed, and otherwise one by one."""

from dataclasses import dataclass
from itertools import groupby, repeat

import numpy as np
from numpy.typing import NDArray
from scipy.fft import next_fast_len, rfft
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from backline_audio.analysis.attacks import (
    ON_BEAT_S,
    above_average,
    attack_marks,
    attack_strength,
    is_sung,
    peaks_near,
)
from backline_audio.analysis.bars import beats_in, find_bars
from backline_audio.analysis.features import ATTACK_FPS, Features, vertex
from backline_audio.analysis.following import follow, on_attacks
from backline_audio.analysis.tempo import find_tempo
from backline_audio.analysis.viterbi import best_path
from backline_audio.metering.loudness import Levels
from backline_music.notation import Signature

SLOTS = 192  # in a beat
SUBDIVISIONS = (1, 2, 3, 4, 6)
GRID_REACH = 0.015
BEATS_PER_STRETCH = 8
# A tempo is steady when this much of the playing keeps this close to the grid.
STEADY_SHARE, HINTED_STEADY_SHARE, STEADY_S = 0.9, 0.8, 0.015
# And the grid's beats must be this strong, against those that were followed one by one.
GRID_STRENGTH = 0.9
HITS_SHARE = 0.7
# A round tempo is preferred if it moves no beat by more than this.
ROUNDING_S = 0.002
# How far a followed beat may move to an attack: in a band, and in a voice.
PLAYED_REACH_S, SUNG_REACH_S = 0.02, 0.07
FASTEST_CLICK_BPM = 300
# Beats this much apart in length belong to different stretches, if it lasts for this many.
NEW_TEMPO, NEW_TEMPO_BEATS = 0.08, 5


@dataclass(frozen=True)
class TempoStretch:
    start_s: float
    end_s: float
    bpm: float


@dataclass(frozen=True, eq=False)
class BeatGrid:
    """A recording's tempo, beats and bars. In 6/8 and the like, a beat is a dotted quarter."""

    bpm: float  # of the longest stretch, with those that are near it in tempo
    confidence: float
    alternatives: tuple[float, ...]
    steady: bool
    beats: Levels  # seconds
    beats_per_bar: int
    first_downbeat: int  # an index into `beats`
    downbeat_confidence: float
    # Unless given: quarter notes, in bars that are all alike, at one tempo.
    signature: Signature | None = None
    uneven_bars: tuple[int, ...] = ()  # every downbeat's index, if some bar is cut short
    stretches: tuple[TempoStretch, ...] = ()
    clarity: float = 1.0  # of the pulse, whichever multiple of it is the beat
    first_sound_s: float = 0.0

    @property
    def meter(self) -> Signature:
        return self.signature or Signature(self.beats_per_bar)

    @property
    def bar_starts(self) -> NDArray[np.intp]:
        even = range(self.first_downbeat, len(self.beats), self.beats_per_bar)
        return np.array(self.uneven_bars or even, np.intp)

    @property
    def places(self) -> Levels:
        """How far through its bar each beat is, from 0."""
        each, starts = np.arange(len(self.beats)), self.bar_starts
        bars = (np.searchsorted(starts, each, "right") - 1).clip(0)
        return np.asarray((each - starts[bars]) / self.beats_per_bar % 1)

    @property
    def downbeats(self) -> Levels:
        return self.beats[self.bar_starts]


def find_pulse(
    features: Features,
    hint_bpm: float | None = None,
    meter: Signature | None = None,
    downbeat_s: float | None = None,
) -> BeatGrid | None:
    """The hint, the meter and the time of any one downbeat are what the caller knows."""
    tempo = find_tempo(features, hint_bpm, meter)
    if tempo is None:
        return None
    marks, strength = attack_marks(features), attack_strength(features)
    reach_s = SUNG_REACH_S if is_sung(features) else PLAYED_REACH_S
    beats = _played(features, on_attacks(follow(strength, tempo.local_periods), marks, reach_s))
    if len(beats) < 3:
        return None
    factors, chance = tempo.alternatives, tempo.chance
    if hint_bpm is None and (parts := _clicks_per_beat(features, marks, beats)) > 1:
        faster = follow(strength, tempo.local_periods / parts)
        beats = _played(features, on_attacks(faster, marks, reach_s))
        factors, chance = (1 / parts,), 1.0
    grid = _exact_grid(features, marks, strength, beats, hint_bpm)
    beats = beats if grid is None else grid
    stretches = _stretches(beats)
    bpm, share = _main_tempo(stretches)
    beats = np.maximum(beats, 0)
    bars = find_bars(features, beats, meter, downbeat_s)
    per_bar = beats_in(bars.meter)
    is_even = (np.diff(bars.starts) == per_bar).all() and bars.starts[0] < per_bar
    return BeatGrid(
        bpm,
        tempo.confidence * share * chance,
        tuple(bpm * factor for factor in factors),
        grid is not None,
        beats,
        per_bar,
        int(bars.starts[0]),
        tempo.confidence * bars.confidence,
        bars.meter,
        () if is_even else tuple(map(int, bars.starts)),
        stretches if len(stretches) > 1 else (),
        tempo.confidence,
        _playing(features)[0],
    )


def _playing(features: Features) -> tuple[float, float]:
    """From the first sound to the last. A singer's breath before the first note is no sound."""
    if features.line is None:
        return features.first_sound_s, features.last_sound_s
    return float(features.line[0, 0]), float(features.line[-1, 1])


def _played(features: Features, beats: Levels) -> Levels:
    first, last = _playing(features)
    first -= SUNG_REACH_S if is_sung(features) else ON_BEAT_S
    return beats[(beats > max(first, -STEADY_S)) & (beats < last)]


def _clicks_per_beat(features: Features, marks: Levels, beats: Levels) -> int:
    """Where every sound is alike and nothing lies between them, each is a beat, however fast."""
    lengths = np.diff(beats)
    for parts in (2, 3, 4):
        if is_sung(features) or 60 / np.median(lengths) * parts > FASTEST_CLICK_BPM:
            break
        times = beats[:-1, np.newaxis] + lengths[:, np.newaxis] * np.arange(2 * parts) / (2 * parts)
        weights = peaks_near(features.kick + features.snare, times[:, ::2], PLAYED_REACH_S)
        struck, between = (peaks_near(marks, times[:, at::2], PLAYED_REACH_S) for at in (0, 1))
        faint, usual, accented = np.percentile(weights, [10, 45, 90])
        if faint > max(0.75 * usual, 0.3 * accented) and between.mean() < 0.05 * struck.mean():
            return parts
    return 1


def _exact_grid(
    features: Features, marks: Levels, strength: Levels, beats: Levels, hint_bpm: float | None
) -> Levels | None:
    """Evenly spaced beats in place of those that were followed, if they fit as well."""
    lengths = np.diff(beats)
    usual = lengths[np.abs(np.log(lengths / np.sort(lengths)[len(lengths) // 2])) < NEW_TEMPO]
    period, share = _fixed_period(marks, float(usual.mean()), hint_bpm)
    if share < (HINTED_STEADY_SHARE if hint_bpm else STEADY_SHARE):
        return None
    profile = _profile(maximum_filter1d(strength, 2 * round(STEADY_S * ATTACK_FPS) + 1), period)
    on_grid = profile.max() * (len(strength) // (period * ATTACK_FPS) + 1)
    if on_grid < GRID_STRENGTH * peaks_near(strength, beats, STEADY_S).sum():
        return None
    counts = np.arange(-2, features.last_sound_s / period + 1)
    grid = _played(features, (counts + _phase(features, marks, profile, period)) * period)
    return grid if len(grid) >= 3 else None


def _phase(features: Features, marks: Levels, strengths: Levels, period: float) -> float:
    """Where in the period the beat lies. A machine's offbeats can be as strong, but weigh less."""
    reach = round(ON_BEAT_S / period * SLOTS)
    scores = strengths / (strengths.max() + 1e-9)
    if not is_sung(features):
        hits = _profile(above_average(features.kick + features.snare), period)
        scores += HITS_SHARE * maximum_filter1d(hits, reach, mode="wrap") / (hits.max() + 1e-9)
    near = np.arange(-reach, reach + 1) + scores.argmax()
    attacks = gaussian_filter1d(_profile(marks, period), 1, mode="wrap")
    slot = near[attacks.take(near, mode="wrap").argmax()]
    return float(slot + vertex(*attacks.take([slot - 1, slot, slot + 1], mode="wrap"))) / SLOTS


def _profile(values: Levels, period: float) -> Levels:
    return np.asarray(_by_beat(values, ATTACK_FPS, period).mean(axis=0))


def _stretches(beats: Levels) -> tuple[TempoStretch, ...]:
    logs = np.log(np.diff(beats))
    options = np.arange(logs.min(), logs.max() + 0.01, 0.01)
    scores = (-np.minimum(((options - log) / NEW_TEMPO) ** 2, 1) for log in logs)
    stretches, first = [], 0
    for _, run in groupby(best_path(scores, repeat(NEW_TEMPO_BEATS))):
        end = first + len(list(run))
        start_s, end_s = float(beats[first]), float(beats[end])
        stretches.append(
            TempoStretch(max(start_s, 0), end_s, 60 * (end - first) / (end_s - start_s))
        )
        first = end
    return tuple(stretches)


def _main_tempo(stretches: tuple[TempoStretch, ...]) -> tuple[float, float]:
    """The tempo, and the share of the time for which it holds."""
    seconds = np.array([each.end_s - each.start_s for each in stretches])
    bpms = np.array([each.bpm for each in stretches])
    near = np.abs(np.log(bpms / bpms[seconds.argmax()])) < 2 * NEW_TEMPO
    return float(np.average(bpms, weights=seconds * near)), float(seconds @ near / seconds.sum())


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


def _by_beat(values: NDArray[np.floating], fps: int, period: float) -> Levels:
    """A row of SLOTS values for each beat, counted from the start of the file."""
    beats = int(len(values) / fps / period) + 1
    frames = np.arange(beats * SLOTS) * (period * fps / SLOTS)
    return np.asarray(np.interp(frames, np.arange(len(values)), values, right=0)).reshape(beats, -1)
