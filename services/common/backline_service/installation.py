"""What `make run` has left out or has yet to install, as scripts/install recorded it."""

import fcntl
import json
import sys
from contextlib import suppress
from importlib import metadata
from itertools import chain
from pathlib import Path

from backline_service.rack_state import try_lock

RECORD = Path(sys.prefix, "backline-install.json")


def shortfalls(part: str | None = None) -> list[tuple[str, str]]:
    """What is missing and the fix, for one part or for all. Another installer leaves no record."""
    try:
        record = json.loads(RECORD.read_bytes())
    except FileNotFoundError:
        return []
    causes = {
        name: cause
        for name, cause in record["causes"].items()
        if part in (None, *record["parts"][name]) and not _is_installed(name)
    }
    failed = [
        (f"The package {name} could not be installed: {cause}.", record["fixes"][name])
        for name, cause in causes.items()
        if cause
    ]
    if failed or not causes:
        return failed
    if _set_up_is_running():
        what = f"Set-up is still installing {', '.join(causes)}."
        return [(what, "Wait for it. The rack needs no restart.")]
    return [(f"Set-up ended before it installed {', '.join(causes)}.", "Run `make run` again.")]


def why_missing(module: str | None) -> str:
    """The cause and the fix, for a module that would not be imported."""
    found = shortfalls()
    named = [each for each in found if f"{module}".partition(".")[0] in each[0]]
    return " ".join(chain(*named or found)) or "Install Backline again, with its extra `all`."


def _is_installed(name: str) -> bool:
    return any(metadata.distributions(name=name))


def _set_up_is_running() -> bool:
    with suppress(OSError):
        if (lock := try_lock(RECORD.with_suffix(".lock"), fcntl.LOCK_SH)) is None:
            return True
        lock.close()
    return False
