"""MCP over Streamable HTTP, with one endpoint for each profile."""

import shlex
import socket
import ssl
from contextlib import AsyncExitStack
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI, Response
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.types import ASGIApp, Receive, Scope, Send

from backline_gateway import grants
from backline_gateway.access import HEALTH_PATH, OAUTH_PATHS, STAGE_PATH, Access, AccessGuard
from backline_gateway.dispatch import Dispatcher
from backline_gateway.file_links import FileLinks
from backline_gateway.file_routes import error_response, file_routes
from backline_gateway.legacy_cancel import CallsInFlight, LegacyCancel
from backline_gateway.mcp_server import build_server
from backline_gateway.oauth.documents import DocumentFetcher
from backline_gateway.oauth.routes import OAuthServer
from backline_gateway.pages import page_response
from backline_gateway.plain_calls import PlainCalls
from backline_gateway.settings import GatewaySettings
from backline_gateway.sign_in_routes import sign_in_link, sign_in_routes
from backline_gateway.status_page import status_routes
from backline_gateway.tool_routes import tool_routes
from backline_service.addresses import is_loopback, mcp_url
from backline_service.errors import RackError
from backline_service.profiles import Profile
from backline_service.rack_state import publish_url, stored_token
from backline_service.workspace import DEFAULT_WORKSPACE, Workspace

STOP_GRACE_S = 3
# Longer than clients keep an idle connection, so that none sends a write into one we are closing.
KEEP_ALIVE_S = 620


class Misconfigured(Exception):
    """The gateway cannot serve with these settings."""


def listen(settings: GatewaySettings) -> socket.socket:
    if settings.no_auth and not is_loopback(settings.host):
        raise Misconfigured(f"--no-auth works only on loopback, and {settings.host} is not.")
    if settings.read_token and settings.read_token == settings.token:
        raise Misconfigured("BACKLINE_READ_TOKEN must differ from BACKLINE_TOKEN.")
    _check_certificate(settings)
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise Misconfigured(
            f"Cannot listen on {settings.host} port {settings.port}: {error.strerror}. "
            "Choose another with --host or --port."
        ) from None
    # Connections inherit this. Without it each streamed answer stalls 40 ms on a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


async def serve_http(
    dispatcher: Dispatcher,
    settings: GatewaySettings,
    listener: socket.socket,
    fetcher: DocumentFetcher | None = None,
) -> None:
    workspace = dispatcher.workspace
    access = _access(settings, workspace)
    app = _web_app(dispatcher, access, settings)
    calls = CallsInFlight()
    endpoints: dict[str, ASGIApp] = {}
    oauth: ASGIApp = app
    if access.grants:
        folder = workspace.state("access")
        oauth = issuer = OAuthServer(folder, access, access.grants, fetcher or DocumentFetcher())
        app.include_router(issuer.owners_routes())

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        """MCP goes past FastAPI's middleware, which it does not need."""
        others = oauth if scope["path"].startswith(OAUTH_PATHS) else app
        await endpoints.get(scope["path"].removesuffix("/"), others)(scope, receive, send)

    async with AsyncExitStack() as stack:
        for profile in Profile:
            server = build_server(dispatcher, profile, calls, access.caller)
            manager = StreamableHTTPSessionManager(server, stateless=True)
            await stack.enter_async_context(manager.run())
            plain = PlainCalls(manager.handle_request, server, dispatcher.may_wait_for_a_job)
            paths = [f"/mcp/{profile}", *(["/mcp"] if profile is settings.profile else [])]
            endpoints |= dict.fromkeys(paths, LegacyCancel(plain, calls))

        own_hosts = {settings.host, urlsplit(settings.public_url or "").hostname or ""}
        hosts = [*own_hosts - {"", "0.0.0.0", "::"}, *settings.allowed_hosts]
        config = uvicorn.Config(
            AccessGuard(route, hosts, access),
            lifespan="off",
            http="httptools",
            ws="none",
            log_config=None,
            access_log=False,
            timeout_keep_alive=KEEP_ALIVE_S,
            timeout_graceful_shutdown=STOP_GRACE_S,
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
        )
        scheme = "https" if settings.tls_cert else "http"
        url = mcp_url(settings.host, listener.getsockname()[1], scheme)
        public = f"{settings.public_url}/mcp" if settings.public_url else url
        # Commands on this machine go round a proxy, but must use the certificate's name.
        stack.enter_context(publish_url(workspace, public if settings.tls_cert else url))
        _announce(public, access, settings, workspace)
        await uvicorn.Server(config).serve([listener])


def _check_certificate(settings: GatewaySettings) -> None:
    if settings.tls_cert:
        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
        except OSError as error:
            raise Misconfigured(
                "BACKLINE_TLS_CERT and BACKLINE_TLS_KEY must be a readable PEM certificate and its "
                f"key, without a passphrase: {error}"
            ) from None
    elif settings.tls_key:
        raise Misconfigured("BACKLINE_TLS_KEY is set, but BACKLINE_TLS_CERT is not.")


def _access(settings: GatewaySettings, workspace: Workspace) -> Access:
    token = read_token = given = None
    if not settings.no_auth:
        token = settings.token or stored_token(workspace)
        read_token = settings.read_token or stored_token(workspace, read_only=True)
        given = grants.Grants(workspace.state("access") / "grants.json", token, read_token)
    links = FileLinks(token, settings.link_lifetime_s)
    command = "" if settings.token else _command("token", settings, workspace)
    return Access(token, read_token, links, settings.public_url, given, settings.profile, command)


def _web_app(dispatcher: Dispatcher, access: Access, settings: GatewaySettings) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.add_exception_handler(RackError, error_response)
    app.add_exception_handler(OSError, error_response)

    @app.get(HEALTH_PATH)
    async def health() -> dict[str, bool]:
        return {"ok": True}

    @app.get(STAGE_PATH)
    async def stage() -> Response:
        return page_response("stage")

    @app.get("/metrics")
    async def metrics() -> Response:
        return Response(dispatcher.activity.metrics(), media_type=CONTENT_TYPE_LATEST)

    root, limit_bytes = dispatcher.workspace.root, settings.max_upload_mb * 2**20
    app.include_router(file_routes(root, access, dispatcher.journal, limit_bytes))
    app.include_router(status_routes(dispatcher, access))
    app.include_router(sign_in_routes(access))
    app.include_router(tool_routes(dispatcher, access))
    return app


def _command(words: str, settings: GatewaySettings, workspace: Workspace) -> str:
    """A `backline` command, as it must be typed to mean this rack."""
    if settings.container:
        return f"docker exec {settings.container} backline {words}"
    if workspace.root == Workspace(DEFAULT_WORKSPACE).root:
        return f"backline {words}"
    return f"backline {words} --workspace {shlex.quote(str(workspace.root))}"


def _announce(url: str, access: Access, settings: GatewaySettings, workspace: Workspace) -> None:
    base_url = url.removesuffix("/mcp")
    print(f"Backline is serving MCP at {url}")
    print(f"Listening page: {base_url}/")
    if not settings.no_auth:
        link = sign_in_link(access, base_url, grants.Scope.FULL)
        print(f"Sign in to it, once, within {grants.LINK_LIFETIME_S // 60} minutes: {link}")
    print(f"Workspace: {workspace.root}")
    if not settings.no_auth and access.token_command:
        print(f"Token: `{access.token_command}` prints it")
    connect = _command("connect --http CLIENT", settings, workspace)
    print(f"`{connect}` prints a client's configuration.", flush=True)
