"""One run of Chromium, with the only server that it can reach."""

import asyncio
import logging
import os
import re
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from backline_opendaw.engine.bundle import Bundle
from backline_opendaw.engine.page import CLOSE_DEADLINE_S, EnginePage
from backline_opendaw.engine.priority import lower_process, lower_session
from backline_opendaw.engine.programs import SETUP_COMMAND, find_chromiums, is_root, no_chromium
from backline_opendaw.engine.samples import SampleStore
from backline_opendaw.engine.server import PageServer
from backline_opendaw.engine.settings import EngineSettings
from backline_service.errors import RackError, Unavailable

if TYPE_CHECKING:
    from playwright.async_api import Browser, BrowserType

logger = logging.getLogger(__name__)

START_DEADLINE_S = 60
SANDBOX_FAILURE = re.compile(
    "sandboxing failed|No usable sandbox|SUID sandbox|move to new namespace", re.IGNORECASE
)


def isolation_flags(address: str) -> list[str]:
    """These stop what a content security policy cannot: navigation, prefetching and WebRTC."""
    return [
        # Numeric addresses pass through these rules too, and a rule can name a port.
        f"--host-resolver-rules=MAP {address} {address}, MAP * ~NOTFOUND",
        "--no-proxy-server",
        # Chromium reads the first of these, and its headless shell the second.
        "--webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--disable-quic",
    ]


class EngineBrowser:
    def __init__(
        self, browser: "Browser", server: PageServer, sandboxed: bool, parts: AsyncExitStack
    ) -> None:
        self._browser = browser
        self._parts = parts
        self.server = server
        self.sandboxed = sandboxed
        # Names the page's sources, the engine's packages and the browser that runs them.
        self.build = f"{server.bundle_name} {browser.version}"

    @classmethod
    async def launch(cls, settings: EngineSettings, samples: SampleStore | None) -> Self:
        programs = find_chromiums(settings)
        if not programs:
            raise no_chromium(settings).error()
        bundle = await asyncio.to_thread(lambda: Bundle(settings.cache).build())
        from playwright.async_api import async_playwright

        parts = AsyncExitStack()
        try:
            server = PageServer(bundle, samples)
            parts.push_async_callback(asyncio.to_thread, server.close)
            playwright = await asyncio.wait_for(async_playwright().start(), START_DEADLINE_S)
            # Stopping Playwright's driver, or losing it, takes the browser down with it.
            parts.push_async_callback(playwright.stop)
            browser, sandboxed = await _launch_first(playwright.chromium, programs, server.address)
        except BaseException as error:
            await _close(parts)
            if isinstance(error, RackError) or not isinstance(error, Exception):
                raise
            logger.exception("Playwright did not start")
            raise Unavailable(
                "Playwright, which drives Chromium, did not start. The service's log has the cause."
            ) from error
        return cls(browser, server, sandboxed, parts)

    async def open_page(self, name: str) -> EnginePage:
        """A page in a context, and so a process, of its own. Open one at a time."""
        try:
            others = await asyncio.wait_for(self._renderers(), START_DEADLINE_S)
            opening = self._browser.new_page(accept_downloads=False)
            page = EnginePage(await asyncio.wait_for(opening, START_DEADLINE_S))
            await page.load(self.server.page_url(name), START_DEADLINE_S)
            page.processes = await asyncio.wait_for(self._renderers(), START_DEADLINE_S) - others
        except Exception as error:
            logger.warning("The %s page did not load: %s", name, error)
            raise Unavailable(
                "The openDAW engine did not load in Chromium. It starts afresh on the next call; "
                "if it fails again, update Chromium. The service's log has the cause."
            ) from error
        return page

    async def close(self) -> None:
        await _close(self._parts)

    async def _renderers(self) -> set[int]:
        session = await self._browser.new_browser_cdp_session()
        listed = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
        await session.detach()
        # As root, Chromium would put some of its threads ahead of every service.
        for process in listed:
            lower_process(process["id"], os.nice(0))
            if process["type"] == "browser":
                lower_session(process["id"])
        return {process["id"] for process in listed if process["type"] == "renderer"}


async def _launch_first(
    chromium: "BrowserType", programs: list[Path], address: str
) -> tuple["Browser", bool]:
    """The first of the programs that starts, and whether its sandbox is on."""
    for program in programs:
        # Chromium refuses to run its sandbox as root.
        for sandboxed in (False,) if is_root() else (True, False):
            try:
                launching = chromium.launch(
                    executable_path=program,
                    args=[*isolation_flags(address), "--js-flags=--expose-gc"],
                    chromium_sandbox=sandboxed,
                    timeout=START_DEADLINE_S * 1000,
                )
                return await asyncio.wait_for(launching, 2 * START_DEADLINE_S), sandboxed
            except Exception as error:
                logger.warning("%s did not start (sandbox: %s): %s", program, sandboxed, error)
                if not SANDBOX_FAILURE.search(str(error)):
                    break
    raise Unavailable(
        f"Chromium at {programs[0]} did not start. The service's log has its output. "
        f"To check the installation, run: {SETUP_COMMAND}"
    )


async def _close(parts: AsyncExitStack) -> None:
    with suppress(Exception):
        await asyncio.wait_for(parts.aclose(), 4 * CLOSE_DEADLINE_S)
