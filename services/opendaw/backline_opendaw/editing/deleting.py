"""Deletes whatever an address names."""

from collections.abc import Sequence

from backline_opendaw.project.addresses import find_device, find_pad, splits, unknown
from backline_opendaw.project.edit import TIMELINE, Edit, remove, step
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import Item, Track, TrackKind
from backline_service.errors import Conflict, NotFound, quoted
from backline_service.workspace import fold_name

MARKERS = "markers"


async def delete(edit: Edit, targets: Sequence[str]) -> list[str]:
    """Every address is looked up first, so the order of the targets does not matter."""
    found = {item.id: (track, item) for track, item in (_find(edit, each) for each in targets)}
    steps, touched, deleted = [], set(), []
    for track, item in found.values():
        if track is None:
            steps.append(step("removeMarker", marker=item.id))
            deleted.append(f"{MARKERS}/{item.name}")
        else:
            if item is track or track.id not in found:
                steps.append(remove(track, item))
            deleted.append(track.name if item is track else track.address(item))
        touched.add(track.id if track else TIMELINE)
    await edit.apply(steps, *touched)
    return deleted


def _find(edit: Edit, address: str) -> tuple[Track | None, Item]:
    song = edit.song
    if whole := find_named(address, song.tracks):
        if whole.kind in (TrackKind.MASTER, TrackKind.BUS):
            raise Conflict(f"{quoted(whole.name)} carries other tracks, and cannot be deleted.")
        return whole, whole
    for track, rest in splits(song, address):
        member = find_named(rest, track.members) or find_device(track, rest, edit.catalog)
        if member and member is track.instrument:
            raise Conflict("A track needs its instrument. Change its sound, or delete the track.")
        if member := member or find_pad(track, rest):
            return track, member
    folder, _, name = address.partition("/")
    if fold_name(folder) == MARKERS:
        markers = song.timeline.markers
        if marker := find_named(name, markers):
            return None, marker
        raise NotFound.among("marker", address, (f"{MARKERS}/{each.name}" for each in markers))
    raise unknown(song, address, "track, region, effect or pad", None)
