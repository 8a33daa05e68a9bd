"""Finds what would keep a song from sounding as it reads."""

from collections.abc import Iterator, Sequence

from backline_opendaw.devices.catalog import EXPRESSION, MODULAR
from backline_opendaw.devices.parameters import Value
from backline_opendaw.editing.arrangement.parts import padless_warnings
from backline_opendaw.editing.arrangement.placement import overlaps
from backline_opendaw.editing.chains.expression import unheard_controller
from backline_opendaw.editing.chains.params import Control
from backline_opendaw.engine.soundfonts import SoundfontStore
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.song import Device, Track
from backline_service.errors import quoted


def missing_samples(edit: Edit) -> list[str]:
    samples = {sample.id: sample.name for sample in edit.song.samples()}
    return sorted(name or each for each, name in samples.items() if not edit.samples.has(each))


def damaged_samples(edit: Edit) -> list[str]:
    frozen = (track.frozen for track in edit.song.tracks if track.frozen)
    names, store = {x.id: x.name for x in (*edit.song.samples(), *frozen)}, edit.samples
    return sorted(name or x for x, name in names.items() if store.has(x) and not store.is_whole(x))


def silences(edit: Edit, missing: list[str]) -> Iterator[str]:
    if missing:
        yield (
            f"{len(missing)} samples are not in the workspace, and are silent. "
            "daw_kit and daw_audio can load others in their place."
        )
    if damaged := damaged_samples(edit):
        yield (
            f"The stored audio of {', '.join(map(quoted, damaged[:20]))} is damaged, so renders "
            "fail. Import the original again, in any project, to mend it."
        )
    for track in edit.song.tracks:
        yield from idle_devices(edit, track)


def unheard(control: Control, values: Sequence[Value]) -> Iterator[str]:
    """Where giving the parameter these values will change nothing, or not all that it should."""
    if instead := control.parameter.ignored:
        yield f"The engine ignores {quoted(control.address)}, so nothing is heard. {instead}"
    if control.device.type == EXPRESSION:
        yield from unheard_controller(control.track, control.parameter.name, map(float, values))


def undone_ducking(track: Track) -> Iterator[str]:
    for device in (*track.effects, *track.nested):
        if device.type == "Compressor" and device.sidechain and device.values["automakeup"]:
            yield (
                f"{quoted(track.address(device))} has automakeup on, which gives back what its "
                "sidechain takes away. Set automakeup to false, or use daw_route's kind duck."
            )


def idle_devices(edit: Edit, track: Track) -> Iterator[str]:
    yield from undone_ducking(track)
    for device in (*track.devices, *track.nested):
        address, needs = quoted(track.address(device)), edit.type_of(device).needs
        if device.type == "MIDIOutput":
            yield f"{quoted(track.name)} is silent in renders: a MIDIOutput needs {needs}."
        elif device.type == MODULAR:
            yield f"{address} is stored, but the engine plays no Modular."
        elif device.type == "Soundfont" and device.file:
            if not SoundfontStore(edit.workspace).has(device.file.id):
                yield f"{address} is silent: {quoted(device.file.name)} is not in the workspace."
        elif needs and device.script is None and not loaded_file(device):
            yield f"{address} needs {needs}. daw_devices loads one, with the op set."


def loaded_file(device: Device) -> str:
    loaded = [device.file, *(slot.sample for slot in device.slots)]
    return ", ".join(each.name or each.id for each in loaded if each)


async def faults(edit: Edit) -> list[str]:
    """Those that take a look at the notes to find."""
    found = [f"{pair} overlap." for pair in overlaps(edit.song).values()]
    for track in edit.song.tracks:
        if track.is_kit:
            found += padless_warnings(track, await edit.notes(track.audible_regions))
    return found
