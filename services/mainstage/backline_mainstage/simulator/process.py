"""Runs the simulator for the service. Like MainStage, it outlives a reconnect."""

import asyncio
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress

from backline_mainstage.midi.bridge import HELPER, Launch

SIMULATOR = (sys.executable, "-P", "-m", "backline_mainstage.simulator")


class SimulatorProcess:
    def __init__(self, arguments: Sequence[str]) -> None:
        self._arguments = arguments
        self._running: tuple[asyncio.subprocess.Process, socket.socket] | None = None

    async def launch(self) -> Launch:
        """How to start a helper that is joined to the simulator."""
        if self._running is None or self._running[0].returncode is not None:
            await self.stop()
            ours, theirs = socket.socketpair()
            with theirs:
                process = await asyncio.create_subprocess_exec(
                    *SIMULATOR,
                    *self._arguments,
                    f"--socket={theirs.fileno()}",
                    stdin=asyncio.subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                )
            self._running = process, ours
        descriptor = self._running[1].fileno()
        return Launch([*HELPER, "socket", str(descriptor)], [descriptor])

    async def stop(self) -> None:
        if self._running:
            process, line = self._running
            self._running = None
            # It takes what was already sent, finds the line closed, and ends.
            line.close()
            try:
                await asyncio.wait_for(process.wait(), 1)
            except TimeoutError:
                with suppress(ProcessLookupError):
                    process.kill()
                await process.wait()
