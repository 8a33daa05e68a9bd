"""Gives a track a named sound, a kit or a bare instrument."""

import asyncio
from dataclasses import asdict

from backline_opendaw.devices.catalog import KIT, TAPE, Catalog, DeviceType, Kind, loose
from backline_opendaw.devices.parameters import Value
from backline_opendaw.devices.starter_scripts import STARTERS
from backline_opendaw.engine.samples import Sample, SampleStore
from backline_opendaw.project.edit import Edit, point, remove, step, tag
from backline_opendaw.project.names import Namespace
from backline_opendaw.project.song import INSTRUMENT, Device, Song, Track
from backline_opendaw.project.working_copy import PageStep
from backline_opendaw.sounds.instruments import SOUNDS, Sound
from backline_opendaw.sounds.kits import KITS, Kit, Pad
from backline_service.errors import InvalidArgument, NotFound

DEFAULT_SOUND = "keys"
DEFAULT_KIT = "studio kit"
KIT_ALIASES = {
    "studio kit": ("drums", "kit", "drum kit", "acoustic kit"),
    "808 kit": ("808", "TR-808"),
    "909 kit": ("909", "TR-909"),
}

_BY_NAME: dict[str, Sound | Kit] = {
    **{loose(name): each for each in SOUNDS.values() for name in (each.name, *each.aliases)},
    **{loose(name): kit for kit in KITS.values() for name in (kit.name, *KIT_ALIASES[kit.name])},
}
_pad_samples: dict[tuple[str, int], Sample] = {}


def named_sound(name: str) -> Sound | Kit | None:
    return _BY_NAME.get(loose(name))


def choose_sound(name: str, catalog: Catalog) -> Sound | Kit:
    """A bare instrument comes back as a sound with no name."""
    if found := named_sound(name):
        return found
    if catalog.find(name) is None:
        offered = [each for each in catalog.types if each.kind is Kind.INSTRUMENT]
        playable = [each.name for each in offered if not each.needs and each.name != TAPE]
        raise NotFound.among("sound", name, [*SOUNDS, *KITS, *playable])
    device = catalog.usable(name)
    if device.kind is not Kind.INSTRUMENT:
        raise InvalidArgument(f"{device.name} is an effect, not a sound. Add it with daw_devices.")
    if device.needs and device.name not in STARTERS:
        raise InvalidArgument(
            f"{device.name} is silent without {device.needs}. Put it on a track with daw_devices."
        )
    return bare_instrument(device)


def bare_instrument(device: DeviceType) -> Sound | Kit:
    if device.name == TAPE:
        raise InvalidArgument("Tape plays audio, not notes. Make a track with the kind audio.")
    return KITS[DEFAULT_KIT] if device.name == KIT else Sound("", "", "", instrument=device.name)


def starter_script(device: Device | None) -> list[PageStep]:
    """With no code, a script device would silence its track."""
    if device is None or device.type not in STARTERS:
        return []
    return [step("setScript", device=device.id, code=STARTERS[device.type])]


async def set_sound(edit: Edit, track: Track, sound: Sound | Kit) -> Track:
    """Effects that came with the last sound go with it. Those that the user added stay."""
    before, chains = edit.song, (*track.note_effects, *track.effects)
    outgoing = [effect for effect in chains if effect.sound]
    steps = [remove(track, effect) for effect in outgoing]
    staying = [each for each in (*chains, *track.regions, *track.clips) if each not in outgoing]
    names = Namespace([INSTRUMENT, *(each.name for each in staying)])
    if isinstance(sound, Kit):
        samples = await asyncio.to_thread(
            lambda: [pad_sample(edit.samples, sound, pad) for pad in sound.pads]
        )
        track = await edit.change(track, [*steps, set_instrument(track, KIT, {}, sound.name)])
        pads = [
            add_pad(track, pad.note, sample, {"exclude": pad.choke})
            for pad, sample in zip(sound.pads, samples, strict=True)
        ]
        track = await edit.change(track, pads)
        await _keep_pad_routes(edit, before, track)
        return edit.song.latest(track)
    instrument = edit.catalog.usable(sound.instrument)
    values = instrument.stored(sound.params)
    steps.append(set_instrument(track, instrument.name, values, sound.name))
    for effect in reversed(sound.effects):
        device = edit.catalog.usable(effect.type)
        name, values = names.claim(device.name), device.stored(effect.params)
        steps.append(add_effect(track, device.name, name, 0, values, sound.name))
    track = await edit.change(track, steps)
    await _keep_pad_routes(edit, before, track)
    return await edit.change(track, starter_script(track.instrument))


async def _keep_pad_routes(edit: Edit, before: Song, track: Track) -> None:
    """What heard a pad of the old kit hears the new pad on its note, or else the instrument."""
    old = before.latest(track).pads
    heirs = {pad.id: new.id for pad in old for new in track.pads if new.note == pad.note}
    outputs = before.latest(track).pad_outputs
    steps = [tag(track.input_id or "", outputs=outputs)] if outputs and track.is_kit else []
    listeners = [
        (each, device.id, heirs.get(key.pad, track.input_id))
        for each in before.tracks
        for device in (*each.effects, *each.nested)
        if (key := device.sidechain) and key.pad and key.track == track.id
        if any(device.id == kept.id for kept in edit.song.latest(each).controls)
    ]
    steps += [point(device, "sideChain", heir) for _, device, heir in listeners]
    await edit.apply(steps, track, *(each for each, _, _ in listeners))


def pad_sample(store: SampleStore, kit: Kit, pad: Pad) -> Sample:
    """Blocks the first time, while the drum is synthesized."""
    key = (kit.name, pad.note)
    if key not in _pad_samples or not store.has(_pad_samples[key].id):
        _pad_samples[key] = store.add_audio(f"{kit.name}/{pad.name}", *pad.synthesize())
    return _pad_samples[key]


def set_instrument(
    track: Track, device: str, values: dict[str, Value], sound: str = ""
) -> PageStep:
    return step(
        "setInstrument", unit=track.id, type=device, name=track.name, values=values, sound=sound
    )


def add_effect(
    track: Track, device: str, name: str, index: int, values: dict[str, Value], sound: str = ""
) -> PageStep:
    return step(
        "addEffect", unit=track.id, type=device, name=name, index=index, values=values, sound=sound
    )


def add_pad(track: Track, note: int, sample: Sample, values: dict[str, Value]) -> PageStep:
    return step("addPad", kit=track.input_id, note=note, sample=asdict(sample), values=values)
