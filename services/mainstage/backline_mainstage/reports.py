"""What the profile's frames say, as checked values."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from backline_mainstage import controls
from backline_mainstage.msp2 import MAX_ITEMS, MAX_SNAPSHOT_BYTES
from backline_service.errors import quoted

MAX_INDEX = 2**31 - 1
# Lua counts in doubles.
MAX_COUNTER = 2**53 - 1
FIELD_COUNTS = {
    "hello": 4,
    "snapshot_begin": 3,
    "selection": 6,
    "item": 4,
    "snapshot_end": 4,
    "parameter": 11,
    "goodbye": 1,
    "error": 3,
}
PARAMETER_UNIT = "midi_7bit"
PARAMETER_SOURCE = "screen_control_feedback"
_KNOWN_CAPABILITIES = controls.REQUIRED_CAPABILITIES | {
    controls.METRONOME_TOGGLE,
    controls.PARAMETER,
    *(action.capability for action in controls.ACTIONS.values()),
}
_INTEGER = re.compile(r"-?[0-9]{1,16}")

Fields = tuple[str, ...]


class BadReport(Exception):
    """The message is a whole sentence."""


class Selection(NamedTuple):
    program: int
    set_index: int
    patch_index: int
    concert: str
    set: str
    patch: str


class Item(NamedTuple):
    is_patch: bool
    set_index: int
    patch_index: int
    label: str


@dataclass(frozen=True)
class Snapshot:
    session: str
    revision: int
    selection: Selection
    items: tuple[Item, ...]
    capabilities: tuple[str, ...]
    observed_at: float = field(compare=False)

    @cached_property
    def items_json(self) -> str:
        keys = ("isPatch", "setIndex", "patchIndex", "label")
        return json.dumps([dict(zip(keys, item, strict=True)) for item in self.items])


@dataclass(frozen=True)
class Parameter:
    session: str
    selection_revision: int
    sequence: int
    raw_value: int
    label: str
    display: str
    observed_at: float = field(compare=False)


class PartialSnapshot:
    """A snapshot between its first frame and its last."""

    def __init__(self, opening: Fields) -> None:
        self._opening = opening
        self.profile_name, revision, self.request_id = opening
        self.revision = integer(revision, 0, MAX_COUNTER)
        self._selection: Selection | None = None
        self._items: list[Item] = []
        self._size = 0

    def add(self, kind: str, fields: Fields) -> None:
        self._size += len("".join(fields).encode())
        if self._size > MAX_SNAPSHOT_BYTES or (kind == "item" and len(self._items) == MAX_ITEMS):
            raise BadReport(f"A snapshot was over {MAX_ITEMS:,} rows or 4 MiB.")
        indices = integer(fields[1], -1, MAX_INDEX), integer(fields[2], -1, MAX_INDEX)
        if kind == "item":
            self._items.append(Item(bool(integer(fields[0], 0, 1)), *indices, fields[3]))
        elif self._selection:
            raise BadReport("A snapshot had two selections.")
        else:
            self._selection = Selection(integer(fields[0], -1, 127), *indices, *fields[3:])

    def finish(self, closing: Fields) -> tuple[Selection, tuple[Item, ...]]:
        if closing[:3] != self._opening:
            raise BadReport("A snapshot's last frame did not match its first.")
        expected = integer(closing[3], 0, MAX_ITEMS)
        if expected != len(self._items):
            raise BadReport(f"A snapshot arrived with {len(self._items)} of its {expected} rows.")
        if self._selection is None:
            raise BadReport("A snapshot arrived without a selection.")
        return self._selection, tuple(self._items)


def integer(text: str, low: int, high: int) -> int:
    if not _INTEGER.fullmatch(text) or not low <= int(text) <= high:
        raise BadReport(f"The profile sent {quoted(text)} for a number from {low} to {high}.")
    return int(text)


def greeted_capabilities(hello: Fields) -> tuple[str, ...]:
    application, version, session, listed = hello
    if (application, version) != ("MainStage", "2") or not session:
        raise BadReport(
            f"The profile runs in {quoted(application)} with protocol {quoted(version)}, "
            "not in MainStage with protocol 2."
        )
    capabilities = listed.split(",")
    distinct = set(capabilities)
    if len(distinct) < len(capabilities) or not (
        controls.REQUIRED_CAPABILITIES <= distinct <= _KNOWN_CAPABILITIES
    ):
        raise BadReport(f"The profile's capabilities are not supported: {quoted(listed, 200)}.")
    return tuple(capabilities)


def read_parameter(fields: Fields, session: str, observed_at: float) -> Parameter:
    _, revision, sequence, slot, value, low, high, unit, label, display, source = fields
    expected = (controls.PARAMETER, "0", "127", PARAMETER_UNIT, PARAMETER_SOURCE)
    if (slot, low, high, unit, source) != expected:
        raise BadReport("The profile reported a parameter of an unknown kind.")
    return Parameter(
        session,
        integer(revision, 0, MAX_COUNTER),
        integer(sequence, 1, MAX_COUNTER),
        integer(value, 0, 127),
        label,
        display,
        observed_at,
    )
