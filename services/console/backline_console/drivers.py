"""Chooses the driver for the configured address."""

import re
import ssl
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Annotated

import httpx
from pydantic import StringConstraints, TypeAdapter, ValidationError

from backline_console.desk import Answer, Desk, JsonObject, Method
from backline_console.openmixer.driver import OpenMixer
from backline_console.settings import ConsoleSettings
from backline_service.errors import RackError, Unavailable

_HeaderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.-]+$")]
_HeaderValue = Annotated[str, StringConstraints(pattern=r"^[ -~]*$")]
_SIMULATOR = re.compile(r"(x32|xair)-sim(?::(.*))?", re.IGNORECASE)


@asynccontextmanager
async def open_desk(settings: ConsoleSettings) -> AsyncIterator[Desk]:
    async with AsyncExitStack() as stack:
        desk: Desk
        if settings.address is None:
            from backline_console.practice.server import serving

            desk = OpenMixer(httpx.URL(await stack.enter_async_context(serving())), simulated=True)
        else:
            try:
                if simulator := _SIMULATOR.fullmatch(settings.address.strip()):
                    desk = await _simulated(
                        simulator[1], simulator[2] or "", settings.workspace, stack
                    )
                else:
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


def _xair(url: httpx.URL, settings: ConsoleSettings) -> Desk:
    from backline_console.osc.driver import OscDesk
    from backline_console.xair.model import MODEL

    return OscDesk(MODEL, url.host, url.port)


async def _simulated(scheme: str, file: str, workspace: Path, stack: AsyncExitStack) -> Desk:
    """A relative path is looked for in the workspace, and then in the working folder."""
    from backline_console.osc.driver import OscDesk
    from backline_console.scene_files import MODELS, read_scene
    from backline_console.simulator.desk import SimulatedDesk, stage_rows
    from backline_console.simulator.server import serving

    model, lines = MODELS[scheme.lower()], []
    if file := file.strip():
        path = Path(file).expanduser()
        inside = workspace.expanduser() / path
        must = f"OPENMIXER_CONSOLE must name the scene file of {model.title}"
        try:
            scene = read_scene(inside if inside.exists() else path)
        except OSError as error:
            raise ValueError(f"{must}, and {file} gives: {error.strerror}.") from None
        except RackError as error:
            raise ValueError(f"{must}. {error.message}") from None
        if scene.model is not model:
            raise ValueError(f"{must}, and {file} is that of {scene.model.title}.")
        lines = scene.lines()
    desk = SimulatedDesk(model, lines)
    port = await stack.enter_async_context(serving(desk))
    return OscDesk(model, "127.0.0.1", port, stage_rows(desk))


# For each scheme of OPENMIXER_CONSOLE, an example and what opens its driver.
SCHEMES = {
    "http": ("http://HOST:8080", _openmixer),
    "https": ("https://HOST:8443", _openmixer),
    "x32": ("x32://HOST", _x32),
    "xair": ("xair://HOST", _xair),
}


def _url(address: str) -> httpx.URL:
    examples, last = [example for example, _ in SCHEMES.values()], "x32-sim:FILE"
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
