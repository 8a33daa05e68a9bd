"""Cuts one voice into notes, where its pitch changes and where it is struck again."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise, repeat

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, median_filter, minimum_filter1d
from scipy.signal import find_peaks

from backline_audio.analysis.attacks import is_sung
from backline_audio.analysis.features import ATTACK_FPS, Features
from backline_audio.analysis.viterbi import best_path
from backline_audio.metering.loudness import Levels
from backline_audio.transcription.events import HeardNote
from backline_audio.transcription.pitch import PitchTrack

PITCHES = np.arange(21, 104)
MIN_CLARITY = 0.75
QUIETEST_DB = 35.0
# In frames that are a semitone off: vibrato and slides cost less than a change of note.
CHANGE_COST = 5.0
# Counts of frames.
MIN_NOTE, ATTACK_REACH, RISE_SPAN = 10, 9, 5
MIN_RISE_DB = 3.0
MIN_FLUX, FLUX_OVER_USUAL = 0.03, 5.0
DIED_AWAY_DB = 24.0
FALSE_START_S = 0.08
# Semitones by which a voice's pitch usually strays within a note, and an instrument's does not.
WAVERING = 0.07
# A tuning other than 440 Hz is believed when the notes agree on it this well.
AGREEMENT = 0.5
LOWEST_VOICE = 41


def tuning_of(track: PitchTrack) -> float:
    """Semitones from A4 = 440 Hz."""
    turns = np.exp(2j * np.pi * track.pitch[_voiced(track)])
    return float(np.angle(turns.sum()) / (2 * np.pi))


def find_notes(track: PitchTrack, features: Features) -> list[HeardNote]:
    """The network is better with a voice, and the waveform with a bass or sharp attacks."""
    if features.line is not None and _is_voice(track, features, features.line):
        return _sung_notes(track, features.line)
    pitch = track.pitch - tuning_of(track)
    attacks = _attacks(track, features)
    loudest = track.level_db.max()
    notes: list[HeardNote] = []
    for first, end, key in _struck(list(_held_pitches(pitch, _voiced(track))), attacks):
        levels = track.level_db[first:end]
        end = first + 1 + int(np.flatnonzero(levels > levels.max() - DIED_AWAY_DB)[-1])
        on_pitch = np.abs(pitch[first:end] - key) < 0.75
        confidence = float((track.clarity[first:end] * on_pitch).mean())
        velocity = _velocity(levels.max() - loudest)
        start_s, end_s = (frame / ATTACK_FPS for frame in (first, end))
        note = HeardNote(start_s, end_s, key, velocity, confidence)
        if notes and _is_false_start(notes[-1], note):
            note = replace(note, start_s=notes.pop().start_s)
        notes.append(note)
    return notes


def _is_voice(track: PitchTrack, features: Features, line: Levels) -> bool:
    strays = [np.abs(track.pitch[_frames(start, end)] - pitch) for start, end, pitch in line]
    return bool(
        np.median(np.concatenate(strays)) > WAVERING
        and is_sung(features)
        and np.median(line[:, 2]) > LOWEST_VOICE
    )


def _sung_notes(track: PitchTrack, line: Levels) -> list[HeardNote]:
    turn = np.average(np.exp(2j * np.pi * line[:, 2]), weights=line[:, 1] - line[:, 0])
    tuning = np.angle(turn) / (2 * np.pi) if abs(turn) > AGREEMENT else 0
    notes, loudest = [], track.level_db.max()
    for start, end, pitch in line:
        frames, key = _frames(start, end), round(pitch - tuning)
        # A note that is sung between two keys may be meant as either.
        confidence = track.clarity[frames].mean() * (1 - abs(pitch - tuning - key))
        velocity = _velocity(track.level_db[frames].max() - loudest)
        notes.append(HeardNote(float(start), float(end), key, velocity, float(confidence)))
    return notes


def _frames(start_s: float, end_s: float) -> slice:
    return slice(int(start_s * ATTACK_FPS), int(end_s * ATTACK_FPS) + 1)


def _velocity(level_db: float) -> int:
    return max(1, round(110 * 10 ** (level_db / 40)))


def _is_false_start(blip: HeardNote, note: HeardNote) -> bool:
    """A slow attack over the last note's ring can pass for a short note, or one far below."""
    return (
        note.start_s - blip.start_s < FALSE_START_S
        and note.end_s - note.start_s > 3 * FALSE_START_S
        and (blip.pitch == note.pitch or blip.pitch <= note.pitch - 12)
    )


