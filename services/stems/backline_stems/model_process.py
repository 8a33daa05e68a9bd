"""The process that holds the networks. Ending it is the one sure way to free their memory."""

import asyncio
import os
import signal
import sys
from contextlib import suppress

from backline_service.errors import RackError
from backline_service.jobs import Progress
from backline_stems.orders import Order, Report, Separation

# Left alone, glibc returns each large tensor to the kernel, which must then clear its pages again.
# Its caches of small blocks pin the gaps between aligned ones, which makes the heap creep upward.
_MALLOC = ("mmap_max=0", f"trim_threshold={2**40}", "hugetlb=1", "tcache_count=0", "mxfast=0")
ALLOCATOR_VARIABLES = {"GLIBC_TUNABLES": ":".join(f"glibc.malloc.{each}" for each in _MALLOC)}
COMMAND = (sys.executable, "-P", "-m", "backline_stems.engine")


class ModelProcess:
    """Started by the first order, and kept warm for the next. It takes one at a time."""

    def __init__(self, keep_warm_s: float) -> None:
        self._keep_warm_s = keep_warm_s
        self._process: asyncio.subprocess.Process | None = None
        self._cooling: asyncio.TimerHandle | None = None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.returncode is None

    async def separate(self, order: Order, progress: Progress) -> Separation:
        if self._cooling:
            self._cooling.cancel()
        try:
            report = await self._exchange(order, progress)
        except BaseException:
            await self.stop()
            raise
        self._cooling = asyncio.get_running_loop().call_later(self._keep_warm_s, self._kill)
        if report.separation:
            return report.separation
        # The fault may have left a device or a cluster in any state. A bad file does not.
        if report.error_code != "unreadable_audio":
            await self.stop()
        raise RackError(report.message, code=report.error_code)

    async def stop(self) -> None:
        if process := self._kill():
            await process.wait()

    def _kill(self) -> asyncio.subprocess.Process | None:
        process, self._process = self._process, None
        if process and process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
        return process

    async def _exchange(self, order: Order, progress: Progress) -> Report:
        if not self.running:
            pipe = asyncio.subprocess.PIPE
            self._process = await asyncio.create_subprocess_exec(
                *COMMAND, stdin=pipe, stdout=pipe, env=os.environ | ALLOCATOR_VARIABLES
            )
        process = self._process
        assert process and process.stdin and process.stdout
        process.stdin.write(order.model_dump_json().encode() + b"\n")
        async for line in process.stdout:
            report = Report.model_validate_json(line)
            if report.separation or report.error_code:
                return report
            progress(report.fraction, report.message)
        raise _crashed(await process.wait())


def _crashed(status: int) -> RackError:
    cause = (
        "was killed, which usually means that memory ran out. Free some or choose a lighter mode"
        if status == -signal.SIGKILL
        else f"ended with status {status}. The rack's log may say why"
    )
    return RackError(f"The model process {cause}. No stems were written.", code="interrupted")
