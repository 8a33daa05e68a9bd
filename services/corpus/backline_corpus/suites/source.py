"""What a source file mentions, in terms that are the same for each language."""

import posixpath
from dataclasses import dataclass, field

from backline_corpus.tree import inside

MAX_PATH = 1000


@dataclass(frozen=True)
class Mention:
    target: str
    line: int


@dataclass(frozen=True)
class PathExpression:
    """The value of an expression that makes a path."""

    path: str
    # False for a bare string, which may start at the root or at its package.
    anchored: bool = False
    # The Python module at whose file the path starts, if it does.
    module: str = ""

    def joined(self, *others: "PathExpression") -> "PathExpression":
        path = posixpath.join(self.path, *(each.path.lstrip("/") for each in others))
        return PathExpression(posixpath.normpath(path)[:MAX_PATH], self.anchored, self.module)

    @property
    def parent(self) -> "PathExpression":
        return self.joined(PathExpression(".."))

    def from_root(self, package: str) -> set[str]:
        if len(self.path) > MAX_PATH or not self.path.isprintable():
            return set()
        starts = [""] if self.anchored else ["", package]
        return {path for start in starts if (path := inside(start, self.path)) is not None}


# What a name that the file does not define stands for, at the start of a path.
SOME_ROOT = PathExpression(".")


@dataclass(frozen=True)
class Walk:
    line: int
    # None if the folder is only known when the suite runs.
    folder: PathExpression | None
    pattern: str = "**"


@dataclass
class Source:
    lines: list[str]
    imports: list[Mention] = field(default_factory=list)
    places: list[tuple[PathExpression, int]] = field(default_factory=list)
    walks: list[Walk] = field(default_factory=list)
