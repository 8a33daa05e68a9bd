"""A decision record's status, and which records replace which."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from urllib.parse import unquote

from backline_corpus.markdown import Block, Page, cells, letters, plain, unlisted
from backline_corpus.tree import inside

# Metadata is looked for this far down, so that an example further on is not taken for it.
HEAD_BLOCKS = 25

_SUPERSEDED_BY = re.compile(r"\b(?:super[sc]ee?ded|replaced|obsoleted)[\W_]{1,4}by\b", re.I)
_SUPERSEDES = re.compile(r"\b(?:super[sc]ee?des|replaces|obsoletes)\b", re.I)
# What comes just before either of those to say that it has not happened.
_DENIAL = re.compile(
    r"(?:\b(?:not|never|nor|neither|no longer)|n['\u2019]t)"
    r"(?:[\s*_]+(?:yet|been|be|being|to|\w+ly))*[\s*_]*$",
    re.I,
)
_RETIRED = re.compile(
    r"\W*(super[sc]ee?ded|replaced|deprecated|rejected|reverted|withdrawn|obsolete|retired)", re.I
)
_UNDECIDED = re.compile(r"\W*(proposed|draft|pending|rejected|reverted|withdrawn)", re.I)
_LABEL = re.compile(r"([^:\n]{1,30}):(.*)")
_FILE = re.compile(r"[^\s()\[\]<>`\"',]+")
# An id such as DESK-ADR-0012, or a number that is neither a version nor part of a date.
_RECORD = re.compile(
    r"\b((?:[a-z]+-){2,3}\d{1,6})\b"
    r"|(?:^|[#,&]|\b(?:adr|rfc|and|record|decision)|\s(?=0\d))[\s-]*(\d{1,6})(?![-./]?\d)",
    re.I,
)
_FILE_NUMBER = re.compile(r"(?:[A-Za-z]+[-_ ]?){0,3}?(\d{1,6})(?!\d|-\d\d-\d\d)")
_NOTHING = {"", "na", "none", "no", "nothing", "null", "tbd"}
_FILING = {"scope", "tickets", "tags", "reviewers", "decisionmakers", "consulted", "informed"}
_BLANKS = {"", "na", "none", "tbd"}
_LINK_OR_NUMBER = re.compile(r"\[[^\[\]]*\]\([^()\s]*\)|https?://\S+|#\d+")
_METADATA = {"status", "date", "deciders", "authors", "author", "supersedes", "supersededby"}


@dataclass(frozen=True)
class Claims:
    """What a record says of itself. References are file names, numbers or free words."""

    status: str = ""
    superseded_by: list[str] = field(default_factory=list)
    supersedes: list[str] = field(default_factory=list)


@dataclass
class Standing:
    """What the records together say of one."""

    status: str = ""
    superseded_by: list[str] = field(default_factory=list)
    supersedes: list[str] = field(default_factory=list)

    @property
    def retired(self) -> bool:
        return bool(self.superseded_by or _RETIRED.match(self.status))


def read_claims(page: Page) -> Claims:
    status = ""
    later: list[str] = []
    earlier: list[str] = []
    for label, value in _statements(page):
        if label == "status":
            status = status or plain(value).strip("_ ")[:120]
        else:
            value = f"{'superseded by' if label == 'supersededby' else label} {value}"
        for phrase, other, found in (
            (_SUPERSEDED_BY, _SUPERSEDES, later),
            (_SUPERSEDES, _SUPERSEDED_BY, earlier),
        ):
            for lead, rest in pairwise(phrase.split(value[:2000])):
                if not _DENIAL.search(lead):
                    found += _references(other.split(rest)[0])
    return Claims(status, later, earlier)


def is_metadata(block: Block) -> bool:
    """A line such as `Date: …`, which answers no question by itself."""
    is_brief = len(plain(block.text).split()) <= 12
    return is_brief and any(letters(label) in _METADATA for label, _ in _labelled(block))


def is_form_field(block: Block) -> bool:
    """At a record's head: metadata, or labels with no more than a link, a number or `N/A`."""
    values = [
        "" if letters(label) in _FILING else letters(_LINK_OR_NUMBER.sub("", value))
        for label, value in _labelled(block)
    ]
    is_bare = len(values) > block.text.count("\n") and _BLANKS.issuperset(values)
    return is_bare or is_metadata(block)


