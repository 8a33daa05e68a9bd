"""An X32 or M32 behind the same rows and envelopes as an OpenMixer console."""

import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager, closing

from backline_console.desk import Answer, Desk, JsonObject, Method
from backline_console.osc.link import Link
from backline_console.rows.metering import MetersRow
from backline_console.rows.model import READ_ONLY, Instance, Row
from backline_console.rows.router import Router
from backline_console.x32.channel_rows import channel_rows
from backline_console.x32.meters import METERED, Meters
from backline_service.addresses import url_host

DEFAULT_PORT = 10023
# The roster and OPTIONS come from our own tables, and are given only for a desk heard this lately.
HEARD_WITHIN_S = 1

_INFO = ("oscVersion", "name", "model", "firmware")


class _Health(Row):
    def __init__(self, link: Link) -> None:
        super().__init__("/health", dict.fromkeys(_INFO, READ_ONLY))
        self._link = link
        self.server_name = ""

    async def read(self, instance: Instance) -> JsonObject:
        with closing(await self._link.open()) as line:
            info = (await line.read(["/info"]))["/info"]
        state = dict(zip(_INFO, map(str, info), strict=False))
        self.server_name = state.get("name", "")
        return state


class X32(Desk):
    def __init__(self, host: str, port: int | None) -> None:
        port = port or DEFAULT_PORT
        self.address = f"x32://{url_host(host)}:{port}"
        self.simulated = False
        self._link = Link(host, port, self.address, model="an X32", page="Setup, Network")
        self._health, self._meters = _Health(self._link), Meters(self._link)
        unmeasured = MetersRow(lambda: {"at": 0, "channels": METERED})
        self._router = Router([*channel_rows(self._link), unmeasured, self._health])

    async def request(self, method: Method, path: str, delta: JsonObject | None = None) -> Answer:
        if time.monotonic() - self._link.last_heard > HEARD_WITHIN_S:
            await self._health.read(())
            self.simulated = "emulator" in self._health.server_name.casefold()
        return await self._router.answer(method, path, delta)

    @asynccontextmanager
    async def watch_meters(self) -> AsyncIterator[AsyncIterator[JsonObject]]:
        async with aclosing(self._frames()) as frames:
            yield frames

    async def close(self) -> None:
        self._meters.close()

    async def _frames(self) -> AsyncGenerator[JsonObject]:
        while True:
            yield {"state": await self._meters.frame()}
