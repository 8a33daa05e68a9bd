"""The listening page, and the calls behind it."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from starlette.responses import JSONResponse, Response

from backline.rack.v1.rack_pb2 import RackFilesRequest
from backline_gateway.access import CHALLENGE, LOOPBACK_NAMES, PAGE_PATH, Access, Role, role_of
from backline_gateway.audio_library import AudioLibrary, Found
from backline_gateway.dispatch import Dispatcher
from backline_gateway.pages import page_response
from backline_gateway.rack_files import rack_files
from backline_service.audio_formats import AUDIO_SUFFIXES, is_audio_name
from backline_service.profiles import Profile
from backline_service.workspace import Workspace

MAX_AUDIO_LISTED = 40


def status_routes(dispatcher: Dispatcher, access: Access) -> APIRouter:
    routes = APIRouter()
    library = AudioLibrary(dispatcher.workspace)

    @routes.get(PAGE_PATH)
    async def page(request: Request) -> Response:
        """A browser cannot send a token here. The page holds no data, and asks for the token."""
        status, headers = (401, CHALLENGE) if role_of(request) is Role.VISITOR else (200, {})
        return page_response("listen", status, headers, command=_token_command(access, request))

    @routes.get("/api/status")
    async def status(request: Request) -> dict[str, Any]:
        (rack, jobs), revision = await asyncio.gather(
            dispatcher.overview(), asyncio.to_thread(library.revision)
        )
        return {
            **rack,
            "jobs": jobs["jobs"],
            "calls": [call._asdict() for call in dispatcher.activity.calls],
            "read_only": role_of(request) is not Role.OWNER,
            "library_revision": revision,
        }

    @routes.get("/api/library")
    def find(
        folder: str = "", query: str = "", limit: Annotated[int, Query(ge=1)] = MAX_AUDIO_LISTED
    ) -> Found:
        return library.find(folder, query, limit)

    @routes.get("/api/file-link")
    def file_link(path: str) -> dict[str, str | None]:
        """Asked for at the moment of a download, so that the link is fresh and the file there."""
        inside = Workspace(dispatcher.workspace.root)
        return {"url": access.links.url(".", inside.relative(inside.readable(path)))}

    @routes.get("/api/jobs/{job_id}")
    async def job(job_id: str) -> dict[str, Any]:
        result = await dispatcher.job_result(job_id)
        audio = [path for path in dict.fromkeys(result.files) if is_audio_name(path)]
        return {"result": result.content, "audio": audio}

    @routes.get("/api/audio")
    async def audio(request: Request) -> dict[str, Any]:
        wanted = RackFilesRequest(limit=MAX_AUDIO_LISTED)
        found = await asyncio.to_thread(rack_files, dispatcher.workspace, wanted, AUDIO_SUFFIXES)
        files = [
            {
                "path": file.path,
                "bytes": file.bytes,
                "modified_at": file.modified_at,
                # Relative, so that it holds behind any proxy.
                "url": access.links.url(".", file.path),
            }
            for file in found.files
        ]
        return {"files": files, "total": found.total}

    @routes.post("/api/jobs/{job_id}/cancel")
    async def cancel(job_id: str, request: Request) -> Response:
        caller = access.caller(request, Profile.ALL)
        result = await dispatcher.call(caller, "rack_job", {"action": "cancel", "id": job_id})
        content = result.structured_content
        if "job" in content:
            return JSONResponse(content["job"])
        status = 403 if caller.read_only else 409
        return JSONResponse({"error": content["error"]["message"]}, status)

    return routes


def _token_command(access: Access, request: Request) -> str:
    """It may hold the workspace's path, which is not for a visitor from elsewhere."""
    is_local = not access.public_url and request.url.hostname in LOOPBACK_NAMES
    return access.token_command if is_local else ""
