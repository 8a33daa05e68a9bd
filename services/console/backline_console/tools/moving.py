"""Sends a batch of moves, each write once, and keeps an exact account of it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field

from backline_console.desk import NOT_READ_BACK, BadAnswer, Desk
from backline_console.tools.fanout import each
from backline_console.tools.planning import Change, Move, PlannedMove, plan, value_in
from backline_console.tools.verdicts import checked, write_fault_in
from backline_service.desk_rows import CONFIRM_REQUIRED
from backline_service.errors import Outcome, RackError, Timeout, Unavailable

FADE_STEP_S = 0.04
# A control further than this from a fade's way has been moved. It covers a desk's own rounding.
ASTRAY = 0.02
# With the longest fade and one last request, these stay inside the tool's deadline.
PLANNING_S = 10
SENDING_S = 38

# Sees the moves before any is sent, and gives for each the error that holds it back, if any.
Vet = Callable[[list[PlannedMove]], Awaitable[Sequence[RackError | None]]]


@dataclass(eq=False)
class MoveStatus:
    """One move as it runs, and afterwards."""

    plan: PlannedMove
    after: dict[str, float]
    previewed: bool = False
    writes: int = 0
    applied: int = 0
    finished: bool = False
    error: RackError | None = None
    preview: object = None
    # Each control's value in its row's own terms, as the desk last reported it.
    reported: dict[str, float] = field(default_factory=dict)
    # Controls that someone else has moved since, which this move must leave alone.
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
    """Sends moves a call at a time, so that relative ones add up. A fade yields between steps."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._turn = asyncio.Lock()
        self._batches: set[_Batch] = set()

    async def preview(self, moves: Sequence[Move], vet: Vet | None = None) -> list[MoveStatus]:
        plans, _ = await self._planned(moves, False, time.monotonic() + PLANNING_S, vet)
        return [
            MoveStatus(one, {c.control: c.shown(c.target) for c in one.changes}, previewed=True)
            for one in plans
        ]

    async def run(
        self, moves: Sequence[Move], *, confirm: bool, vet: Vet | None = None
    ) -> list[MoveStatus]:
        plan_by = time.monotonic() + PLANNING_S
        try:
            await asyncio.wait_for(self._turn.acquire(), PLANNING_S)
        except TimeoutError:
            raise _too_slow() from None
        try:
            plans, held = await self._planned(moves, confirm, plan_by, vet)
            batch = _Batch(self._desk, plans)
            for report, error in zip(batch.reports, held, strict=False):
                if error:
                    _stop(report, error)
            self.give_way({change.path for each in batch.fading for change in each.plan.changes})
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

    def give_way(self, paths: Collection[str]) -> None:
        """Stops whatever a fade still has to write to these rows."""
        for report in (report for batch in self._batches for report in batch.fading):
            report.taken |= {c.control for c in report.plan.changes if c.path in paths}

    async def _planned(
        self, moves: Sequence[Move], confirm: bool, by: float, vet: Vet | None
    ) -> tuple[list[PlannedMove], Sequence[RackError | None]]:
        try:
            async with asyncio.timeout(by - time.monotonic()):
                plans = await plan(self._desk, moves, confirm=confirm)
                return plans, await vet(plans) if vet else ()
        except TimeoutError:
            raise _too_slow() from None
        except RackError as error:
            error.outcome = Outcome.NOT_SENT
            raise


