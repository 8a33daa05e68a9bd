"""What differs between two versions of a song, in a line for each difference."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from backline_music.notation import format_position, format_range
from backline_opendaw.devices.catalog import Catalog
from backline_opendaw.devices.parameters import tidy
from backline_opendaw.editing.mixer.colors import format_hue
from backline_opendaw.inspection.validation import loaded_file
from backline_opendaw.project.song import Clip, Device, Pad, Region, Send, Song, Track

MAX_LINES = 200


@dataclass(frozen=True)
class Opaque:
    """A fact that is too long to print. It is only said to have changed."""

    value: object


@dataclass(frozen=True)
class SongElement:
    address: str
    facts: Mapping[str, object]
    # What it goes with, when that is added or removed.
    owner: str = ""


def differences(before: Song, after: Song, catalog: Catalog) -> list[str]:
    old, new = dict(_things(before, catalog)), dict(_things(after, catalog))
    lines = [
        f"{verb} {thing.address}"
        for verb, here, there in (("removed", old, new), ("added", new, old))
        for key, thing in here.items()
        if key not in there and (not thing.owner or thing.owner in there)
    ]
    for key in (each for each in new if each in old):
        lines += _changes(old[key], new[key])
    kept = [
        [track.id for track in song.tracks if track.id in old.keys() & new]
        for song in (before, after)
    ]
    lines += ["the order of the tracks changed"] * (kept[0] != kept[1])
    more = len(lines) - MAX_LINES
    return lines if more <= 0 else [*lines[:MAX_LINES], f"and {more} more"]


def _changes(old: SongElement, new: SongElement) -> Iterator[str]:
    for name in {**old.facts, **new.facts}:
        was, now = old.facts.get(name), new.facts.get(name)
        if was != now and Opaque in (type(was), type(now)):
            yield f"{new.address}: {name} changed"
        elif was != now:
            yield f"{new.address}: {name} {_shown(was)} → {_shown(now)}"


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return (
        "none" if value in (None, "") else str(tidy(value) if isinstance(value, float) else value)
    )


def _things(song: Song, catalog: Catalog) -> Iterator[tuple[str, SongElement]]:
    timeline, meter = song.timeline, song.meter
    first, *later = song.tempo.changes
    facts = {
        "bpm": first.bpm,
        "tempo map": Opaque((first.ramp_to_next, later)),
        "meter": ", ".join(f"{each.signature} at bar {each.bar}" for each in meter.changes),
        "loop": timeline.loop and format_range(timeline.loop, meter),
        "playhead": format_position(timeline.playhead, meter),
        **{x: getattr(timeline, x) for x in ("key", "swing", "swing_grid", "tuning_hz", "click")},
    }
    yield "song", SongElement("song", facts)
    for marker in timeline.markers:
        address = f"markers/{marker.name}"
        yield (
            address,
            SongElement(
                address, {"at": format_position(marker.at, meter), "repeats": marker.plays}
            ),
        )
    for track in song.tracks:
        yield track.id, _track(song, track, catalog)
        for device in track.controls[:-1]:
            yield device.id, _device(song, track, device, catalog)
        for number, regions in enumerate([track.clips, *(x.regions for x in track.lanes)]):
            yield from ((each.id, _region(song, track, each, number)) for each in regions)
        for lane in track.automation:
            for device in (each for each in track.controls if each.id == lane.device):
                parameters = catalog.of(device.type, device.declared).parameters
                name = next((x.name for x in parameters if x.path == lane.path), lane.path)
                holder = (
                    f"{track.name}/"
                    if device.id in (track.id, track.input_id)
                    else f"{track.address(device)}."
                )
                facts = {"points": Opaque(lane.digest), "bypassed": not lane.enabled}
                yield lane.id, SongElement(f"automation of {holder}{name}", facts, device.id)


def _track(song: Song, track: Track, catalog: Catalog) -> SongElement:
    facts = {
        "name": track.name,
        **catalog.of(track.strip.type).shown(track.strip.values),
        "output": track.output and song.by_id(track.output).name,
        "effects": ", ".join(each.name for each in (*track.note_effects, *track.effects)),
        "lanes": Opaque([(lane.id, lane.enabled) for lane in track.lanes]),
        "color": format_hue(track.hue),
        "frozen": bool(track.frozen),
    }
    return SongElement(track.name, facts)


def _device(song: Song, track: Track, device: Device, catalog: Catalog) -> SongElement:
    key = device.sidechain
    facts = {
        "name": None if isinstance(device, Send) else device.name,
        **catalog.of(device.type, device.declared).shown(device.values),
        "bypassed": not device.enabled,
        "file": device.sample.name if isinstance(device, Pad) else loaded_file(device),
        "sidechain": key and song.by_id(key.track).name,
        "pre": device.pre if isinstance(device, Send) else bool(key and key.pre),
        "script": Opaque(device.script),
        "wires": Opaque(device.wires),
        "place": Opaque(device.parent),
    }
    owner = device.parent or (track.input_id if isinstance(device, Pad) else track.id)
    return SongElement(track.address(device), facts, owner or "")


def _region(song: Song, track: Track, region: Region, lane: int) -> SongElement:
    facts = {
        "name": region.name,
        "track": Opaque(track.id),
        "lane": lane,
        "range": format_range(song.span_of(region), song.meter),
        "loop": Opaque((region.loop, region.skipped if region.loop else 0)),
        "mute": region.mute,
        "color": format_hue(region.hue),
        "notes": region.notes,
        "content": Opaque((region.digest, region.audio)),
        "launch": Opaque(isinstance(region, Clip) and (region.slot, region.loops)),
    }
    return SongElement(track.address(region), facts, track.id)
