"""The service's side of the MIDI helper: it starts it, gives it messages and hears its reports."""

import asyncio
import json
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from backline_mainstage.midi.endpoints import Buses, Endpoint
from backline_mainstage.msp2 import Frame, LostFrame, OtherSysex, Received
from backline_service.errors import Unavailable

HELPER = (sys.executable, "-P", "-m", "backline_mainstage.midi.helper")
START_S = 15.0
STOP_S = 1.5
# The helper answers an order within microseconds unless it is frozen.
SEND_S = 3.0
MAX_REPORT_BYTES = 2**20


@dataclass(frozen=True)
class Launch:
    command: Sequence[str]
    descriptors: Sequence[int] = ()


@dataclass
class SendResult:
    """What became of the MIDI messages of one send."""

    # For each message that may have left, whether the MIDI system took it.
    taken: list[bool] = field(default_factory=list)
    error: str | None = None
    timed_out: bool = False


class Bridge:
    """One run of the helper. Once lost, it stays lost."""

    def __init__(
        self,
        process: asyncio.subprocess.Process,
        on_heard: Callable[[Received], None],
        on_lost: Callable[[Unavailable], None],
    ) -> None:
        self._process = process
        self._on_heard, self._on_lost = on_heard, on_lost
        self._numbers = count()
        self._orders: dict[int, tuple[SendResult, asyncio.Future[None]]] = {}
        self._buses: asyncio.Future[Buses] = asyncio.Future()
        self.loss: Unavailable | None = None
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def start(
        cls,
        launch: Launch,
        on_heard: Callable[[Received], None],
        on_lost: Callable[[Unavailable], None],
    ) -> "Bridge":
        process = await asyncio.create_subprocess_exec(
            *launch.command,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            pass_fds=launch.descriptors,
            limit=MAX_REPORT_BYTES,
        )
        return cls(process, on_heard, on_lost)

    @property
    def running(self) -> bool:
        return not self._reader.done()

    async def buses(self) -> Buses:
        """The endpoints, once the helper has opened them."""
        await self._until(self._buses, START_S)
        if not self._buses.done():
            self._lose(Unavailable(f"The MIDI ports did not open within {START_S:g} s."))
        if self.loss:
            raise self.loss
        return self._buses.result()

    def post(self, message: bytes) -> None:
        """Send a message whose loss does no harm."""
        self._order([message], to_the_end=False)

    async def send(self, messages: Sequence[bytes], *, to_the_end: bool = False) -> SendResult:
        """Send each once, in order. A failure stops the rest, unless they must go `to_the_end`.

        They are one order, so nothing comes between them, not even the death of this process.
        """
        if self.loss:
            raise self.loss
        result, finished = SendResult(), asyncio.Future[None]()
        number = self._order(messages, to_the_end=to_the_end)
        self._orders[number] = result, finished
        await self._until(finished, SEND_S)
        if not finished.done() and self.running:
            # Left alive, it might wake and send this in the middle of the next song.
            result.timed_out = True
            self._lose(Unavailable("The MIDI helper froze and was stopped."))
            await self._kill()
        del self._orders[number]
        if not finished.done() and len(result.taken) < len(messages):
            result.taken.append(False)
            result.error = str(self.loss)
        return result

    async def stop(self, why: Unavailable) -> None:
        """Gently at first: a JACK server stalls on a client that was killed."""
        self._lose(why)
        assert self._process.stdin
        self._process.stdin.close()
        await asyncio.wait([self._reader], timeout=STOP_S)
        await self._kill()

    async def _kill(self) -> None:
        if self.running:
            with suppress(ProcessLookupError):
                self._process.kill()
            await asyncio.wait([self._reader], timeout=STOP_S)

    async def _until(self, future: asyncio.Future[Any], seconds: float) -> None:
        either = [future, self._reader]
        await asyncio.wait(either, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)

    def _order(self, messages: Sequence[bytes], *, to_the_end: bool) -> int:
        number, texts = next(self._numbers), [message.hex() for message in messages]
        order = {"number": number, "messages": texts, "to_the_end": to_the_end}
        assert self._process.stdin
        self._process.stdin.write(json.dumps(order).encode() + b"\n")
        return number

    async def _read(self) -> None:
        assert self._process.stdout
        try:
            # A helper that is killed can leave half a line.
            while (line := await self._process.stdout.readline()).endswith(b"\n"):
                self._take(json.loads(line))
        finally:
            self._lose(Unavailable("The MIDI helper has stopped."))
        await self._process.wait()

    def _take(self, report: list[Any]) -> None:
        match report:
            case ["attempted", number, error] if number in self._orders:
                result = self._orders[number][0]
                result.taken.append(error is None)
                result.error = result.error or error
            case ["finished", number] if number in self._orders:
                self._orders[number][1].set_result(None)
            case _ if self.loss:
                pass
            case ["frame", kind, fields]:
                self._on_heard(Frame(kind, tuple(fields)))
            case ["damage", reason]:
                self._on_heard(LostFrame(reason))
            case ["foreign", reason]:
                self._on_heard(OtherSysex(reason))
            case ["connected", system, sending, hearing]:
                self._buses.set_result(Buses(system, Endpoint(*sending), Endpoint(*hearing)))
            case ["lost", message, nearest]:
                self._lose(Unavailable(message, nearest=nearest))

    def _lose(self, why: Unavailable) -> None:
        if self.loss is None:
            self.loss = why
            self._on_lost(why)