class _Batch:
    def __init__(self, desk: Desk, plans: list[PlannedMove]) -> None:
        self.reports = [MoveStatus(one, {}) for one in plans]
        for report in self.reports:
            report.after = report.before
        self._desk = desk
        self._began = time.monotonic()
        self._desk_lost = False

    @property
    def fading(self) -> list[MoveStatus]:
        return [report for report in self.reports if not report.finished]

    @property
    def _is_cut_off(self) -> bool:
        return self._desk_lost or time.monotonic() > self._began + SENDING_S

    async def begin(self) -> None:
        await each(self._begin, self.reports)

    async def step(self) -> None:
        # One moment for all, so that the two halves of a linked pair are sent the same level.
        elapsed_s = time.monotonic() - self._began
        await each(lambda report: self._step(report, elapsed_s / report.plan.fade_s), self.fading)

    async def _begin(self, report: MoveStatus) -> None:
        """The strip is never heard at a level that it is only passing through."""
        glides, mutes, unmutes = _parts(report)
        for change in unmutes if report.plan.fade_s else [*mutes, *glides, *unmutes]:
            await self._write(report, change, 1)
        report.finished |= not report.plan.fade_s

    async def _step(self, report: MoveStatus, share: float) -> None:
        glides, mutes, _ = _parts(report)
        for change in glides:
            if share >= 1 or change.start != change.target:
                await self._notice_a_hand(report, change, share)
                if change.control not in report.taken:
                    await self._write(report, change, share)
        if share < 1 and not all(change.control in report.taken for change in glides):
            return
        # Whoever took the fader over does not expect the strip to be muted under them.
        if share >= 1 and not report.taken & {glides[0].control, "mute"}:
            for change in mutes:
                await self._write(report, change, share)
        lost = [change.control for change in (*glides, *mutes) if change.control in report.taken]
        if lost and not report.error:
            message = f"A later move took over its {' and '.join(lost)} during the fade."
            _stop(report, RackError(message, code="superseded", outcome=Outcome.NOT_SENT))
        report.finished = True

    async def _notice_a_hand(self, report: MoveStatus, change: Change, share: float) -> None:
        """An engineer who pulls a fader down must not have it pushed back up."""
        if report.error or change.control in report.taken or self._is_cut_off:
            return
        try:
            answer = checked(await self._desk.request("GET", change.path), change.path)
        except RackError as error:
            error.outcome = Outcome.NOT_SENT
            self._desk_lost |= isinstance(error, Timeout | Unavailable)
            _stop(report, error)
            return
        value = value_in(answer.known_state, change.control, change.field)
        low, high = sorted((report.reported.get(change.control, change.start), change.at(share)))
        if value is not None and not low - ASTRAY <= value <= high + ASTRAY:
            report.taken.add(change.control)
            report.after[change.control] = change.shown(value)

    async def _write(self, report: MoveStatus, change: Change, share: float) -> None:
        if report.error:
            return
        if self._is_cut_off:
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
            value = value_in(answer.known_state, change.control, change.field)
            report.preview = (answer.body or {}).get("preview")
            if value is None and not error:
                error = BadAnswer(f"The desk's answer to {change.path} lacks `{change.field}`.")
        report.writes += not (error and error.outcome == Outcome.NOT_SENT)
        report.applied += not error
        if value is not None:
            report.reported[change.control] = value
            report.after[change.control] = change.shown(value)
        elif error and error.outcome == Outcome.UNKNOWN:
            report.after.pop(change.control, None)
        # The next step of a fade makes up for one that was lost on the way.
        if error and not (error.code == NOT_READ_BACK and share < 1):
            _stop(report, error)


def failure_of(reports: Sequence[MoveStatus]) -> RackError | None:
    """The batch as a whole."""
    failed = [(report, report.error) for report in reports if report.error]
    if not failed:
        return None
    # A request to confirm must not hide a fault, nor a move that was skipped hide the cause.
    report, error = min(
        failed, key=lambda pair: (pair[1].code == CONFIRM_REQUIRED, not pair[0].writes)
    )
    outcomes = {report.outcome for report in reports}
    in_part = sum(report.outcome == "partial" for report in reports)
    partly = f", and {in_part} in part" if in_part else ""
    others = " Do not repeat those: see each outcome." if outcomes & {"applied", "partial"} else ""
    return RackError(
        f"{len(reports) - len(failed)} of {len(reports)} moves were applied{partly}.{others} "
        f"{report.plan.label}: {error.message}",
        code=error.code,
        outcome=Outcome.overall(outcomes),
    )


def _parts(report: MoveStatus) -> tuple[list[Change], list[Change], list[Change]]:
    changes = report.plan.changes
    return (
        [change for change in changes if change.control != "mute"],
        [change for change in changes if change.control == "mute" and change.target],
        [change for change in changes if change.control == "mute" and not change.target],
    )


def _stop(report: MoveStatus, error: RackError) -> None:
    report.error, report.finished = error, True


def _too_slow() -> Timeout:
    message = f"The desk took over {PLANNING_S} s to read, so no move was sent."
    return Timeout(message, outcome=Outcome.NOT_SENT)
