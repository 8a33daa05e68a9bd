"""Deletes the stored samples that nothing needs. When in doubt it keeps one."""

import asyncio
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from backline_opendaw.engine import sample_holds
from backline_opendaw.engine.sample_holds import SampleHold
from backline_opendaw.engine.samples import SAMPLE_ID, SampleStore
from backline_opendaw.project.archives import Archive
from backline_opendaw.project.bundle import MAX_OD_BYTES
from backline_opendaw.project.journal import Journal
from backline_opendaw.project.library import UNFINISHED, Library
from backline_opendaw.project.project import JOURNAL_FILE
from backline_service.errors import InvalidArgument, RackError, quoted
from backline_service.trash import Trash
from backline_service.workspace import Workspace, scratch_file

# Files that name samples and do not hold them: projects, presets and preset bundles.
USERS = (".od", ".odp", ".opb")
PREFIX_BYTES = 8


async def sweep(library: Library, samples: SampleStore, *, preview: bool) -> list[int]:
    """Gives the size of each sample that went. No project may be moved or trashed meanwhile."""
    with SampleHold():
        # Work that ends during the search may store its edit in a project already searched.
        holds = sample_holds.current()
        unneeded = _Unneeded(path.stem for path in samples.folder.glob("*.wav"))
        searched = set()
        for project in library.projects():
            searched.add(project.folder)
            try:
                records = await project.records()
            except RackError as error:
                raise _unreadable(project.name) from error
            await asyncio.to_thread(unneeded.spare, records)
        await asyncio.to_thread(unneeded.spare, [hold.project for hold in holds])
        await asyncio.to_thread(unneeded.spare, _other_records(samples.workspace, searched))
        return await asyncio.to_thread(_delete, samples, unneeded.ids, holds, preview)


class _Unneeded:
    """The engine's files hold an id as its 16 bytes, or as text in UTF-16 in one of our tags."""

    def __init__(self, ids: Iterable[str]) -> None:
        self.ids = set(filter(SAMPLE_ID.fullmatch, ids))

    def spare(self, records: Iterable[bytes]) -> None:
        batch = bytearray()
        for record in records:
            batch += record
            if len(batch) > MAX_OD_BYTES:
                self._spare(bytes(batch))
                batch.clear()
        self._spare(bytes(batch))

    def _spare(self, content: bytes) -> None:
        text = content.replace(b"\0", b"").decode("latin-1")
        self.ids -= {found[0] for found in SAMPLE_ID.finditer(text)}
        ids = list(self.ids)
        prefixes = np.frombuffer(b"".join(uuid.UUID(x).bytes[:PREFIX_BYTES] for x in ids), "u8")
        for offset in range(min(PREFIX_BYTES, len(content))):
            words = np.frombuffer(content, "u8", (len(content) - offset) // PREFIX_BYTES, offset)
            self.ids -= {ids[at] for at in np.flatnonzero(np.isin(prefixes, words))}


def _other_records(workspace: Workspace, searched: set[Path]) -> Iterator[bytes]:
    """From all over the workspace, and last from the trash, where a replaced file may just go."""
    for path in _files(workspace.root):
        if path.parent not in searched or path.name != JOURNAL_FILE:
            yield from _records_in(path, path.name, workspace)
    for entry in Trash(workspace).entries():
        if entry.content.is_file():
            yield from _records_in(entry.content, entry.path, workspace)
        for path in _files(entry.content):
            yield from _records_in(path, path.name, workspace)


def _files(top: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        # What is still being made is held.
        if UNFINISHED not in names:
            yield from (Path(folder, name) for name in names if not name.startswith("."))


def _records_in(path: Path, name: str, workspace: Workspace) -> Iterator[bytes]:
    if name == JOURNAL_FILE:
        try:
            with closing(Journal(path)) as journal:
                yield from journal.records()
        except RackError as error:
            raise _unreadable(workspace.relative(path.parent)) from error
    elif name.lower().endswith(USERS) and path.is_file():
        # One that is too large or damaged cannot be opened either, and so needs nothing.
        with suppress(FileNotFoundError, InvalidArgument):
            if name.lower().endswith(".opb"):
                archive = Archive(path, workspace)
                presets = (each for each in archive.names if each.lower().endswith(USERS))
                yield from (archive.read(each, MAX_OD_BYTES) for each in presets)
            elif path.stat().st_size <= MAX_OD_BYTES:
                yield path.read_bytes()


def _unreadable(project: str) -> RackError:
    return RackError(
        f"Nothing was swept, because {quoted(project, 200)} cannot be read, and may need any "
        "sample. Open its project.od by path, then trash the damaged project and empty the trash.",
        code="storage",
    )


def _delete(
    samples: SampleStore, ids: set[str], holds: list[SampleHold], preview: bool
) -> list[int]:
    sizes = []
    for path in map(samples.path, ids):
        with sample_holds.lock:
            if any(path in hold.touched for hold in holds):
                continue
            sizes.append(path.stat().st_size)
            if not preview:
                # Deleting gigabytes here would keep every edit waiting for the lock.
                path.replace(path.with_suffix(".swept"))
    if not preview:
        for doomed in samples.folder.glob("*.swept"):
            doomed.unlink()
        # A writer's first act is to remove what killed imports left.
        with suppress(OSError), scratch_file(samples.folder, ""):
            pass
    return sizes
