"""Folders for files that last only as long as one piece of work."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from backline_service.workspace import Workspace

# Tells this process's folders from those that a killed one left behind.
PREFIX = secrets.token_hex(4)


@contextmanager
def scratch_folder(workspace: Workspace, purpose: str) -> Iterator[Path]:
    parent = workspace.state(purpose)
    for folder in parent.iterdir():
        if not folder.name.startswith(PREFIX):
            shutil.rmtree(folder, ignore_errors=True)
    with TemporaryDirectory(prefix=PREFIX, dir=parent, ignore_cleanup_errors=True) as name:
        yield Path(name)
