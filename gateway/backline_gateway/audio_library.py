"""The workspace's audio files, for the page. Only a folder that has changed is read again."""

import os
import re
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from backline_service.audio_formats import is_audio_name
from backline_service.workspace import Workspace, fold_name

MAX_FOLDERS = 20_000
MAX_STEMS = 32
# A file that is being copied in grows without changing its folder.
SETTLE_S = 10


@dataclass(frozen=True)
class AudioFile:
    path: str
    bytes: int
    modified_at: float


@dataclass(frozen=True)
class Found:
    revision: str
    # Newest first, from all subfolders.
    files: list[AudioFile]
    total: int
    # How many matches each subfolder holds.
    folders: dict[str, int]
    # The files directly in the folder, if they are few enough to play together.
    stems: list[str]
    # Some folders lie past the limit.
    partial: bool


@dataclass
class _Folder:
    # None while its content may still be changing.
    stamp: int | None = None
    files: list[AudioFile] = field(default_factory=list)
    subfolders: list[Path] = field(default_factory=list)


class AudioLibrary:
    """Its methods block."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._folders: dict[Path, _Folder] = {}
        self._revision = ""
        self._lock = threading.Lock()

    def revision(self) -> str:
        """Changes when an audio file does. It costs one look at each folder."""
        with self._lock:
            before, self._folders = self._folders, {}
            waiting = [self._workspace.root]
            for path in waiting:
                if len(self._folders) < MAX_FOLDERS:
                    self._folders[path] = self._current(path, before.get(path))
                    waiting += self._folders[path].subfolders
            if not self._revision or _contents(before) != _contents(self._folders):
                self._revision = f"{time.time_ns():x}"
            return self._revision

    def find(self, folder: str, query: str, limit: int) -> Found:
        """Files under `folder` whose paths hold each word of `query`."""
        revision, words = self.revision(), [_pattern(word) for word in fold_name(query).split()]
        prefix = f"{folder}/" if folder else ""
        with self._lock:
            folders = list(self._folders.values())
        inside = [file for each in folders for file in each.files if file.path.startswith(prefix)]
        files = [file for file in inside if all(x.search(fold_name(file.path)) for x in words)]
        files.sort(key=lambda file: (-file.modified_at, file.path))
        rests = [file.path.removeprefix(prefix).partition("/") for file in files]
        counts = Counter(name for name, slash, _ in rests if slash)
        stems = sorted(prefix + name for name, slash, _ in rests if not slash)
        return Found(
            revision=revision,
            files=files[:limit],
            total=len(files),
            folders={name: counts[name] for name in sorted(counts, key=fold_name)},
            stems=stems if folder and 1 < len(stems) <= MAX_STEMS else [],
            partial=len(folders) >= MAX_FOLDERS,
        )

    def _current(self, path: Path, known: _Folder | None) -> _Folder:
        folder = _Folder()
        with suppress(OSError):  # Removed meanwhile, or not ours to read.
            facts = path.stat()
            if known and known.stamp == facts.st_mtime_ns:
                return known
            with os.scandir(path) as entries:
                for entry in sorted(entries, key=lambda entry: entry.name):
                    self._add(entry, folder)
            changes = facts.st_mtime, *(file.modified_at for file in folder.files)
            if not any(abs(time.time() - changed_at) < SETTLE_S for changed_at in changes):
                folder.stamp = facts.st_mtime_ns
        return folder

    def _add(self, entry: os.DirEntry[str], folder: _Folder) -> None:
        is_folder, path = entry.is_dir(follow_symlinks=False), Path(entry)
        if not (is_folder or is_audio_name(entry.name)) or not self._workspace.is_visible(path):
            return
        if is_folder:
            folder.subfolders.append(path)
            return
        with suppress(OSError):
            if entry.is_file():
                facts, shown = entry.stat(), self._workspace.relative(path)
                folder.files.append(AudioFile(shown, facts.st_size, facts.st_mtime))


def _pattern(word: str) -> re.Pattern[str]:
    """A number is not found inside another, as take 01 would be in 2019, but 1 finds 01."""
    return re.compile((r"(?<!\d)0*" if word[0].isdigit() else "") + re.escape(word))


def _contents(folders: dict[Path, _Folder]) -> list[list[AudioFile]]:
    return [folder.files for folder in folders.values() if folder.files]
