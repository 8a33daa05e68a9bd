"""The pads of a drum kit."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from backline_music.notation import parse_pitch
from backline_opendaw.devices.catalog import KIT
from backline_opendaw.devices.parameters import Value
from backline_opendaw.editing.mixer.bank_kits import bank_pads
from backline_opendaw.editing.mixer.sounds import add_pad, named_sound, pad_sample
from backline_opendaw.editing.mixer.tracks import add_track
from backline_opendaw.engine.bank import sound_bank
from backline_opendaw.engine.samples import Sample
from backline_opendaw.project.addresses import find_pad, splits
from backline_opendaw.project.edit import Edit, remove, set_values, step
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import Pad, Track
from backline_opendaw.sounds.kits import KITS, Kit
from backline_service.errors import Conflict, InvalidArgument, NotFound, quoted


@dataclass(frozen=True)
class PadChange:
    note: int | None = None
    name: str = ""
    file: str = ""
    sound: str = ""
    gain_db: float | None = None
    semitones: float | None = None
    choke: bool | None = None
    copy_of: str = ""


async def change_kit(
    edit: Edit, name: str, changes: Sequence[PadChange]
) -> tuple[Track, list[Pad]]:
    """Gives the pads that were changed or, without changes, all of them."""
    if changes and not find_named(name, edit.song.tracks):
        await add_track(edit, name, KIT)
    track = edit.song.track(name)
    if not track.is_kit:
        raise Conflict(
            f"{quoted(track.name)} is not a kit. daw_tracks can give it the sound drums."
        )
    notes = set()
    for change in changes:
        note = _note(track, change)
        track = await _change_pad(edit, track, note, change)
        notes.add(note)
    return track, [pad for pad in track.pads if pad.note in notes or not changes]


def _note(track: Track, change: PadChange) -> int:
    if (change.note is None) == (not change.name):
        raise InvalidArgument("Give each pad either a note, or a name such as snare.")
    if change.note is not None:
        return change.note
    pad = find_pad(track, change.name)
    return pad.note if pad else parse_pitch(change.name)


async def _change_pad(edit: Edit, track: Track, note: int, change: PadChange) -> Track:
    if change.copy_of:
        track = await _copy_pad(edit, track, note, change.copy_of)
    pad = next((pad for pad in track.pads if pad.note == note), None)
    cents = None if change.semitones is None else 100 * change.semitones
    given = {"volume": change.gain_db, "pitch": cents, "exclude": change.choke}
    values: dict[str, Value] = {path: value for path, value in given.items() if value is not None}
    sample = await asyncio.to_thread(_sample, edit, note, change)
    if pad is None:
        if sample is None:
            raise NotFound(f"There is no pad on note {note}. Give it a file or a sound.")
        return await edit.change(track, [add_pad(track, note, sample, values)])
    steps = [step("setSample", box=pad.id, sample=asdict(sample))] if sample else []
    return await edit.change(track, [*steps, set_values(pad.id, values)])


async def _copy_pad(edit: Edit, track: Track, note: int, address: str) -> Track:
    """From this kit by name, or from any as `Track/Pad`."""
    places = [(track, address), *splits(edit.song, address)]
    source = next(filter(None, (find_pad(kit, name) for kit, name in places)), None)
    if source is None:
        raise NotFound.among("pad", address, (pad.name for pad in track.pads))
    copying = step("copyPad", pad=source.id, kit=track.input_id, note=note)
    return await edit.change(
        track, [copying, *(remove(track, x) for x in track.pads if x.note == note)]
    )


def _sample(edit: Edit, note: int, change: PadChange) -> Sample | None:
    if change.file and change.sound:
        raise InvalidArgument(f"Give the pad on note {note} a file or a sound, not both.")
    if change.file:
        return edit.samples.add_file(edit.workspace.readable(change.file))
    if not change.sound:
        return None
    kit_name, _, drum = change.sound.partition("/")
    kit = named_sound(kit_name)
    if isinstance(kit, Kit) and kit.program is not None:
        if (bank := sound_bank().file()) is None:
            raise NotFound(sound_bank().absence)
        if found := bank_pads(edit.samples, bank, kit).get(parse_pitch(drum) if drum else note):
            return found
    elif isinstance(kit, Kit):
        named = find_named(drum, kit.pads)
        wanted = named.note if named else parse_pitch(drum) if drum else note
        if pad := next((pad for pad in kit.pads if pad.note == wanted), None):
            return pad_sample(edit.samples, kit, pad)
    drums = (f"{each.name}/{pad.name}" for each in KITS.values() for pad in each.pads)
    raise NotFound.among("drum sound", change.sound, drums)
