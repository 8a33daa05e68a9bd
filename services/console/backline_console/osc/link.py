"""OSC over UDP. Nothing is acknowledged, so reads are repeated until they are answered."""

import asyncio
import itertools
import socket
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.osc_message_builder import OscMessageBuilder

from backline_service.errors import Unavailable

ANSWER_S = 3
FIRST_REPEAT_S = 0.06
LONGEST_REPEAT_S = 0.25
# A desk drops what does not fit in its receive buffer.
BATCH = 48
# A question that is passed over this often, by a desk that answers what follows it, has no answer.
MAX_TRIES = 8
_FENCE = "/info"
_FEW = 8
_LINGER_S = 0.004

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

    async def wait_for(self, address: str) -> list[Any]:
        """The answer to a message that must not be repeated."""
        while not ((reply := await self._receive()) and reply.address == address and reply.params):
            pass
        return reply.params

    async def read_known(self, addresses: Iterable[str]) -> dict[str, Any]:
        """The value of each address that this desk has. Models and firmwares differ."""
        questions = {address: (address,) for address in addresses}
        return await self._gather(questions, lambda reply: reply.address)

    async def read_lines(self, nodes: Iterable[str]) -> dict[str, Any]:
        """The scene file's line for each node that this desk has."""
        questions = {node: ("/node", node[1:]) for node in nodes}
        return await self._gather(questions, lambda reply: str(reply.params[0]).partition(" ")[0])

    async def _gather(
        self, questions: Mapping[str, tuple[str, ...]], key_of: Callable[[OscMessage], str]
    ) -> dict[str, Any]:
        """Each batch ends with a question that every desk answers, which shows a loss at once."""
        replies: dict[str, Any] = {}
        tries, loop = dict.fromkeys(questions, 0), asyncio.get_running_loop()
        heard, patience, fenced = time.monotonic(), FIRST_REPEAT_S, len(questions) > _FEW
        while batch := list(itertools.islice(tries, BATCH)):
            if time.monotonic() > heard + ANSWER_S:
                raise self.link.lost(f"it did not answer {batch[0]} within {ANSWER_S} s")
            for key in batch:
                self.send(*questions[key])
            if fenced:
                self.send(_FENCE)
            unanswered, passed_over = len(tries), False
            with suppress(TimeoutError):
                async with asyncio.timeout(patience) as waiting:
                    while tries:
                        if not (reply := await self._receive()) or not reply.params:
                            continue
                        heard = self.link.last_heard = time.monotonic()
                        if reply.address == _FENCE:
                            passed_over = True
                            if len(tries) < unanswered:
                                break
                            # With nothing before it, this may be the end of an earlier batch.
                            waiting.reschedule(loop.time() + _LINGER_S * (1 + tries[batch[0]]))
                        elif (key := key_of(reply)) in tries:
                            replies[key] = reply.params[0]
                            del tries[key]
            if not passed_over:
                patience, fenced = min(patience * 1.3, LONGEST_REPEAT_S), True
                continue
            patience = max(FIRST_REPEAT_S, patience * 0.9)
            for key in filter(tries.__contains__, batch):
                tries[key] += 1
                if tries[key] == MAX_TRIES:
                    del tries[key]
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
