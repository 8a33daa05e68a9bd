"""Parameters by address: `Track/param` on the instrument, `Track/Device.param` on anything."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from backline_opendaw.devices.catalog import STRIP, loose
from backline_opendaw.devices.parameters import Parameter, Value
from backline_opendaw.editing.chains.expression import (
    CONTROLLERS,
    expression_of,
    prepare_controllers,
)
from backline_opendaw.project.addresses import find_device, find_pad, splits
from backline_opendaw.project.edit import Edit, set_values
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import Device, Track
from backline_service.errors import InvalidArgument, NotFound, quoted

MAX_ADDRESS_LENGTH = 400


@dataclass(frozen=True)
class Control:
    track: Track
    device: Device
    parameter: Parameter

    @property
    def address(self) -> str:
        if (
            self.device is self.track.instrument
            or self.device.type == STRIP
            or self.device is expression_of(self.track)
        ):
            return f"{self.track.name}/{self.parameter.name}"
        return f"{self.track.address(self.device)}.{self.parameter.name}"

    @property
    def value(self) -> Value:
        return self.parameter.shown(self.device.values[self.parameter.path])


async def set_params(edit: Edit, wanted: Mapping[str, Value]) -> list[str]:
    """Gives the addresses that were set, which can be more than were asked for."""
    await prepare_controllers(edit, wanted)
    switches: list[Control] = []
    by_device: dict[str, dict[str, Value]] = {}
    tracks = set()
    for address, value in wanted.items():
        control = control_at(edit, address)
        values = by_device.setdefault(control.device.id, {})
        if control.parameter.path in values:
            raise InvalidArgument(f"{quoted(control.address)} is given twice.")
        try:
            values[control.parameter.path] = control.parameter.stored(value)
        except InvalidArgument as error:
            where = quoted(control.track.address(control.device))
            raise InvalidArgument(f"On {where}, {error.message}", nearest=error.nearest) from None
        tracks.add(control.track.id)
        implied = edit.type_of(control.device).switches([control.parameter.name])
        switches += [replace(control, parameter=switch) for switch in implied]
    for switch in switches:
        by_device[switch.device.id].setdefault(switch.parameter.path, True)
    await edit.apply([set_values(device, values) for device, values in by_device.items()], *tracks)
    return [*wanted, *(switch.address for switch in switches)]


def get_params(edit: Edit, addresses: Sequence[str]) -> dict[str, Value]:
    return {each.address: each.value for address in addresses for each in _selected(edit, address)}


def _selected(edit: Edit, address: str) -> list[Control]:
    with suppress(NotFound):
        return [control_at(edit, address)]
    if track := find_named(address, edit.song.tracks):
        return list(_controls(edit, track, track.devices))
    for track, rest in splits(edit.song, address):
        if device := _holder(edit, track, rest):
            return list(_controls(edit, track, [device]))
    return [control_at(edit, address)]


def control_at(edit: Edit, address: str) -> Control:
    if len(address) > MAX_ADDRESS_LENGTH:
        raise InvalidArgument(f"The address {quoted(address)} is too long to name anything.")
    known = [track.name for track in edit.song.tracks]
    for track, rest in splits(edit.song, address):
        readings = [
            (device, rest[dot + 1 :])
            for dot, character in enumerate(rest)
            if character == "." and (device := _holder(edit, track, rest[:dot]))
        ]
        meant = [device for device, _ in readings] or [*track.devices, track.strip]
        # The instrument comes first, so that no effect's name can hide `lfo.rate`.
        own = [(device, rest) for device in (track.instrument, track.strip) if device]
        fader = [(track.strip, "db")] if rest.strip().casefold() == "volume" else []
        controller, player = CONTROLLERS.get(loose(rest)), expression_of(track)
        played = [(player, controller)] if player and controller else []
        for device, name in [*own, *readings, *fader, *played]:
            if parameter := edit.type_of(device).find_parameter(name):
                return Control(track, device, parameter)
        if controller:
            raise NotFound(f"{quoted(track.name)} has no {controller} yet. Set or automate it.")
        known = [control.address for control in _controls(edit, track, meant)]
    raise NotFound.among("parameter", address, known)


def _holder(edit: Edit, track: Track, name: str) -> Device | None:
    return (
        find_device(track, name, edit.catalog)
        or find_pad(track, name)
        or find_named(name, track.sends)
    )


def _controls(edit: Edit, track: Track, devices: Sequence[Device]) -> Iterator[Control]:
    for device in devices:
        for parameter in edit.type_of(device).parameters:
            yield Control(track, device, parameter)
