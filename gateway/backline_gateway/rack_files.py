"""rack_files: what the workspace, or an allowed folder, holds."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from stat import S_ISREG

from backline.rack.v1.rack_pb2 import FileEntry, RackFilesRequest, RackFilesResponse
from backline_service.errors import LimitExceeded
from backline_service.workspace import Workspace, fold_name

MAX_ENTRIES_SEARCHED = 50_000


def rack_files(
    workspace: Workspace, request: RackFilesRequest, endings: tuple[str, ...] = ("",)
) -> RackFilesResponse:
    top = workspace.existing(request.path)
    entries = list(islice(_walk(workspace, top), MAX_ENTRIES_SEARCHED + 1))
    if len(entries) > MAX_ENTRIES_SEARCHED:
        raise LimitExceeded(
            f"That folder holds more than {MAX_ENTRIES_SEARCHED:,} files and folders, which is the "
            "limit for one listing. Give a subfolder as `path`."
        )
    query = fold_name(request.query)
    found = []
    for path in entries:
        shown = workspace.relative(path)
        with suppress(OSError):  # Removed meanwhile, or a link to nothing.
            wanted = query in fold_name(shown) and shown.lower().endswith(endings)
            if wanted and S_ISREG((stat := path.stat()).st_mode):
                found.append((stat.st_mtime, shown, stat.st_size))
    found.sort(reverse=True)
    files = [
        FileEntry(
            path=shown,
            bytes=size,
            modified_at=datetime.fromtimestamp(modified, UTC).isoformat(timespec="seconds"),
        )
        for modified, shown, size in found[: request.limit]
    ]
    return RackFilesResponse(files=files, total=len(found), truncated=len(files) < len(found))


def _walk(workspace: Workspace, top: Path) -> Iterator[Path]:
    yield top
    for folder, subfolders, files in os.walk(top):
        subfolders[:] = [name for name in subfolders if workspace.is_visible(Path(folder, name))]
        yield from (Path(folder, name) for name in subfolders)
        yield from filter(workspace.is_visible, (Path(folder, name) for name in files))
