"""The file of the tree that an import names."""

import json
import posixpath
import re
from collections import defaultdict
from functools import cached_property

from backline_corpus.layout import SCRIPTS, Contents
from backline_corpus.tree import Skipped, Tree, inside

_PACKAGE_FILES = ("package.json", "pyproject.toml")
_BUILT = re.compile(r"^(dist|build|lib)/")


class Imports:
    def __init__(self, tree: Tree, contents: Contents, skipped: list[Skipped]) -> None:
        self._tree = tree
        self._files = contents.files
        self._skipped = skipped

    def package_of(self, file: str) -> str:
        """The nearest folder with a package file, where a test runner starts."""
        while file := posixpath.dirname(file):
            if any(f"{file}/{name}" in self._files for name in _PACKAGE_FILES):
                break
        return file

    def resolve(self, name: str, importer: str) -> list[str]:
        if importer.endswith(".py"):
            return self._python(name, importer)
        found = (file for stem in self._stems(name, importer) for file in _spellings(stem))
        return next(([file] for file in found if file in self._files), [])

    def _python(self, name: str, importer: str) -> list[str]:
        """`a.b.c` runs each package on the way, and `c` may be a module or a name in `b`."""
        names = name.lstrip(".").split(".")
        if dots := len(name) - len(name.lstrip(".")):
            start = inside(importer, *[".."] * dots)
            starts = [] if start is None else [start]
            names = ["", *names]
        else:
            # Of several modules of one name, the nearest.
            starts = self._import_roots.get(names[0], [])
            starts = sorted(starts, key=lambda each: (not importer.startswith(each), -len(each)))
        for start in starts:
            stems = [posixpath.join(start, *names[: end + 1]) for end in range(len(names))]
            files = [stem.rstrip("/") + end for stem in stems for end in (".py", "/__init__.py")]
            if found := [file for file in files if file in self._files]:
                return found
        return []

    @cached_property
    def _import_roots(self) -> dict[str, list[str]]:
        """For each top-level name, the folders that hold it and are not inside a package."""
        roots: dict[str, set[str]] = defaultdict(set)
        for file in self._files:
            if file.endswith(".py"):
                folder = ""
                for name in file.removesuffix(".py").split("/"):
                    roots[name].add(folder)
                    folder += name + "/"
                    if folder + "__init__.py" in self._files:
                        break
        return {name: sorted(folders) for name, folders in roots.items()}

    def _stems(self, name: str, importer: str) -> list[str]:
        if name.startswith("."):
            return list(filter(None, [inside(posixpath.dirname(importer), name)]))
        exported = []
        if name.startswith(("@/", "~/")):
            package, rest = self.package_of(importer), name[2:]
        else:
            parts = name.split("/")
            length = 2 if name.startswith("@") else 1
            rest = "/".join(parts[length:]).removeprefix("dist/") or "index"
            if (owner := self._packages.get("/".join(parts[:length]))) is None:
                return []
            package, exports = owner
            named = _targets(exports.get("/".join([".", *parts[length:]])))
            # An export names the source, or what is built from it.
            sources = [_BUILT.sub("src/", each.removeprefix("./")) for each in named]
            exported = [stem for each in sources if (stem := inside(package, each))]
        return [*exported, posixpath.join(package, "src", rest), posixpath.join(package, rest)]

    @cached_property
    def _packages(self) -> dict[str, tuple[str, dict[str, object]]]:
        """Each workspace package's folder and `exports`."""
        folders = {}
        for file in sorted(self._files):
            if posixpath.basename(file) != "package.json":
                continue
            try:
                manifest = json.loads(self._tree.text_or_skip(file, self._skipped) or "{}")
            except (ValueError, RecursionError):
                self._skipped.append(Skipped(file, "not valid JSON"))
                continue
            if isinstance(manifest, dict) and isinstance(manifest.get("name"), str):
                exports = manifest.get("exports")
                by_path = exports if isinstance(exports, dict) else {".": exports}
                folders[manifest["name"]] = posixpath.dirname(file), by_path
        return folders


def _targets(export: object) -> list[str]:
    """An export's files, under whichever conditions."""
    found = [export]
    for each in found:
        found += each.values() if isinstance(each, dict) else ()
    return [each for each in found if isinstance(each, str)]


def _spellings(stem: str) -> list[str]:
    """TypeScript imports `a.ts` as `a`, or as `a.js`."""
    bare, extension = posixpath.splitext(stem)
    starts = [bare] if extension in SCRIPTS else [stem, f"{stem}/index"]
    return [stem, *(start + ending for start in starts for ending in SCRIPTS)]
