"""Tries MP3 coding on a recording's highest peaks, so that the whole is seldom coded twice."""

import heapq
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from backline_audio.files import Encoding, Samples, write_audio
from backline_audio.mastering.limiter import Limiter
from backline_audio.metering.meter import Meter, measure

EXCERPTS = 4
# For less, a second try at the whole costs little more than a rehearsal.
MIN_BLOCKS = 3 * EXCERPTS
FADE_FRAMES = 256


class Mp3Trial:
    def __init__(self, draft: Path, encoding: Encoding, rate: int) -> None:
        self._draft = draft
        self._encoding = encoding
        self._rate = rate
        self._blocks = 0
        self._highest: list[tuple[float, int, Samples]] = []  # peak, first frame, block

    @property
    def worthwhile(self) -> bool:
        return self._blocks >= MIN_BLOCKS

    def sampling(self, blocks: Iterable[Samples]) -> Iterator[Samples]:
        """Passes the blocks on, and keeps the highest if the format is lossy."""
        first_frame = 0
        for block in blocks:
            if self._encoding.format == "mp3" and len(block) > 2 * FADE_FRAMES:
                self._blocks += 1
                keep = heapq.heappush if len(self._highest) < EXCERPTS else heapq.heappushpop
                keep(self._highest, (float(np.abs(block).max()), first_frame, block))
            first_frame += len(block)
            yield block

    def coding_effect(self, limiter: Limiter) -> tuple[float, float]:
        """How far coding raises the limited audio's true peak and its loudness, in dB."""
        excerpts = [_faded(limiter.process(block, first)[0]) for _, first, block in self._highest]
        limited = np.concatenate(excerpts)
        meter = Meter(self._rate, limited.shape[1])
        meter.add(limited)
        write_audio(self._draft, limited, self._rate, self._encoding)
        before, after = meter.finish(), measure(self._draft)
        peak_rise = _rise(before.true_peak_dbtp, after.true_peak_dbtp)
        return peak_rise, _rise(before.lufs, after.lufs)


def _faded(block: Samples) -> Samples:
    fade = np.linspace(0, 1, FADE_FRAMES, dtype=np.float32)[:, np.newaxis]
    block[:FADE_FRAMES] *= fade
    block[-FADE_FRAMES:] *= fade[::-1]
    return block


def _rise(before: float | None, after: float | None) -> float:
    return 0.0 if before is None or after is None else after - before
