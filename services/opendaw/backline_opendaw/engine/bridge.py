"""The bridge between Python and the openDAW engine."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from backline_opendaw.engine.browser import EngineBrowser
from backline_opendaw.engine.capacity import engines_at_once
from backline_opendaw.engine.page import EnginePage
from backline_opendaw.engine.priority import lower_process
from backline_opendaw.engine.samples import SampleStore
from backline_opendaw.engine.server import PageServer
from backline_opendaw.engine.settings import EngineSettings
from backline_service.errors import RackError, Unavailable

CALL_DEADLINE_S = 60.0
# Each takes a core and a few hundred megabytes.
MAX_RENDERS_AT_ONCE = 2
# A warm page saves the next render about a second, and holds over a hundred megabytes.
RENDER_PAGE_IDLE_S = 180.0


@dataclass(frozen=True)
class RenderPage:
    page: EnginePage
    server: PageServer
    build: str
    engine_slots: asyncio.Semaphore  # shared by all renders
    # Work that a render left to be done after its answer. It ends by itself if the page closes.
    background_tasks: list[asyncio.Task[None]] = field(default_factory=list, compare=False)

    async def finish_background_tasks(self) -> None:
        if self.background_tasks:
            await asyncio.wait(self.background_tasks)
            self.background_tasks.clear()

    async def close(self) -> None:
        await self.page.close()
        await self.finish_background_tasks()

    def give_way(self) -> None:
        """Call it after starting an engine, whose thread begins at the usual priority."""
        for process in self.page.processes:
            lower_process(process)


class HeadlessDawBridge:
    """Runs the engine in headless Chromium, from first use and afresh after any failure.

    No call is ever repeated. A fresh page holds no projects: `await start()`, then compare
    `generation` to learn whether they must be loaded again.
    """

    def __init__(
        self, samples: SampleStore | None = None, settings: EngineSettings | None = None
    ) -> None:
        self._samples = samples
        self.settings = settings or EngineSettings()
        self._browser: EngineBrowser | None = None
        self._page: EnginePage | None = None
        self._pages_opened = 0
        self._starting: asyncio.Task[EnginePage] | None = None
        self._browser_lock = asyncio.Lock()
        self._render_slots = asyncio.Semaphore(MAX_RENDERS_AT_ONCE)
        self._engine_slots = asyncio.Semaphore(self.settings.render_workers or engines_at_once())
        # Each with the task that will close it.
        self._idle_render_pages: dict[RenderPage, asyncio.Task[None]] = {}

    @property
    def running(self) -> bool:
        return self._page is not None and self._page.alive

    @property
    def generation(self) -> int:
        """Changes when the page is lost, and again when a fresh one is ready."""
        return 2 * self._pages_opened - self.running

    @property
    def sandboxed(self) -> bool | None:
        """Whether Chromium's sandbox is on; None until Chromium has started."""
        return self._browser.sandboxed if self._browser else None

    async def start(self) -> None:
        """Returns once the engine has answered, so a crash a moment ago is noticed here."""
        if self._page is not None and self._page.alive:
            with suppress(RackError):
                await self._page.call("ping", None, CALL_DEADLINE_S)
        await self._editing_page()

    async def stop(self) -> None:
        if self._starting is not None:
            self._starting.cancel()
            await asyncio.wait([self._starting])
        async with self._browser_lock:
            await self._close_browser()

    async def evaluate(
        self, script: str, argument: object = None, *, deadline_s: float = CALL_DEADLINE_S
    ) -> Any:
        """Runs a JavaScript expression or function. `argument` reaches it as a value."""
        return await (await self._editing_page()).evaluate(script, argument, deadline_s)

    async def call(
        self, operation: str, argument: object = None, *, deadline_s: float = CALL_DEADLINE_S
    ) -> Any:
        """Runs one of the page's operations, with JSON data in and out."""
        return await (await self._editing_page()).call(operation, argument, deadline_s)

    @asynccontextmanager
    async def render_page(self) -> AsyncIterator[RenderPage]:
        """A page for one render, which can neither hold up editing nor take it down."""
        async with self._render_slots:
            opening = asyncio.ensure_future(self._idle_render_page())
            try:
                lent = await asyncio.shield(opening)
                yield lent
            except BaseException:
                # Even a render that was cancelled before it had its page must close that page.
                with suppress(RackError):
                    await (await opening).close()
                raise
            lent.page.warnings.clear()
            self._idle_render_pages[lent] = asyncio.create_task(self._close_when_idle(lent))

    async def _close_when_idle(self, idle: RenderPage) -> None:
        await asyncio.sleep(RENDER_PAGE_IDLE_S)
        del self._idle_render_pages[idle]
        await idle.close()
        async with self._browser_lock:
            if self._browser is not None:
                await self._browser.release_unused()

    async def _idle_render_page(self) -> RenderPage:
        while self._idle_render_pages:
            idle, closing = self._idle_render_pages.popitem()
            closing.cancel()
            await idle.finish_background_tasks()
            if await idle.page.responds():
                return idle
            await idle.close()
        page, browser = await self._open_page("render")
        return RenderPage(page, browser.server, browser.build, self._engine_slots)

    async def _editing_page(self) -> EnginePage:
        if self._page is not None and self._page.alive:
            return self._page
        if self._starting is None or self._starting.done():
            self._starting = asyncio.create_task(self._open_editing_page())
        # Callers share one start, and it goes on when one of them gives up.
        starting = self._starting
        await asyncio.wait([starting])
        if starting.cancelled():
            raise Unavailable("The openDAW engine was stopped while it was starting.")
        return starting.result()

    async def _open_editing_page(self) -> EnginePage:
        if self._page is not None:
            await self._page.close()
        page, _ = await self._open_page("editing")
        self._page = page
        self._pages_opened += 1
        return page

    async def _open_page(self, name: str) -> tuple[EnginePage, EngineBrowser]:
        async with self._browser_lock:
            if self._browser is not None:
                with suppress(Unavailable):
                    return await self._browser.open_page(name), self._browser
                await self._close_browser()
            self._browser = await EngineBrowser.launch(self.settings, self._samples)
            try:
                return await self._browser.open_page(name), self._browser
            except Unavailable:
                await self._close_browser()
                raise

    async def _close_browser(self) -> None:
        if self._page is not None:
            await self._page.close()
        while self._idle_render_pages:
            idle, closing = self._idle_render_pages.popitem()
            closing.cancel()
            await idle.close()
        browser, self._browser = self._browser, None
        if browser is not None:
            await browser.close()