def _voiced(track: PitchTrack) -> NDArray[np.bool_]:
    audible = track.level_db > track.level_db.max() - QUIETEST_DB
    return np.asarray(audible & (track.clarity > MIN_CLARITY))


def _held_pitches(pitch: Levels, voiced: NDArray[np.bool_]) -> Iterator[tuple[int, int, int]]:
    """The first frame, end and MIDI note of each stretch at one pitch."""
    rest = np.append(np.full(len(PITCHES), -1.0), 0)
    options = np.append(PITCHES, -100)
    scores = (
        -np.minimum((options - value) ** 2, 1) if sounds else rest
        for value, sounds in zip(pitch, voiced, strict=True)
    )
    first = 0
    for state, run in groupby(best_path(scores, repeat(CHANGE_COST))):
        end = first + len(list(run))
        if state < len(PITCHES):
            yield first, end, int(PITCHES[state])
        first = end


def _attacks(track: PitchTrack, features: Features) -> NDArray[np.intp]:
    """Frames where the level jumps, or new sound appears and the level does not fall."""
    flux = np.pad(features.flux, (0, len(track.level_db) - len(features.flux)))
    levels = np.pad(track.level_db, (RISE_SPAN, 0), constant_values=-120)
    before = minimum_filter1d(levels, RISE_SPAN, origin=RISE_SPAN // 2)[RISE_SPAN:]
    after = maximum_filter1d(track.level_db, RISE_SPAN, origin=-(RISE_SPAN // 2))
    later = np.roll(track.level_db, -2 * RISE_SPAN)
    rise = np.where(later > before, after - before, 0)
    usual = median_filter(flux, ATTACK_FPS // 4)
    fresh = (flux > MIN_FLUX + FLUX_OVER_USUAL * usual) & (later > before - MIN_RISE_DB)
    strength = flux * (fresh | (rise > MIN_RISE_DB)) + 1e-3 * rise * (rise > MIN_RISE_DB)
    return np.asarray(find_peaks(np.pad(strength, 1), 1e-6, distance=MIN_NOTE + 2)[0] - 1)


def _struck(
    held: list[tuple[int, int, int]], attacks: NDArray[np.intp]
) -> list[tuple[int, int, int]]:
    """Each held pitch starts at its attack, and starts again at any further one."""
    notes: list[tuple[int, int, int]] = []
    for first, end, key in held:
        earliest = notes[-1][0] + MIN_NOTE if notes else 0
        low, high = np.searchsorted(attacks, [max(first - 2 * ATTACK_REACH, earliest), end])
        near = [int(at) for at in attacks[low:high] if at <= first + ATTACK_REACH]
        start = near[-1] if near else first
        if end - start < MIN_NOTE or (not near and end - start < 2 * MIN_NOTE):
            continue
        if notes and not near and notes[-1][2] == key and first - notes[-1][1] < MIN_NOTE:
            start = notes.pop()[0]
        if notes:
            notes[-1] = notes[-1][0], min(notes[-1][1], start), notes[-1][2]
        again = [int(at) for at in attacks[low:high] if first + ATTACK_REACH < at <= end - MIN_NOTE]
        notes += [(begin, stop, key) for begin, stop in pairwise([start, *again, end])]
    return [note for note in notes if note[1] > note[0]]
