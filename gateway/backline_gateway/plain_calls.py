"""A fast path for tool calls that wait for no job. It bypasses the MCP SDK's HTTP transport.

That transport builds streams, tasks and a session for every request, which costs more than the rest
of a call. This calls the SDK's internal `serve_one` and answers with one JSON body, so the SDK's
minor version is pinned. Any other request goes to the transport untouched, so the protocol's
refusals remain the SDK's. A job needs its stream even without progress: its pings keep a proxy from
hanging up, which would cancel the job.
"""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import anyio
import pydantic_core
from mcp import types
from mcp.server import Server
from mcp.server.connection import Connection
from mcp.server.runner import modern_error_data, serve_one
from mcp.shared.exceptions import NoBackChannelError
from mcp.shared.inbound import (
    InboundLadderRejection,
    classify_inbound_request,
    find_duplicated_routing_header,
)
from mcp.shared.message import MessageMetadata, ServerMessageMetadata
from mcp.shared.transport_context import TransportContext
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Watching for a disconnect takes a task, which a call that ends sooner is spared.
WATCH_AFTER_S = 0.05
_TRANSPORT = TransportContext(kind="streamable-http", can_send_request=False)


@dataclass
class _OneWay:
    """The SDK's DispatchContext, for a request whose only answer is its result."""

    request_id: types.RequestId | None
    message_metadata: MessageMetadata
    transport: TransportContext = _TRANSPORT
    can_send_request: bool = False
    cancel_requested: anyio.Event = field(default_factory=anyio.Event)

    async def send_raw_request(self, method: str, *_: Any, **__: Any) -> dict[str, Any]:
        raise NoBackChannelError(method)

    async def notify(self, *_: Any, **__: Any) -> None:
        pass

    progress = notify


class PlainCalls:
    def __init__(
        self, transport: ASGIApp, server: Server[Any], needs_stream: Callable[[str], bool]
    ) -> None:
        self._transport = transport
        self._server = server
        self._needs_stream = needs_stream

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        first = await receive()
        request = Request(scope)
        whole = scope["method"] == "POST" and not first.get("more_body")
        call = self._plain_call(first.get("body", b""), request.headers) if whole else None
        connection = call and _connection(call, request.headers)
        if call is None or not connection:
            await self._transport(scope, _after(first, receive), send)
            return
        with anyio.CancelScope() as running:
            watch = _Watch(receive, running)
            try:
                answer = await self._answer(call, request, connection)
            finally:
                watch.stop()
            body = pydantic_core.to_json({"jsonrpc": "2.0", "id": call["id"], **answer})
            headers = [
                (b"content-type", b"application/json"),
                (b"content-length", b"%d" % len(body)),
            ]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            await send({"type": "http.response.body", "body": body})

    def _plain_call(self, body: bytes, headers: Headers) -> dict[str, Any] | None:
        accepted = headers.get("accept", "")
        if "application/json" not in accepted or "text/event-stream" not in accepted:
            return None
        if headers.get("content-type") != "application/json":
            return None
        try:
            message = pydantic_core.from_json(body)
        except ValueError:
            return None
        match message:
            case {
                "jsonrpc": "2.0",
                "method": "tools/call",
                "id": int() | str() as request_id,
                "params": {"name": str(name), **params},
            } if not isinstance(request_id, bool) and not self._needs_stream(name):
                meta = params.get("_meta", {})
                if isinstance(meta, dict) and type(meta.get("progressToken", 0)) in (int, str):
                    return dict(message)
        return None

    async def _answer(
        self, call: Mapping[str, Any], request: Request, connection: Connection
    ) -> dict[str, Any]:
        context = _OneWay(call["id"], ServerMessageMetadata(request_context=request))
        try:
            result = await serve_one(
                self._server,
                context,
                call["method"],
                call["params"],
                connection=connection,
                lifespan_state={},
            )
        except Exception as error:
            return {"error": modern_error_data(error).model_dump(exclude_none=True)}
        return {"result": result}


def _connection(call: dict[str, Any], headers: Headers) -> Connection | None:
    version = headers.get("mcp-protocol-version")
    if version in HANDSHAKE_PROTOCOL_VERSIONS:
        return Connection.from_envelope(version, None, None)
    if version is None or find_duplicated_routing_header(headers.items()):
        return None
    route = classify_inbound_request(call, headers=headers)
    if isinstance(route, InboundLadderRejection):
        return None
    return Connection.from_envelope(
        route.protocol_version, route.client_info, route.client_capabilities
    )


class _Watch:
    """Cancels a call whose client has left."""

    def __init__(self, receive: Receive, running: anyio.CancelScope) -> None:
        self._receive = receive
        self._running = running
        self._pending: asyncio.TimerHandle | asyncio.Task[None]
        self._pending = asyncio.get_running_loop().call_later(WATCH_AFTER_S, self._begin)

    def stop(self) -> None:
        self._pending.cancel()

    def _begin(self) -> None:
        self._pending = asyncio.create_task(self._until_gone())

    async def _until_gone(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        self._running.cancel()


def _after(first: Message, receive: Receive) -> Receive:
    unread = [first]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    return receive_again
