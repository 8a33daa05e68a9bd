"""What the rack's processes tell each other through the workspace's state folder."""

import fcntl
import json
import secrets
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from backline_service.workspace import Workspace, write_atomically

# The exit status by which the gateway says that starting it again would not help.
EXIT_MISCONFIGURED = 78


def try_lock(path: Path, kind: int = fcntl.LOCK_EX) -> BinaryIO | None:
    """The open file that holds the lock, or None if another process has it."""
    holder = path.open("ab")
    try:
        fcntl.flock(holder, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        holder.close()
        return None
    return holder


def token_path(workspace: Workspace, *, read_only: bool = False) -> Path:
    return workspace.state() / ("read-token" if read_only else "token")


def stored_token(workspace: Workspace, *, read_only: bool = False) -> str:
    return stored_secret(token_path(workspace, read_only=read_only))


def stored_secret(path: Path) -> str:
    """The secret in a file that only its owner can read, made on first use."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.chmod(0o600)
    with path.open(encoding="utf-8-sig") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if token := file.read().strip():
            return token
        token = secrets.token_urlsafe(32)
        path.write_text(f"{token}\n")
        return token


def publish_url(workspace: Workspace, url: str) -> BinaryIO:
    """Say where the gateway listens, for as long as the returned file stays open."""
    path = workspace.state("run") / "url"
    try:
        write_atomically(path, url.encode())
    except OSError:
        # A gateway must restart on a full disk too, and writing in place takes no room.
        with path.open("r+b") as file:
            file.truncate(file.write(url.encode()))
    holder = path.open("rb")
    fcntl.flock(holder, fcntl.LOCK_EX)
    return holder


def published_url(workspace: Workspace) -> str | None:
    path = workspace.state("run") / "url"
    if holder := try_lock(path, fcntl.LOCK_SH):
        holder.close()
        return None
    return path.read_text() or None


def note_outage(workspace: Workspace, backend: str, what: str, fix: str) -> None:
    """Leave the supervisor's reason for a backend being down where rack_status finds it."""
    with suppress(OSError):  # A full disk must not stop the restart.
        write_atomically(_outage_path(workspace, backend), json.dumps([what, fix]).encode())


def clear_outage(workspace: Workspace, backend: str) -> None:
    with suppress(OSError):
        _outage_path(workspace, backend).unlink()


def noted_outage(workspace: Workspace, backend: str) -> tuple[str, str] | None:
    try:
        what, fix = json.loads(_outage_path(workspace, backend).read_bytes())
    except FileNotFoundError:
        return None
    return what, fix


def _outage_path(workspace: Workspace, backend: str) -> Path:
    return workspace.state("run") / f"{backend}.outage"
