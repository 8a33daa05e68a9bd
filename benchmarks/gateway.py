"""An echo call through the gateway, beside a direct SDK server and two proxies."""

import asyncio
import itertools
import json
import re
import statistics
import time
from contextlib import ExitStack
from urllib.parse import urlsplit

import uvloop

from benchmarks import peers
from benchmarks.measuring import report
from tests.gateway.fog_machine import fog_machines
from tests.support.rack import running_rack

PROTOCOL = "2025-11-25"
ROUNDS = 8
SLICE_S = 0.5
MANY = 32


class Caller:
    """A client on a bare socket, so that its own cost hides little."""

    def __init__(self, port, token):
        self._port = port
        self._ids = itertools.count()
        self._head = (
            f"POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nContent-Type: application/json\r\n"
            "Accept: application/json, text/event-stream\r\n"
            f"MCP-Protocol-Version: {PROTOCOL}\r\nAuthorization: Bearer {token}\r\n"
        )

    async def greet(self):
        await self.connect()
        me = {"name": "bench", "version": "1"}
        hello = {"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": me}
        head, _ = await self._post(method="initialize", id="hello", params=hello)
        if session := re.search(r"mcp-session-id: \S+\r\n", head):
            self._head += session[0]
        await self._post(method="notifications/initialized")
        self.disconnect()

    async def connect(self):
        self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self._port)

    def disconnect(self):
        self._writer.close()

    async def echo_until(self, end):
        times = []
        while (started := time.perf_counter()) < end:
            number = next(self._ids)
            call = {"name": "fog_echo", "arguments": {"density": number % 100 + 0.5}}
            _, body = await self._post(method="tools/call", id=number, params=call)
            times.append(time.perf_counter() - started)
            assert b'"density":%.1f' % (number % 100 + 0.5) in body, body
        return times

    async def _post(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message})
        self._writer.write(f"{self._head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        head = (await self._reader.readuntil(b"\r\n\r\n")).decode()
        if length := re.search(r"content-length: (\d+)", head):
            return head, await self._reader.readexactly(int(length[1]))
        return head, await self._reader.readuntil(b"\r\n0\r\n\r\n")


async def one_slice(callers):
    for caller in callers:
        await caller.connect()
    started = time.perf_counter()
    times = await asyncio.gather(*(caller.echo_until(started + SLICE_S) for caller in callers))
    taken = time.perf_counter() - started
    for caller in callers:
        caller.disconnect()
    return list(itertools.chain(*times)), taken


async def race(ports, token):
    """By contender: the median milliseconds at one caller, and the calls a second at many."""
    crowds = {name: [Caller(port, token) for _ in range(MANY)] for name, port in ports.items()}
    for crowd in crowds.values():
        for caller in crowd:
            await caller.greet()
        await one_slice(crowd)
    alone, rates = {name: [] for name in ports}, {name: [] for name in ports}
    for _, (name, crowd) in itertools.product(range(ROUNDS), crowds.items()):
        alone[name] += (await one_slice(crowd[:1]))[0]
        times, taken = await one_slice(crowd)
        rates[name].append(len(times) / taken)
    return {
        name: (statistics.median(alone[name]) * 1000, statistics.median(rates[name]))
        for name in ports
    }


def run(folder):
    with ExitStack() as stack:
        fog = stack.enter_context(fog_machines(folder))().start()
        backends = ["--backends", f"fog={fog.address}"]
        rack = stack.enter_context(running_rack(folder / "w", *backends, services="none"))
        ports = {"Backline": urlsplit(rack.url).port}
        for name in ("direct", "mcp-proxy", "fastmcp"):
            ports[name] = stack.enter_context(peers.serving(name))
        figures = uvloop.run(race(ports, rack.token))
        memory_mb = rack.child("gateway").memory_info().rss / 1e6
    for name, (median_ms, rate) in figures.items():
        report(f"{name}: median, one caller", median_ms, "ms")
        report(f"{name}: {MANY} callers", rate, "/s")
    ours, theirs = figures["Backline"], figures["mcp-proxy"]
    report("our median against mcp-proxy's", ours[0] / theirs[0], "x", under=0.5)
    report("our calls a second against mcp-proxy's", ours[1] / theirs[1], "x", at_least=1.5)
    report("the gateway's memory afterwards", memory_mb, "MB", under=120)
