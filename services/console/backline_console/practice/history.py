"""The journal that all surfaces share, and its undo cursor."""

import itertools
import time
from dataclasses import dataclass

from backline_console.desk import JsonObject
from backline_console.rows.model import Refusal

BOUND = 512
MERGE_S = 0.5


@dataclass
class Entry:
    id: str
    path: str
    # The row's own values, which an undo writes into.
    row: JsonObject
    before: JsonObject
    after: JsonObject
    touched: float

    @property
    def label(self) -> JsonObject:
        return {"code": "history.edit", "params": {"path": self.path}}

    def shown(self) -> JsonObject:
        return {"id": self.id, "path": self.path, "before": self.before, "after": self.after}


class History:
    def __init__(self) -> None:
        self.done: list[Entry] = []
        self.undone: list[Entry] = []
        self._ids = itertools.count(1)

    def apply(self, path: str, row: JsonObject, delta: JsonObject, *, merge: bool = True) -> None:
        """Quick moves of one control make one entry, as a hand on a fader should."""
        last, moment = self.done[-1] if self.done else None, time.monotonic()
        same = last and not self.undone and (last.path, last.after.keys()) == (path, delta.keys())
        if last and same and merge and moment - last.touched < MERGE_S:
            last.after, last.touched = delta, moment
        else:
            before = {name: row[name] for name in delta}
            self.done.append(Entry(f"h{next(self._ids)}", path, row, before, delta, moment))
            del self.done[:-BOUND]
        self.undone.clear()
        row.update(delta)

    def undo(self, override: bool) -> None:
        entry = _newest(self.done, "undo")
        _check_unmoved(entry, entry.after, override)
        entry.row.update(entry.before)
        self.undone.append(self.done.pop())

    def redo(self, override: bool) -> None:
        entry = _newest(self.undone, "redo")
        _check_unmoved(entry, entry.before, override)
        entry.row.update(entry.after)
        self.done.append(self.undone.pop())

    def revert(self, entry_id: str, override: bool) -> None:
        entry = next(entry for entry in self.done if entry.id == entry_id)
        _check_unmoved(entry, entry.after, override)
        self.apply(entry.path, entry.row, entry.before, merge=False)

    def clear(self) -> None:
        self.done.clear()
        self.undone.clear()

    def journal(self) -> JsonObject:
        entries = [entry.shown() for entry in (*self.undone, *reversed(self.done))]
        return {"bound": BOUND, "entries": entries, "undone": len(self.undone)}

    def cursor(self) -> JsonObject:
        cursor: JsonObject = {"canUndo": bool(self.done), "canRedo": bool(self.undone)}
        cursor |= {"depth": len(self.done), "redoDepth": len(self.undone)}
        for way, entries in (("undo", self.done), ("redo", self.undone)):
            if entries:
                cursor |= {f"{way}Id": entries[-1].id, f"{way}Label": entries[-1].label}
        return cursor


def _newest(entries: list[Entry], way: str) -> Entry:
    if not entries:
        raise Refusal("NO_INSTANCE", f"there is nothing to {way}", status=409)
    return entries[-1]


def _check_unmoved(entry: Entry, expected: JsonObject, override: bool) -> None:
    if not override and any(entry.row[name] != value for name, value in expected.items()):
        reason = "the field has moved since; send override: true to go on"
        raise Refusal("HISTORY_MOVED", reason, status=409, args={"path": entry.path})
