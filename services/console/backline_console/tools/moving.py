"""Sends a batch of moves, each write once, and keeps an exact account of it."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from backline_console.desk import NOT_READ_BACK, BadAnswer, Desk
from backline_console.tools.fanout import each
from backline_console.tools.planning import Change, Move, Plan, plan, value_in
from backline_console.tools.verdicts import CONFIRM_REQUIRED, write_fault_in
from backline_service.errors import Outcome, RackError, Timeout

FADE_STEP_S = 0.04
# With the longest fade and one last request, these stay inside the tool's deadline.
PLANNING_S = 10
SENDING_S = 38


@dataclass(eq=False)
class Report:
    """One move as it runs, and afterwards."""

    plan: Plan
    after: dict[str, float]
    previewed: bool = False
    writes: int = 0
    applied: int = 0
    finished: bool = False
    error: RackError | None = None
    preview: object = None
    # Controls that a later call has moved, which this one must leave alone.
    taken: set[str] = field(default_factory=set)

    @property
    def before(self) -> dict[str, float]:
        return {change.control: change.shown(change.start) for change in self.plan.changes}

    @property
    def outcome(self) -> str:
        if self.error is None:
            return "previewed" if self.previewed else "applied"
        if self.applied and self.error.outcome != Outcome.UNKNOWN:
            return "partial"
        return self.error.outcome


class Mover:
    """Calls take turns, so that two relative moves add up. A fade gives way between its steps."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._turn = asyncio.Lock()
        self._batches: set[_Batch] = set()

    async def preview(self, moves: Sequence[Move]) -> list[Report]:
        plans = await self._planned(moves, False, time.monotonic() + PLANNING_S)
        return [
            Report(one, {c.control: c.shown(c.target) for c in one.changes}, previewed=True)
            for one in plans
        ]

    async def run(self, moves: Sequence[Move], *, confirm: bool) -> list[Report]:
        plan_by = time.monotonic() + PLANNING_S
        try:
            await asyncio.wait_for(self._turn.acquire(), PLANNING_S)
        except TimeoutError:
            raise _too_slow() from None
        try:
            batch = _Batch(self._desk, await self._planned(moves, confirm, plan_by))
            for earlier in self._batches:
                earlier.give_way_to(batch)
            await batch.begin()
        finally:
            self._turn.release()
        self._batches.add(batch)
        try:
            while batch.fading:
                await asyncio.sleep(FADE_STEP_S)
                async with self._turn:
                    await batch.step()
        finally:
            self._batches.remove(batch)
        return batch.reports

    async def _planned(self, moves: Sequence[Move], confirm: bool, by: float) -> list[Plan]:
        try:
            async with asyncio.timeout(by - time.monotonic()):
                return await plan(self._desk, moves, confirm=confirm)
        except TimeoutError:
            raise _too_slow() from None
        except RackError as error:
            error.outcome = Outcome.NOT_SENT
            raise


class _Batch:
    def __init__(self, desk: Desk, plans: list[Plan]) -> None:
        self.reports = [Report(one, {}) for one in plans]
        for report in self.reports:
            report.after = report.before
        self._desk = desk
        self._began = time.monotonic()
        self._desk_lost = False

    @property
    def fading(self) -> list[Report]:
        return [report for report in self.reports if not report.finished]

    def give_way_to(self, later: "_Batch") -> None:
        paths = {change.path for report in later.reports for change in report.plan.changes}
        for report in self.fading:
            report.taken |= {c.control for c in report.plan.changes if c.path in paths}

    async def begin(self) -> None:
        await each(self._begin, self.reports)

    async def step(self) -> None:
        await each(self._step, self.fading)

    async def _begin(self, report: Report) -> None:
        """The strip is never heard at a level that it is only passing through."""
        glides, mutes, unmutes = _parts(report)
        for change in unmutes if report.plan.fade_s else [*mutes, *glides, *unmutes]:
            await self._write(report, change, 1)
        report.finished |= not report.plan.fade_s

    async def _step(self, report: Report) -> None:
        glides, mutes, _ = _parts(report)
        if any(change.control in report.taken for change in glides):
            message = "A later move took over this strip, so its fade stopped."
            _stop(report, RackError(message, code="superseded", outcome=Outcome.NOT_SENT))
            return
        share = (time.monotonic() - self._began) / report.plan.fade_s
        if share < 1:
            changes = [change for change in glides if change.start != change.target]
        else:
            changes = [*glides, *(change for change in mutes if change.control not in report.taken)]
        for change in changes:
            await self._write(report, change, share)
        report.finished |= share >= 1

    async def _write(self, report: Report, change: Change, share: float) -> None:
        if report.error:
            return
        if self._desk_lost or time.monotonic() > self._began + SENDING_S:
            message = "The desk had stopped answering in time, so the rest was not sent."
            _stop(report, RackError(message, code="unavailable", outcome=Outcome.NOT_SENT))
            return
        delta = change.delta(share)
        value, error = None, None
        try:
            answer = await self._desk.request("PATCH", change.path, delta)
        except RackError as unanswered:
            error, self._desk_lost = unanswered, True
        else:
            error = write_fault_in(answer, change.path, delta)
            value = value_in(answer.part("state"), change.control)
            report.preview = (answer.body or {}).get("preview")
            if value is None and not error:
                error = BadAnswer(f"The desk's answer to {change.path} lacks `{change.field}`.")
        report.writes += not (error and error.outcome == Outcome.NOT_SENT)
        report.applied += not error
        if value is not None:
            report.after[change.control] = change.shown(value)
        elif error and error.outcome == Outcome.UNKNOWN:
            del report.after[change.control]
        # The next step of a fade makes up for one that was lost on the way.
        if error and not (error.code == NOT_READ_BACK and share < 1):
            _stop(report, error)


def failure_of(reports: Sequence[Report]) -> RackError | None:
    """The batch as a whole. It is safe to repeat only if none of it changed anything."""
    failed = [(report, report.error) for report in reports if report.error]
    if not failed:
        return None
    # A request to confirm must not hide a fault, nor a move that was skipped hide the cause.
    report, error = min(
        failed, key=lambda pair: (pair[1].code == CONFIRM_REQUIRED, not pair[0].writes)
    )
    outcomes = {report.outcome for report in reports}
    if outcomes == {Outcome.NOT_SENT}:
        outcome = Outcome.NOT_SENT
    else:
        untouched = outcomes <= {Outcome.NOT_SENT, Outcome.REFUSED}
        outcome = Outcome.REFUSED if untouched else Outcome.UNKNOWN
    others = " Do not repeat those that were: see each outcome." if "applied" in outcomes else ""
    return RackError(
        f"{len(reports) - len(failed)} of {len(reports)} moves were applied.{others} "
        f"{report.plan.name or report.plan.key}: {error.message}",
        code=error.code,
        outcome=outcome,
    )


def _parts(report: Report) -> tuple[list[Change], list[Change], list[Change]]:
    changes = report.plan.changes
    return (
        [change for change in changes if change.control != "mute"],
        [change for change in changes if change.control == "mute" and change.target],
        [change for change in changes if change.control == "mute" and not change.target],
    )


def _stop(report: Report, error: RackError) -> None:
    report.error, report.finished = error, True


def _too_slow() -> Timeout:
    message = f"The desk took over {PLANNING_S} s to read, so no move was sent."
    return Timeout(message, outcome=Outcome.NOT_SENT)
