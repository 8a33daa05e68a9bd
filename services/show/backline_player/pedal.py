"""The foot switch's presses. Its port is open while someone asks, and reopens when it is back."""

import asyncio
import time
from collections import deque
from contextlib import suppress

from backline_player.helper import Helper
from backline_service.errors import Unavailable

# A press that could not be passed on by then would act at the wrong moment.
FRESH_NS = 10**9
RETRY_S = 3.0
UNASKED_S = 10.0


class Pedal:
    def __init__(self, api: str) -> None:
        self._api, self._port = api, ""
        self._listening: asyncio.Task[None] | None = None
        self._presses: deque[tuple[int, str]] = deque(maxlen=16)
        self._news = asyncio.Event()
        self._asked_at = 0.0
        self.fault = ""

    async def press(self, port: str, after: int, wait_s: float) -> tuple[int, str]:
        """The first press since the stamp `after`, with its own stamp; or else no press."""
        self._asked_at, after = time.monotonic(), after or time.monotonic_ns()
        if port != self._port or not self._listening or self._listening.done():
            await self.close()
            self._port, self.fault = port, "The foot switch's port is opening."
            self._listening = asyncio.create_task(self._listen(port))
        if not self._first_since(after):
            self._news.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), wait_s)
        return self._first_since(after) or (after, "")

    async def close(self) -> None:
        if self._listening:
            self._listening.cancel()
            await asyncio.wait([self._listening])

    def _first_since(self, after: int) -> tuple[int, str] | None:
        oldest = max(after, time.monotonic_ns() - FRESH_NS)
        return next((press for press in self._presses if press[0] > oldest), None)

    @property
    def _is_wanted(self) -> bool:
        return time.monotonic() - self._asked_at < UNASKED_S

    async def _listen(self, port: str) -> None:
        while self._is_wanted:
            try:
                await self._hear(port)
            except Unavailable as loss:
                self.fault = loss.message
                self._news.set()
                await asyncio.sleep(RETRY_S)

    async def _hear(self, port: str) -> None:
        module = "backline_player.midi_input"
        helper, _ = await Helper.start(module, "The foot switch", api=self._api, port=port)
        self.fault = ""
        self._news.set()
        try:
            while self._is_wanted:
                if report := await helper.report():
                    self._presses.append((report["stamp"], report["press"]))
                    self._news.set()
        finally:
            await helper.close()
