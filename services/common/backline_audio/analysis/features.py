"""Reduces audio to what rhythm and harmony are found from: attacks, pitches and networks' views."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import soxr
from numpy.typing import NDArray
from scipy.fft import rfft
from scipy.ndimage import uniform_filter1d

from backline_audio.analysis.networks import NETWORK_RATE, BeatListener, ChordListener
from backline_audio.analysis.voice import VoiceListener
from backline_audio.files import AudioReader, Samples
from backline_audio.metering.framing import Framer
from backline_audio.metering.loudness import Levels
from backline_audio.metering.meter import Measurement
from backline_audio.metering.progress import Progress, reported_blocks
from backline_audio.metering.spectrum import Spectrum
from backline_audio.models.store import ModelMissing

Listener = TypeVar("Listener", BeatListener, ChordListener)

RATE = 24_000
# Every file is heard at one level, so that thresholds mean the same in all.
LISTENING_LUFS = -20.0
LISTENING_PEAK_DBFS = -6.0
AUDIBLE = 10 ** (-66 / 20)
# A room's noise, before the playing starts, stays under this.
PLAYING = 10 ** (-42 / 20)
# The networks run in a thread of their own, and in bursts.
BLOCKS_AHEAD = 16

ATTACK_FPS = 200
ATTACK_WINDOW = 512
# A rise counts only above these earlier frames, which hides the ripple of low notes.
EARLIER_FRAMES = range(2, 7)
COMPRESSION = 1000
KICK_HZ, SNARE_HZ = (20, 150), (180, 4000)

CHROMA_FPS = 10
CHROMA_WINDOW = 8192
STEPS_PER_SEMITONE = 3
# How much each MIDI pitch counts, as corners of a line.
BASS_WEIGHTS = {22: 0, 26: 1, 45: 1, 57: 0}
HARMONY_WEIGHTS = {40: 0, 55: 1, 79: 1, 98: 0}
PEAK_OVER_NOISE = 2.5


@dataclass(frozen=True, eq=False)
class Features:
    # At ATTACK_FPS:
    flux: Samples  # new sound of any level and pitch
    kick: Samples  # the rise in amplitude of the lows
    snare: Samples  # and of the middle
    # At CHROMA_FPS, with a column for each pitch class from C:
    harmony: Samples
    bass: Samples
    tonal: Samples  # the share of the power that is in steady pitches
    tuning_cents: float
    first_sound_s: float
    last_sound_s: float
    # None where they were not asked for, or their model is missing:
    beat_cues: Samples | None = None  # as BeatListener gives them
    chord_chances: Samples | None = None  # as ChordListener gives them
    line: Levels | None = None  # as VoiceListener gives them
    missing: tuple[str, ...] = ()  # a sentence for each missing model

    @property
    def tonality(self) -> float:
        """From 0 for drums, clicks and noise, to 1 for anything with a harmony."""
        return float(np.interp(np.median(self.tonal), [0.02, 0.05], [0, 1]))


def mono_blocks(
    path: Path, measured: Measurement, spectrum: Spectrum, progress: Progress | None
) -> Iterator[Samples]:
    """The file at RATE and at the listening level, shaped (frames, 1)."""
    gain_db = LISTENING_PEAK_DBFS - (measured.sample_peak_dbfs or 0)
    if measured.lufs is not None:
        gain_db = LISTENING_LUFS - measured.lufs
    gains = np.full((measured.channels, 1), 10 ** (gain_db / 20) / measured.channels, np.float32)
    # A channel that is wired backwards would cancel the other.
    if spectrum.shared_powers.sum() < -0.5 * spectrum.powers.sum():
        gains[-1] *= -1
    with AudioReader(path, rate=RATE) as reader:
        for block in reported_blocks(reader, progress, "Listening"):
            yield block @ gains


def extract(
    blocks: Iterable[Samples], *, beats: bool = True, chords: bool = True, line: bool = False
) -> Features:
    """The flags pick the networks to run, which cost more than the rest. Beats need the line."""
    attacks, pitches = _Attacks(), _Pitches()
    networks = _Networks(beats=beats, chords=chords, line=line or beats)
    frames, first, last = 0, None, 0
    with ThreadPoolExecutor(1) as beside:
        listening = deque[Future[None]]()
        for block in blocks:
            attacks.add(attacks.framer.add(block))
            pitches.add(pitches.framer.add(block))
            listening.append(beside.submit(networks.add, block, 100 * pitches.tuning))
            if len(listening) > BLOCKS_AHEAD:
                listening.popleft().result()
            if first is None and len(playing := np.flatnonzero(np.abs(block) > PLAYING)):
                first = frames + playing[0]
            if len(audible := np.flatnonzero(np.abs(block) > AUDIBLE)):
                last = frames + audible[-1]
            frames += len(block)
        for each in listening:
            each.result()
    networks.add(np.zeros((1, 1), np.float32), 100 * pitches.tuning, last=True)
    attacks.add(attacks.framer.finish())
    pitches.add(pitches.framer.finish())
    # Where sound is cut off at the end of the file, the click is no attack.
    whole = max(1, (frames - ATTACK_WINDOW // 2) * ATTACK_FPS // RATE)
    flux, kick, snare = np.concatenate(attacks.rows)[:whole].T
    harmony, bass = pitches.in_tune()
    tonal = np.concatenate(pitches.tonal)
    span = float(first or 0) / RATE, float(last) / RATE
    found = Features(flux, kick, snare, harmony, bass, tonal, 100 * pitches.tuning, *span)
    return networks.added_to(found)


class _Networks:
    def __init__(self, *, beats: bool, chords: bool, line: bool) -> None:
        self._missing: list[str] = []
        self._beats = self._started(BeatListener) if beats else None
        self._chords = self._started(ChordListener) if chords else None
        self._voice = VoiceListener(RATE) if line else None
        self._resampler = soxr.ResampleStream(RATE, NETWORK_RATE, 1)

    def _started(self, listener: type[Listener]) -> Listener | None:
        try:
            return listener()
        except ModelMissing as error:
            self._missing.append(error.message)
            return None

    def add(self, block: Samples, tuning_cents: float, *, last: bool = False) -> None:
        if self._voice:
            self._voice.add(block, last=last)
        if self._beats or self._chords:
            block = self._resampler.resample_chunk(block, last)
        if self._beats:
            self._beats.add(block, last=last)
        if self._chords:
            self._chords.add(block, tuning_cents, last=last)

    def added_to(self, features: Features) -> Features:
        return replace(
            features,
            beat_cues=self._beats.heard() if self._beats else None,
            chord_chances=self._chords.heard() if self._chords else None,
            line=self._voice.heard() if self._voice else None,
            missing=tuple(self._missing),
        )


class _Attacks:
    def __init__(self) -> None:
        self.framer = Framer(ATTACK_WINDOW, RATE // ATTACK_FPS)
        self.rows: list[Samples] = []
        self._window = _hann(ATTACK_WINDOW)
        hz = np.fft.rfftfreq(ATTACK_WINDOW, 1 / RATE)
        weights = 1 / (hz + 500)
        self._weights = (weights / weights.sum()).astype(np.float32)
        bands = [(low < hz) & (hz < high) for low, high in (KICK_HZ, SNARE_HZ)]
        self._bands = np.array(bands, np.float32).T
        self._history = np.zeros((EARLIER_FRAMES[-1], len(hz) + len(bands)), np.float32)

    def add(self, windows: Samples) -> None:
        magnitudes = np.abs(rfft(windows[:, 0] * self._window))
        levels = np.hstack(
            [np.log1p(COMPRESSION * magnitudes), np.sqrt(magnitudes**2 @ self._bands)]
        )
        known, kept = np.concatenate([self._history, levels]), len(self._history)
        self._history = known[-kept:]
        before = np.maximum.reduce([known[kept - back : -back] for back in EARLIER_FRAMES])
        rises = np.maximum(levels - before, 0)
        self.rows.append(np.column_stack([rises[:, :-2] @ self._weights, rises[:, -2:]]))


class _Pitches:
    """Spectral peaks, kept finer than semitones until the whole file has shown its tuning."""

    def __init__(self) -> None:
        self.framer = Framer(CHROMA_WINDOW, RATE // CHROMA_FPS)
        self.tonal: list[Samples] = []
        self._window = _hann(CHROMA_WINDOW)
        self._harmony: list[Samples] = []
        self._bass: list[Samples] = []
        self._detuning = 0j

    @property
    def tuning(self) -> float:
        return float(np.angle(self._detuning) / (2 * np.pi))

    def add(self, windows: Samples) -> None:
        spectra = np.abs(rfft(windows[:, 0] * self._window))[:, : CHROMA_WINDOW // 8] + 1e-9
        logs = np.log(spectra)
        noise = np.exp(uniform_filter1d(logs, 31, axis=1))
        inner = spectra[:, 1:-1]
        is_peak = (inner > spectra[:, :-2]) & (inner >= spectra[:, 2:])
        rows, bins = np.nonzero(is_peak & (inner > PEAK_OVER_NOISE * noise[:, 1:-1] + AUDIBLE / 4))
        bins += 1
        exact = bins + vertex(*(logs[rows, bins + step] for step in (-1, 0, 1)))
        pitch = _pitch_of(exact)
        height = spectra[rows, bins] - PEAK_OVER_NOISE * noise[rows, bins]
        harmony = height**0.7 * _weight(pitch, HARMONY_WEIGHTS)
        self._detuning += (harmony * np.exp(2j * np.pi * pitch)).sum()
        self._harmony.append(_by_class(len(spectra), rows, pitch, harmony))
        self._bass.append(
            _by_class(len(spectra), rows, pitch, height * _weight(pitch, BASS_WEIGHTS))
        )
        counted = _weight(_pitch_of(np.arange(spectra.shape[1]) + 1e-9), HARMONY_WEIGHTS)
        steady = np.bincount(rows, height**2 * counted[bins], len(spectra))
        # A steady sine's peak holds two thirds of its power under this window.
        self.tonal.append((1.5 * steady / (spectra**2 @ counted + 1e-12)).astype(np.float32))

    def in_tune(self) -> tuple[Samples, Samples]:
        steps = np.arange(12 * STEPS_PER_SEMITONE)[:, np.newaxis] / STEPS_PER_SEMITONE
        distance = np.abs((steps - self.tuning - np.arange(12) + 6) % 12 - 6)
        fold = np.clip(1.5 - distance * STEPS_PER_SEMITONE, 0, 1).astype(np.float32)
        return np.concatenate(self._harmony) @ fold, np.concatenate(self._bass) @ fold


def vertex(
    before: NDArray[np.floating], at: NDArray[np.floating], after: NDArray[np.floating]
) -> Levels:
    """How far from the middle of three values a parabola through them turns."""
    bend = before - 2 * at + after
    offset = 0.5 * (before - after) / np.where(bend == 0, np.inf, bend)
    return np.asarray(np.clip(offset, -0.5, 0.5), np.float64)


def unit_rows(rows: NDArray[np.floating]) -> Levels:
    """Each row scaled to a length of one. An empty row stays empty."""
    return np.asarray(rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-12), np.float64)


def _by_class(count: int, rows: NDArray[np.intp], pitch: Levels, weights: Levels) -> Samples:
    width = 12 * STEPS_PER_SEMITONE
    columns = np.rint(pitch * STEPS_PER_SEMITONE).astype(np.intp) % width
    sums = np.bincount(rows * width + columns, weights, count * width)
    return sums.reshape(count, width).astype(np.float32)


def _pitch_of(bins: NDArray[np.floating]) -> Levels:
    return np.asarray(69 + 12 * np.log2(bins * RATE / CHROMA_WINDOW / 440))


def _weight(pitch: Levels, corners: dict[int, int]) -> Levels:
    return np.interp(pitch, list(corners), list(corners.values()))


def _hann(size: int) -> Samples:
    """Scaled so that a sine's peak is its amplitude."""
    return (np.hanning(size) * 4 / size).astype(np.float32)
