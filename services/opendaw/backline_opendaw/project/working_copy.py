"""A project's copy in the engine. It can be lost at any moment, and is then rebuilt from disk."""

import asyncio
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from backline_opendaw.engine.bridge import HeadlessDawBridge
from backline_opendaw.project.journal import Journal, Replay, playbacks
from backline_opendaw.project.outline import updated
from backline_opendaw.project.song import Song
from backline_service.errors import Outcome, RackError, Unavailable

PageStep = Mapping[str, object]


class WorkingCopy:
    """A project as loaded in the engine.

    Holds what the journal holds, plus `pending`. Its user allows one call at a time.
    """

    def __init__(self, key: str, bridge: HeadlessDawBridge, journal: Journal) -> None:
        self.song = Song()
        self.pending: list[str] = []
        # Whether the journal holds changes that its snapshot, and so the .od file, lacks.
        self.ahead_of_snapshot = False
        self._key = key
        self._bridge = bridge
        self._journal = journal
        self._trusted = False
        self._first_trip = False

    async def ready(self) -> None:
        """Begins a use. If that only reads `song`, the engine is not troubled at all."""
        self._first_trip = self._trusted
        if not self._trusted:
            await self._bridge.start()
            await self._load()

    def discard(self) -> None:
        self._trusted = False
        self.pending = []

    async def apply(self, steps: Sequence[PageStep], touched: Sequence[str]) -> None:
        reply = await self.call("applySteps", steps=steps, touched=touched)
        self.pending += reply["changes"]
        self.song = updated(self.song, reply["outline"])

    async def play(self, journal: Sequence[Replay]) -> None:
        with self._blaming_the_journal():
            outline = await self.call("replay", journal=list(map(asdict, journal)))
        self.song = updated(self.song, outline)

    async def roll_back(self) -> None:
        try:
            if self.pending and self._trusted:
                await self.play(playbacks(self.pending, backward=True))
        finally:
            self.pending = []

    async def notes(self, regions: Sequence[str]) -> list[list[list[Any]]]:
        return list(await self.call("readNotes", regions=regions))

    async def export(self) -> bytes:
        return b64decode(await self.call("exportProject"))

    async def call(self, operation: str, **argument: object) -> Any:
        for _ in range(2):
            # Until the page answers, there is no telling how far it got.
            self._trusted = False
            reply = await self._trip(operation, {"key": self._key, **argument})
            if reply is not None:
                self._trusted = True
                return reply
            # The page is fresh, or made room for another project. It holds nothing of this.
            await self._load()
        raise Unavailable("The openDAW engine could not keep the project open. Try again.")

    async def _trip(self, operation: str, argument: Mapping[str, object]) -> Any:
        """The first trip of a use may be what discovers a crash from a moment before it."""
        is_first, self._first_trip = self._first_trip, False
        try:
            return await self._bridge.call(operation, argument)
        except Unavailable as error:
            if is_first and error.outcome is Outcome.UNKNOWN:
                return None
            raise

    @contextmanager
    def _blaming_the_journal(self) -> Iterator[None]:
        """The engine reads whatever it wrote, so what makes it throw was changed on the disk."""
        try:
            yield
        except RackError as error:
            if error.code != RackError.code:
                raise
            raise self._journal.damaged() from error

    async def _load(self) -> None:
        od, journal = await asyncio.to_thread(self._journal.read)
        self.ahead_of_snapshot = bool(journal)
        journal += playbacks(self.pending, backward=False)
        stored = {"od": b64encode(od).decode(), "journal": list(map(asdict, journal))}
        with self._blaming_the_journal():
            outline = await self._bridge.call("loadProject", {"key": self._key, **stored})
        self.song = updated(Song(), outline)
        self._trusted = True
