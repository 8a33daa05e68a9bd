"""Sends a cue's steps. Each is on disk as unknown before it leaves, so a crash cannot repeat it."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from backline_service.errors import Outcome, RackError
from backline_show.backends.desk import Controls, Desk, MoveReport
from backline_show.backends.mainstage import MainStage
from backline_show.cues.record import OBSERVED, SENT, Cue, Step
from backline_show.setlist.model import Move

Save = Callable[[], Awaitable[None]]

# Desks keep levels and pans in steps.
_TOLERANCE = {"db": 0.3, "pan": 0.02, "mute": 0}
_IN_FLIGHT = "It was being sent when this was recorded. Look at the device."


async def send_patch(step: Step, mainstage: MainStage, save: Save, send_at: float = 0) -> None:
    assert step.patch
    if not await _announce([step], save):
        return
    try:
        unobserved = await mainstage.select(step.patch, send_at)
    except RackError as error:
        step.settle(error.outcome, error.code, error.message)
    else:
        step.settle(SENT if unobserved else OBSERVED, message=unobserved)
        step.previous = mainstage.previous


async def send_moves(
    cue: Cue, steps: Sequence[Step], desk: Desk, save: Save, *, confirm: bool
) -> Sequence[str]:
    """Gives the desk's warnings."""
    if not await _announce(steps, save):
        return ()
    try:
        reports = await desk.send([_move(step) for step in steps], confirm=confirm)
    except RackError as error:
        for step in steps:
            step.settle(error.outcome, error.code, error.message)
        return ()
    for step, report in zip(steps, reports, strict=True):
        if rest := _enter(step, report):
            at = next(at for at, each in enumerate(cue.steps) if each is step)
            cue.steps.insert(at + 1, rest)
    return reports[0].warnings


def failure_of(steps: Sequence[Step]) -> RackError | None:
    """The cue as a whole."""
    failed = [step for step in steps if step.outcome not in (OBSERVED, SENT)]
    if not failed:
        return None
    # A request to confirm must not hide a fault.
    cause = min(failed, key=lambda step: (step.code is None, step.awaits_confirmation))
    if cause.awaits_confirmation:
        reason = (
            "The desk asks for confirmation. Show the operator each step's `preview`, and if they "
            "agree call show_cue with only confirm: true."
        )
    else:
        reason = cause.message or "It was not sent."
        if any(step.is_pending for step in steps):
            reason += " Cueing the song by name sends only what is refused or not_sent."
    return RackError(
        f"{len(steps) - len(failed)} of {len(steps)} steps went through. "
        f"{cause.patch or cause.name or cause.strip}: {reason}",
        code=cause.code,
        outcome=Outcome.overall(step.outcome for step in steps),
    )


async def _announce(steps: Sequence[Step], save: Save) -> bool:
    for step in steps:
        step.settle(Outcome.UNKNOWN, "interrupted", _IN_FLIGHT)
        step.after = {}
    try:
        await save()
    except OSError as error:
        for step in steps:
            message = f"The cue could not be recorded: {error.strerror}. Check the free space."
            step.settle(Outcome.NOT_SENT, "storage", message)
        return False
    return True


def _move(step: Step) -> Move:
    wanted: dict[str, Any] = step.wanted
    fade_s = step.fade_s if set(wanted) != {"mute"} else None
    return Move(step.strip or "", to=step.to, **wanted, fade_s=fade_s)


def _enter(step: Step, report: MoveReport) -> Step | None:
    """Of a move that went through in part, the step keeps that part and the rest is returned."""
    step.before, step.after = report.before, report.after
    if report.outcome != "partial":
        outcome = OBSERVED if report.outcome == "applied" else report.outcome
        step.settle(outcome, report.code, report.message)
        step.preview = report.preview
        return None
    left = {
        control: value
        for control, value in step.wanted.items()
        if abs(report.after[control] - value) > _TOLERANCE[control]
    }
    moved = [c for c in step.wanted if c not in left or report.after[c] != report.before[c]]
    rest = step.model_copy(update={"wanted": left})
    rest.before = rest.after = _only(report.after, list(left))
    refused = report.code not in ("unavailable", "superseded")
    rest.settle(Outcome.REFUSED if refused else Outcome.NOT_SENT, report.code, report.message)
    rest.preview = report.preview
    step.before, step.after = _only(report.before, moved), _only(report.after, moved)
    step.wanted = step.after
    step.settle(OBSERVED)
    return rest if left else None


def _only(controls: Controls, names: Sequence[str]) -> Controls:
    return {name: controls[name] for name in names}
