"""What the rack adds to a desk's own answers, through a real MCP client."""

import itertools
import json
import re
import socket
from contextlib import contextmanager
from functools import partial
from urllib.parse import urlsplit

from benchmarks.measuring import medians_ms, report, seconds_taken
from tests.console.fake_x32 import fake_x32
from tests.console.practice_desk import practice_desk
from tests.console.simulated import CHURCH, HALL, tapped_desk
from tests.support.rack import running_rack

FADER = "/channel/input/3/fader"
# With four auxes and the main, 64 strips.
INPUTS = 59
PROTOCOL = "2026-07-28"


def run(folder):
    with practice_desk(inputs=INPUTS) as desk, _rack(folder / "large", desk.address) as rack:
        _one_row(rack, desk)
        _all_strips(rack, "practice desk", under=300)
    with practice_desk() as desk, _rack(folder / "band", desk.address) as rack:
        _cues(rack, "practice desk")
    with fake_x32() as desk, _rack(folder / "x32", desk.address) as rack:
        _all_strips(rack, "fake X32")
        _cues(rack, "fake X32")
    whole_desk(folder)


def whole_desk(folder):
    scene = CHURCH if CHURCH.exists() else HALL
    with tapped_desk("x32", scene) as desk, _rack(folder / "scene", desk.address) as rack:
        for desk.loss in (0, 0.02):
            for action in ("save", "diff"):
                call = partial(rack.call, "console_snapshot", action=action, name="Soundcheck")
                times = sorted(seconds_taken(call) for _ in range(7))
                what = f"console_snapshot {action}, {scene.name}, {desk.loss:.0%} lost each way"
                report(f"{what}, median", times[3], "s")
                report(f"{what}, slowest of 7", times[-1], "s", under=2)


def _rack(workspace, address):
    return running_rack(workspace, services="console", env={"OPENMIXER_CONSOLE": address})


def _one_row(rack, desk):
    """Clients spend time of their own, so both sides are first asked through a bare socket."""
    get = f"GET /api{FADER} HTTP/1.1\r\nHost: desk\r\n\r\n"
    with (
        _bare_client(desk.address, get) as ask_desk,
        _bare_client(rack.url, _post(rack)) as ask_rack,
    ):
        direct, through_rack = medians_ms(ask_desk, ask_rack, rounds=1000, warm_up=100)
    by_httpx, by_sdk = medians_ms(
        lambda: desk.state(FADER), lambda: rack.call("console_get", path=FADER), rounds=400
    )
    report("a direct GET of one row, on a bare socket", direct, "ms")
    report("console_get adds, on a bare socket", through_rack - direct, "ms", under=4)
    report("a direct GET of one row, with httpx", by_httpx, "ms")
    report("console_get adds, with the MCP SDK's client", by_sdk - by_httpx, "ms")


def _post(rack):
    meta = {
        "io.modelcontextprotocol/protocolVersion": PROTOCOL,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {"name": "console_get", "arguments": {"path": FADER}, "_meta": meta}
    call = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    return (
        f"POST /mcp HTTP/1.1\r\nHost: {urlsplit(rack.url).netloc}\r\n"
        f"Authorization: Bearer {rack.token}\r\nAccept: application/json, text/event-stream\r\n"
        f"MCP-Protocol-Version: {PROTOCOL}\r\nMcp-Method: tools/call\r\nMcp-Name: console_get\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(call)}\r\n\r\n{call}"
    )


@contextmanager
def _bare_client(url, request):
    """Gives a function that sends the request and checks that the fader comes back."""
    with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as line:
        answers = line.makefile("rb")

        def ask():
            line.sendall(request.encode())
            head = b"".join(itertools.takewhile(bytes.strip, answers))
            body = answers.read(int(re.search(rb"content-length: (\d+)", head)[1]))
            assert b'"position"' in body, body

        yield ask


def _all_strips(rack, desk_name, under=None):
    count = len(rack.call("console_strips")["strips"])
    (taken,) = medians_ms(lambda: rack.call("console_strips"), rounds=20, warm_up=2)
    report(f"console_strips, {count} strips with meters, {desk_name}", taken, "ms", under=under)


def _cues(rack, desk_name):
    names = [strip["name"] for strip in rack.call("console_strips")["strips"][:16]]
    levels = itertools.cycle(range(-20, 0))

    def cue(**more):
        rack.call("console_set", moves=[{"strip": n, "db": next(levels), **more} for n in names])

    faders, whole = medians_ms(cue, lambda: cue(pan=0.5, mute=False), rounds=30, warm_up=2)
    report(f"console_set, 16 faders by name, {desk_name}", faders, "ms", under=100)
    report(f"console_set, 16 faders, pans and mutes, {desk_name}", whole, "ms")
