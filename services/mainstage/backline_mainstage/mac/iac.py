"""Finds the two IAC buses and the names under which MainStage looks for their profile."""

import sys
from typing import NamedTuple

from backline_mainstage.midi.coremidi import IAC_DRIVER, Description
from backline_service.errors import Unavailable, quoted


class Device(NamedTuple):
    manufacturer: str
    model: str
    name: str
    # The buses' short names. A profile that is given a longer one hears and sends nothing.
    input_bus: str
    output_bus: str
    unique_ids: tuple[int | None, ...] = ()


def bus_instructions(input_bus: str, output_bus: str) -> str:
    return f"""\
MainStage loads a profile only for a driver's ports, so Backline needs two IAC buses: one to send
on and one to listen on. It never creates them, because adding a bus can renumber other MIDI ports.
  1. In Audio MIDI Setup choose Window > Show MIDI Studio, and open IAC Driver.
  2. Tick "Device is online".
  3. Add two ports, named "{input_bus}" and "{output_bus}". Use them for nothing else.
  4. Check that your other MIDI assignments still work."""


def find_device(input_bus: str, output_bus: str) -> Device:
    if sys.platform == "darwin":
        from backline_mainstage.midi.system_ports import SystemPorts

        ports = SystemPorts("coremidi", input_bus, output_bus, "Backline installer")
        try:
            return device_of(ports.describe("Destination"), ports.describe("Source"))
        finally:
            ports.close()
    raise Unavailable(
        "Only a Mac has IAC buses. To write a profile here, give --manufacturer and --model as "
        "that Mac's Audio MIDI Setup shows them."
    )


def device_of(sending: Description, hearing: Description) -> Device:
    for bus in (sending, hearing):
        if bus.endpoint.driver != IAC_DRIVER:
            raise Unavailable(f"{quoted(bus.endpoint.name)} is not an IAC bus.")
    first, second = sending.endpoint, hearing.endpoint
    if first.device_id != second.device_id or first.entity_id == second.entity_id:
        raise Unavailable("The input and the output must be two buses of one IAC device.")
    names = sending.manufacturer, sending.model, sending.device, sending.bus, hearing.bus
    return Device(*names, unique_ids=(first.unique_id, second.unique_id))
