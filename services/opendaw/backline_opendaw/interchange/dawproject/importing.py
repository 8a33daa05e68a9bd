"""A DAWproject's tracks, mixer and clips as new tracks of a project."""

import asyncio
from base64 import b64encode
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element

from backline_opendaw.devices.catalog import TAPE
from backline_opendaw.editing import curves
from backline_opendaw.editing.automation import add_value_lane, write_curve
from backline_opendaw.editing.notes import check_note_limit
from backline_opendaw.editing.params import Control
from backline_opendaw.editing.routing import RouteChange, change_route
from backline_opendaw.editing.tracks import TrackChange, add_bus, add_track, change_track
from backline_opendaw.engine.samples import Sample
from backline_opendaw.interchange.archives import MB, Archive
from backline_opendaw.interchange.assets import adopt_assets, renamed
from backline_opendaw.interchange.dawproject.clips import Arrangement, Take
from backline_opendaw.interchange.dawproject.document import (
    LOUDEST_DB,
    VENDOR,
    check_depth,
    clamped,
    decibels,
    flag,
    number,
    panning,
    read_document,
)
from backline_opendaw.interchange.dawproject.regions import region_steps
from backline_opendaw.interchange.dawproject.timing import Window, read_timeline
from backline_opendaw.interchange.losses import Losses
from backline_opendaw.notation import MAX_PULSE
from backline_opendaw.project.edit import Edit, set_values, step
from backline_opendaw.project.names import Namespace
from backline_opendaw.project.song import INSTRUMENT, Track, TrackKind
from backline_service.workspace import Workspace

MAX_PRESET_BYTES = 32 * MB


@dataclass(frozen=True)
class Strip:
    """A Channel, and the Track that it is in, if any."""

    channel: Element
    track: Element
    nested: bool

    @property
    def name(self) -> str:
        return self.track.get("name") or self.channel.get("name", "")

    @property
    def is_master(self) -> bool:
        # Bitwig gives a group this role too.
        is_group = (
            self.nested
            or "destination" in self.channel.attrib
            or self.track.find("Track") is not None
        )
        return self.channel.get("role") == "master" and not is_group


