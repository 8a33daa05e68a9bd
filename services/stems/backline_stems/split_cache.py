"""Finished splits: their folders in the workspace, and the records by which they are reused."""

import hashlib
import json
import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from backline_service.workspace import Workspace, file_stem, write_atomically
from backline_stems.orders import Order, Separation

STEMS_FOLDER = "stems"
# Raise it when the same order would give different audio.
ENGINE_VERSION = 1


class Split(BaseModel):
    version: Literal[1] = 1
    # Relative to the workspace.
    folder: str
    separation: Separation
    # Each file's size and time of writing, by which a later edit shows.
    stamps: dict[str, tuple[int, int]]

    def path_of(self, stem: str) -> str:
        return f"{self.folder}/{stem}.wav"


def key_of(order: Order, mode: str, content_hash: str, device: str) -> str:
    networks = [(p.checkpoint.name, p.checkpoint.hashes, p.stems) for p in order.parts]
    settings = [order.stems, order.precision, order.overlap, device]
    if any(path.suffix == ".yaml" for part in order.parts for path in part.checkpoint.paths):
        settings.append(order.published_overlap)
    described = json.dumps([ENGINE_VERSION, content_hash, mode, networks, settings])
    return hashlib.sha256(described.encode()).hexdigest()


class SplitCache:
    """Finds and keeps finished splits. Its methods block, so call them in a thread."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def find(self, key: str) -> Split | None:
        """The earlier split, unless someone has since changed, moved or deleted a file of it."""
        try:
            split = Split.model_validate_json(self._record(key).read_bytes())
            intact = _stamps(self._workspace.root / split.folder, split.separation) == split.stamps
        except (OSError, ValidationError):
            return None
        return split if intact else None

    def new_scratch(self) -> Path:
        """A folder out of sight, for one split in the making."""
        scratch = Path(tempfile.mkdtemp(dir=self._workspace.state("stems", "partial")), "split")
        scratch.mkdir()
        return scratch

    def clear_scratch(self) -> None:
        shutil.rmtree(self._workspace.state("stems", "partial"), ignore_errors=True)

    def free_folder(self, source: Path, mode: str) -> Path:
        """Never one that exists, since the files in it may have been edited."""
        name = f"{STEMS_FOLDER}/{file_stem(source.stem)} {mode}"
        root = self._workspace.root
        numbered = (name if number == 1 else f"{name} {number}" for number in count(1))
        return self._workspace.writable(next(n for n in numbered if not (root / n).exists()))

    def sync(self, scratch: Path) -> None:
        """Have a finished split's files on the disk, before a record speaks of them."""

        def sync_file(path: Path) -> None:
            with path.open("ab") as file:
                os.fsync(file.fileno())

        with ThreadPoolExecutor() as threads:
            list(threads.map(sync_file, scratch.iterdir()))

    def keep(self, key: str, scratch: Path, folder: Path, separation: Separation) -> Split:
        folder.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(scratch, folder)
        split = Split(
            folder=self._workspace.relative(folder),
            separation=separation,
            stamps=_stamps(folder, separation),
        )
        write_atomically(self._record(key), split.model_dump_json().encode())
        return split

    def _record(self, key: str) -> Path:
        return self._workspace.state("stems", "splits") / f"{key}.json"


def _stamps(folder: Path, separation: Separation) -> dict[str, tuple[int, int]]:
    facts = {stem: (folder / f"{stem}.wav").stat() for stem in separation.levels}
    return {stem: (each.st_size, each.st_mtime_ns) for stem, each in facts.items()}
