"""The evidence that a suite reaches a path."""

import glob
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field

from backline_corpus.globs import matches_glob
from backline_corpus.layout import SCRIPTS, Contents
from backline_corpus.suites.imports import Imports
from backline_corpus.suites.python import read_python
from backline_corpus.suites.source import PathExpression, Source
from backline_corpus.suites.typescript import read_typescript
from backline_corpus.tree import ParsedFiles, Skipped, Tree, composed


@dataclass(frozen=True)
class Evidence:
    kind: str
    line: int
    text: str
    via: tuple[str, ...] = ()


@dataclass
class _Reach:
    lines: list[str]
    # For each imported file, the suite's line that leads to it and the files on the way.
    imported: dict[str, tuple[int, tuple[str, ...]]] = field(default_factory=dict)
    prefixes: list[tuple[str, int]] = field(default_factory=list)
    globs: list[tuple[str, int]] = field(default_factory=list)


def read_source(file: str, text: str) -> Source:
    return read_python(file, text) if file.endswith(".py") else read_typescript(file, text)


class Suites:
    """One call's view of the tree's suites."""

    def __init__(
        self, tree: Tree, contents: Contents, sources: ParsedFiles[Source], skipped: list[Skipped]
    ) -> None:
        self._tree = tree
        self._sources = sources
        self._skipped = skipped
        self._imports = Imports(tree, contents, skipped)
        self._imported_by: dict[str, list[tuple[str, int]]] = {}
        self._reaches = {
            suite: self._reach(suite, source)
            for suite in contents.suites
            if (source := sources.get(suite, skipped))
        }

    def __len__(self) -> int:
        return len(self._reaches)

    def reaching(self, path: str) -> list[tuple[str, list[Evidence]]]:
        """Suites with direct evidence come first."""
        found = [(suite, list(_evidence(reach, path))) for suite, reach in self._reaches.items()]
        found = [(suite, evidence) for suite, evidence in found if evidence]
        return sorted(found, key=lambda pair: min(len(each.via) for each in pair[1]))

    def _reach(self, suite: str, source: Source) -> _Reach:
        reach = _Reach(source.lines)
        waiting: list[tuple[str, int, tuple[str, ...]]]
        waiting = [(file, line, ()) for file, line in self._imports_of(suite)]
        for file, line, via in waiting:
            if composed(file) not in reach.imported:
                reach.imported[composed(file)] = line, via
                waiting += [(each, line, (*via, file)) for each, _ in self._imports_of(file)]

        package = self._imports.package_of(suite)

        def paths(place: PathExpression) -> set[str]:
            if place.module:
                files = self._imports.resolve(place.module, suite)[-1:]
                return {
                    path
                    for file in files
                    for path in PathExpression(file).joined(place).from_root("")
                }
            found = place.from_root(package)
            if not place.anchored and place.path.startswith(("./", "../")):
                found |= place.from_root(posixpath.dirname(suite))
            return found

        named = [(path, place, line) for place, line in source.places for path in paths(place)]
        walked, walk_lines = set(), {walk.line for walk in source.walks if walk.folder}
        for walk in source.walks:
            if walk.folder:
                folders = paths(walk.folder)
                # `.` is the package, where the runner starts, or the root.
                folders = folders - {""} or folders if walk.folder.path == "." else folders
            elif any(each.folder for each in source.walks):
                continue
            else:
                folders = {path for path, _, _ in named if path and self._tree.holds(path + "/")}
            walked |= folders
            for folder in folders:
                pattern = (
                    posixpath.join(glob.escape(folder), walk.pattern) if walk.pattern else folder
                )
                reach.globs.append((posixpath.normpath(pattern), walk.line))
        for path, place, line in named:
            # A lone word is too often just a word, unless it is a file's name.
            is_path = place.anchored or "/" in place.path or "." in place.path
            if path and is_path and path not in walked and line not in walk_lines:
                reach.prefixes.append((path, line))
        return reach

    def _imports_of(self, file: str) -> list[tuple[str, int]]:
        if file not in self._imported_by:
            is_code = file.endswith((".py", *SCRIPTS))
            source = self._sources.get(file, self._skipped) if is_code else None
            self._imported_by[file] = [
                (found, mention.line)
                for mention in (source.imports if source else ())
                for found in self._imports.resolve(mention.target, file)
            ]
        return self._imported_by[file]


def _evidence(reach: _Reach, path: str) -> Iterator[Evidence]:
    """At most one piece of each kind. A folder is reached if anything in it is."""

    def quote(kind: str, line: int, via: tuple[str, ...] = ()) -> Evidence:
        return Evidence(kind, line, reach.lines[line - 1].strip()[:200], via)

    def within(target: str) -> bool:
        return target.startswith(path) if path.endswith("/") or not path else target == path

    if imported := next((each for file, each in reach.imported.items() if within(file)), None):
        yield quote("import", *imported)
    for prefix, line in reach.prefixes:
        if path.startswith(prefix + "/") or within(prefix) or matches_glob(prefix, path):
            yield quote("prefix", line)
            break
    for pattern, line in reach.globs:
        enters = path.endswith("/") and matches_glob(posixpath.dirname(pattern), path[:-1])
        if matches_glob(pattern, path) or within(pattern) or enters:
            yield quote("walk", line)
            break
