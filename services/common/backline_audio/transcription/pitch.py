"""Follows the pitch of one voice by how well the waveform repeats (McLeod and Wyvill, 2005)."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import irfft, rfft
from scipy.ndimage import median_filter
from scipy.signal import butter, sosfilt

from backline_audio.analysis.features import ATTACK_FPS, RATE, vertex
from backline_audio.files import Samples
from backline_audio.metering.loudness import Levels
from backline_audio.metering.progress import Progress
from backline_audio.transcription.events import Energy

HOP = RATE // ATTACK_FPS
WINDOW = 560
LONGEST_PERIOD = 880  # A0
SHORTEST_PERIOD = 8
SPAN = WINDOW + LONGEST_PERIOD
# A period is taken over a longer one that repeats only this much better.
NEARLY_BEST = 0.93
# Rumble is cut, and the highs are tilted down so that the fundamental leads.
RUMBLE_HZ, TILT_HZ = 15, 250
FRAMES_AT_ONCE = 400


@dataclass(frozen=True, eq=False)
class PitchTrack:
    """The pitch of one voice through time. Values at ATTACK_FPS."""

    pitch: Levels  # MIDI, with fractions
    clarity: Levels  # 1 for a waveform that repeats exactly
    level_db: Levels


def track_pitch(signal: Samples, progress: Progress | None = None) -> PitchTrack:
    filters = [
        butter(1, RUMBLE_HZ, "highpass", fs=RATE, output="sos"),
        butter(1, TILT_HZ, "lowpass", fs=RATE, output="sos"),
    ]
    # The tiny offset keeps the filter out of subnormal numbers, which are slow, in silence.
    tilted = sosfilt(np.vstack(filters), signal + 1e-12).astype(np.float32)
    lead = WINDOW // 2 + LONGEST_PERIOD // 4
    spans = sliding_window_view(np.pad(tilted, (lead, SPAN - lead)), SPAN)[::HOP]
    found = []
    for first in range(0, len(spans), FRAMES_AT_ONCE):
        found.append(_periods(spans[first : first + FRAMES_AT_ONCE]))
        if progress:
            progress(first / len(spans), "Following the pitch")
    periods, clarity = np.concatenate(found, axis=1)
    # Over whole periods, even the lowest note's level has no ripple.
    settled = median_filter(periods, 9)
    lengths = np.rint(settled * np.ceil(2 * HOP / settled)).astype(int)
    starts = np.arange(len(spans)) * HOP - lengths // 2
    level_db = 10 * np.log10(Energy(signal).between(starts, starts + lengths) + 1e-12)
    return PitchTrack(69 + 12 * np.log2(RATE / periods / 440), clarity, level_db)


def _periods(spans: Samples) -> Levels:
    """A row of periods and a row of clarities."""
    products = irfft(rfft(spans) * rfft(spans[:, :WINDOW], SPAN).conj())[:, :LONGEST_PERIOD]
    sums = np.pad(np.cumsum(spans**2, axis=1), ((0, 0), (1, 0)))
    energies = np.maximum(sums[:, WINDOW:-1] - sums[:, :LONGEST_PERIOD], 0)
    likeness = products / (np.sqrt(energies * energies[:, :1]) + 1e-4 * sums[:, -1:] + 1e-9)
    inner = likeness[:, 1:-1]
    is_peak = (inner > likeness[:, :-2]) & (inner >= likeness[:, 2:])
    is_peak &= np.minimum.accumulate(inner, axis=1) < 0
    is_peak[:, : SHORTEST_PERIOD - 1] = False
    peaks = np.where(is_peak, inner, 0)
    chosen = (peaks >= NEARLY_BEST * peaks.max(axis=1, keepdims=True)).argmax(axis=1)
    each, lags = np.arange(len(spans)), np.maximum(chosen + 1, SHORTEST_PERIOD)
    exact = lags + vertex(*(likeness[each, lags + step] for step in (-1, 0, 1)))
    return np.array([exact, peaks[each, chosen].clip(0, 1)])
