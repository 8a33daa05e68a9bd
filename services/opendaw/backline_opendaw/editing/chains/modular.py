"""The Modular effect's patch. The app shows it, but no version of the engine plays it yet."""

from backline_opendaw.devices.catalog import MODULAR, DeviceType
from backline_opendaw.devices.parameters import Value
from backline_opendaw.project.addresses import device_on
from backline_opendaw.project.edit import Edit, create, remove
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import Device, Track
from backline_opendaw.project.working_copy import PageStep
from backline_service.errors import Conflict, NotFound, quoted

_OUTPUTS = {"ModularAudioInput": "output", "ModularAudioOutput": None}
_INPUTS = {
    "ModularAudioInput": None,
    "ModularAudioOutput": "input",
    "ModuleMultiplier": "voltageInputX",
}
# A multiplier's second input is `Name.y`.
_SECOND_INPUT = "voltageInputY"


def add_module(edit: Edit, track: Track, into: str, kind: DeviceType, name: str) -> PageStep:
    host = device_on(track, into or MODULAR, edit.catalog)
    if not host.patch:
        raise Conflict(f"A module goes into a Modular, and {quoted(host.name)} is not one.")
    # Between the input and the output, where the app shows each apart from the others.
    place = sum(each.parent == host.id for each in track.nested)
    values: dict[str, Value] = {
        "attributes.label": name,
        "attributes.x": min(place - 64, 255),
        "attributes.y": 128 * (place - 1),
    }
    return create(kind.name, values, {"attributes.collection": f"{host.patch}/modules"})[1]


def wire(edit: Edit, track: Track, source: Device, to: str, *, connect: bool) -> list[PageStep]:
    is_second = to.casefold().endswith(".y") and not find_named(to, track.nested)
    target = device_on(track, to[:-2] if is_second else to, edit.catalog)
    host = next(
        (x for x in track.controls if x.patch and x.id == source.parent == target.parent), None
    )
    output = _OUTPUTS.get(source.type, "voltageOutput")
    socket = _SECOND_INPUT if is_second else _INPUTS.get(target.type, "voltageInput")
    has_socket = socket and (not is_second or target.type == "ModuleMultiplier")
    if not (host and output and has_socket) or source is target:
        raise Conflict(
            f"No wire can run from {quoted(source.name)} to {quoted(to)}. A wire joins one "
            "module's output to another's input, within one Modular."
        )
    present = [x for x in host.wires if x.ends == ((source.id, output), (target.id, socket))]
    if not connect and not present:
        raise NotFound(f"There is no wire from {quoted(source.name)} to {quoted(to)}.")
    if not connect or present:
        return [remove(track, each) for each in present if not connect]
    pointers = {
        "collection": f"{host.patch}/connections",
        "source": f"{source.id}/{output}",
        "target": f"{target.id}/{socket}",
    }
    return [create("ModuleConnection", {}, pointers)[1]]


def wires_of(track: Track, host: Device) -> list[str]:
    names = {each.id: each.name for each in track.nested}
    return sorted(
        " > ".join(names[module] + ".y" * (socket == _SECOND_INPUT) for module, socket in each.ends)
        for each in host.wires
    )
