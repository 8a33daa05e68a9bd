"""What players are given, kept in `.backline/previews/`. All of it is safe to delete.

Each entry is named by the version of its file, so none is ever out of date.
"""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from backline_service.workspace import Workspace, write_atomically

Kind = Literal["outlines", "bars", "pieces", "earlier"]

BUDGET_MIB: dict[Kind, int] = {"outlines": 32, "bars": 32, "pieces": 512, "earlier": 1024}
EARLIER_VERSIONS_KEPT = 3


@dataclass(frozen=True)
class Version:
    id: str
    content: Path
    written_at: float


def version_of(path: Path) -> Version:
    """It survives a move or a link, which keep the file's number."""
    facts = path.stat()
    return Version(
        f"{facts.st_ino:x}-{facts.st_size:x}-{facts.st_mtime_ns:x}", path, facts.st_mtime
    )


class Previews:
    """Its methods block. On a full disk it keeps nothing, and players work all the same."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def read(self, kind: Kind, name: str) -> bytes | None:
        with suppress(OSError):
            return (self._folder(kind) / name).read_bytes()
        return None

    def keep(self, kind: Kind, contents: dict[str, bytes]) -> None:
        with suppress(OSError):
            for name, content in contents.items():
                write_atomically(self._folder(kind) / name, content)
            self._trim(kind)

    def versions(self, path: Path) -> list[Version]:
        """The file as it is, and then as it was before the latest renders."""
        found = {}
        with suppress(OSError):
            for link in self._folder("earlier").glob(f"{_prefix(path)}*"):
                version = version_of(link)
                found[version.id] = version
        now = version_of(path)
        found.pop(now.id, None)
        return [now, *sorted(found.values(), key=lambda each: each.written_at, reverse=True)]

    def keep_earlier(self, paths: Iterable[Path]) -> None:
        """Link to files that are about to be replaced, so that they can be compared afterwards."""
        for path in paths:
            # There is no such file yet, or the disk has no links.
            with suppress(OSError):
                now, *earlier = self.versions(path)
                os.link(path, self._folder("earlier") / f"{_prefix(path)}{now.id}")
                for version in earlier[EARLIER_VERSIONS_KEPT - 1 :]:
                    version.content.unlink()
        with suppress(OSError):
            self._trim("earlier")

    def _folder(self, kind: Kind) -> Path:
        return self._workspace.state("previews", kind)

    def _trim(self, kind: Kind) -> None:
        with os.scandir(self._folder(kind)) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(".")]
        room = BUDGET_MIB[kind] * 2**20
        for entry in sorted(entries, key=lambda entry: entry.stat().st_ctime, reverse=True):
            room -= entry.stat().st_size
            if room < 0:
                Path(entry).unlink()


def _prefix(path: Path) -> str:
    return f"{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}-"
