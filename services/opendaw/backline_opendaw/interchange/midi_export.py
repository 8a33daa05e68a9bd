"""The notes of a project, or of some of its tracks and bars, as a MIDI file."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from backline_music.midi import Marker, MidiPart, MidiSong, write_midi
from backline_music.midi.controllers import CONTROLLER_NAMES
from backline_music.midi.general_midi import program_for
from backline_music.notation import MAX_PULSE, Note, Span, in_time_order, parse_range
from backline_opendaw.editing.arrangement.automation import lane_of, played_values
from backline_opendaw.editing.chains.expression import expression_of
from backline_opendaw.editing.chains.params import Control
from backline_opendaw.editing.mixer.sounds import program_of
from backline_opendaw.interchange.losses import Losses
from backline_opendaw.project.addresses import find_region
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import Region, Song, Track, TrackKind
from backline_service.errors import InvalidArgument

# Pulses between the messages that stand for a slope.
CONTROLLER_GRID = 20


async def export_midi(
    edit: Edit, path: Path, targets: Sequence[str], bars: str, losses: Losses
) -> dict[str, int]:
    """Gives the number of notes written, by track name."""
    song = edit.song
    span = parse_range(bars, song.meter, song.tempo) if bars else Span(0, MAX_PULSE)
    chosen = _chosen(song, targets)
    tracks = [track for track in song.tracks if track.id in chosen]
    parts = []
    for track in tracks:
        played = await edit.notes(chosen[track.id]) if track.kind is TrackKind.INSTRUMENT else []
        if notes := in_time_order(note for note in played if span.start <= note.start < span.end):
            parts.append(await _part(edit, track, notes))
    if not parts:
        raise InvalidArgument("There are no notes to export. For audio, use daw_render.")
    markers = tuple(Marker(each.at, each.name) for each in song.timeline.markers)
    midi = MidiSong(song.tempo, song.meter, markers, tuple(parts), ())
    # The file starts on a bar line, so that its bars are the song's.
    window = Span(song.meter.floor_to_bar(span.start), span.end)
    await asyncio.to_thread(write_midi, path, edit.project, midi, window)
    _add_losses(edit, tracks, parts, not targets, losses)
    return {part.name: len(part.notes) for part in parts}


def _chosen(song: Song, targets: Sequence[str]) -> dict[str, list[Region]]:
    """The regions to write, by track id."""
    chosen: dict[str, dict[str, Region]] = {}
    for target in targets or [track.name for track in song.tracks]:
        found = None if find_named(target, song.tracks) else find_region(song, target)
        track = found[0] if found else song.track(target)
        regions = [found[1]] if found else track.audible_regions
        chosen.setdefault(track.id, {}).update({region.id: region for region in regions})
    return {track: list(regions.values()) for track, regions in chosen.items()}


def _controllers(edit: Edit, track: Track) -> list[Control]:
    """Those that are automated, or away from where MIDI rests. The part has its volume and pan."""
    player = expression_of(track)
    controls = (
        Control(track, device, parameter)
        for device in (track.strip, *([player] if player and player.enabled else []))
        for parameter in edit.type_of(device).parameters
        if parameter.name in CONTROLLER_NAMES
    )
    return [
        each
        for each in controls
        if lane_of(each) or (each.device is player and each.value != each.parameter.initial)
    ]


async def _part(edit: Edit, track: Track, notes: tuple[Note, ...]) -> MidiPart:
    sound = track.instrument.sound if track.instrument else ""
    if (program := program_of(track)) is None:
        program = program_for(sound, track.is_kit)
    moves = {
        control.parameter.name: await played_values(edit, control, CONTROLLER_GRID)
        for control in _controllers(edit, track)
    }
    db = float(track.db)
    return MidiPart(track.name, notes, program, track.is_kit, db, track.pan, sound, moves)


def _add_losses(
    edit: Edit, tracks: Sequence[Track], parts: Sequence[MidiPart], whole: bool, losses: Losses
) -> None:
    def other_lanes(track: Track) -> bool:
        carried = _controllers(edit, track) if any(x.name == track.name for x in parts) else []
        return any(lane not in map(lane_of, carried) for lane in track.automation)

    losses.add("Instruments and effects: each part has the nearest General MIDI program")
    kinds: dict[str, Callable[[Track], object]] = {
        "Audio": lambda track: track.kind is TrackKind.AUDIO and track.regions,
        "What note effects add": lambda track: track.note_effects,
        "Automation": other_lanes,
        "Launcher clips": lambda track: track.clips,
        "Muted regions": lambda track: whole and len(track.audible_regions) < len(track.regions),
        "Mute and solo": lambda track: track.mute or track.solo,
        "Buses and sends": lambda track: track.kind is TrackKind.BUS or track.sends,
        "Faders above 0 dB": lambda track: track.instrument and float(track.db) > 0,
    }
    losses.add_tracks(tracks, kinds)
    losses.add_performance(edit.song, {part.name: part.notes for part in parts})
    for part in parts:
        if _nests(part.notes):
            losses.add("Which end is whose, where a note lies inside one of its pitch", part.name)


def _nests(notes: Sequence[Note]) -> bool:
    ends: dict[int, int] = {}
    for note in notes:
        if note.end < ends.get(note.pitch, 0):
            return True
        ends[note.pitch] = note.end
    return False
