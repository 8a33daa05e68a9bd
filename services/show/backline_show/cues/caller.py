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
from backline_show.cues.baseline import state_of
from backline_show.cues.choosing import (
    CueRequest,
    SongToResolve,
    StepsToSend,
    choose,
    located,
    new_cue,
    position_of,
)
from backline_show.cues.layers import NO_BASELINE, depends_on_history, flattened
from backline_show.cues.record import OBSERVED, PREVIEWED, SENT, Cue, CueRecords, Step
from backline_show.setlist.model import Setlist, Song, position_at

# A cue that has waited longer than this would come at the wrong moment.
TURN_S = 10
NOT_RECORDED = (
    "The cue could not be recorded, so a restart would lose the position. "
    "Check the workspace's free space."
)


@dataclass
class CueResult:
    """What became of one call."""

    number: int | None = None
    steps: list[Step] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: RackError | None = None
    part: int = 0


class Caller:
    def __init__(self, records: CueRecords, desk: Desk, mainstage: MainStage) -> None:
        self._records, self._desk, self._mainstage = records, desk, mainstage
        self._lock = asyncio.Lock()

    async def rewind(self, setlist: str) -> None:
        async with self._turn():
            self._records.put(setlist, None)
            await self._records.save(setlist)

    async def cue(
        self,
        setlist: str,
        songs: Sequence[Song],
        order: CueRequest,
        *,
        baseline: str | None = None,
        send_at: float = 0,
    ) -> CueResult:
        """Nothing leaves before `send_at`, on the event loop's clock."""
        result = CueResult()
        try:
            async with self._turn():
                last = await self._records.last(setlist)
                chosen = await self._prepare(
                    order, Setlist(tuple(songs), baseline=baseline), last, result
                )
                if order.preview:
                    result.steps = [_previewed(step) for step in chosen.steps]
                    return result
                self._records.put(setlist, chosen.cue)
                ending = await self._begin(setlist, chosen, last, order, result, send_at)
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
        self, order: CueRequest, setlist: Setlist, last: Cue | None, result: CueResult
    ) -> StepsToSend:
        songs = setlist.songs
        chosen = choose(order, songs, last)
        if isinstance(chosen, StepsToSend):
            cue = chosen.cue
            if not cue.restore and (here := located(cue.place, songs)):
                result.number, result.part = here[0] + 1, here[1]
            if cue.patch_left:
                result.warnings.append(_patch_stays(cue))
            return chosen
        result.number, result.part = chosen.index + 1, chosen.part
        asked = _asked(chosen, songs, last)
        problems, moves = await asyncio.gather(
            patch_problems([asked], self._mainstage),
            self._desk_steps(asked, chosen, setlist, last, result),
        )
        result.problems[:0] = problems
        if result.problems:
            raise _unresolved(asked, result.problems)
        steps = ([Step(patch=asked.patch)] if asked.patch else []) + moves
        return new_cue(order, songs, last, chosen, steps, has_baseline=bool(setlist.baseline))

    async def _desk_steps(
        self,
        asked: Song,
        chosen: SongToResolve,
        setlist: Setlist,
        last: Cue | None,
        result: CueResult,
    ) -> list[Step]:
        """What does not resolve goes into the result's problems."""
        if chosen.only == "patch":
            return []
        songs = setlist.songs
        if setlist.baseline and any(setlist.moves):
            fading = [(s.strip, s.to) for s in (last.steps if last else ()) if s.is_fading]
            state = await state_of(setlist, songs[chosen.index], chosen.part, self._desk, fading)
            result.problems += state.problems
            if state.problems:
                return []
            result.warnings += state.warnings
            asked = replace(asked, moves=tuple(state.moves), lines={"moves": 0})
        elif not (last and last.lost):
            ahead = position_at(songs, chosen.index, chosen.part) - position_of(last, songs)
            if depends_on_history(setlist, asked, in_order=ahead in (0, 1)):
                result.warnings.append(NO_BASELINE)
        if not asked.moves:
            return []
        try:
            reports = await self._desk.preview(asked.moves)
        except RackError as error:
            result.problems += await move_problems(asked, error, self._desk, {})
            return []
        return [
            Step(
                strip=one.strip,
                name=one.name,
                to=one.to,
                to_name=one.to_name,
                wanted=one.after,
                before=one.before,
                fade_s=move.fade_s,
            )
            for move, one in zip(asked.moves, reports, strict=True)
        ]

    async def _begin(
        self,
        setlist: str,
        chosen: StepsToSend,
        last: Cue | None,
        order: CueRequest,
        result: CueResult,
        send_at: float,
    ) -> asyncio.Task[None]:
        """Selects the patch. The task makes the moves and completes the result."""
        cue, save = chosen.cue, partial(self._records.save, setlist)
        patches = [step for step in chosen.steps if step.patch]
        moves = [step for step in chosen.steps if step.strip]
        earlier = [step for step in cue.steps if not any(step is each for each in chosen.steps)]
        for step in patches:
            await sending.send_patch(step, self._mainstage, save, send_at)

        async def finish() -> None:
            # The moves may open a strip, which must not sound with the wrong patch.
            if moves and all(step.outcome in (OBSERVED, SENT) for step in patches):
                await asyncio.sleep(send_at - asyncio.get_running_loop().time())
                result.warnings += await sending.send_moves(
                    cue, moves, self._desk, save, confirm=order.confirm
                )
            result.steps = [s for s in cue.steps if not any(s is each for each in earlier)]
            result.error = sending.failure_of(result.steps)
            came_to_nothing = all(s.is_pending and not s.awaits_confirmation for s in cue.steps)
            if cue.steps and came_to_nothing and await self._records.last(setlist) is cue:
                self._records.put(setlist, last)
            with suppress(OSError):
                await save()
            if not self._records.is_recorded(setlist):
                result.warnings.insert(0, NOT_RECORDED)

        return asyncio.create_task(finish())


