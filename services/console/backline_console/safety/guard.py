"""Looks at writes before they are sent. Every route to the desk passes through here."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from backline_console.desk import Desk, JsonObject
from backline_console.editing.imagining import imagine
from backline_console.editing.parts import kind_of_row
from backline_console.editing.survey import Survey
from backline_console.osc.scene import LINES
from backline_console.rows.mirroring import Changes
from backline_console.safety.effects import side_effects
from backline_console.safety.limits import FILE_NAME, Limits
from backline_console.safety.rises import LARGE_DB, heard, rises
from backline_console.tools.meters import METERS, read_frame
from backline_service.desk_rows import CONFIRM_REQUIRED, SOURCE_KINDS, Series, kind_of
from backline_service.desk_state import SILENT_DBFS, DeskState, listed
from backline_service.errors import Outcome, RackError, quoted

# Advice must not hold a move up for long.
ADVICE_S = 3
METERS_S = 1

# Operations whose result cannot be known beforehand.
_WHOLESALE = re.compile(r"/(recall|undo|redo|revert|apply|load)(/|$)")


@dataclass
class Review:
    # For each group of writes, why it needs confirm.
    objections: list[list[str]]
    warnings: list[str] = field(default_factory=list)


class Guard:
    def __init__(self, desk: Desk, folder: Path | None) -> None:
        self._desk, self._path = desk, folder / FILE_NAME if folder else None

    def limits(self) -> Limits | None:
        """Read for each write, so that an edit holds at once."""
        return Limits.read(self._path) if self._path else None

    async def review(
        self, groups: Sequence[Changes], survey: Survey | None = None, *, quietly: bool = False
    ) -> Review:
        """Each group goes through or is held as a whole. `quietly` warns only of loudness."""
        survey, review = survey or Survey(self._desk), Review([[] for _ in groups])
        before = survey.state
        if limits := self.limits():
            try:
                review.objections = await survey.settle(lambda: _objections(limits, before, groups))
                strays = await survey.settle(lambda: limits.strays(before))
            except RackError as error:
                error.outcome = Outcome.NOT_SENT
                raise
            if strays:
                names = listed([quoted(name) for name in strays])
                review.warnings.append(f"{FILE_NAME} names {names}, which this desk lacks.")
        changes = merged(groups)
        try:
            async with asyncio.timeout(ADVICE_S):
                if not quietly:
                    review.warnings += await survey.settle(
                        lambda: side_effects(before, imagine(before, changes), changes)
                    )
                review.warnings += await self._loudness(survey, changes)
        except (TimeoutError, RackError):
            review.warnings.append("The desk could not be read for this write's side effects.")
        return review

    async def review_patch(self, path: str, delta: JsonObject) -> Review:
        if path.startswith(LINES) or (delta.get("running") and _WHOLESALE.search(path)):
            blind = f"{path} can change any level, and {FILE_NAME} sets limits"
            return Review([[blind] if self.limits() else []])
        # A desk may read input/011 as input/11.
        path = re.sub(r"/0+(?=[0-9])", "/", path)
        return await self.review([{path: delta}]) if kind_of_row(path) else Review([[]])

    async def _loudness(self, survey: Survey, changes: Changes) -> list[str]:
        """A channel's fader is left out: bringing one up from nothing is ordinary mixing."""
        before = survey.state
        large = await survey.settle(
            lambda: [
                rise
                for rise in rises(before, imagine(before, changes))
                if rise.exceeds(LARGE_DB)
                and (rise.kind != "fader" or kind_of(rise.strip) not in (*SOURCE_KINDS, "dca"))
            ]
        )
        if not large:
            return []
        live = None
        with suppress(TimeoutError, RackError):
            async with asyncio.timeout(METERS_S):
                frame = await read_frame(self._desk, await self._desk.request("GET", METERS))
            live = [
                strip
                for strip, meters in frame.levels.items()
                if meters.get(Series.INPUT, meters[Series.LEVEL]) > SILENT_DBFS
            ]
        loud = await survey.settle(lambda: heard(imagine(before, changes), large, live))
        loud.sort(key=lambda rise: rise.kind not in ("fader", "output"))
        what = listed([str(rise) for rise in loud], 3)
        return [f"A rise of over {LARGE_DB} dB on an output that is sounding: {what}."] * bool(loud)


def merged(groups: Sequence[Changes]) -> Changes:
    changes: Changes = {}
    for group in groups:
        for path, delta in group.items():
            changes[path] = changes.get(path, {}) | delta
    return changes


def confirm_needed(objections: Sequence[str], outcome: Outcome = Outcome.NOT_SENT) -> RackError:
    return RackError(
        f"This needs the operator's consent: {'; '.join(first_few(objections))}. It was not sent. "
        "If they agree, send it with confirm: true.",
        code=CONFIRM_REQUIRED,
        outcome=outcome,
    )


def first_few(objections: Sequence[str]) -> list[str]:
    unique = list(dict.fromkeys(objections))
    return unique if len(unique) <= 7 else [*unique[:6], f"and {len(unique) - 6} more"]


def _objections(limits: Limits, before: DeskState, groups: Sequence[Changes]) -> list[list[str]]:
    """A group is judged alone, and on top of those that passed: two small rises can add up."""
    passed: list[Changes] = []
    found = []
    for group in groups:
        trials = [[group], [*passed, group]] if passed else [[group]]
        afters = [imagine(before, merged(trial)) for trial in trials]
        found.append([one for after in afters for one in limits.objections(before, after)])
        passed += [] if found[-1] else [group]
    return found
