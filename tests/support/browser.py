"""Chromium, for the tests of the rack's pages."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from backline_opendaw.engine.programs import find_chromiums
from backline_opendaw.engine.settings import EngineSettings

PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
QUIET_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # No name leads anywhere but to this machine.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]

expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    """Give `PHONE` or `DESKTOP` to its `new_context`."""
    with sync_playwright() as playwright:
        program = find_chromiums(EngineSettings())[0]
        yield playwright.chromium.launch(executable_path=program, args=QUIET_FLAGS)
