"""Calls functions in child processes at low priority, so that a service never waits for heavy work.

A thread would share the interpreter's lock with the event loop, and would keep its memory. The two
ends exchange pickles, each after its length, over the child's standard input and output. Closing
that input stops the child, so it also ends when its parent dies.
"""

import asyncio
import os
import pickle
import pkgutil
import signal
import sys
import threading
import time
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar, TypeVarTuple

from backline_service import logs, wire
from backline_service.errors import Outcome
from backline_service.jobs import Progress

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

# -P keeps the user's own files, in the working folder, from being imported.
COMMAND = (sys.executable, "-P", "-m", __name__)
NICENESS = 10
PROGRESS_GAP_S = 0.1
LENGTH_BYTES = 8


class ChildModule:
    """Stands in for a module that only the child may import.

    Import the real one under `if TYPE_CHECKING` and assign this under `else`, so that mypy checks
    the arguments and the result of each call.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, function: str) -> str:
        return f"{self._name}:{function}"


@dataclass
class ChildProcesses:
    """A pool with one process for each call under way. One that has finished waits for more."""

    # For the log and the process list.
    service: str
    # The error for a child that died during a call, from its exit status.
    crashed: Callable[[int], Exception]
    idle_s: float = 0
    # How long a stopped call has to unwind, from its next report of progress, before it is killed.
    grace_s: int = 0
    niceness: int = NICENESS
    # Most Linux desktops share the processor among sessions first, and heed niceness only in one.
    own_session: bool = False
    variables: Mapping[str, str] = field(default_factory=dict)
    # Replaces the outcome of whatever a call raises, for work that writes only scratch files.
    outcome: Outcome | None = None
    # Each process, with its countdown if it is idle.
    _pool: dict[Process, asyncio.Task[None] | None] = field(default_factory=dict, init=False)

    @property
    def running(self) -> bool:
        return any(process.returncode is None for process in list(self._pool))

    async def run(
        self,
        function: Callable[[*Arguments, Progress], Result],
        *arguments: *Arguments,
        progress: Progress = lambda fraction, message: None,
    ) -> Result:
        """Call a function of a `ChildModule`. What it raises comes back as a `RackError`."""
        call = _frame((function, arguments, logs.request_id.get()))
        process = await self._take()
        try:
            kind, value = await self._exchange(process, call, progress)
        except BaseException:
            await self._stop(process)
            raise
        self._pool[process] = asyncio.create_task(self._retire(process))
        if kind == "failure":
            value.outcome = self.outcome or value.outcome
            raise wire.error_of(value)
        result: Result = value
        return result

    async def stop(self) -> None:
        """Kill them all at once, idle or not."""
        for process in list(self._pool):
            _kill(process)
            await process.wait()

    async def _take(self) -> Process:
        for process, countdown in self._pool.items():
            if countdown and process.returncode is None:
                countdown.cancel()
                break
        else:
            options = map(str, (self.service, self.niceness, self.grace_s, int(self.own_session)))
            process = await asyncio.create_subprocess_exec(
                *COMMAND, *options, stdin=PIPE, stdout=PIPE, env={**os.environ, **self.variables}
            )
        self._pool[process] = None
        return process

    async def _exchange(self, process: Process, call: bytes, progress: Progress) -> tuple[str, Any]:
        assert process.stdin and process.stdout
        process.stdin.write(call)
        with suppress(asyncio.IncompleteReadError):
            while True:
                length = int.from_bytes(await process.stdout.readexactly(LENGTH_BYTES))
                kind, value = pickle.loads(await process.stdout.readexactly(length))
                if kind != "progress":
                    return kind, value
                progress(*value)
        raise self.crashed(await process.wait())

    async def _retire(self, process: Process) -> None:
        try:
            await asyncio.sleep(self.idle_s)
        finally:
            # It has no countdown, or another, if a call has taken it since.
            if self._pool.get(process) is asyncio.current_task():
                await self._stop(process)

    async def _stop(self, process: Process) -> None:
        assert process.stdin
        del self._pool[process]
        process.stdin.close()
        asyncio.get_running_loop().call_later(self.grace_s, _kill, process)
        await process.communicate()


def _kill(process: Process) -> None:
    # Not `Process.kill`, which may reap the process and so lose asyncio its status.
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.kill(process.pid, signal.SIGKILL)


def _frame(message: object) -> bytes:
    pickled = pickle.dumps(message)
    return len(pickled).to_bytes(LENGTH_BYTES) + pickled


class _Child:
    def __init__(self, grace_s: int) -> None:
        self._grace_s = grace_s
        self._calls: SimpleQueue[bytes] = SimpleQueue()
        self._stopping = False
        self._reported = (0.0, -1.0)
        # Libraries print. That goes to the log, and replies get the pipe to themselves.
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)

    def serve(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if self._grace_s:
            signal.signal(signal.SIGTERM, self._stop)
        threading.Thread(target=self._listen, daemon=True).start()
        while call := self._calls.get():
            self._reported = (0.0, -1.0)
            try:
                function, arguments, request_id = pickle.loads(call)
                logs.request_id.set(request_id)
                self._send("result", pkgutil.resolve_name(function)(*arguments, self._progress))
            except Exception as error:
                self._send("failure", wire.failure_of(error))

    def _listen(self) -> None:
        # Not sys.stdin, whose lock the interpreter needs at exit.
        with open(0, "rb", closefd=False) as pipe:
            while length := int.from_bytes(pipe.read(LENGTH_BYTES)):
                self._calls.put(pipe.read(length))
        self._stop()

    def _stop(self, *_: object) -> None:
        """It raises nothing, since a decoder's callback could swallow an exception."""
        if not self._grace_s:
            os._exit(0)
        signal.alarm(self._grace_s)
        self._stopping = True
        self._calls.put(b"")

    def _progress(self, fraction: float, message: str) -> None:
        if self._stopping:
            sys.exit()
        when, percent = self._reported
        if time.monotonic() >= when + PROGRESS_GAP_S or round(100 * fraction) > percent:
            self._reported = time.monotonic(), round(100 * fraction)
            self._send("progress", (float(fraction), message))

    def _send(self, kind: str, value: object) -> None:
        try:
            self._replies.write(_frame((kind, value)))
            self._replies.flush()
        except BrokenPipeError:
            sys.exit()  # The parent has died.


def main() -> None:
    niceness, grace_s, own_session = map(int, sys.argv[2:])
    # Before any thread starts, since on Linux each thread has a priority of its own.
    os.nice(niceness)
    if own_session:
        with suppress(OSError):
            os.setsid()
            Path("/proc/self/autogroup").write_text(str(niceness))
    logs.configure_logging(sys.argv[1])
    _Child(grace_s).serve()


if __name__ == "__main__":
    main()
