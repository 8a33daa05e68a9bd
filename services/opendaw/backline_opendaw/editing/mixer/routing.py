"""Where each track's sound goes: its output, its sends and the sidechains that listen to it."""

from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from backline_opendaw.devices.catalog import SEND
from backline_opendaw.devices.parameters import Value
from backline_opendaw.editing.mixer.ducking import duck, is_duck, unduck
from backline_opendaw.editing.mixer.tracks import kind_of
from backline_opendaw.project.addresses import device_at, source_at
from backline_opendaw.project.edit import Edit, create, point, remove, set_values, tag
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import Device, Pad, Song, Track, TrackKind
from backline_opendaw.project.working_copy import PageStep
from backline_service.errors import Conflict, InvalidArgument, LimitExceeded, NotFound, quoted

MAX_SENDS = 32
KEYED_TYPES = ("Compressor", "Gate", "Vocoder")

_PRE, _POST = 0, 1


@dataclass(frozen=True)
class RouteChange:
    source: str
    to: str
    kind: str = "output"
    db: float | None = None
    pan: float | None = None
    pre: bool | None = None
    remove: bool = False
    depth_db: float | None = None


@dataclass(frozen=True)
class Route:
    source: Track
    target: Track
    kind: str
    # The send, or the effect that listens.
    device: Device | None = None
    # Where only one pad of the source takes this way.
    pad: Pad | None = None


def routes(song: Song) -> Iterator[Route]:
    tracks = {track.id: track for track in song.tracks}
    for track in song.tracks:
        if track.output in tracks and track.kind is not TrackKind.MASTER:
            yield Route(track, tracks[track.output], "output")
        for send in track.sends:
            yield Route(track, tracks[send.bus], "send", send)
        for pad in track.pads:
            if bus := tracks.get(track.pad_outputs.get(str(pad.note), "")):
                yield Route(track, bus, "output", pad=pad)
        for device in (*track.devices, *track.nested):
            if (key := device.sidechain) and (source := tracks.get(key.track)):
                heard = next((each for each in source.pads if each.id == key.pad), None)
                yield Route(
                    source, track, "duck" if is_duck(device) else "sidechain", device, heard
                )


async def change_route(edit: Edit, change: RouteChange) -> Track:
    """Gives the track that the route comes from."""
    source, pad = source_at(edit.song, change.source)
    if source.kind is TrackKind.MASTER:
        raise Conflict("master is the end of the signal path, and feeds nothing.")
    if change.kind != "send" and (change.db is not None or change.pan is not None):
        raise InvalidArgument("Only a send has db and pan. Add kind: send, or use daw_mix.")
    if change.kind != "duck" and change.depth_db is not None:
        raise InvalidArgument("Only a duck has depth_db. Add kind: duck.")
    if pad and source.frozen:
        raise Conflict(f"{quoted(source.name)} is frozen, so its pads are one recording.")
    if pad and change.kind == "send":
        raise Conflict("A pad has no sends. Give it an output to a bus, and send from that.")
    before = edit.song
    if change.kind == "duck" and change.remove:
        await unduck(edit, source, pad, edit.song.track(change.to))
    elif change.kind == "duck":
        target = edit.song.track(change.to)
        await duck(edit, source, pad, target, change.depth_db, change.pre is not False)
    elif change.kind == "sidechain":
        await edit.change(*_sidechain(edit, source, pad, change))
    elif change.kind == "send":
        await edit.change(source, _send(source, _bus(edit.song, change.to), change))
    else:
        await edit.change(source, _output(edit.song, source, pad, change))
    refuse_loops(before, edit.song)
    return source


def refuse_loops(before: Song, after: Song) -> None:
    """A loop that came in a file must not block other edits, or its own repair."""
    if (loop := _loop(after)) and not _loop(before):
        path = " → ".join(quoted(after.by_id(each).name) for each in loop)
        raise Conflict(f"That would make a routing loop: {path}.")


