"""A DAWproject's channels: their faders, the automation of those, and their routes."""

from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from backline_music.notation import MAX_PULSE
from backline_opendaw.editing.arrangement import curves
from backline_opendaw.editing.arrangement.automation import add_value_lane, write_curve
from backline_opendaw.editing.chains.params import Control
from backline_opendaw.editing.mixer.routing import RouteChange, change_route
from backline_opendaw.interchange.dawproject.clips import Arrangement
from backline_opendaw.interchange.dawproject.document import (
    LOUDEST_DB,
    check_depth,
    clamped,
    decibels,
    flag,
    number,
    panning,
)
from backline_opendaw.interchange.dawproject.timing import Window
from backline_opendaw.interchange.losses import Losses
from backline_opendaw.project.edit import Edit, set_values
from backline_opendaw.project.song import Track, TrackKind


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


def strips_in(parent: Element, depth: int) -> Iterator[Strip]:
    check_depth(depth)
    for child in parent:
        if child.tag == "Channel":
            yield Strip(child, parent if depth else child, depth > 1)
        elif child.tag == "Track":
            yield from strips_in(child, depth + 1)


async def set_faders(edit: Edit, strip: Strip, track: Track, played: Arrangement) -> None:
    channel = strip.channel
    mute, solo = flag(channel.find("Mute"), "value", False), flag(channel, "solo", False)
    values = {"volume": _level(channel), "panning": _pan(channel), "mute": mute, "solo": solo}
    await edit.change(track, [set_values(track.id, dict(values))])
    for path, fader in (("volume", channel.find("Volume")), ("panning", channel.find("Pan"))):
        if fader is not None and fader.get("id") in played.curves:
            await _automate(
                edit, edit.song.latest(track), path, fader, *played.curves[fader.attrib["id"]]
            )


async def route(edit: Edit, made: list[tuple[Strip, Track]], losses: Losses) -> None:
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
            losses.add("Outputs into tracks that are not buses", track.name)
        for send in strip.channel.findall("Sends/Send"):
            if not flag(send.find("Enable"), "value", True):
                continue
            if bus := buses.get(send.get("destination")):
                db, pre = min(_level(send), 0), send.get("type") == "pre"
                await change_route(edit, RouteChange(track.name, bus, "send", db, _pan(send), pre))
            else:
                losses.add("Sends to tracks that are not buses", track.name)


def fader_ids(made: list[tuple[Strip, Track]]) -> set[str]:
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
