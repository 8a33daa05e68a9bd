"""A child's side of supervision: it shows that it is alive, and ends when its supervisor does."""

import asyncio
import os
import signal
import socket
from contextlib import suppress

LIFELINE_VARIABLE = "BACKLINE_LIFELINE_FD"
HEARTBEAT_S = 0.5
# An orphan has nobody to kill it if its orderly stop hangs.
ORPHAN_GRACE_S = 10


def hold_lifeline() -> None:
    """Call once, in the running event loop. It does nothing in a process without a supervisor."""
    descriptor = os.environ.pop(LIFELINE_VARIABLE, None)
    if descriptor is None:
        return
    loop = asyncio.get_running_loop()
    line = socket.socket(fileno=int(descriptor))
    line.setblocking(False)
    line.set_inheritable(False)

    def beat() -> None:
        with suppress(OSError):
            line.send(b".")
        loop.call_later(HEARTBEAT_S, beat)

    def supervisor_ended() -> None:
        loop.remove_reader(line)
        signal.alarm(ORPHAN_GRACE_S)
        signal.raise_signal(signal.SIGTERM)

    # The supervisor never writes, so the line turns readable only when it closes.
    loop.add_reader(line, supervisor_ended)
    beat()
