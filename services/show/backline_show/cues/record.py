"""The last cue of each setlist. It is on disk before anything is sent, and it is the position."""

import asyncio
import hashlib
import logging
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from backline_service.desk_rows import CONFIRM_REQUIRED
from backline_service.errors import Outcome
from backline_service.workspace import Workspace, fold_name, write_atomically
from backline_show.backends.desk import Controls
from backline_show.setlist.place import Place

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
    # For a send: the bus's key and name.
    to: str | None = None
    to_name: str | None = None
    # The patch that this one replaced.
    previous: str | None = None

    @property
    def half(self) -> str:
        """As show_cue's `only` names it."""
        return "patch" if self.patch else "moves"

    @property
    def is_pending(self) -> bool:
        """It has changed nothing, so it is safe to send."""
        return self.outcome in (Outcome.NOT_SENT, Outcome.REFUSED)

    @property
    def awaits_confirmation(self) -> bool:
        return self.is_pending and self.code == CONFIRM_REQUIRED

    @property
    def is_fading(self) -> bool:
        """It may still be on its way."""
        return bool(self.fade_s) and self.outcome == Outcome.UNKNOWN

    def settle(self, outcome: str, code: str | None = None, message: str | None = None) -> None:
        self.outcome, self.code, self.message, self.preview = outcome, code, message, None


class Cue(BaseModel):
    version: Literal[1] = 1
    place: Place
    came_from: Place
    # The steps put the desk back after the song at `came_from`.
    restore: bool = False
    time: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="milliseconds"))
    steps: list[Step]
    # The half that `only` left out, which has no steps yet.
    left_out: str = ""
    # It stands for a cue whose record is out of date or unreadable. No more is known of it.
    lost: bool = False
    # With `restore`: the patch that stays selected, and the one before it if that is known.
    patch_left: str | None = None
    patch_before: str | None = None

    @property
    def song(self) -> str:
        return self.subject.song

    @property
    def has_set_its_patch(self) -> bool:
        """Whether MainStage has the patch that belongs to `place`."""
        patches = [step.outcome in (OBSERVED, SENT) for step in self.steps if step.patch]
        return all(patches) and self.left_out != "patch" and not self.patch_left

    @property
    def subject(self) -> Place:
        """What was cued, or with `restore`, what was undone."""
        return self.came_from if self.restore else self.place


class CueRecords:
    """Each setlist's last cue. Names are folded, since a Mac opens a file by any spelling."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: dict[str, Cue | None] = {}
        self._unrecorded: set[str] = set()
        self._saving = asyncio.Lock()

    async def last(self, setlist: str) -> Cue | None:
        if (key := fold_name(setlist)) not in self._known:
            self._known.setdefault(key, await asyncio.to_thread(self._load, key))
        return self._known[key]

    def put(self, setlist: str, cue: Cue | None) -> None:
        self._known[fold_name(setlist)] = cue

    async def save(self, setlist: str) -> None:
        async with self._saving:
            cue = self._known[fold_name(setlist)]
            content = cue.model_dump_json().encode() if cue else b""
            await asyncio.to_thread(self._store, fold_name(setlist), content)

    def is_recorded(self, setlist: str) -> bool:
        return fold_name(setlist) not in self._unrecorded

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
        lost = Cue(place=Place(), came_from=Place(), steps=[], lost=True)
        if path.with_suffix(_LOST).exists():
            return lost
        content = path.read_bytes() if path.is_file() else b""
        try:
            return Cue.model_validate_json(content) if content else None
        except ValidationError:
            log.warning("the last cue of %s is unreadable", setlist)
            return lost

    def _path(self, setlist: str) -> Path:
        digest = hashlib.sha256(setlist.encode()).hexdigest()[:32]
        return self._workspace.state("show", "cues") / f"{digest}.json"
