"""Turns a raw voice into a sample: placed, trimmed, free of clicks and DC, and at its level."""

from functools import cache

import numpy as np

from backline_audio.files import Samples
from backline_opendaw.sounds.drums_signal import RATE, Signal, clock, fall, fast_size, noise

# Leaves room for a kick, a snare and a cymbal on one beat.
MAX_PEAK_DBFS = -10.5
TAIL_DB = -54.0
FADE_IN_FRAMES = 8
# About the time over which the ear adds up a short sound.
HEARING_FRAMES = RATE // 10
ROOM_SECONDS = 0.3
ROOM_DELAY_SECONDS = 0.007
ROOM_DB = -21.0


def in_room(voice: Signal, pan: float) -> Signal:
    """Left and right rows, with `pan` from -1 to 1 and a small room that leaves the bass dry."""
    frames = len(voice) + _room().shape[1]
    size = fast_size(frames)
    wet = np.fft.irfft(np.fft.rfft(voice, size) * np.fft.rfft(_room(), size), size)[:, :frames]
    wet[:, : len(voice)] += np.sqrt([[1 - pan], [1 + pan]]) * voice
    return wet


@cache
def _room() -> Signal:
    """The impulse response of each side. Their bands differ so that their noise is unrelated."""
    time = clock(ROOM_SECONDS)
    sides = np.stack([noise(time, low, 6000) for low in (300, 310)])
    sides *= fall(time, ROOM_SECONDS, delay=ROOM_DELAY_SECONDS)
    return sides * float(10 ** (ROOM_DB / 20) / np.sqrt(np.sum(sides[0] ** 2)))


def finished(voice: Signal, level_db: float) -> Samples:
    """Shaped (frames, channels), with its loudest 100 ms at `level_db` if its peak allows."""
    sample = np.atleast_2d(voice)
    height = np.abs(sample).max(axis=0)
    frames = np.flatnonzero(height > height.max() * 10 ** (TAIL_DB / 20))[-1] + 1
    along = np.linspace(0, 1, frames)
    fade_in = np.minimum(along * frames / FADE_IN_FRAMES, 1)
    fade_out = np.sin(np.pi / 2 * np.minimum(4 * (1 - along), 1)) ** 2
    sample = sample[:, :frames] * fade_in * fade_out
    # The offset is taken out where the sound is loud, so that both ends stay at zero.
    bump = along * (1 - along) ** 6
    sample -= bump * (sample.sum(axis=1, keepdims=True) / bump.sum())
    by_level = 10 ** (level_db / 20) / _heard_rms(sample)
    by_peak = 10 ** (MAX_PEAK_DBFS / 20) / np.abs(sample).max()
    return np.ascontiguousarray(sample.T * min(by_level, by_peak), np.float32)


def _heard_rms(sample: Signal) -> float:
    """The RMS of the loudest 100 ms, weighted roughly as a loudness meter does."""
    onset = sample[:, : 3 * HEARING_FRAMES]
    size = fast_size(onset.shape[1] + HEARING_FRAMES)
    hz = np.fft.rfftfreq(size, 1 / RATE)
    weights = hz**2 / (hz**2 + 38**2) * (1 + 0.58 * hz**2 / (hz**2 + 1700**2))
    heard = np.fft.irfft(np.fft.rfft(onset, size) * weights, size)
    energy = np.cumsum(np.mean(heard * heard, axis=0))
    loudest = np.max(energy[HEARING_FRAMES:] - energy[:-HEARING_FRAMES])
    return float(np.sqrt(loudest / HEARING_FRAMES))
