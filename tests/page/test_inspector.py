"""The official Inspector as a hosted client: it signs in with OAuth, and shows the player."""

import base64
import json
import os
import subprocess
from pathlib import Path
from urllib.parse import urlencode

import playwright
import pytest
from playwright.sync_api import expect

from tests.page.hearing import HZ, TAP, expect_levels
from tests.page.steps import button, drag_across
from tests.support.browser import DESKTOP
from tests.support.ports import free_port
from tests.support.rack import REPOSITORY
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

INSPECTOR = REPOSITORY / "tests/conformance/node_modules/.bin/mcp-inspector"
NODE = Path(playwright.__file__).with_name("driver") / "node"
KEY = "the-inspectors-own-token"


@pytest.fixture
def inspector(tmp_path):
    port = free_port()
    environment = {
        "PATH": os.defpath,
        "HOME": str(tmp_path),
        "HOST": "127.0.0.1",
        "CLIENT_PORT": str(port),
        "MCP_SANDBOX_PORT": "0",
        "MCP_APP_ORIGIN_PORT": "0",
        "MCP_AUTO_OPEN_ENABLED": "false",
        "MCP_INSPECTOR_API_TOKEN": KEY,
        "MCP_INSPECTOR_SECRET_STORE": "memory",
    }
    log, url = tmp_path / "inspector.log", f"http://127.0.0.1:{port}"
    command = [NODE, INSPECTOR, "--web"]
    with (
        log.open("w") as sink,
        subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=sink, stderr=sink) as run,
    ):
        try:
            eventually(lambda: url in log.read_text(), "the Inspector")
            yield url
        finally:
            run.terminate()


def test_the_inspector_signs_in_and_plays_a_master(browser, rack, inspector, tmp_path):
    arguments = json.dumps({"files": ["stems/Song/keys.wav"], "lufs": -14})
    wanted = {
        "serverUrl": f"{rack.url}/studio",
        "autoConnect": KEY,
        "openApp": "audio_master",
        "appArgs": base64.urlsafe_b64encode(arguments.encode()).decode(),
        "autoOpen": KEY,
    }
    address = f"{inspector}/?{urlencode(wanted)}"
    page = browser.new_page(**DESKTOP)
    page.add_init_script(TAP)
    try:
        page.goto(address)
        expect(page.get_by_role("heading", name="MCP Inspector” use your rack?")).to_be_visible()
        page.screenshot(path=tmp_path / "consent.png")
        page.get_by_label("token").fill(rack.token)
        button(page, "Allow").click()
        expect(page.get_by_test_id("connection-status")).to_have_attribute(
            "data-status", "connected"
        )
        (grant,) = [g for g in rack.http().get("/api/grants").json()["grants"] if g["profile"]]
        assert (grant["scope"], grant["profile"]) == ("full", "studio")

        page.goto(address)
        inner = page.frame_locator("iframe").frame_locator("iframe")
        expect(inner.locator(".side")).to_have_count(2)
        view = page.frames[-1]
        button(view, "Play").click()
        expect_levels(view, {660: 0.1, HZ: 0})
        drag_across(page, view.get_by_role("slider"), 0.26, 0.51)
        button(view, "Send").click()
        expect(page.get_by_test_id("apps-messages")).to_contain_text("0:15 to 0:30")
    finally:
        page.screenshot(path=tmp_path / "inspector.png")
        page.close()
