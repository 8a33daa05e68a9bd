"""Where MainStage looks for device profiles, and putting ours there."""

import json
import re
from contextlib import suppress
from pathlib import Path

from backline_mainstage.mac.iac import Device
from backline_mainstage.mac.own_files import Author, author_of, content_of, remove_own, write_own
from backline_mainstage.profile.source import ProfileOptions, profile_source
from backline_service.errors import Conflict, InvalidArgument, quoted

DEFAULT_ROOT = Path("~/Music/Audio Music Apps/MIDI Device Profiles")
_OTHER_ROOTS = (
    Path("~/Music/Audio Music Apps/MainStage Devices"),
    Path("/Library/Audio/MIDI Device Profiles"),
    Path("/Library/Application Support/Logic/MIDI Device Profiles"),
)
_BUS_IDS = b"-- Bus IDs when installed: "


def install_profile(
    root: Path, device: Device, *, experimental_actions: bool, experimental_parameter: bool
) -> Path:
    path = _profile_path(root, device.manufacturer, device.model)
    for other in profiles_for(root, device):
        is_ours_to_replace = path.exists() and other.samefile(path)
        if author_of(other) is Author.OTHER and speaks_msp2(other):
            raise Conflict(
                f"{other} is another program's profile, and was left alone. It speaks the same "
                "protocol, so you can keep it: `backline mainstage doctor` tries it."
            )
        if not is_ours_to_replace:
            raise Conflict(
                f"{other} is already a profile for this device, and MainStage loads only one. "
                "It was left alone. Move it away to go on."
            )
    options = ProfileOptions(
        device.input_bus,
        device.output_bus,
        device.manufacturer,
        device.model,
        experimental_actions,
        experimental_parameter,
    )
    write_own(path, profile_source(options) + _BUS_IDS + f"{_ids_text(device)}\n".encode())
    return path


def stamped_profiles(root: Path) -> list[Path]:
    """The profiles that Backline wrote, edited since or not."""
    found = (path for each in _roots(root) for path in sorted(each.glob("*/*.device/config.lua")))
    return [path for path in found if author_of(path) is not Author.OTHER]


def remove_profile(path: Path) -> None:
    remove_own(path)
    with suppress(OSError):  # Anything else in them keeps the folders.
        path.parent.rmdir()
        path.parent.parent.rmdir()


def profiles_for(root: Path, device: Device) -> list[Path]:
    """Every profile that MainStage could match with the device."""
    names = dict.fromkeys(filter(None, (device.name, device.model)))
    paths = (_profile_path(at, device.manufacturer, name) for at in _roots(root) for name in names)
    return [path for path in dict.fromkeys(paths) if path.exists()]


def speaks_msp2(path: Path) -> bool:
    return b"MSP2" in content_of(path)


def buses_were_replaced(path: Path, device: Device) -> bool:
    noted = re.search(re.escape(_BUS_IDS) + rb"(\[.+\])\n", content_of(path))
    return noted is not None and noted[1] != _ids_text(device).encode()


def _ids_text(device: Device) -> str:
    return json.dumps(device.unique_ids)


def _roots(root: Path) -> list[Path]:
    folders = (each.expanduser().absolute() for each in (root, DEFAULT_ROOT, *_OTHER_ROOTS))
    return list(dict.fromkeys(folders))


def _profile_path(root: Path, manufacturer: str, model: str) -> Path:
    folder = root.expanduser().absolute() / _folder_name(manufacturer)
    return folder / f"{_folder_name(model)}.device" / "config.lua"


def _folder_name(name: str) -> str:
    """MainStage cuts trailing dots and spaces: `Apple Inc.` is looked for as `Apple Inc`."""
    trimmed = name.rstrip(". ")
    if not trimmed or "/" in trimmed:
        raise InvalidArgument(f"{quoted(name)} cannot name a profile's folder.")
    return trimmed
