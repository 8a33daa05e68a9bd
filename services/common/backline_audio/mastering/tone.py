"""Tone curves, as decibels for each third of an octave, and the equalizer that applies them."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from backline_audio.files import Samples
from backline_audio.metering.loudness import Levels
from backline_audio.metering.spectrum import THIRDS_HZ

# Corners of each curve, in Hz and dB.
STYLES = {
    "clean": {1000: 0.0},
    "warm": {50: 0.5, 160: 1.5, 800: 0.0, 2500: -0.5, 10_000: -2.0},
    "bright": {1500: 0.0, 5000: 1.5, 12_000: 2.5},
    "punchy": {25: 0.0, 70: 2.0, 350: -1.5, 1000: 0.0, 3500: 1.5, 10_000: 0.5},
}
MAX_MATCH_DB = 6.0
# A third this far under the strongest holds noise or nothing, as above an MP3's cut-off.
EMPTY_BELOW_DB = 60.0
# Single thirds show a song's key more than its tone, so the match works on about an octave.
SMOOTHING = np.hanning(7)[1:-1]
FILTER_SECONDS = 0.1
SIDE_RANGE_DB = (-24.0, 9.0)
# It is its own inverse.
MID_SIDE = np.float32(0.5**0.5) * np.array([[1, 1], [1, -1]], np.float32)


def style_curve(style: str) -> Levels:
    corners = STYLES[style]
    return np.asarray(np.interp(np.log(THIRDS_HZ), np.log(list(corners)), list(corners.values())))


def matching_curve(powers: Levels, reference_powers: Levels) -> Levels:
    """What brings one spectrum's shape to another's. It may exceed MAX_MATCH_DB."""
    filled = _is_filled(powers) & _is_filled(reference_powers)
    if not filled.any():
        return np.zeros(len(THIRDS_HZ))
    ours, theirs = (
        np.convolve(each * filled, SMOOTHING, "same")[filled] for each in (powers, reference_powers)
    )
    difference = 10 * np.log10(theirs / ours)
    return np.asarray(np.interp(THIRDS_HZ, THIRDS_HZ[filled], difference - np.median(difference)))


def widening_curve(ours: Levels, reference: Levels) -> Levels:
    """The side's gain that gives it the reference's share. Each has the rows mid and side."""
    (mid, side), (their_mid, their_side) = (
        [np.convolve(row, SMOOTHING, "same") + 1e-20 for row in each] for each in (ours, reference)
    )
    filled = _is_filled(mid + side) & _is_filled(their_mid + their_side)
    if not filled.any():
        return np.zeros(len(THIRDS_HZ))
    wanted = 10 * np.log10(their_side / their_mid * mid / side)
    return np.asarray(np.interp(THIRDS_HZ, THIRDS_HZ[filled], wanted[filled]))


def equalized(blocks: Iterable[Samples], rate: int, curve_db: Levels) -> Iterator[Samples]:
    """Linear in phase, with no delay and no change of length.

    A curve of two rows is for the mid and the side of a stereo signal.
    """
    if curve_db.ndim == 1:
        return _filtered(blocks, _taps(rate, curve_db)[:, np.newaxis])
    taps = np.column_stack([_taps(rate, each) for each in curve_db])
    return (block @ MID_SIDE for block in _filtered((each @ MID_SIDE for each in blocks), taps))


def _filtered(blocks: Iterable[Samples], taps: Samples) -> Iterator[Samples]:
    # scipy.signal takes most of a second to import, which the worker's start cannot spare.
    from scipy.signal import fftconvolve

    delay = len(taps) // 2
    waiting: Samples | None = None
    for block in blocks:
        if waiting is None:
            waiting = np.zeros((delay, block.shape[1]), np.float32)
        waiting = np.concatenate([waiting, block])
        if len(waiting) >= len(taps):
            yield np.ascontiguousarray(fftconvolve(waiting, taps, "valid", axes=0))
            waiting = waiting[-2 * delay :]
    if waiting is not None and len(waiting) > delay:
        padded = np.pad(waiting, ((0, delay), (0, 0)))
        yield np.ascontiguousarray(fftconvolve(padded, taps, "valid", axes=0))


def _taps(rate: int, curve_db: Levels) -> Samples:
    half = round(FILTER_SECONDS * rate / 2)
    hz = np.maximum(np.fft.rfftfreq(4 * half, 1 / rate), 1)
    response = np.fft.irfft(10 ** (np.interp(np.log(hz), np.log(THIRDS_HZ), curve_db) / 20))
    centred = np.roll(response, half)[: 2 * half + 1]
    return (centred * np.hanning(len(centred))).astype(np.float32)


def _is_filled(powers: Levels) -> NDArray[np.bool_]:
    return np.asarray(powers > powers.max() * 10 ** (-EMPTY_BELOW_DB / 10))
