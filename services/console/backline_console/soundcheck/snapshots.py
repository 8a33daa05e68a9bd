"""A snapshot: all of a desk's settings at one moment, and its file in the workspace."""

import itertools
import json
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from backline_console.desk import Desk, JsonObject
from backline_console.editing.survey import Survey, all_paths
from backline_console.osc.driver import OscDesk
from backline_console.osc.scene import Scene
from backline_console.scene_files import MODELS
from backline_service.desk_state import DeskState
from backline_service.errors import InvalidArgument, NotFound, RackError, quoted
from backline_service.workspace import Workspace, file_stem, fold_name, write_atomically

VERSION = 1
FOLDER = "snapshots"
MAX_BYTES = 16 * 2**20
MAX_AUTOMATIC = 20


@dataclass(frozen=True)
class Snapshot:
    """An OSC desk is kept as the lines of its scene, which hold all that it has; others as rows."""

    name: str
    saved_at: str
    # The desk's address. Empty for one that came from a scene file.
    console: str
    desk: Literal["openmixer", "x32", "xair"]
    automatic: bool = False
    scene: tuple[str, ...] = ()
    rows: dict[str, JsonObject] | None = None

    @classmethod
    def of_scene(cls, scene: Scene, console: str = "") -> "Snapshot":
        desk: Literal["x32", "xair"] = "x32" if scene.model.scheme == "x32" else "xair"
        return cls("", _now(), console, desk, scene=tuple(scene.lines()))

    @classmethod
    async def take(cls, desk: Desk) -> "Snapshot":
        if isinstance(desk, OscDesk):
            return cls.of_scene(await desk.read_scene(), desk.address)
        survey = Survey(desk)
        rows = await survey.settle(
            lambda: {path: row for path in all_paths(survey.state) if (row := survey.get(path))}
        )
        return cls("", _now(), desk.address, "openmixer", rows=rows)

    def as_scene(self) -> Scene:
        return Scene(MODELS[self.desk]).including(self.scene)

    @cached_property
    def all_rows(self) -> dict[str, JsonObject]:
        return self.as_scene().rows() if self.desk in MODELS else self.rows or {}

    @property
    def state(self) -> DeskState:
        return DeskState(self.all_rows.get)


_FORMAT = TypeAdapter(Snapshot)


class SnapshotStore:
    """The workspace's snapshots. All of this blocks."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def all(self) -> tuple[list[Snapshot], list[str]]:
        """Newest first, and why some files could not be read."""
        found, faults = [], []
        for path in self._files():
            try:
                found.append(self._read(path))
            except RackError as error:
                faults.append(error.message)
        return sorted(found, key=lambda one: one.saved_at, reverse=True), faults

    def open(self, name: str) -> Snapshot:
        if path := self._file_of(name):
            return self._read(path)
        raise NotFound.among("snapshot", name, [path.stem for path in self._files()])

    def save(self, snapshot: Snapshot) -> tuple[str, str]:
        """Its path, and the new name of an earlier one that had its name."""
        path, kept = self._file_of(snapshot.name) or self._path(snapshot.name), ""
        if path.exists():
            names = (f"{snapshot.name[:50]} ({number})" for number in itertools.count(1))
            kept = next(name for name in names if not self._file_of(name))
            write_atomically(self._path(kept), path.read_bytes())
        content = {"version": VERSION} | _FORMAT.dump_python(snapshot, exclude_defaults=True)
        write_atomically(path, json.dumps(content, indent=1, ensure_ascii=False).encode())
        return self._workspace.relative(path), kept

    def save_before(self, action: str, snapshot: Snapshot) -> str:
        """Returns its name. Only the newest few of these are kept."""
        stem = f"before {action} {datetime.now():%Y-%m-%d %H.%M.%S}"
        names = (f"{stem} ({number})" if number else stem for number in itertools.count())
        name = next(name for name in names if not self._file_of(name))
        self.save(replace(snapshot, name=name, automatic=True))
        for old in [one for one in self.all()[0] if one.automatic][MAX_AUTOMATIC:]:
            if old.name.startswith("before "):
                self._path(old.name).unlink(missing_ok=True)
        return name

    def _files(self) -> list[Path]:
        files = (self._workspace.root / FOLDER).glob("*.json")
        return sorted(path for path in files if self._workspace.is_visible(path) and path.is_file())

    def _path(self, name: str) -> Path:
        return self._workspace.writable(f"{FOLDER}/{file_stem(name.strip())}.json")

    def _file_of(self, name: str) -> Path | None:
        """By name in any letter case, or by the path that a save gave."""
        bare = name.strip().removeprefix(f"{FOLDER}/").removesuffix(".json")
        stems = {fold_name(one) for one in (file_stem(name.strip()), file_stem(bare), bare)}
        return next((path for path in self._files() if fold_name(path.stem) in stems), None)

    def _read(self, path: Path) -> Snapshot:
        shown = quoted(self._workspace.relative(path))
        try:
            if path.stat().st_size > MAX_BYTES:
                raise ValueError(f"it is over {MAX_BYTES // 2**20} MiB")
            content = json.loads(path.read_text("utf-8-sig"))
            if not isinstance(content, dict) or type(content.get("version")) is not int:
                raise ValueError("it has no version")
            if content["version"] > VERSION:
                raise ValueError("a later Backline saved it")
            snapshot = _FORMAT.validate_python(content)
        except ValidationError as error:
            fault = error.errors()[0]
            why = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
            raise InvalidArgument(f"{shown} cannot be read as a snapshot: {why}.") from None
        except (ValueError, RecursionError) as why:
            raise InvalidArgument(f"{shown} cannot be read as a snapshot: {why}.") from None
        # A file that was renamed or copied goes by its new name.
        is_renamed = fold_name(file_stem(snapshot.name)) != fold_name(path.stem)
        return replace(snapshot, name=path.stem, automatic=False) if is_renamed else snapshot


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
