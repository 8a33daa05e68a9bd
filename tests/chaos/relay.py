"""A link that can be cut: it listens on a loopback port and carries bytes to one address."""

import asyncio
from contextlib import contextmanager, suppress

from anyio.from_thread import start_blocking_portal


class Relay:
    """`target` is `HOST:PORT` or `unix:PATH`. Its methods may be called from any thread."""

    def __init__(self, portal, target):
        self._portal, self._target = portal, target
        self._refusing = False
        self._requests, self._answers = asyncio.Event(), asyncio.Event()
        self._ends = set()
        self.mend()
        self._server = portal.call(asyncio.start_server, self._join, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def cut(self):
        """Reset every connection, with whatever it holds, and each new one."""
        self._refusing = True
        self._portal.call(self._reset)

    def stall(self):
        """Hold the bytes of both directions, and deliver them when mended."""
        self._portal.call(self._requests.clear)
        self.deafen()

    def deafen(self):
        """Let requests through and hold their answers, which is what tempts a layer to retry."""
        self._portal.call(self._answers.clear)

    def mend(self):
        self._refusing = False
        self._portal.call(self._requests.set)
        self._portal.call(self._answers.set)

    def close(self):
        self._portal.call(self._server.close)
        self.cut()
        self.mend()

    def _reset(self):
        for end in self._ends:
            end.transport.abort()

    async def _join(self, reader, writer):
        ends = {writer}
        try:
            with suppress(OSError):
                if self._refusing:
                    return
                far_reader, far_writer = await self._dial()
                ends.add(far_writer)
                self._ends |= ends
                await asyncio.gather(
                    _carry(reader, far_writer, self._requests),
                    _carry(far_reader, writer, self._answers),
                )
        finally:
            self._ends -= ends
            for end in ends:
                end.transport.abort()

    def _dial(self):
        if self._target.startswith("unix:"):
            return asyncio.open_unix_connection(self._target.removeprefix("unix:"))
        return asyncio.open_connection(*self._target.split(":"))


async def _carry(reader, writer, flowing):
    with suppress(OSError):
        while data := await reader.read(2**16):
            await flowing.wait()
            if writer.is_closing():
                break
            writer.write(data)
            await writer.drain()
    writer.close()


@contextmanager
def relays():
    """Yields a function that makes one."""
    made = []
    with start_blocking_portal() as portal:

        def make(target):
            made.append(Relay(portal, target))
            return made[-1]

        try:
            yield make
        finally:
            for relay in made:
                relay.close()
