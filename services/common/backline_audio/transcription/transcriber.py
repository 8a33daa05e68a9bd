"""One file's transcription: listen, find the clock, and write the text."""

from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, median

import numpy as np

from backline_audio.analysis.attacks import ON_BEAT_S
from backline_audio.analysis.beats import BeatGrid, find_pulse
from backline_audio.analysis.chords import NO_CHORD, find_chords
from backline_audio.analysis.features import Features, extract, mono_blocks
from backline_audio.analysis.findings import OUT_OF_TUNE_CENTS
from backline_audio.analysis.key import find_key
from backline_audio.analysis.listening import DOUBTFUL
from backline_audio.files import Samples, probe
from backline_audio.metering.progress import Progress, portion, reported
from backline_audio.metering.spectrum import survey
from backline_audio.models.catalog import CHORDS, NOTES
from backline_audio.transcription import writing
from backline_audio.transcription.clock import Clock
from backline_audio.transcription.drums import find_hits
from backline_audio.transcription.events import HeardNote
from backline_audio.transcription.melody import find_notes, tuning_of
from backline_audio.transcription.pitch import track_pitch
from backline_audio.transcription.polyphony import find_all_notes
from backline_audio.transcription.timing import Timing
from backline_music.notation import QUARTER, format_grid, format_length, format_notes
from backline_service.errors import LimitExceeded, quoted

MAX_MINUTES = 20
HIGHEST_BASS = 52
CLEAR_LINE = 0.7
NEEDED_MODELS = {"chords": CHORDS, "notes": NOTES}
# A file keeps to a grid when this share of its beats is this near a beat or half a beat of it.
IN_TIME_SHARE, IN_TIME_S = 0.75, 0.06


@dataclass
class Transcription:
    clock: Clock
    bpm_confidence: float | None = None
    has_tempo: bool = True
    quantize: str = ""
    count: int = 0
    confidence: float | None = None
    # One of these three, and a sound that suits it.
    notes: str = ""
    grid: str = ""
    chords: str = ""
    sound: str = ""
    warnings: list[str] = field(default_factory=list)
    on_grid: float = 1.0  # the share of the file's beats that fall on the clock's


def transcribe(
    path: Path, kind: str, timing: Timing, progress: Progress | None = None
) -> Transcription:
    if probe(path).seconds > MAX_MINUTES * 60:
        raise LimitExceeded(
            f"{quoted(path.name)} is longer than the {MAX_MINUTES} minutes that can be transcribed "
            "at once. Split it."
        )
    if kind in NEEDED_MODELS:
        NEEDED_MODELS[kind].fetch()
    measured, spectrum = survey(path, portion(progress, 0, 0.2))
    blocks = [np.zeros((1, 1), np.float32)]
    if not measured.silent:
        blocks = list(mono_blocks(path, measured, spectrum, portion(progress, 0.2, 0.3))) or blocks
    listening = reported(blocks, portion(progress, 0.3, 0.6), "Listening")
    features = extract(listening, chords=kind == "chords")
    signal = np.concatenate(blocks)[:, 0]
    del blocks
    result = _timed(features, timing, measured.seconds)
    rest = portion(progress, 0.6, 1)
    if kind == "chords":
        _add_chords(result, features)
    elif kind == "drums":
        _add_notes(result, find_hits(signal, features), timing, kind)
    elif kind == "notes":
        _add_notes(result, find_all_notes(signal, features.tuning_cents, rest), timing, kind)
    else:
        _add_notes(result, _line(result, signal, features, rest), timing, kind)
    if result.confidence:
        result.confidence *= result.on_grid
    if not result.count:
        what = {"drums": "drum hits", "melody": "pitched notes"}.get(kind, kind)
        result.warnings = ["It is silent." if measured.silent else f"No {what} were found in it."]
    return result


