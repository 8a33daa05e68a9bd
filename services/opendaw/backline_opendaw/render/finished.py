"""Answers a render that this process has done before by copying the file that it wrote then.

Nothing is stored, so an upgrade cannot meet an older version's result.
"""

import hashlib
import zlib
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from backline_opendaw.engine.samples import SampleStore, stamp
from backline_opendaw.engine.soundfonts import SoundfontStore
from backline_opendaw.render.specs import Output, Rendered
from backline_service.workspace import Workspace

FILES_REMEMBERED = 1000
BLOCK_BYTES = 2**20


@dataclass(frozen=True)
class _File:
    facts: Rendered
    checksum: int


_files: dict[Hashable, _File] = {}


class FinishedRenders:
    """The cache of finished renders.

    For one project and tail, with the workspace's samples as they are now. All of it blocks.
    """

    def __init__(self, workspace: Workspace, project: bytes, tail_s: float | None) -> None:
        self._workspace = workspace
        self._assets = self._asset_digest()
        self._song = workspace.root, hashlib.sha256(project).digest(), tail_s, self._assets

    def copy(self, outputs: Sequence[Output], drafts: Sequence[Path]) -> list[Rendered] | None:
        """Fills every draft, or gives None if any earlier file is unknown, gone or changed."""
        known = [file for output in outputs if (file := _files.get(self._key(output)))]
        if len(known) < len(outputs):
            return None
        with suppress(OSError):
            if all(map(_copy, known, drafts)):
                return [replace(x.facts, path=y.path) for x, y in zip(known, outputs, strict=True)]
        return None

    def records(
        self, outputs: Sequence[Output], results: Sequence[Rendered], drafts: Sequence[Path]
    ) -> dict[Hashable, _File]:
        """What to `remember` once the drafts are in place."""
        if self._asset_digest() != self._assets:
            return {}
        return {
            self._key(output): _File(facts, _checksum(_blocks(draft)))
            for output, facts, draft in zip(outputs, results, drafts, strict=True)
        }

    def _key(self, output: Output) -> Hashable:
        return self._song, replace(output, path=Path())

    def _asset_digest(self) -> bytes:
        folders = SampleStore(self._workspace).folder, SoundfontStore(self._workspace).folder
        stamps = sorted((x.name, stamp(x)) for folder in folders for x in folder.iterdir())
        return hashlib.sha256(repr(stamps).encode()).digest()


def remember(records: dict[Hashable, _File]) -> None:
    _files.update(records)
    for oldest in list(_files)[:-FILES_REMEMBERED]:
        del _files[oldest]


def _copy(file: _File, draft: Path) -> bool:
    checksum = 0
    with draft.open("wb") as copy:
        for block in _blocks(file.facts.path):
            copy.write(block)
            checksum = zlib.crc32(block, checksum)
    return checksum == file.checksum


def _checksum(blocks: Iterator[bytes]) -> int:
    checksum = 0
    for block in blocks:
        checksum = zlib.crc32(block, checksum)
    return checksum


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            yield block
