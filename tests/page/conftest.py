"""A rack with audio to find, and a browser at desktop and at phone width."""

import os

import pytest

from tests.gateway.fog_machine import fog_machines
from tests.page.hearing import STEMS, TAP, write_tone
from tests.support.browser import DESKTOP, PHONE, chromium
from tests.support.ports import free_port
from tests.support.rack import running_rack

OLD_TAKES = 45


@pytest.fixture(scope="module")
def fog(tmp_path_factory):
    with fog_machines(tmp_path_factory.mktemp("stubs")) as make:
        yield make().start()


@pytest.fixture(scope="module")
def rack(tmp_path_factory, fog):
    folder = tmp_path_factory.mktemp("page")
    workspace = folder / "workspace"
    for count in range(OLD_TAKES):
        path = workspace / "archive" / "2019" / f"take {count:02}.wav"
        write_tone(path, 0.05, 0.5, rate=8000)
        os.utime(path, (1.55e9 + count, 1.55e9 + count))
    for name, hz in STEMS.items():
        write_tone(workspace / "stems" / "Song" / f"{name}.wav", 60, 0.1, hz, 8000)
    write_tone(workspace / "renders" / "song.wav", 120, 0.1)
    write_tone(workspace / "masters" / "song master.aiff", 120, 0.4, rate=44_100)
    backends = f"fog={fog.address},desk=unix:{folder}/absent"
    # A port that is named stays the same when the gateway is restarted.
    options = "--port", free_port(), "--backends", backends
    with running_rack(workspace, *options, services="opendaw", wait=False) as running:
        running.wait_until("up", "fog", "opendaw")
        running.home = running.url.removesuffix("mcp")
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def visitor(request, browser, rack):
    """A tab that has not signed in. It must end without a fault, and no wider than its screen."""
    context = browser.new_context(**request.param)
    context.add_init_script(TAP)
    faults, requested = [], []
    context.on("weberror", lambda fault: faults.append(fault.error))
    context.on("request", lambda sent: requested.append(sent.url))
    page = context.new_page()
    page.is_phone, page.requested = request.param is PHONE, requested
    yield page
    width = page.evaluate("document.documentElement.scrollWidth")
    context.close()
    assert width <= request.param["viewport"]["width"]
    assert not faults and all(url.startswith(rack.home) for url in requested)


@pytest.fixture
def page(visitor, rack):
    visitor.goto(rack.http().post("/api/links", json={"scope": "full"}).json()["url"])
    visitor.locator("#files li").first.wait_for()
    return visitor
