"""A stand-in for MainStage, on virtual MIDI ports or on a socket from the service.

On virtual ports it takes commands on standard input, and ends when that does: `click NAME`,
`reload`, `freeze`, `thaw`, and `send HEX` for raw bytes on the output bus.
"""

import argparse
import os
import select
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import mido

from backline_mainstage.concert.model import Concert
from backline_mainstage.concert.reading import read_concert
from backline_mainstage.controls import INPUT_BUS, OUTPUT_BUS
from backline_mainstage.midi.ports import Ports, SocketPorts
from backline_mainstage.profile.source import ProfileOptions, profile_source
from backline_mainstage.simulator import journal
from backline_mainstage.simulator.demo_concert import write_concert
from backline_mainstage.simulator.host import Host, Quirks
from backline_service.errors import InvalidArgument, RackError, Unavailable

POLL_S = 0.001


class Simulator:
    def __init__(self, host: Host, ports: Ports, journal_path: Path | None) -> None:
        self._host, self._ports, self._journal_path = host, ports, journal_path
        self._parser = mido.Parser()
        self._frozen = False
        self._unread = b""

    def run(self, *, with_commands: bool) -> None:
        watched = [*self._ports.readable, *([0] if with_commands else [])]
        self._host.launch()
        if with_commands:
            print("ready", flush=True)
        while True:
            pause = self._host.seconds_to_next() if self._ports.readable else POLL_S
            if 0 in select.select(watched, [], [], pause)[0] and not self._take_commands():
                return
            self._parser.feed(self._ports.receive())
            for message in self._parser:
                self._receive(message)
            if not self._frozen:
                self._host.run_due(time.monotonic())

    def _receive(self, message: mido.Message) -> None:
        if self._journal_path:
            try:
                journal.record(self._journal_path, bytes(message.bytes()))
            except OSError as error:
                print(f"The simulator's journal missed a message: {error}", file=sys.stderr)
        if not self._frozen:
            self._host.receive(message)

    def _take_commands(self) -> bool:
        data = os.read(0, 2**16)
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            try:
                self._obey(line.decode().strip())
                print("ok", flush=True)
            except (RackError, ValueError) as error:
                print(error, flush=True)
        return bool(data)

    def _obey(self, line: str) -> None:
        match line.split(" ", 1):
            case ["click", name]:
                self._host.click(name)
            case ["send", text]:
                self._ports.send(bytes.fromhex(text))
            case ["reload"]:
                self._host.reload()
            case ["freeze" | "thaw" as word]:
                self._frozen = word == "freeze"
            case _:
                raise InvalidArgument("The commands are click, send, reload, freeze and thaw.")


def _arguments() -> argparse.Namespace:
    # argparse, because typer would double the start-up time of a process that every rack starts.
    parser = argparse.ArgumentParser("python -m backline_mainstage.simulator", description=__doc__)
    add = parser.add_argument
    add("--midi-api", choices=("jack", "alsa", "coremidi"), default="jack")
    add("--socket", type=int, help=argparse.SUPPRESS)
    add("--client", default="MainStage simulator", help="the name before the ports' own")
    add("--input", default=INPUT_BUS)
    add("--output", default=OUTPUT_BUS)
    add("--concert", type=Path, help="a .concert to open instead of the demo")
    add("--profile", type=Path, help="a config.lua to run instead of Backline's")
    add("--journal", type=Path, help="a file to which received MIDI is appended")
    add("--experimental-actions", action="store_true")
    add("--experimental-parameter", action="store_true")
    add("--load-ms", type=float, default=0, help="how long a patch takes to load")
    add("--max-return-bytes", type=int, help="lose any longer result of a callback")
    add("--clock", action="store_true", help="put a clock byte inside every frame")
    add("--copies", type=int, default=1, choices=range(1, 5), help="copies of the profile")
    add("--silent-controls", action="store_true", help="report no screen control")
    return parser.parse_args()


def _concert(path: Path | None) -> Concert:
    if path:
        return read_concert(path)
    with tempfile.TemporaryDirectory() as folder:
        return read_concert(write_concert(Path(folder)))


def _ports(given: argparse.Namespace) -> Ports:
    if given.socket is not None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        return SocketPorts(given.socket)
    from backline_mainstage.midi.system_ports import SystemPorts

    ports = SystemPorts(given.midi_api, given.input, given.output, given.client)
    ports.publish()
    return ports


def main() -> None:
    given = _arguments()
    options = ProfileOptions(
        given.input,
        given.output,
        experimental_actions=given.experimental_actions,
        experimental_parameter=given.experimental_parameter,
    )
    quirks = Quirks(
        given.load_ms, given.max_return_bytes, given.clock, given.copies, given.silent_controls
    )
    try:
        source = given.profile.read_bytes() if given.profile else profile_source(options)
        concert, ports = _concert(given.concert), _ports(given)
    except (RackError, OSError) as error:
        sys.exit(f"The simulator cannot start. {error}")
    host = Host(concert, source, options, quirks, ports.send)
    with suppress(Unavailable, KeyboardInterrupt):
        Simulator(host, ports, given.journal).run(with_commands=given.socket is None)
        host.quit()
    ports.close()


if __name__ == "__main__":
    main()
