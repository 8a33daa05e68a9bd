"""How many engines can run at once, within what a container allows."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MAX_ENGINES = 16
# The mix can run only beside all of its tracks, so there are more engines than cores.
ENGINES_PER_CORE = 6
# The rack, Chromium and its pages need this much before any engine runs.
BASE_BYTES = 2**30
ENGINE_BYTES = 200 * 2**20


def engines_at_once(root: Path = Path("/")) -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for group in _control_groups(root):
        # Version 2 of control groups, then version 1. No limit is "max" or -1.
        match _numbers(group, "cpu.max") or _numbers(
            group, "cpu.cfs_quota_us", "cpu.cfs_period_us"
        ):
            case [quota, period] if quota > 0:
                cores = min(cores, math.ceil(quota / period))
        limits = _numbers(group, "memory.max") or _numbers(group, "memory.limit_in_bytes")
        memory = min([memory, *limits])
    fitting = (memory - BASE_BYTES) // ENGINE_BYTES
    return max(1, min(ENGINES_PER_CORE * cores, fitting, MAX_ENGINES))


def _control_groups(root: Path) -> Iterator[Path]:
    """This process's groups and all above them, since a limit on any of them holds."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            group = Path(name.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / x for x in (group, *group.parents))


def _numbers(group: Path, *files: str) -> list[int]:
    try:
        return [int(word) for file in files for word in (group / file).read_text().split()]
    except (OSError, ValueError):
        return []
