"""The code of Apparat, Werkstatt and Spielwerk devices."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from backline_opendaw.editing.chains.loading import load_sample
from backline_opendaw.project.addresses import device_at
from backline_opendaw.project.edit import Edit, point, step
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import Device, Track
from backline_service.errors import Conflict, InvalidArgument, LimitExceeded, NotFound, quoted

MAX_SCRIPT_LENGTH = 200_000
MAX_DECLARATIONS = 128


def script_device(edit: Edit, address: str) -> tuple[Track, Device]:
    """A track's name is enough if it has just one."""
    if track := find_named(address, edit.song.tracks):
        devices = [*track.devices, *track.nested]
    else:
        track, device = device_at(edit.song, address, edit.catalog)
        devices = [device]
    scripted = [each for each in devices if each.script is not None]
    if len(scripted) != 1:
        raise Conflict(
            f"{quoted(address)} names {len(scripted) or 'no'} script devices. daw_devices adds an "
            "Apparat (instrument), a Werkstatt (audio effect) or a Spielwerk (note effect).",
            nearest=map(track.address, scripted),
        )
    return track, scripted[0]


async def read_script_file(edit: Edit, file: str) -> str:
    return await asyncio.to_thread(_text_of, edit.workspace.readable(file))


async def set_code(edit: Edit, address: str, given: str) -> None:
    """The code is tried first, so one that fails at once leaves the device as it was."""
    track, device = script_device(edit, address)
    # The engine finds declarations line by line, and only with Unix line ends.
    code = given.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if code.count("// @") > MAX_DECLARATIONS:
        raise LimitExceeded(f"A script declares at most {MAX_DECLARATIONS} parameters and samples.")
    await edit.bridge.call("tryScript", {"type": device.type, "code": code})
    await edit.change(track, [step("setScript", device=device.id, code=code)])


async def set_samples(edit: Edit, address: str, files: Mapping[str, str]) -> None:
    """An empty path empties the slot."""
    track, device = script_device(edit, address)
    if files and device.type != "Apparat":
        raise Conflict(f"The engine gives samples only to an Apparat, and not to a {device.type}.")
    steps = []
    for name, file in files.items():
        if (slot := find_named(name, device.slots)) is None:
            raise NotFound(
                f"The script declares no sample {quoted(name)}. Add the line `// @sample NAME`.",
                nearest=(each.name for each in device.slots),
            )
        steps.append(
            await load_sample(edit, slot.id, file) if file else point(slot.id, "file", None)
        )
    await edit.change(track, steps)


def _text_of(path: Path) -> str:
    if path.stat().st_size > MAX_SCRIPT_LENGTH:
        raise LimitExceeded(f"A script may be at most {MAX_SCRIPT_LENGTH // 1000} kB.")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidArgument(f"{quoted(path.name)} is not UTF-8 text. Save it as UTF-8.") from None
