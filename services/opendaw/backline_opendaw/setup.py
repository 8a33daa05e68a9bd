"""Gets the engine ready: a Chromium, the page's build, and the models. Run it as a module."""

import logging
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from backline_audio.models.catalog import MODELS
from backline_audio.models.store import ModelMissing
from backline_opendaw.engine.bundle import Bundle
from backline_opendaw.engine.programs import (
    SETUP_COMMAND,
    find_chromiums,
    is_root,
    no_chromium,
    search_path,
)
from backline_opendaw.engine.settings import EngineSettings
from backline_service.errors import RackError, Unavailable

INSTALL_DEADLINE_S = 900
VERSION_DEADLINE_S = 30
PLAYWRIGHT_INSTALL = [sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"]
INSTALL_ENVIRONMENT = {
    "DEBIAN_FRONTEND": "noninteractive",
    # Playwright tries five times, so a network that drops packets would hold it up for minutes.
    "PLAYWRIGHT_DOWNLOAD_CONNECTION_TIMEOUT": "5000",
}


def main(*, essential: bool = False) -> int:
    """`essential` leaves out what a first song can do without."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    settings = EngineSettings()
    with ThreadPoolExecutor() as pool:
        chromium = pool.submit(ensure_chromium, settings)
        build = pool.submit(Bundle(settings.cache).build)
    failures = [
        error for step in (chromium, build) if isinstance(error := step.exception(), RackError)
    ]
    for failure in failures:
        print(failure.message, file=sys.stderr)
    if failures:
        return 1
    print(f"The openDAW engine is ready: {build.result()}, in {chromium.result()}")
    if essential:
        return 0
    fetch_models()
    return 0


def fetch_models() -> None:
    """Ahead of their first use, which may be where there is no network. The DAW needs none."""
    for model in MODELS:
        try:
            model.fetch()
        except ModelMissing as error:
            print(error.message, file=sys.stderr)


def ensure_chromium(settings: EngineSettings) -> Path:
    if chromium := _working_chromium(settings):
        return chromium
    if settings.chromium:
        raise no_chromium(settings).error()
    for source, commands in _installers():
        print(f"Installing Chromium from {source}", file=sys.stderr)
        for command in commands:
            if complaint := _failure(command, INSTALL_DEADLINE_S):
                print(f"  That failed: {complaint}", file=sys.stderr)
        if chromium := _working_chromium(settings):
            return chromium
    raise Unavailable(
        "No working Chromium was found, and none could be installed. Run:\n"
        f"  {_manual_install()} && {SETUP_COMMAND}\n"
        "Without root: unpack Chrome for Testing in any folder, and set BACKLINE_CHROMIUM to it."
    )


def _working_chromium(settings: EngineSettings) -> Path | None:
    """A browser can be present and yet lack its system libraries."""
    for program in find_chromiums(settings):
        if not _failure([str(program), "--version"], VERSION_DEADLINE_S):
            return program
    return None


def _installers() -> Iterator[tuple[str, list[list[str]]]]:
    yield "Playwright", [PLAYWRIGHT_INSTALL]
    if is_root() and _has("apt-get"):
        install = ["apt-get", "install", "--yes", "--no-install-recommends"]
        yield "apt's headless shell", [["apt-get", "update"], [*install, "chromium-headless-shell"]]
        yield "apt", [[*install, "chromium"]]


def _manual_install() -> str:
    commands = {
        "brew": "brew install --cask google-chrome",
        "snap": "sudo snap install chromium",
        "apt-get": "sudo apt-get install chromium",
        "dnf": "sudo dnf install chromium",
        "pacman": "sudo pacman -S chromium",
    }
    available = (command for manager, command in commands.items() if _has(manager))
    return next(available, "export BACKLINE_CHROMIUM=/path/to/chrome")


def _has(program: str) -> bool:
    return shutil.which(program, path=search_path()) is not None


def _failure(command: list[str], deadline_s: float) -> str | None:
    """Runs the command, and says why it failed if it did."""
    try:
        finished = subprocess.run(
            command,
            env=INSTALL_ENVIRONMENT | os.environ | {"PATH": search_path()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=deadline_s,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if finished.returncode == 0:
        return None
    errors = (line for line in finished.stdout.splitlines() if line.startswith(("Error", "E:")))
    return next(errors, f"{Path(command[0]).name} exited with {finished.returncode}")


if __name__ == "__main__":
    sys.exit(main(essential="--essential" in sys.argv))
