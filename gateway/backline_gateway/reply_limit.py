"""Keeps a reply within a connection's limit, since clients drop a long one or cut out its middle.

A limited reply has the shape of the whole one, with the ends of its long lists and texts left out.
What is left out is stored, and rack_files gives it page by page, so no call has to be repeated.
"""

import json
import logging
import re
import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backline_service.contract.model import JsonObject
from backline_service.errors import NotFound, quoted

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
RESTS_KEPT = 32
# Set aside for saying what was left out.
NOTICE_CHARACTERS = 1200
MAX_OMISSIONS_NAMED = 4
# Less room than this is not worth beginning a long value in.
LEAST_PIECE = 400
# Of an object's short values, this much is said again where it goes on, to tell whose the rest is.
REPEATED_CHARACTERS = 160


def as_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@dataclass(frozen=True)
class Cut:
    head: Any
    # None if the head is all of it.
    rest: Any = None
    left_out: Sequence[str] = ()


class Pager:
    """Several gateways may share a folder, and a page outlives the one that stored it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def first_page(self, content: JsonObject, limit: int, narrow_by: Sequence[str]) -> JsonObject:
        if _size(content) <= limit:
            return content
        page = cut(content, limit - NOTICE_CHARACTERS)
        named = [each[:200] for each in page.left_out[:MAX_OMISSIONS_NAMED]]
        if unnamed := len(page.left_out) - len(named):
            named.append(f"and parts of {unnamed} more")
        notice: JsonObject = {"left_out": named}
        try:
            more = self._store(page.rest)
            notice["for_the_rest"] = {"tool": "rack_files", "arguments": {"more": more}}
        except OSError as error:
            log.warning("the rest of a reply could not be stored: %s", error)
            notice["for_the_rest"] = "It could not be stored. Is the disk full?"
        if narrow_by:
            notice["or_ask_for_less_with"] = list(narrow_by)
        return {"limited": notice, **page.head}

    def rest(self, more: str) -> JsonObject:
        if re.fullmatch("[0-9a-f]+", more):
            with suppress(FileNotFoundError, ValueError):
                content: JsonObject = json.loads(self._path(more).read_bytes())["rest"]
                return content
        raise NotFound(
            f"There is no rest {quoted(more)}: only the newest {RESTS_KEPT} are kept. "
            "Read it again, but do not repeat a write."
        )

    def _store(self, rest: JsonObject) -> str:
        more = secrets.token_hex(8)
        with suppress(FileNotFoundError):  # Another gateway is pruning too.
            stored = sorted(self._folder.iterdir(), key=lambda path: path.stat().st_mtime_ns)
            for old in stored[: 1 - RESTS_KEPT]:
                old.unlink()
        self._folder.mkdir(exist_ok=True)
        self._path(more).write_text(as_text({"version": FORMAT_VERSION, "rest": rest}), "utf-8")
        return more

    def _path(self, more: str) -> Path:
        return self._folder / f"{more}.json"


def cut(value: Any, room: int, path: str = "") -> Cut:
    """The beginning that fits `room` characters of JSON. It is never empty, so paging ends."""
    if _size(value) <= room or not _divisible(value):
        return Cut(value)
    if isinstance(value, str):
        return _cut_text(value, room, path)
    if isinstance(value, list):
        return _cut_list(value, room, path)
    return _cut_object(value, room, path)


def _cut_text(text: str, room: int, path: str) -> Cut:
    # A shorter rest would pass for a label, and be repeated.
    end = max(1, min(room - 2, len(text) - REPEATED_CHARACTERS))
    while end > 1 and (size := _size(text[:end])) > room:
        end = max(1, end * room // size - 1)
    # After a whole line, or else a whole word, so that notation can still be read.
    for mark in ("\n", "; ", " "):
        if (found := text.rfind(mark, end // 2, end)) >= 0:
            end = found + len(mark)
            break
    rest = text[end:]
    if not rest:
        return Cut(text)
    return Cut(text[:end], rest, [f"{path}: {len(rest):,} more characters, from {rest[:30]!r}"])


def _cut_list(entries: list[Any], room: int, path: str) -> Cut:
    left, count = room - 2, 0
    while (size := _size(entries[count]) + 1) <= left and count < len(entries) - 1:
        left, count = left - size, count + 1
    head, unbegun, begun = entries[:count], entries[count:], []
    left_out: list[str] = []
    # An entry is divided only if the next page could not hold it whole either.
    if not head or (size > room - 2 and left >= LEAST_PIECE):
        piece = cut(unbegun.pop(0), left, f"{path}[{count}]")
        head.append(piece.head)
        begun, left_out = [piece.rest] * (piece.rest is not None), list(piece.left_out)
    if unbegun:
        left_out.append(_missing(path, len(unbegun), map(_name_of, unbegun[:6])))
    return Cut(head, begun + unbegun or None, left_out)


def _cut_object(members: JsonObject, room: int, path: str) -> Cut:
    """The shortest members go first, so that one long list cannot push out a warning."""
    sizes = {key: _size(key) + _size(value) + 2 for key, value in members.items()}
    repeated = _labels(members, sizes) if room > LEAST_PIECE + 2 * REPEATED_CHARACTERS else {}
    head, rest = dict(repeated), {}
    left_out: list[str] = []
    left = room - 2 - sum(sizes[key] for key in repeated)
    for key in sorted(members.keys() - repeated.keys(), key=lambda key: (sizes[key], key)):
        if sizes[key] <= left:
            head[key], left = members[key], left - sizes[key]
        elif len(head) == len(repeated) or (left >= LEAST_PIECE and _divisible(members[key])):
            piece = cut(members[key], left - _size(key) - 2, f"{path}.{key}".lstrip("."))
            head[key], left = piece.head, 0
            left_out += piece.left_out
            if piece.rest is not None:
                rest[key] = piece.rest
        else:
            rest[key] = members[key]
    if absent := [key for key in rest if key not in head]:
        left_out.append(_missing(path or "the reply", len(absent), absent[:6]))

    def in_order(part: JsonObject) -> JsonObject:
        return {key: part[key] for key in members if key in part}

    return Cut(in_order(head), in_order(repeated | rest) if rest else None, left_out)


def _labels(members: JsonObject, sizes: dict[str, int]) -> JsonObject:
    labels, left = {}, REPEATED_CHARACTERS
    for key, value in members.items():
        if not isinstance(value, list | dict) and sizes[key] <= left:
            labels[key], left = value, left - sizes[key]
    return labels


def _missing(path: str, count: int, names: Iterable[str]) -> str:
    shown = [name[:40] for name in names if name]
    which = f" ({', '.join(shown)}{', …' * (count > len(shown))})" if shown else ""
    return f"{path}: {count:,} more {'entry' if count == 1 else 'entries'}{which}"


def _name_of(entry: Any) -> str:
    values = [entry.get("name"), *entry.values()] if isinstance(entry, dict) else [entry]
    return next((value for value in values if isinstance(value, str)), "")


def _divisible(value: Any) -> bool:
    return isinstance(value, str | list | dict) and bool(value)


def _size(value: Any) -> int:
    return len(as_text(value))
