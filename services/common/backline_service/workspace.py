"""The one folder that tools may write, and the folders that they may also read."""

import fcntl
import hashlib
import os
import re
import secrets
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from backline_service.errors import InvalidArgument, NotFound, RackError, nearest_names, quoted

DEFAULT_WORKSPACE = Path("~/Backline")
STATE_FOLDER = ".backline"
MAX_NAME_BYTES = 255
MAX_PATH_BYTES = 1000
MAX_STEM_CHARACTERS = 50
_SCRATCH_NAME = re.compile(r"\.partial-[0-9a-f]{12}(\.[^.]*)?")


class Workspace:
    def __init__(self, root: Path, allowed: Iterable[Path] = ()) -> None:
        self.root = root.expanduser().resolve()
        self.allowed = tuple(folder.expanduser().resolve() for folder in allowed)

    def state(self, *parts: str) -> Path:
        """A folder for the rack's own records. No path argument can reach it."""
        (self.root / STATE_FOLDER).mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = self.root.joinpath(STATE_FOLDER, *parts)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def existing(self, path: str) -> Path:
        """The file or folder that a caller's path names."""
        located = self._confine(path, (self.root, *self.allowed))
        if located.exists():
            return located
        found = next(parent for parent in located.parents if parent.exists())
        for name in located.relative_to(found).parts:
            entries = [entry for entry in _entries(found) if self.is_visible(entry)]
            # macOS stores accents decomposed and ignores case, so typed names often differ so.
            alike = [entry for entry in entries if fold_name(entry.name) == fold_name(name)]
            alike = [entry for entry in alike if entry.name == name] or alike
            if len(alike) != 1 or not alike[0].exists():
                raise NotFound(
                    f"There is no file {quoted(path)}. rack_files lists the workspace.",
                    nearest=nearest_names(self.relative(found / name), map(self.relative, entries)),
                )
            found = alike[0]
        return found.resolve()

    def readable(self, path: str) -> Path:
        """The regular file that a caller's path names."""
        located = self.existing(path)
        if not located.is_file():
            raise InvalidArgument(f"{quoted(path)} is not a file. rack_files lists a folder.")
        return located

    def writable(self, path: str) -> Path:
        """Where a caller's path may be written, with `atomic_write`."""
        located = self._confine(path, (self.root,))
        if located.is_dir() or path.endswith("/"):
            raise InvalidArgument(f"{quoted(path)} is a folder. Give a file name.")
        if any(part.startswith(".") for part in located.relative_to(self.root).parts):
            raise InvalidArgument(f"{quoted(path)} would be hidden. Give a name with no dot first.")
        if any(os.path.lexists(parent) and not parent.is_dir() for parent in located.parents):
            raise InvalidArgument(f"Part of {quoted(path)} is not a folder.")
        folder = next(parent for parent in located.parents if parent.exists())
        if not os.access(folder, os.W_OK | os.X_OK):
            raise RackError(
                f"The folder {quoted(self.relative(folder), 200)} is read-only. Choose another, "
                "or change its permissions.",
                code="storage",
            )
        return located

    def relative(self, path: Path) -> str:
        """The path as results show it: relative inside the workspace, whole outside it."""
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def is_visible(self, path: Path) -> bool:
        """Whether listings show it: not hidden, not a link out, and named in valid text."""
        if path.name.startswith(".") or not _is_valid_text(path.name):
            return False
        real = real_path(path)
        return real is not None and _is_inside(real, (self.root, *self.allowed))

    def _confine(self, path: str, folders: tuple[Path, ...]) -> Path:
        if "\0" in path or not _is_valid_text(path):
            raise InvalidArgument(f"The path {quoted(path)} holds a character that no path can.")
        too_long = any(len(part.encode()) > MAX_NAME_BYTES for part in path.split("/"))
        if too_long or len(path.encode()) > MAX_PATH_BYTES:
            raise InvalidArgument(
                f"The path {quoted(path)} is too long: the limit is {MAX_PATH_BYTES} bytes, "
                f"and {MAX_NAME_BYTES} for one name."
            )
        located = real_path(self.root / os.path.expanduser(path))  # noqa: PTH111
        if located is None:
            raise InvalidArgument(f"{quoted(path)} goes through a link that leads in a circle.")
        if not _is_inside(located, folders):
            raise InvalidArgument(
                f"{quoted(path)} is outside the workspace, or in the rack's own {STATE_FOLDER} "
                "folder. Files are written only inside the workspace. To read another folder, "
                "start the rack with --allow FOLDER."
            )
        return located


def real_path(path: Path) -> Path | None:
    """With every link followed, or None if one leads in a circle. There `realpath` gives up, and
    leaves the links after it in the path, to be followed by whoever opens that."""
    real = Path(os.path.realpath(path))
    return None if any(map(os.path.islink, (real, *real.parents))) else real


def fold_name(name: str) -> str:
    """A key under which names that people would call the same compare equal."""
    return unicodedata.normalize("NFC", name.strip()).casefold()


def file_stem(name: str) -> str:
    """A file name, less its ending, that any disk takes and that no other name is given."""
    safe = re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.', "_", name)[:MAX_STEM_CHARACTERS]
    return safe if safe == name else f"{safe}~{hashlib.sha256(name.encode()).hexdigest()[:6]}"


@contextmanager
def scratch_file(folder: Path, suffix: str, mode: int = 0o666) -> Iterator[Path]:
    """Yield an empty, hidden file. It goes when the block ends, unless it was given a name."""
    scratch = folder / f".partial-{secrets.token_hex(6)}{suffix}"
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(_writing_in(folder))
            scratch.touch(mode=mode, exist_ok=False)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(folder)) from error
        stack.callback(scratch.unlink, missing_ok=True)
        yield scratch


@contextmanager
def atomic_write(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Yield a scratch file that replaces `path`, durably, only if the block succeeds."""
    with scratch_file(path.parent, path.suffix, mode) as scratch:
        yield scratch
        replace_durably(scratch, path)


def replace_durably(scratch: Path, path: Path) -> None:
    _sync(scratch)
    scratch.replace(path)
    _sync(path.parent)


def write_atomically(path: Path, content: bytes, mode: int = 0o666) -> None:
    with atomic_write(path, mode) as scratch:
        scratch.write_bytes(content)


@contextmanager
def _writing_in(folder: Path) -> Iterator[None]:
    """Writers share a lock on the folder. So one who can have it alone knows that the scratch files
    there are those of killed processes, and removes them."""
    with _opened(folder) as descriptor:
        found = [path for path in folder.iterdir() if _SCRATCH_NAME.fullmatch(path.name)]
        abandoned = found if found and _lock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB) else []
        _lock(descriptor, fcntl.LOCK_SH)
        for path in abandoned:
            with suppress(OSError):
                path.unlink()
        yield


def _sync(path: Path) -> None:
    with _opened(path) as descriptor:
        os.fsync(descriptor)


def _lock(descriptor: int, kind: int) -> bool:
    """False if it is taken, and on a network disk that has no such locks."""
    try:
        fcntl.flock(descriptor, kind)
    except OSError:
        return False
    return True


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _is_inside(path: Path, folders: tuple[Path, ...]) -> bool:
    return any(
        path.is_relative_to(folder)
        and STATE_FOLDER not in map(fold_name, path.relative_to(folder).parts)
        for folder in folders
    )


def _is_valid_text(text: str) -> bool:
    return not any("\ud800" <= character <= "\udfff" for character in text)


def _entries(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() else []
