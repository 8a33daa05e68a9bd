"""The status page in Chromium, on a phone's screen."""

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

from backline_opendaw.engine.programs import find_chromiums
from backline_opendaw.engine.settings import EngineSettings
from tests.support.rack import running_rack

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=document.title='ran'>.wav"
QUIET_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# The height of the waveform at a fraction of its width.
HEIGHT = """(canvas, at) => canvas.getContext("2d")
    .getImageData(at * canvas.width, 0, 1, canvas.height).data
    .filter((value, index) => index % 4 === 3 && value > 0).length / canvas.height"""

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def rack(tmp_path_factory, fog):
    folder = tmp_path_factory.mktemp("page")
    backends = f"fog={fog.address},desk=unix:{folder}/absent"
    with running_rack(folder / "w", "--backends", backends, services="none", wait=False) as running:
        running.wait_until("up", "fog")
        yield running


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=find_chromiums(EngineSettings())[0], args=QUIET_FLAGS
        )


@pytest.fixture
def page(browser, rack):
    page = browser.new_page(viewport={"width": 375, "height": 700})
    faults, requested = [], []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: requested.append(request.url))
    home = rack.url.removesuffix("mcp")
    assert page.goto(home).status == 401
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert not faults and all(url.startswith(home) for url in requested)
    page.close()


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Open").click()


def test_it_shows_nothing_until_the_token_is_right(page, rack):
    sign_in(page, "wrong ✓")
    expect(page.get_by_role("alert")).to_contain_text("refused that token")
    assert "fog" not in page.content()
    assert rack.http(None).get("/api/status").status_code == 401
    sign_in(page, rack.token)
    up, down = page.locator("#backends li").first, page.locator("#backends li").last
    expect(up.get_by_text("simulated")).to_be_visible()
    expect(down).to_contain_text("Fix: Start it")
    expect(down.get_by_text("simulated")).to_be_hidden()


def test_a_job_shows_its_progress_and_can_be_cancelled(page, rack, fog):
    job = rack.call("fog_fill", label="on the page", hold=True, wait_s=0)["job"]
    assert rack.http(rack.read_token).post(f"/api/jobs/{job['id']}/cancel").status_code == 403
    sign_in(page, rack.token)
    expect(page.locator("#jobs progress").first).to_have_js_property("value", 0.5)
    expect(page.locator("#calls")).to_contain_text("fog_fill")
    page.get_by_role("button", name="Cancel").click()
    fog.wait_for("cancelled on the page")
    expect(page.locator("#jobs li").first).to_contain_text("cancelled")


def test_a_dropped_file_is_stored_drawn_played_and_named_as_text(page, rack, tmp_path):
    tone = 0.5 * np.sin(np.arange(24_000) / 8)
    soundfile.write(tmp_path / "take.wav", np.concatenate([0 * tone, tone]), 8000)
    content = (tmp_path / "take.wav").read_bytes()
    sign_in(page, rack.token)
    expect(page.locator("#drop")).to_be_visible()
    carried = page.evaluate_handle(
        """([bytes, name]) => {
            const carried = new DataTransfer()
            carried.items.add(new File([new Uint8Array(bytes)], name))
            return carried
        }""",
        [list(content), MARKUP],
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": carried})
    row = page.locator("#audio li").first
    expect(row.get_by_role("link")).to_have_text(f"uploads/{MARKUP}")
    row.scroll_into_view_if_needed()
    expect(row).to_contain_text("0:06")
    assert (rack.workspace / "uploads" / MARKUP).read_bytes() == content
    assert page.locator("img").count() == 0 and page.title() == "Backline"
    heights = [row.locator("canvas").evaluate(HEIGHT, at) for at in (0.25, 0.75)]
    assert heights == pytest.approx([0, 0.5], abs=0.05)
    row.get_by_role("button", name="Play").click()
    expect(page.locator("#player")).not_to_have_js_property("currentTime", 0)
    page.dispatch_event("#drop", "drop", {"dataTransfer": carried})
    expect(page.locator("#uploads li").first).to_contain_text("exists")
