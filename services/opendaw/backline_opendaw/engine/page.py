"""One page in the browser: calls with deadlines, and failures in the rack's own words."""

import asyncio
import json
import logging
from collections.abc import Awaitable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from backline_service.errors import (
    Conflict,
    InvalidArgument,
    LimitExceeded,
    NotFound,
    Outcome,
    RackError,
    Timeout,
    Unavailable,
)

if TYPE_CHECKING:
    from playwright.async_api import ConsoleMessage, Page

logger = logging.getLogger(__name__)

CLOSE_DEADLINE_S = 10
MAX_WARNINGS = 20
ENGINE_PREFIX = "OFFLINE-ENGINE"
REFUSALS = {kind.code: kind for kind in (InvalidArgument, NotFound, Conflict, LimitExceeded)}


class EnginePage:
    def __init__(self, page: "Page") -> None:
        self._page = page
        self._lost = asyncio.Event()
        self._closing: asyncio.Future[None] | None = None
        self.warnings: list[str] = []
        # The ids of the processes that Chromium started for it.
        self.processes: set[int] = set()
        page.on("console", self._keep_warning)

    @property
    def alive(self) -> bool:
        return not self._lost.is_set()

    async def load(self, url: str, deadline_s: float) -> None:
        self._page.on("crash", lambda _: self._lost.set())
        self._page.on("close", lambda _: self._lost.set())
        await self._answer(self._page.goto(url, timeout=0), deadline_s)
        # A page that has gone anywhere else holds no engine any more.
        self._page.on(
            "framenavigated", lambda frame: None if frame.parent_frame else self._lost.set()
        )
        await self.call("ping", None, deadline_s)

    async def evaluate(self, script: str, argument: object, deadline_s: float) -> Any:
        return await self._answer(self._page.evaluate(script, argument), deadline_s)

    async def call(self, operation: str, argument: object, deadline_s: float) -> Any:
        try:
            request = [operation, json.dumps(argument, allow_nan=False)]
        except ValueError as error:
            raise InvalidArgument("The engine takes only finite numbers.") from error
        script = "([operation, argument]) => backline.call(operation, argument)"
        reply = json.loads(await self.evaluate(script, request, deadline_s))
        if refusal := reply.get("refusal"):
            raise REFUSALS[refusal["code"]](refusal["message"], nearest=refusal["nearest"])
        if failure := reply.get("failure"):
            logger.error("%s failed in the engine: %s", operation, failure.get("stack"))
            raise RackError(f"The openDAW engine failed: {failure['message'][:300]}")
        return reply["value"]

    async def responds(self) -> bool:
        if not self.alive:
            return False
        try:
            probe = self._page.evaluate("'backline' in window")
            return bool(await asyncio.wait_for(probe, CLOSE_DEADLINE_S))
        except Exception:
            return False

    async def close(self) -> None:
        """Ends the page's process, even one that is stuck in a loop."""
        self._lost.set()
        self._closing = self._closing or asyncio.ensure_future(self._close_context())
        await asyncio.shield(self._closing)

    async def _close_context(self) -> None:
        with suppress(Exception):
            await asyncio.wait_for(self._page.context.close(), CLOSE_DEADLINE_S)

    async def _answer(self, request: Awaitable[Any], deadline_s: float) -> Any:
        answer, loss = asyncio.ensure_future(request), asyncio.ensure_future(self._lost.wait())
        try:
            done, _ = await asyncio.wait(
                (answer, loss), timeout=deadline_s, return_when=asyncio.FIRST_COMPLETED
            )
        finally:
            answer.cancel()
            loss.cancel()
        error = answer.exception() if answer in done else None
        if answer in done and error is None:
            return answer.result()
        # Playwright raises alike for a script that throws and for a browser that has died.
        if error is not None and await self.responds():
            thrown = str(error).partition("\n")[0].partition(": ")[2]
            raise RackError(f"The script failed in the openDAW engine: {thrown[:300]}") from error
        await self.close()
        if not done:
            raise Timeout(
                f"The openDAW engine did not answer within {deadline_s:g} s and was stopped. "
                "It starts afresh on the next call."
            )
        raise Unavailable(
            "The openDAW engine stopped during the call. It starts afresh on the next call.",
            outcome=Outcome.UNKNOWN,
        ) from error

    def _keep_warning(self, message: "ConsoleMessage") -> None:
        if message.text.startswith(ENGINE_PREFIX) and len(self.warnings) < MAX_WARNINGS:
            text = message.text.removeprefix(ENGINE_PREFIX).strip().partition("\n")[0][:300]
            if text not in self.warnings:
                self.warnings.append(text)
