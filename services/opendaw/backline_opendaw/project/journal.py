"""A project's durable state: a snapshot, the changes since it, and the steps that can be undone.

An edit costs one small SQLite commit, however large the song is.
"""

import json
import sqlite3
import threading
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from backline_service.errors import LimitExceeded, NotFound, RackError, quoted
from backline_service.workspace import fold_name

MAX_UNDO_STEPS = 200
MAX_UNDO_BYTES = 64 * 2**20
MAX_CHECKPOINTS = 32

_SCHEMA = """
CREATE TABLE snapshot (od BLOB NOT NULL);
CREATE TABLE since_snapshot (
    id INTEGER PRIMARY KEY,
    change TEXT NOT NULL,
    backward INTEGER NOT NULL
);
CREATE TABLE steps (
    id INTEGER PRIMARY KEY,
    label TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0,
    bytes INTEGER NOT NULL,
    changes TEXT NOT NULL
);
"""
# Made on first use, so that journals from before checkpoints open as they are.
_CHECKPOINTS = """
CREATE TABLE IF NOT EXISTS checkpoints (key TEXT PRIMARY KEY, name TEXT NOT NULL, od BLOB NOT NULL)
"""


@dataclass(frozen=True)
class Replay:
    """One of the engine's transactions, in its own encoding, and the direction to play it in."""

    change: str
    backward: bool = False


@dataclass(frozen=True)
class Step:
    """What one tool call did."""

    id: int
    label: str
    changes: Sequence[str]


def playbacks(changes: Sequence[str], *, backward: bool) -> list[Replay]:
    return [Replay(change, backward) for change in (changes[::-1] if backward else changes)]


class _Fingerprint(NamedTuple):
    inode: int = 0
    modified_ns: int = 0

    @classmethod
    def of(cls, path: Path) -> "_Fingerprint":
        with suppress(OSError):
            facts = path.stat()
            return cls(facts.st_ino, facts.st_mtime_ns)
        return cls()


