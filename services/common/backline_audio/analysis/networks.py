"""Feeds the trained networks the spectra that they learned from, as the audio streams past."""

from functools import cache

import numpy as np
import soxr
from scipy.fft import rfft
from scipy.special import log_softmax

from backline_audio.files import Samples
from backline_audio.metering.framing import Framer
from backline_audio.models.catalog import BEATS, CHORDS
from backline_audio.models.store import Model, session

NETWORK_RATE = 22_050

BEAT_FPS = 50
BEAT_WINDOW = 1411
BANDS_PER_OCTAVE = 24
# The network learned from records, which are this much louder than the listening level.
RECORD_GAIN = 2.0
SWELL_FLOOR = 0.01

CHORD_HOP = 512
FRAMES_POOLED = 4
CHORD_FPS = NETWORK_RATE / CHORD_HOP / FRAMES_POOLED
OCTAVES, BINS_PER_OCTAVE, TOP_OCTAVE_HZ = 7, 36, 2093.0
KERNEL = 1024
TUNING_S = 20
# Where the network's triad, bass and seventh end among its outputs. Ninths and more are not used.
TRIADS, BASSES, SEVENTHS = 73, 86, 90


class _Chunks:
    """Runs a network over rows as they arrive, in pieces that overlap, so memory stays bounded."""

    def __init__(self, model: Model, size: int, before: int, after: int) -> None:
        self._session, self._size, self._before, self._after = session(model), size, before, after
        self._rows: list[Samples] = []
        self._done = 0  # of those rows

    def add(self, rows: Samples, *, last: bool) -> Samples | None:
        """The output for the rows that are now settled, if any."""
        self._rows.append(rows)
        waiting = sum(map(len, self._rows)) - self._done
        if not waiting or (waiting < self._size + self._after and not last):
            return None
        known = np.concatenate(self._rows)
        end = len(known) if last else (len(known) - self._after) // FRAMES_POOLED * FRAMES_POOLED
        found: Samples = self._session.run(None, {"input": known})[0][self._done : end]
        self._rows, self._done = [known[end - self._before :]], self._before
        return found


class BeatListener:
    """At BEAT_FPS: the chance of a beat and of a downbeat, and the rise that most bands share."""

    def __init__(self) -> None:
        self._chunks = _Chunks(BEATS, 60 * BEAT_FPS, 8 * BEAT_FPS, 0)
        self._framer = Framer(BEAT_WINDOW, NETWORK_RATE // BEAT_FPS)
        self._window = (RECORD_GAIN * np.hanning(BEAT_WINDOW)).astype(np.float32)
        self._previous = np.zeros((1, _beat_bands().shape[1]), np.float32)
        self._chances: list[Samples] = []
        self._swells: list[Samples] = []

    def add(self, block: Samples, *, last: bool) -> None:
        windows = _windows(self._framer, block, last)
        bands = np.abs(rfft(windows * self._window))[:, :-1] @ _beat_bands()
        bands = np.concatenate([self._previous, bands])
        self._previous = bands[-1:]
        levels = np.log10(1 + bands)
        rows = np.hstack([levels[1:], np.diff(levels, axis=0).clip(0)])
        if (chances := self._chunks.add(rows, last=last)) is not None:
            self._chances.append(chances[:, :2])
        self._swells.append(np.median(np.diff(np.log(bands + SWELL_FLOOR), axis=0).clip(0), axis=1))

    def heard(self) -> Samples:
        return np.column_stack([np.concatenate(self._chances), np.concatenate(self._swells)])


class ChordListener:
    """At CHORD_FPS: the log chance of each triad, bass note and seventh."""

    def __init__(self) -> None:
        self._chunks = _Chunks(CHORDS, 640, 96, 96)
        # Each octave is heard at half the rate of the one above, so one kernel serves them all.
        self._halvers = [soxr.ResampleStream(2, 1, 1, quality="MQ") for _ in range(OCTAVES - 1)]
        self._framers = [Framer(KERNEL, CHORD_HOP >> octave) for octave in range(OCTAVES)]
        self._octaves = [np.zeros((0, BINS_PER_OCTAVE), np.float32)] * OCTAVES
        self._waiting: list[Samples] = []
        self._chances: list[Samples] = []

    def add(self, block: Samples, tuning_cents: float, *, last: bool) -> None:
        """The audio waits until there is enough of it to have shown its tuning."""
        self._waiting.append(block)
        if last or sum(map(len, self._waiting)) > TUNING_S * NETWORK_RATE:
            self._hear(np.concatenate(self._waiting), _chord_kernel(tuning_cents), last)
            self._waiting = []

    def _hear(self, block: Samples, kernel: Samples, last: bool) -> None:
        for octave, framer in enumerate(self._framers):
            if octave:
                block = self._halvers[octave - 1].resample_chunk(block, last)
            real, imaginary = np.hsplit(_windows(framer, block, last) @ kernel, 2)
            heard = np.hypot(real, imaginary) * np.float32(2 ** (octave / 2))
            self._octaves[octave] = np.concatenate([self._octaves[octave], heard])
        ready = min(map(len, self._octaves))
        rows = np.hstack([octave[:ready] for octave in reversed(self._octaves)])
        self._octaves = [octave[ready:] for octave in self._octaves]
        if (logits := self._chunks.add(rows, last=last)) is not None:
            parts = np.hsplit(logits, [TRIADS, BASSES, SEVENTHS])[:3]
            chances = np.hstack([log_softmax(part, axis=1) for part in parts])
            chances = np.pad(chances, ((0, -len(chances) % FRAMES_POOLED), (0, 0)), "edge")
            self._chances.append(chances.reshape(-1, FRAMES_POOLED, SEVENTHS).mean(axis=1))

    def heard(self) -> Samples:
        return np.concatenate(self._chances)


def _windows(framer: Framer, block: Samples, last: bool) -> Samples:
    return np.concatenate([framer.add(block), *([framer.finish()] if last else [])])[:, 0]


@cache
def _beat_bands() -> Samples:
    """Triangles on a scale of quarter tones from 30 Hz, merged where the bins are too coarse."""
    bins = np.arange(BEAT_WINDOW // 2)
    hz = 440 * 2 ** (np.arange(-92, 127) / BANDS_PER_OCTAVE)
    corners = np.unique(np.rint(hz * 2 * len(bins) / NETWORK_RATE).clip(max=bins[-1]))
    bands = np.array(
        [np.interp(bins, corners[at : at + 3], [0, 1, 0]) for at in range(len(corners) - 2)]
    )
    return np.asarray((bands / bands.sum(axis=1, keepdims=True)).T, np.float32)


def _chord_kernel(tuning_cents: float) -> Samples:
    """The top octave of a constant-Q transform: its cosines, and then its sines."""
    octaves = np.arange(BINS_PER_OCTAVE) / BINS_PER_OCTAVE + tuning_cents / 1200
    cycles = TOP_OCTAVE_HZ * 2**octaves / NETWORK_RATE
    lengths = 1 / (2 ** (1 / BINS_PER_OCTAVE) - 1) / cycles
    time = np.arange(-KERNEL // 2, KERNEL // 2)[:, np.newaxis]
    windows = np.cos(np.pi * time / lengths) ** 2 * (np.abs(time) < lengths / 2)
    waves = windows * np.exp(2j * np.pi * cycles * time) * np.sqrt(lengths) / windows.sum(axis=0)
    return np.hstack([waves.real, waves.imag]).astype(np.float32)
