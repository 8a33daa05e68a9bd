"""Chooses the driver for the configured address."""

import re
import ssl
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import Annotated

import httpx
from pydantic import StringConstraints, TypeAdapter, ValidationError

from backline_console.desk import Answer, Desk, JsonObject, Method
from backline_console.openmixer.driver import OpenMixer
from backline_console.settings import ConsoleSettings
from backline_service.errors import Unavailable

_HeaderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.-]+$")]
_HeaderValue = Annotated[str, StringConstraints(pattern=r"^[ -~]*$")]


@asynccontextmanager
async def open_desk(settings: ConsoleSettings) -> AsyncIterator[Desk]:
    async with AsyncExitStack() as stack:
        desk: Desk
        if settings.address is None:
            from backline_console.practice.server import serving

            desk = OpenMixer(httpx.URL(await stack.enter_async_context(serving())), simulated=True)
        else:
            try:
                url = _url(settings.address.strip())
                _, driver = SCHEMES[url.scheme]
                desk = driver(url, settings)
            except ValueError as mistake:
                desk = Misconfigured(re.sub(r"[^/]*@", "", settings.address), str(mistake))
        stack.push_async_callback(desk.close)
        yield desk


def _openmixer(url: httpx.URL, settings: ConsoleSettings) -> Desk:
    tls = _tls(settings) if url.scheme == "https" else None
    return OpenMixer(url, headers=_headers(settings), tls=tls)


def _x32(url: httpx.URL, settings: ConsoleSettings) -> Desk:
    from backline_console.x32.driver import X32

    return X32(url.host, url.port)


# For each scheme of OPENMIXER_CONSOLE, an example and what opens its driver.
SCHEMES = {
    "http": ("http://HOST:8080", _openmixer),
    "https": ("https://HOST:8443", _openmixer),
    "x32": ("x32://HOST", _x32),
}


def _url(address: str) -> httpx.URL:
    *examples, last = (example for example, _ in SCHEMES.values())
    mistake = ValueError(f"OPENMIXER_CONSOLE must look like {', '.join(examples)} or {last}.")
    try:
        url = httpx.URL(address if "://" in address else f"http://{address}")
    except httpx.InvalidURL:
        raise mistake from None
    port_fits = url.port is None or 0 < url.port < 2**16
    if url.scheme not in SCHEMES or not url.host or url.query or not port_fits:
        raise mistake
    return url


def _tls(settings: ConsoleSettings) -> ssl.SSLContext:
    ca_file = settings.console_ca_file
    try:
        return ssl.create_default_context(cafile=ca_file and ca_file.expanduser())
    except OSError as error:
        raise ValueError(
            f"BACKLINE_CONSOLE_CA_FILE must name a PEM certificate, and {ca_file} gives: "
            f"{error.strerror}."
        ) from None


def _headers(settings: ConsoleSettings) -> dict[str, str]:
    try:
        return TypeAdapter(dict[_HeaderName, _HeaderValue]).validate_json(settings.console_headers)
    except ValidationError:
        raise ValueError(
            "BACKLINE_CONSOLE_HEADERS must be a JSON object of ASCII text, such as "
            '{"Authorization": "Bearer TOKEN"}.'
        ) from None


class Misconfigured(Desk):
    """The driver for a wrong setting: the tools stay listed, and each names the mistake."""

    simulated = False

    def __init__(self, address: str, mistake: str) -> None:
        self.address = address
        self._message = f"{mistake} Correct it and start the rack again."

    async def request(self, method: Method, path: str, delta: JsonObject | None = None) -> Answer:
        raise Unavailable(self._message)

    def watch_meters(self) -> AbstractAsyncContextManager[AsyncIterator[JsonObject]]:
        raise Unavailable(self._message)
