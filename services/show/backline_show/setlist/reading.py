"""Reads a setlist as people type it. Every mistake names its line."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from backline_service.errors import nearest_names, quoted
from backline_show.setlist.model import MAX_MOVES, MAX_SONGS, VERSION, Move, Setlist, Song
from backline_show.setlist.outline import Mistake, Node, field_name, outline

FULLY_DOWN_DB = -90.0
MAX_DB = 200

_SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"

Reader = Callable[[Node, str], Any]


def read_setlist(text: str) -> Setlist:
    root = outline(text)
    if root is None:
        return Setlist()
    if root.kind != "map":
        raise Mistake(root.line, "A setlist starts with `version: 1`, and then `songs:`.")
    # A later version may have fields that this one would call mistakes.
    if (version := root.pair("version")) and version[1].text != str(VERSION):
        raise Mistake(
            version[0].line,
            f"This Backline reads setlists of version {VERSION}, not {quoted(version[1].text)}.",
        )
    fields = _fields(root, "A setlist", _SETLIST)
    return Setlist(fields.get("songs") or (), fields.get("mainstage_strips") or ())


def _fields(node: Node, subject: str, readers: Mapping[str, Reader]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in node.pairs:
        name = field_name(key)
        if name not in readers:
            known = ", ".join(readers)
            message = f"{subject} has no field {quoted(key.text)}. Its fields are {known}."
            raise Mistake(key.line, message, nearest_names(name, readers, 3))
        if name in values:
            raise Mistake(key.line, f"`{name}` is given twice. Is a dash missing before it?")
        is_absent = value.is_empty and name not in ("name", "strip")
        values[name] = None if is_absent else readers[name](value, name)
    return values


def _list(read: Reader, most: int, node: Node, name: str) -> tuple[Any, ...] | None:
    if node.kind != "list":
        raise Mistake(node.line, f"`{name}` is a list: start each entry with a dash and a space.")
    entries = [child for child in node.children if not child.is_empty]
    if len(entries) > most:
        raise Mistake(entries[most].line, f"`{name}` has more than the limit of {most} entries.")
    return tuple(read(entry, name) for entry in entries) or None


def _song(node: Node, _: str) -> Song:
    if node.kind == "map":
        fields = _fields(node, "A song", _SONG)
        lines = {field_name(key): key.line for key, _ in node.pairs}
    else:
        fields, lines = {"name": _text(node, "name")}, {"name": node.line}
    if not fields.get("name"):
        raise Mistake(node.line, "This song needs a `name`.")
    return Song(**fields, lines=lines)


def _move(node: Node, _: str) -> Move:
    if node.kind != "map":
        raise Mistake(node.line, "A move looks like {strip: Keys, db: -6}.")
    fields = _fields(node, "A move", _MOVE)
    move = Move(fields.pop("strip", None) or "", **fields, line=node.line)
    if mistake := move.mistake():
        raise Mistake(node.line, mistake)
    return move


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


_MOVE: dict[str, Reader] = {
    "strip": _text,
    "db": partial(_number, -MAX_DB, MAX_DB, "db"),
    "by_db": partial(_number, -MAX_DB, MAX_DB, "db"),
    "mute": _switch,
    "pan": partial(_number, -1, 1, ""),
    "fade_s": partial(_number, 0, 30, "s"),
}
_SONG: dict[str, Reader] = {
    "name": _text,
    "patch": _text,
    "tempo": partial(_number, 10, 1000, "bpm"),
    "key": _text,
    "backing_track": _text,
    "click": _text,
    "notes": _text,
    "moves": partial(_list, _move, MAX_MOVES),
}
_SETLIST: dict[str, Reader] = {
    "version": _text,
    "mainstage_strips": _strips,
    "songs": partial(_list, _song, MAX_SONGS),
}
