"""Beats, bars, tempo, chords, notes and drums on labelled recordings, scored by mir_eval.

It takes every audio file under the folder BACKLINE_CLIPS, or else ../shared/data, that has labels
of the same name beside it. Each folder gets its own figures, and librosa's where it has a method.

    .beats   seconds, and the beat's number in its bar    .bpm     one number
    .chords  start, end and a Harte label                 .notes   start, Hz and length, by commas
    .drums   seconds, and KD, SD or HH
"""

import os
import time
import warnings
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import librosa
import mir_eval
import numpy as np

from backline_audio.analysis.chords import NO_CHORD, USUAL_NAMES
from backline_audio.analysis.features import extract
from backline_audio.analysis.listening import analyse
from backline_audio.models.catalog import NOTES
from backline_audio.models.store import session
from backline_audio.transcription.timing import Timing
from backline_audio.transcription.transcriber import transcribe
from backline_music.notation import MeterMap, TempoMap, parse_chord, parse_notes
from benchmarks.measuring import report

CLIPS = Path(os.environ.get("BACKLINE_CLIPS", Path(__file__).parents[2] / "shared/data"))
AUDIO = {".wav", ".flac", ".ogg", ".mp3", ".m4a", ".aif", ".aiff", ".au"}
DRUMS = {"kick": ("KD", {36}), "snare": ("SD", {38}), "hat": ("HH", {42, 46})}
TRIADS = {(0, 4, 7): "maj", (0, 3, 7): "min", (0, 3, 6): "dim", (0, 4, 8): "aug"}
SURE = 0.8


def run(folder):
    warnings.simplefilter("ignore")
    scorers = {".beats": beat_scores, ".chords": chord_scores}
    scorers |= {".notes": note_scores, ".drums": drum_scores}
    scores = defaultdict(lambda: defaultdict(list))
    # The side process keeps the networks between calls, so their loading is not timed.
    extract([np.zeros((1000, 1), np.float32)])
    session(NOTES)
    for clip in sorted(path for path in CLIPS.rglob("*") if path.suffix.lower() in AUDIO):
        for suffix, scorer in scorers.items():
            if clip.with_suffix(suffix).is_file():
                for what, value in scorer(clip).items():
                    scores[clip.parent.relative_to(CLIPS)][what].append(value)
    if not scores:
        print(f"  There are no labelled clips in {CLIPS}. Set BACKLINE_CLIPS.")
    for name, columns in scores.items():
        for what, values in columns.items():
            is_speed = what.endswith("real time")
            mean = fmean(values) * (1 if is_speed else 100)
            label = f"{name}, {len(values)}: {what}"
            report(label, mean, "x" if is_speed else "%", at_least=20 if is_speed else None)


def beat_scores(clip):
    labels = np.loadtxt(clip.with_suffix(".beats"), ndmin=2)
    beats, stated = labels[:, 0], clip.with_suffix(".bpm")
    bpm = float(stated.read_text()) if stated.is_file() else 60 / np.median(np.diff(beats))
    heard, speed = _timed(clip, lambda: analyse(clip, {"beats"}))
    pulse, nothing = heard.pulse, np.zeros(0)
    found_bpm, found = (pulse.bpm, pulse.beats) if pulse else (0, nothing)
    samples, rate = librosa.load(clip)
    their_bpm, theirs = librosa.beat.beat_track(y=samples, sr=rate, units="time")
    outright, multiple = _tempo_scores(found_bpm, bpm)
    near = [np.abs(found - beat).min(initial=1) <= 0.07 for beat in beats]
    scores = {
        "beat F": _beat_f(beats, found),
        "beat F, librosa": _beat_f(beats, theirs),
        "labelled beats with one found within 70 ms": fmean(near),
        "tempo outright": outright,
        "tempo outright, librosa": _tempo_scores(np.ravel(their_bpm)[0], bpm)[0],
        "tempo or a multiple": multiple,
        "beats, times real time": speed,
    }
    if pulse:
        sureness = f"confidence {'from' if pulse.confidence >= SURE else 'under'} {SURE}"
        scores |= {f"{sureness}: tempo outright": outright, f"{sureness}: or a multiple": multiple}
    if labels.shape[1] > 1:
        downbeats = pulse.downbeats if pulse else nothing
        scores["downbeat F"] = _beat_f(beats[labels[:, 1] == 1], downbeats)
    return scores


def chord_scores(clip):
    heard, speed = _timed(clip, lambda: analyse(clip, {"chords"}))
    spans = np.array([(each.start_s, each.end_s) for each in heard.chords] or [(0, 1)])
    names = [_harte(each.symbol) for each in heard.chords] or ["N"]
    truth = mir_eval.io.load_labeled_intervals(str(clip.with_suffix(".chords")))
    majmin = mir_eval.chord.evaluate(*truth, spans, names)["majmin"]
    return {"chords, majmin": majmin, "chords, times real time": speed}


def note_scores(clip):
    """Starts within 50 ms and pitches within 50 cents. Notes that overlap are asked for as such."""
    starts, hz, lengths = np.loadtxt(clip.with_suffix(".notes"), delimiter=",", ndmin=2).T
    kind = "notes" if np.mean(np.diff(starts) < lengths[:-1] / 2) > 0.1 else "melody"
    found, speed = _transcribed(clip, kind)
    spans, pitches = np.column_stack([starts, starts + lengths]), librosa.midi_to_hz(found[:, 2])
    _, _, score, _ = mir_eval.transcription.precision_recall_f1_overlap(
        spans, hz, found[:, :2], pitches, offset_ratio=None
    )
    return {f"note F, as {kind}": score, f"{kind}, times real time": speed}


def drum_scores(clip):
    """F for each drum that the clip has. For one that it lacks, whether none was found."""
    labels = [line.split() for line in clip.with_suffix(".drums").read_text().splitlines()]
    found, speed = _transcribed(clip, "drums")
    scores = {"drums, times real time": speed}
    for name, (label, pitches) in DRUMS.items():
        truth = np.array([float(row[0]) for row in labels if row[1:] == [label]])
        hits = found[np.isin(found[:, 2], list(pitches)), 0]
        if len(truth):
            scores[f"{name} F"] = mir_eval.onset.f_measure(truth, hits)[0]
        else:
            scores[f"no {name} found where none is played"] = not len(hits)
    return scores


def _transcribed(clip, kind):
    """A row of start, end and pitch for each note of the text that a caller gets."""
    tempo = TempoMap.constant(120)
    timing = Timing(tempo, MeterMap(), 0, grid=0, detect=False)
    found, speed = _timed(clip, lambda: transcribe(clip, kind, timing))
    notes = parse_notes(found.notes).notes
    rows = [(tempo.seconds_at(n.start), tempo.seconds_at(n.end), n.pitch) for n in notes]
    return np.array(rows).reshape(-1, 3), speed


def _timed(clip, work):
    """By this process's CPU time, so the figure is for one core."""
    start = time.process_time()
    result = work()
    seconds = time.process_time() - start
    return result, librosa.get_duration(path=clip) / seconds


def _beat_f(truth, found):
    return mir_eval.beat.f_measure(*map(mir_eval.beat.trim_beats, (truth, found)))


def _tempo_scores(found, bpm):
    right = [abs(found / (bpm * factor) - 1) < 0.04 for factor in (1, 2, 3, 1 / 2, 1 / 3)]
    return right[0], any(right)


def _harte(symbol):
    if symbol == NO_CHORD:
        return "N"
    chord = parse_chord(symbol)
    return f"{USUAL_NAMES[chord.root]}:{TRIADS.get(chord.intervals[:3], 'sus4')}"
