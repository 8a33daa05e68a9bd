"""A DAWproject's tracks, mixer and clips as new tracks of a project."""

import asyncio
from base64 import b64encode
from collections.abc import AsyncIterator
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element

from backline_opendaw.devices.catalog import TAPE
from backline_opendaw.editing.arrangement.notes import check_note_limit
from backline_opendaw.editing.mixer.sounds import add_effect
from backline_opendaw.editing.mixer.tracks import TrackChange, add_bus, add_track, change_track
from backline_opendaw.engine.samples import Sample
from backline_opendaw.interchange.dawproject import effects
from backline_opendaw.interchange.dawproject.clips import Arrangement, Take
from backline_opendaw.interchange.dawproject.document import (
    VENDOR,
    flag,
    read_document,
)
from backline_opendaw.interchange.dawproject.mixer import (
    Strip,
    fader_ids,
    route,
    set_faders,
    strips_in,
)
from backline_opendaw.interchange.dawproject.regions import region_steps
from backline_opendaw.interchange.dawproject.timing import Window, read_timeline
from backline_opendaw.interchange.losses import Losses
from backline_opendaw.project.archives import MB, Archive
from backline_opendaw.project.assets import adopt_assets, renamed
from backline_opendaw.project.edit import Edit, step
from backline_opendaw.project.names import Namespace
from backline_opendaw.project.song import INSTRUMENT, Track, TrackKind
from backline_service.workspace import Workspace

MAX_PRESET_BYTES = 32 * MB


class DawProjectFile:
    """A .dawproject file to import. Opening it blocks."""

    def __init__(self, path: Path, workspace: Workspace) -> None:
        self._archive = Archive(path, workspace)
        self.root = read_document(self._archive)
        self.losses = Losses()
        self.timeline = read_timeline(self.root, self.losses)
        self._ids: dict[str, str] = {}

    async def add_to(self, edit: Edit, start: int) -> list[Track]:
        """Its master is taken only by a project that has no tracks yet."""
        window = Window(edit.song.tempo, pulse=start, start=start)
        played = await asyncio.to_thread(Arrangement, self.root, window, self.losses)
        takes = [take for each in played.takes.values() for take in each]
        present = sum(region.notes for track in edit.song.tracks for region in track.regions)
        check_note_limit(present + sum(len(take.notes) for take in takes))
        samples = await asyncio.to_thread(self._store_files, edit, takes)
        takes_master = len(edit.song.tracks) == 1 and not edit.song.master.effects
        made: list[tuple[Strip, Track]] = []
        for strip in (each for top in self.root.findall("Structure") for each in strips_in(top, 0)):
            if strip.channel.get("role") == "vca":
                self.losses.add("VCA faders", strip.name)
            elif strip.is_master and takes_master:
                made.append((strip, edit.song.master))
                takes_master = False
            elif strip.is_master:
                self.losses.add("Its master's level and effects, since the project has its own")
            else:
                own = played.takes.pop(strip.track.get("id", ""), [])
                made += [(strip, track) async for track in self._tracks(edit, strip, own, samples)]
        for strip, track in made:
            await self._add_devices(edit, strip, edit.song.latest(track))
            await set_faders(edit, strip, edit.song.latest(track), played)
        await route(edit, made, self.losses)
        left = {
            "Clips that are on no track that can play them": played.takes,
            "Automation of anything but volume and pan": played.curves.keys() - fader_ids(made),
            "Launcher clips": self.root.findall("Scenes//Clip"),
        }
        for kind in filter(left.get, left):
            self.losses.add(kind)
        return [edit.song.latest(track) for _, track in made if track.kind is not TrackKind.MASTER]

    def _store_files(self, edit: Edit, takes: list[Take]) -> dict[Element, Sample]:
        self._ids = adopt_assets(self._archive, edit.workspace)

        @cache
        def stored(name: str, external: bool) -> Sample:
            if external:
                beside = edit.workspace.relative(self._archive.path.parent / name)
                return edit.samples.add_file(edit.workspace.readable(beside))
            with self._archive.extracted(name) as path:
                return replace(edit.samples.add_file(path), name=PurePosixPath(name).stem)

        files = {take.file for take in takes if take.file is not None}
        return {file: stored(file.get("path", ""), flag(file, "external", False)) for file in files}

    async def _tracks(
        self, edit: Edit, strip: Strip, takes: list[Take], samples: dict[Element, Sample]
    ) -> AsyncIterator[Track]:
        """A track with both notes and audio becomes two."""
        names = Namespace(track.name for track in edit.song.tracks)
        content = strip.track.get("contentType", "").split()
        if strip.channel.get("role", "regular") != "regular" or "tracks" in content:
            if takes:
                self.losses.add("Clips on buses", strip.name)
            yield await add_bus(edit, names.claim(strip.name, "Bus"))
            return
        notes = [take for take in takes if take.file is None]
        audio = [take for take in takes if take.file is not None]
        has_notes = bool(notes) or (not audio and "notes" in content)
        if has_notes:
            name = names.claim(strip.name, "Track")
            if any(x.get("deviceRole") == INSTRUMENT and _preset(x) for x in _devices(strip)):
                track = await add_track(edit, name)
            else:
                track = await change_track(edit, TrackChange(name))
                self.losses.add("Instruments, so these play a sound chosen by their name", name)
            yield await edit.change(
                track, list(region_steps(track, notes, samples, edit.song.tempo))
            )
        if audio or not has_notes:
            track = await add_track(edit, names.claim(strip.name, "Audio"), TAPE)
            yield await edit.change(
                track, list(region_steps(track, audio, samples, edit.song.tempo))
            )

    async def _add_devices(self, edit: Edit, strip: Strip, track: Track) -> None:
        for device in _devices(strip):
            label, role = device.get("deviceName", device.tag), device.get("deviceRole")
            names = Namespace([INSTRUMENT, *(each.name for each in track.members)])
            if kind := effects.TYPES.get(device.tag):
                values = effects.effect_values(device, edit.catalog, self.losses)
                adding = add_effect(
                    track, kind, names.claim(label, kind), len(track.effects), values
                )
                track = await edit.change(track, [adding])
                self.losses.add("The exact sound of effects that became our nearest", label)
            elif not (name := _preset(device)):
                self.losses.add("Devices of other programs", label)
            elif role == "audioFX" or track.kind is TrackKind.INSTRUMENT:
                content = await asyncio.to_thread(self._archive.read, name, MAX_PRESET_BYTES)
                preset = b64encode(renamed(content, self._ids)).decode()
                held = await edit.bridge.call("inspectPreset", {"preset": preset})
                index = len(track.effects if role == "audioFX" else track.note_effects)
                inserted = [
                    {
                        "id": each["id"],
                        "host": track.id,
                        "index": index,
                        "name": names.claim(label, each["type"]),
                    }
                    for each in held["effects"][:1]
                ]
                plays = role == INSTRUMENT and held["instrument"] not in (None, TAPE)
                applying = step(
                    "applyPreset",
                    preset=preset,
                    unit=track.id,
                    effects=inserted,
                    instrument=track.name if plays else None,
                )
                track = await edit.change(track, [applying])


def _devices(strip: Strip) -> list[Element]:
    return strip.channel.findall("Devices/*")


def _preset(device: Element) -> str | None:
    """The archive's file that holds one of our own devices."""
    paths = (state.get("path", "") for state in device.iterfind("State"))
    return next(
        (x for x in paths if x.endswith(".odp") and device.get("deviceVendor") == VENDOR), None
    )