class DawProjectFile:
    """Opening it blocks."""

    def __init__(self, path: Path, workspace: Workspace) -> None:
        self._archive = Archive(path, workspace)
        self._root = read_document(self._archive)
        self.losses = Losses()
        self.timeline = read_timeline(self._root, self.losses)
        self._ids: dict[str, str] = {}

    async def add_to(self, edit: Edit, start: int) -> list[Track]:
        """Its master is taken only by a project that has no tracks yet."""
        window = Window(edit.song.tempo, pulse=start, start=start)
        played = await asyncio.to_thread(Arrangement, self._root, window, self.losses)
        takes = [take for each in played.takes.values() for take in each]
        present = sum(region.notes for track in edit.song.tracks for region in track.regions)
        check_note_limit(present + sum(len(take.notes) for take in takes))
        samples = await asyncio.to_thread(self._store_files, edit, takes)
        takes_master = len(edit.song.tracks) == 1 and not edit.song.master.effects
        made: list[tuple[Strip, Track]] = []
        for strip in (each for top in self._root.findall("Structure") for each in _strips(top, 0)):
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
            await self._mix(edit, strip, edit.song.latest(track), played)
        await self._route(edit, made)
        left = {
            "Clips that are on no track that can play them": played.takes,
            "Automation of anything but volume and pan": played.curves.keys() - _faders(made),
            "Launcher clips": self._root.findall("Scenes//Clip"),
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
            if not (name := _preset(device)):
                self.losses.add("Devices of other programs", label)
            elif role == "audioFX" or track.kind is TrackKind.INSTRUMENT:
                content = await asyncio.to_thread(self._archive.read, name, MAX_PRESET_BYTES)
                preset = b64encode(renamed(content, self._ids)).decode()
                held = await edit.bridge.call("inspectPreset", {"preset": preset})
                names = Namespace([INSTRUMENT, *(each.name for each in track.members)])
                index = len(track.effects if role == "audioFX" else track.note_effects)
                effects = [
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
                    effects=effects,
                    instrument=track.name if plays else None,
                )
                track = await edit.change(track, [applying])

    async def _mix(self, edit: Edit, strip: Strip, track: Track, played: Arrangement) -> None:
        channel = strip.channel
        mute, solo = flag(channel.find("Mute"), "value", False), flag(channel, "solo", False)
        values = {"volume": _level(channel), "panning": _pan(channel), "mute": mute, "solo": solo}
        await edit.change(track, [set_values(track.id, dict(values))])
        for path, fader in (("volume", channel.find("Volume")), ("panning", channel.find("Pan"))):
            if fader is not None and fader.get("id") in played.curves:
                await _automate(
                    edit, edit.song.latest(track), path, fader, *played.curves[fader.attrib["id"]]
                )

    async def _route(self, edit: Edit, made: list[tuple[Strip, Track]]) -> None:
        buses = {
            each.get("id"): track.name
            for strip, track in made
            for each in (strip.channel, strip.track)
            if track.instrument is None and "id" in each.attrib
        }
        regular = {strip.channel.get("id", "") for strip, track in made if track.instrument}
        for strip, track in (pair for pair in made if pair[1].kind is not TrackKind.MASTER):
            if bus := buses.get(strip.channel.get("destination")):
                await change_route(edit, RouteChange(track.name, bus))
            elif strip.channel.get("destination") in regular:
                self.losses.add("Outputs into tracks that are not buses", track.name)
            for send in strip.channel.findall("Sends/Send"):
                if not flag(send.find("Enable"), "value", True):
                    continue
                if bus := buses.get(send.get("destination")):
                    db, pre = min(_level(send), 0), send.get("type") == "pre"
                    await change_route(
                        edit, RouteChange(track.name, bus, "send", db, _pan(send), pre)
                    )
                else:
                    self.losses.add("Sends to tracks that are not buses", track.name)


def _strips(parent: Element, depth: int) -> Iterator[Strip]:
    check_depth(depth)
    for child in parent:
        if child.tag == "Channel":
            yield Strip(child, parent if depth else child, depth > 1)
        elif child.tag == "Track":
            yield from _strips(child, depth + 1)


def _devices(strip: Strip) -> list[Element]:
    return strip.channel.findall("Devices/*")


def _preset(device: Element) -> str | None:
    """The archive's file that holds one of our own devices."""
    paths = (state.get("path", "") for state in device.iterfind("State"))
    return next(
        (x for x in paths if x.endswith(".odp") and device.get("deviceVendor") == VENDOR), None
    )


def _faders(made: list[tuple[Strip, Track]]) -> set[str]:
    faders = (each for strip, _ in made for each in strip.channel if each.tag in ("Volume", "Pan"))
    return {each.get("id", "") for each in faders}


def _level(owner: Element) -> float:
    volume = owner.find("Volume")
    if volume is None or "value" not in volume.attrib:
        return 0
    return min(decibels(number(volume, "value"), volume.get("unit")), LOUDEST_DB)


def _pan(owner: Element) -> float:
    pan = owner.find("Pan")
    if pan is None or "value" not in pan.attrib:
        return 0
    return panning(number(pan, "value"), pan.get("unit"), pan)


async def _automate(
    edit: Edit, track: Track, path: str, fader: Element, lane: Element, window: Window
) -> None:
    unit, points = lane.get("unit") or fader.get("unit"), lane.findall("RealPoint")
    given = [number(point, "value") for point in points]
    values = [decibels(x, unit) if path == "volume" else panning(x, unit, fader) for x in given]
    travel = await edit.ask("convertValues", box=track.id, path=path, values=values, toTravel=True)
    curve = [
        curves.Point(
            round(clamped(window.pulse_at(number(point, "time")), 0, MAX_PULSE)),
            value,
            curves.LINE if point.get("interpolation") == "linear" else None,
        )
        for point, value in zip(points, travel, strict=True)
    ]
    parameter = next(x for x in edit.type_of(track.strip).parameters if x.path == path)
    holder, adding = add_value_lane(Control(track, track.strip, parameter))
    await edit.change(track, [adding, write_curve(holder, curves.at_most_two(curve))])
