"""OSC over UDP. Nothing is acknowledged, so reads are repeated until they are answered."""

import asyncio
import socket
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.osc_message_builder import OscMessageBuilder

from backline_service.errors import Unavailable

ANSWER_S = 3
FIRST_REPEAT_S = 0.06
LONGEST_REPEAT_S = 0.25

Raw = float | str
# The arguments of each address's reply.
Replies = dict[str, list[Any]]

_ASCII = bytes(range(128)) + b"?" * 128


class Link:
    """A desk's UDP address. Errors name its `model`, and the `page` that shows its IP address."""

    def __init__(
        self, host: str, port: int, address: str, model: str = "a desk", page: str = "network"
    ) -> None:
        self.address, self.model, self._page = address, model, page
        self.last_heard = -float("inf")
        self._host, self._port = host, port
        self._peer: Any = None

    async def open(self) -> "Line":
        """Replies carry no request id. A port for each exchange keeps a late one from another."""
        try:
            if self._peer is None:
                finding = asyncio.get_running_loop().getaddrinfo(
                    self._host, self._port, family=socket.AF_INET, type=socket.SOCK_DGRAM
                )
                *_, self._peer = (await asyncio.wait_for(finding, ANSWER_S))[0]
            return Line(self, self._peer)
        except (OSError, UnicodeError) as error:
            raise self.lost(getattr(error, "strerror", None) or "its name was not found") from None

    def lost(self, reason: str) -> Unavailable:
        """The next exchange looks the host up again, in case it has moved."""
        self._peer, self.last_heard = None, -float("inf")
        return Unavailable(
            f"Cannot reach the desk at {self.address}: {reason}. Check that it is on, and that "
            f"OPENMIXER_CONSOLE has the IP address from its {self._page} page."
        )


class Line:
    """One UDP socket to the desk."""

    def __init__(self, link: Link, peer: Any) -> None:
        self.link = link
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        try:
            self._socket.connect(peer)
        except OSError:
            self.close()
            raise

    def close(self) -> None:
        self._socket.close()

    def send(self, address: str, *arguments: Raw) -> None:
        builder = OscMessageBuilder(address)
        for argument in arguments:
            builder.add_arg(argument)
        try:
            self._socket.send(builder.build().dgram)
        except OSError as error:
            raise self.link.lost(str(error.strerror)) from None

    async def read(self, addresses: Iterable[str]) -> Replies:
        return await self.ask({address: (address,) for address in addresses})

    async def ask(self, questions: Mapping[str, tuple[str, ...]]) -> Replies:
        """`questions` gives, for each reply's address, the message that asks for it."""
        replies: Replies = {}
        give_up, patience = time.monotonic() + ANSWER_S, FIRST_REPEAT_S
        while missing := [address for address in questions if address not in replies]:
            if time.monotonic() > give_up:
                raise self.link.lost(f"it did not answer {missing[0]} within {ANSWER_S} s")
            for address in missing:
                self.send(*questions[address])
            with suppress(TimeoutError):
                async with asyncio.timeout(patience):
                    while len(replies) < len(questions):
                        reply = await self._receive()
                        if reply and reply.address in questions and reply.params:
                            replies[reply.address] = reply.params
                            self.link.last_heard = time.monotonic()
            patience = min(patience * 1.3, LONGEST_REPEAT_S)
        return replies

    def discard_waiting(self) -> None:
        with suppress(OSError):
            while True:
                self._socket.recv(1)

    async def _receive(self) -> OscMessage | None:
        try:
            packet = await asyncio.get_running_loop().sock_recv(self._socket, 4096)
        except OSError as error:
            raise self.link.lost(str(error.strerror)) from None
        with suppress(ParseError, UnicodeDecodeError):
            try:
                return OscMessage(packet)
            except UnicodeDecodeError:
                # One name that is not UTF-8 must not make the whole desk unreadable.
                return OscMessage(packet.translate(_ASCII))
        return None
