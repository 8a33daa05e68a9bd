"""Files to and from a running rack's workspace."""

import os
import re
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlencode

import httpx2
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TransferSpeedColumn

from backline_service.errors import Conflict, InvalidArgument, RackError, quoted
from backline_service.workspace import atomic_write

CHUNK_BYTES = 2**20


def base_url(mcp_url: str) -> str:
    return re.sub(r"/mcp(/\w*)?/?$", "", mcp_url.partition("?")[0])


class Transfers:
    def __init__(self, http: httpx2.AsyncClient, mcp_url: str) -> None:
        self._http = http
        self._base = base_url(mcp_url)

    async def push(self, file: Path, path: str, *, overwrite: bool = False) -> str:
        """Gives the path that tools know it by."""
        with file.open("rb") as source:
            size, url = os.fstat(source.fileno()).st_size, self._url(path)
            # The upload's own refusal would be read only after the whole file had gone.
            wanted = urlencode({"path": os.fsencode(path), "size": size, "overwrite": overwrite})
            verdict = await self._http.get(f"{self._base}/api/upload-check?{wanted}")
            if verdict.status_code != httpx2.codes.NOT_FOUND:
                await check_response(verdict)
            with _progress_bar(file.name, size) as advance:

                async def chunks() -> AsyncIterator[bytes]:
                    while chunk := source.read(CHUNK_BYTES):
                        yield chunk
                        advance(len(chunk))

                response = await self._http.put(
                    url,
                    params={"overwrite": overwrite},
                    headers={"Content-Length": str(size)},
                    content=chunks(),
                )
        await check_response(response)
        return str(response.json()["path"])

    async def pull(self, path: str, file: Path, *, overwrite: bool = False) -> None:
        if file.exists() and not overwrite:
            raise Conflict(f"{file} exists. Give another folder with --to, or --overwrite.")
        async with self._http.stream("GET", self._url(path)) as response:
            await check_response(response)
            with (
                _progress_bar(file.name, int(response.headers.get("content-length", 0))) as advance,
                atomic_write(file) as scratch,
                scratch.open("wb") as sink,
            ):
                async for chunk in response.aiter_bytes():
                    advance(sink.write(chunk))

    def _url(self, path: str) -> str:
        if path.startswith("/") or ".." in path.split("/"):
            raise InvalidArgument(f"{quoted(path)} is not a path inside the workspace.")
        return f"{self._base}/files/{quote(os.fsencode(path))}"


async def check_response(response: httpx2.Response) -> None:
    if not response.is_success:
        await response.aread()
        ours = response.headers.get("content-type") == "application/json"
        said = response.json().get("error") if ours else None
        raise RackError(said or f"{response.url.host} answered {response.status_code}.")


@contextmanager
def _progress_bar(name: str, size: int) -> Iterator[Callable[[int], None]]:
    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), DownloadColumn(), TransferSpeedColumn()
    terminal = Console(stderr=True)
    with Progress(*columns, console=terminal, disable=not terminal.is_terminal) as bar:
        task = bar.add_task(name, total=size)
        yield lambda count: bar.advance(task, count)
