"""Who may reach the HTTP server. One guard stands in front of every route."""

import hmac
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any

from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from backline_gateway.caller import Caller
from backline_gateway.file_links import FILES_PATH, FileLinks
from backline_service.addresses import url_host
from backline_service.profiles import Profile

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
HEALTH_PATH = "/healthz"
PAGE_PATH = "/"
CHALLENGE = {"WWW-Authenticate": "Bearer"}
_ROLE_KEY = "backline.role"


class Role(Enum):
    # May open what is public, and what a signed link names.
    VISITOR = auto()
    READER = auto()
    OWNER = auto()


@dataclass(frozen=True)
class Access:
    """Without a token, everyone is the owner."""

    token: str | None
    read_token: str | None
    links: FileLinks
    public_url: str | None

    def role_for(self, authorization: str) -> Role:
        if self.token is None:
            return Role.OWNER
        scheme, _, given = authorization.partition(" ")
        offered = given.strip().encode("latin-1") if scheme.lower() == "bearer" else b""
        for token, role in ((self.token, Role.OWNER), (self.read_token, Role.READER)):
            if token and hmac.compare_digest(offered, token.encode()):
                return role
        return Role.VISITOR

    def caller(self, request: Request[Any], profile: Profile) -> Caller:
        base = self.public_url or f"{request.scope['scheme']}://{request.headers['host']}"
        return Caller(profile, partial(self.links.url, base), role_of(request) is not Role.OWNER)


def role_of(request: Request[Any]) -> Role:
    role: Role = request.scope[_ROLE_KEY]
    return role


class AccessGuard:
    def __init__(self, app: ASGIApp, hosts: Iterable[str], access: Access) -> None:
        self._app = app
        self._access = access
        names = [url_host(host) for host in (*LOOPBACK_NAMES, *hosts)]
        authorities = [*names, *(f"{name}:*" for name in names)]
        origins = [f"{scheme}://{each}" for scheme in ("http", "https") for each in authorities]
        self._host_and_origin = TransportSecurityMiddleware(
            TransportSecuritySettings(allowed_hosts=authorities, allowed_origins=origins)
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = await self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    async def _refusal(self, request: Request) -> Response | None:
        if foreign := await self._host_and_origin.validate_request(request):
            message = "This Host or Origin is not allowed. Name it in BACKLINE_ALLOWED_HOSTS."
            return JSONResponse({"error": message}, foreign.status_code)
        path = request.scope["path"]
        role = self._access.role_for(request.headers.get("authorization", ""))
        request.scope[_ROLE_KEY] = role
        if role is not Role.VISITOR or path in (HEALTH_PATH, PAGE_PATH):
            return None
        message = "Send the rack's token as `Authorization: Bearer …`. `backline token` shows it."
        query = request.query_params
        if "signature" in query and path.startswith(FILES_PATH):
            signed = path.removeprefix(FILES_PATH), query.get("expires", ""), query["signature"]
            if request.method in ("GET", "HEAD") and self._access.links.opens(*signed):
                return None
            message = "This link has expired or was altered. rack_files gives a new one."
        return JSONResponse({"error": message}, 401, CHALLENGE)
