"""Setlists in the workspace. These methods block, so call them in a thread."""

import codecs
import re
import shutil
import threading
from functools import lru_cache
from pathlib import Path

from backline_service.errors import InvalidArgument, LimitExceeded, NotFound, quoted
from backline_service.workspace import Workspace, atomic_write
from backline_show.setlist.editing import Edit, edited
from backline_show.setlist.model import Setlist
from backline_show.setlist.outline import Mistake
from backline_show.setlist.reading import read_setlist

DEFAULT_SETLIST = "setlist.yaml"
MAX_BYTES = 2**20

_SUFFIXES = (".yaml", ".yml")


class Setlists:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._editing = threading.Lock()

    def open(self, given: str) -> tuple[str, Setlist]:
        """Its path as results show it, and what it holds now."""
        path = self._find(given)
        name = self._workspace.relative(path)
        return name, _parsed(name, _content(path))

    def edit(self, given: str, edit: Edit) -> tuple[str, Setlist]:
        with self._editing:
            path = self.destination(given)
            name, content = self._workspace.relative(path), _content(path) if path.exists() else b""
            setlist = _parsed(name, content)
            text = edited(_text(content), setlist, edit)
            if b"\r\n" in content:
                text = text.replace("\n", "\r\n")
            changed = text.encode("utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8")
            if len(changed) > MAX_BYTES:
                raise LimitExceeded(f"The setlist would pass the limit of {MAX_BYTES:,} bytes.")
            if changed != content:
                with atomic_write(path) as scratch:
                    scratch.write_bytes(changed)
                    if content:
                        shutil.copymode(path, scratch)
            return name, _parsed(name, changed)

    def destination(self, given: str) -> Path:
        try:
            return self._workspace.writable(str(self._find(given)))
        except NotFound:
            return self._workspace.writable(_spellings(given)[0])

    def _find(self, given: str) -> Path:
        nearest: list[str] = []
        for spelling in _spellings(given):
            try:
                return self._workspace.readable(spelling)
            except NotFound as error:
                nearest = [name for name in error.nearest if name.lower().endswith(_SUFFIXES)]
        raise NotFound(
            f"There is no setlist {quoted(_spellings(given)[0])}. show_setlist with `songs` makes "
            "one.",
            nearest=nearest,
        )


def _spellings(given: str) -> list[str]:
    name = given.strip() or Path(DEFAULT_SETLIST).stem
    return [name] if name.lower().endswith(_SUFFIXES) else [name + end for end in _SUFFIXES]


def _content(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise LimitExceeded(f"{quoted(path.name)} is over the limit of {MAX_BYTES:,} bytes.")
    return path.read_bytes()


def _text(content: bytes) -> str:
    """Text pasted from a chat or a web page has no-break spaces, which YAML does not skip."""
    try:
        return re.sub("\r\n?", "\n", content.decode("utf-8-sig")).replace("\xa0", " ")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise Mistake(line, "It is not UTF-8. Save the file as UTF-8.") from None


# A cue then reads the file, which keeps it true to the last save, and seldom parses it.
@lru_cache(maxsize=4)
def _parsed(name: str, content: bytes) -> Setlist:
    try:
        return read_setlist(_text(content))
    except Mistake as mistake:
        message = f"{name}, line {mistake.line}: {mistake.message}"
        raise InvalidArgument(message, nearest=mistake.nearest) from None
