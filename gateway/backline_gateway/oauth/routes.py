"""The SDK's OAuth routes, with what they lack: client documents, `iss`, limits and consent."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from fastapi import APIRouter, Body, Request
from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.metadata import MetadataHandler
from mcp.server.auth.provider import construct_redirect_uri
from mcp.server.auth.routes import (
    AUTHORIZATION_PATH,
    REGISTRATION_PATH,
    REVOCATION_PATH,
    TOKEN_PATH,
    build_metadata,
    cors_middleware,
    create_auth_routes,
    create_protected_resource_routes,
)
from mcp.server.auth.settings import ClientRegistrationOptions, RevocationOptions
from mcp.server.transport_security import RequestBodyLimitMiddleware
from pydantic import AnyHttpUrl, ConfigDict, TypeAdapter
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Send
from starlette.types import Scope as AsgiScope

from backline_gateway.access import Access, require_owner
from backline_gateway.grants import Grants, Scope
from backline_gateway.oauth.clients import Clients, is_on_this_computer
from backline_gateway.oauth.documents import DocumentFetcher, UnusableClient
from backline_gateway.oauth.provider import CONSENT_PATH, Consents, Provider, destination
from backline_gateway.pages import page_response, refusal
from backline_gateway.rate_limit import RateLimit, too_many
from backline_service.errors import NotFound, quoted
from backline_service.profiles import Profile

METADATA_PATH = "/.well-known/oauth-authorization-server"
PER_MINUTE = {REGISTRATION_PATH: 10, AUTHORIZATION_PATH: 30, TOKEN_PATH: 60, REVOCATION_PATH: 60}
MAX_BODY_BYTES = 64 * 1024
_REGISTRATION = ClientRegistrationOptions(enabled=True)
_REVOCATION = RevocationOptions(enabled=True)
# Issuers are compared as text, so no slash may be added to one.
_as_url = TypeAdapter(AnyHttpUrl, config=ConfigDict(url_preserve_empty_path=True)).validate_python


class OAuthServer:
    """The ASGI app for the paths that need no token."""

    def __init__(
        self, folder: Path, access: Access, grants: Grants, fetcher: DocumentFetcher
    ) -> None:
        self._access = access
        self._grants = grants
        self._clients = Clients(folder / "clients.json", access.token or "", grants, fetcher)
        self._consents = Consents()
        self._limits = {path: RateLimit(count) for path, count in PER_MINUTE.items()}
        # Without a public URL, the issuer is whichever allowed name the client used.
        self._app_for = lru_cache(maxsize=8)(self._app)

    async def __call__(self, scope: AsgiScope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        issuer, limit = self._access.issuer(request), self._limits.get(scope["path"])
        app: ASGIApp
        if issuer is None:
            app = refusal(request, "OAuth needs HTTPS. Set BACKLINE_PUBLIC_URL.", 404)
        elif limit and request.method != "OPTIONS" and not limit.admits(request):
            app = too_many("requests")
        else:
            app = self._app_for(issuer)
        await app(scope, receive, send)

    def owners_routes(self) -> APIRouter:
        routes = APIRouter()

        @routes.post("/api/consents/{request_id}")
        async def approve(
            request_id: str,
            scope: Annotated[Literal["full", "read"], Body(embed=True)],
            request: Request,
        ) -> dict[str, str]:
            require_owner(request, "let a client in")
            return {"redirect": self._consents.answer(request_id, Scope(scope))}

        return routes

    def _app(self, issuer: str) -> ASGIApp:
        url = _as_url(issuer)
        provider = Provider(issuer, self._access, self._grants, self._clients, self._consents)
        metadata = build_metadata(url, None, _REGISTRATION, _REVOCATION)
        metadata.client_id_metadata_document_supported = True
        metadata.authorization_response_iss_parameter_supported = True
        describe = cors_middleware(MetadataHandler(metadata).handle, ["GET", "OPTIONS"])

        async def authorize(request: Request) -> Response:
            return await self._authorize(provider, request)

        # The first route for a path wins, so ours stand before the SDK's.
        routes = [
            Route(METADATA_PATH, describe, methods=["GET", "OPTIONS"]),
            Route(AUTHORIZATION_PATH, authorize, methods=["GET", "POST"]),
            Route(CONSENT_PATH, self._consent_page),
            Route(CONSENT_PATH + "/deny", self._deny, methods=["POST"]),
            *create_auth_routes(provider, url, None, _REGISTRATION, _REVOCATION),
        ]
        for path in ("/mcp", *(f"/mcp/{profile}" for profile in Profile)):
            resource = _as_url(issuer + path)
            routes += create_protected_resource_routes(resource, [url], resource_name="Backline")
        return RequestBodyLimitMiddleware(Router(routes, redirect_slashes=False), MAX_BODY_BYTES)

    async def _authorize(self, provider: Provider, request: Request) -> Response:
        given = request.query_params if request.method == "GET" else await request.form()
        client_id = str(given.get("client_id", ""))
        try:
            await self._clients.learn(client_id)
        except UnusableClient as error:
            return refusal(request, f"The client {quoted(client_id)} is refused: {error}.", 400)
        response = await AuthorizationHandler(provider).handle(request)
        location = response.headers.get("location")
        if location is None:
            message = (
                "The rack does not know this client, or the address that it asks to return to. "
                "Remove the connection in the client, and add it again."
            )
            return refusal(request, message, 400)
        if not location.startswith(provider.issuer + CONSENT_PATH):
            response.headers["location"] = construct_redirect_uri(location, iss=provider.issuer)
        return response

    async def _consent_page(self, request: Request) -> Response:
        try:
            asked = self._consents.request(request.query_params.get("request", ""))
        except NotFound as error:
            return refusal(request, error.message, 404)
        client, redirect_uri = asked.client, asked.params.redirect_uri
        vouching = "The client chose this name itself."
        if client.has_document:
            vouching = f"That name is published by {urlsplit(client.client_id).hostname}."
        is_local = is_on_this_computer(redirect_uri) or redirect_uri.scheme != "https"
        return page_response(
            "consent",
            client=client.name,
            vouching=vouching,
            destination=destination(redirect_uri),
            locality=", which is a program on this computer" if is_local else "",
            redirect_uri=str(redirect_uri),
            tools="all tools" if asked.profile is Profile.ALL else f"the {asked.profile} tools",
        )

    async def _deny(self, request: Request) -> Response:
        """Saying no needs no token."""
        try:
            redirect = self._consents.answer(request.query_params.get("request", ""), None)
        except NotFound as error:
            return refusal(request, error.message, 404)
        return JSONResponse({"redirect": redirect})
