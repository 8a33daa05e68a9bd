"""rack_tidy: moving, trashing and restoring files and projects, and freeing the disk."""

import asyncio
import os
import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path, PurePosixPath

from backline.opendaw.v1 import tidy_pb2 as pb
from backline_opendaw.project.library import MANIFEST
from backline_opendaw.project.project import JOURNAL_FILE, OD_FILE
from backline_opendaw.project.sweeping import sweep
from backline_opendaw.serving.tool_set import ToolSet
from backline_service.errors import Conflict, InvalidArgument, NotFound, nearest_names, quoted
from backline_service.handlers import Context
from backline_service.trash import Trash, TrashEntry, move_to_free_name
from backline_service.workspace import STATE_FOLDER, fold_name

ARGUMENTS = {
    "usage": set[str](),
    "move": {"paths", "project", "to"},
    "trash": {"paths", "project"},
    "restore": {"paths", "project", "to"},
    "empty": {"paths", "project", "preview"},
    "sweep": {"preview"},
}
CAUSE = "trashed with rack_tidy"
# The parts of the rack's own folder that can be large.
STORES = {"trash", "samples", "soundfonts", "render-cache"}


class TidyService(ToolSet):
    async def RackTidy(self, request: pb.RackTidyRequest, context: Context) -> pb.RackTidyResponse:
        if request.action not in ARGUMENTS:
            raise NotFound.among("action", request.action, ARGUMENTS)
        given = {field.name for field, _ in request.ListFields()} - {"action"}
        if unused := given - ARGUMENTS[request.action]:
            raise InvalidArgument(f"The action {request.action} takes no `{min(unused)}`.")
        if request.paths and request.project:
            raise InvalidArgument("Give `paths` or `project`, and not both.")
        if request.action in ("move", "trash", "restore") and not given & {"paths", "project"}:
            raise InvalidArgument(f"Give the `paths` or the `project` to {request.action}.")
        response = pb.RackTidyResponse(preview=request.preview)
        async with self._tidying:
            await getattr(self, f"_tidy_{request.action}")(request, response)
        response.free_bytes = shutil.disk_usage(self.studio.workspace.root).free
        return response

    @cached_property
    def _tidying(self) -> asyncio.Lock:
        """A sweep must not miss what is on its way into the trash, or out of it."""
        return asyncio.Lock()

    @property
    def _trash(self) -> Trash:
        return Trash(self.studio.workspace)

    async def _tidy_usage(self, request: pb.RackTidyRequest, response: pb.RackTidyResponse) -> None:
        for name, size in (
            await asyncio.to_thread(_usage, self.studio.workspace.root)
        ).most_common():
            response.usage.add(name=name, bytes=size)
        entries = await asyncio.to_thread(self._trash.entries)
        response.trash.extend(await asyncio.to_thread(list, map(_described, entries)))

    async def _tidy_move(self, request: pb.RackTidyRequest, response: pb.RackTidyResponse) -> None:
        if not request.to.strip():
            raise InvalidArgument("Give the new path or name as `to`.")
        if request.project:
            old = self.library.get(request.project).name
            response.moved.add(path=old, to=await self.library.rename(old, request.to))
            return
        sources, relative = self._chosen(request.paths), self.studio.workspace.relative
        if project := next(filter(None, map(self.library.name_at, sources)), None):
            raise InvalidArgument(f"{quoted(project)} is a project. Give it as `project`.")
        names = [source.name for source in sources]
        targets = self._destinations(request.to, names, sources)
        for source, target in zip(sources, targets, strict=True):
            await asyncio.to_thread(move_to_free_name, source, target)
            response.moved.add(path=relative(source), to=relative(target))

    async def _tidy_trash(self, request: pb.RackTidyRequest, response: pb.RackTidyResponse) -> None:
        paths = [self.library.get(request.project).folder] if request.project else []
        for path in paths or self._chosen(request.paths):
            project = self.library.name_at(path)
            put = partial(self._trash.put, path, CAUSE, project or "")
            entry = await (self.library.take_out(path, put) if project else asyncio.to_thread(put))
            response.trash.append(await asyncio.to_thread(_described, entry))

    async def _tidy_restore(
        self, request: pb.RackTidyRequest, response: pb.RackTidyResponse
    ) -> None:
        entries = await asyncio.to_thread(self._trashed, request)
        if request.to and len(entries) > 1 and any(entry.project for entry in entries):
            raise InvalidArgument("With `to`, restore a project by itself.")
        files = [entry for entry in entries if not entry.project]
        if request.to and files:
            targets = self._destinations(request.to, [PurePosixPath(x.path).name for x in files])
        else:
            targets = [self._place(entry.path) for entry in files]
            _check_free(targets, [])
        names = [request.to or entry.project for entry in entries if entry.project]
        for name in names:
            if self.library.has(name) or names.count(name) > 1:
                raise Conflict(f"There is already a project {quoted(name)}. Give another as `to`.")
        for entry in (each for each in entries if each.project):
            bring = partial(self._trash.restore, entry)
            name = await self.library.take_in(request.to or entry.project, bring)
            response.moved.add(path=entry.id, to=name)
        for entry, target in zip(files, targets, strict=True):
            await asyncio.to_thread(self._trash.restore, entry, target)
            response.moved.add(path=entry.id, to=self.studio.workspace.relative(target))

    async def _tidy_empty(self, request: pb.RackTidyRequest, response: pb.RackTidyResponse) -> None:
        response.freed_bytes = 0
        for entry in await asyncio.to_thread(self._trashed, request):
            response.deleted.append(await asyncio.to_thread(_described, entry))
            response.freed_bytes += response.deleted[-1].bytes
            if not request.preview:
                await asyncio.to_thread(self._trash.delete, entry)

    async def _tidy_sweep(self, request: pb.RackTidyRequest, response: pb.RackTidyResponse) -> None:
        sizes = await sweep(self.library, self.studio.samples, preview=request.preview)
        response.samples, response.freed_bytes = len(sizes), sum(sizes)

    def _chosen(self, given: Sequence[str]) -> list[Path]:
        """Every path is checked before any is touched. What is in a chosen folder goes with it."""
        paths = dict.fromkeys(map(self._located, given))
        return [path for path in paths if not any(parent in paths for parent in path.parents)]

    def _located(self, given: str) -> Path:
        """A link is itself what is meant, and not what it leads to."""
        workspace, typed = self.studio.workspace, PurePosixPath(given)
        path = None
        with suppress(NotFound, InvalidArgument, OSError):
            link = workspace.existing(str(typed.parent)) / typed.name
            path = link if link.is_symlink() else None
        path = path or workspace.existing(given)
        if workspace.root not in path.parents:
            raise InvalidArgument(f"{quoted(given)} is not inside the workspace, so it stays.")
        if any(part.startswith(".") for part in path.relative_to(workspace.root).parts):
            raise InvalidArgument(f"{quoted(given)} is hidden, so it stays.")
        is_own = path.name.startswith(JOURNAL_FILE) or path.name in (OD_FILE, MANIFEST)
        if path == self.library.root or (is_own and self.library.name_at(path.parent)):
            raise InvalidArgument(f"{quoted(given)} belongs to the projects. Give a `project`.")
        return path

    def _destinations(
        self, to: str, names: Sequence[str], sources: Sequence[Path] = ()
    ) -> list[Path]:
        """`to` is the new path, or a folder to keep the names in."""
        place = self._place(to)
        into = (
            to.endswith("/") or len(names) > 1 or (place.is_dir() and not _is_any(place, sources))
        )
        if into and os.path.lexists(place) and not place.is_dir():
            raise InvalidArgument(f"{quoted(to)} is not a folder.")
        targets = [place / name for name in names] if into else [place]
        for target in targets:
            if any(source in target.parents for source in sources):
                raise InvalidArgument(f"{quoted(to)} is inside what would be moved.")
            if self.library.root in (target, *target.parents):
                raise InvalidArgument(f"{quoted(to)} belongs to the projects. Choose another.")
        _check_free(targets, sources)
        return targets

    def _place(self, given: str) -> Path:
        """Where a file or folder may be put. Something may be there."""
        workspace = self.studio.workspace
        with suppress(InvalidArgument):
            return workspace.writable(given)
        # It may be a folder, or be meant as one.
        return workspace.writable(f"{given}/file").parent

    def _trashed(self, request: pb.RackTidyRequest) -> list[TrashEntry]:
        """By id, or the newest that had the path or the project's name. By default, all."""
        entries = self._trash.entries()
        by_name: dict[str, TrashEntry] = {}
        for entry in reversed(entries):
            names = [entry.project] if request.project else [entry.id, entry.path]
            by_name |= dict.fromkeys(filter(None, names), entry)
        folded = {fold_name(name): entry for name, entry in by_name.items()}
        chosen = []
        for name in [request.project] if request.project else request.paths:
            if (found := by_name.get(name) or folded.get(fold_name(name))) is None:
                raise NotFound(
                    f"The trash holds no {quoted(name)}. The action usage lists it.",
                    nearest=nearest_names(name, by_name),
                )
            chosen.append(found)
        return list(dict.fromkeys(chosen)) or entries


