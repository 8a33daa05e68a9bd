"""What the rack adds to a desk's own answers, through a real MCP client."""

import itertools

from benchmarks.measuring import medians_ms, report
from tests.console.practice_desk import practice_desk
from tests.support.rack import running_rack

FADER = "/channel/input/3/fader"
# With four auxes and the main, 64 strips.
INPUTS = 59


def run(folder):
    with practice_desk(inputs=INPUTS) as desk, _rack(folder / "large", desk.address) as rack:
        _one_row(rack, desk)
        _all_strips(rack, "practice desk", under=300)
    with practice_desk() as desk, _rack(folder / "band", desk.address) as rack:
        _cues(rack, "practice desk")


def _rack(workspace, address):
    return running_rack(workspace, services="console", env={"OPENMIXER_CONSOLE": address})


def _one_row(rack, desk):
    direct, gateway_only, through = medians_ms(
        lambda: desk.state(FADER),
        lambda: rack.result("console_nothing"),
        lambda: rack.call("console_get", path=FADER),
        rounds=400,
    )
    report("a direct GET of one row", direct, "ms")
    report("an unknown tool: the MCP client and the gateway alone", gateway_only, "ms")
    report("console_get of that row", through, "ms")
    report("console_get, added to the direct GET", through - direct, "ms", under=4)
    report("console_get over the direct GET", through / direct, "x")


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
