"""Where a tree keeps each kind of file: the usual places, or those that it names itself."""

import glob
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from backline_corpus.globs import covers
from backline_corpus.tree import LAYOUT_FILE, Listing, Skipped, Tree, Unreadable, composed, inside
from backline_service.errors import Conflict, nearest_names, quoted

VERSION = 1
MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")
SCRIPTS = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
NOTE_NAMES = ("claude.md", "claude.local.md", "agents.md")

_ARCHIVE = re.compile(
    r"(^|/)[_.]?archive[sd]?/|(^|/)(([a-z]+[-_]){0,3}0+[-_]|\d+[-_])?(adr[-_])?template\.\w+$"
)
_TEST_FILE = re.compile(r"(^|/)test_[^/]*\.py$|_test\.py$|\.(test|spec)\.\w+$")


@dataclass(frozen=True)
class Layout:
    """Each list holds globs. Its names are the keys of the layout file."""

    # What a knowledge server calls this tree.
    source: str = ""
    spec_map: tuple[str, ...] = (".claude/spec-map.txt",)
    ledger: tuple[str, ...] = ("docs/design/job-proofs.md",)
    traps: tuple[str, ...] = ()
    documents: tuple[str, ...] = (
        "**/{doc,docs,documentation,adr,adrs,decisions,*decision-records}",
        "{architecture,design,notes,rfcs,specs}",
        "{architecture,contributing,decisions,design,readme}.md",
    )
    rules: tuple[str, ...] = (
        "**/{.claude,.cursor}/rules",
        ".github/{instructions,copilot-instructions.md}",
        ".cursorrules",
    )
    skills: tuple[str, ...] = ("**/skills/**/SKILL.md",)
    suites: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


def read_layout(tree: Tree, skipped: list[Skipped]) -> Layout:
    """A layout file that cannot be used is an error: the usual places could give the wrong law."""
    layout = Layout(source=tree.root.name)
    if tree.holds(LAYOUT_FILE) or tree.real(LAYOUT_FILE) is None:
        try:
            layout = _with_keys(layout, tomllib.loads(tree.text(LAYOUT_FILE)))
        except (Unreadable, ValueError, RecursionError) as error:
            raise Conflict(f"{LAYOUT_FILE} cannot be used: {error}. Correct it.") from None
    if tree.holds(".adr-dir") and (text := tree.text_or_skip(".adr-dir", skipped)):
        if (folder := inside(text.strip().replace("\\", "/"))) is None:
            skipped.append(Skipped(".adr-dir", "the name of a folder outside the tree", 1))
        else:
            layout = replace(layout, documents=(*layout.documents, glob.escape(folder) or "*.md"))
    return layout


def _with_keys(layout: Layout, given: dict[str, object]) -> Layout:
    if given.pop("version", VERSION) != VERSION:
        raise ValueError(f"this release reads version {VERSION} only")
    known = [member.name for member in fields(Layout)]
    if unknown := sorted(set(given) - set(known)):
        nearest = nearest_names(unknown[0], known)[0]
        raise ValueError(f"there is no key {quoted(unknown[0])}; the nearest is {nearest}")
    source = given.pop("source", layout.source)
    if not isinstance(source, str):
        raise ValueError("source must be text")
    lists = {}
    for key, value in given.items():
        patterns: list[Any] = value if isinstance(value, list) else [value]
        if not all(isinstance(each, str) and inside(each.strip()) is not None for each in patterns):
            raise ValueError(f"{key} must be a glob from the tree's root, or a list of them")
        lists[key] = tuple(inside(each.strip()) or "**" for each in patterns)
    return replace(layout, source=source, **lists)


def is_note(file: str) -> bool:
    return file.rpartition("/")[2].lower() in NOTE_NAMES


class Contents:
    """A listing's files by kind. It is kept for as long as the listing and the layout hold."""

    def __init__(self, layout: Layout, listing: Listing) -> None:
        self.layout = layout
        self.listing = listing

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset(self.listing.files)

    @cached_property
    def spec_map(self) -> str | None:
        return self._first(self.layout.spec_map)

    @cached_property
    def ledger(self) -> str | None:
        return self._first(self.layout.ledger)

    @cached_property
    def notes(self) -> list[str]:
        return [file for file in self._markdown if is_note(file)]

    @cached_property
    def trap_files(self) -> list[str]:
        return _covered(self.layout.traps, self._markdown)

    @cached_property
    def rules(self) -> list[str]:
        return _covered(self.layout.rules, self._markdown)

    @cached_property
    def skills(self) -> list[str]:
        return _covered(self.layout.skills, self._markdown)

    @cached_property
    def documents(self) -> list[str]:
        records = _covered(self.layout.documents, self._markdown)
        return sorted({*records, *self.notes, *self.trap_files, *self.rules, *self.skills})

    @cached_property
    def in_other_markup(self) -> list[str]:
        others = [file for file in self.listing.files if file.endswith((".rst", ".adoc"))]
        return _covered(self.layout.documents, self._included(others))

    @cached_property
    def suites(self) -> list[str]:
        code = [file for file in self.listing.files if file.endswith((".py", *SCRIPTS))]
        if self.layout.suites:
            return self._included(_covered(self.layout.suites, code))
        named = [file for file in code if re.search("conformance|ratchet", file.lower())]
        return self._included(filter(_TEST_FILE.search, named))

    @cached_property
    def closed(self) -> list[Skipped]:
        """The folders that were not entered, where they could have held something of ours."""
        layout = self.layout
        wanted = (*layout.documents, *layout.rules, *layout.skills, ".claude/SKILL.md")
        return [each for each in self.listing.closed if _covered(wanted, [each.file + "SKILL.md"])]

    @cached_property
    def _markdown(self) -> list[str]:
        endings = (*MARKDOWN, ".cursorrules")
        return self._included(file for file in self.listing.files if file.lower().endswith(endings))

    def _included(self, files: Iterable[str]) -> list[str]:
        current = [file for file in files if not _ARCHIVE.search(file.lower())]
        excluded = set(_covered(self.layout.exclude, current))
        return [file for file in current if file not in excluded]

    def _first(self, patterns: tuple[str, ...]) -> str | None:
        text = [file for file in self.listing.files if file.lower().endswith((".txt", *MARKDOWN))]
        for pattern in patterns:
            if found := [pattern] if pattern in self.files else _covered((pattern,), text):
                return found[0]
        return None


def _covered(patterns: tuple[str, ...], files: Iterable[str]) -> list[str]:
    folded = [pattern.lower() for pattern in patterns]
    return [file for file in files if any(covers(each, composed(file).lower()) for each in folded)]
