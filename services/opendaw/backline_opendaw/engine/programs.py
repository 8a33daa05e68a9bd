"""Finds Chromium and npm, also for a process that an MCP client started with a bare PATH."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from backline_opendaw.engine.settings import EngineSettings
from backline_service.errors import Unavailable, quoted

SETUP_COMMAND = f"{shlex.quote(sys.executable)} -m backline_opendaw.setup"
USUAL_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/snap/bin")
# The headless shell starts with half the processor time of a whole browser, so it comes first.
# Ubuntu's chromium-browser is often only a stub that asks for a snap, so it comes last.
CHROMIUM_NAMES = (
    "chromium-headless-shell",
    "chromium",
    "google-chrome",
    "google-chrome-stable",
    "chromium-browser",
)
MAC_APPLICATIONS = ("Chromium", "Google Chrome")
PLAYWRIGHT_BUILDS = (
    "chromium_headless_shell-*/*/chrome-headless-shell",
    "chromium_headless_shell-*/*/headless_shell",
    "chromium-*/*/chrome",
    "chromium-*/*/*.app/Contents/MacOS/*",
)


class Problem(NamedTuple):
    what: str
    fix: str

    def error(self) -> Unavailable:
        return Unavailable(f"{self.what} {self.fix}")


NO_NODE = Problem(
    "The openDAW engine is not built yet, and building it needs Node.js and npm.",
    f"Install Node.js 20 or later (nvm does it without root), then run: {SETUP_COMMAND}",
)


def no_chromium(settings: EngineSettings) -> Problem:
    if settings.chromium:
        return Problem(
            f"BACKLINE_CHROMIUM is {quoted(settings.chromium, 200)}, which cannot be run.",
            "Set it to the path of Chromium or Chrome, or unset it.",
        )
    return Problem("No Chromium or Chrome was found.", f"Run: {SETUP_COMMAND}")


def find_chromiums(settings: EngineSettings) -> list[Path]:
    """Every browser that might host the engine, the preferred one first."""
    names = [Path(settings.chromium).expanduser()] if settings.chromium else _candidates(settings)
    found = (shutil.which(name, path=search_path()) for name in names)
    return [Path(program) for program in dict.fromkeys(found) if program]


def find_npm() -> Path | None:
    npm, node = (shutil.which(name, path=search_path()) for name in ("npm", "node"))
    return Path(npm) if npm and node else None


def search_path() -> str:
    nvm = sorted(Path.home().glob(".nvm/versions/node/*/bin"), reverse=True)
    return os.pathsep.join([*os.get_exec_path(), *USUAL_FOLDERS, *map(str, nvm)])


def is_root() -> bool:
    return os.geteuid() == 0


def _candidates(settings: EngineSettings) -> Iterator[Path]:
    yield from map(Path, CHROMIUM_NAMES)
    for folder in (Path("/Applications"), Path.home() / "Applications"):
        yield from (folder / f"{name}.app/Contents/MacOS/{name}" for name in MAC_APPLICATIONS)
    caches = Path("~/Library/Caches") if sys.platform == "darwin" else settings.cache_home
    browsers = (settings.playwright_browsers or caches / "ms-playwright").expanduser()
    for pattern in PLAYWRIGHT_BUILDS:
        yield from sorted(browsers.glob(pattern), reverse=True)
