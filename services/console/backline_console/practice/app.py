"""The practice desk as an ASGI application: rows under /api, and watch streams."""

import asyncio
import json
from collections import Counter
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs

from pydantic_core import from_json

from backline_console.desk import Answer, JsonObject
from backline_console.openmixer.driver import SIMULATED_HEADER
from backline_console.practice.channel_rows import channel_rows
from backline_console.practice.memory_rows import memory_rows
from backline_console.practice.mixer import Mixer
from backline_console.practice.rig_rows import rig_rows
from backline_console.rows.model import View
from backline_console.rows.router import Router

COUNTERS = "/practice/counters"
FRAME_S = 0.05
MAX_DELTA_BYTES = 2**16


class PracticeDesk:
    def __init__(self, inputs: int) -> None:
        self._mixer = mixer = Mixer.with_inputs(inputs)
        self._requests = self._writes = self._watches = self._watches_opened = 0
        self._written: Counter[str] = Counter()
        counters = View(COUNTERS, " ".join(self._counters()), self._counters)
        self._router = Router(
            [*channel_rows(mixer), *memory_rows(mixer), *rig_rows(mixer), counters]
        )
        self._stopping = False

    def end_watches(self) -> None:
        self._stopping = True

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        method, target = scope["method"], scope["raw_path"].decode(errors="replace")
        # Outside /api there is only /health, which a real desk serves at its root.
        in_api = target == "/health" or f"{target}/".startswith("/api/")
        path = "/" + target.removeprefix("/api").strip("/") if in_api else ""
        self._count(method, path)
        delta = await _delta(receive) if method == "PATCH" else None
        answer = await self._router.answer(method, path, delta)
        query = scope["query_string"]
        watching = query and parse_qs(query.decode(errors="replace")).get("watch") == ["1"]
        if watching and method == "GET" and answer.status == 200:
            await self._watch(path, receive, send)
        else:
            await _reply(answer, send)

    def _counters(self) -> JsonObject:
        return {
            "requests": self._requests,
            "writes": self._writes,
            "writesByPath": dict(self._written),
            "watches": self._watches,
            "watchesOpened": self._watches_opened,
        }

    def _count(self, method: str, path: str) -> None:
        self._requests += path != COUNTERS
        if method == "PATCH":
            self._writes += 1
            found = self._router.find(path)
            if found and found[1] in found[0].instances:
                self._written[path] += 1

    async def _watch(self, path: str, receive: Any, send: Any) -> None:
        """A snapshot, then each change. Only a watch on the meters themselves starts them."""
        pumps = path == "/meters"
        paths = [path] if path != "/" else self._router.paths()
        shown: dict[str, str] = {}
        gone = asyncio.create_task(_disconnect(receive))
        self._watches += 1
        self._watches_opened += 1
        try:
            await send(_head(200, [("content-type", "text/event-stream")]))
            await self._send_changes(paths, shown, send)
            self._mixer.pumps += pumps
            try:
                rev = self._router.rev
                while not gone.done() and not self._stopping:
                    if pumps or rev != self._router.rev:
                        rev = self._router.rev
                        await self._send_changes(paths, shown, send)
                    await asyncio.wait([gone], timeout=FRAME_S)
            finally:
                self._mixer.pumps -= pumps
            await send({"type": "http.response.body"})
        finally:
            self._watches -= 1
            gone.cancel()

    async def _send_changes(self, paths: list[str], shown: dict[str, str], send: Any) -> None:
        events = []
        for path in paths:
            answer = await self._router.answer("GET", path)
            if (state := json.dumps(answer.part("state"))) != shown.get(path):
                shown[path] = state
                events.append(f"data: {answer.text}\n\n")
        if events:
            body = "".join(events).encode()
            await send({"type": "http.response.body", "body": body, "more_body": True})


async def _delta(receive: Any) -> object:
    """None, which is no delta, for a body that is too large or not JSON."""
    content, more = b"", True
    while more and len(content) <= MAX_DELTA_BYTES:
        message = await receive()
        content, more = content + message.get("body", b""), message.get("more_body", False)
    with suppress(ValueError):
        return from_json(content, allow_inf_nan=False) if len(content) <= MAX_DELTA_BYTES else None
    return None


async def _disconnect(receive: Any) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def _reply(answer: Answer, send: Any) -> None:
    content = answer.text.encode()
    headers = [("content-type", "application/json"), ("content-length", str(len(content)))]
    await send(_head(answer.status, headers + ([("allow", answer.allow)] if answer.allow else [])))
    await send({"type": "http.response.body", "body": content})


def _head(status: int, headers: list[tuple[str, str]]) -> JsonObject:
    encoded = [(name.encode(), value.encode()) for name, value in headers]
    encoded.append((SIMULATED_HEADER.encode(), b"true"))
    return {"type": "http.response.start", "status": status, "headers": encoded}
