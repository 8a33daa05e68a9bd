"""Cuts a file at its hits or its beats, onto the pads of a kit."""

import asyncio
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from backline_audio.files import Samples, probe, read_audio
from backline_music.notation import Note
from backline_opendaw.devices.catalog import KIT
from backline_opendaw.editing.mixer.sounds import add_pad
from backline_opendaw.editing.mixer.tracks import add_track
from backline_opendaw.project.edit import Edit, remove
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import Track
from backline_service.errors import Conflict, InvalidArgument, LimitExceeded, quoted

MAX_SECONDS = 120
FIRST_NOTE = 36
SHORTEST_S = 0.03
# A pad fades in for a millisecond, so a cut comes a little before its hit.
EARLY_S = 0.002


@dataclass(frozen=True)
class Slicing:
    file: str
    at: str = "hits"
    bpm: float | None = None
    note: int = FIRST_NOTE


@dataclass(frozen=True)
class Sliced:
    track: Track
    # They play the pads in the file's own timing.
    notes: list[Note]
    warnings: list[str]


async def slice_onto_pads(edit: Edit, name: str, wanted: Slicing) -> Sliced:
    path = edit.workspace.readable(wanted.file)
    track = find_named(name, edit.song.tracks) or await add_track(edit, name, KIT)
    if not track.is_kit:
        raise Conflict(f"{quoted(track.name)} is not a kit. Name a new track for the slices.")
    frames, rate, starts = await asyncio.to_thread(_cuts, path, wanted)
    spans = dict(zip(range(wanted.note, 128), pairwise([*starts, len(frames)]), strict=False))
    samples = {
        note: await asyncio.to_thread(
            edit.samples.add_audio, f"{path.stem} {number}", _faded(frames[a:b], rate), rate
        )
        for number, (note, (a, b)) in enumerate(spans.items(), 1)
    }
    track = await edit.change(track, [remove(track, x) for x in track.pads if x.note in spans])
    # A pad's own release would shorten each slice.
    values = {"release": 0.001}
    track = await edit.change(
        track, [add_pad(track, *each, {**values}) for each in samples.items()]
    )
    pulse = edit.song.tempo.pulse_at
    notes = [
        Note(pulse(a / rate), max(1, pulse(b / rate) - pulse(a / rate)), note, 127)
        for note, (a, b) in spans.items()
    ]
    left = f"Only the first {len(spans)} of {len(starts)} slices fit, from note {wanted.note} up."
    return Sliced(track, notes, [left] if len(spans) < len(starts) else [])


def _cuts(path: Path, wanted: Slicing) -> tuple[Samples, int, list[int]]:
    """The audio, its rate, and the first frame of each slice."""
    # These take a second to import, which the service's start cannot spare.
    from backline_audio.analysis.hits import find_hits
    from backline_audio.analysis.listening import analyse

    if probe(path).seconds > MAX_SECONDS:
        raise LimitExceeded(f"A file to slice lasts at most {MAX_SECONDS} s. Cut it down first.")
    if wanted.bpm and wanted.at != "beats":
        raise InvalidArgument("bpm is for slicing at beats.")
    audio = read_audio(path)
    seconds = len(audio.samples) / audio.rate
    if wanted.at == "hits":
        times = [at - EARLY_S for at in find_hits(audio.samples.mean(axis=1), audio.rate)]
    elif wanted.bpm:
        times = [float(each) for each in np.arange(0, seconds, 60 / wanted.bpm)]
    elif pulse := analyse(path, {"beats"}).pulse:
        times = [float(beat) - EARLY_S for beat in pulse.beats]
    else:
        raise Conflict(f"No beat was found in {quoted(path.name)}. Give its bpm, or slice at hits.")
    starts = sorted({max(0, round(at * audio.rate)) for at in times if at < seconds - SHORTEST_S})
    if not starts:
        raise Conflict(f"{quoted(path.name)} has no {wanted.at} to slice at.")
    return audio.samples, audio.rate, starts


def _faded(frames: Samples, rate: int) -> Samples:
    fade = np.minimum(1, np.arange(len(frames), 0, -1, dtype=np.float32) / (EARLY_S * rate))
    return np.asarray(frames * fade[:, None], np.float32)
