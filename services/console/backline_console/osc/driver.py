"""A desk that speaks OSC, behind the same rows and envelopes as an OpenMixer console."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager, closing

from backline_console.desk import Answer, BadAnswer, Desk, JsonObject, Method
from backline_console.osc.link import Line, Link
from backline_console.osc.memory_rows import LineRow, Recall, SceneList
from backline_console.osc.meters import Bank, MeterReader, metered
from backline_console.osc.model import Model
from backline_console.osc.row import OscRow, before_sending, raw_on_demand
from backline_console.osc.scene import Scene, split_line
from backline_console.rows.head_amp import HeadAmp
from backline_console.rows.metering import SPECTRUM, MetersRow, spectrum_of
from backline_console.rows.model import READ_ONLY, Instance, Row
from backline_console.rows.router import Router
from backline_service.addresses import url_host
from backline_service.desk_rows import SOCKET, StripRow
from backline_service.errors import quoted

# The roster and OPTIONS come from our own tables, and are given only for a desk heard this lately.
HEARD_WITHIN_S = 1
# The desk's own pace.
FRAME_S = 0.05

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


class _Spectrum(Row):
    def __init__(self, meters: MeterReader, bank: Bank) -> None:
        super().__init__(SPECTRUM, dict.fromkeys(spectrum_of([]), READ_ONLY))
        self._meters, self._bank = meters, bank

    async def read(self, instance: Instance) -> JsonObject:
        return spectrum_of(*await self._meters.read([self._bank]))


class OscDesk(Desk):
    def __init__(
        self, model: Model, host: str, port: int | None, more_rows: Sequence[Row] = ()
    ) -> None:
        port = port or model.port
        self.address = f"{model.scheme}://{url_host(host)}:{port}"
        self.simulated = False
        self.model = model
        self._link = link = Link(host, port, self.address, model.title, model.page)
        self._health, self._meters = _Health(link), MeterReader(link, model.banks)
        rows: Mapping[str, Row] = {table.template: OscRow(link, *table) for table in model.tables}
        (sockets,) = (row for template, row in rows.items() if template.startswith(SOCKET))
        unmeasured = {"at": 0, "channels": metered(model.banks)}
        self._router = Router(
            [
                *rows.values(),
                HeadAmp(rows[StripRow.SOURCE.template], sockets),
                MetersRow(lambda: unmeasured),
                _Spectrum(self._meters, model.analyser),
                *(kind(link, model) for kind in (SceneList, Recall, LineRow)),
                self._health,
                *more_rows,
            ]
        )

    async def request(self, method: Method, path: str, delta: JsonObject | None = None) -> Answer:
        await self._greet()
        return await self._router.answer(method, path, delta)

    async def read_rows(self, paths: Sequence[str]) -> dict[str, JsonObject]:
        """The states of those that the desk has, in a few batches of packets."""
        await self._greet()
        with closing(await self._link.open()) as line:
            raw = raw_on_demand(line, self.model.scales)
            return await raw.settle(
                lambda: {path: one for path in paths if (one := self.model.state(raw.get, path))}
            )

    async def read_scene(self) -> Scene:
        await self._greet()
        with closing(await self._link.open()) as line:
            lines = await line.read_lines(self.model.node_at)
            if not lines:
                raise BadAnswer(f"The desk does not answer /node, as {self.model.title} does.")
            scene = Scene(self.model)
            for address in filter(lines.__contains__, self.model.node_at):
                try:
                    scene.take(lines[address])
                except ValueError:
                    await self._take_by_value(scene, line, lines[address])
        return scene

    async def _take_by_value(self, scene: Scene, line: Line, text: str) -> None:
        """A line that is spelt in a way that we do not know still has its values on the wire."""
        address, tokens = split_line(text)
        leaves = self.model.node_at[address].leaves[: len(tokens)]
        raw = await line.read_known(filter(None, leaves))
        try:
            for at, leaf in enumerate(leaves):
                tokens[at] = self.model.scales[leaf].token(raw[leaf]) if leaf in raw else tokens[at]
            scene.take(" ".join([address, *tokens]))
        except (ValueError, LookupError, TypeError):
            message = f"The desk gives {quoted(text.strip())}, unlike {self.model.title}."
            raise BadAnswer(message) from None

    @asynccontextmanager
    async def watch_meters(self) -> AsyncIterator[AsyncIterator[JsonObject]]:
        async with aclosing(self._frames()) as frames:
            yield frames

    async def close(self) -> None:
        self._meters.close()

    async def _greet(self) -> None:
        if time.monotonic() - self._link.last_heard > HEARD_WITHIN_S:
            with before_sending():
                await self._health.read(())
            self.simulated = "emulator" in self._health.server_name.casefold()

    async def _frames(self) -> AsyncGenerator[JsonObject]:
        while True:
            next_at = time.monotonic() + FRAME_S
            yield {"state": await self._meters.frame()}
            await asyncio.sleep(next_at - time.monotonic())
