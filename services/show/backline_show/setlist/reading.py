"""Reads a setlist as people type it. Every mistake names its line."""

import difflib
import re
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any

from backline_service.errors import nearest_names, quoted
from backline_show.setlist.model import (
    MAX_MOVES,
    MAX_OUTPUTS,
    MAX_PARTS,
    MAX_SONGS,
    PEDALS,
    TIME_SIGNATURE,
    VERSION,
    FootSwitch,
    Move,
    Outputs,
    Part,
    Setlist,
    Song,
)
from backline_show.setlist.outline import Mistake, Node, field_name, outline
from backline_show.setlist.timing import timing_mistake

FULLY_DOWN_DB = -90.0
MAX_DB = 200
MAX_BARS = 10_000
MAX_SECONDS = 86_400
# A field of the user's own that is this like one of ours is taken for a slip of the finger.
SLIP_LIKENESS = 0.8

_SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"

Reader = Callable[[Node, str], Any]


def read_setlist(text: str) -> Setlist:
    root = outline(text)
    if root is None:
        return Setlist()
    if root.kind != "map":
        raise Mistake(root.line, "A setlist starts with `version: 2`, and then `songs:`.")
    # A later version may have fields that this one would call mistakes.
    if (version := root.pair("version")) and version[1].text not in ("1", str(VERSION)):
        raise Mistake(
            version[0].line,
            f"This Backline reads setlists up to version {VERSION}, not {quoted(version[1].text)}.",
        )
    fields = _fields(root, "A setlist", _SETLIST, keeps_others=True)
    return Setlist(
        **{name: fields[name] for name in _SETLIST.keys() - {"version"} if fields.get(name)}
    )


@lru_cache(maxsize=256)
def is_own_field(name: str) -> bool:
    """Whether it can be the user's own, and is neither ours in the wrong place nor misspelt."""
    ours = [*_SETLIST, *_SONG, *_PART, *_MOVE]
    return not difflib.get_close_matches(name[:100], ours, 1, SLIP_LIKENESS)


def _fields(
    node: Node, subject: str, readers: Mapping[str, Reader], *, keeps_others: bool = False
) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in node.pairs:
        name = field_name(key)
        if name not in readers and not (keeps_others and is_own_field(name)):
            known = ", ".join(readers)
            message = f"{subject} has no field {quoted(key.text)}. Its fields are {known}."
            raise Mistake(key.line, message, nearest_names(name, readers, 3))
        if name in values:
            raise Mistake(key.line, f"`{name}` is given twice. Is a dash missing before it?")
        is_absent = value.is_empty and name not in ("name", "strip")
        values[name] = None if is_absent else readers.get(name, _own)(value, name)
    return values


def _list(read: Reader, most: int, node: Node, name: str) -> tuple[Any, ...] | None:
    if node.kind != "list":
        raise Mistake(node.line, f"`{name}` is a list: start each entry with a dash and a space.")
    entries = [child for child in node.children if not child.is_empty]
    if len(entries) > most:
        raise Mistake(entries[most].line, f"`{name}` has more than the limit of {most} entries.")
    return tuple(read(entry, name) for entry in entries) or None


def _song(node: Node, _: str) -> Song:
    fields, lines = _named(node, "song", _SONG)
    extra = {name: fields.pop(name) for name in list(fields) if name not in _SONG}
    song = Song(**fields, lines=lines, extra={name: text for name, text in extra.items() if text})
    if mistake := timing_mistake(song):
        raise Mistake(mistake[0].lines["name"], mistake[1])
    return song


def _part(node: Node, _: str) -> Part:
    fields, lines = _named(node, "part", _PART)
    return Part(**fields, lines=lines)


def _named(
    node: Node, kind: str, readers: Mapping[str, Reader]
) -> tuple[dict[str, Any], dict[str, int]]:
    """The fields of what may also be typed as its name alone, and their lines."""
    if node.kind == "map":
        fields = _fields(node, f"A {kind}", readers, keeps_others=kind == "song")
        lines = {field_name(key): key.line for key, _ in node.pairs}
    else:
        fields, lines = {"name": _text(node, "name")}, {"name": node.line}
    if not fields.get("name"):
        raise Mistake(node.line, f"This {kind} needs a `name`.")
    return fields, lines


def _own(node: Node, _: str) -> str:
    """Any value stays in the file. Replies show its text, or that of a list's entries."""
    entries = node.children if node.kind == "list" else [node]
    return ", ".join(filter(None, (entry.text.strip() for entry in entries)))


def _move(node: Node, _: str) -> Move:
    if node.kind != "map":
        raise Mistake(node.line, "A move looks like {strip: Keys, db: -6}.")
    fields = _fields(node, "A move", _MOVE)
    move = Move(fields.pop("strip", None) or "", **fields, line=node.line)
    if mistake := move.mistake():
        raise Mistake(node.line, mistake)
    return move


