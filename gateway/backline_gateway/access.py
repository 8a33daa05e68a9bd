"""Who may reach the HTTP server. One guard stands in front of every route."""

import hmac
from collections.abc import Iterable

from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from backline_service.addresses import url_host

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
HEALTH_PATH = "/healthz"


class AccessGuard:
    def __init__(self, app: ASGIApp, hosts: Iterable[str], token: str | None) -> None:
        self._app = app
        self._token = token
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
        if self._token is None or request.scope["path"] == HEALTH_PATH:
            return None
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(given.strip().encode("latin-1"), self._token.encode())
        if matches and scheme.lower() == "bearer":
            return None
        message = "Send the rack's token as `Authorization: Bearer …`. `backline connect` shows it."
        return JSONResponse({"error": message}, 401, {"WWW-Authenticate": "Bearer"})
