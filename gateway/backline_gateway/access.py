"""Who may reach the HTTP server. One guard stands in front of every route."""

import hmac
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from backline_gateway import grants
from backline_gateway.caller import Caller
from backline_gateway.file_links import FILES_PATH, FileLinks
from backline_gateway.grants import Grant, Grants, Kind, hash_of
from backline_gateway.pages import refusal
from backline_gateway.rate_limit import RateLimit, too_many
from backline_service.addresses import url_host
from backline_service.errors import RackError
from backline_service.profiles import Profile

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
HEALTH_PATH = "/healthz"
PAGE_PATH = "/"
STAGE_PATH = "/stage"
SESSION_PATH = "/api/session"
TOOLS_PATH = "/api/tools/"
# Meant for clients on any origin, and useless without the owner's consent.
OAUTH_PATHS = ("/.well-known/", "/authorize", "/consent", "/register", "/token", "/revoke")
RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource"
CHALLENGE = {"WWW-Authenticate": "Bearer"}
GUESSES_PER_MINUTE = 10
UNGUESSABLE_LENGTH = 32
_ROLE_KEY = "backline.role"
_GRANT_KEY = "backline.grant"


class Role(Enum):
    # May open what is public, and what a signed link names.
    VISITOR = auto()
    READER = auto()
    OWNER = auto()
    # May call the tools that run a show, and nothing else.
    STAGE = auto()


ROLES = {
    grants.Scope.FULL: Role.OWNER,
    grants.Scope.READ: Role.READER,
    grants.Scope.STAGE: Role.STAGE,
}


@dataclass(frozen=True)
class Access:
    """Without a token, everyone is the owner."""

    token: str | None
    read_token: str | None
    links: FileLinks
    public_url: str | None
    grants: Grants | None = None
    # What /mcp offers.
    profile: Profile = Profile.ALL
    # The command that prints this rack's token. There is none for a token that was given to it.
    token_command: str = "backline token"

    def role_for(self, authorization: str) -> Role:
        """By the rack's own two tokens."""
        if self.token is None:
            return Role.OWNER
        offered = _bearer_token(authorization).encode("latin-1")
        for token, role in ((self.token, Role.OWNER), (self.read_token, Role.READER)):
            if token and hmac.compare_digest(offered, token.encode()):
                return role
        return Role.VISITOR

    def base_url(self, request: Request[Any]) -> str:
        return self.public_url or f"{request.scope['scheme']}://{request.headers['host']}"

    def issuer(self, request: Request[Any]) -> str | None:
        """None where OAuth is not offered: it needs HTTPS, or loopback."""
        base = self.base_url(request)
        is_safe = base.startswith("https://") or urlsplit(base).hostname in LOOPBACK_NAMES
        return base if self.grants and is_safe else None

    def profile_at(self, path: str) -> Profile | None:
        """None for a path that is no MCP endpoint."""
        path = path.removesuffix("/")
        return self.profile if path == "/mcp" else _PROFILE_BY_PATH.get(path)

    def caller(self, request: Request[Any], profile: Profile) -> Caller:
        role = role_of(request)
        if role is Role.STAGE:
            return Caller(profile, lambda path: None, on_stage=True)
        link_to = partial(self.links.url, self.base_url(request))
        return Caller(profile, link_to, role is not Role.OWNER)


_PROFILE_BY_PATH = {f"/mcp/{profile}": profile for profile in Profile}


def role_of(request: Request[Any]) -> Role:
    role: Role = request.scope[_ROLE_KEY]
    return role


def grant_of(request: Request[Any]) -> Grant | None:
    grant: Grant | None = request.scope.get(_GRANT_KEY)
    return grant


def require_owner(request: Request[Any], deed: str) -> None:
    if role_of(request) is not Role.OWNER:
        raise RackError(f"The read-only token cannot {deed}.", code="unauthorized")


