"""The system's MIDI ports. rtmidi can freeze or crash, so the service itself never loads this."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import rtmidi

from backline_mainstage.midi.coremidi import CoreMidi, Description, Direction
from backline_mainstage.midi.endpoints import Buses, Endpoint, find_bus
from backline_service.errors import Unavailable

APIS = {
    "coremidi": rtmidi.API_MACOSX_CORE,
    "alsa": rtmidi.API_LINUX_ALSA,
    "jack": rtmidi.API_UNIX_JACK,
}
# rtmidi drops whatever overflows its queue, so the queue must hold several whole snapshots.
QUEUED_MESSAGES = 16_384


class SystemPorts:
    def __init__(self, api: str, input_bus: str, output_bus: str, client: str = "Backline") -> None:
        if APIS[api] not in rtmidi.get_compiled_api():
            raise Unavailable(f"This machine has no {api}. Set BACKLINE_MAINSTAGE_MIDI_API.")
        self.readable: list[int] = []
        self._api, self._input_bus, self._output_bus = api, input_bus, output_bus
        self._server_is_gone = False
        self._core_midi = CoreMidi() if api == "coremidi" else None
        try:
            self._out = rtmidi.MidiOut(APIS[api], f"{client} out")
            self._in = rtmidi.MidiIn(APIS[api], f"{client} in", QUEUED_MESSAGES)
        except rtmidi.RtMidiError as error:
            raise Unavailable(
                f"The MIDI system ({api}) cannot be opened: {_cause(error)} Run this "
                "service on the Mac that runs MainStage, or start the rack with --simulate."
            ) from None
        self._in.ignore_types(sysex=False)

    def connect(self) -> None:
        """Join the two buses, as the service does."""
        with self._using_server():
            self._out.open_port(self._find("Destination")[0])
            self._in.open_port(self._find("Source")[0])

    def publish(self) -> None:
        """Offer the two buses as virtual ports, as the simulator does."""
        with self._using_server():
            self._in.open_virtual_port(self._input_bus)
            self._out.open_virtual_port(self._output_bus)

    def send(self, message: bytes) -> None:
        with self._using_server():
            self._out.send_message(message)

    def receive(self) -> bytes:
        # Polled, because a Python callback deadlocks with a long send.
        return b"".join(bytes(message) for message, _ in iter(self._in.get_message, None))

    def identify(self) -> Buses:
        system = self._api
        if system == "jack":
            system += f" ({os.environ.get('JACK_DEFAULT_SERVER', 'default')})"
        if self._core_midi:
            self._core_midi.catch_up()
        return Buses(
            system, self.describe("Destination").endpoint, self.describe("Source").endpoint
        )

    def probe(self) -> None:
        """A dead JACK server's clients still list its ports. Only a new client finds out."""
        if self._api == "jack":
            with self._using_server():
                rtmidi.MidiOut(APIS[self._api], "Backline probe").delete()

    def describe(self, direction: Direction) -> Description:
        index, name = self._find(direction)
        if self._core_midi:
            return self._core_midi.describe(direction, index, name)
        return Description(Endpoint(name), bus="", manufacturer="", model="", device="")

    def close(self) -> None:
        """Closing a port of a dead server crashes, so a caller then leaves by `os._exit`."""
        if not self._server_is_gone:
            for ports in (self._in, self._out):
                ports.close_port()
                ports.delete()

    def _find(self, direction: Direction) -> tuple[int, str]:
        with self._using_server():
            if direction == "Destination":
                return find_bus(self._input_bus, self._out.get_ports())
            return find_bus(self._output_bus, self._in.get_ports())

    @contextmanager
    def _using_server(self) -> Iterator[None]:
        try:
            yield
        except rtmidi.RtMidiError as error:
            self._server_is_gone = True
            raise Unavailable(f"The MIDI system ({self._api}) failed: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    """rtmidi starts a message with the name of a C++ method."""
    return re.sub(r"^\w+::\w+: ", "", str(error)).rstrip(".?") + "."
