"""Serves the console backend: `python -m backline_console`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from backline.console.v1 import console_pb2
from backline_console.desk import BadAnswer, Desk
from backline_console.drivers import open_desk
from backline_console.servicer import ConsoleServicer
from backline_console.settings import ConsoleSettings
from backline_console.tools.verdicts import fault_in
from backline_service.errors import RackError
from backline_service.serve import Backend, Host, Status, serve

PROBE_S = 1.5
FIX = (
    "Set OPENMIXER_CONSOLE to a running desk (http://HOST:8080, x32://HOST or xair://HOST), or "
    "leave it unset and use --simulate."
)


async def problem_with(desk: Desk) -> str | None:
    """Any envelope shows that a desk is there, even one that says it has no such row."""
    try:
        answer = await asyncio.wait_for(desk.request("GET", "/health"), PROBE_S)
    except TimeoutError:
        return f"The desk at {desk.address} does not answer."
    except RackError as error:
        return error.message
    fault = fault_in(answer, "/health")
    return fault.message if isinstance(fault, BadAnswer) else None


@asynccontextmanager
async def build(host: Host) -> AsyncIterator[Backend]:
    async with open_desk(ConsoleSettings()) as desk:
        servicer = ConsoleServicer(desk, host.workspace)

        async def status() -> Status:
            problem, limits = await problem_with(desk), servicer.guard.limits()
            problems = [(problem, FIX)] if problem else []
            if limits and limits.mistake:
                problems.append((f"{limits.mistake}.", "Correct it in the workspace's .backline."))
            details = {"limits": limits.model_dump_json(exclude_defaults=True)} if limits else {}
            return Status(desk.address, desk.simulated, problems, details)

        yield Backend(servicer, status)


if __name__ == "__main__":
    serve("console", console_pb2, build)