class AccessGuard:
    def __init__(self, app: ASGIApp, hosts: Iterable[str], access: Access) -> None:
        self._app = app
        self._access = access
        self._guesses = RateLimit(GUESSES_PER_MINUTE)
        names = [url_host(host) for host in (*LOOPBACK_NAMES, *hosts)]
        authorities = [*names, *(f"{name}:*" for name in names)]
        origins = [f"{scheme}://{each}" for scheme in ("http", "https") for each in authorities]
        self._host_and_origin = TransportSecurityMiddleware(
            TransportSecuritySettings(allowed_hosts=authorities, allowed_origins=origins)
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = await self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send)

    async def _refusal(self, request: Request) -> Response | None:
        path = request.scope["path"]
        is_oauth = path.startswith(OAUTH_PATHS)
        foreign = await self._host_and_origin.validate_request(request)
        if foreign and not (is_oauth and foreign.status_code == 403):
            message = "This Host or Origin is not allowed. Name it in BACKLINE_ALLOWED_HOSTS."
            return refusal(request, message, foreign.status_code)
        if is_oauth or path == HEALTH_PATH:
            return None
        if not self._identify(request):
            return too_many("wrong tokens")
        role = role_of(request)
        if path in (PAGE_PATH, STAGE_PATH) or role in (Role.OWNER, Role.READER):
            return None
        if role is Role.VISITOR:
            return self._visitors_refusal(request)
        if path == SESSION_PATH or path.startswith(TOOLS_PATH) or self._access.profile_at(path):
            return None
        return refusal(request, "This sign-in runs the show, and nothing else.", 403)

    def _identify(self, request: Request) -> bool:
        """False for an address that is guessing. A token too long to guess works even then, or a
        stranger behind the same proxy could lock the owner out."""
        authorization = request.headers.get("authorization", "")
        role, token = self._access.role_for(authorization), _bearer_token(authorization)
        if role is Role.VISITOR and token and self._access.grants:
            grant = self._access.grants.opened_by(token)
            if grant and self._holds_here(grant, request):
                role, request.scope[_GRANT_KEY] = ROLES[grant.scope], grant
        request.scope[_ROLE_KEY] = role
        if not token:
            return True
        if role is not Role.VISITOR:
            return len(token) >= UNGUESSABLE_LENGTH or not self._guesses.is_reached(request)
        # A client whose token has merely expired needs its 401, which tells it to refresh.
        return self._guesses.admits(request, hash_of(token)) or (
            len(token) >= UNGUESSABLE_LENGTH
            and self._access.profile_at(request.url.path) is not None
        )

    def _holds_here(self, grant: Grant, request: Request) -> bool:
        path = request.scope["path"]
        if grant.delegation:
            return self._access.profile_at(path) is grant.delegation.profile
        return grant.kind is not Kind.LINK or (request.method, path) == ("POST", SESSION_PATH)

    def _visitors_refusal(self, request: Request) -> Response | None:
        path, query = request.scope["path"], request.query_params
        message = "Send the rack's token as `Authorization: Bearer …`. `backline token` shows it."
        if "signature" in query and path.startswith(FILES_PATH):
            signed = path.removeprefix(FILES_PATH), query.get("expires", ""), query["signature"]
            if request.method in ("GET", "HEAD") and self._access.links.opens(*signed):
                return None
            message = "This link has expired or was altered. rack_files gives a new one."
        challenge = CHALLENGE
        if self._access.profile_at(path) and (issuer := self._access.issuer(request)):
            metadata = f"{issuer}{RESOURCE_METADATA_PATH}{path.removesuffix('/')}"
            challenge = {"WWW-Authenticate": f'Bearer resource_metadata="{metadata}"'}
        return refusal(request, message, 401, challenge)


def _bearer_token(authorization: str) -> str:
    scheme, _, given = authorization.partition(" ")
    return given.strip() if scheme.lower() == "bearer" else ""
