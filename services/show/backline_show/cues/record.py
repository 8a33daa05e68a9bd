"""The last cue of each setlist. It is on disk before anything is sent, and it is the position."""

import asyncio
import hashlib
import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from backline_service.errors import Outcome
from backline_service.workspace import Workspace, fold_name, write_atomically
from backline_show.backends.desk import CONFIRM_REQUIRED, Controls
from backline_show.setlist.model import Song

log = logging.getLogger(__name__)

OBSERVED, SENT, PREVIEWED = "observed", "sent", "previewed"
_LOST = ".lost"


class Step(BaseModel):
    """The patch, or one move."""

    patch: str | None = None
    strip: str | None = None
    name: str | None = None
    # Levels, and never changes of level.
    wanted: Controls = {}
    fade_s: float | None = None
    outcome: str = Outcome.NOT_SENT
    before: Controls = {}
    after: Controls = {}
    code: str | None = None
    message: str | None = None
    preview: str | None = None

    @property
    def is_pending(self) -> bool:
        """It has changed nothing, so it is safe to send."""
        return self.outcome in (Outcome.NOT_SENT, Outcome.REFUSED)

    @property
    def awaits_confirmation(self) -> bool:
        return self.is_pending and self.code == CONFIRM_REQUIRED

    def settle(self, outcome: str, code: str | None = None, message: str | None = None) -> None:
        self.outcome, self.code, self.message, self.preview = outcome, code, message, None


class Place(BaseModel):
    """A song, by which the position follows edits to the file. Number 0 is before the first."""

    number: int = 0
    song: str = ""

    def number_in(self, songs: Sequence[Song]) -> int | None:
        """None if the song has been taken out or renamed."""
        if not self.number:
            return 0
        name = fold_name(self.song)
        numbers = [at for at, song in enumerate(songs, 1) if fold_name(song.name) == name]
        return min(numbers, key=lambda number: abs(number - self.number), default=None)


class Cue(BaseModel):
    version: Literal[1] = 1
    place: Place
    came_from: Place
    # The steps put the desk back after the song at `came_from`.
    restore: bool = False
    time: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="milliseconds"))
    steps: list[Step]
    # It stands for a cue that was sent on a full disk, before a restart. No more is known of it.
    lost: bool = False

    @property
    def song(self) -> str:
        return (self.came_from if self.restore else self.place).song


class CueRecords:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: dict[str, Cue | None] = {}
        self._unrecorded: set[str] = set()
        self._saving = asyncio.Lock()

    async def last(self, setlist: str) -> Cue | None:
        if setlist not in self._known:
            self._known.setdefault(setlist, await asyncio.to_thread(self._load, setlist))
        return self._known[setlist]

    def put(self, setlist: str, cue: Cue | None) -> None:
        self._known[setlist] = cue

    async def save(self, setlist: str) -> None:
        async with self._saving:
            cue = self._known[setlist]
            content = cue.model_dump_json().encode() if cue else b""
            await asyncio.to_thread(self._store, setlist, content)

    def is_recorded(self, setlist: str) -> bool:
        return setlist not in self._unrecorded

    def _store(self, setlist: str, content: bytes) -> None:
        """A full disk must not stop the show. An empty file, which needs no room, then says that
        the record is out of date."""
        path = self._path(setlist)
        try:
            write_atomically(path, content)
        except OSError:
            self._unrecorded.add(setlist)
            path.with_suffix(_LOST).touch()
        else:
            path.with_suffix(_LOST).unlink(missing_ok=True)
            self._unrecorded.discard(setlist)

    def _load(self, setlist: str) -> Cue | None:
        path = self._path(setlist)
        if path.with_suffix(_LOST).exists():
            return Cue(place=Place(), came_from=Place(), steps=[], lost=True)
        content = path.read_bytes() if path.is_file() else b""
        try:
            return Cue.model_validate_json(content) if content else None
        except ValidationError:
            log.warning("the last cue of %s is unreadable, so its position is 0", setlist)
            return None

    def _path(self, setlist: str) -> Path:
        digest = hashlib.sha256(fold_name(setlist).encode()).hexdigest()[:32]
        return self._workspace.state("show", "cues") / f"{digest}.json"
