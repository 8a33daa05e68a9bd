"""Several notes at once, by Basic Pitch's network (Bittner and others, 2022)."""

from bisect import bisect
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import soxr
from scipy.signal import find_peaks

from backline_audio.analysis.features import RATE
from backline_audio.files import Samples
from backline_audio.metering.progress import Progress
from backline_audio.models.catalog import NOTES
from backline_audio.models.store import session
from backline_audio.transcription.events import HeardNote

NETWORK_RATE, HOP, WINDOW = 22_050, 256, 43_844
FPS = NETWORK_RATE / HOP
# Of a window's 172 frames, those at its edges lack context.
EDGE, KEPT = 15, 142
INPUT, OUTPUTS = "serving_default_input_2:0", [f"StatefulPartitionedCall:{n}" for n in (1, 2)]
THREADS = 2
LOWEST_PITCH = 21
STRUCK, SOUNDING = 0.5, 0.3
# Counts of frames.
SHORTEST, LONGEST_GAP = 7, 6
# A note whose attack was not heard must be this sure, and this long.
UNSTRUCK_SOUNDING, UNSTRUCK_SHORTEST = 0.5, 20
# A far less sure note that starts with another, so many semitones above it, is its overtone.
OVERTONES, OVERTONE_SHARE, TOGETHER_S = (12, 19, 24), 0.67, 0.05


def find_all_notes(
    signal: Samples, tuning_cents: float = 0, progress: Progress | None = None
) -> list[HeardNote]:
    # Played faster or slower, so that the network hears it in tune.
    speed = 2 ** (-tuning_cents / 1200)
    sounding, struck = _chances(soxr.resample(signal, RATE * speed, NETWORK_RATE), progress)
    notes = []
    for column in range(sounding.shape[1]):
        for first, end in _spans(sounding[:, column], struck[:, column]):
            chance = float(sounding[first:end, column].mean())
            start_s, end_s = (frame / FPS * speed for frame in (first, end))
            velocity = round(40 + 87 * chance)
            notes.append(HeardNote(start_s, end_s, LOWEST_PITCH + column, velocity, chance))
    return _without_overtones(sorted(notes, key=lambda note: note.start_s))


def _without_overtones(notes: list[HeardNote]) -> list[HeardNote]:
    starts = [note.start_s for note in notes]

    def is_overtone(note: HeardNote) -> bool:
        first, end = (bisect(starts, note.start_s + each) for each in (-TOGETHER_S, TOGETHER_S))
        return any(
            note.pitch - other.pitch in OVERTONES
            and note.confidence < OVERTONE_SHARE * other.confidence
            for other in notes[first:end]
        )

    return [note for note in notes if not is_overtone(note)]


def _chances(signal: Samples, progress: Progress | None) -> tuple[Samples, Samples]:
    """That each key sounds in each frame, and that it is struck there."""
    network, padded = session(NOTES), np.pad(signal, (EDGE * HOP, WINDOW))

    def hear(start: int) -> Samples:
        window = padded[np.newaxis, start : start + WINDOW, np.newaxis]
        return np.concatenate(network.run(OUTPUTS, {INPUT: window}))[:, EDGE : EDGE + KEPT]

    starts, windows = range(0, len(signal) + 1, KEPT * HOP), []
    with ThreadPoolExecutor(THREADS) as threads:
        for window in threads.map(hear, starts):
            windows.append(window)
            if progress:
                progress(len(windows) / len(starts), "Hearing the notes")
    sounding, struck = np.concatenate(windows, axis=1)[:, : len(signal) // HOP + 1]
    return sounding, struck


def _spans(sounding: Samples, struck: Samples) -> list[tuple[int, int]]:
    """One key's notes. Each lasts until the key is struck again or has stopped sounding."""
    heard = np.flatnonzero(sounding > SOUNDING)
    if not len(heard):
        return []
    attacks = find_peaks(np.pad(struck, 1), STRUCK, distance=SHORTEST)[0] - 1
    spans: list[tuple[int, int]] = []
    for run in np.split(heard, np.flatnonzero(np.diff(heard) > LONGEST_GAP) + 1):
        first, end = int(run[0]), int(run[-1]) + 1
        low, high = np.searchsorted(attacks, [first - LONGEST_GAP, end - SHORTEST])
        starts = attacks[low:high].tolist()
        unstruck = sounding[first : starts[0] if starts else end]
        if len(unstruck) >= UNSTRUCK_SHORTEST and unstruck.mean() > UNSTRUCK_SOUNDING:
            starts.insert(0, first)
        spans += zip(starts, [*starts[1:], end], strict=False)
    return spans
