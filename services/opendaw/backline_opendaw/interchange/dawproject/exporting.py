"""Gathers what a DAWproject holds from a project, and packs it."""

import asyncio
from base64 import b64decode
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from backline_audio.files import probe
from backline_music.notation import Note
from backline_opendaw.editing.arrangement import curves
from backline_opendaw.editing.arrangement.automation import MAX_POINTS, read_curve
from backline_opendaw.interchange.dawproject.writing import Content, gain, metadata_xml, project_xml
from backline_opendaw.interchange.losses import Losses
from backline_opendaw.project.archives import write_archive
from backline_opendaw.project.assets import Assets
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.song import AudioContent, Automation, Song, Track, TrackKind
from backline_service.workspace import file_stem

FADERS = {"volume": "Volume", "panning": "Pan"}
# The format has only straight lines, so a bent one becomes this many.
PIECES = 8


async def export_dawproject(edit: Edit, path: Path, assets: Assets, losses: Losses) -> None:
    song = edit.song
    members: dict[str, bytes | Path] = {}
    notes, lines, presets = {}, {}, {}
    for track in song.tracks:
        for region in (each for each in track.regions if not each.audio):
            notes[region.id] = await edit.notes([region])
        for lane in _fader_lanes(track):
            lines[track.id, FADERS[lane.path]] = await _line(edit, lane)
        for device in track.effects if track.kind is TrackKind.AUDIO else track.devices:
            chosen = (
                {"unit": track.id, "effects": []}
                if device is track.instrument
                else {"effects": [device.id]}
            )
            presets[device.id] = f"presets/{device.id}.odp"
            members[presets[device.id]] = b64decode(await edit.ask("encodePreset", **chosen))
    names = {
        each.id: f"samples/{each.id}/{file_stem(each.name) or 'audio'}.wav"
        for each in assets.samples
    }
    names |= {each: f"soundfonts/{each}/soundfont.sf2" for each in assets.soundfonts}
    members |= {names[each]: file for each, file in assets.files.items()}

    def pack() -> None:
        stored = (each.id for each in assets.samples if each.id in assets.files)
        audio = {each: (names[each], probe(assets.files[each])) for each in stored}
        project = project_xml(song, Content(notes, lines, audio, presets))
        write_archive(
            path, {"project.xml": project, "metadata.xml": metadata_xml(edit.project)} | members
        )

    await asyncio.to_thread(pack)
    losses.add_tracks(song.tracks, _lost_from_tracks(song, notes))
    played = {
        x.name: [note for r in x.regions for note in notes.get(r.id, ())] for x in song.tracks
    }
    losses.add_performance(song, played)


def _fader_lanes(track: Track) -> list[Automation]:
    return [x for x in track.automation if x.enabled and x.device == track.id and x.path in FADERS]


async def _line(edit: Edit, lane: Automation) -> list[curves.Point]:
    curve = await read_curve(edit, lane)
    points = []
    for here, goal in pairwise(curve):
        points.append(here)
        # The fader's travel is not in proportion to its gain, so its lines are bent too.
        is_bent = here.bend is not None and (here.bend != curves.LINE or lane.path == "volume")
        if is_bent and here.value != goal.value and len(curve) * PIECES <= MAX_POINTS:
            step = max(1, -(-(goal.at - here.at) // PIECES))
            places = range(here.at + step, goal.at, step)
            points += [curves.Point(at, curves.value_at(curve, at)) for at in places]
    points += curve[-1:]
    travel = [point.value for point in points]
    values = await edit.ask(
        "convertValues", box=lane.device, path=lane.path, values=travel, toTravel=False
    )
    return [
        point._replace(value=gain(value) if lane.path == "volume" else (value + 1) / 2)
        for point, value in zip(points, values, strict=True)
    ]


def _lost_from_tracks(
    song: Song, notes: Mapping[str, Sequence[Note]]
) -> dict[str, Callable[[Track], object]]:
    def rings_on(track: Track) -> bool:
        ends = ((x.end, song.span_of(r).end) for r in track.regions for x in notes.get(r.id, ()))
        return any(note > region for note, region in ends)

    def contents(track: Track) -> list[AudioContent]:
        return [region.audio for region in track.regions if region.audio]

    def bends_fades(audio: AudioContent) -> bool:
        fades = audio.fades
        sides = ((fades.fade_in, fades.in_curve), (fades.fade_out, fades.out_curve))
        return any(length and curve != curves.LINE for length, curve in sides)

    return {
        "In other programs, instruments and effects, which only Backline restores": lambda x: (
            x.effects or x.kind is TrackKind.INSTRUMENT
        ),
        "In other programs, the ends of notes that ring past their region": rings_on,
        "Automation, but for volume and pan": lambda x: len(x.automation) > len(_fader_lanes(x)),
        "Sidechains": lambda x: any(device.sidechain for device in (*x.devices, *x.nested)),
        "Launcher clips": lambda x: x.clips,
        "The loops of note regions, which are written out": lambda x: any(
            r.loop and r.notes for r in x.regions
        ),
        "The curves of fades": lambda x: any(map(bends_fades, contents(x))),
        "The stretch mode beats": lambda x: any(
            a.stretch and a.stretch.mode == "beats" for a in contents(x)
        ),
        "Freezing": lambda x: x.frozen,
        "Colors": lambda x: x.hue is not None or any(r.hue is not None for r in x.regions),
    }
