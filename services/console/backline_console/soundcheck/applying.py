"""What console_setup and a restore share: the report, and the sending."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from backline_console.desk import Desk
from backline_console.editing import sending
from backline_console.editing.parts import subject_of, title_of
from backline_console.safety.guard import Guard
from backline_service.desk_state import DeskState, listed
from backline_service.errors import Outcome, RackError, Timeout

# With the sending and the reading afterwards, these stay inside the tools' deadline.
PLANNING_S = 15
CHECKING_S = 8


@dataclass
class Report:
    summary: str = ""
    changes: list[str] = field(default_factory=list)
    writes: int | None = None
    needs_confirm: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Hands:
    """The desk, and what must hear of a write to it."""

    desk: Desk
    guard: Guard
    # Stops the fades on these rows.
    give_way: Callable[[Collection[str]], None]

    async def send(self, writes: list[sending.Write], report: Report, *, confirm: bool) -> None:
        self.give_way({write.path for write in writes})
        await sending.send(self.desk, writes, confirm=confirm)
        report.writes = sum(write.outcome != Outcome.NOT_SENT for write in writes)


@asynccontextmanager
async def planning() -> AsyncIterator[None]:
    """Whatever goes wrong here, nothing has been sent."""
    try:
        async with asyncio.timeout(PLANNING_S):
            yield
    except TimeoutError:
        message = f"The desk took over {PLANNING_S} s to read, so nothing was sent."
        raise Timeout(message, outcome=Outcome.NOT_SENT) from None
    except RackError as error:
        error.outcome = Outcome.NOT_SENT
        raise


@asynccontextmanager
async def checking(report: Report) -> AsyncIterator[None]:
    """The account of what was sent must outlive a desk that then falls silent."""
    try:
        async with asyncio.timeout(CHECKING_S):
            yield
    except (TimeoutError, RackError):
        report.changes = []
        report.warnings.append("The desk could not be read afterwards. Read it before going on.")


def counted(writes: list[sending.Write]) -> str:
    return "1 write" if len(writes) == 1 else f"{len(writes)} writes"


def grouped(state: DeskState, faults: list[tuple[str, str, str]]) -> list[str]:
    """Paths, fields and reasons, as a sentence for each reason."""
    subjects: dict[str, list[str]] = {}
    for path, name, why in faults:
        fact = f"{title_of(state, path, name) or 'preamp'} {why}"
        subjects.setdefault(fact, []).append(subject_of(state, path))
    return [f"{listed(names, 4)}: {fact}." for fact, names in subjects.items()]
