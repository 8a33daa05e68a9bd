"""Runs child processes, restarts those that crash or freeze, and leaves none behind."""

import asyncio
import logging
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from backline_service.lifeline import LIFELINE_VARIABLE

log = logging.getLogger(__name__)

FIRST_PAUSE_S = 0.25
LONGEST_PAUSE_S = 15.0
# A child that ran this long is not in a crash loop, so its next restart is prompt again.
STEADY_S = 5.0
STOP_GRACE_S = 8.0
# For what a child started to clear up after itself, as Playwright does Chromium's profile.
CLEAR_UP_S = 2.0
PATIENCE_PARTS = 4


@dataclass(frozen=True)
class Child:
    name: str
    command: Sequence[str]
    variables: Mapping[str, str]
    # Only the gateway has the terminal, or the client's pipes.
    has_stdio: bool = False
    frozen_after_s: float = 30.0
    on_first_beat: Callable[[], None] = lambda: None


@dataclass(frozen=True)
class ChildExit:
    status: int
    frozen: bool = False
    # Why it never ran, if the system would not start it.
    refusal: str = ""

    def __str__(self) -> str:
        if self.refusal:
            return f"could not be started ({self.refusal})"
        if self.frozen:
            return "stopped answering and was killed"
        if self.status < 0:
            return f"was killed by signal {-self.status}"
        return f"exited with status {self.status}"


async def run_once(child: Child, on_alive: Callable[[], None] = lambda: None) -> ChildExit:
    """Run a child to its end. Cancelling this stops it, and whatever it started."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            process = await asyncio.create_subprocess_exec(
                *child.command,
                env={**os.environ, **child.variables, LIFELINE_VARIABLE: str(theirs.fileno())},
                stdin=None if child.has_stdio else subprocess.DEVNULL,
                stdout=None if child.has_stdio else 2,
                pass_fds=[theirs.fileno()],
                # Its own group, so that Ctrl-C reaches only us and one signal reaches all of it.
                start_new_session=True,
            )
        try:
            frozen = await _falls_silent(ours, child, on_alive)
            if not frozen:
                await _exit_within(process, STOP_GRACE_S)
        except asyncio.CancelledError:
            with suppress(ProcessLookupError):
                process.terminate()
            await _exit_within(process, STOP_GRACE_S)
            raise
        finally:
            status = await _end_group(process)
    return ChildExit(status, frozen)


async def keep_running(
    child: Child,
    on_alive: Callable[[], None] = lambda: None,
    on_end: Callable[[ChildExit, float], None] = lambda ending, pause_s: None,
    final_status: int | None = None,
) -> None:
    """Restart a child, with growing pauses, until it exits with `final_status`."""
    pause_s = FIRST_PAUSE_S
    while True:
        started = time.monotonic()
        try:
            ending = await run_once(child, on_alive)
        except OSError as error:
            # A moment without memory or processes to spare must not end the other children.
            ending = ChildExit(1, refusal=error.strerror or str(error))
        if ending.status == final_status:
            return
        if not ending.frozen and time.monotonic() - started > STEADY_S:
            pause_s = FIRST_PAUSE_S
        log.warning("%s %s; restarting it in %g s", child.name, ending, pause_s)
        on_end(ending, pause_s)
        await asyncio.sleep(pause_s)
        pause_s = min(pause_s * 2, LONGEST_PAUSE_S)


async def _falls_silent(line: socket.socket, child: Child, on_alive: Callable[[], None]) -> bool:
    """True if the heartbeats stop while the line is open; False once the child closes it."""
    line.setblocking(False)
    loop = asyncio.get_running_loop()
    beats = silences = 0
    # Silence is counted in parts. If we are the one that was paused, by Ctrl-Z or by swapping,
    # only one part runs out, however long the pause.
    while silences < PATIENCE_PARTS:
        try:
            async with asyncio.timeout(child.frozen_after_s / PATIENCE_PARTS):
                if not await loop.sock_recv(line, 4096):
                    return False
        except TimeoutError:
            silences += 1
            continue
        beats, silences = beats + 1, 0
        if beats == 1:
            child.on_first_beat()
        # The first beat comes before the child has tried to serve.
        if beats == 2:
            on_alive()
    return True


async def _end_group(process: asyncio.subprocess.Process) -> int:
    """End a child at once, and soon afterwards whatever it started. Gives the child's status."""
    try:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(process.pid, signal.SIGKILL)
        status = await process.wait()
        _signal_group(process, signal.SIGTERM)
        until = time.monotonic() + CLEAR_UP_S
        while _signal_group(process, signal.SIGCONT) and time.monotonic() < until:
            await asyncio.sleep(0.02)
        return status
    finally:
        _signal_group(process, signal.SIGKILL)


def _signal_group(leader: asyncio.subprocess.Process, number: int) -> bool:
    """False if nobody is left in it."""
    try:
        os.killpg(leader.pid, number)
    except (ProcessLookupError, PermissionError):  # The second is macOS's word for only zombies.
        return False
    return True


async def _exit_within(process: asyncio.subprocess.Process, seconds: float) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(process.wait(), seconds)
