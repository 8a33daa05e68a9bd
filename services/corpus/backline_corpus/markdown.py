"""A Markdown file as front matter and a flat run of blocks, each with its line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import yaml
from markdown_it import MarkdownIt

from backline_corpus.tree import encodable

Kind = Literal["heading", "paragraph", "item", "row", "code"]

MAX_FRONT_MATTER_VALUE = 4000

# Stray indentation must not turn a heading or a list into code.
_PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "code", "html_block"])
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:.*\n)*?)[ \t]*(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_KEY = re.compile(r"^[ \t]*([A-Za-z][\w -]{0,40}):", re.MULTILINE)
_CODE_OR_COMMENT = re.compile(r"`[^`\n]*`|<!--.*?(?:-->|\Z)", re.DOTALL)
_UNSPACED_HEADING = re.compile(r"^(#{2,6})(?=[^\W\d])", re.MULTILINE)
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()\s]*\)")
_LIST_MARK = re.compile(r"^\s*(?:[-*+•]|\d+[.)])\s+")
_TYPED_BULLET = re.compile(r"^([ \t]*)•(?=\s)", re.MULTILINE)
_KINDS: dict[str, Kind] = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "blockquote_open": "paragraph",
    "list_item_open": "item",
    "tr_open": "row",
    "fence": "code",
}


@dataclass(frozen=True)
class Block:
    kind: Kind
    line: int
    text: str
    # A heading's depth. For a row, 1 marks the table's header.
    level: int = 0

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")


@dataclass(frozen=True)
class Page:
    front_matter: str
    blocks: list[Block]

    def values(self, key: str) -> list[str]:
        """A front matter key's text, or its list. Keys ignore case, hyphens and underscores."""
        pieces = _KEY.split(self.front_matter)
        for name, value in zip(pieces[1::2], pieces[2::2], strict=True):
            if letters(name) == key:
                return _yaml_values(value[:MAX_FRONT_MATTER_VALUE])
        return []

    def value(self, key: str) -> str:
        return ", ".join(self.values(key))

    @property
    def title(self) -> str:
        first = next((block for block in self.blocks if block.kind == "heading"), None)
        heading = plain(first.text) if first else ""
        named = self.value("title") or self.value("name")
        return (heading if first and first.level == 1 else named or heading)[:200]


def _yaml_values(text: str) -> list[str]:
    # Key by key, because editors write `globs: *.ts`, which is not YAML.
    try:
        value = yaml.load(f"key:{text}", yaml.BaseLoader)["key"]
    except (yaml.YAMLError, RecursionError, TypeError, ValueError, OverflowError):
        value = [_LIST_MARK.sub("", line) for line in text.split("\n")]
    values = value if isinstance(value, list) else [value]
    texts = [" ".join(encodable(each).split()) for each in values if isinstance(each, str)]
    return list(filter(None, texts))


def parse_page(text: str) -> Page:
    front_matter = ""
    if (found := _FRONT_MATTER.match(text)) and _KEY.search(found[1]):
        front_matter, text = found[1], _blank(found[0]) + text[found.end() :]
    text = _TYPED_BULLET.sub(r"\1-", _UNSPACED_HEADING.sub(r"\1 ", without_comments(text)))
    return Page(front_matter, list(_blocks(text)))


def without_comments(text: str) -> str:
    """Lines keep their numbers."""
    return _CODE_OR_COMMENT.sub(lambda m: _blank(m[0]) if m[0].endswith("-->") else m[0], text)


def _blank(text: str) -> str:
    return "\n" * text.count("\n")


def _blocks(text: str) -> Iterator[Block]:
    lines = text.split("\n")
    tokens = _PARSER.parse(text)
    covered = 0
    for index, token in enumerate(tokens):
        kind = _KINDS.get(token.type)
        if kind is None or token.map is None or token.map[0] < covered:
            continue
        start, covered = token.map
        if kind == "heading":
            yield Block(kind, start + 1, tokens[index + 1].content, int(token.tag[1]))
        elif body := "\n".join(line.rstrip() for line in lines[start:covered]).strip():
            yield Block(kind, start + 1, body, int(tokens[index - 1].type == "thead_open"))


def cells(row: str) -> list[str]:
    inner = re.sub(r"^\||(?<!\\)\|$", "", row.strip())
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", inner)]


def unlisted(text: str) -> str:
    return _LIST_MARK.sub("", text)


def plain(text: str) -> str:
    """One line, without link targets and emphasis."""
    return " ".join(re.sub(r"[*`]", "", _LINK.sub(r"\1", text)).split())


def letters(text: str) -> str:
    """A label without its case, spaces and marks, for comparing."""
    return re.sub(r"[\W_]", "", text).lower()
