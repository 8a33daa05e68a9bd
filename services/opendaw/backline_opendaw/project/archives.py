"""ZIP archives. One that comes from elsewhere is checked whole before any of it is expanded."""

import errno
import re
import shutil
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from backline_opendaw.engine.scratch import scratch_folder
from backline_service.errors import InvalidArgument, LimitExceeded, quoted
from backline_service.workspace import Workspace, atomic_write, fold_name

MB = 2**20
MAX_MEMBERS = 10_000
MAX_EXPANDED_BYTES = 4096 * MB
# Silence packs a thousandfold, so the ratio counts only once the size could do harm.
MAX_RATIO = 100
HARMLESS_BYTES = 256 * MB
OUTSIDE = re.compile(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)")
DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)


class Archive:
    """A ZIP file from elsewhere, checked as it is opened.

    Everything here blocks. Names match in any letter case, and with either slash.
    """

    def __init__(self, path: Path, workspace: Workspace) -> None:
        self.path = path
        self._workspace = workspace
        with self._opened() as file:
            members = [member for member in file.infolist() if not member.is_dir()]
            names = file.namelist()
        if outside := next(filter(OUTSIDE.search, names), None):
            raise self.damaged(f"it names {quoted(outside)}, a path outside itself")
        # Other methods can expand without bound before their size is checked.
        if any(
            m.flag_bits & 1 or m.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for m in members
        ):
            raise self.damaged("it is encrypted, or packed with something other than Deflate")
        size = sum(member.file_size for member in members)
        limit = min(MAX_EXPANDED_BYTES, max(HARMLESS_BYTES, MAX_RATIO * path.stat().st_size))
        if size > limit or len(members) > MAX_MEMBERS:
            raise LimitExceeded(
                f"{quoted(path.name)} expands to {size // MB:,} MB in {len(members):,} files. For "
                f"an archive of its size the limit is {limit // MB:,} MB and {MAX_MEMBERS:,} files."
            )
        self._members = {_key(member.filename): member for member in members}

    @property
    def names(self) -> list[str]:
        return [member.filename for member in self._members.values()]

    def read(self, name: str, limit: int) -> bytes:
        self._require(name, limit)
        with self._opened() as file, file.open(self._members[_key(name)]) as source:
            return source.read(limit + 1)

    @contextmanager
    def extracted(self, name: str) -> Iterator[Path]:
        self._require(name, MAX_EXPANDED_BYTES)
        with scratch_folder(self._workspace, "unpacking") as folder:
            # The name is only for messages about the file.
            path = Path(folder, re.sub(r"[^\w .-]|^\.", "_", re.split(r"[/\\]", name)[-1][-60:]))
            with self._opened() as file, path.open("wb") as copy:
                shutil.copyfileobj(file.open(self._members[_key(name)]), copy)
            yield path

    def damaged(self, cause: str) -> InvalidArgument:
        return InvalidArgument(f"{quoted(self.path.name)} cannot be imported: {cause}.")

    def _require(self, name: str, limit: int) -> None:
        if OUTSIDE.search(name):
            raise self.damaged(f"it names {quoted(name)}, a path outside itself")
        if _key(name) not in self._members:
            raise self.damaged(f"{quoted(name)} is missing from it")
        if self._members[_key(name)].file_size > limit:
            raise LimitExceeded(
                f"{quoted(name)} in {quoted(self.path.name)} is over the limit of {limit // MB} MB."
            )

    @contextmanager
    def _opened(self) -> Iterator[ZipFile]:
        try:
            with ZipFile(self.path) as file:
                yield file
        except DAMAGE as error:
            if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                raise
            raise self.damaged("it is damaged, or is not a ZIP archive") from error


def _key(name: str) -> str:
    return fold_name(name).replace("\\", "/").removeprefix("./")


def write_archive(path: Path, members: Mapping[str, bytes | Path]) -> None:
    """Files are stored as they are, since audio takes long to pack and gains little."""
    with atomic_write(path) as scratch, ZipFile(scratch, "w", strict_timestamps=False) as file:
        for name, content in members.items():
            if isinstance(content, Path):
                file.write(content, name)
            else:
                file.writestr(name, content, ZIP_DEFLATED)
