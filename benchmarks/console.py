"""What the rack adds to a desk's own answers, through a real MCP client."""

import itertools

from benchmarks.measuring import medians_ms, report
from tests.console.fake_x32 import fake_x32
from tests.console.practice_desk import practice_desk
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


def _rack(workspace, address):
    return running_rack(workspace, services="console", env={"OPENMIXER_CONSOLE": address})


def _one_row(rack, desk):
    """The SDK's client spends time of its own, so the call is also made as the GET is."""
    with rack.http() as gateway:
        assert not _posted(gateway, "console_get", path=FADER).get("isError")
        direct, posted, gateway_only, by_sdk = medians_ms(
            lambda: desk.state(FADER),
            lambda: _posted(gateway, "console_get", path=FADER),
            lambda: _posted(gateway, "no_such_tool"),
            lambda: rack.call("console_get", path=FADER),
            rounds=400,
        )
    report("a direct GET of one row", direct, "ms")
    report("a call that the gateway refuses itself, same HTTP client", gateway_only, "ms")
    report("console_get adds, with the same HTTP client", posted - direct, "ms", under=4)
    report("console_get adds, with the MCP SDK's client", by_sdk - direct, "ms", under=4)
    report("console_get over the direct GET, same HTTP client", posted / direct, "x")


def _posted(gateway, tool, **arguments):
    meta = {
        "io.modelcontextprotocol/protocolVersion": PROTOCOL,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {"name": tool, "arguments": arguments, "_meta": meta}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers = {
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": PROTOCOL,
        "Mcp-Method": "tools/call",
        "Mcp-Name": tool,
    }
    return gateway.post("/mcp", json=call, headers=headers).json()["result"]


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
