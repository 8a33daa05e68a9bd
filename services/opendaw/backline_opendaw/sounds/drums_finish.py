"""Turns a raw voice into a sample: placed, trimmed, free of clicks and DC, and at its level."""

import numpy as np

from backline_opendaw.sounds.drums_signal import RATE, Signal, clock, fall, fast_size, noise
from backline_service.audio import Samples

# Leaves room for a kick, a snare and a cymbal on one beat.
MAX_PEAK_DBFS = -10.0
TAIL_DB = -54.0
FADE_IN_FRAMES = 8
# About the time over which the ear adds up a short sound.
HEARING_FRAMES = RATE // 10
ROOM_SECONDS = 0.3
ROOM_DELAY_SECONDS = 0.007
ROOM_DB = -15.0


def in_room(voice: Signal, pan: float) -> Signal:
    """Stereo, with `pan` from -1 to 1 and a small room that leaves the bass dry."""
    time = clock(ROOM_SECONDS)
    frames = len(voice) + len(time)
    size = fast_size(frames)
    spectrum = np.fft.rfft(voice, size)
    sides = []
    # The two bands differ so that the two sides get unrelated noise.
    for gain, low in ((1 - pan) ** 0.5, 300), ((1 + pan) ** 0.5, 310):
        room = noise(time, low, 6000) * fall(time, ROOM_SECONDS, delay=ROOM_DELAY_SECONDS)
        room *= 10 ** (ROOM_DB / 20) / np.sqrt(np.sum(room * room) * RATE / 12_000)
        room[0] = gain
        sides.append(np.fft.irfft(spectrum * np.fft.rfft(room, size), size)[:frames])
    return np.stack(sides, axis=1)


def finished(voice: Signal, level_db: float) -> Samples:
    """Shaped (frames, channels), with its loudest 100 ms at `level_db` if its peak allows."""
    sample = voice.reshape(len(voice), -1)
    height = np.abs(voice).reshape(len(voice), -1).max(axis=1)
    frames = np.flatnonzero(height > height.max() * 10 ** (TAIL_DB / 20))[-1] + 1
    along = np.linspace(0, 1, frames)[:, np.newaxis]
    fade_in = np.minimum(along * frames / FADE_IN_FRAMES, 1)
    fade_out = np.sin(np.pi / 2 * np.minimum(4 * (1 - along), 1)) ** 2
    sample = sample[:frames] * fade_in * fade_out
    # The offset is taken out where the sound is loud, so that both ends stay at zero.
    bump = along * (1 - along) ** 6
    sample -= bump * (sample.sum(axis=0) / bump.sum())
    by_level = 10 ** (level_db / 20) / _heard_rms(sample)
    by_peak = 10 ** (MAX_PEAK_DBFS / 20) / np.abs(sample).max()
    levelled: Samples = (sample * min(by_level, by_peak)).astype(np.float32)
    return levelled


def _heard_rms(sample: Signal) -> float:
    """The RMS of the loudest 100 ms, weighted roughly as a loudness meter does."""
    onset = sample[: 4 * HEARING_FRAMES]
    size = fast_size(len(onset) + 2 * HEARING_FRAMES)
    hz = np.fft.rfftfreq(size, 1 / RATE)
    weights = hz**2 / (hz**2 + 38**2) * (1 + 0.58 * hz**2 / (hz**2 + 1700**2))
    heard = np.fft.irfft(np.fft.rfft(onset.T, size) * weights, size)
    energy = np.cumsum(np.mean(heard * heard, axis=0))
    loudest = np.max(energy[HEARING_FRAMES:] - energy[:-HEARING_FRAMES])
    return float(np.sqrt(loudest / HEARING_FRAMES))
