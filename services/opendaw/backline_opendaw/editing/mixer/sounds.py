"""Gives a track a named sound, a kit or a bare instrument."""

import asyncio
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from backline_music.midi.general_midi import family_and_sound
from backline_opendaw.devices.catalog import KIT, SAMPLED, TAPE, Catalog, DeviceType, Kind, loose
from backline_opendaw.devices.parameters import Value
from backline_opendaw.devices.starter_scripts import STARTERS
from backline_opendaw.editing.mixer.bank_kits import bank_pads
from backline_opendaw.engine.bank import sound_bank
from backline_opendaw.engine.patches import store_patch
from backline_opendaw.engine.samples import Sample, SampleStore
from backline_opendaw.engine.sf2 import Sf2File
from backline_opendaw.project.edit import Edit, point, remove, step, tag
from backline_opendaw.project.names import Namespace
from backline_opendaw.project.song import INSTRUMENT, Device, Song, Track
from backline_opendaw.project.working_copy import PageStep
from backline_opendaw.sounds.instruments import NOISES, SOUNDS, Sound
from backline_opendaw.sounds.kits import HI_HATS, KITS, Kit, Pad
from backline_opendaw.sounds.likeness import nearest_sounds
from backline_opendaw.sounds.sampled import SAMPLED_KITS, SAMPLED_SOUNDS
from backline_service.errors import InvalidArgument, NotFound, quoted

DEFAULT_SOUND = "keys"
DEFAULT_KIT = "studio kit"
KIT_ALIASES = {
    "studio kit": ("drums", "kit", "drum kit", "acoustic kit"),
    "808 kit": ("808", "TR-808"),
    "909 kit": ("909", "TR-909"),
}

ALL_SOUNDS = (*SOUNDS.values(), *NOISES.values(), *SAMPLED_SOUNDS.values())
ALL_KITS = (*KITS.values(), *SAMPLED_KITS.values())

_BY_NAME: dict[str, Sound | Kit] = {
    **{loose(name): each for each in ALL_SOUNDS for name in (each.name, *each.aliases)},
    **{loose(name): kit for kit in ALL_KITS for name in (kit.name, *KIT_ALIASES.get(kit.name, ()))},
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
        names = {text: each.name for text, each in _BY_NAME.items()} | {x: x for x in playable}
        raise NotFound(f"There is no sound {quoted(name)}.", nearest=nearest_sounds(name, names))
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
    """With no bank, a recorded sound's nearest synthesized one plays, and keeps its program."""
    if (program := sound.program) is None:
        return await _set_sound(edit, track, sound, None)
    if (bank := await asyncio.to_thread(sound_bank().file)) is None:
        sound = _BY_NAME[loose(family_and_sound(program, isinstance(sound, Kit))[1])]
    track = await _set_sound(edit, track, sound, bank)
    return await edit.change(track, [tag(track.input_id or "", program=program)])


def program_of(track: Track) -> int | None:
    """The General MIDI program that the track was given, if any."""
    program = track.instrument.tags.get("program") if track.instrument else None
    return program if type(program) is int and 0 <= program < 128 else None


def stand_in_warnings(tracks: Iterable[Track]) -> list[str]:
    """For tracks that were given a recorded sound, and play a synthesized one."""
    names = [
        quoted(track.name)
        for track in tracks
        if track.instrument and program_of(track) is not None
        if track.instrument.sound in (*SOUNDS, *KITS)
    ]
    if not names:
        return []
    return [f"Synthesized sounds stand in on {', '.join(names[:20])}. {sound_bank().absence}"]


async def _set_sound(edit: Edit, track: Track, sound: Sound | Kit, bank: Path | None) -> Track:
    """Effects that came with the last sound go with it. Those that the user added stay."""
    before, chains = edit.song, (*track.note_effects, *track.effects)
    outgoing = [effect for effect in chains if effect.sound]
    steps = [remove(track, effect) for effect in outgoing]
    staying = [each for each in (*chains, *track.regions, *track.clips) if each not in outgoing]
    names = Namespace([INSTRUMENT, *(each.name for each in staying)])
    if isinstance(sound, Kit):
        samples = await asyncio.to_thread(_kit_samples, edit.samples, sound, bank)
        track = await edit.change(track, [*steps, set_instrument(track, KIT, {}, sound.name)])
        pads = [
            add_pad(track, note, sample, {"exclude": note in _choked(sound)})
            for note, sample in samples.items()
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
    if bank and track.instrument and track.instrument.type == SAMPLED:
        patch = await asyncio.to_thread(_patch, edit.samples, bank, sound)
        slot = track.instrument.slots[0].id
        return await edit.change(track, [step("setSample", box=slot, sample=asdict(patch))])
    return await edit.change(track, starter_script(track.instrument))


def _patch(store: SampleStore, bank: Path, sound: Sound) -> Sample:
    if (place := Sf2File(bank).places.get((0, sound.program or 0))) is None:
        raise NotFound(
            f"{quoted(bank.name)} has no {sound.name}, which is program {sound.program}."
        )
    # FluidR3's acoustic pianos have one tone at every velocity, and no real piano does.
    touch = 4000 if sound.program in (0, 1, 3) else 0
    return store_patch(store, bank, place, sound.name, touch)


def _kit_samples(store: SampleStore, kit: Kit, bank: Path | None) -> dict[int, Sample]:
    if bank:
        return bank_pads(store, bank, kit)
    return {pad.note: pad_sample(store, kit, pad) for pad in kit.pads}


def _choked(kit: Kit) -> tuple[int, ...]:
    # The orchestra has timpani where the other kits have hi-hats.
    return (27, 28, 29) if kit.name == "orchestra kit" else HI_HATS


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
