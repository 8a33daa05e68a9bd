"""The SDK's own OAuth client, with a person at the consent page in Chromium."""

from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import pytest
from mcp.client.oauth import BrowserAuth
from playwright.sync_api import expect

from tests.support.agent import agent_for
from tests.support.browser import DESKTOP, PHONE, chromium

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)> Chat"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def connect(gateway):
    """Starts a client. Gives the address that it opens, and the future of its tools' names."""
    addresses = Queue()

    async def open_url(url):
        addresses.put(url)

    def list_tools(path, options):
        auth = BrowserAuth(MARKUP, open_url=open_url, **options)
        with agent_for(f"{gateway.base_url}{path}", auth=auth) as agent:
            return set(agent.tools())

    def start(path, **options):
        tools = ThreadPoolExecutor(1).submit(list_tools, path, options)
        return addresses.get(timeout=60), tools

    return start


def test_a_registered_client_gets_read_only_access(browser, connect, tmp_path):
    address, tools = connect("/mcp/studio")
    page = browser.new_page(**PHONE)
    page.goto(address)
    expect(page.get_by_role("heading")).to_contain_text(MARKUP)
    expect(page.locator("#destination")).to_have_text("127.0.0.1")
    page.get_by_label("Read-only").check()
    page.get_by_label("token").fill("wrong")
    page.get_by_role("button", name="Allow").click()
    expect(page.get_by_role("alert")).to_have_text("The rack refused that token.")
    page.screenshot(path=tmp_path / "consent.png")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.get_by_label("token").fill("owner")
    page.get_by_role("button", name="Allow").click()
    assert tools.result(60) == {"rack_status", "rack_files"}


def test_a_client_with_a_document_is_denied_and_then_allowed(browser, connect, site):
    client_id = site.publish("/sdk.json", redirect_uris=["http://127.0.0.1/cimd/callback"])
    page = browser.new_page(**DESKTOP)
    address, tools = connect("/mcp", client_metadata_url=client_id)
    page.goto(address)
    page.get_by_role("button", name="Deny").click()
    assert "access_denied" in repr(tools.exception(60))

    address, tools = connect("/mcp", client_metadata_url=client_id)
    page.goto(address)
    expect(page.get_by_role("heading")).to_contain_text("Hosted Chat")
    page.get_by_label("token").fill("owner")
    page.get_by_role("button", name="Allow").click()
    assert "rack_job" in tools.result(60)
