"""A tree and what has been parsed of it, and one call's reading of both."""

import posixpath
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from backline_corpus.guidance import Guidance, Guides
from backline_corpus.layout import MARKDOWN, Contents, read_layout
from backline_corpus.ledger import LedgerJob, parse_ledger
from backline_corpus.markdown import parse_page
from backline_corpus.records import read_claims, standings
from backline_corpus.spec_map import Row, governing, parse_spec_map
from backline_corpus.suites.reach import Suites, read_source
from backline_corpus.traps import Trap
from backline_corpus.tree import LAYOUT_FILE, ParsedFiles, Skipped, Tree, inside
from backline_corpus.words import ranked
from backline_service.errors import NotFound

DEFAULT_TRAPS = 8


@dataclass(frozen=True)
class Law:
    path: str
    row: Row | None
    warning: str
    guidance: list[Guidance]


class Repository:
    def __init__(self, root: Path) -> None:
        self.tree = Tree(root)
        self.pages = ParsedFiles(self.tree, lambda _, text: parse_page(text))
        self.claims = ParsedFiles(self.tree, lambda _, text: read_claims(parse_page(text)))
        self.sources = ParsedFiles(self.tree, read_source)
        self._contents: Contents | None = None

    def contents(self, skipped: list[Skipped]) -> Contents:
        layout, listing = read_layout(self.tree, skipped), self.tree.listing()
        contents = self._contents
        if contents is None or (contents.layout, contents.listing) != (layout, listing):
            contents = self._contents = Contents(layout, listing)
        skipped += contents.closed
        return contents


class RepositoryView:
    """One call's view of the repository. It notes what was left out, and what the tree lacks."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self.tree = repository.tree
        self.skipped: list[Skipped] = []
        self.notices: list[str] = []
        self.contents = repository.contents(self.skipped)
        self.guides = Guides(self.tree, self.contents, repository.pages, self.skipped)
        self._warnings: dict[str, str] = {}

    def law(self, given: str) -> Law:
        path = self.tree.argument(given)
        row = governing(self._spec_map, path)
        if row and row.spec not in self._warnings:
            self._warnings[row.spec] = self._warning_about(row.spec)
        return Law(path, row, self._warnings[row.spec] if row else "", self.guides.for_path(path))

    def traps(self, query: str = "", limit: int | None = None) -> list[Trap]:
        traps = self.guides.traps()
        if not traps:
            if files := [*self.contents.trap_files, *self.contents.notes]:
                self.notices.append(f"No traps section was found in {', '.join(files[:5])}.")
            else:
                self._lacks("CLAUDE.md or AGENTS.md", "traps")
        if not query.strip():
            return traps[:limit]
        best = ranked([trap.text for trap in traps], query)
        return [traps[at] for at in best[: limit or DEFAULT_TRAPS]]

    def suites(self) -> Suites:
        if not self.contents.suites:
            self._lacks("conformance or ratchet suite", "suites")
        return Suites(self.tree, self.contents, self._repository.sources, self.skipped)

    def jobs(self, name: str) -> list[LedgerJob]:
        """The jobs of that very name, or else those whose names hold its words."""
        words = name.casefold().split()
        exact = [job for job in self.ledger if job.name.casefold().split() == words]
        jobs = exact or [j for j in self.ledger if all(w in j.name.casefold() for w in words)]
        if self.ledger and not jobs:
            raise NotFound.among("job", name, [job.name for job in self.ledger])
        return jobs

    @cached_property
    def ledger(self) -> list[LedgerJob]:
        file, text = self._read(self.contents.ledger, "job ledger", "ledger")
        jobs = parse_ledger(file, text, self.skipped)
        if text and not jobs:
            self.notices.append(f"{file} has no rows under a header with the columns Job and Tier.")
        return jobs

    @cached_property
    def _spec_map(self) -> list[Row]:
        file, text = self._read(self.contents.spec_map, "spec map", "spec_map")
        return parse_spec_map(file, text, self.skipped)

    def _read(self, file: str | None, what: str, key: str) -> tuple[str, str]:
        if file is None:
            self._lacks(f"{what} at {' or '.join(getattr(self.contents.layout, key))}", key)
            return "", ""
        if (text := self.tree.text_or_skip(file, self.skipped)) is None:
            self.notices.append(f"The {what} could not be read: it is {self.skipped[-1].reason}.")
        return file, text or ""

    def _lacks(self, what: str, key: str) -> None:
        self.notices.append(
            f"The tree has no {what}. `{key}` in {LAYOUT_FILE} names another place."
        )

    def _warning_about(self, spec: str) -> str:
        name = re.split(r"[#§]", spec)[0].strip()
        file = inside(name)
        if file is None or not self.tree.holds(file):
            endings = (f"/{name}", f"/{name}.md")
            file = next((each for each in self.contents.documents if each.endswith(endings)), None)
        if file is None:
            return f"The spec {name} is not in the tree."
        if not file.lower().endswith(MARKDOWN):
            return ""
        # Its successor may be the only one to say so, and lies beside it.
        folder = posixpath.dirname(file)
        beside = [each for each in self.contents.documents if posixpath.dirname(each) == folder]
        read = {each: self._repository.claims.get(each, []) for each in {file, *beside}}
        standing = standings({each: claims for each, claims in read.items() if claims}).get(file)
        if standing and standing.superseded_by:
            return f"The spec is superseded by {', '.join(sorted(standing.superseded_by))}."
        return f"The spec's status is: {standing.status}" if standing and standing.retired else ""