def _outputs(node: Node, _: str) -> Outputs:
    if node.kind != "map":
        raise Mistake(node.line, "It looks like {device: Scarlett, track: [1, 2], click: 3}.")
    readers: dict[str, Reader] = {"device": _text, "track": _channels, "click": _channels}
    outputs = Outputs(**_fields(node, "`outputs`", readers))
    if mistake := outputs.mistake():
        raise Mistake(node.line, mistake)
    return outputs


def _channels(node: Node, name: str) -> tuple[int, ...] | None:
    """A list, or as on an interface's panel: 3, or 1/2."""
    entries = [child.text for child in node.children] or re.split(r"[,/+&]", node.text)
    numbers = [int(each) if re.fullmatch(r" *[0-9]{1,3} *", each) else 0 for each in entries]
    if not all(1 <= number <= MAX_OUTPUTS for number in numbers):
        raise Mistake(node.line, f"`{name}` lists outputs from 1 to {MAX_OUTPUTS}, as in [1, 2].")
    return tuple(numbers)


def _foot_switch(node: Node, _: str) -> FootSwitch:
    if node.kind != "map":
        raise Mistake(node.line, "It looks like {port: FCB1010, next: cc 80, back: cc 81}.")
    switch = FootSwitch(**_fields(node, "A foot switch", dict.fromkeys(("port", *PEDALS), _text)))
    if mistake := switch.mistake():
        raise Mistake(node.line, mistake)
    return switch


def _strips(node: Node, name: str) -> tuple[str, ...] | None:
    names = [_text(node, name)] if node.kind == "text" else _list(_text, MAX_MOVES, node, name)
    return tuple(filter(None, names or ()))


def _text(node: Node, name: str) -> str | None:
    if node.kind != "text":
        raise Mistake(node.line, f"`{name}` is text. Put it in quotes if it has brackets.")
    return node.text.strip() or None


def _switch(node: Node, name: str) -> bool:
    if (value := _SWITCH.get(node.text.strip().casefold())) is None:
        raise Mistake(node.line, f"`{name}` is true or false, not {quoted(node.text)}.")
    return value


def _number(low: float, high: float, unit: str, node: Node, name: str) -> float:
    typed = re.sub("[−–]", "-", node.text.strip().casefold())
    if name == "db" and re.fullmatch(r"-(\.?inf|∞)\s*(db)?", typed):
        return FULLY_DOWN_DB
    match = re.fullmatch(rf"{_NUMBER}\s*(?:{unit})?", typed)
    if not match or not low <= float(match[1]) <= high:
        point = " Write decimals with a point." if "," in typed else ""
        message = f"`{name}` is a number from {low:g} to {high:g}, not {quoted(node.text)}."
        raise Mistake(node.line, message + point)
    return float(match[1])


def _seconds(node: Node, name: str) -> float:
    if clock := re.fullmatch(r"(\d{1,3}):([0-5]\d(?:\.\d+)?)", node.text.strip()):
        return int(clock[1]) * 60 + float(clock[2])
    return _number(0, MAX_SECONDS, "s", node, name)


def _bar_starts(node: Node, name: str) -> tuple[float, ...] | None:
    starts = (
        (_seconds(node, name),) if node.kind == "text" else _list(_seconds, MAX_BARS, node, name)
    )
    if starts and list(starts) != sorted(set(starts)):
        raise Mistake(node.line, f"Each time in `{name}` must be later than the one before.")
    return starts


def _time_signature(node: Node, name: str) -> str:
    if not TIME_SIGNATURE.fullmatch(node.text.strip()):
        raise Mistake(node.line, f"`{name}` looks like 3/4 or 6/8, not {quoted(node.text)}.")
    return node.text.strip()


_MOVE: dict[str, Reader] = {
    "strip": _text,
    "to": _text,
    "db": partial(_number, -MAX_DB, MAX_DB, "db"),
    "by_db": partial(_number, -MAX_DB, MAX_DB, "db"),
    "mute": _switch,
    "pan": partial(_number, -1, 1, ""),
    "fade_s": partial(_number, 0, 30, "s"),
}
_LAYER: dict[str, Reader] = {
    "name": _text,
    "patch": _text,
    "tempo": partial(_number, 10, 1000, "bpm"),
    "key": _text,
    "notes": _text,
    "moves": partial(_list, _move, MAX_MOVES),
}
_PART: dict[str, Reader] = {**_LAYER, "at_s": _seconds, "bar": partial(_number, 1, MAX_BARS, "")}
_SONG: dict[str, Reader] = {
    **_LAYER,
    "time_signature": _time_signature,
    "backing_track": _text,
    "click": _text,
    "bars_s": _bar_starts,
    "parts": partial(_list, _part, MAX_PARTS),
}
_SETLIST: dict[str, Reader] = {
    "version": _text,
    "mainstage_strips": _strips,
    "baseline": _text,
    "outputs": _outputs,
    "foot_switch": _foot_switch,
    "songs": partial(_list, _song, MAX_SONGS),
}