def _loop(song: Song) -> list[str]:
    order: TopologicalSorter[str] = TopologicalSorter()
    for route in routes(song):
        # An effect may listen to its own track's instrument, which comes before it.
        key = route.device.sidechain if route.device else None
        if not (key and key.pre and route.source is route.target):
            order.add(route.target.id, route.source.id)
    try:
        order.prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def _bus(song: Song, name: str) -> Track:
    track = find_named(name, song.tracks)
    if track is None:
        buses = [each.name for each in song.tracks if each.instrument is None]
        raise NotFound(
            f"There is no bus {quoted(name)}. daw_tracks makes one, with the kind bus.",
            nearest=NotFound.among("bus", name, buses).nearest,
        )
    if track.kind not in (TrackKind.BUS, TrackKind.MASTER) or track.input_id is None:
        raise Conflict(f"{kind_of(track)}. Only a bus or master takes the sound of other tracks.")
    return track


def _output(song: Song, source: Track, pad: Pad | None, change: RouteChange) -> list[PageStep]:
    if change.pre is not None:
        raise InvalidArgument("Only a send or a sidechain has pre.")
    bus = _bus(song, change.to)
    outputs = source.pad_outputs
    present = outputs.pop(str(pad.note), None) if pad else source.output
    if change.remove and present != bus.id:
        raise NotFound(f"{quoted(change.source)} does not play into {quoted(bus.name)}.")
    if pad:
        outputs |= {} if change.remove else {str(pad.note): bus.id}
        return [tag(source.input_id or "", outputs=outputs)]
    return [play_into(source, song.master if change.remove else bus)]


def play_into(track: Track, bus: Track) -> PageStep:
    return point(track.id, "output", f"{bus.input_id}/input")


def _send(source: Track, bus: Track, change: RouteChange) -> list[PageStep]:
    send = next((each for each in source.sends if each.bus == bus.id), None)
    if change.remove:
        if send is None:
            raise NotFound(f"{quoted(source.name)} has no send to {quoted(bus.name)}.")
        return [remove(source, send)]
    routing = None if change.pre is None else _PRE if change.pre else _POST
    given = {"sendGain": change.db, "sendPan": change.pan, "routing": routing}
    values: dict[str, Value] = {path: value for path, value in given.items() if value is not None}
    if send:
        return [set_values(send.id, values)]
    if len(source.sends) >= MAX_SENDS:
        raise LimitExceeded(f"A track has at most {MAX_SENDS} sends.")
    defaults: dict[str, Value] = {"index": len(source.sends), "sendGain": 0, "routing": _POST}
    pointers = {"audioUnit": f"{source.id}/auxSends", "targetBus": f"{bus.input_id}/input"}
    return [create(SEND, defaults | values, pointers)[1]]


def _sidechain(
    edit: Edit, source: Track, pad: Pad | None, change: RouteChange
) -> tuple[Track, list[PageStep]]:
    track, device = _listener(edit, change.to)
    if change.remove and not (device.sidechain and device.sidechain.track == source.id):
        raise NotFound(f"{quoted(track.address(device))} does not listen to {quoted(source.name)}.")
    tap = pad.id if pad else source.input_id if change.pre else source.id
    steps = [point(device.id, "sideChain", None if change.remove else tap)]
    if device.type == "Vocoder":
        heard = "noise-pink" if change.remove else "external"
        steps.append(set_values(device.id, {"modulatorSource": heard}))
    return track, steps


def _listener(edit: Edit, address: str) -> tuple[Track, Device]:
    if track := find_named(address, edit.song.tracks):
        devices = [*track.effects, *track.nested]
    else:
        track, device = device_at(edit.song, address, edit.catalog)
        devices = [device]
    keyed = [each for each in devices if each.type in KEYED_TYPES]
    keyed = [each for each in keyed if not is_duck(each)] or keyed
    if len(keyed) != 1:
        raise Conflict(
            f"A sidechain goes to one Compressor, Gate or Vocoder, and {quoted(address)} names "
            f"{len(keyed) or 'none'}. Add one with daw_devices, and give it as Track/Device.",
            nearest=map(track.address, keyed),
        )
    return track, keyed[0]
