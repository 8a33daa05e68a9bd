"""A keep-alive HTTP/1.1 transport for httpx, on asyncio and httptools.

A desk has one row for each control, so reading 64 strips takes over 256 requests. httpx's own
transport spends more CPU time on each than the desk takes to answer it.
"""

import asyncio
import ssl
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

import httptools
import httpx

CONNECT_S = 2
# Shorter than servers keep an idle connection, so that no write goes into one that is closing.
IDLE_S = 3
MAX_HEAD_BYTES = 2**16


@dataclass(frozen=True)
class _Connection:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    def close(self) -> None:
        self.writer.transport.abort()


class PooledTransport(httpx.AsyncBaseTransport):
    """For one origin. It never resends, and ConnectError always means that nothing was sent."""

    def __init__(self, origin: httpx.URL, tls: ssl.SSLContext | None) -> None:
        self._host, self._tls = origin.host, tls
        self._port = origin.port or (443 if tls else 80)
        self._idle: dict[_Connection, asyncio.TimerHandle] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        lines = [b"%s %s HTTP/1.1" % (request.method.encode(), request.url.raw_path)]
        lines += [b"%s: %s" % header for header in request.headers.raw]
        connection = self._reused() or await self._connect()
        connection.writer.write(b"\r\n".join([*lines, b"", request.content]))
        reply = _Reply(connection, self._keep)
        try:
            await reply.read_head()
        except BaseException:
            connection.close()
            raise
        return httpx.Response(reply.status, headers=reply.headers, stream=reply)

    async def aclose(self) -> None:
        for connection in list(self._idle):
            self._drop(connection)

    async def _connect(self) -> _Connection:
        try:
            async with asyncio.timeout(CONNECT_S):
                streams = await asyncio.open_connection(self._host, self._port, ssl=self._tls)
        except (OSError, UnicodeError) as error:
            raise httpx.ConnectError(str(error)) from error
        return _Connection(*streams)

    def _reused(self) -> _Connection | None:
        while self._idle:
            connection, expiry = self._idle.popitem()
            expiry.cancel()
            if not connection.reader.at_eof() and not connection.writer.is_closing():
                return connection
            connection.close()
        return None

    def _keep(self, connection: _Connection) -> None:
        loop = asyncio.get_running_loop()
        self._idle[connection] = loop.call_later(IDLE_S, self._drop, connection)

    def _drop(self, connection: _Connection) -> None:
        self._idle.pop(connection).cancel()
        connection.close()


class _Reply(httpx.AsyncByteStream):
    """One response. httptools calls the `on_` methods."""

    def __init__(self, connection: _Connection, keep: Callable[[_Connection], None]) -> None:
        self.status = 0
        self.headers: list[tuple[bytes, bytes]] = []
        self._connection, self._keep = connection, keep
        self._parser = httptools.HttpResponseParser(self)
        self._chunks: list[bytes] = []
        self._complete = self._reusable = False

    def on_header(self, name: bytes, value: bytes) -> None:
        self.headers.append((name.lower(), value))

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) >= 200:
            self.status = status

    def on_body(self, chunk: bytes) -> None:
        self._chunks.append(chunk)

    def on_message_complete(self) -> None:
        self._complete = bool(self.status)
        self._reusable = self._complete and self._parser.should_keep_alive()

    async def read_head(self) -> None:
        size = 0
        while not self.status:
            if size > MAX_HEAD_BYTES:
                raise httpx.RemoteProtocolError("its headers did not end")
            size += await self._feed()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while self._chunks or not self._complete:
            if not self._chunks:
                await self._feed()
            chunks, self._chunks = self._chunks, []
            yield b"".join(chunks)

    async def aclose(self) -> None:
        if self._reusable:
            self._keep(self._connection)
        else:
            self._connection.close()
        del self._parser  # It refers back to this object, which would wait for the collector.

    async def _feed(self) -> int:
        try:
            received = await self._connection.reader.read(2**16)
            self._parser.feed_data(received)
        except OSError as error:
            raise httpx.ReadError("the connection was lost") from error
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            raise httpx.RemoteProtocolError("it is not HTTP") from error
        if not received:
            framed = {b"content-length", b"transfer-encoding"} & dict(self.headers).keys()
            if framed or not self.status:
                raise httpx.ReadError("the connection closed early")
            self._complete = True
        return len(received)
