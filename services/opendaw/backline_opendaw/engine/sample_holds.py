"""Keeps a sweep from the samples that work in progress needs and has not yet stored a use of."""

import threading
from pathlib import Path
from typing import Self
from weakref import WeakSet

# Taken to look for a sample's file, and to delete one.
lock = threading.Lock()
# Weak, so that a job which is cancelled before it starts holds nothing.
_holds: WeakSet["SampleHold"] = WeakSet()


class SampleHold:
    """Holds the samples that `project`, an .od file, plays, and each that this process looks for
    or adds from now on. It ends with its `with` block."""

    def __init__(self, project: bytes = b"") -> None:
        self.project = project
        self.touched: set[Path] = set()
        with lock:
            _holds.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with lock:
            _holds.discard(self)


def claim(path: Path) -> bool:
    """Whether the file exists. If so it stays, as long as any hold of this moment does."""
    with lock:
        for hold in _holds:
            hold.touched.add(path)
        return path.is_file()


def current() -> list[SampleHold]:
    with lock:
        return list(_holds)
