"""Finds the beats for daw_audio's `follow`, in the side process."""

from pathlib import Path

import numpy as np

from backline_audio.analysis.beats import find_pulse
from backline_audio.analysis.features import RATE, extract, mono_blocks
from backline_audio.analysis.findings import doubts
from backline_audio.metering.progress import Progress
from backline_audio.metering.spectrum import survey
from backline_audio.transcription.timing import Performance
from backline_music.notation import Signature


def listen(
    path: Path,
    span_s: tuple[float, float],
    bpm: float | None,
    meter: Signature | None,
    downbeat_s: float | None,
    progress: Progress,
) -> Performance | None:
    """Only that span of the file is heard. None if it has no pulse."""
    measured, spectrum = survey(path, None)
    if measured.silent:
        return None
    start_s, (first, end) = span_s[0], (round(each * RATE) for each in span_s)
    blocks, at = [], 0
    for block in mono_blocks(path, measured, spectrum, None):
        if len(part := block[max(first - at, 0) : max(end - at, 0)]):
            blocks.append(part)
        at += len(block)
    features = extract(blocks or [np.zeros((1, 1), np.float32)], chords=False)
    known = None if downbeat_s is None else downbeat_s - start_s
    if not (pulse := find_pulse(features, bpm, meter, known)):
        return None
    beats = pulse.beats + start_s
    if pulse.steady:
        # A first beat that falls just before the file was moved to its start.
        beats[0] = beats[1] - 60 / pulse.bpm
    return Performance(
        pulse.bpm,
        tuple(beats.tolist()),
        tuple(pulse.bar_starts.tolist()),
        pulse.meter,
        pulse.beats_per_bar,
        pulse.steady,
        pulse.confidence,
        pulse.downbeat_confidence,
        pulse.first_sound_s + start_s,
        (*features.missing, *doubts(pulse, "source_bpm", "meter or downbeat_s")),
    )
