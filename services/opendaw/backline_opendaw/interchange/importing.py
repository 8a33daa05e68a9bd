"""MIDI, DAWproject and audio files as new tracks."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from backline_music.midi import MidiPart, MidiSong, read_midi
from backline_music.midi.general_midi import program_name
from backline_music.notation import MeterMap, Pattern, Span, TempoChange
from backline_opendaw.editing.arrangement import timeline
from backline_opendaw.editing.arrangement.audio import AudioChange, change_audio
from backline_opendaw.editing.arrangement.automation import MAX_POINTS, write_values
from backline_opendaw.editing.arrangement.notes import check_note_limit, write_to_track
from backline_opendaw.editing.arrangement.parts import padless_warnings
from backline_opendaw.editing.chains.expression import unheard_controller
from backline_opendaw.editing.chains.params import set_params
from backline_opendaw.editing.mixer.sounds import choose_sound, set_sound, stand_in_warnings
from backline_opendaw.editing.mixer.tracks import MAX_TRACKS, add_track
from backline_opendaw.engine.samples import SampleStore
from backline_opendaw.interchange.dawproject.importing import DawProjectFile
from backline_opendaw.interchange.recordings import Recording, Recordings
from backline_opendaw.project.edit import Edit, set_values, tag
from backline_opendaw.project.names import Namespace
from backline_opendaw.project.song import Track
from backline_service.audio_formats import is_audio_name
from backline_service.errors import InvalidArgument, LimitExceeded, quoted
from backline_service.workspace import Workspace, fold_name

DAWPROJECT_SUFFIX = ".dawproject"
# The files that bring a timeline with them.
SONG_SUFFIXES = {".mid", ".midi", ".kar", ".rmi", ".smf", DAWPROJECT_SUFFIX}
PROJECT_SUFFIXES = {".od", ".odb", ".odaw"}


@dataclass
class Imported:
    tracks: list[Track] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


async def import_files(edit: Edit, files: Sequence[str], at: str, tempo: str) -> Imported:
    sources = await asyncio.to_thread(Sources, edit.samples, files)
    return await add_sources(edit, sources, await asyncio.to_thread(sources.audio.store), at, tempo)


class Sources:
    """The files that an import names. Finding them blocks."""

    def __init__(self, store: SampleStore, files: Sequence[str]) -> None:
        self.warnings: list[str] = []
        self.paths = [path for x in files for path in _paths(store.workspace, x, self.warnings)]
        if (count := len(self.paths)) > MAX_TRACKS:
            raise LimitExceeded(f"That is {count} files, and a project holds {MAX_TRACKS} tracks.")
        audio = [path for path in self.paths if path.suffix.lower() not in SONG_SUFFIXES]
        self.audio = Recordings(store, audio)


async def add_sources(
    edit: Edit, sources: Sources, recordings: Mapping[Path, Recording], at: str, tempo: str
) -> Imported:
    """`recordings` is their audio, which is stored first so that no edit need wait for that."""
    imported, paths = Imported(warnings=list(sources.warnings)), sources.paths
    sessions = {
        path: await asyncio.to_thread(DawProjectFile, path, edit.workspace)
        for path in paths
        if path.suffix.lower() == DAWPROJECT_SUFFIX
    }
    songs = {
        path: sessions[path].timeline
        if path in sessions
        else await asyncio.to_thread(read_midi, path)
        for path in paths
        if path.suffix.lower() in SONG_SUFFIXES
    }
    check_note_limit(sum(len(part.notes) for song in songs.values() for part in song.parts))
    start = timeline.position(edit, at)
    adopts = tempo == "adopt" or (not tempo and not edit.song.end)
    for first in list(songs.values())[:adopts]:
        await _adopt(edit, first, start)
        imported.warnings += await _adopt_markers(edit, first, start)
    for path in paths:
        if path in sessions:
            imported.tracks += await sessions[path].add_to(edit, start)
            imported.warnings += _not_carried(path, sessions[path].losses.sentences())
        elif path in songs:
            await _import_midi(edit, path, songs[path], start, imported)
        else:
            for sample in recordings[path].samples:
                change = AudioChange(track=_free_name(edit, sample.name), at=at, stored=sample)
                imported.tracks.append((await change_audio(edit, change))[0])
            imported.warnings += recordings[path].warnings
    for path in list(songs)[adopts:]:
        if not tempo or adopts:
            imported.warnings.append(
                f"{quoted(path.name)} plays at the project's tempo and meter, not its own. "
                "Import it alone with the tempo adopt to take those."
            )
    return imported


def _paths(workspace: Workspace, name: str, warnings: list[str]) -> list[Path]:
    """The file, or the audio files in the folder."""
    path = workspace.existing(name)
    if not path.is_dir():
        if path.suffix.lower() in PROJECT_SUFFIXES:
            raise InvalidArgument(f"{quoted(path.name)} is a project. Open it with daw_project.")
        return [workspace.readable(name)]
    entries = sorted(filter(workspace.is_visible, path.iterdir()), key=_natural_order)
    stems = [each for each in entries if is_audio_name(each.name) and each.is_file()]
    if not stems:
        raise InvalidArgument(f"The folder {quoted(name)} holds no audio files.")
    if others := [quoted(each.name) for each in entries if each not in stems]:
        warnings.append(f"Left out of {quoted(name)}, as not audio: {', '.join(others[:10])}.")
    return stems


def _natural_order(path: Path) -> str:
    """Take 2 comes before take 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), fold_name(path.name))


