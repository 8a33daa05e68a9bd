"""Deletes whatever an address names."""

from collections.abc import Sequence
from contextlib import suppress

from backline_opendaw.devices.catalog import BRANCH, PARALLEL
from backline_opendaw.editing.arrangement.automation import lane_of
from backline_opendaw.editing.chains.params import control_at
from backline_opendaw.editing.mixer.routing import play_into, routes
from backline_opendaw.project.addresses import find_device, find_lane, find_pad, splits, unknown
from backline_opendaw.project.edit import TIMELINE, Edit, remove, step
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import Automation, Device, Item, Lane, Song, Track, TrackKind
from backline_opendaw.project.working_copy import PageStep
from backline_service.errors import Conflict, NotFound, quoted
from backline_service.workspace import fold_name

MARKERS = "markers"

Found = tuple[Track | None, Item | Lane | Automation, str]


async def delete(edit: Edit, targets: Sequence[str]) -> list[str]:
    """Every address is looked up first, so the order of the targets does not matter."""
    found = {each[1].id: each for each in (_find(edit, target) for target in targets)}
    steps = _bridged(edit.song, set(found))
    touched = {route.source.id for route in routes(edit.song) if route.target.id in found}
    touched |= {route.target.id for route in routes(edit.song) if route.source.id in found}
    for track, item, _ in found.values():
        if track is None:
            steps.append(step("removeMarker", marker=item.id))
        elif item is track or track.id not in found:
            steps.append(remove(track, item))
        touched.add(track.id if track else TIMELINE)
    await edit.apply(steps, *touched)
    return [address for _, _, address in found.values()]


def _bridged(song: Song, going: set[str]) -> list[PageStep]:
    """What played into a deleted bus plays into whatever that bus did."""
    steps = []
    for track in song.tracks:
        bus, passed = track.output, set[str]()
        while bus and bus in going - passed:
            passed.add(bus)
            bus = song.by_id(bus).output
        if passed:
            is_usable = bus and bus not in going and bus != track.id
            steps.append(play_into(track, song.by_id(bus) if bus and is_usable else song.master))
    return steps


def _find(edit: Edit, address: str) -> Found:
    song = edit.song
    if whole := find_named(address, song.tracks):
        if whole.kind is TrackKind.MASTER:
            raise Conflict("master carries every other track, and cannot be deleted.")
        return whole, whole, whole.name
    for track, rest in splits(song, address):
        member = find_named(rest, track.members) or find_device(track, rest, edit.catalog)
        if member := member or find_pad(track, rest):
            if isinstance(member, Device):
                _check_removable(track, member)
            return track, member, track.address(member)
        if lane := find_lane(track, rest):
            return track, lane, f"{track.name}/lane {track.lanes.index(lane) + 1}"
    folder, _, name = address.partition("/")
    if fold_name(folder) == MARKERS:
        markers = song.timeline.markers
        if marker := find_named(name, markers):
            return None, marker, f"{MARKERS}/{marker.name}"
        raise NotFound.among("marker", address, (f"{MARKERS}/{each.name}" for each in markers))
    with suppress(NotFound):
        control = control_at(edit, address)
        if automation := lane_of(control):
            return control.track, automation, control.address
        raise Conflict(f"{quoted(control.address)} has no automation to delete.")
    raise unknown(song, address, "track or part of a track", None)


def _check_removable(track: Track, device: Device) -> None:
    if device is track.instrument:
        raise Conflict("A track needs its instrument. Change its sound, or delete the track.")
    parent = next((each for each in track.controls if each.id == device.parent), None)
    is_band = device.type == BRANCH and parent and parent.type != PARALLEL
    if parent and (is_band or device.type.startswith("ModularAudio")):
        raise Conflict(f"{quoted(device.name)} is a fixed part of {quoted(parent.name)}.")
