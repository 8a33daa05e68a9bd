"""Finds what `Track/Member` names. Either name may itself hold slashes, so every split is tried."""

from collections.abc import Iterator
from contextlib import suppress

from backline_music.notation import parse_pitch
from backline_opendaw.devices.catalog import Catalog
from backline_opendaw.project.names import Namespace, checked_name, find_named
from backline_opendaw.project.song import INSTRUMENT, Clip, Device, Lane, Pad, Region, Song, Track
from backline_service.errors import Conflict, InvalidArgument, NotFound, quoted
from backline_service.workspace import fold_name


def splits(song: Song, address: str) -> Iterator[tuple[Track, str]]:
    """Each track that the address could start with and what follows it, longest name first."""
    for slash in reversed([at for at, character in enumerate(address) if character == "/"]):
        if track := find_named(address[:slash], song.tracks):
            yield track, address[slash + 1 :]


def unknown(song: Song, address: str, kind: str, known: type[Device | Region] | None) -> NotFound:
    """Offers members of the track that the address starts with, or else the tracks."""
    for track, _ in splits(song, address):
        members = [each for each in track.members if known is None or isinstance(each, known)]
        return NotFound.among(kind, address, list(map(track.address, members)) or [track.name])
    return NotFound.among(kind, address, (track.name for track in song.tracks))


def find_region(song: Song, address: str) -> tuple[Track, Region] | None:
    for track, rest in splits(song, address):
        if region := find_named(rest, track.regions):
            return track, region
    return None


def find_pad(track: Track, name: str) -> Pad | None:
    """By any name for its note, or by the name of its sample."""
    with suppress(InvalidArgument):
        note = parse_pitch(name)
        if found := next((pad for pad in track.pads if pad.note == note), None):
            return found
    wanted = fold_name(name)
    return next((pad for pad in track.pads if fold_name(pad.sample.name) == wanted), None)


def source_at(song: Song, address: str) -> tuple[Track, Pad | None]:
    """A track, or one pad of a kit."""
    if not find_named(address, song.tracks):
        for track, rest in splits(song, address):
            if pad := find_pad(track, rest):
                return track, pad
            if track.pads:
                raise NotFound.among("pad", address, map(track.address, track.pads))
    return song.track(address), None


def find_clip(song: Song, address: str) -> tuple[Track, Clip] | None:
    for track, rest in splits(song, address):
        if clip := find_named(rest, track.clips):
            return track, clip
    return None


def find_lane(track: Track, name: str) -> Lane | None:
    """`lane 2` is the second."""
    wanted = fold_name(name)
    return next((each for at, each in enumerate(track.lanes, 1) if wanted == f"lane {at}"), None)


def find_device(track: Track, name: str, catalog: Catalog) -> Device | None:
    """By its name or, where the track has just one of that type, by its type."""
    devices = [*track.devices, *track.nested]
    if found := find_named(name, devices):
        return found
    wanted = catalog.find(name)
    of_type = [device for device in devices if wanted and device.type == wanted.name]
    return of_type[0] if len(of_type) == 1 else None


def device_on(track: Track, name: str, catalog: Catalog) -> Device:
    """A device or a pad."""
    if found := find_device(track, name, catalog) or find_pad(track, name):
        return found
    known = (each.name for each in (*track.devices, *track.nested, *track.pads))
    raise NotFound.among(f"device on {quoted(track.name)} named", name, known)


def device_at(song: Song, address: str, catalog: Catalog) -> tuple[Track, Device]:
    for track, rest in splits(song, address):
        if device := find_device(track, rest, catalog):
            return track, device
    raise unknown(song, address, "device", Device)


def names_in(track: Track) -> Namespace:
    """For naming something new on the track."""
    return Namespace([INSTRUMENT, *(each.name for each in track.members)])


def new_name(track: Track, name: str, kind: str) -> str:
    """A caller's name for something on the track, which must be free."""
    name = checked_name(name, kind)
    if fold_name(name) == INSTRUMENT or find_named(name, track.members):
        raise Conflict(f"{quoted(track.name)} already has a {quoted(name)}. Use another name.")
    return name
