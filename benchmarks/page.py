"""A ten-minute file on the listening page: from opening the page to a waveform, and to sound."""

import statistics
import time

import numpy as np
import soundfile
from playwright.sync_api import expect

from benchmarks.measuring import report
from tests.page.hearing import RATE, TAP
from tests.page.steps import button
from tests.support.browser import DESKTOP, chromium
from tests.support.rack import running_rack

MINUTES = 10
VISITS = 5


def visit(context, home, name):
    """Seconds to the waveform, and to the sound."""
    page, began = context.new_page(), time.perf_counter()
    page.goto(home)
    row = page.locator(f"#files li[data-key='{name}']")
    wait_for(page, "document.querySelector('.facts')?.textContent.includes('LUFS')")
    drawn_s = time.perf_counter() - began
    button(row, "Play").click()
    wait_for(page, "isSounding()")
    sounding_s = time.perf_counter() - began
    page.close()
    return drawn_s, sounding_s


def wait_for(page, condition):
    """Playwright's own waiting needs `eval`, which the page's policy forbids."""
    page.evaluate(
        f"async () => {{while (!({condition})) await new Promise(r => setTimeout(r, 10))}}"
    )


def run(folder):
    noise = np.random.default_rng(0).normal(0, 0.1, (60 * RATE, 2))
    with running_rack(folder / "workspace", services="opendaw") as rack, chromium() as browser:
        context = browser.new_context(**DESKTOP)
        context.add_init_script(TAP)
        link = rack.http().post("/api/links", json={"scope": "read"}).json()["url"]
        page = context.new_page()
        page.goto(link)
        expect(page.get_by_label("Search")).to_be_visible()
        page.close()
        for name in ("long.wav", "long.flac"):
            with soundfile.SoundFile(rack.workspace / name, "w", RATE, 2, "PCM_24") as file:
                for _ in range(MINUTES):
                    file.write(noise)
            first, *later = (visit(context, link.split("#")[0], name) for _ in range(1 + VISITS))
            drawn_s, sounding_s = map(statistics.median, zip(*later, strict=True))
            report(f"{name}, first visit: waveform", first[0], "s")
            report(f"{name}, first visit: sound", first[1], "s")
            report(f"{name}, second visit: sound", later[0][1], "s", under=2)
            report(f"{name}, later visits: waveform", drawn_s, "s", under=2)
            report(f"{name}, later visits: sound", sounding_s, "s", under=2)
            (rack.workspace / name).unlink()
