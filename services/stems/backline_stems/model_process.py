"""The process that holds the networks. Ending it is the one sure way to free their memory."""

import signal
from typing import TYPE_CHECKING

from backline_service.child_process import ChildModule, ChildProcesses
from backline_service.errors import Outcome, RackError
from backline_service.jobs import Progress
from backline_stems.orders import Order, Separation
from backline_stems.settings import ALLOCATOR_VARIABLES, StemsSettings

if TYPE_CHECKING:
    from backline_stems.engine import entry
else:
    entry = ChildModule("backline_stems.engine.entry")


class ModelProcess(ChildProcesses):
    """Started by the first order, and kept warm for the next. Give it one at a time."""

    def __init__(self, keep_warm_s: float) -> None:
        super().__init__(
            "stems",
            _crashed,
            idle_s=keep_warm_s,
            niceness=StemsSettings().niceness,
            own_session=True,
            variables=ALLOCATOR_VARIABLES,
            outcome=Outcome.REFUSED,
        )

    async def separate(self, order: Order, progress: Progress) -> Separation:
        try:
            return await self.run(entry.run, order, progress=progress)
        except RackError as error:
            # The fault may have left a device or a cluster in any state. A bad file does not.
            if error.code != "unreadable_audio":
                await self.stop()
            raise


def _crashed(status: int) -> RackError:
    cause = (
        "was killed, which usually means that memory ran out. Free some or choose a lighter mode"
        if status == -signal.SIGKILL
        else f"ended with status {status}. The rack's log may say why"
    )
    return RackError(f"The model process {cause}. No stems were written.", code="interrupted")
