"""Files that Backline installs. Each ends in a checksum, and only an intact one is ever touched."""

import hashlib
import os
import re
from enum import Enum, auto
from pathlib import Path

from backline_service.errors import Conflict
from backline_service.workspace import write_atomically

MAX_BYTES = 2**20
# A comment in Lua and in XML alike, once the line's opening and closing are added.
_STAMP = "Written by Backline, format 1, sha256 {}"
_STAMPED = re.compile(
    rb"(.*\n)(?:<!)?-- " + _STAMP.format("([0-9a-f]{64})").encode() + rb"(?: -->)?\n(.*)", re.DOTALL
)


class Author(Enum):
    NOBODY = auto()
    BACKLINE = auto()
    BACKLINE_THEN_EDITED = auto()
    OTHER = auto()


def content_of(path: Path) -> bytes:
    """Empty unless it is a regular file."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(MAX_BYTES)


def author_of(path: Path) -> Author:
    if not os.path.lexists(path):
        return Author.NOBODY
    content = content_of(path)
    if path.is_symlink() or _STAMP.format("").encode() not in content:
        return Author.OTHER
    stamped = _STAMPED.fullmatch(content)
    is_intact = stamped and not stamped[3] and _checksum(stamped[1]) == stamped[2].decode()
    return Author.BACKLINE if is_intact else Author.BACKLINE_THEN_EDITED


def write_own(path: Path, content: bytes, mode: int = 0o666) -> None:
    _refuse_unless_ours(path)
    stamp = _STAMP.format(_checksum(content))
    line = f"<!-- {stamp} -->\n" if path.suffix == ".plist" else f"-- {stamp}\n"
    write_atomically(path, content + line.encode(), mode)


def remove_own(path: Path) -> None:
    _refuse_unless_ours(path)
    path.unlink(missing_ok=True)


def _refuse_unless_ours(path: Path) -> None:
    author = author_of(path)
    if author in (Author.OTHER, Author.BACKLINE_THEN_EDITED):
        why = "was not written by Backline" if author is Author.OTHER else "has been edited"
        raise Conflict(f"{path} {why}, so it was left alone. Move it away yourself to go on.")


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
