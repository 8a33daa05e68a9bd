"""Processes, streams, memory and scratch files that outlast the work that made them."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.chaos.venue import role_of
from tests.support.rack import is_running

# Pools that grow with the calls in flight: connections from 32 clients, and to the desk.
SPARE_DESCRIPTORS = 40
SPARE_MB = 40
# Chromium collects its garbage when it likes, and a child keeps the heap of its largest job.
ROOMY_MB = 300
_ROOMY = ("chromium", "stems child", "opendaw child", "node")
# One for each job that may run at once, kept for the next.
_POOLED = {
    "chromium renderer": 6,
    # Renders have a Chromium of their own.
    "chromium browser": 1,
    "chromium gpu-process": 1,
    "chromium zygote": 2,
    "chromium utility": 4,
    "opendaw child": 2,
}
_SCRATCH = (
    "**/.partial-*",
    "projects/*/.unfinished",
    ".backline/samples/*/*.swept",
    ".backline/trash/.emptied-*",
    ".backline/rendering/*",
    ".backline/unpacking/*",
    ".backline/stems/partial/*",
)


@dataclass
class Usage:
    processes: int = 0
    descriptors: int = 0
    megabytes: float = 0


def usage_by_role(processes):
    usages = defaultdict(Usage)
    for process in processes:
        with suppress(psutil.Error):
            descriptors, memory = process.num_fds(), process.memory_info()
            usage = usages[role_of(process)]
            usage.processes += 1
            usage.descriptors += descriptors
            usage.megabytes += memory.rss / 1e6
    usages.pop("ended", None)
    return dict(usages)


def surplus_processes(first, last):
    for role, usage in last.items():
        expected = first[role].processes if role in first else 1
        if usage.processes > expected + _POOLED.get(role, 0):
            yield f"leaks: {role} had {expected} processes, and has {usage.processes}"


def growth(before, after):
    """For two moments between which no process was ended."""
    for role in before.keys() & after.keys():
        was, now = before[role], after[role]
        share = now.processes / was.processes
        if now.descriptors > was.descriptors * share + SPARE_DESCRIPTORS * now.processes:
            yield f"leaks: {role} had {was.descriptors} open files, and has {now.descriptors}"
        spare_mb = ROOMY_MB if role.startswith(_ROOMY) else SPARE_MB
        if now.megabytes > was.megabytes * share + spare_mb:
            yield f"leaks: {role} had {was.megabytes:.0f} MB, and has {now.megabytes:.0f}"


def orphans(ever_seen, supervised=()):
    for process in filter(is_running, ever_seen - set(supervised)):
        yield f"leaks: {role_of(process)}, process {process.pid}, has outlived its owner"


def open_streams(venue):
    if watches := venue.desk.counters["watches"]:
        yield f"leaks: {watches} watches are open on the desk"


def litter(venue):
    """When the rack is at rest, and has written to each folder since its last crash."""
    for pattern in _SCRATCH:
        for path in venue.workspace.glob(pattern):
            yield f"leaks: {path.relative_to(venue.workspace)} was left behind"
    running = sum(role_of(each) == "chromium browser" for each in venue.processes())
    profiles = list(Path(venue.process("opendaw").environ()["TMPDIR"]).glob("playwright_chromium*"))
    if len(profiles) > running:
        yield f"leaks: {running} Chromiums run, and {len(profiles)} have a profile on the disk"
