"""The command as an ordinary MCP client: of a running rack, or of one started for the occasion."""

import asyncio
import os
import socket
import ssl
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Container, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.extension import advertise
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import INVALID_PARAMS, CallToolResult
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from backline_cli.options import Options
from backline_cli.remote import endpoint, token_for
from backline_cli.transfer import Transfers
from backline_service.addresses import DEFAULT_HOST, mcp_url
from backline_service.errors import InvalidArgument, Outcome, RackError, Unavailable
from backline_service.rack_state import published_url
from backline_service.views import EXTENSION_ID, MIME_TYPE

Answer = TypeVar("Answer")

# Above every tool's own deadline, so it is reached only if the gateway itself hangs.
CALL_TIMEOUT_S = 75
_REFUSALS = {
    401: "refused the token. Give the right one with --token",
    403: "does not allow this origin",
    404: "has no MCP endpoint at that path",
    413: "refused the request as too large",
    421: "does not allow this host name. Start it with that name in BACKLINE_ALLOWED_HOSTS",
}


def with_client(options: Options, use: Callable[[Client], Awaitable[Answer]]) -> Answer:
    return asyncio.run(use_rack(options, use))


async def use_rack(
    options: Options, use: Callable[[Client], Awaitable[Answer]], *, shows_views: bool = False
) -> Answer:
    url = running_rack_url(options)
    with _failures_explained(options, url):
        async with _over_http(options, url, shows_views) if url else _over_stdio(options) as client:
            return await use(client)


@asynccontextmanager
async def open_transfers(options: Options) -> AsyncIterator[Transfers]:
    async with open_http(options) as (http, url):
        yield Transfers(http, url)


@asynccontextmanager
async def open_http(options: Options) -> AsyncIterator[tuple[httpx2.AsyncClient, str]]:
    """A plain client of the running rack, and the rack's MCP URL."""
    url = running_rack_url(options)
    if url is None:
        raise Unavailable("No rack is running. Start one with `backline up`, or give --url.")
    with _failures_explained(options, url):
        async with _http_client(options, url, (401, 421)) as http:
            yield http, url


@contextmanager
def _failures_explained(options: Options, url: str | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        if isinstance(cause, httpx2.ConnectError) and "CERTIFICATE_VERIFY_FAILED" in str(cause):
            raise Unavailable(
                f"The certificate at {url} is not trusted ({cause}). Give its CA with --ca-file."
            ) from None
        if isinstance(cause, httpx2.ConnectError) and "[SSL" in str(cause):
            raise Unavailable(f"There is no TLS at {url}. Is it an http:// address?") from None
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.InvalidURL):
            raise Unavailable(
                f"No rack answers at {url}. Check the address, or start one with `backline up`."
            ) from None
        if isinstance(cause, MCPError) and cause.code == INVALID_PARAMS:
            raise InvalidArgument(cause.message) from None
        if isinstance(cause, MCPError | httpx2.HTTPError):
            where = f"at {url}" if url else f"(its log is {_log_path(options)})"
            raise RackError(
                f"The rack {where} gave no answer: {str(cause) or type(cause).__name__}. "
                "If this was a write, its outcome is unknown.",
                code="unavailable",
                outcome=Outcome.UNKNOWN,
            ) from None
        raise cause from None


def running_rack_url(options: Options) -> str | None:
    if options.url:
        return endpoint(options.url, options)
    url = published_url(options.open_workspace())
    if url is None and options.port and _listens(options.host or DEFAULT_HOST, options.port):
        url = mcp_url(options.host or DEFAULT_HOST, options.port)
    return url and endpoint(url, options)


async def call_with_progress(
    client: Client, tool: str, arguments: dict[str, Any]
) -> CallToolResult:
    """Call a tool, and follow the job it starts to the end unless the caller chose a wait."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    terminal = Console(stderr=True)
    with Progress(
        *columns, console=terminal, transient=True, disable=not terminal.is_terminal
    ) as bar:
        task = bar.add_task(tool, total=None)

        async def show(progress: float, total: float | None, message: str | None) -> None:
            bar.update(task, completed=progress, total=total, description=message or tool)

        result = await client.call_tool(tool, arguments, progress_callback=show)
        follow = tool != "rack_job" and "wait_s" not in arguments
        while follow and (job_id := _unfinished_job(result)):
            waiting = {"action": "wait", "id": job_id}
            result = await client.call_tool("rack_job", waiting, progress_callback=show)
        return result


def _unfinished_job(result: CallToolResult) -> str | None:
    match result.structured_content:
        case {"job": {"id": str(job_id), "state": "queued" | "running"}} if not result.is_error:
            return job_id
    return None


def _http_client(options: Options, url: str, explained: Container[int]) -> httpx2.AsyncClient:
    async def explain_refusal(response: httpx2.Response) -> None:
        if response.status_code in explained:
            raise Unavailable(f"The rack at {url} {_REFUSALS[response.status_code]}.")

    return httpx2.AsyncClient(
        headers={b"Authorization": f"Bearer {token_for(options)}".encode()},
        timeout=httpx2.Timeout(CALL_TIMEOUT_S, connect=5),
        event_hooks={"response": [explain_refusal]},
        verify=ssl.create_default_context(cafile=options.ca_file) if options.ca_file else True,
        trust_env=False,
    )


@asynccontextmanager
async def _over_http(options: Options, url: str, shows_views: bool) -> AsyncIterator[Client]:
    async with _http_client(options, url, _REFUSALS) as http:
        transport = streamable_http_client(url, http_client=http, max_sse_event_size=None)
        async with _client(transport, shows_views) as client:
            yield client


@asynccontextmanager
async def _over_stdio(options: Options) -> AsyncIterator[Client]:
    arguments = ["-P", "-m", "backline_cli", "stdio"]
    rack = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    with _log_path(options).open("w") as log:
        async with _client(stdio_client(rack, errlog=log)) as client:
            yield client


def _client(transport: Any, shows_views: bool = False) -> Client:
    return Client(
        transport,
        read_timeout_seconds=CALL_TIMEOUT_S,
        validate_tool_results=False,
        extensions=[advertise(EXTENSION_ID, {"mimeTypes": [MIME_TYPE]})] if shows_views else None,
    )


def _log_path(options: Options) -> Path:
    return options.open_workspace().state() / "last-command.log"


def _listens(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=2).close()
    except OSError:
        return False
    return True
