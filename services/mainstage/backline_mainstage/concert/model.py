"""A concert's contents."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Strip:
    name: str
    instrument: str | None = None
    # Minus infinity when the fader is down.
    volume_db: float | None = None
    pan: float | None = None
    muted: bool = False
    solo: bool = False
    alias: bool = False


@dataclass(frozen=True)
class Node:
    kind: Literal["concert", "set", "patch"]
    name: str
    program: int | None = None
    bank: int | None = None
    tempo: float | None = None
    time_signature: tuple[int, int] | None = None
    transpose: int = 0
    skipped: bool = False
    strips: tuple[Strip, ...] = ()
    children: tuple["Node", ...] = ()

    def descendants(self, sets: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], "Node"]]:
        """Everything below, in Patch List order, each with the names of the sets around it."""
        for child in self.children:
            yield sets, child
            yield from child.descendants((*sets, child.name))


@dataclass(frozen=True)
class Concert:
    path: Path
    root: Node
    version: int | None
    # The one channel on which it takes Program Changes, or None for all.
    program_channel: int | None
    warnings: tuple[str, ...]
    # Each file that was read, with its `file_stamp` at the time.
    stamps: tuple[tuple[Path, tuple[int, ...]], ...]
