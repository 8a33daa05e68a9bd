"""Changes pitch and keeps length, timing and stereo image, in flat memory.

A phase vocoder stretches the audio by the ratio of the pitches, and resampling takes the stretch
out again. The bins around a peak turn with it, which keeps partials whole.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, count

import numpy as np
import soxr
from numpy.typing import NDArray

from backline_audio.files import Samples

# Long enough to part the harmonics of a bass guitar's low E.
WINDOW_S = 0.09
OVERLAP = 8
# A peak that grows by this factor within one hop is a new sound. It starts with the phase that it
# has in the recording, which keeps an attack sharp.
ONSET_RISE = 1.5

Spectrum = NDArray[np.complexfloating]


def transposed(
    blocks: Iterable[Samples], rate: int, channels: int, semitones: float
) -> Iterator[Samples]:
    """As many frames come out as went in."""
    ratio, owed = 2 ** (semitones / 12), 0
    size = 2 ** round(np.log2(WINDOW_S * rate))

    def counted() -> Iterator[Samples]:
        nonlocal owed
        for block in blocks:
            owed += len(block)
            yield block

    resampler = soxr.ResampleStream(rate * ratio, rate, channels)
    nothing = np.zeros((0, channels), np.float32)
    for piece in chain(_stretched(counted(), size, channels, ratio), [nothing]):
        ready = resampler.resample_chunk(piece, last=piece is nothing)[:owed]
        owed -= len(ready)
        if len(ready):
            yield ready


def _stretched(
    blocks: Iterable[Samples], size: int, channels: int, ratio: float
) -> Iterator[Samples]:
    """It starts with the first sample, and runs on into silence."""
    hop = size // OVERLAP
    window = np.hanning(size + 1)[:-1].astype(np.float32)
    gain = window * np.float32(hop / np.square(window).sum())
    overlapped = np.zeros((channels, size), np.float32)
    previous: Spectrum = np.zeros((channels, size // 2 + 1), np.complex64)
    turns = np.zeros(size // 2 + 1)
    for number, (frame, advance) in enumerate(_frames(blocks, size, channels, hop / ratio)):
        spectrum = np.fft.rfft(frame * window)
        turns = _turns(spectrum, previous, turns, advance, hop)
        previous, angles = spectrum, turns.astype(np.float32)
        overlapped += np.fft.irfft(spectrum * (np.cos(angles) + 1j * np.sin(angles))) * gain
        if number >= OVERLAP:
            yield np.ascontiguousarray(overlapped[:, :hop].T)
        overlapped[:, :-hop] = overlapped[:, hop:]
        overlapped[:, -hop:] = 0


def _frames(
    blocks: Iterable[Samples], size: int, channels: int, step: float
) -> Iterator[tuple[Samples, int]]:
    """Each frame, and how far it is past the last. The first sample is the middle of the frame
    numbered OVERLAP / 2."""
    silence = np.zeros((2 * size, channels), np.float32)
    source = chain(blocks, [silence, silence])
    held, held_from, last = silence.T, -len(silence), 0
    for number in count(-OVERLAP // 2):
        start = round(number * step) - size // 2
        while start + size > held_from + held.shape[1]:
            if (block := next(source, None)) is None:
                return
            held, held_from = np.hstack([held[:, start - held_from :], block.T]), start
        yield held[:, start - held_from : start - held_from + size], max(1, start - last)
        last = start


def _turns(
    spectrum: Spectrum, previous: Spectrum, turns: NDArray[np.float64], advance: int, hop: int
) -> NDArray[np.float64]:
    """How far to turn each bin's phase. All channels turn alike."""
    level = np.abs(spectrum).sum(axis=0)
    peaks = 1 + np.flatnonzero((level[1:-1] > level[:-2]) & (level[1:-1] >= level[2:]))
    if not len(peaks):
        return np.zeros_like(turns)
    nominal = np.pi * peaks / (len(level) - 1)
    moved = np.angle((spectrum[:, peaks] * previous[:, peaks].conj()).sum(axis=0))
    frequency = nominal + ((moved - nominal * advance + np.pi) % (2 * np.pi) - np.pi) / advance
    at_peaks = (turns[peaks] + frequency * (hop - advance)) % (2 * np.pi)
    earlier = np.abs(previous).sum(axis=0)
    around = np.maximum(earlier[peaks], np.maximum(earlier[peaks - 1], earlier[peaks + 1]))
    at_peaks[level[peaks] > around * ONSET_RISE ** (advance / hop)] = 0
    borders = (peaks[:-1] + peaks[1:] + 1) // 2
    return np.repeat(at_peaks, np.diff(borders, prepend=0, append=len(level)))
