"""The repository on disk. Every read goes through here, and none leaves the tree."""

# ruff: noqa: PTH110, PTH112, PTH116
# A call checks thousands of files, and a Path for each would double its time.

import os
import posixpath
import stat
import time
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from backline_service.errors import InvalidArgument, LimitExceeded, NotFound, quoted
from backline_service.workspace import real_path

Parsed = TypeVar("Parsed")

LAYOUT_FILE = ".backline-corpus.toml"
MAX_FILE_BYTES = 2**20
MAX_FILES = 500_000
# Two writes within one tick of a file system's clock leave the same times. FAT's is 2 s.
CLOCK_TICK_NS = 2 * 10**9

_ROOT_MARKS = (
    (LAYOUT_FILE, ".git", ".hg", ".jj", "pnpm-workspace.yaml"),
    (".adr-dir", ".claude/spec-map.txt", "CLAUDE.md", "AGENTS.md"),
)
_FOREIGN_FOLDERS = {
    *(".git", ".hg", ".jj", ".backline", "node_modules", "__pycache__", "site-packages"),
    *(".tox", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".terraform"),
}


@dataclass(frozen=True)
class Skipped:
    file: str
    reason: str
    line: int = 0


class Unreadable(Exception):
    """Its text completes "skipped, because it is…"."""


def find_root(given: Path | None, start: Path) -> Path:
    if given is not None:
        root = Path(os.path.realpath(given.expanduser()))
        if not os.path.isdir(root):
            raise NotFound(f"The tree {given} is not a folder. Name a repository with --tree.")
        return root
    for marks in _ROOT_MARKS:
        for folder in (start, *start.parents):
            if any(os.path.lexists(folder / mark) for mark in marks):
                return folder
    raise NotFound(f"There is no repository at or above {start}. Name one with --tree.")


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def encodable(text: str) -> str:
    """An escape in JSON or YAML, or a file's name, can hold half a character."""
    return text.encode(errors="replace").decode()


def inside(*parts: str) -> str | None:
    """The parts joined as a path from the root, which is "", or None if that leaves the tree."""
    path = posixpath.normpath(posixpath.join(*parts))
    if path.startswith(("/", "../")) or path == "..":
        return None
    return "" if path == "." else path


def _stamp(path: str) -> str | None:
    try:
        info = os.stat(path)
    except (OSError, ValueError):
        return None
    if abs(time.time_ns() - info.st_ctime_ns) < CLOCK_TICK_NS:
        return None
    return f"{info.st_ino} {info.st_size} {info.st_mtime_ns} {info.st_ctime_ns}"


@dataclass(frozen=True)
class _Folder:
    stamp: str | None
    files: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    closed: tuple[Skipped, ...] = ()


@dataclass(frozen=True)
class Listing:
    files: tuple[str, ...]
    # Folders that were not entered.
    closed: tuple[Skipped, ...]


