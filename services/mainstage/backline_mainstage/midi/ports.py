"""A two-way MIDI connection, and the one that needs no MIDI system."""

import socket
from typing import Protocol

from backline_mainstage.midi.endpoints import Buses, Endpoint
from backline_service.errors import Unavailable

SIMULATED = Buses("simulator", Endpoint("simulator input"), Endpoint("simulator output"))


class Ports(Protocol):
    """Every failure is an `Unavailable`."""

    # What `select` can wait on for input. With nothing here, input must be polled.
    readable: list[int]

    def send(self, message: bytes) -> None: ...

    def receive(self) -> bytes:
        """What has arrived, without waiting."""

    def identify(self) -> Buses:
        """The endpoints that the bus names lead to now."""

    def probe(self) -> None:
        """A slower check on the MIDI system, for when a request has gone unanswered."""

    def close(self) -> None: ...


class SocketPorts:
    """Plain MIDI bytes on an inherited socket, between the helper and the simulator."""

    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self.readable = [descriptor]

    def send(self, message: bytes) -> None:
        try:
            self._socket.sendall(message)
        except OSError:
            raise _ended() from None

    def receive(self) -> bytes:
        try:
            data = self._socket.recv(2**16, socket.MSG_DONTWAIT)
        except BlockingIOError:
            return b""
        except OSError:
            raise _ended() from None
        if not data:
            raise _ended()
        return data

    def identify(self) -> Buses:
        return SIMULATED

    def probe(self) -> None:
        """A closed socket shows by itself."""

    def close(self) -> None:
        self._socket.close()


def _ended() -> Unavailable:
    return Unavailable("The simulator has stopped. If it was not killed, the rack's log says why.")
