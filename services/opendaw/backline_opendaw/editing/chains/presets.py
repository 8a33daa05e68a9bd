"""Presets: the app's .odp files for devices, chains and tracks, and our own file for a mix."""

import asyncio
import json
from base64 import b64decode, b64encode
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backline_opendaw.devices.catalog import EXPRESSION, STRIP, TAPE, Kind
from backline_opendaw.devices.stock_chains import STOCK_CHAINS, StockChain
from backline_opendaw.editing.chains.devices import chain_of, check_room
from backline_opendaw.editing.mixer.sounds import add_effect
from backline_opendaw.editing.mixer.tracks import add_track, require_kind
from backline_opendaw.project.addresses import device_at
from backline_opendaw.project.archives import Archive
from backline_opendaw.project.edit import Edit, remove, set_values, step
from backline_opendaw.project.names import Namespace, checked_name, find_named
from backline_opendaw.project.song import INSTRUMENT, Device, Track, TrackKind
from backline_service.errors import Conflict, InvalidArgument, LimitExceeded, NotFound, quoted
from backline_service.trash import Replacements
from backline_service.workspace import Workspace, file_stem

PRESETS_FOLDER = "presets"
ENDINGS = {"device": ".odp", "chain": ".odp", "track": ".odp", "mix": ".json"}
BUNDLE_ENDING = ".opb"
PRESET_IN_BUNDLE = "preset.odp"
MIX_VERSION = 1
MAX_PRESET_BYTES = 32 * 2**20


@dataclass(frozen=True)
class Preset:
    name: str
    scope: str
    path: Path | None = None
    stock: StockChain | None = None
    warnings: tuple[str, ...] = ()  # from saving it


@dataclass(frozen=True)
class PresetRequest:
    action: str
    target: str = ""
    name: str = ""
    file: str = ""
    scope: str = ""


def listed(workspace: Workspace, scope: str = "") -> list[Preset]:
    """Saved ones first, so that one can stand in for a stock chain of its name."""
    saved = [
        Preset(path.stem, kind, path)
        for kind, ending in ENDINGS.items()
        for path in sorted((workspace.root / PRESETS_FOLDER / kind).glob(f"*{ending}"))
        if workspace.is_visible(path) and path.is_file()
    ]
    stock = [Preset(chain.name, "chain", stock=chain) for chain in STOCK_CHAINS]
    return [preset for preset in (*saved, *stock) if scope in ("", preset.scope)]


async def save(edit: Edit, request: PresetRequest) -> Preset:
    _check_arguments(request)
    track, device = _target(edit, request.target) if request.target else (None, None)
    usual = "mix" if not track else "device" if device else "track" if track.instrument else "chain"
    scope = request.scope or usual
    if (scope == "mix") != (track is None) or (scope == "device") != (device is not None):
        raise InvalidArgument(
            "The target is Track/Device for a device, a track for a chain or track, and left out "
            "for a mix."
        )
    content = await _encoded(edit, track, device, scope) if track else _mix_of(edit)
    if request.name:
        stem = checked_name(request.name, "preset")
        if file_stem(stem) != stem:
            raise InvalidArgument(
                f"{quoted(stem)} cannot name a file. Use a shorter, plainer name."
            )
        same = find_named(stem, (each for each in listed(edit.workspace, scope) if each.path))
        file = f"{PRESETS_FOLDER}/{scope}/{same.name if same else stem}{ENDINGS[scope]}"
    else:
        has_ending = request.file.lower().endswith(ENDINGS[scope])
        file = request.file if has_ending else request.file + ENDINGS[scope]
    path = edit.workspace.writable(file)
    replacements = Replacements(edit.workspace, "daw_presets")

    def write() -> None:
        with replacements.writing(path) as draft:
            draft.write_bytes(content)

    await asyncio.to_thread(write)
    return Preset(path.stem, scope, path, warnings=tuple(replacements.notices.values()))


