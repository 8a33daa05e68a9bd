"""Changes YAML by cutting and pasting its text, so that all else stays as it was typed."""

import re
from dataclasses import dataclass
from typing import Any

import yaml

from backline_show.setlist.outline import Mistake, Node

_ONE_LINE = 2**30
_DASH = re.compile(r" *-(\s|$)")


@dataclass
class Entries:
    """A list whose entries each have their own lines, cut out of the text around it."""

    before: str
    # Each with the comments above it. One entry alone is valid YAML.
    entries: list[str]
    after: str
    indent: str

    def joined(self) -> str:
        return self.before + "".join(self.entries) + self.after


def inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {inline(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(inline, value))}]"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    style = '"' if isinstance(value, str) and not value.isprintable() else None
    text = yaml.safe_dump(
        [value], default_flow_style=True, default_style=style, allow_unicode=True, width=_ONE_LINE
    )
    return text.strip()[1:-1]


def block_value(value: Any, indent: str) -> str:
    """What follows a key that stands at `indent`. A list of maps gets a line for each."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return ":" + "".join(f"\n{block_entry(each, indent + '  ')}" for each in value)
    return f": {inline(value)}"


def block_entry(fields: dict[str, Any], indent: str) -> str:
    """A map after a dash: on one line, or with a line for each field if it holds a list."""
    if not any(isinstance(value, list) for value in fields.values()):
        return f"{indent}- {inline(fields)}"
    lines = [f"{name}{block_value(value, indent + '  ')}" for name, value in fields.items()]
    return f"{indent}- " + f"\n{indent}  ".join(lines)


def with_field(text: str, mapping: Node, name: str, value: Any) -> str:
    indent = " " * _column(text, mapping.children[0].start)
    written = block_value(value, indent) if mapping.bare else f": {inline(value)}"
    if pair := mapping.pair(name):
        return text[: pair[0].end] + written + text[pair[1].end :]
    last = mapping.children[-1].end
    if not mapping.bare:
        return f"{text[:last]}, {name}{written}{text[last:]}"
    at = _next_line(text, last)
    return f"{text[:at]}{indent}{name}{written}\n{text[at:]}"


def without_field(text: str, mapping: Node, name: str) -> str:
    if not (pair := mapping.pair(name)):
        return text
    key, value = pair
    at = mapping.children.index(key)
    if at == 0:
        # The next key takes its place after the dash or the bracket.
        following = mapping.children[2].start
        comments = text[_next_line(text, value.end) : following - _column(text, following)]
        line = key.start - _column(text, key.start)
        return text[:line] + comments + text[line : key.start] + text[following:]
    if not mapping.bare:
        return text[: mapping.children[at - 1].end] + text[value.end :]
    return text[: key.start - _column(text, key.start)] + text[_next_line(text, value.end) :]


def entries_of(text: str, key: Node, value: Node) -> Entries:
    """`value` is empty, or a list with a dash before each entry."""
    first = at = _next_line(text, key.end)
    entries, indent = [], " " * (_column(text, key.start) + 2)
    for child in value.children:
        end = _next_line(text, child.end)
        if child.is_empty:
            continue
        dashes = [line for line in text[at:end].split("\n") if _DASH.match(line)]
        if not dashes:
            raise Mistake(child.line, "This entry does not start its own line.")
        indent = dashes[0].partition("-")[0]
        # Comments that are indented under an entry are part of it.
        while text.startswith(f"{indent} ", end) and _line_at(text, end).lstrip().startswith("#"):
            end = _next_line(text, end)
        entries.append(text[at:end])
        at = end
    return Entries(text[:first], entries, text[at:], indent)


def split_heading(entry: str) -> tuple[str, str]:
    """The blank lines and comments above an entry, and the entry."""
    at = 0
    while not _DASH.match(_line_at(entry, at)):
        at = _next_line(entry, at)
    return entry[:at], entry[at:]


def _column(text: str, offset: int) -> int:
    return offset - text.rfind("\n", 0, offset) - 1


def _next_line(text: str, offset: int) -> int:
    return text.index("\n", offset) + 1


def _line_at(text: str, offset: int) -> str:
    return text[offset : _next_line(text, offset)]