class Journal:
    """A project's SQLite file. Its methods block on the disk, and may run in any thread."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.RLock()
        self._seen = _Fingerprint.of(path)

    def create(self, od: bytes) -> None:
        self._path.touch()
        with self._transaction() as db:
            db.executescript(_SCHEMA)
            db.execute("INSERT INTO snapshot VALUES (?)", (od,))

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()
                self._connection = None
                self._seen = _Fingerprint.of(self._path)

    def was_swapped(self) -> bool:
        """Whether someone moved, deleted or restored the file since we last used it."""
        now = _Fingerprint.of(self._path)
        return now != self._seen if self._connection is None else now.inode != self._seen.inode

    def snapshot(self) -> bytes:
        with self._transaction() as db:
            return bytes(db.execute("SELECT od FROM snapshot").fetchone()[0])

    def read(self) -> tuple[bytes, list[Replay]]:
        with self._transaction() as db:
            rows = db.execute("SELECT change, backward FROM since_snapshot ORDER BY id")
            journal = [Replay(change, bool(backward)) for change, backward in rows]
            return self.snapshot(), journal

    def replace_snapshot(self, od: bytes) -> None:
        with self._transaction() as db:
            db.execute("UPDATE snapshot SET od = ?", (od,))
            db.execute("DELETE FROM since_snapshot")

    def add_step(self, label: str, changes: Sequence[str]) -> None:
        """Record an edit. What was undone before it can no longer be redone."""
        encoded = json.dumps(changes)
        with self._transaction() as db:
            _append(db, playbacks(changes, backward=False))
            db.execute("DELETE FROM steps WHERE undone")
            newest = db.execute(
                "INSERT INTO steps (label, bytes, changes) VALUES (?, ?, ?)",
                (label, len(encoded), encoded),
            ).lastrowid
            db.execute(
                """DELETE FROM steps WHERE id < :newest AND id IN (
                    SELECT id FROM (
                        SELECT id, count(*) OVER newer AS steps, sum(bytes) OVER newer AS bytes
                        FROM steps WINDOW newer AS (ORDER BY id DESC))
                    WHERE steps > :steps OR bytes > :bytes)""",
                {"newest": newest, "steps": MAX_UNDO_STEPS, "bytes": MAX_UNDO_BYTES},
            )

    def forget_steps(self) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM steps")

    def next_steps(self, count: int, *, backward: bool) -> list[Step]:
        """The steps that undoing (`backward`) or redoing would meet, nearest first."""
        with self._transaction() as db:
            # In the key's own order. Any other would load every step's changes to sort them.
            rows = db.execute(
                "SELECT id, label, changes FROM steps WHERE undone != ? "
                f"ORDER BY id {'DESC' if backward else 'ASC'} LIMIT ?",
                (backward, count),
            )
            return [Step(step, label, json.loads(changes)) for step, label, changes in rows]

    def travel(self, steps: Sequence[Step], *, backward: bool) -> None:
        with self._transaction() as db:
            for step in steps:
                _append(db, playbacks(step.changes, backward=backward))
                db.execute("UPDATE steps SET undone = ? WHERE id = ?", (backward, step.id))

    def labels(self) -> tuple[list[str], list[str]]:
        """What can be undone and what can be redone, each nearest first."""
        with self._transaction() as db:
            rows = db.execute("SELECT label, undone FROM steps ORDER BY id").fetchall()
        done = [label for label, undone in reversed(rows) if not undone]
        return done, [label for label, undone in rows if undone]

    def checkpoints(self) -> list[str]:
        """Their names, oldest first."""
        with self._transaction() as db:
            db.execute(_CHECKPOINTS)
            return [name for (name,) in db.execute("SELECT name FROM checkpoints ORDER BY rowid")]

    def checkpoint(self, name: str) -> bytes:
        known = self.checkpoints()
        with self._transaction() as db:
            rows = db.execute("SELECT od FROM checkpoints WHERE key = ?", (fold_name(name),))
            if found := rows.fetchone():
                return bytes(found[0])
        raise NotFound.among("checkpoint", name, known)

    def set_checkpoint(self, name: str, od: bytes | None) -> None:
        """Replaces any of that name. With no `od` it only removes it."""
        others = [each for each in self.checkpoints() if fold_name(each) != fold_name(name)]
        if od and len(others) >= MAX_CHECKPOINTS:
            raise LimitExceeded(f"A project keeps {MAX_CHECKPOINTS} checkpoints. Forget one first.")
        with self._transaction() as db:
            db.execute("DELETE FROM checkpoints WHERE key = ?", (fold_name(name),))
            if od:
                db.execute("INSERT INTO checkpoints VALUES (?, ?, ?)", (fold_name(name), name, od))

    def records(self) -> list[bytes]:
        """Every version and change that it holds, each in the engine's own encoding."""
        with self._transaction() as db:
            db.execute(_CHECKPOINTS)
            versions = db.execute("SELECT od FROM snapshot UNION ALL SELECT od FROM checkpoints")
            changes = [change for (change,) in db.execute("SELECT change FROM since_snapshot")]
            for (step,) in db.execute("SELECT changes FROM steps"):
                changes += json.loads(step)
            return [*(bytes(od) for (od,) in versions), *map(b64decode, changes)]

    def damaged(self) -> RackError:
        od = f"{self._path.parent.parent.name}/{self._path.parent.name}/project.od"
        return RackError(
            f"The project's {self._path.name} is damaged. The copy beside it lacks only the undo "
            f"steps and any last edits: open {quoted(od, 200)} by path with daw_project.",
            code="storage",
        )

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock:
                if self._connection is None:
                    self._connection = _connect(self._path)
                    self._seen = _Fingerprint.of(self._path)
                with self._connection:
                    yield self._connection
        except sqlite3.Error as error:
            self.close()
            raise RackError(
                f"The project's {self._path.name} could not be used ({error}). Check free space "
                "and permissions. If the file is damaged, open the project.od beside it by path.",
                code="storage",
            ) from error
        except (TypeError, ValueError) as error:
            # SQLite checks its own structure, and not what it is given to hold.
            raise self.damaged() from error


def _connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True, check_same_thread=False, timeout=1)
    try:
        # With an exclusive lock the log needs no shared memory, which container volumes may lack.
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = FULL")
    except sqlite3.Error:
        # Left to the collector, it would keep that lock long after the disk has room again.
        db.close()
        raise
    return db


def _append(db: sqlite3.Connection, journal: Sequence[Replay]) -> None:
    db.executemany(
        "INSERT INTO since_snapshot (change, backward) VALUES (?, ?)",
        [(playback.change, playback.backward) for playback in journal],
    )
