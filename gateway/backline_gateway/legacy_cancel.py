"""Cancellation for clients of the handshake era, without server-side sessions.

The gateway keeps no sessions, so that a restart loses none. But such a client cancels by a second
POST, which the SDK can match to its call only within a session. So each client is handed a session
id that serves as nothing but its name, and calls in flight are looked up by that. Such a client
also says only once that it shows views, so its id is marked with that.
"""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import anyio
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

SESSION_HEADER = "mcp-session-id"
MAX_NOTICE_BYTES = 8192
VIEWS_MARK = "-views"


class CallsInFlight:
    def __init__(self) -> None:
        self._scopes: dict[tuple[str, str], anyio.CancelScope] = {}

    @contextmanager
    def cancellable(self, session: str | None, request_id: object) -> Iterator[None]:
        if session is None:
            yield
            return
        key = (session, str(request_id))
        with anyio.CancelScope() as self._scopes[key]:
            try:
                yield
            finally:
                self._scopes.pop(key, None)

    def notice(self, session: str, body: bytes) -> None:
        """Cancel the call that `body` names, if it is a cancel notification."""
        if len(body) > MAX_NOTICE_BYTES or b"cancelled" not in body:
            return
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            message = json.loads(body)
            if message["method"] == "notifications/cancelled":
                self._scopes[session, str(message["params"]["requestId"])].cancel()


class LegacyCancel:
    def __init__(self, app: ASGIApp, calls: CallsInFlight) -> None:
        self._app = app
        self._calls = calls

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        session = headers.get(SESSION_HEADER, "")

        mark = ""

        async def receive_and_mark() -> Message:
            nonlocal mark
            message = await receive()
            if b"profile=mcp-app" in message.get("body", b""):
                mark = VIEWS_MARK
            return message

        async def receive_and_notice() -> Message:
            message = await receive()
            self._calls.notice(session, message.get("body", b""))
            return message

        async def send_with_session(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)[SESSION_HEADER] = secrets.token_hex(16) + mark
            await send(message)

        if session:
            await self._app(scope, receive_and_notice, send)
        elif headers.get("mcp-protocol-version", "") < "2026":
            await self._app(scope, receive_and_mark, send_with_session)
        else:
            await self._app(scope, receive, send)
