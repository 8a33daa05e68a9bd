"""Signing a browser in and out, links that sign in once, and the list of grants."""

from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request

from backline_gateway.access import (
    PAGE_PATH,
    ROLES,
    SESSION_PATH,
    STAGE_PATH,
    Access,
    grant_of,
    require_owner,
    role_of,
)
from backline_gateway.grants import LINK_LIFETIME_S, Grant, Kind, Scope

# A browser's own name comes before those that it also claims.
_BROWSERS = {"Edg": "Edge", "Firefox": "Firefox", "Chrome": "Chrome", "Safari": "Safari"}
_SYSTEMS = ("iPhone", "iPad", "Android", "Mac", "Windows", "Linux")


def sign_in_routes(access: Access) -> APIRouter:
    routes = APIRouter()
    grants = access.grants

    @routes.post(SESSION_PATH)
    async def sign_in(request: Request) -> dict[str, str]:
        """A token of the browser's own, for a link's code or one of the rack's tokens."""
        if grants is None:
            return {"token": ""}
        if (grant := grant_of(request)) and grant.kind is Kind.LINK:
            grants.revoke(grant.id)
        name = _browser_name(request.headers.get("user-agent", ""))
        return {"token": grants.give(Kind.BROWSER, _scope_of(request), name)[1]}

    @routes.delete(SESSION_PATH)
    async def sign_out(request: Request) -> dict[str, bool]:
        if grants and (grant := grant_of(request)):
            grants.revoke(grant.id)
        return {"ok": True}

    @routes.post("/api/links")
    async def link(scope: Annotated[Scope, Body(embed=True)], request: Request) -> dict[str, Any]:
        require_owner(request, "make sign-in links")
        url = sign_in_link(access, access.base_url(request), scope)
        return {"url": url, "expires_in_s": LINK_LIFETIME_S}

    @routes.get("/api/grants")
    async def list_grants(request: Request) -> dict[str, Any]:
        require_owner(request, "list who is signed in")
        current = grants.current() if grants else []
        own = grant_of(request)
        listed = [grant for grant in reversed(current) if grant.kind is not Kind.LINK]
        return {"grants": [{**_listed(grant), "is_own": grant is own} for grant in listed]}

    @routes.delete("/api/grants/{grant_id}")
    async def revoke(grant_id: str, request: Request) -> dict[str, bool]:
        require_owner(request, "revoke a grant")
        if grants:
            grants.revoke(grant_id)
        return {"ok": True}

    return routes


def sign_in_link(access: Access, base_url: str, scope: Scope) -> str:
    """The code is in the fragment, which reaches no proxy's log and no link preview."""
    page = base_url + (STAGE_PATH if scope is Scope.STAGE else PAGE_PATH)
    if access.grants is None:
        return page
    return f"{page}#link={access.grants.give(Kind.LINK, scope, 'A link')[1]}"


def _scope_of(request: Request) -> Scope:
    return next(scope for scope, role in ROLES.items() if role is role_of(request))


def _listed(grant: Grant) -> dict[str, str]:
    def stamp(seconds: float) -> str:
        return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")

    return {
        "id": grant.id,
        "name": grant.name,
        "kind": grant.kind,
        "scope": grant.scope,
        "profile": grant.delegation.profile if grant.delegation else "",
        "created_at": stamp(grant.created_at),
        "used_at": stamp(grant.used_at),
    }


def _browser_name(user_agent: str) -> str:
    browser = next((name for word, name in _BROWSERS.items() if word in user_agent), "A browser")
    system = next((name for name in _SYSTEMS if name in user_agent), None)
    return f"{browser} on {system}" if system else browser
