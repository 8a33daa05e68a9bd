"""A child process that holds a driver, which may freeze or crash when its device is unplugged.

The two exchange a line of JSON at a time. The child ends when its input closes.
"""

import asyncio
import json
import os
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, NoReturn

from backline_service.errors import RackError, Unavailable

Report = dict[str, Any]

START_S = 20.0
CLOSE_S = 3
# A helper reports several times a second, even with nothing to say.
SILENCE_S = 1.0
MOST_SILENCES = 6


class Helper:
    """The service's end."""

    def __init__(self, process: Process, subject: str) -> None:
        self._process, self._subject = process, subject

    @classmethod
    async def start(cls, module: str, subject: str, **options: Any) -> tuple["Helper", Report]:
        """With its first report. `subject` names the device in a message."""
        command = [sys.executable, "-P", "-m", module, json.dumps(options)]
        helper = cls(
            await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE), subject
        )
        try:
            return helper, await helper.report(round(START_S / SILENCE_S))
        except BaseException:
            await helper.close()
            raise

    def tell(self, **order: Any) -> None:
        assert self._process.stdin
        # If it has died, its reports say so.
        with suppress(OSError, RuntimeError):
            self._process.stdin.write(json.dumps(order).encode() + b"\n")

    async def report(self, silences: int = MOST_SILENCES) -> Report:
        """Silence is counted in parts, so that a pause of our own is not taken for the child's."""
        assert self._process.stdout
        for _ in range(silences):
            with suppress(TimeoutError):
                line = await asyncio.wait_for(self._process.stdout.readline(), SILENCE_S)
                if not line.endswith(b"\n"):
                    raise Unavailable(f"{self._subject} was lost: its driver stopped.")
                report: Report = json.loads(line)
                if "lost" in report:
                    raise Unavailable(report["lost"])
                return report
        raise Unavailable(f"{self._subject} was lost: its driver froze.")

    async def close(self) -> None:
        """Not by a signal, which PortAudio takes for a failure if it is closing already."""
        assert self._process.stdin
        self._process.stdin.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), CLOSE_S)
        with suppress(ProcessLookupError):
            self._process.kill()
        await self._process.wait()


class Line:
    """The child's end."""

    def __init__(self) -> None:
        # Drivers print to standard output.
        self._out = os.fdopen(os.dup(1), "w", buffering=1)
        os.dup2(2, 1)
        # None once the service has gone or wants us to.
        self.orders: SimpleQueue[Report | None] = SimpleQueue()
        Thread(target=self._listen, daemon=True).start()

    def say(self, **report: Any) -> None:
        with suppress(BrokenPipeError):
            self._out.write(json.dumps(report) + "\n")

    def _listen(self) -> None:
        # Unbuffered, since a buffer's lock would be held when the process ends.
        for line in os.fdopen(0, "rb", buffering=0):
            self.orders.put(json.loads(line))
        self.orders.put(None)


def run_helper(work: Callable[..., None]) -> NoReturn:
    """Calls `work` with the line and the options."""
    line = Line()
    signal.signal(signal.SIGTERM, lambda *_: line.orders.put(None))
    # Ctrl-C is for the service, which then closes us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        work(line, **json.loads(sys.argv[1]))
    except RackError as error:
        line.say(lost=error.message)
    # JACK stalls for a client that leaves without closing, and closing can hang if it has gone.
    signal.alarm(CLOSE_S)
    sys.exit()
