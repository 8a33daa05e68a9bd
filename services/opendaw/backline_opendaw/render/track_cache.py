"""Tracks' audio on disk, by key, within a budget. Anything here may be deleted at any time.

The stored format: a file named after its key holds chunks of planar stereo float32, each followed
by a CRC-32 that also covers the key and the chunk's number. A chunk is narrowed, and the rest of
its place is a hole. The CRC tells how much there is.
"""

import os
import secrets
import shutil
import threading
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from backline_opendaw.engine.scratch import PREFIX
from backline_opendaw.render.chunks import CHANNEL_BYTES, CHUNK_BYTES, narrowed, widened
from backline_service.workspace import Workspace

FOLDER = "render-cache"
FORMAT_FOLDER = "v1"
CHECK_BYTES = 4
RECORD_BYTES = CHUNK_BYTES + CHECK_BYTES
# This process's unfinished files. Those of a killed one are evicted like any other file.
UNFINISHED = f".{PREFIX}-"

_making_room = threading.Lock()


class DamagedTrackError(OSError):
    pass


class TrackAudio:
    """One track's open file. It can be read while it is written, and after it is evicted."""

    def __init__(self, key: str, path: Path, file: BinaryIO, chunks: int) -> None:
        self.key = key
        self.path = path
        self.chunks = chunks
        self._file = file

    def append(self, audio: bytes | memoryview) -> None:
        for start in range(0, len(audio), CHUNK_BYTES):
            chunk = narrowed(memoryview(audio)[start : start + CHUNK_BYTES])
            check = zlib.crc32(chunk, self._seed(self.chunks)).to_bytes(CHECK_BYTES)
            place = self.chunks * RECORD_BYTES
            size = os.pwritev(self._file.fileno(), [chunk], place)
            size += os.pwritev(self._file.fileno(), [check], place + CHUNK_BYTES)
            if size < len(chunk) + CHECK_BYTES:
                raise DamagedTrackError("the disk took only part of a chunk")
            self.chunks += 1

    def read_into(self, audio: memoryview, first: int) -> None:
        for number, start in enumerate(range(0, len(audio), CHUNK_BYTES), first):
            chunk, place = audio[start : start + CHUNK_BYTES], number * RECORD_BYTES
            stored = int.from_bytes(os.pread(self._file.fileno(), CHECK_BYTES, place + CHUNK_BYTES))
            size, check = 0, self._seed(number)
            while check != stored:
                channel = chunk[size : size + CHANNEL_BYTES]
                if os.preadv(self._file.fileno(), [channel], place + size) < CHANNEL_BYTES:
                    raise DamagedTrackError(f"chunk {number} of {self.key} is damaged")
                size, check = size + CHANNEL_BYTES, zlib.crc32(channel, check)
            if size < CHUNK_BYTES:
                chunk[:] = widened(chunk[:size])

    def keep(self) -> None:
        with suppress(OSError):
            self.path = self.path.replace(self.path.with_name(self.key))

    def discard(self) -> None:
        with suppress(OSError):
            self.path.unlink()

    def _seed(self, number: int) -> int:
        return zlib.crc32(f"{self.key} {number}".encode())


class TrackCache:
    def __init__(self, workspace: Workspace, budget: int) -> None:
        self._workspace = workspace
        self._budget = budget
        self._spared = 0

    def capacity(self, chunks: int) -> int:
        """How many tracks of this length fit."""
        busy = sum(size for path, size in self._files() if path.name.startswith(UNFINISHED))
        return max(0, self._allowance() - busy) // (chunks * RECORD_BYTES)

    @contextmanager
    def tracks(self, keys: Sequence[str], chunks: int) -> Iterator[list[TrackAudio]]:
        """Each holds `chunks` or more, or else is empty and waits to be filled and kept."""
        with ExitStack() as stack:
            with _making_room:
                found = {key: self._stored(key, chunks, stack) for key in keys}
                missing = [key for key, track in found.items() if track is None]
                room = self._allowance() - len(missing) * chunks * RECORD_BYTES
                self._shrink(room, useless=missing)
                tracks = [track or self._new(key, chunks, stack) for key, track in found.items()]
            yield tracks

    def spare(self, size: int) -> None:
        """From now on leaves this many bytes for a render's own files, evicting if need be."""
        self._spared = size
        with _making_room, suppress(OSError):
            self._shrink(self._allowance())

    def _allowance(self) -> int:
        """The cache leaves at least as much of the disk free as it takes."""
        held = sum(size for path, size in self._files() if not path.name.startswith(UNFINISHED))
        free = shutil.disk_usage(self._workspace.root).free
        return min(self._budget, (free + held - self._spared) // 2)

    def _shrink(self, room: int, useless: Collection[str] = ()) -> None:
        files = sorted(self._files(), key=lambda file: file[0].name not in useless)
        total = sum(size for _, size in files)
        for path, size in files:
            abandoned = path.name.startswith(".") or path.name in useless
            if (total > room or abandoned) and not path.name.startswith(UNFINISHED):
                path.unlink(missing_ok=True)
                total -= size

    def _files(self) -> list[tuple[Path, int]]:
        """Each with its size, the one least recently used first."""
        found = []
        for path in self._workspace.state(FOLDER).glob("*/*"):
            with suppress(OSError):
                found.append((path.stat(), path))
        found.sort(key=lambda file: file[0].st_mtime_ns)
        return [(path, status.st_size) for status, path in found]

    def _stored(self, key: str, chunks: int, stack: ExitStack) -> TrackAudio | None:
        path = self._workspace.state(FOLDER, FORMAT_FOLDER) / key
        with suppress(OSError):
            if (held := path.stat().st_size // RECORD_BYTES) >= chunks:
                os.utime(path)
                return TrackAudio(key, path, stack.enter_context(path.open("rb", 0)), held)
        return None

    def _new(self, key: str, chunks: int, stack: ExitStack) -> TrackAudio:
        path = self._workspace.state(FOLDER, FORMAT_FOLDER) / f"{UNFINISHED}{secrets.token_hex(8)}"
        stack.callback(path.unlink, missing_ok=True)
        file = stack.enter_context(path.open("w+b", 0))
        # At its full size from the start, so that another render counts it against the budget.
        file.truncate(chunks * RECORD_BYTES)
        return TrackAudio(key, path, file, 0)