def _asked(chosen: SongToResolve, songs: Sequence[Song], last: Cue | None) -> Song:
    """The patch and the moves that lead there from the last cue."""
    song = songs[chosen.index]
    came_from = None
    if last:
        # A half that was left out has still to make the whole way.
        here = located(last.came_from if chosen.only == last.left_out != "" else last.place, songs)
        came_from = here[1] if here and here[0] == chosen.index else None
    asked = flattened(song, chosen.part, came_from)
    if last and not last.has_set_its_patch:
        asked = replace(asked, patch=flattened(song, chosen.part, None).patch)
    if chosen.only == "patch":
        return replace(asked, moves=None)
    return replace(asked, patch=None) if chosen.only else asked


def _patch_stays(cue: Cue) -> str:
    stays = f"The patch stays at {quoted(cue.patch_left or '')}."
    if not cue.patch_before:
        return stays
    return f"{stays} To go back to {quoted(cue.patch_before)} too, restore with with_patch: true."


def _previewed(step: Step) -> Step:
    shown = step.model_copy(update={"after": step.wanted})
    shown.settle(PREVIEWED)
    return shown


def _unresolved(song: Song, problems: Sequence[Problem]) -> RackError:
    first, kinds = problems[0], {problem.kind for problem in problems}
    where = f"Line {first.line}: " if first.line else ""
    more = f" `problems` lists all {len(problems)}." if len(problems) > 1 else ""
    if song.patch and (song.moves or first.kind != "patch") and len(kinds) == 1:
        rest = "moves" if first.kind == "patch" else "patch"
        more += f' To go on without, give only: "{rest}".'
    return RackError(
        f"Nothing of {quoted(song.name)} was sent. {where}{first.error.message}{more}",
        code=first.error.code,
        outcome=Outcome.NOT_SENT,
        nearest=first.error.nearest,
    )
