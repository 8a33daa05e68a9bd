"""The agent notes, rule files and skills that apply to a path."""

import posixpath
import re
from dataclasses import dataclass
from functools import cached_property

from backline_corpus.globs import covers
from backline_corpus.layout import Contents
from backline_corpus.markdown import Page, plain
from backline_corpus.traps import Trap, read_traps
from backline_corpus.tree import ParsedFiles, Skipped, Tree, composed, inside
from backline_corpus.words import ranked

RECALLED_SKILLS = 3
RECALLED_TRAPS = 5

_IMPORT = re.compile(r"`[^`]*`|(?<!\S)@(\S+\.md)\b", re.IGNORECASE)
_SETTINGS_FOLDER = re.compile(r"(?:^|(?<=/))\.(?:claude|cursor|github|agents)/.*")
_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,])+")
# These say nothing about a file's subject.
_EVERY_PATH = re.compile(r"\.\w{1,4}$|\b(?:src|lib|packages|services|apps?|index|main|__init__)\b")


@dataclass(frozen=True)
class Guidance:
    kind: str
    file: str
    line: int
    summary: str
    because: str


@dataclass(frozen=True)
class _Note:
    file: str
    page: Page
    # The folder to which it applies: empty, or ending in a slash.
    folder: str
    because: str


class Guides:
    """One call's view of the files that guide an edit."""

    def __init__(
        self, tree: Tree, contents: Contents, pages: ParsedFiles[Page], skipped: list[Skipped]
    ) -> None:
        self._tree = tree
        self._contents = contents
        self._pages = pages
        self._skipped = skipped

    def for_path(self, path: str) -> list[Guidance]:
        near = [note for note in self._notes if path.startswith(note.folder)]
        near.sort(key=lambda note: -len(note.folder))
        found = [_guidance("notes", note.file, note.page, note.because) for note in near]
        for kind, files in (("rule", self._rules), ("skill", self._skills)):
            for file, page in files:
                if because := _why_it_applies(kind, file, page, path):
                    found.append(_guidance(kind, file, page, because))
        return found

    def skills_recalled_by(self, path: str) -> list[Guidance]:
        free = [
            (file, page)
            for file, page in self._skills
            if not _globs(page) and path.startswith(_folder_of(file))
        ]
        texts = [f"{page.value('name')} {page.value('description')}" for _, page in free]
        best = ranked(texts, _subject(path))[:RECALLED_SKILLS]
        return [_guidance("skill", *free[at], "shares words with the path") for at in best]

    def traps_recalled_by(self, path: str) -> list[Trap]:
        traps = self.traps(path)
        best = ranked([trap.text for trap in traps], _subject(path))[:RECALLED_TRAPS]
        return [traps[at] for at in best]

    def traps(self, path: str | None = None) -> list[Trap]:
        """All of them, or those in the notes that apply to a path."""
        near = [traps for folder, traps in self._traps if path is None or path.startswith(folder)]
        return list(dict.fromkeys(trap for traps in near for trap in traps))

    @cached_property
    def _traps(self) -> list[tuple[str, list[Trap]]]:
        sources = [("", file, page) for file, page in self._read(self._contents.trap_files)]
        sources += [(note.folder, note.file, note.page) for note in self._notes]
        return [(folder, read_traps(file, page)) for folder, file, page in sources]

    @cached_property
    def _rules(self) -> list[tuple[str, Page]]:
        return self._read(self._contents.rules)

    @cached_property
    def _skills(self) -> list[tuple[str, Page]]:
        return self._read(self._contents.skills)

    def _read(self, files: list[str]) -> list[tuple[str, Page]]:
        return [(file, page) for file in files if (page := self._pages.get(file, self._skipped))]

    @cached_property
    def _notes(self) -> list[_Note]:
        waiting = [(file, _folder_of_note(file), "") for file in self._contents.notes]
        # CLAUDE.md is often a link to AGENTS.md, or imports it: each file counts once.
        waiting.sort(key=lambda entry: (entry[1], self._tree.real(entry[0]) != entry[0]))
        notes, seen = [], set()
        for file, folder, importer in waiting:
            identity = (self._tree.real(file) or file, folder)
            if identity in seen or not (page := self._pages.get(file, self._skipped)):
                continue
            seen.add(identity)
            because = f"imported by {importer}" if importer else f"covers {folder or 'the tree'}"
            notes.append(_Note(file, page, folder, because))
            waiting += [(each, folder, file) for each in self._imports(file, page)]
        return notes

    def _imports(self, file: str, page: Page) -> list[str]:
        found = []
        for block in page.blocks:
            for name in filter(None, _IMPORT.findall(block.text) if block.kind != "code" else ()):
                target = None if name.startswith("~") else inside(posixpath.dirname(file), name)
                if target is None:
                    reason = f"an import from outside the tree: {name}"
                    self._skipped.append(Skipped(file, reason, block.line))
                else:
                    found.append(target)
        return found


def _folder_of_note(file: str) -> str:
    """`a/CLAUDE.md` and `a/.claude/CLAUDE.md` both speak for `a/`."""
    return composed(file[: file.rfind("/") + 1]).removesuffix(".claude/")


def _folder_of(file: str) -> str:
    """A rule or a skill under `a/.claude/` speaks for `a/`, and any other for the whole tree."""
    found = _SETTINGS_FOLDER.search(file)
    return composed(file[: found.start()]) if found else ""


def _subject(path: str) -> str:
    return _EVERY_PATH.sub(" ", path)


def _globs(page: Page) -> list[str]:
    values = [*page.values("paths"), *page.values("globs"), *page.values("applyto")]
    globs = [glob.strip(" \"'") for value in values for glob in _GLOB.findall(value)]
    return list(filter(None, globs))


def _why_it_applies(kind: str, file: str, page: Page, path: str) -> str | None:
    folder = _folder_of(file)
    if not path.startswith(folder):
        return None
    globs = _globs(page)
    # Without globs, a skill, a Cursor rule and a Copilot instruction wait to be asked for.
    on_request = kind == "skill" or file.endswith((".mdc", ".instructions.md"))
    if page.value("alwaysapply").lower() == "true" or not (globs or on_request):
        return "always applies"
    for glob in globs:
        if covers(glob if "/" in glob else f"**/{glob}", path.removeprefix(folder)):
            return f"matches {glob}"
    return None


def _guidance(kind: str, file: str, page: Page, because: str) -> Guidance:
    opening = plain(page.blocks[0].text) if page.blocks else ""
    summary = page.value("description") or page.title or opening
    return Guidance(kind, file, page.blocks[0].line if page.blocks else 1, summary[:300], because)
