"""The processes that measure, master and transcribe, so that edits never wait for that work."""

from functools import cache

from backline_service.child_process import ChildProcesses
from backline_service.errors import Outcome, Unavailable

# Long enough to spare the imports, about a second, between the calls of one piece of work.
IDLE_S = 60
# A moment to remove the file that it was writing.
STOP_S = 3
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")


class SideProcesses(ChildProcesses):
    def __init__(self) -> None:
        super().__init__("opendaw", _crashed, idle_s=IDLE_S, grace_s=STOP_S, variables=ONE_THREAD)


@cache
def side_processes() -> SideProcesses:
    """The one pool of this service."""
    return SideProcesses()


def _crashed(status: int) -> Unavailable:
    return Unavailable(
        "The process that was working on the audio ended early, perhaps for lack of "
        "memory. Try again, with fewer or shorter files if it recurs.",
        outcome=Outcome.UNKNOWN,
    )
