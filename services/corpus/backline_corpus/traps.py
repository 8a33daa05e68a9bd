"""The traps section of a tree's notes."""

import re
from dataclasses import dataclass

from backline_corpus.markdown import Block, Page, cells, plain, unlisted

_HEADING = re.compile(r"(?<![a-z])(traps?|gotchas?|pitfalls?)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Trap:
    file: str
    line: int
    text: str


def read_traps(file: str, page: Page) -> list[Trap]:
    traps = []
    for heading, blocks in _subsections(page):
        listed = [each for each in blocks if each.kind in ("item", "row")]
        if heading and not (listed and blocks[0] is listed[0]):
            # A subheading over prose is one trap. Over a list it only groups.
            text = " ".join(each.text for each in blocks)
            traps.append(_trap(file, heading, f"{plain(heading.text)}: {text}".rstrip(": ")))
            continue
        first = len(traps)
        for block in blocks:
            if block.kind == "row":
                if not block.level and any(row := cells(block.text)):
                    traps.append(_trap(file, block, ": ".join(filter(None, row))))
            elif block.kind == "code" and len(traps) > first:
                last = traps.pop()
                traps.append(Trap(file, last.line, f"{last.text}\n{block.text}"))
            elif not _introduces(block, listed):
                traps.append(_trap(file, block, unlisted(block.text)))
    return traps


def _introduces(block: Block, listed: list[Block]) -> bool:
    return bool(listed) and block.line < listed[0].line and not block.text.startswith("**")


def _trap(file: str, start: Block, text: str) -> Trap:
    return Trap(file, start.line, " ".join(text.split()))


def _subsections(page: Page) -> list[tuple[Block | None, list[Block]]]:
    """The blocks of each traps section, split at its subheadings."""
    found: list[tuple[Block | None, list[Block]]] = []
    depth = 0
    for block in page.blocks:
        if block.kind != "heading":
            if depth:
                found[-1][1].append(block)
        elif depth and block.level > depth:
            found.append((block, []))
        elif depth := block.level if _HEADING.search(block.text) else 0:
            found.append((None, []))
    return found
