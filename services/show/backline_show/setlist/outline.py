"""YAML as a tree that knows where each value stands. Scalars stay text, so No is not false."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import yaml

MAX_DEPTH = 16

_QUOTE = "Put quotes around a name that has a colon or starts with a symbol."


class Mistake(Exception):
    def __init__(self, line: int, message: str, nearest: list[str] | None = None) -> None:
        super().__init__(message)
        self.line, self.message, self.nearest = line, message, nearest or []


@dataclass
class Node:
    kind: Literal["text", "list", "map"]
    line: int
    # Offsets in the text. `end` is just after the last character of the value itself.
    start: int
    end: int
    text: str = ""
    # Text without quotes, or a list or map written on lines of its own and not in brackets.
    bare: bool = False
    # A map's keys and values take turns.
    children: list["Node"] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return self.kind == "text" and self.bare and self.text in ("", "~", "null")

    @property
    def pairs(self) -> list[tuple["Node", "Node"]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True))

    def pair(self, name: str) -> tuple["Node", "Node"] | None:
        return next((pair for pair in self.pairs if field_name(pair[0]) == name), None)


def field_name(key: Node) -> str:
    return re.sub(r"[ -]", "_", key.text.strip().casefold())


def outline(text: str, *, excerpt: bool = False) -> Node | None:
    """None for a text with no value. In an `excerpt`, an alias may name an anchor outside it."""
    try:
        return _built(text, excerpt)
    except yaml.MarkedYAMLError as error:
        # An open quote or bracket is found out only later, and stands where it was opened.
        is_open = re.search("quoted|flow|simple key", error.context or "")
        mark = error.context_mark if is_open else error.problem_mark
        line = mark.line + 1 if mark else 1
        has_tab = "\t" in "".join(text.split("\n")[line - 1 : line])
        advice = "Indent with spaces, not tabs." if has_tab else f"Check the indents. {_QUOTE}"
        raise Mistake(line, f"This is not valid YAML: {error.problem}. {advice}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise Mistake(line, "It holds a control character. Save it as plain text.") from None


def _built(text: str, excerpt: bool) -> Node | None:
    document = Node("list", 1, 0, 0)
    open_nodes, anchors = [document], dict[str, Node]()
    event: Any
    for event in yaml.parse(text, yaml.CBaseLoader):
        line, start, end = event.start_mark.line + 1, event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.CollectionEndEvent):
            closed = open_nodes.pop()
            closed.end = closed.children[-1].end if closed.bare else end
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors and not excerpt:
                raise Mistake(line, f"No &{event.anchor} stands above *{event.anchor}. {_QUOTE}")
            named = anchors.get(str(event.anchor), Node("text", line, start, end))
            open_nodes[-1].children.append(replace(named, start=start, end=end, bare=False))
        elif isinstance(event, yaml.NodeEvent):
            node = _node(event, text, line, start, end)
            open_nodes[-1].children.append(node)
            if event.anchor:
                anchors[event.anchor] = node
            if node.kind != "text":
                open_nodes.append(node)
            if len(open_nodes) > MAX_DEPTH:
                raise Mistake(line, f"It is nested more than {MAX_DEPTH} levels deep.")
    values = [node for node in document.children if not node.is_empty]
    if len(values) > 1:
        raise Mistake(values[1].line, "A second document starts here. Keep one setlist in a file.")
    return values[0] if values else None


def _node(event: Any, text: str, line: int, start: int, end: int) -> Node:
    if event.tag:
        raise Mistake(line, f"YAML takes ! for the start of a tag. {_QUOTE}")
    if isinstance(event, yaml.ScalarEvent):
        end = start + len(text[start:end].rstrip())
        if not event.style and re.match(r" #\d", text[end : end + 3]):
            raise Mistake(line, "YAML takes # for the start of a comment. Put the name in quotes.")
        if not event.style and (dash := re.search(r"\n *- ", text[start:end])):
            raise Mistake(
                line + text.count("\n", start, start + dash.end()),
                "This dash is indented too far, so YAML joins its line to the one above.",
            )
        return Node("text", line, start, end, event.value, bare=not event.style)
    kind: Literal["list", "map"] = "list" if isinstance(event, yaml.SequenceStartEvent) else "map"
    return Node(kind, line, start, end, bare=not event.flow_style)