def _is_any(path: Path, others: Sequence[Path]) -> bool:
    """On a disk that ignores letter case, one file has many spellings."""
    return any(os.path.samestat(path.lstat(), other.lstat()) for other in others)


def _check_free(targets: Sequence[Path], sources: Sequence[Path]) -> None:
    for target in targets:
        taken = os.path.lexists(target) and (target in sources or not _is_any(target, sources))
        if taken or targets.count(target) > 1:
            raise Conflict(f"{quoted(target.name)} is taken. Trash it, or give another as `to`.")


def _described(entry: TrashEntry) -> pb.Trashed:
    return pb.Trashed(
        id=entry.id,
        path=entry.path,
        project=entry.project,
        bytes=_size(entry.content),
        trashed_at=entry.trashed_at,
        cause=entry.cause,
    )


def _usage(root: Path) -> Counter[str]:
    usage: Counter[str] = Counter()
    for path in root.iterdir():
        if path.name != STATE_FOLDER:
            name = path.name.encode(errors="replace").decode()
            usage[f"{name}/" if path.is_dir() else "loose files"] += _size(path)
    for path in (root / STATE_FOLDER).iterdir():
        usage[path.name if path.name in STORES else "records"] += _size(path)
    return +usage


def _size(path: Path) -> int:
    """Links are not followed, and what goes meanwhile counts as nothing."""
    with suppress(OSError):
        if path.is_symlink() or not path.is_dir():
            return path.lstat().st_size
        return sum(map(_size, path.iterdir()))
    return 0
