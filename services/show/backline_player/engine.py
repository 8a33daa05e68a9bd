"""The process that holds the audio device, so that nothing else competes with its callback."""

import gc
import os
import sys
import time
from contextlib import suppress
from dataclasses import asdict
from queue import Empty

from backline_audio.files import Samples, compressed  # noqa: F401  Loaded now, and not at Play.
from backline_player.devices import AudioSystem, PortAudio, Simulator
from backline_player.helper import Line, Report, run_helper
from backline_player.take import Take
from backline_service.errors import RackError, Unavailable, quoted

REPORT_S = 0.05
# Reports in a row without a callback, after which the device is taken for lost.
MOST_STILL_REPORTS = 40
NICENESS = -10


class Engine:
    def __init__(self, rate: int, outputs: int) -> None:
        self._rate, self._outputs = rate, outputs
        self._take: Take | None = None
        self._take_id = ""
        self.callbacks = 0

    def fill(self, out: Samples, leaves_at: float, was_late: bool) -> None:
        self.callbacks += 1
        if take := self._take:
            take.fill(out, leaves_at, was_late)

    def obey(self, order: Report) -> Report:
        if "fade_s" in order:
            if self._take:
                self._take.stop(order["fade_s"])
            return {}
        try:
            self._take, self._take_id = (
                Take(order["feeds"], self._rate, self._outputs),
                order["take"],
            )
        except RackError as error:
            return {"refused": error.message, "code": error.code}
        return {}

    def state(self) -> Report:
        if not (take := self._take):
            return {}
        return {
            "take": self._take_id,
            "state": "fading" if take.is_fading else take.state,
            "origin": take.origin or time.monotonic() + REPORT_S,
            "played_s": take.played_s,
            "duration_s": take.duration_s,
            "dropouts": take.dropouts,
            "fault": take.fault if take.state == "failed" else "",
        }


def work(
    line: Line,
    simulated: bool,
    api: str | None,
    recording: str | None,
    device: str = "",
    outputs: int = 0,
) -> None:
    """With no outputs to open, it only lists the devices."""
    system: AudioSystem = Simulator(recording) if simulated else PortAudio(api)
    if not outputs:
        line.say(devices=list(map(asdict, system.devices())))
        return
    chosen = system.find(device)
    if outputs > chosen.outputs:
        raise Unavailable(
            f"{quoted(chosen.name)} has {chosen.outputs} outputs, and the setlist uses output "
            f"{outputs}. Nothing is moved to another."
        )
    # Given an odd number of channels, drivers copy the last one to the next output.
    opened = min(outputs + outputs % 2, chosen.outputs)
    engine = Engine(chosen.rate, opened)
    _favour_the_callback()
    with system.playing(chosen, opened, engine.fill):
        line.say(device=asdict(chosen), remixes=chosen.remixes)
        callbacks = still = 0
        while still < MOST_STILL_REPORTS:
            try:
                if (order := line.orders.get(timeout=REPORT_S)) is None:
                    return
                line.say(answer=engine.obey(order), **engine.state())
            except Empty:
                still = still + 1 if engine.callbacks == callbacks else 0
                callbacks = engine.callbacks
                line.say(**engine.state())
        raise Unavailable(
            f"The audio device {quoted(chosen.name)} was lost: it stopped taking sound. Check its "
            "cable and power, then play again."
        )


def _favour_the_callback() -> None:
    with suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, NICENESS)
    sys.setswitchinterval(0.001)
    gc.freeze()


if __name__ == "__main__":
    run_helper(work)