def _timed(features: Features, timing: Timing, seconds: float) -> Transcription:
    given = Clock.of_song(timing.tempo, timing.meter, timing.at, seconds)
    if timing.placed:
        given = Clock.of_markers(timing.placed, given.bpm, given.meter)
    pulse = find_pulse(features, meter=timing.signature)
    if not timing.detect:
        result = Transcription(given)
        if pulse and pulse.clarity >= DOUBTFUL:
            _compare_beats(result, pulse, timing)
        return result
    if pulse is None:
        warning = f"No pulse was found, so it is written at {given.bpm:g} BPM. Give bpm."
        return Transcription(given, has_tempo=False, warnings=[warning])
    clock = Clock.of_pulse(pulse, seconds).from_bar_of(pulse.first_sound_s)
    result = Transcription(clock, pulse.confidence, warnings=list(features.missing))
    if pulse.clarity < DOUBTFUL:
        result.warnings.append("Its pulse is faint, so the tempo is a guess. Give bpm.")
    elif not pulse.steady:
        result.warnings.append("Its tempo varies. The notes follow its beats, evened out.")
    if pulse.uneven_bars:
        result.warnings.append(f"Some bar of it is not in {pulse.meter}, but all are written so.")
    return result


def _compare_beats(result: Transcription, pulse: BeatGrid, timing: Timing) -> None:
    """Notes can be right to the millisecond and still mean nothing in bars and beats."""
    clock, beats = result.clock, pulse.beats
    beats = beats[[_is_played(at, timing) for at in beats]]
    if len(beats) < 4:
        return
    eighths = np.interp(beats, clock.seconds, clock.pulses) / (QUARTER / 2)
    nearest = np.interp(np.rint(eighths) * QUARTER / 2, clock.pulses, clock.seconds)
    share = float(np.mean(np.abs(nearest - beats) < IN_TIME_S))
    if share >= IN_TIME_SHARE:
        return
    whose = "the song's" if timing.in_song else "those of"
    fix = "Leave out bpm, or correct it."
    if timing.in_song:
        fix = (
            "Place the file by daw_audio with follow: song, to give the song its tempo, or "
            "follow: audio, to warp it to the song. Then transcribe it again."
        )
    result.on_grid = share
    result.warnings.append(
        f"It runs at about {pulse.bpm:.0f} BPM, and its beats miss {whose} {clock.bpm:.4g} BPM, so "
        f"the notes are off the bars and beats. {fix}"
    )


def _is_played(at_s: float, timing: Timing) -> bool:
    return not timing.played or any(first - ON_BEAT_S <= at_s < end for first, end in timing.played)


def _line(
    result: Transcription, signal: Samples, features: Features, progress: Progress | None
) -> list[HeardNote]:
    track = track_pitch(signal, progress)
    notes = find_notes(track, features)
    if abs(cents := 100 * tuning_of(track)) > OUT_OF_TUNE_CENTS:
        result.warnings.append(f"It is tuned {cents:+.0f} cents from the notes written.")
    if np.average(track.clarity**4, weights=10 ** (track.level_db / 10)) < CLEAR_LINE:
        result.warnings.append(
            "It does not sound like one note at a time, so expect wrong notes. "
            "Separate the part with split_stems, or ask for notes or chords."
        )
    return notes


def _add_notes(result: Transcription, heard: list[HeardNote], timing: Timing, kind: str) -> None:
    heard, drums = [note for note in heard if _is_played(note.start_s, timing)], kind == "drums"
    if not heard:
        return
    clock, grid = result.clock, timing.grid
    if grid is None and result.has_tempo:
        grid = writing.fitting_grid(heard, clock)
    notes = writing.placed(heard, clock, grid, drums=drums, line=kind == "melody")
    result.quantize = format_length(grid) if grid else "off"
    result.count, result.confidence = len(notes), fmean(note.confidence for note in heard)
    if drums and grid and not (printed := format_grid(notes, clock.meter)).misfits:
        result.grid = printed.text
    else:
        result.notes = format_notes(notes, clock.meter, drums=drums)
    is_low = kind == "melody" and median(note.pitch for note in notes) <= HIGHEST_BASS
    result.sound = "studio kit" if drums else "round bass" if is_low else "electric piano"


def _add_chords(result: Transcription, features: Features) -> None:
    clock, key = result.clock, find_key(features)
    chords = find_chords(features, key, clock.timed_beats()) if key else []
    if named := [chord for chord in chords if chord.symbol != NO_CHORD]:
        result.count, result.confidence = len(named), fmean(each.confidence for each in named)
        result.chords, result.sound = writing.chart(chords, clock), "electric piano"
