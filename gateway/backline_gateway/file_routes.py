"""Upload and download, streamed, inside the workspace only."""

import asyncio
import mimetypes
import os
import shutil
import unicodedata
from contextlib import ExitStack
from pathlib import Path

from fastapi import APIRouter, Request
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse, Response

from backline_gateway.access import Access, require_owner
from backline_gateway.file_links import FILES_PATH
from backline_gateway.journal import Journal
from backline_gateway.pages import refusal
from backline_service import logs, wire
from backline_service.contract.results import Result
from backline_service.errors import Conflict, LimitExceeded, Outcome, RackError, quoted
from backline_service.profiles import Profile
from backline_service.trash import Trash
from backline_service.workspace import Workspace, atomic_write

WRITE_BYTES = 2**20
# An upload never takes the space that saving an edit needs.
SPARE_DISK_BYTES = 64 * 2**20
STALL_S = 60
_STATUS_BY_CODE = {
    "invalid_argument": 400,
    "unauthorized": 403,
    "not_found": 404,
    "timeout": 408,
    "conflict": 409,
    "limit_exceeded": 413,
    "storage": 507,
}
# A browser must never run a user's file as a page of ours.
_INERT = {"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox"}


def file_routes(root: Path, access: Access, journal: Journal, limit_bytes: int) -> APIRouter:
    workspace = Workspace(root)
    routes = APIRouter()
    naming = asyncio.Lock()

    @routes.api_route(FILES_PATH + "{path:path}", methods=["GET", "HEAD"])
    def download(path: str) -> Response:
        file = workspace.readable(path)
        kind = mimetypes.guess_type(file.name)[0] or ""
        plays = kind.startswith("audio/") or kind == "image/png"
        media_type = kind if plays else "application/octet-stream"
        return FileResponse(file, filename=file.name, media_type=media_type, headers=_INERT)

    @routes.put(FILES_PATH + "{path:path}", status_code=201)
    async def upload(path: str, request: Request, overwrite: bool = False) -> dict[str, object]:
        require_owner(request, "upload")
        logs.begin_request()
        journal.begin("upload", {"path": path, "overwrite": overwrite})
        try:
            file = _destination(workspace, path)
            size, warnings = await _receive(
                request, workspace, file, overwrite, limit_bytes, naming
            )
        except (RackError, OSError) as error:
            failure = wire.failure_of(error)
            failure.outcome = Outcome.REFUSED
            journal.end(Result(failure=failure))
            raise wire.error_of(failure) from None
        journal.end(Result())
        stored = workspace.relative(file)
        url = access.caller(request, Profile.ALL).link_to(stored)
        notices = {"warnings": warnings} if warnings else {}
        return {"path": stored, "bytes": size, "url": url, **notices}

    @routes.get("/api/upload-check")
    def check_upload(
        path: str, size: int, request: Request, overwrite: bool = False
    ) -> dict[str, bool]:
        """Browsers and most HTTP libraries read a refusal only after sending the whole file."""
        require_owner(request, "upload")
        file = _destination(workspace, path)
        _check_name(file, overwrite)
        _check_size(size, limit_bytes, _room_for(file))
        return {"ok": True}

    return routes


def error_response(request: Request, error: Exception) -> Response:
    failure = wire.failure_of(error)
    return refusal(request, failure.message, _STATUS_BY_CODE.get(failure.code, 500))


def _destination(workspace: Workspace, path: str) -> Path:
    """A name that differs only in how its accents are stored means what is there already."""
    found = workspace.root
    for name in workspace.writable(path).relative_to(workspace.root).parts:
        if not name.isascii() and found.is_dir() and not (found / name).exists():
            twins = (
                each.name for each in found.iterdir() if _composed(each.name) == _composed(name)
            )
            name = next(twins, name)
        found /= name
    return workspace.writable(workspace.relative(found))


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


async def _receive(
    request: Request,
    workspace: Workspace,
    file: Path,
    overwrite: bool,
    limit_bytes: int,
    naming: asyncio.Lock,
) -> tuple[int, list[str]]:
    """Gives the size, and a notice if another file went to the trash for it."""
    _check_name(file, overwrite)
    room_bytes = _room_for(file)
    _check_size(int(request.headers.get("content-length", 0)), limit_bytes, room_bytes)
    with ExitStack() as writing:
        scratch = writing.enter_context(atomic_write(file))
        size = await _copy(request, scratch, limit_bytes, room_bytes)
        # Two uploads of one name must not both find it free.
        async with naming:
            _check_name(file, overwrite)
            notices = []
            if os.path.lexists(file):
                entry = await asyncio.to_thread(Trash(workspace).put, file, "replaced by an upload")
                notices.append(entry.notice)
            await asyncio.to_thread(writing.pop_all().close)
    return size, notices


async def _copy(request: Request, scratch: Path, limit_bytes: int, room_bytes: int) -> int:
    size, batch, loop = 0, bytearray(), asyncio.get_running_loop()
    try:
        with scratch.open("wb") as sink:
            async with asyncio.timeout(STALL_S) as stall:
                async for chunk in request.stream():
                    size += len(chunk)
                    _check_size(size, limit_bytes, room_bytes)
                    batch += chunk
                    # The stream's last chunk is empty.
                    if len(batch) >= WRITE_BYTES or not chunk:
                        await asyncio.to_thread(sink.write, batch)
                        batch = bytearray()
                    stall.reschedule(loop.time() + STALL_S)
            # This may take seconds, so it comes before the last look at the name.
            await asyncio.to_thread(os.fsync, sink)
    except (ClientDisconnect, TimeoutError):
        raise RackError("The upload stopped before its end.", code="timeout") from None
    return size


def _check_name(file: Path, overwrite: bool) -> None:
    if not overwrite and os.path.lexists(file):
        raise Conflict(f"{quoted(file.name)} exists. Rename yours, or ask to overwrite it.")


def _room_for(file: Path) -> int:
    folder = next(parent for parent in file.parents if parent.exists())
    return shutil.disk_usage(folder).free - SPARE_DISK_BYTES


def _check_size(size: int, limit_bytes: int, room_bytes: int) -> None:
    if size > limit_bytes:
        raise LimitExceeded(
            f"An upload may be at most {limit_bytes // 2**20} MiB. "
            "BACKLINE_MAX_UPLOAD_MB sets that limit."
        )
    if size > room_bytes:
        raise RackError("The workspace's disk has no room for this file.", code="storage")