def _not_carried(path: Path, losses: Sequence[str]) -> list[str]:
    return [f"Not carried from {quoted(path.name)}: {' '.join(losses)}"] if losses else []


async def _adopt(edit: Edit, midi: MidiSong, start: int) -> None:
    """The file's timeline replaces the project's from `start` on."""
    tempo, meter = edit.song.tempo, edit.song.meter
    bar = meter.bar_at(start)
    if meter.bar_start(bar) != start:
        raise InvalidArgument("A file's meter can be adopted only at the start of a bar.")
    meters = [change for change in meter.changes if change.bar < bar]
    meters += [replace(change, bar=change.bar + bar - 1) for change in midi.meter.changes]
    await timeline.set_meter(edit, MeterMap(meters))
    tempos = [change for change in tempo.changes if change.at < start]
    if tempos and tempos[-1].ramp_to_next:
        tempos.append(TempoChange(start, tempo.bpm_at(start)))
    tempos += [replace(change, at=change.at + start) for change in midi.tempo.changes]
    await timeline.set_tempo(edit, tempos)


async def _adopt_markers(edit: Edit, midi: MidiSong, start: int) -> list[str]:
    """A position holds one marker, and the one that is there stays. Gives a warning if any lose."""
    taken = {marker.at for marker in edit.song.timeline.markers}
    adopted, left_out = [], []
    for marker in midi.markers:
        at, name = start + marker.at, Namespace().claim(marker.name, "Marker")
        if at in taken:
            left_out.append(name)
        else:
            taken.add(at)
            adopted.append((at, name))
    await timeline.change_markers(edit, adopted, replace=False)
    listed = ", ".join(map(quoted, left_out[:10]))
    return [f"Markers left out, since their position has one: {listed}."] if left_out else []


async def _import_midi(edit: Edit, path: Path, midi: MidiSong, start: int, into: Imported) -> None:
    if not midi.parts:
        raise InvalidArgument(f"{quoted(path.name)} holds no notes.")
    for part in midi.parts:
        track = await _import_part(edit, part, start)
        into.tracks.append(track)
        into.warnings += padless_warnings(track, part.notes)
        for name, lane in part.moves.items():
            into.warnings += unheard_controller(track, name, (value for _, value in lane))
    into.warnings += stand_in_warnings(into.tracks[-len(midi.parts) :])
    into.warnings += _not_carried(path, midi.not_carried)


async def _import_part(edit: Edit, part: MidiPart, start: int) -> Track:
    track = await add_track(edit, _free_name(edit, part.name))
    track = await set_sound(
        edit, track, choose_sound(program_name(part.program, part.is_drums), edit.catalog)
    )
    mixing = set_values(track.id, {"volume": part.volume_db, "panning": part.pan})
    await edit.change(track, [mixing, tag(track.input_id or "", program=part.program)])
    for name, lane in part.moves.items():
        if len(lane) == 1:
            await set_params(edit, {f"{track.name}/{name}": lane[0][1]})
        else:
            points = [(start + at, value, None) for at, value in _thinned(lane)]
            await write_values(edit, f"{track.name}/{name}", points)
    notes = Pattern(part.notes, 0, part.notes[-1].start + 1).placed(start).notes
    meter = edit.song.meter
    bars = Pattern(
        notes, meter.floor_to_bar(notes[0].start), meter.ceil_to_bar(notes[-1].start + 1)
    )
    await write_to_track(edit, track, bars, Span(0, 0))
    return edit.song.latest(track)


def _thinned(lane: Sequence[tuple[int, float]]) -> Sequence[tuple[int, float]]:
    """A lane with too many points keeps its first, and the last in each of many short spans."""
    kept, span = lane, 5
    while len(kept) > MAX_POINTS:
        kept, span = [lane[0], *{at // span: (at, x) for at, x in lane[1:]}.values()], 2 * span
    return kept


def _free_name(edit: Edit, label: str) -> str:
    return Namespace(track.name for track in edit.song.tracks).claim(label, "Track")
