"""A document cut into the paragraphs that a search returns."""

import posixpath
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from backline_corpus.markdown import Block, letters, parse_page, plain
from backline_corpus.records import Claims, is_form_field, is_metadata, is_placeholder, read_claims

# The model reads about this much at once.
MAX_CHARACTERS = 1000
# A list item or a table row shorter than this means little without its neighbours.
SHORT = 90
MAX_STATUS = 160


@dataclass(frozen=True)
class Passage:
    line: int
    heading: str
    text: str


@dataclass(frozen=True)
class Document:
    title: str
    claims: Claims
    passages: list[Passage]


def in_context(title: str, heading: str, text: str) -> str:
    """What the model embeds."""
    return ". ".join(filter(None, (title, heading, plain(text))))


def read_document(file: str, text: str) -> Document:
    page = parse_page(text)
    title = page.title or posixpath.splitext(posixpath.basename(file))[0]
    claims, passages = read_claims(page), []
    for heading, blocks in _sections(page.blocks, title):
        # These match by the title alone, and being short, would outrank the record's answer.
        says_nothing = is_form_field if claims.status and not heading else is_placeholder
        for block in _joined([block for block in blocks if not says_nothing(block)]):
            is_status = letters(heading) == "status" and len(plain(block.text)) < MAX_STATUS
            if not (is_status or is_metadata(block)):
                passages += [Passage(line, heading, piece) for line, piece in _cut(block)]
    if description := page.value("description"):
        passages.append(Passage(1, "", description[:MAX_CHARACTERS]))
    return Document(title, claims, passages or [Passage(1, "", title)])


def _sections(blocks: list[Block], title: str) -> Iterator[tuple[str, list[Block]]]:
    above: list[Block] = []
    body: list[Block] = []
    for block in [*blocks, Block("heading", 0, "")]:
        if block.kind != "heading":
            body.append(block)
            continue
        names = [name for each in above if (name := plain(each.text)[:200]) != title]
        # A ruling may be a heading and nothing more.
        if not body and names and block.level <= above[-1].level and len(names[-1].split()) > 3:
            body = [above[-1]]
        yield " > ".join(names), body
        above, body = [*(each for each in above if each.level < block.level), block], []


def _joined(blocks: list[Block]) -> list[Block]:
    """Short items and code stay with the sentence that introduces them."""
    joined: list[Block] = []
    for block in blocks:
        last = joined[-1] if joined else None
        if (
            last
            and block.kind != "paragraph"
            and (block.kind == "code" or min(len(block.text), len(last.text)) < SHORT)
            and len(last.text) + len(block.text) < MAX_CHARACTERS
            and not is_metadata(last)
        ):
            gap = "\n" * (block.line - last.last_line)
            joined[-1] = Block(last.kind, last.line, last.text + gap + block.text)
        else:
            joined.append(block)
    return joined


def _cut(block: Block) -> Iterator[tuple[int, str]]:
    start, piece = block.line, ""
    for number, line in enumerate(block.text.split("\n"), block.line):
        for part in textwrap.wrap(line, MAX_CHARACTERS) if len(line) > MAX_CHARACTERS else [line]:
            if piece and len(piece) + len(part) > MAX_CHARACTERS:
                yield start, piece.rstrip()
                piece = ""
            start, piece = (start, f"{piece}\n{part}") if piece else (number, part)
    if piece:
        yield start, piece
