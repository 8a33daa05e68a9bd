"""The child process that holds the MIDI ports. The service can always kill it.

Usage: helper socket DESCRIPTOR, or helper API INPUT_BUS OUTPUT_BUS

It reads orders and writes reports as JSON, one to a line, and ends when its input does.
"""

import json
import math
import os
import select
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn, TextIO

from backline_mainstage.midi.endpoints import Buses
from backline_mainstage.midi.ports import Ports, SocketPorts
from backline_mainstage.msp2 import PREFIX, Frame, FrameParser, LostFrame, OtherSysex
from backline_service.errors import Unavailable

BUSY_POLL_S = 0.001
IDLE_POLL_S = 0.02
BUSY_FOR_S = 1.0
# Sends to a vanished port or a dead server still succeed, so both are looked for.
WATCH_S = 0.25
PROBE_AFTER_S = 0.5
REPORT_NAMES = {Frame: "frame", LostFrame: "damage", OtherSysex: "foreign"}


class Helper:
    def __init__(self, reports: TextIO) -> None:
        self._reports = reports
        self._parser = FrameParser()
        self._unread = b""
        self._probe_at = math.inf

    def run(self, ports: Ports, connect: Callable[[], None]) -> None:
        buses = ports.identify()
        connect()
        self.report("connected", *buses)
        watched_at = busy_at = -math.inf
        while True:
            self._reports.flush()
            is_busy = time.monotonic() - busy_at < BUSY_FOR_S
            pause = None if ports.readable else BUSY_POLL_S if is_busy else IDLE_POLL_S
            has_orders = 0 in select.select([0, *ports.readable], [], [], pause)[0]
            if has_orders or time.monotonic() - watched_at > WATCH_S:
                _check_unchanged(buses, ports.identify())
                watched_at = time.monotonic()
            if has_orders and not self._obey(ports):
                return
            data = ports.receive()
            for heard in self._parser.feed(data):
                self.report(REPORT_NAMES[type(heard)], *heard)
            if has_orders or data:
                busy_at = time.monotonic()
            if data:
                self._probe_at = math.inf
            elif time.monotonic() > self._probe_at:
                self._probe_at = math.inf
                ports.probe()

    def report(self, *parts: Any) -> None:
        self._reports.write(json.dumps(parts) + "\n")

    def _obey(self, ports: Ports) -> bool:
        data = os.read(0, 2**16)
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            self._transmit(ports, **json.loads(line))
        return bool(data)

    def _transmit(self, ports: Ports, number: int, messages: list[str], to_the_end: bool) -> None:
        for message in map(bytes.fromhex, messages):
            if message.startswith(PREFIX):
                self._probe_at = min(self._probe_at, time.monotonic() + PROBE_AFTER_S)
            try:
                ports.send(message)
                error = None
            except Unavailable as failure:
                error = failure.message
            # A release must follow its press even if the service has died in between.
            with suppress(BrokenPipeError):
                self.report("attempted", number, error)
                self._reports.flush()
            if error and not to_the_end:
                break
        self.report("finished", number)


def _check_unchanged(opened: Buses, present: Buses) -> None:
    if present != opened:
        raise Unavailable(f"The MIDI buses are now {present.input} and {present.output}.")


def open_ports(api: str, *where: str) -> tuple[Ports, Callable[[], None]]:
    if api == "socket":
        return SocketPorts(int(where[0])), lambda: None
    try:
        from backline_mainstage.midi.system_ports import SystemPorts
    except ImportError as error:
        fix = "`pip install python-rtmidi` builds it, and Python 3.11 and 3.12 have a wheel."
        raise Unavailable(f"python-rtmidi cannot be loaded: {error}. {fix}") from None
    ports = SystemPorts(api, *where)
    return ports, ports.connect


def main(opening: Callable[..., tuple[Ports, Callable[[], None]]] = open_ports) -> NoReturn:
    # Ctrl-C reaches the whole group, and the service may still have a write to finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # MIDI libraries print to standard output.
    reports = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    helper, ports = Helper(reports), None
    with suppress(BrokenPipeError):
        try:
            ports, connect = opening(*sys.argv[1:])
            helper.run(ports, connect)
        except Unavailable as failure:
            helper.report("lost", failure.message, failure.nearest)
            reports.flush()
    if ports:
        ports.close()
    os._exit(0)


if __name__ == "__main__":
    main()
