"""What a row of the migration table is. Rows are plain data, for the page and the test alike."""

from collections.abc import Callable
from dataclasses import dataclass
from types import EllipsisType
from typing import Any

# A step into JSON: a key or index, the name of a list's entry, `...` for every entry, or a tuple
# of keys. Whatever is absent reads as None.
Step = str | int | EllipsisType | tuple[str, ...]


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class File:
    """A file in the workspace, as `files.describe` measures it."""

    path: str


@dataclass(frozen=True)
class Look:
    """A value to read back: from a file, from the last of `source`, or from the row's reply."""

    source: File | tuple[Call, ...]
    path: tuple[Step, ...]


@dataclass(frozen=True)
class Near:
    value: Any
    within: float


@dataclass(frozen=True)
class Row:
    old: str
    calls: tuple[Call, ...] = ()
    look: Look | None = None
    expected: Any = None
    note: str = ""


@dataclass(frozen=True)
class Family:
    title: str
    song: str
    rows: tuple[Row, ...]


def row(old: str, calls: Call | list[Call], look: Look, expected: Any, note: str = "") -> Row:
    return Row(old, tuple(calls) if isinstance(calls, list) else (calls,), look, expected, note)


def not_offered(old: str, reason: str) -> Row:
    return Row(old, note=reason)


def call(tool: str, /, **arguments: Any) -> Call:
    return Call(tool, _unescaped(arguments))


def _unescaped(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name.rstrip("_"): value for name, value in arguments.items()}


def _with_one_entry(tool: str, key: str) -> Callable[..., Call]:
    return lambda **entry: Call(tool, {key: [_unescaped(entry)]})


audio = _with_one_entry("daw_audio", "items")
automate = _with_one_entry("daw_automate", "lanes")
clips = _with_one_entry("daw_clips", "items")
devices = _with_one_entry("daw_devices", "ops")
mix = _with_one_entry("daw_mix", "items")
regions = _with_one_entry("daw_regions", "ops")
route = _with_one_entry("daw_route", "items")
tracks = _with_one_entry("daw_tracks", "items")
write = _with_one_entry("daw_notes_write", "parts")


def batch(*calls: Call) -> Call:
    return call("daw_batch", ops=[{"tool": each.tool, "args": each.arguments} for each in calls])


def delete(target: str) -> Call:
    return call("daw_delete", targets=[target])


def detail(name: str, *include: str) -> Call:
    return call("daw_read", select=[name], include=list(include))


def reply(*path: Step) -> Look:
    return Look((), path)


def file(name: str, *path: Step) -> Look:
    return Look(File(name), path)


def result_of(calls: Call | list[Call], *path: Step) -> Look:
    return Look(tuple(calls) if isinstance(calls, list) else (calls,), path)


def song(*path: Step) -> Look:
    return result_of(call("daw_read"), *path)


def track(name: str, *path: Step) -> Look:
    return song("tracks", name, *path)


def listed(name: str, kind: str, *path: Step) -> Look:
    """A track's regions, devices, pads, automation or clips."""
    return result_of(
        detail(name, kind), "tracks", name, "slots" if kind == "clips" else kind, *path
    )


def notes(target: str) -> Look:
    return result_of(call("daw_notes_read", targets=[target], format="text"), "parts", 0, "notes")


def param(address: str) -> Look:
    return result_of(call("daw_params", get=[address]), "values", address)


def sets(old: str, address: str, value: Any, note: str = "") -> Row:
    return row(old, call("daw_params", set={address: value}), param(address), value, note)
