"""Chromium, with the only server that it can reach.

Renders get a second run of it. Linux lowers a whole session at once, and a run of Chromium is one
session, so that is the only way for renders to give way while edits keep their share.
"""

import asyncio
import logging
import os
import re
import shutil
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from functools import partial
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
# Not one that a launcher script has put in its place, which may be the user's own.
PROFILE = re.compile(r"--user-data-dir=(.*/playwright_chromium[^/]*)")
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
        self,
        browser: "Browser",
        server: PageServer,
        sandboxed: bool,
        parts: AsyncExitStack,
        launch_another: Callable[[], Awaitable["Browser"]] | None = None,
    ) -> None:
        self._browser = browser
        self._launch_another = launch_another
        self._rendering: Browser | None = None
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
            profiles: list[str] = []
            parts.push_async_callback(asyncio.to_thread, _remove, profiles)
            playwright = await asyncio.wait_for(async_playwright().start(), START_DEADLINE_S)
            # Stopping Playwright's driver, or losing it, takes the browser down with it.
            parts.push_async_callback(playwright.stop)
            launch = partial(_launch, playwright.chromium, server.address, profiles)
            browser, program, sandboxed = await _launch_first(launch, programs)
        except BaseException as error:
            await _close(parts)
            if isinstance(error, RackError) or not isinstance(error, Exception):
                raise
            logger.exception("Playwright did not start")
            raise Unavailable(
                "Playwright, which drives Chromium, did not start. The service's log has the cause."
            ) from error
        return cls(browser, server, sandboxed, parts, partial(launch, program, sandboxed))

    async def open_page(self, name: str) -> EnginePage:
        """A page in a context, and so a process, of its own. Open one at a time."""
        try:
            browser = await self._for_rendering() if name == "render" else self._browser
            others = await asyncio.wait_for(_processes(browser), START_DEADLINE_S)
            opening = browser.new_page(accept_downloads=False)
            page = EnginePage(await asyncio.wait_for(opening, START_DEADLINE_S))
            await page.load(self.server.page_url(name), START_DEADLINE_S)
            for pid, kind in (
                await asyncio.wait_for(_processes(browser), START_DEADLINE_S)
            ).items():
                # As root, Chromium would put some of its threads ahead of every service.
                lower_process(pid, os.nice(0))
                if kind == "browser" and browser is self._rendering:
                    lower_session(pid)
                if kind == "renderer" and pid not in others:
                    page.processes.add(pid)
        except Exception as error:
            logger.warning("The %s page did not load: %s", name, error)
            raise Unavailable(
                "The openDAW engine did not load in Chromium. It starts afresh on the next call; "
                "if it fails again, update Chromium. The service's log has the cause."
            ) from error
        return page

    async def close(self) -> None:
        await _close(self._parts)

    async def release_unused(self) -> None:
        """Ends the Chromium of the renders, if it has no page left."""
        if self._rendering is not None and not self._rendering.contexts:
            unused, self._rendering = self._rendering, None
            with suppress(Exception):
                await asyncio.wait_for(unused.close(), CLOSE_DEADLINE_S)

    async def _for_rendering(self) -> "Browser":
        if self._launch_another and not (self._rendering and self._rendering.is_connected()):
            self._rendering = await self._launch_another()
        return self._rendering or self._browser


async def _processes(browser: "Browser") -> dict[int, str]:
    session = await browser.new_browser_cdp_session()
    listed = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
    await session.detach()
    return {process["id"]: process["type"] for process in listed}


async def _launch(
    chromium: "BrowserType", address: str, profiles: list[str], program: Path, sandboxed: bool
) -> "Browser":
    """It adds the folder of the browser's profile to `profiles`."""
    launching = chromium.launch(
        executable_path=program,
        # Only with the last flag does Chromium tell its command line.
        args=[*isolation_flags(address), "--js-flags=--expose-gc", "--enable-automation"],
        chromium_sandbox=sandboxed,
        timeout=START_DEADLINE_S * 1000,
    )
    async with asyncio.timeout(2 * START_DEADLINE_S):
        browser = await launching
        session = await browser.new_browser_cdp_session()
        arguments = (await session.send("Browser.getBrowserCommandLine"))["arguments"]
        await session.detach()
    profiles.extend(found[1] for found in map(PROFILE.fullmatch, arguments) if found)
    return browser


def _remove(profiles: list[str]) -> None:
    """The driver deletes a dead browser's profile in the background, and stops without waiting."""
    for profile in profiles:
        shutil.rmtree(profile, ignore_errors=True)


async def _launch_first(
    launch: Callable[[Path, bool], Awaitable["Browser"]], programs: list[Path]
) -> tuple["Browser", Path, bool]:
    """The first of the programs that starts, and whether its sandbox is on."""
    for program in programs:
        # Chromium refuses to run its sandbox as root.
        for sandboxed in (False,) if is_root() else (True, False):
            try:
                return await launch(program, sandboxed), program, sandboxed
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