class Tree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._prefix = str(root).rstrip("/") + "/"
        self._folders: dict[str, _Folder] = {}

    def stamp(self, file: str) -> str | None:
        """Changes whenever the file does. None if that cannot be promised: read it again."""
        return _stamp(self._prefix + file)

    def real(self, file: str) -> str | None:
        """Where a path leads once links are followed, or None if that is outside."""
        if "\0" in file:
            return None
        target = f"{real_path(Path(self._prefix + file)) or ''}/"
        return target[len(self._prefix) : -1] if target.startswith(self._prefix) else None

    def holds(self, file: str) -> bool:
        return self.real(file) is not None and os.path.exists(self._prefix + file)

    def text(self, file: str) -> str:
        real = self.real(file)
        if real is None:
            leads_out = os.path.exists(self._prefix + file)
            raise Unreadable("a link out of the tree" if leads_out else "unreadable: a dead link")
        path = self.root / real
        try:
            info = path.stat()
            if not stat.S_ISREG(info.st_mode):
                raise Unreadable("not a regular file")
            if info.st_size > MAX_FILE_BYTES:
                raise Unreadable("larger than 1 MiB")
            text = path.read_text(encoding="utf-8-sig")
        except UnicodeError:
            raise Unreadable("binary, or not saved as UTF-8") from None
        except OSError as error:
            raise Unreadable(f"unreadable: {error.strerror}") from None
        if "\0" in text:
            raise Unreadable("binary, or not saved as UTF-8")
        return composed(text).replace("\xa0", " ")

    def text_or_skip(self, file: str, skipped: list[Skipped]) -> str | None:
        try:
            return self.text(file)
        except Unreadable as reason:
            skipped.append(Skipped(file, str(reason)))
            return None

    def argument(self, given: str) -> str:
        """A caller's path, as a path from the root. A folder's ends in a slash."""
        path = given.strip().replace("\\", "/")
        if not path or "\0" in path:
            raise InvalidArgument(f"{quoted(given)} is not a path. Give one such as src/main.py.")
        if path.startswith("/") and not path.startswith(self._prefix):
            path = os.path.realpath(path) + "/" * path.endswith("/")
        found = inside(posixpath.relpath(path, self.root) if path.startswith("/") else path)
        if found is None:
            raise InvalidArgument(
                f"{quoted(given)} is outside the tree {self.root}. Give a path from its root."
            )
        is_folder = path.endswith("/") or os.path.isdir(self._prefix + found)
        return composed(found) + "/" * (is_folder and found != "")

    def listing(self) -> Listing:
        """Every file, but for dependencies and other checkouts. Lists only folders that changed."""
        seen: dict[str, _Folder] = {}
        files: list[str] = []
        closed: list[Skipped] = []
        waiting = [""]
        while waiting:
            name = waiting.pop()
            stamp, folder = self.stamp(name), self._folders.get(name)
            if folder is None or stamp is None or folder.stamp != stamp:
                folder = self._list(name, stamp)
            seen[name] = folder
            files += folder.files
            closed += folder.closed
            waiting += reversed(folder.folders)
            if len(files) + len(seen) > MAX_FILES:
                raise LimitExceeded(
                    f"{self.root} holds over {MAX_FILES:,} files. Name one repository with --tree."
                )
        self._folders = seen
        return Listing(tuple(files), tuple(closed))

    def _list(self, folder: str, stamp: str | None) -> _Folder:
        try:
            with os.scandir(self._prefix + folder) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except OSError as error:
            return _Folder(None, closed=(Skipped(folder, f"unreadable: {error.strerror}"),))
        names = {entry.name for entry in entries} if folder else set()
        if "pyvenv.cfg" in names:
            return _Folder(stamp)
        if ".git" in names:
            return _Folder(stamp, closed=(Skipped(folder, "another checkout"),))
        files, folders, closed = [], [], []
        for entry in entries:
            path = folder + entry.name
            if entry.name in _FOREIGN_FOLDERS:
                continue
            if (printable := encodable(path)) != path:
                closed.append(Skipped(printable, "not named in UTF-8"))
            elif entry.is_dir(follow_symlinks=False):
                folders.append(path + "/")
            elif entry.is_symlink() and os.path.isdir(entry.path):
                target = self.real(path)
                where = "out of the tree" if target is None else f"to the folder {target}/"
                closed.append(Skipped(path + "/", f"a link {where}"))
            else:
                files.append(path)
        return _Folder(stamp, tuple(files), tuple(folders), tuple(closed))


class ParsedFiles(Generic[Parsed]):
    """Keeps what was made of a file until the file changes."""

    def __init__(self, tree: Tree, parse: Callable[[str, str], Parsed]) -> None:
        self._tree = tree
        self._parse = parse
        self._kept: dict[str, tuple[str | None, Parsed]] = {}

    def get(self, file: str, skipped: list[Skipped]) -> Parsed | None:
        stamp, kept = self._tree.stamp(file), self._kept.get(file)
        if kept is None or stamp is None or kept[0] != stamp:
            try:
                kept = self._kept[file] = stamp, self._parse(file, self._tree.text(file))
            except Unreadable as reason:
                skipped.append(Skipped(file, str(reason)))
                return None
        return kept[1]
