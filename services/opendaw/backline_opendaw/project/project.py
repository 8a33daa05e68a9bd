"""One project: edits that are on disk before they are acknowledged, and their undoing."""

import asyncio
import hashlib
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from backline_opendaw.engine.sample_holds import SampleHold
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.journal import Journal, playbacks
from backline_opendaw.project.studio import Studio
from backline_opendaw.project.working_copy import WorkingCopy
from backline_service.errors import Conflict, NotFound, Outcome, RackError, quoted
from backline_service.workspace import write_atomically

log = logging.getLogger(__name__)

T = TypeVar("T")

OD_FILE = "project.od"
OUTSIDE_VERSION = "changed outside {}.od"
JOURNAL_FILE = "journal.sqlite"
# The .od file is rewritten after a pause in editing, or after this many edits without one.
PAUSE_S = 2.0
# An edit that comes during a save waits for it, so a large song is saved after a longer pause.
PAUSE_PER_SAVE_TIME = 50
MAX_EDITS_BETWEEN_SAVES = 500


class Project:
    def __init__(self, name: str, folder: Path, studio: Studio) -> None:
        self.name = name
        self.folder = folder
        self.od_path = folder / OD_FILE
        self.journal = Journal(folder / JOURNAL_FILE)
        self._studio = studio
        self._copy = WorkingCopy(folder.name, studio.bridge, self.journal)
        self._lock = asyncio.Lock()
        self._gone = False
        self._unsaved_edits = 0
        self._pause_s = PAUSE_S
        self._timer: asyncio.TimerHandle | None = None
        self._saving: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def edit(self, label: str = "") -> AsyncIterator[Edit]:
        """Sole use of the project. What the block changes is one undo step, or nothing at all."""
        async with self._in_use():
            try:
                yield Edit(self.name, self._studio, await self._studio.catalog(), self._copy)
            except Exception:
                with suppress(RackError):
                    await self._copy.roll_back()
                raise
            except BaseException:
                if self._copy.pending:
                    self._copy.discard()
                raise
            if changes := self._copy.pending:
                await self._store(partial(self.journal.add_step, label, changes))

    async def travel(self, count: int, *, backward: bool) -> list[str]:
        """Undo or redo exactly `count` steps, and give their labels."""
        async with self._in_use():
            steps = await asyncio.to_thread(self.journal.next_steps, count, backward=backward)
            if len(steps) < count:
                verb = "undo" if backward else "redo"
                left = f"are only {len(steps)} of {count} steps" if steps else "is nothing"
                raise Conflict(f"There {left} to {verb}.")
            await self._copy.play(
                [each for step in steps for each in playbacks(step.changes, backward=backward)]
            )
            await self._store(partial(self.journal.travel, steps, backward=backward))
            return [step.label for step in steps]

    async def save(self) -> bytes:
        """Bring the .od file up to date, and give its content."""
        async with self._in_use():
            started = time.monotonic()
            od = await self._copy.export()
            self._pause_s = max(PAUSE_S, PAUSE_PER_SAVE_TIME * (time.monotonic() - started))
            await asyncio.to_thread(self._write, od)
            self._copy.ahead_of_snapshot, self._unsaved_edits = False, 0
            return od

    async def records(self) -> list[bytes]:
        """All that it is, was, or can be brought back to. The engine is not needed."""
        async with self._alone():
            try:
                return await asyncio.to_thread(self.journal.records)
            finally:
                self.journal.close()

    async def move_out(self, move: Callable[[], T]) -> T:
        """Closes the project between edits, for `move` to take its folder away."""
        async with self._alone():
            self.abandon()
            moved = await asyncio.to_thread(move)
            self._gone = True
            return moved

    def outside_versions(self) -> list[Path]:
        """The .od files that another program had put where ours goes."""
        return sorted(self.folder.glob(OUTSIDE_VERSION.format("*")))

    async def close(self) -> None:
        if self._copy.ahead_of_snapshot and self._studio.bridge.running:
            await self._save_quietly()
        self.abandon()

    def abandon(self) -> None:
        for waiting in (self._timer, self._saving):
            if waiting:
                waiting.cancel()
        self.journal.close()

    def _write(self, od: bytes) -> None:
        found = self.od_path.read_bytes() if self.od_path.is_file() else od
        if found not in (od, self.journal.snapshot()):
            digest = hashlib.sha256(found).hexdigest()[:8]
            self.od_path.replace(self.folder / OUTSIDE_VERSION.format(digest))
        write_atomically(self.od_path, od)
        self.journal.replace_snapshot(od)

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        async with self._lock:
            if self._gone:
                raise NotFound(f"The project {quoted(self.name)} was renamed or trashed just now.")
            if self.journal.was_swapped():
                self.journal.close()
                self._copy.discard()
            yield

    @asynccontextmanager
    async def _in_use(self) -> AsyncIterator[None]:
        async with self._alone():
            try:
                with SampleHold():
                    await self._copy.ready()
                    yield
            except RackError as error:
                # Whatever the engine did before it was lost, none of it was stored.
                if error.outcome is Outcome.UNKNOWN:
                    error.outcome = Outcome.REFUSED
                raise
            finally:
                self._schedule_save()

    async def _store(self, commit: Callable[[], None]) -> None:
        try:
            await asyncio.to_thread(commit)
        except BaseException:
            self._copy.discard()
            raise
        self._copy.pending = []
        self._copy.ahead_of_snapshot = True
        self._unsaved_edits += 1

    def _schedule_save(self) -> None:
        if self._timer:
            self._timer.cancel()
        if not self._copy.ahead_of_snapshot:
            self.journal.close()
        elif self._saving is not asyncio.current_task():
            pause = self._pause_s if self._unsaved_edits < MAX_EDITS_BETWEEN_SAVES else 0
            self._timer = asyncio.get_running_loop().call_later(pause, self._start_saving)

    def _start_saving(self) -> None:
        if self._saving is None or self._saving.done():
            self._saving = asyncio.create_task(self._save_quietly())

    async def _save_quietly(self) -> None:
        """The edits are safe in the journal, so a failure here loses nothing."""
        try:
            await self.save()
        except (RackError, OSError) as error:
            log.warning("%s was not refreshed: %s", self.od_path, error)