def is_placeholder(block: Block) -> bool:
    return letters(block.text) in ("na", "tbd", "todo")


def _statements(page: Page) -> Iterator[tuple[str, str]]:
    wanted = ("status", "supersededby", "supersedes")
    yield from ((key, value) for key in wanted if (value := page.value(key)))
    section, columns, in_body = "", [], False
    for index, block in enumerate(page.blocks):
        pairs: Iterable[tuple[str, str]] = ()
        if block.kind == "heading":
            section = letters(block.text).lstrip("0123456789")
            in_body = in_body or index > HEAD_BLOCKS or section.startswith(("context", "decision"))
            in_body = in_body and index > 0
            pairs = () if in_body else _labelled(block)
        elif block.kind == "code":
            continue
        elif section in wanted:
            pairs = [(section, " ".join(unlisted(block.text).split()))]
        elif section in ("links", "moreinformation") or not (in_body or index > HEAD_BLOCKS):
            pairs = list(_labelled(block))
            if block.kind == "row" and block.level:
                columns = cells(block.text)
                # Labels across the top, as opposed to a first row of `Status | Accepted`.
                if len(columns) == 2 and letters(columns[1]) not in _METADATA:
                    columns = []
                pairs = () if columns else pairs
            elif block.kind == "row" and columns:
                is_only_row = all(each.kind != "row" for each in page.blocks[index + 1 : index + 2])
                pairs = list(zip(columns, cells(block.text), strict=False)) if is_only_row else ()
                columns = []
        yield from ((letters(label), value) for label, value in pairs if letters(label) in wanted)


def _labelled(block: Block) -> Iterator[tuple[str, str]]:
    if block.kind == "row":
        label, *rest = cells(block.text)
        yield label, " ".join(rest)
        return
    for line in block.text.split("\n"):
        line = unlisted(line).lstrip("> *_")
        if found := _SUPERSEDED_BY.match(line):
            yield "superseded by", line[found.end() :]
        elif found := _SUPERSEDES.match(line):
            yield "supersedes", line[found.end() :]
        elif found := _LABEL.match(line):
            yield found[1], found[2]


def _references(text: str) -> list[str]:
    names = [word.partition("#")[0].rstrip(".;") for word in _FILE.findall(text)]
    if files := [unquote(name) for name in names if name.lower().endswith(".md")]:
        return files
    words = plain(text).strip(":. ")
    if letters(words) in _NOTHING:
        return []
    # Only the first clause: a reason that follows may hold numbers of its own.
    clause = re.split(r"[.;:] | \(| because | since ", words)[0]
    return [name or number for name, number in _RECORD.findall(clause)] or [words[:120]]


def standings(claims: Mapping[str, Claims]) -> dict[str, Standing]:
    """Either record may state a supersession, but a mere proposal supersedes nothing."""
    by_name: dict[str, list[str]] = defaultdict(list)
    for file in claims:
        name = posixpath.basename(file)
        by_name[name.lower()].append(file)
        by_name[name.lower().removesuffix(".md")].append(file)
        if number := _FILE_NUMBER.match(name):
            for key in {str(int(number[1])), number[0].lower()}:
                by_name[key].append(file)

    def resolve(reference: str, origin: str) -> str:
        folder = posixpath.dirname(origin)
        for path in (inside(folder, reference), inside(reference.lstrip("/"))):
            if path is not None and path in claims:
                return path
        key = str(int(reference)) if reference.isdecimal() else posixpath.basename(reference)
        named = by_name.get(key.lower(), [])
        near = [file for file in named if posixpath.dirname(file) == folder] or named
        return near[0] if len(near) == 1 else reference

    found = {file: Standing(claim.status) for file, claim in claims.items()}
    for file, claim in claims.items():
        pairs = [(file, resolve(reference, file)) for reference in claim.superseded_by]
        if not _UNDECIDED.match(claim.status):
            pairs += [(resolve(reference, file), file) for reference in claim.supersedes]
        for old, new in pairs:
            if old != new and old in found and new not in found[old].superseded_by:
                found[old].superseded_by.append(new)
                if new in found:
                    found[new].supersedes.append(old)
    return found
