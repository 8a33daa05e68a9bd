"""The workspace's projects, one folder each, and which of them is the default."""

import asyncio
import hashlib
import json
import re
import shutil
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from backline_opendaw.project.bundle import MAX_OD_BYTES, read_bundle
from backline_opendaw.project.edit import TIMELINE, Edit, set_values
from backline_opendaw.project.names import Namespace, checked_name
from backline_opendaw.project.project import Project
from backline_opendaw.project.song import Item, TrackKind
from backline_opendaw.project.studio import Studio
from backline_service.errors import (
    Conflict,
    LimitExceeded,
    NotFound,
    RackError,
    nearest_names,
    quoted,
)
from backline_service.trash import move_to_free_name
from backline_service.workspace import fold_name, write_atomically

PROJECTS_FOLDER = "projects"
MANIFEST = "project.json"
# In a project's folder while it is being made.
UNFINISHED = ".unfinished"
FORMAT_VERSION = 1
UNTITLED = "Untitled"

T = TypeVar("T")
Fill = Callable[[Edit], Awaitable[None]]


def folder_name(name: str) -> str:
    """The same for every spelling of a name, different for other names, and safe on any disk."""
    folded = fold_name(name)
    safe = re.sub(r"[^a-z0-9 _-]+", "_", folded)[:60].strip()
    return safe if safe == folded else f"{safe}~{hashlib.sha256(folded.encode()).hexdigest()[:10]}"


class Library:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self.root = studio.workspace.root / PROJECTS_FOLDER
        self._default_file = studio.workspace.state("opendaw") / "default-project.json"
        self._default = _read_name(self._default_file)
        self._known: dict[Path, Project] = {}
        self._creating = asyncio.Lock()
        for mark in list(self.root.glob(f"*/{UNFINISHED}")):
            _clear_up_after_crash(mark)

    @property
    def default_name(self) -> str | None:
        return self._default if self._default and self.has(self._default) else None

    def names(self) -> list[str]:
        return sorted(map(_name_in, self._folders()), key=fold_name)

    def has(self, name: str) -> bool:
        return self._folder_of(name) is not None

    def get(self, name: str) -> Project:
        folder = self._folder_of(name)
        if folder is None:
            raise NotFound.among("project", name, self.names())
        if folder not in self._known:
            _check_manifest(folder)
            self._known[folder] = Project(_name_in(folder), folder, self._studio)
        return self._known[folder]

    async def choose(self, name: str, *, create: bool = False) -> Project:
        """The project that a tool's `project` argument means."""
        if name.strip():
            return self.get(name)
        async with self._creating:
            if self.default_name:
                return self.get(self.default_name)
            if create and not self.names():
                project = await self._add(UNTITLED, None)
                await self.make_default(project)
                return project
        raise NotFound(
            "No project is open. Make or open one with daw_project.",
            nearest=nearest_names("", self.names()),
        )

    async def make_default(self, project: Project) -> None:
        await asyncio.to_thread(_write_name, self._default_file, project.name)
        self._default = project.name

    async def create(
        self, name: str, od: bytes | None = None, fallback: str = UNTITLED, fill: Fill | None = None
    ) -> Project:
        """Without a name it is called `fallback`, numbered if need be. `fill` may still refuse."""
        async with self._creating:
            name = self._free_name(name or Namespace(self.names()).claim(fallback, UNTITLED))
            return await self._add(name, od, fill)

    async def import_file(self, name: str, path: Path) -> tuple[Project, int]:
        """A new project from a copy of the file, and how many regions the engine found invalid."""
        if path.suffix.lower() == ".odb":
            content = await asyncio.to_thread(read_bundle, path, self._studio.workspace)
        elif path.stat().st_size > MAX_OD_BYTES:
            raise LimitExceeded(f"An .od file may be at most {MAX_OD_BYTES // 2**20} MB.")
        else:
            content = await asyncio.to_thread(path.read_bytes)
        od = b64encode(content).decode()
        await self._studio.bridge.start()
        reply = await self._studio.bridge.call("importProject", {"od": od})
        return await self.create(name, b64decode(reply["od"]), path.stem), reply["droppedRegions"]

    def projects(self) -> list[Project]:
        """All but those whose manifest is damaged."""
        found = []
        for name in self.names():
            with suppress(RackError):
                found.append(self.get(name))
        return found

    def name_at(self, folder: Path) -> str | None:
        """The project whose folder this is, if any."""
        is_project = folder.parent == self.root and (folder / MANIFEST).is_file()
        return _name_in(folder) if is_project else None

    async def take_out(self, folder: Path, move: Callable[[], T]) -> T:
        """`move` takes a project's folder away. A damaged project can be taken out too."""
        if folder not in self._known:
            self._known[folder] = Project(_name_in(folder), folder, self._studio)
        moved = await self._known[folder].move_out(move)
        del self._known[folder]
        return moved

    async def take_in(self, name: str, move: Callable[[Path], None]) -> str:
        """`move` puts a project's folder where it is told to. Gives the name as it is stored."""
        async with self._creating:
            name = self._free_name(name)
            folder = self.root / folder_name(name)
            if gone := self._known.pop(folder, None):
                gone.abandon()
            await asyncio.to_thread(_move_as, name, folder, move)
        return name

    async def rename(self, old: str, new: str) -> str:
        """Its history and checkpoints go with it. Gives the name as it is stored."""
        async with self._creating:
            source, was_default = self.get(old).folder, self.default_name == self.get(old).name
            respelled = fold_name(new) == fold_name(old)
            name = checked_name(new, "project") if respelled else self._free_name(new)
            folder = self.root / folder_name(name)
            move = partial(move_to_free_name, source) if folder != source else lambda _: None
            await self.take_out(source, partial(_move_as, name, folder, move))
            if was_default:
                await self.make_default(self.get(name))
        return name

    async def close(self) -> None:
        for project in list(self._known.values()):
            await project.close()

    def _free_name(self, name: str) -> str:
        name = checked_name(name, "project")
        if self.has(name):
            raise Conflict(
                f"There is already a project {quoted(name)}. Open it, or choose another name."
            )
        return name

    def _folders(self) -> list[Path]:
        return sorted(path.parent for path in self.root.glob(f"*/{MANIFEST}"))

    def _folder_of(self, name: str) -> Path | None:
        usual, wanted = self.root / folder_name(name), fold_name(name)
        if (usual / MANIFEST).is_file() and fold_name(_name_in(usual)) == wanted:
            return usual
        # Any other was copied or renamed, and so goes by the name of its folder.
        alike = (each for each in sorted(self.root.glob("*")) if fold_name(each.name) == wanted)
        projects = (each for each in alike if (each / MANIFEST).is_file())
        return next((each for each in projects if fold_name(_name_in(each)) == wanted), None)

    async def _add(self, name: str, od: bytes | None, fill: Fill | None = None) -> Project:
        if od is None:
            await self._studio.bridge.start()
            od = b64decode(await self._studio.bridge.call("createProject"))
        folder = self.root / folder_name(name)
        if gone := self._known.pop(folder, None):
            gone.abandon()
        project = Project(name, folder, self._studio)
        with suppress(OSError):
            folder.rmdir()  # An empty one is in nobody's way.
        if folder.exists():
            raise Conflict(
                f"The folder {quoted(self._studio.workspace.relative(folder))} is in the way, "
                "and is not a project. Move it, or choose another name."
            )
        folder.mkdir(parents=True)
        try:
            (folder / UNFINISHED).touch()
            await asyncio.to_thread(project.journal.create, od)
            async with project.edit() as edit:
                if fill:
                    await fill(edit)
                await _store_names(edit)
            await asyncio.to_thread(project.journal.forget_steps)
            await project.save()
            # Written last: until it exists, the folder is not a project.
            await asyncio.to_thread(_write_name, folder / MANIFEST, name)
            (folder / UNFINISHED).unlink()
        except BaseException:
            project.abandon()
            shutil.rmtree(folder, ignore_errors=True)
            raise
        self._known[folder] = project
        return project


