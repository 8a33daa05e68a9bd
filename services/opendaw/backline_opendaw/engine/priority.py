"""Renders give way to all else, so that calls to the stage stay quick while they use every core."""

import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

NICENESS = 10


def lower_process(pid: int, niceness: int = NICENESS) -> None:
    """Linux keeps a priority for each thread, and Chromium sets one whenever it starts a thread."""
    threads = [int(task.name) for task in Path(f"/proc/{pid}/task").glob("*")]
    for each in threads or [pid]:
        _lower(each, niceness)


def lower_session(pid: int) -> None:
    """Most Linux desktops share the processor among sessions, and heed niceness only inside one."""
    with suppress(OSError):
        if os.getsid(pid) != os.getsid(0):
            Path(f"/proc/{pid}/autogroup").write_text(str(NICENESS))


def lower_this_thread() -> None:
    if sys.platform == "linux":
        _lower(threading.get_native_id(), NICENESS)


def _lower(target: int, niceness: int) -> None:
    # It may have ended already.
    with suppress(OSError):
        if os.getpriority(os.PRIO_PROCESS, target) < niceness:
            os.setpriority(os.PRIO_PROCESS, target, niceness)
