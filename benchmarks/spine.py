"""Start-up, reconnecting and a warm edit, through a real MCP client."""

import itertools
import signal
import statistics
import time

from backline_cli.services import SERVICES
from benchmarks.measuring import medians_ms, report, seconds_taken
from tests.support.rack import running_rack
from tests.support.waiting import eventually

STARTS = 5


def run(folder):
    starts = [_start_up(folder / f"start {number}") for number in range(STARTS)]
    answered, listed = map(statistics.median, zip(*starts, strict=True))
    report("`backline up` to the gateway's first answer", answered, "s", under=3)
    report("`backline up` to the whole tool list, new workspace", listed, "s")
    with running_rack(folder / "workspace", services="opendaw") as rack:
        _edits(rack)
        _reconnect(rack)


def _start_up(workspace):
    every_service = ",".join(service.name for service in SERVICES)
    started = time.perf_counter()
    with running_rack(workspace, "--simulate", services=every_service, wait=False) as rack:
        answered = time.perf_counter() - started
        rack.tools()
        return answered, time.perf_counter() - started


def _edits(rack):
    cold = seconds_taken(lambda: rack.call("daw_project", action="new", name="Bench"))
    report("first DAW call, which starts Chromium", cold, "s")
    rack.call("daw_tracks", items=[{"name": "Bass", "sound": "bass"}])
    levels, pitches = itertools.cycle(range(-20, 0)), itertools.cycle(range(40, 60))

    def write_bar():
        notes = f"1|1 {next(pitches)} 1/8 E2 G2 A2 E2 G2 A2 B2"
        rack.call("daw_notes_write", parts=[{"target": "Bass", "notes": notes, "mode": "replace"}])

    gateway_only, fader, bar = medians_ms(
        lambda: rack.call("rack_files", query="nothing"),
        lambda: rack.call("daw_mix", items=[{"track": "Bass", "db": next(levels)}]),
        write_bar,
    )
    report("a call that the gateway answers itself", gateway_only, "ms")
    report("warm edit: a fader, saved to disk", fader, "ms", under=25)
    report("warm edit: a bar of notes, saved to disk", bar, "ms", under=25)
    report("fader edit over the gateway's own call", fader / gateway_only, "x")


def _reconnect(rack):
    """The supervisor is paused meanwhile, so that the gateway's back-off reaches its longest."""
    service = rack.child("opendaw")
    rack.process.send_signal(signal.SIGSTOP)
    try:
        service.kill()
        time.sleep(10)
    finally:
        rack.process.send_signal(signal.SIGCONT)
    eventually(lambda: rack.log().count("serving on") == 2)
    seconds = seconds_taken(lambda: eventually(lambda: rack.log().count("opendaw is up") == 2))
    report("backend back after 10 s away, to reconnected", seconds, "s", under=2)
