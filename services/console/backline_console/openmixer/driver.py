"""OpenMixer's REST rows and watch streams, on pooled connections."""

import asyncio
import json
import os
import re
import ssl
from base64 import b64encode
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from functools import lru_cache

import httpx
from pydantic_core import from_json

from backline_console.desk import Answer, BadAnswer, JsonObject, Method
from backline_console.openmixer.transport import PooledTransport
from backline_service.errors import LimitExceeded, Outcome, Timeout, Unavailable

ANSWER_S = 4
MAX_BODY_BYTES = 4 * 2**20
# The practice desk sends it, so that results say `simulated` even when it runs on its own.
SIMULATED_HEADER = "backline-simulated"

_ESCAPE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(?P<half>\\ud[89a-f]..)", re.IGNORECASE)


class OpenMixer:
    def __init__(
        self,
        url: httpx.URL,
        *,
        headers: Mapping[str, str] | None = None,
        tls: ssl.SSLContext | None = None,
        simulated: bool = False,
    ) -> None:
        prefix = url.raw_path.decode().rstrip("/").removesuffix("/api")
        origin = str(url.copy_with(userinfo=b"", raw_path=b"/", fragment=None)).rstrip("/")
        self.address = origin + prefix
        self.simulated = simulated
        self._headers = httpx.Headers({"accept": "application/json"})
        self._headers.update(headers)
        if url.userinfo:
            secret = b64encode(f"{url.username}:{url.password}".encode()).decode()
            self._headers["authorization"] = f"Basic {secret}"
        # With no httpx client above it: cookies and redirects would double the cost of a read.
        self._transport = PooledTransport(url, tls)

    async def request(self, method: Method, path: str, delta: JsonObject | None = None) -> Answer:
        return await self._ask(self._built(method, f"/api{path}", delta))

    async def liveness(self) -> Answer:
        return await self._ask(self._built("GET", "/health"))

    @asynccontextmanager
    async def watch_meters(self) -> AsyncIterator[AsyncIterator[JsonObject]]:
        request = self._built("GET", "/api/meters?watch=1")
        request.headers["accept"] = "text/event-stream"
        async with self._sent(request) as response:
            if not response.is_success:
                raise BadAnswer(f"The desk answered a meter watch with {response.status_code}.")
            async with aclosing(_events(response)) as events:
                yield events

    async def close(self) -> None:
        await self._transport.aclose()

    def _built(self, method: Method, target: str, delta: JsonObject | None = None) -> httpx.Request:
        url = _url(self.address + target)
        if delta is None:
            return httpx.Request(method, url, headers=self._headers)
        request = httpx.Request(method, url, headers=self._headers, content=json.dumps(delta))
        request.headers["content-type"] = "application/json"
        return request

    async def _ask(self, request: httpx.Request) -> Answer:
        content = bytearray()
        try:
            async with asyncio.timeout(ANSWER_S), self._sent(request) as response:
                async for chunk in response.aiter_bytes():
                    content += chunk
                    _check_size(len(content))
        except TimeoutError:
            raise Timeout(
                f"The desk at {self.address} did not finish its answer within {ANSWER_S} s."
            ) from None
        text = _text(content)
        return Answer(response.status_code, response.headers.get("allow"), text, _parsed(text))

    @asynccontextmanager
    async def _sent(self, request: httpx.Request) -> AsyncIterator[httpx.Response]:
        try:
            async with aclosing(await self._transport.handle_async_request(request)) as response:
                self.simulated = SIMULATED_HEADER in response.headers
                yield response
        except httpx.ConnectError as error:
            raise Unavailable(
                f"Cannot reach the desk at {self.address}: {_advice(error.__cause__)}"
            ) from None
        except httpx.HTTPError as error:
            raise BadAnswer(
                f"The desk at {self.address} gave no whole answer: {error}. Check the desk, its "
                "network and OPENMIXER_CONSOLE."
            ) from None


# Parsing a URL is a quarter of a request's time, and the same rows are asked for again and again.
_url = lru_cache(maxsize=4096)(httpx.URL)


async def _events(response: httpx.Response) -> AsyncGenerator[JsonObject]:
    """httpx's own line reader would buffer a line without end."""
    line, data = bytearray(), bytearray()
    async for chunk in response.aiter_bytes():
        *line_ends, rest = chunk.split(b"\n")
        for end in line_ends:
            line += end
            if line.startswith(b"data:"):
                data += line[5:] + b"\n"
            elif not line.strip():
                if event := _parsed(_text(data)):
                    yield event
                data.clear()
            line.clear()
        line += rest
        _check_size(len(line) + len(data))


def _text(content: bytearray) -> str:
    """JavaScript writes a name that was cut inside an emoji with half a character in it."""
    text = content.decode("utf-8-sig", errors="replace")
    return _ESCAPE.sub(lambda escape: "\ufffd" if escape["half"] else escape[0], text)


def _parsed(text: str) -> JsonObject | None:
    try:
        body = from_json(text)
    except ValueError:
        return None
    return body if isinstance(body, dict) else None


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        message = f"The desk's answer passed the limit of {MAX_BODY_BYTES // 2**20} MiB."
        raise LimitExceeded(message, outcome=Outcome.UNKNOWN)


def _advice(cause: BaseException | None) -> str:
    if isinstance(cause, ssl.SSLCertVerificationError):
        return (
            f"its certificate is not trusted ({cause.verify_message}). Set "
            "BACKLINE_CONSOLE_CA_FILE to the desk's root certificate."
        )
    if isinstance(cause, ConnectionError) and cause.errno:
        reason = os.strerror(cause.errno)
    else:
        reason = getattr(cause, "strerror", None) or "no connection was made"
    return f"{reason}. Check that it is on, and that OPENMIXER_CONSOLE is its address."
