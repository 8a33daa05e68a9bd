"""The status page, and the two calls behind it."""

import asyncio
import base64
import hashlib
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from backline.rack.v1.rack_pb2 import RackFilesRequest
from backline_gateway.access import CHALLENGE, PAGE_PATH, Access, Role, role_of
from backline_gateway.dispatch import Dispatcher
from backline_gateway.rack_files import rack_files
from backline_service.audio_formats import AUDIO_SUFFIXES
from backline_service.profiles import Profile

MAX_AUDIO_LISTED = 40
_SOURCES = Path(__file__).with_name("page")


def status_routes(dispatcher: Dispatcher, access: Access) -> APIRouter:
    routes = APIRouter()
    html, policy = _assembled_page()

    @routes.get(PAGE_PATH)
    async def page(request: Request) -> Response:
        """A browser cannot send a token here. The page holds no data, and asks for the token."""
        if role_of(request) is Role.VISITOR:
            return HTMLResponse(html, 401, policy | CHALLENGE)
        return HTMLResponse(html, 200, policy)

    @routes.get("/api/status")
    async def status(request: Request) -> dict[str, Any]:
        rack, jobs = await dispatcher.overview()
        return {
            **rack,
            "jobs": jobs["jobs"],
            "calls": [call._asdict() for call in dispatcher.activity.calls],
            "read_only": role_of(request) is not Role.OWNER,
        }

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


def _assembled_page() -> tuple[str, dict[str, str]]:
    """One document, and a policy under which only its own script and style can run."""
    html, style, script = (
        (_SOURCES / f"status.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    html = html.replace("<style></style>", f"<style>{style}</style>")
    html = html.replace("<script></script>", f'<script type="module">{script}</script>')
    policy = (
        f"default-src 'none'; script-src '{_digest(script)}'; style-src '{_digest(style)}'; "
        "connect-src 'self'; media-src 'self'; img-src data:; frame-ancestors 'none'; "
        "form-action 'none'; base-uri 'none'"
    )
    return html, {"Content-Security-Policy": policy, "Referrer-Policy": "no-referrer"}


def _digest(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
