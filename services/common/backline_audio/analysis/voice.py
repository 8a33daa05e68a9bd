"""The notes of a voice or another single line, by SwiftF0's network (Nieradzik, 2025)."""

from functools import cache
from typing import Any

import numpy as np
import soxr
import swift_f0

from backline_audio.files import Samples
from backline_audio.metering.loudness import Levels

VOICE_RATE = 16_000
# How sure the network is of one pitch, on average. Bands and chords stay under the first.
SINGLE_LINE, HOPELESS = 0.85, 0.75
AUDIBLE_DB = -45
TRIAL_FRAMES = 300
# A singer slides into a note: for no longer than this, and through at least this many semitones.
SCOOP_S, SCOOP = 0.13, 0.7
# A held note sags or creeps by less than this.
SAME_NOTE = 0.6


class VoiceListener:
    """It stops listening once it is plain that more than one thing sounds."""

    def __init__(self, rate: int) -> None:
        self._resampler = soxr.ResampleStream(rate, VOICE_RATE, 1)
        self._stream = _detector().stream()
        self._parts: list[Any] = []
        self._frames, self._weight, self._sureness = 0, 1e-9, 0.0

    def add(self, block: Samples, *, last: bool) -> None:
        if self._frames > TRIAL_FRAMES and self._sureness < HOPELESS * self._weight:
            return
        samples = self._resampler.resample_chunk(block[:, 0], last)
        parts = [self._stream.push(samples, VOICE_RATE)] if len(samples) else []
        for part in parts + ([self._stream.flush()] if last else []):
            weights = 10 ** (part.loudness_db / 20) * (part.loudness_db > AUDIBLE_DB)
            self._frames += int(np.count_nonzero(weights))
            self._weight += weights.sum()
            self._sureness += weights @ part.confidence
            self._parts.append(part)

    def heard(self) -> Levels | None:
        """A row for each note: start, end and MIDI pitch with fractions. None if it is no line."""
        if self._sureness < SINGLE_LINE * self._weight:
            return None
        rows = _notes(swift_f0.concat(self._parts))
        return np.array(rows) if rows else None


def _notes(track: Any) -> list[tuple[float, float, float]]:
    pitches = 69 + 12 * np.log2(track.pitch_hz / 440)
    notes: list[tuple[float, float, float]] = []
    for note in swift_f0.segment_notes(track):
        start, end, pitch = note.start, note.end, 69 + 12 * np.log2(note.pitch_hz / 440)
        if notes and start - notes[-1][1] < swift_f0.FRAME_PERIOD / 2:
            earlier, _, before = notes[-1]
            led_in = pitches[slice(*np.searchsorted(track.timestamps, [earlier, start]))]
            is_brief = start - earlier < min(SCOOP_S, (end - start) / 1.8)
            is_scoop = is_brief and before < pitch and np.ptp(led_in) > SCOOP
            if is_scoop or abs(pitch - before) < SAME_NOTE:
                pitch = pitch if end - start > start - earlier else before
                start = notes.pop()[0]
        notes.append((start, end, pitch))
    return notes


@cache
def _detector() -> Any:
    return swift_f0.SwiftF0(threads=1, spin=False)
