"""A track's instrument, its chains of effects, and the chains inside them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from backline_opendaw.devices.catalog import BRANCH, PARALLEL, SAMPLED, DeviceType, Kind
from backline_opendaw.devices.parameters import Value
from backline_opendaw.editing.chains import modular
from backline_opendaw.editing.chains.loading import load_file
from backline_opendaw.editing.mixer.routing import refuse_loops
from backline_opendaw.editing.mixer.sounds import (
    add_effect,
    bare_instrument,
    set_sound,
    starter_script,
)
from backline_opendaw.editing.mixer.tracks import require_kind
from backline_opendaw.project.addresses import device_on, names_in, new_name
from backline_opendaw.project.edit import Edit, create, remove, set_values, step
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import INSTRUMENT, Device, Pad, Track, TrackKind
from backline_opendaw.project.working_copy import PageStep
from backline_service.errors import Conflict, InvalidArgument, LimitExceeded, quoted

MAX_EFFECTS = 32
MAX_NESTED = 256

_ARGUMENTS_USED = {
    "add": {"type", "before", "into"},
    "replace": {"type"},
    "move": {"before", "into"},
    "copy": {"before", "into", "to"},
    "wire": {"to"},
    "unwire": {"to"},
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
    file: str = ""
    into: str = ""
    to: str = ""
    rename: str = ""


@dataclass(frozen=True)
class Chain:
    """Effects in a row, and the id of the track, branch or pad that holds them."""

    host: str
    effects: list[Device]


async def change_device(edit: Edit, change: DeviceChange) -> tuple[Track, str]:
    """Gives the track and the id of the device."""
    track = edit.song.track(change.track)
    for argument in {"type", "before", "into", "to"} - _ARGUMENTS_USED.get(change.op, set()):
        if getattr(change, argument):
            raise InvalidArgument(f"The op {change.op} takes no {argument}. `name` is the device.")
    if change.op in ("add", "replace"):
        track, device = await _insert(edit, track, change)
    elif change.op == "copy":
        track, device = await _copy(edit, track, change)
    else:
        device = device_on(track, change.name, edit.catalog)
    steps: list[PageStep] = []
    if change.op == "move":
        track, steps = await _move(edit, track, device, change)
    elif change.op in ("wire", "unwire"):
        steps = modular.wire(edit, track, device, change.to, connect=change.op == "wire")
    if change.file:
        steps += await load_file(edit, track, device, change.file)
    if values := _values(edit, track, device, change):
        steps.append(set_values(device.id, values))
    return await edit.change(track, steps), device.id


def chain_of(edit: Edit, track: Track, kind: Kind, parent: str = "") -> Chain:
    if not parent:
        return Chain(
            track.id, list(track.note_effects if kind is Kind.NOTE_EFFECT else track.effects)
        )
    inside = [each for each in track.nested if each.parent == parent]
    return Chain(parent, [each for each in inside if edit.type_of(each).kind is kind])


def check_room(track: Track, chain: Chain, more: int) -> None:
    if len(chain.effects) + more > MAX_EFFECTS:
        raise LimitExceeded(f"A chain holds at most {MAX_EFFECTS} effects.")
    if len(track.nested) >= MAX_NESTED:
        raise LimitExceeded(f"A track holds at most {MAX_NESTED} devices inside others.")


def _values(edit: Edit, track: Track, device: Device, change: DeviceChange) -> dict[str, Value]:
    kind = edit.type_of(device)
    values = {each.path: each.initial for each in kind.parameters if change.op == "reset"}
    values |= kind.stored(change.params)
    if change.bypassed is not None or change.op == "bypass":
        if kind.kind is Kind.MODULE or device.type.startswith("ModularAudio"):
            raise Conflict("A module cannot be bypassed. Wire around it.")
        bypassed = change.bypassed is not False
        values |= {"mute": bypassed} if device.type == BRANCH else {"enabled": not bypassed}
    if change.rename:
        if kind.kind not in (Kind.EFFECT, Kind.NOTE_EFFECT) or not kind.description:
            raise Conflict("Only an effect can be renamed. An instrument has its track's name.")
        keeps_name = find_named(change.rename, [device])
        values["label"] = (
            change.rename.strip() if keeps_name else new_name(track, change.rename, "device")
        )
    return values


async def _added(edit: Edit, track: Track, steps: list[PageStep]) -> tuple[Track, Device]:
    """Applies the steps, and gives the outermost device that they made, or the last of several."""
    known = {each.id for each in track.controls}
    track = await edit.change(track, steps)
    made = [each for each in track.controls if each.id not in known]
    return track, [each for each in made if all(each.parent != other.id for other in made)][-1]


async def _insert(edit: Edit, track: Track, change: DeviceChange) -> tuple[Track, Device]:
    if not change.type:
        raise InvalidArgument(f"The op {change.op} needs a type. daw_catalog lists the devices.")
    wanted = edit.catalog.usable(change.type)
    if wanted.kind is Kind.INSTRUMENT:
        return await _replace_instrument(edit, track, wanted, change)
    steps = []
    if change.op == "replace":
        old = device_on(track, change.name, edit.catalog)
        chain = chain_of(edit, track, wanted.kind, old.parent)
        if old not in chain.effects or wanted.kind is Kind.MODULE:
            raise Conflict(f"{wanted.name} is of another kind than {quoted(track.address(old))}.")
        # A name that only repeats the old type would mislead.
        renamed = edit.catalog.find(old.name) not in (None, wanted)
        name, index = (
            names_in(track).claim(wanted.name) if renamed else old.name,
            chain.effects.index(old),
        )
        steps.append(remove(track, old))
    else:
        name = (
            new_name(track, change.name, "device")
            if change.name
            else names_in(track).claim(wanted.name)
        )
        if wanted.kind is Kind.MODULE:
            check_room(track, Chain("", []), 1)
            return await _added(
                edit, track, [modular.add_module(edit, track, change.into, wanted, name)]
            )
        track, chain = await _destination(edit, track, wanted.kind, change.into)
        check_room(track, chain, 1)
        index = _index_before(edit, track, chain, change.before)
    steps.append({**add_effect(track, wanted.name, name, index, {}), "unit": chain.host})
    track, device = await _added(edit, track, steps)
    track = await edit.change(track, starter_script(device))
    return track, next(each for each in track.controls if each.id == device.id)


async def _destination(edit: Edit, track: Track, kind: Kind, into: str) -> tuple[Track, Chain]:
    """Going into a parallel effect itself opens a new branch in it."""
    if kind is Kind.NOTE_EFFECT:
        require_kind(track, TrackKind.INSTRUMENT, "note effects")
    if not into or find_named(into, [track]):
        return track, chain_of(edit, track, kind)
    parent = device_on(track, into, edit.catalog)
    branches = [each for each in track.nested if each.parent == parent.id and each.type == BRANCH]
    if parent.type == PARALLEL and kind is Kind.EFFECT:
        values: dict[str, Value] = {"index": len(branches), "label": str(len(branches) + 1)}
        _, adding = create(BRANCH, values, {"composite": f"{parent.id}/entries"})
        track, parent = await _added(edit, track, [adding])
    if not (isinstance(parent, Pad) or (parent.type == BRANCH and kind is Kind.EFFECT)):
        raise Conflict(
            f"{quoted(into)} cannot hold this effect. Name a pad, a branch or a parallel effect.",
            nearest=(each.name for each in branches),
        )
    return track, chain_of(edit, track, kind, parent.id)


def _effect_kind(edit: Edit, track: Track, device: Device, verb: str) -> Kind:
    kind = Kind.NOTE_EFFECT if device in track.note_effects else edit.type_of(device).kind
    if kind not in (Kind.EFFECT, Kind.NOTE_EFFECT) or device.type.startswith("ModularAudio"):
        raise Conflict(f"Only an effect can {verb}, and {quoted(device.name)} is not one.")
    return kind


async def _move(
    edit: Edit, track: Track, device: Device, change: DeviceChange
) -> tuple[Track, list[PageStep]]:
    kind = _effect_kind(edit, track, device, "move")
    chain = chain_of(edit, track, kind, device.parent)
    if change.into:
        track, chain = await _destination(edit, track, kind, change.into)
    parents, above = {each.id: each.parent for each in track.nested}, chain.host
    while above and above != device.id:
        above = parents.get(above, "")
    if above:
        raise Conflict(f"{quoted(device.name)} cannot go inside itself.")
    chain = Chain(chain.host, [each for each in chain.effects if each.id != device.id])
    check_room(track, chain, 1)
    index = _index_before(edit, track, chain, change.before)
    return track, [step("moveEffect", effect=device.id, host=chain.host, index=index)]


async def _copy(edit: Edit, source: Track, change: DeviceChange) -> tuple[Track, Device]:
    """Without a name, every audio effect of the track."""
    effects = [device_on(source, change.name, edit.catalog)] if change.name else source.effects
    if not effects:
        raise Conflict(f"{quoted(source.name)} has no effects to copy.")
    before, kind = edit.song, _effect_kind(edit, source, effects[0], "be copied")
    track = edit.song.track(change.to) if change.to else source
    track, chain = await _destination(edit, track, kind, change.into)
    check_room(track, chain, len(effects))
    first, names = _index_before(edit, track, chain, change.before), names_in(track)
    steps = [
        step("copyEffect", effect=each.id, host=chain.host, index=at, name=names.claim(each.name))
        for at, each in enumerate(effects, first)
    ]
    made = await _added(edit, track, steps)
    refuse_loops(before, edit.song)
    return made


async def _replace_instrument(
    edit: Edit, track: Track, wanted: DeviceType, change: DeviceChange
) -> tuple[Track, Device]:
    require_kind(track, TrackKind.INSTRUMENT, "an instrument")
    if change.op == "add" and track.instrument:
        raise Conflict(f"{quoted(track.name)} has an instrument already. Use the op replace.")
    if change.name and device_on(track, change.name, edit.catalog) is not track.instrument:
        raise Conflict(f"{wanted.name} is an instrument, and cannot replace an effect.")
    if wanted.name in ("Nano", "Soundfont") and not change.file:
        raise InvalidArgument(f"{wanted.name} is silent without {wanted.needs}. Give it as `file`.")
    if wanted.name == SAMPLED:
        raise InvalidArgument(f"{SAMPLED} is silent without {wanted.needs}.")
    track = await set_sound(edit, track, bare_instrument(wanted))
    return track, device_on(track, INSTRUMENT, edit.catalog)


def _index_before(edit: Edit, track: Track, chain: Chain, before: str) -> int:
    if not before:
        return len(chain.effects)
    anchor = device_on(track, before, edit.catalog)
    if anchor not in chain.effects:
        raise Conflict(f"`before` must be another effect of the same chain, not {quoted(before)}.")
    return chain.effects.index(anchor)
