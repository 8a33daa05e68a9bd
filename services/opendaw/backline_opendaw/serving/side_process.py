"""Runs heavy work in a process of its own at low priority, so that edits never wait for it.

A thread would share the interpreter's lock with the event loop, and would keep its memory. The two
ends exchange pickles over the child's standard input and output.
"""

import asyncio
import os
import pickle
import pkgutil
import signal
import sys
import time
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from typing import Any, BinaryIO

from backline_service import logs, wire
from backline_service.errors import Outcome, Unavailable
from backline_service.jobs import Progress

NICENESS = 10
# Long enough to spare the imports, about a second, between the calls of one piece of work.
IDLE_S = 60
STOP_S = 3
PROGRESS_GAP_S = 0.1
LENGTH_BYTES = 8
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")


class SideProcesses:
    """One for each piece of work under way. One that has finished waits a while for more."""

    def __init__(self) -> None:
        self._idle: dict[Process, asyncio.Task[None]] = {}

    async def run(self, function: str, *arguments: object, progress: Progress) -> Any:
        """Call `module:function` with these arguments and a Progress. Only the child imports it."""
        process = await self._take()
        try:
            kind, value = await _exchange(process, function, arguments, progress)
        except (asyncio.IncompleteReadError, ConnectionError):
            await _stop(process)
            raise Unavailable(
                "The process that was working on the audio ended early, perhaps for lack of "
                "memory. Try again, with fewer or shorter files if it recurs.",
                outcome=Outcome.UNKNOWN,
            ) from None
        except BaseException:
            await _stop(process)
            raise
        self._idle[process] = asyncio.create_task(self._retire(process))
        if kind == "failure":
            raise wire.error_of(value)
        return value

    async def _take(self) -> Process:
        while self._idle:
            process, retiring = self._idle.popitem()
            retiring.cancel()
            if process.returncode is None:
                return process
        # -P keeps the user's own files, in the working folder, from being imported.
        command = sys.executable, "-P", "-m", __name__
        return await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, env=os.environ | ONE_THREAD
        )

    async def _retire(self, process: Process) -> None:
        try:
            await asyncio.sleep(IDLE_S)
        finally:
            # It is no longer listed if new work has taken it.
            if self._idle.get(process) is asyncio.current_task():
                del self._idle[process]
                await _stop(process)


async def _exchange(
    process: Process, function: str, arguments: object, progress: Progress
) -> tuple[str, Any]:
    assert process.stdin and process.stdout
    process.stdin.write(pickle.dumps((function, arguments, logs.request_id.get())))
    await process.stdin.drain()
    while True:
        length = int.from_bytes(await process.stdout.readexactly(LENGTH_BYTES))
        kind, value = pickle.loads(await process.stdout.readexactly(length))
        if kind != "progress":
            return kind, value
        progress(*value)


async def _stop(process: Process) -> None:
    """It gets a moment to remove the file that it was writing."""
    with suppress(ProcessLookupError):
        process.terminate()
    try:
        await asyncio.wait_for(process.communicate(), STOP_S)
    except TimeoutError:
        process.kill()
        await process.wait()


class _Replies:
    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe = pipe
        self._next_progress = 0.0
        self.stopping = False

    def stop(self, *_: object) -> None:
        self.stopping = True

    def send(self, kind: str, value: object) -> None:
        pickled = pickle.dumps((kind, value))
        try:
            self._pipe.write(len(pickled).to_bytes(LENGTH_BYTES) + pickled)
            self._pipe.flush()
        except BrokenPipeError:
            sys.exit()  # The worker has died.

    def progress(self, fraction: float, message: str) -> None:
        if self.stopping:
            sys.exit()
        if time.monotonic() >= self._next_progress:
            self._next_progress = time.monotonic() + PROGRESS_GAP_S
            self.send("progress", (fraction, message))


def _serve() -> None:
    os.nice(NICENESS)
    logs.configure_logging("opendaw")
    replies = _Replies(os.fdopen(os.dup(sys.stdout.fileno()), "wb"))
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    while not replies.stopping:
        try:
            function, arguments, request_id = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        logs.request_id.set(request_id)
        # An exception raised from the handler could be swallowed by a decoder's callback.
        signal.signal(signal.SIGTERM, replies.stop)
        try:
            reply = "result", pkgutil.resolve_name(function)(*arguments, replies.progress)
        except Exception as error:
            reply = "failure", wire.failure_of(error)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        replies.send(*reply)


if __name__ == "__main__":
    _serve()
