"""Calls the cues of a show, one at a time."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial

from backline_service.errors import Outcome, RackError, Timeout, quoted
from backline_show.backends.desk import Desk
from backline_show.backends.mainstage import MainStage
from backline_show.checks.resolving import Problem, move_problems, patch_problems
from backline_show.cues import sending
from backline_show.cues.choosing import CueRequest, StepsToSend, choose, new_cue
from backline_show.cues.record import OBSERVED, PREVIEWED, SENT, Cue, CueRecords, Step
from backline_show.setlist.model import Song

# A cue that has waited longer than this would come at the wrong moment.
TURN_S = 10


@dataclass
class CueResult:
    """What became of one call."""

    number: int | None = None
    steps: list[Step] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: RackError | None = None


class Caller:
    def __init__(self, records: CueRecords, desk: Desk, mainstage: MainStage) -> None:
        self._records, self._desk, self._mainstage = records, desk, mainstage
        self._lock = asyncio.Lock()

    async def rewind(self, setlist: str) -> None:
        async with self._turn():
            self._records.put(setlist, None)
            await self._records.save(setlist)

    async def cue(self, setlist: str, songs: Sequence[Song], order: CueRequest) -> CueResult:
        result = CueResult()
        try:
            async with self._turn():
                last = await self._records.last(setlist)
                chosen = await self._prepare(order, songs, last, result)
                if order.preview:
                    result.steps = [_previewed(step) for step in chosen.steps]
                    return result
                self._records.put(setlist, chosen.cue)
                ending = await self._begin(setlist, chosen, last, order, result)
                # The next cue need not wait for a fade. The console lets it take the strip over.
                if not any(step.fade_s for step in chosen.steps):
                    await ending
            await ending
        except RackError as error:
            result.error = error
        return result

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        try:
            await asyncio.wait_for(self._lock.acquire(), TURN_S)
        except TimeoutError:
            message = "An earlier cue is still waiting for a device, so nothing was sent."
            raise Timeout(message, outcome=Outcome.NOT_SENT) from None
        try:
            yield
        finally:
            self._lock.release()

    async def _prepare(
        self, order: CueRequest, songs: Sequence[Song], last: Cue | None, result: CueResult
    ) -> StepsToSend:
        chosen = choose(order, songs, last)
        if isinstance(chosen, StepsToSend):
            result.number = None if chosen.cue.restore else chosen.cue.place.number_in(songs)
            return chosen
        result.number, song = chosen.index + 1, songs[chosen.index]
        if only := chosen.only:
            song = replace(song, moves=None) if only == "patch" else replace(song, patch=None)
        problems, (moves, more) = await asyncio.gather(
            patch_problems([song], self._mainstage), self._resolved_moves(song)
        )
        result.problems = problems + more
        if result.problems:
            raise _unresolved(song, result.problems)
        steps = ([Step(patch=song.patch)] if song.patch else []) + moves
        return new_cue(order, songs, last, chosen, steps)

    async def _resolved_moves(self, song: Song) -> tuple[list[Step], list[Problem]]:
        if not song.moves:
            return [], []
        try:
            reports = await self._desk.preview(song.moves)
        except RackError as error:
            return [], await move_problems(song, error, self._desk, {})
        steps = [
            Step(
                strip=one.strip, name=one.name, wanted=one.after, before=one.before, fade_s=m.fade_s
            )
            for m, one in zip(song.moves, reports, strict=True)
        ]
        return steps, []

    async def _begin(
        self,
        setlist: str,
        chosen: StepsToSend,
        last: Cue | None,
        order: CueRequest,
        result: CueResult,
    ) -> asyncio.Task[None]:
        """Selects the patch. The task makes the moves and completes the result."""
        cue, save = chosen.cue, partial(self._records.save, setlist)
        patches = [step for step in chosen.steps if step.patch]
        moves = [step for step in chosen.steps if step.strip]
        earlier = [step for step in cue.steps if not any(step is each for each in chosen.steps)]
        for step in patches:
            await sending.send_patch(step, self._mainstage, save)

        async def finish() -> None:
            # The moves may open a strip, which must not sound with the wrong patch.
            if moves and all(step.outcome in (OBSERVED, SENT) for step in patches):
                await sending.send_moves(cue, moves, self._desk, save, confirm=order.confirm)
            result.steps = [s for s in cue.steps if not any(s is each for each in earlier)]
            result.error = sending.failure_of(result.steps)
            came_to_nothing = all(s.is_pending and not s.awaits_confirmation for s in cue.steps)
            if cue.steps and came_to_nothing and await self._records.last(setlist) is cue:
                self._records.put(setlist, last)
            with suppress(OSError):
                await save()
            if not self._records.is_recorded(setlist):
                result.warnings.append(
                    "The cue could not be recorded, so a restart would lose the position. "
                    "Check the workspace's free space."
                )

        return asyncio.create_task(finish())


def _previewed(step: Step) -> Step:
    shown = step.model_copy(update={"after": step.wanted})
    shown.settle(PREVIEWED)
    return shown


def _unresolved(song: Song, problems: Sequence[Problem]) -> RackError:
    first, kinds = problems[0], {problem.kind for problem in problems}
    where = f"Line {first.line}: " if first.line else ""
    more = f" `problems` lists all {len(problems)}." if len(problems) > 1 else ""
    if song.patch and song.moves and len(kinds) == 1:
        rest = "moves" if first.kind == "patch" else "patch"
        more += f' To go on without, give only: "{rest}".'
    return RackError(
        f"Nothing of {quoted(song.name)} was sent. {where}{first.error.message}{more}",
        code=first.error.code,
        outcome=Outcome.NOT_SENT,
        nearest=first.error.nearest,
    )
