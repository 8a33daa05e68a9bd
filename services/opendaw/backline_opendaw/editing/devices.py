"""A track's instrument and its chains of note effects and audio effects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from backline_opendaw.devices.catalog import DeviceType, Kind
from backline_opendaw.devices.parameters import Value
from backline_opendaw.editing.sounds import add_effect, choose_sound, set_sound
from backline_opendaw.editing.tracks import require_kind
from backline_opendaw.project.addresses import find_device
from backline_opendaw.project.edit import Edit, remove, set_values, step
from backline_opendaw.project.names import Namespace, checked_name, find_named
from backline_opendaw.project.song import INSTRUMENT, Device, Track, TrackKind
from backline_service.errors import Conflict, InvalidArgument, LimitExceeded, NotFound, quoted

MAX_EFFECTS = 32

_ARGUMENTS_USED = {
    "add": {"type", "before"},
    "replace": {"type"},
    "move": {"before"},
    "bypass": set(),
}


@dataclass(frozen=True)
class DeviceChange:
    track: str
    op: str
    type: str = ""
    name: str = ""
    params: Mapping[str, Value] = field(default_factory=dict)
    before: str = ""
    bypassed: bool | None = None


async def change_device(edit: Edit, change: DeviceChange) -> tuple[Track, str]:
    """Gives the track and the id of the device."""
    track = edit.song.track(change.track)
    for argument in {"type", "before"} - _ARGUMENTS_USED[change.op]:
        if getattr(change, argument):
            raise InvalidArgument(f"The op {change.op} takes no {argument}. `name` is the device.")
    if change.op in ("add", "replace"):
        track, device = await _insert(edit, track, change)
    else:
        device = _device(edit, track, change.name)
    steps = []
    if change.op == "move":
        chain = [each for each in _chain_of(track, device) if each is not device]
        index = _index_before(edit, track, chain, change.before)
        steps.append(step("moveEffect", effect=device.id, host=track.id, index=index))
    values = edit.catalog.of(device.type).stored(change.params)
    if change.bypassed is not None or change.op == "bypass":
        values["enabled"] = change.bypassed is False
    if values:
        steps.append(set_values(device.id, values))
    return await edit.change(track, steps), device.id


async def _insert(edit: Edit, track: Track, change: DeviceChange) -> tuple[Track, Device]:
    if not change.type:
        raise InvalidArgument(f"The op {change.op} needs a type. daw_catalog lists the devices.")
    wanted = edit.catalog.usable(change.type)
    if wanted.kind is Kind.INSTRUMENT:
        return await _replace_instrument(edit, track, wanted, change)
    if wanted.kind is Kind.NOTE_EFFECT:
        require_kind(track, TrackKind.INSTRUMENT, "note effects")
    chain = track.note_effects if wanted.kind is Kind.NOTE_EFFECT else track.effects
    taken = Namespace([INSTRUMENT, *(member.name for member in track.members)])
    steps = []
    if change.op == "replace":
        old = _device(edit, track, change.name)
        if old not in chain:
            raise Conflict(f"{wanted.name} is of another kind than {quoted(track.address(old))}.")
        # A name that only repeats the old type would mislead.
        renamed = edit.catalog.find(old.name) not in (None, wanted)
        name, index = taken.claim(wanted.name) if renamed else old.name, chain.index(old)
        steps.append(remove(track, old))
    else:
        if len(chain) >= MAX_EFFECTS:
            raise LimitExceeded(f"A chain holds at most {MAX_EFFECTS} effects.")
        if change.name and find_named(change.name, track.members):
            raise Conflict(f"{quoted(track.name)} already has a {quoted(change.name)}.")
        name = taken.claim(checked_name(change.name or wanted.name, "device"))
        index = _index_before(edit, track, chain, change.before)
    track = await edit.change(track, [*steps, add_effect(track, wanted.name, name, index, {})])
    return track, (track.note_effects if wanted.kind is Kind.NOTE_EFFECT else track.effects)[index]


async def _replace_instrument(
    edit: Edit, track: Track, wanted: DeviceType, change: DeviceChange
) -> tuple[Track, Device]:
    require_kind(track, TrackKind.INSTRUMENT, "an instrument")
    if change.op == "add" and track.instrument:
        raise Conflict(f"{quoted(track.name)} has an instrument already. Use the op replace.")
    if change.name and _device(edit, track, change.name) is not track.instrument:
        raise Conflict(f"{wanted.name} is an instrument, and cannot replace an effect.")
    track = await set_sound(edit, track, choose_sound(wanted.name, edit.catalog))
    return track, _device(edit, track, INSTRUMENT)


def _device(edit: Edit, track: Track, name: str) -> Device:
    if found := find_device(track, name, edit.catalog):
        return found
    kind = f"device on {quoted(track.name)} named"
    raise NotFound.among(kind, name, (device.name for device in track.devices))


def _chain_of(track: Track, device: Device) -> Sequence[Device]:
    if device is track.instrument:
        raise Conflict("An instrument cannot move: it is between the note and audio effects.")
    return track.effects if device in track.effects else track.note_effects


def _index_before(edit: Edit, track: Track, chain: Sequence[Device], before: str) -> int:
    if not before:
        return len(chain)
    anchor = _device(edit, track, before)
    if anchor not in chain:
        raise Conflict(f"`before` must be another effect of the same chain, not {quoted(before)}.")
    return chain.index(anchor)
