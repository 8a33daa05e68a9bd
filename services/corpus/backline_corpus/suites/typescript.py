"""The imports, paths, walks and test titles of a TypeScript or JavaScript file, from its tokens."""

import re
from dataclasses import dataclass

from backline_corpus.suites.source import SOME_ROOT, Mention, PathExpression, Source, Walk

MAX_NESTING = 12

# Each form may go unclosed, so that no match fails after a long scan.
_TOKEN = re.compile(
    r"""(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z))
    |(?P<text>"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?|`(?:\\.|[^`\\])*+`?)
    |(?P<regex>(?:(?<=[(,=:!\[])|(?<=[,=:&|>n][ ]))/(?:\\.|\[[^\]\n]*+\]?|[^/\\\n])*+/?)
    |(?P<name>[\w$]+(?:\.[\w$]+)*)
    |(?P<mark>\S)""",
    re.VERBOSE,
)
_FOLDER_READERS = {"readdirSync", "readdir", "opendirSync", "opendir"}
_GLOBBERS = {"glob", "globSync", "globby", "globbySync", "fg", "fastGlob"}
_WALKER = re.compile(r"walk|(list|collect|find)\w*Files", re.IGNORECASE)
_ROOT_NAME = re.compile("root|repo", re.IGNORECASE)
_IMPORTER = re.compile(r"from|import|require|vi\.importActual|jest\.requireActual")
_TEST_CALL = re.compile(r"(it|test|describe|suite)(\.|$)")


@dataclass(frozen=True)
class _Token:
    kind: str
    value: str
    line: int

    def is_mark(self, marks: str) -> bool:
        return self.kind == "mark" and self.value in marks


def _tokens(text: str) -> list[_Token]:
    tokens, line, position = [], 1, 0
    for found in _TOKEN.finditer(text):
        line += text.count("\n", position, found.start())
        position, kind, value = found.start(), str(found.lastgroup), found[0]
        if kind == "text":
            value = re.sub(r"\\(.)", r"\1", value[1:-1])
        if kind != "comment":
            tokens.append(_Token(kind, value, line))
    # Padded, so that looking a little way ahead or behind needs no check.
    return tokens + [_Token("end", "", line)] * (MAX_NESTING + 8)


def test_titles(text: str) -> dict[str, int]:
    """Each title's line. `it.each(…)("title")` counts, and `it.todo("title")` does not."""
    tokens = _tokens(text)
    titles = {}
    for at, token in enumerate(tokens):
        if token.kind == "text" and tokens[at - 1].is_mark("("):
            callee = tokens[at - 2]
            if callee.is_mark(")") or (
                _TEST_CALL.match(callee.value) and "todo" not in callee.value
            ):
                titles[token.value] = token.line
    return titles


def read_typescript(file: str, text: str) -> Source:
    return _Reader(file, text).read()


class _Reader:
    def __init__(self, file: str, text: str) -> None:
        self._tokens = _tokens(text)
        self._source = Source(text.split("\n"))
        itself = PathExpression(file, anchored=True)
        self._folder = itself.parent
        self._names = dict.fromkeys(
            ("__filename", "import.meta.url", "import.meta.filename"), itself
        )
        self._names |= dict.fromkeys(("__dirname", "import.meta.dirname"), self._folder)

    def read(self) -> Source:
        tokens, at = self._tokens, 0
        while tokens[at].kind != "end":
            token, before = tokens[at], tokens[at - 1]
            introducer = tokens[at - 2] if before.is_mark("(") else before
            if token.kind == "text" and _IMPORTER.fullmatch(introducer.value):
                self._source.imports.append(Mention(token.value, token.line))
                at += 1
                continue
            if token.kind == "name" and tokens[at + 1].is_mark("(") and before.value != "function":
                self._note_walk(at)
            place, end = self._place(at)
            if place and before.is_mark("=") and tokens[at - 2].kind == "name":
                annotated = tokens[at - 3].is_mark(":")
                self._names[tokens[at - 4 if annotated else at - 2].value] = place
            if place and any(each.kind == "text" for each in tokens[at:end]):
                self._source.places.append((place, token.line))
            at = end if place else at + 1
        return self._source

    def _note_walk(self, at: int) -> None:
        callee, line = self._tokens[at].value, self._tokens[at].line
        name = callee.removesuffix(".sync").rpartition(".")[2]
        if name not in _GLOBBERS | _FOLDER_READERS and not _WALKER.match(name):
            return
        place, end = self._place(at + 2 + self._tokens[at + 2].is_mark("["))
        options = [token.value for token in self._tokens[end : end + 12]]
        if name not in _GLOBBERS:
            # A suite that reads a folder usually goes on into its subfolders.
            self._source.walks.append(Walk(line, place))
        elif place and callee == "import.meta.glob":
            self._source.walks.append(Walk(line, self._folder, place.path))
        elif place and "cwd" in options:
            folder, _ = self._place(end + options.index("cwd") + 2)
            self._source.walks.append(Walk(line, folder, place.path))
        else:
            self._source.walks.append(Walk(line, place, ""))

    def _place(self, at: int, depth: int = 0) -> tuple[PathExpression | None, int]:
        """The path that the expression at a token makes, and the token after it."""
        token = self._tokens[at]
        if token.kind == "text":
            return self._template(token.value), at + 1
        if token.kind != "name" or depth > MAX_NESTING:
            return None, at
        if token.value == "new":
            return self._place(at + 1, depth + 1)
        if not self._tokens[at + 1].is_mark("("):
            return self._named(token.value), at + 1
        name = token.value.rpartition(".")[2]
        if name == "cwd" or (_ROOT_NAME.search(name) and self._tokens[at + 2].is_mark(")")):
            return SOME_ROOT, at + 3
        if name not in ("join", "resolve", "dirname", "fileURLToPath", "URL"):
            return None, at
        parts, at = [], at + 1
        while self._tokens[at].is_mark("(,") and not self._tokens[at + 1].is_mark(")"):
            part, at = self._place(at + 1, depth + 1)
            if part is None:
                return None, at
            parts.append(part)
        if not parts:
            return None, at
        if name == "URL":
            return (parts[1].parent.joined(parts[0]) if parts[1:] else None), at + 1
        return (parts[0].parent if name == "dirname" else parts[0].joined(*parts[1:])), at + 1

    def _named(self, name: str) -> PathExpression | None:
        return self._names.get(name) or (SOME_ROOT if _ROOT_NAME.search(name) else None)

    def _template(self, text: str) -> PathExpression | None:
        if found := re.fullmatch(r"\$\{([\w$.]+)\}(/.*)", text):
            return (start := self._named(found[1])) and start.joined(PathExpression(found[2]))
        return PathExpression(text)
