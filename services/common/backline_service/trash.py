"""The trash, and writing that sends a user's file there instead of destroying it.

The stored format: `.backline/trash/ID/` holds `record.json`, and the file or folder as `content`.
"""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from backline_service.errors import Conflict, quoted
from backline_service.workspace import STATE_FOLDER, Workspace, atomic_write, write_atomically

FORMAT_VERSION = 1
RECORD = "record.json"
CONTENT = "content"
# What an entry is called while it is being deleted, so that half of one is never restored.
EMPTIED = ".emptied-"


@dataclass(frozen=True)
class TrashEntry:
    id: str
    path: str  # where it was, in the workspace
    trashed_at: str
    cause: str
    project: str  # its name, if it is a project
    content: Path

    @property
    def notice(self) -> str:
        return (
            f"The earlier {quoted(self.path, 200)} was moved to the trash. "
            f"rack_tidy restores it, as {self.id}."
        )


class Trash:
    """Any process may use it. Its methods block."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.folder = workspace.state("trash")

    def put(self, path: Path, cause: str, project: str = "") -> TrashEntry:
        folder = self.folder / f"trash-{secrets.token_hex(4)}"
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        facts = {"path": self._workspace.relative(path), "trashed_at": now, "cause": cause}
        facts["project"] = project
        # The record comes first, so that nothing is ever here without its name.
        write_atomically(folder / RECORD, json.dumps({"version": FORMAT_VERSION, **facts}).encode())
        shutil.move(path, folder / CONTENT)
        return TrashEntry(folder.name, content=folder / CONTENT, **facts)

    def entries(self) -> list[TrashEntry]:
        """Newest first."""
        folders = [each for each in self.folder.glob("trash-*") if os.path.lexists(each / CONTENT)]
        return sorted(map(_entry_in, folders), key=lambda each: each.trashed_at, reverse=True)

    def restore(self, entry: TrashEntry, destination: Path) -> None:
        move_to_free_name(entry.content, destination)
        shutil.rmtree(entry.content.parent, ignore_errors=True)

    def delete(self, entry: TrashEntry) -> None:
        entry.content.parent.rename(self.folder / f"{EMPTIED}{entry.id}")
        for folder in self.folder.glob(f"{EMPTIED}*"):
            shutil.rmtree(folder)


def move_to_free_name(source: Path, destination: Path) -> None:
    """On a disk that ignores letter case, a name may be taken by the source itself."""
    if os.path.lexists(destination) and not (
        destination.name not in {each.name for each in destination.parent.iterdir()}
        and os.path.samestat(source.lstat(), destination.lstat())
    ):
        raise Conflict(f"{quoted(destination.name)} exists. Trash it, or give another as `to`.")
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, destination)


class Replacements:
    """Writes a tool's files. What they replace goes to the trash, unless it is just as an earlier
    render or export left it. `notices` then has a sentence for the caller."""

    def __init__(self, workspace: Workspace, tool: str) -> None:
        self.notices: dict[Path, str] = {}
        self._workspace = workspace
        self._tool = tool

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """As `atomic_write`."""
        name = hashlib.sha256(os.fsencode(self._workspace.relative(path))).hexdigest()[:32]
        receipt = self._workspace.state("written") / name
        with atomic_write(path) as draft:
            yield draft
            written = _stamp(draft)
            if os.path.lexists(path) and not _is_receipt_for(receipt, path):
                entry = Trash(self._workspace).put(path, f"replaced by {self._tool}")
                self.notices[path] = entry.notice
        # Without its receipt, the file is only taken for the user's.
        with suppress(OSError):
            if STATE_FOLDER not in path.parts:
                receipt.write_text(written)


def _stamp(path: Path) -> str:
    status = path.lstat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ino}"


def _is_receipt_for(receipt: Path, path: Path) -> bool:
    with suppress(OSError, ValueError):
        return receipt.read_text() == _stamp(path)
    return False


def _entry_in(folder: Path) -> TrashEntry:
    """One whose record is damaged can still be restored, under its id."""
    facts = {"path": folder.name, "trashed_at": "", "cause": "", "project": ""}
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads((folder / RECORD).read_bytes())
        facts = {name: str(record[name]) for name in facts}
    return TrashEntry(folder.name, content=folder / CONTENT, **facts)
