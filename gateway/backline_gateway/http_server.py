"""MCP over Streamable HTTP, with one endpoint for each profile."""

import socket
import sys
from contextlib import AsyncExitStack

import uvicorn
from fastapi import FastAPI
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from backline_gateway.access import HEALTH_PATH, AccessGuard
from backline_gateway.dispatch import Dispatcher
from backline_gateway.legacy_cancel import CallsInFlight, LegacyCancel
from backline_gateway.mcp_server import build_server
from backline_gateway.settings import GatewaySettings
from backline_service.addresses import is_loopback, mcp_url
from backline_service.profiles import Profile
from backline_service.rack_state import publish_url, stored_token, token_path

STOP_GRACE_S = 3
# Longer than clients keep an idle connection, so that none sends a write into one we are closing.
KEEP_ALIVE_S = 620


class Misconfigured(Exception):
    """The gateway cannot serve with these settings."""


def listen(settings: GatewaySettings) -> socket.socket:
    if settings.no_auth and not is_loopback(settings.host):
        raise Misconfigured(f"--no-auth works only on loopback, and {settings.host} is not.")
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
    dispatcher: Dispatcher, settings: GatewaySettings, listener: socket.socket
) -> None:
    workspace = settings.open_workspace()
    token = None if settings.no_auth else settings.token or stored_token(workspace)
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.add_api_route(HEALTH_PATH, _health)
    calls = CallsInFlight()
    async with AsyncExitStack() as stack:
        for profile in Profile:
            server = build_server(dispatcher, profile, calls)
            manager = StreamableHTTPSessionManager(server, stateless=True)
            await stack.enter_async_context(manager.run())
            endpoint = LegacyCancel(manager.handle_request, calls)
            paths = [f"/mcp/{profile}", *(["/mcp"] if profile is settings.profile else [])]
            for path in paths:
                app.router.add_route(path, endpoint)  # type: ignore[arg-type]
                app.router.add_route(f"{path}/", endpoint)  # type: ignore[arg-type]

        own_host = [] if settings.host in ("0.0.0.0", "::") else [settings.host]
        config = uvicorn.Config(
            AccessGuard(app, [*own_host, *settings.allowed_hosts], token),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            timeout_keep_alive=KEEP_ALIVE_S,
            timeout_graceful_shutdown=STOP_GRACE_S,
        )
        url = mcp_url(settings.host, listener.getsockname()[1])
        stack.enter_context(publish_url(workspace, url))
        print(f"Backline is serving MCP at {url}")
        print(f"Workspace: {workspace.root}")
        if token and not settings.token:
            print(f"Token: in {token_path(workspace)}")
        print("`backline connect CLIENT` prints a client's configuration.")
        sys.stdout.flush()
        await uvicorn.Server(config).serve([listener])


async def _health() -> dict[str, bool]:
    return {"ok": True}
