"""The page reaches only its own server, and that server answers only the page."""

import asyncio
import contextlib

import httpx
import numpy as np
import pytest
from playwright.async_api import async_playwright

from backline_opendaw.engine.programs import find_chromiums
from backline_opendaw.engine.samples import SampleStore
from backline_opendaw.engine.server import PageServer
from backline_opendaw.engine.settings import EngineSettings
from backline_service.errors import Conflict, Unavailable
from backline_service.workspace import Workspace
from tests.opendaw.engine_studio import open_studio

pytestmark = [pytest.mark.slow, pytest.mark.anyio]

# Each tries the test's own listener at `at`, and settles when the browser has given up.
ATTEMPTS = {
    "fetch": "fetch(`http://${at}/`, {mode: 'no-cors'})",
    "websocket": "new Promise(done => new WebSocket(`ws://${at}/`).onerror = done)",
    "image": "Object.assign(new Image(), {src: `http://${at}/`}).decode()",
    "worker": """new Promise(done => new Worker(URL.createObjectURL(new Blob([
        `fetch("http://${at}/", {mode: "no-cors"}).finally(() => postMessage(0))`
    ]))).onmessage = done)""",
    "frame": """new Promise(onload => document.body.append(
        Object.assign(document.createElement("iframe"), {src: `http://${at}/`, onload})))""",
    "webrtc over udp": "gather(`stun:${at}`)",
    "webrtc over tcp": "gather(`turn:${at}?transport=tcp`)",
}
GATHER = """const gather = urls => new Promise(done => {
    const peer = new RTCPeerConnection({iceServers: [{urls, username: "u", credential: "c"}]})
    peer.onicecandidate = ({candidate}) => candidate ?? done()
    peer.createDataChannel("")
    peer.setLocalDescription()
})"""
POLICY_VIOLATION = """at => new Promise(done => {
    onsecuritypolicyviolation = ({blockedURI, effectiveDirective}) =>
        blockedURI.endsWith("/policy") && done(effectiveDirective)
    fetch(`http://${at}/policy`).catch(() => {})
})"""
NAVIGATION = "location = `http://${at}/`; await new Promise(() => {})"


def as_script(attempt):
    return f"async at => {{{GATHER}; try {{await ({attempt})}} catch {{}}}}"


class Listener(asyncio.DatagramProtocol):
    """Notices any TCP connection or UDP packet on one loopback port."""

    def __init__(self):
        self.reached = asyncio.Event()

    def datagram_received(self, *_):
        self.reached.set()

    async def connected(self, reader, writer):
        self.reached.set()
        writer.close()


@contextlib.asynccontextmanager
async def listening():
    listener = Listener()
    async with await asyncio.start_server(listener.connected, "127.0.0.1", 0) as server:
        host, port = server.sockets[0].getsockname()
        udp, _ = await asyncio.get_running_loop().create_datagram_endpoint(
            lambda: listener, (host, port)
        )
        with contextlib.closing(udp):
            yield f"{host}:{port}", listener.reached


async def test_every_attempt_is_noticed_when_the_browser_is_not_confined():
    async def blank_page(reader, writer):
        await reader.readline()
        writer.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<body>")
        writer.close()

    async with (
        async_playwright() as playwright,
        await asyncio.start_server(blank_page, "127.0.0.1", 0) as home,
    ):
        browser = await playwright.chromium.launch(
            executable_path=find_chromiums(EngineSettings())[0],
            args=["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        page = await browser.new_page()
        await page.goto(f"http://127.0.0.1:{home.sockets[0].getsockname()[1]}/")
        for attempt in [*ATTEMPTS.values(), f"(async () => {{{NAVIGATION}}})()"]:
            async with listening() as (at, reached):
                await page.evaluate(f"at => void ({as_script(attempt)})(at)", at)
                await asyncio.wait_for(reached.wait(), 30)


async def test_the_engines_page_reaches_no_other_port_and_no_file(tmp_path):
    async with open_studio(tmp_path) as studio, listening() as (at, reached):
        for name, attempt in ATTEMPTS.items():
            await studio.bridge.evaluate(as_script(attempt), at, deadline_s=20)
            assert not reached.is_set(), name
        assert await studio.bridge.evaluate(POLICY_VIOLATION, at, deadline_s=20) == "connect-src"
        with pytest.raises(Unavailable):
            await studio.bridge.evaluate(f"async at => {{{NAVIGATION}}}", at)
        assert not studio.bridge.running

        (tmp_path / "private.txt").write_text("private")
        for address in (f"http://{at}/", (tmp_path / "private.txt").as_uri()):
            od, _ = await studio.build(
                """script(sine([[0, 960, 69]]), `
                    const request = new XMLHttpRequest()
                    request.open("GET", "${argument}", false)
                    request.send()`)""",
                address,
            )
            with pytest.raises(Conflict, match="Failed to execute 'send'"):
                await studio.render(od, studio.output("script.wav"))
        assert not reached.is_set()


def test_the_server_answers_only_those_who_know_its_secret(tmp_path):
    samples = SampleStore(Workspace(tmp_path))
    sample = samples.add_audio("Secret take", np.full(100, 0.5, np.float32), 48_000)
    (tmp_path / "bundle").mkdir()
    with (
        contextlib.closing(PageServer(tmp_path / "bundle", samples)) as server,
        server.inbox() as (inbox, posted),
        httpx.Client(base_url=f"http://{server.address}", trust_env=False) as client,
    ):
        for guess in ("", "/", "/wrong", f"/{server.secret[:-1]}", "/é"):
            assert client.get(f"{guess}/samples/{sample.id}").status_code == 404
            assert client.get(f"{guess}/editing.html").status_code == 404
            assert client.post(f"{guess}/{inbox}", content=b"noise").status_code == 404
        assert client.get(f"/{server.secret}/samples/..%2Fv1%2F{sample.id}").status_code == 404
        assert client.post(f"/{server.secret}/audio/other", content=b"noise").status_code == 404
        assert posted == []

        reply = client.get(f"/{server.secret}/samples/{sample.id}")
        assert np.frombuffer(reply.content, "<f4").tolist() == [0.5] * 100
        assert client.post(f"/{server.secret}/{inbox}", content=b"audio").status_code == 200
        assert posted == [b"audio"]