async def apply(edit: Edit, request: PresetRequest) -> tuple[Preset, list[Track], list[str]]:
    """Gives the preset, the tracks changed and any warnings."""
    _check_arguments(request)
    preset = _chosen(edit.workspace, request)
    if (preset.scope == "mix") == bool(request.target):
        raise InvalidArgument("A mix preset takes no target, and every other preset needs one.")
    if preset.stock:
        return preset, [await _apply_stock(edit, edit.song.track(request.target), preset.stock)], []
    assert preset.path
    content = await asyncio.to_thread(_read, preset.path, edit.workspace)
    if preset.scope == "mix":
        return preset, *await _apply_mix(edit, preset, content)
    encoded = b64encode(content).decode()
    held = await edit.bridge.call("inspectPreset", {"preset": encoded})
    usual = "track" if held["instrument"] else "chain" if len(held["effects"]) > 1 else "device"
    preset = Preset(preset.name, preset.scope or usual, preset.path)
    return preset, [await _apply_devices(edit, request.target, preset.scope, encoded, held)], []


def _read(path: Path, workspace: Workspace) -> bytes:
    if path.suffix.lower() == BUNDLE_ENDING:
        return Archive(path, workspace).read(PRESET_IN_BUNDLE, MAX_PRESET_BYTES)
    if path.stat().st_size > MAX_PRESET_BYTES:
        raise LimitExceeded(f"A preset may be at most {MAX_PRESET_BYTES // 2**20} MB.")
    return path.read_bytes()


def _check_arguments(request: PresetRequest) -> None:
    if bool(request.name) == bool(request.file):
        raise InvalidArgument(f"To {request.action} a preset, give either its name or a file.")


def _target(edit: Edit, address: str) -> tuple[Track, Device | None]:
    track = find_named(address, edit.song.tracks)
    return (track, None) if track else device_at(edit.song, address, edit.catalog)


def _chosen(workspace: Workspace, request: PresetRequest) -> Preset:
    if request.file:
        path = workspace.readable(request.file)
        is_mix = path.suffix.lower() == ENDINGS["mix"]
        return Preset(path.stem, request.scope or ("mix" if is_mix else ""), path)
    known = listed(workspace, request.scope)
    matches = [each for each in known if find_named(request.name, [each])]
    if len({each.scope for each in matches}) > 1:
        raise InvalidArgument(f"Several presets are named {quoted(request.name)}. Give a scope.")
    if not matches:
        raise NotFound.among(
            f"{request.scope} preset".strip(), request.name, (x.name for x in known)
        )
    return matches[0]


async def _encoded(edit: Edit, track: Track, device: Device | None, scope: str) -> bytes:
    with_instrument = scope == "track" or (device is not None and device is track.instrument)
    effects = {
        "track": [*track.note_effects, *track.effects],
        "chain": list(track.effects),
        "device": [device] if device and not with_instrument else [],
    }[scope]
    kinds = {edit.type_of(each).kind for each in effects} - {Kind.EFFECT, Kind.NOTE_EFFECT}
    is_part = any(each.type.startswith("ModularAudio") for each in effects)
    if kinds or is_part or not (track.instrument if with_instrument else effects):
        raise Conflict(f"{quoted(track.name)} has no instrument or effects of that scope to save.")
    unit = {"unit": track.id} if with_instrument else {}
    return b64decode(await edit.ask("encodePreset", effects=[each.id for each in effects], **unit))