async def _store_names(edit: Edit) -> None:
    """Store the names given to nameless or repeated things, so that deleting one moves no other."""
    song = edit.song
    boxes: list[tuple[str, Item]] = [(marker.id, marker) for marker in song.timeline.markers]
    for track in song.tracks:
        boxes += [(each.id, each) for each in track.members if each is not track.instrument]
        if track.input_id and track.kind is not TrackKind.MASTER:
            boxes.append((track.input_id, track))
    steps = [
        set_values(box, {"label": item.name}) for box, item in boxes if item.label != item.name
    ]
    await edit.apply(steps, TIMELINE, *song.tracks)


def _clear_up_after_crash(mark: Path) -> None:
    with suppress(OSError):
        if mark.with_name(MANIFEST).exists():
            mark.unlink()
        else:
            shutil.rmtree(mark.parent)


def _move_as(name: str, folder: Path, move: Callable[[Path], None]) -> None:
    move(folder)
    # Until this is written, the project goes by the name of its folder.
    if _read_record(folder / MANIFEST).get("version") == FORMAT_VERSION:
        _write_name(folder / MANIFEST, name)


def _write_name(path: Path, name: str) -> None:
    record = {"version": FORMAT_VERSION, "name": name}
    write_atomically(path, json.dumps(record, ensure_ascii=False).encode())


def _read_record(path: Path) -> dict[str, object]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(path.read_bytes()))
    return {}


def _read_name(path: Path) -> str | None:
    name = _read_record(path).get("name")
    return name if isinstance(name, str) else None


def _name_in(folder: Path) -> str:
    """A folder that someone copied or renamed is a project of its own, named as they named it."""
    name = _read_name(folder / MANIFEST)
    return name if name and folder_name(name) == folder.name else folder.name


def _check_manifest(folder: Path) -> None:
    record = _read_record(folder / MANIFEST)
    if record.get("version") != FORMAT_VERSION or "name" not in record:
        raise RackError(
            f"{folder.name}/{MANIFEST} is damaged, or is from a newer Backline. Update Backline, "
            "or open the project.od beside it by path.",
            code="storage",
        )