async def _apply_devices(edit: Edit, target: str, scope: str, encoded: str, held: Any) -> Track:
    instrument = held["instrument"] if scope != "chain" else None
    if instrument and "/" not in target and not find_named(target, edit.song.tracks):
        await add_track(edit, target, TAPE if instrument == TAPE else "Vaporisateur")
    track, device = _target(edit, target)
    if instrument:
        needed = TrackKind.AUDIO if instrument == TAPE else TrackKind.INSTRUMENT
        require_kind(track, needed, f"a {instrument}")
    incoming = [(edit.catalog.of(each["type"]).kind, each) for each in held["effects"]]
    if scope == "chain":
        incoming = [pair for pair in incoming if pair[0] is Kind.EFFECT]
    outgoing = {"track": [*track.note_effects, *track.effects], "chain": [*track.effects]}.get(
        scope, []
    )
    if all(each["type"] != EXPRESSION for _, each in incoming):
        outgoing = [each for each in outgoing if each.type != EXPRESSION]
    if device and not (instrument and device is track.instrument):
        fits = (
            device in chain_of(edit, track, incoming[0][0], device.parent).effects
            if incoming
            else False
        )
        if scope != "device" or instrument or not fits:
            raise Conflict(
                f"This preset cannot take the place of {quoted(target)}. Name the track."
            )
        outgoing = [device]
    names = Namespace([INSTRUMENT, *(x.name for x in track.members if x not in outgoing)])
    effects = []
    for kind in (Kind.NOTE_EFFECT, Kind.EFFECT):
        chain = chain_of(edit, track, kind, device.parent if device else "")
        staying = [each for each in chain.effects if each not in outgoing]
        first = chain.effects.index(device) if device in chain.effects else len(staying)
        wanted = [each for its_kind, each in incoming if its_kind is kind]
        check_room(track, chain, len(wanted) + len(staying) - len(chain.effects))
        if wanted and kind is Kind.NOTE_EFFECT:
            require_kind(track, TrackKind.INSTRUMENT, "note effects")
        effects += [
            {
                "id": x["id"],
                "host": chain.host,
                "index": at,
                "name": names.claim(x["label"], x["type"]),
            }
            for at, x in enumerate(wanted, first)
        ]
    label = track.name if instrument else None
    applying = step("applyPreset", preset=encoded, unit=track.id, instrument=label, effects=effects)
    return await edit.change(track, [*(remove(track, each) for each in outgoing), applying])


async def _apply_stock(edit: Edit, track: Track, chain: StockChain) -> Track:
    """Effects that came with the track's sound are part of that sound, and stay."""
    outgoing = [
        effect for effect in track.effects if not effect.sound and effect.type != EXPRESSION
    ]
    names = Namespace([INSTRUMENT, *(x.name for x in track.members if x not in outgoing)])
    steps = [remove(track, effect) for effect in outgoing]
    for index, (kind, params) in enumerate(chain.effects, len(track.effects) - len(outgoing)):
        values = edit.catalog.usable(kind).stored(params)
        steps.append(add_effect(track, kind, names.claim(kind), index, values))
    return await edit.change(track, steps)


def _mix_of(edit: Edit) -> bytes:
    def shown(device: Device) -> object:
        return edit.type_of(device).shown(device.values)

    tracks = {
        track.name: {"strip": shown(track.strip), "sends": {x.name: shown(x) for x in track.sends}}
        for track in edit.song.tracks
    }
    return json.dumps(
        {"version": MIX_VERSION, "tracks": tracks}, ensure_ascii=False, indent=1
    ).encode()


async def _apply_mix(edit: Edit, preset: Preset, content: bytes) -> tuple[list[Track], list[str]]:
    steps, changed, absent = [], [], []
    try:
        mix = json.loads(content)
        if mix["version"] != MIX_VERSION:
            raise ValueError
        for name, saved in mix["tracks"].items():
            if (track := find_named(name, edit.song.tracks)) is None:
                absent.append(name)
                continue
            changed.append(track)
            steps.append(set_values(track.id, edit.catalog.of(STRIP).stored(saved["strip"])))
            for send_name, values in saved["sends"].items():
                if send := find_named(send_name, track.sends):
                    steps.append(set_values(send.id, edit.type_of(send).stored(values)))
                else:
                    absent.append(f"{name}/{send_name}")
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        raise InvalidArgument(
            f"{quoted(preset.name)} is not a mix preset, or is from a newer Backline."
        ) from None
    if not changed:
        raise Conflict(f"{quoted(preset.name)} names none of this project's tracks.")
    await edit.apply(steps, *changed)
    warnings = [f"The project has no {quoted(name)}, so it was left out." for name in absent[:20]]
    return [edit.song.latest(track) for track in changed], warnings
