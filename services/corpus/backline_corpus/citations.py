"""Whether a test that the ledger cites is still there."""

import ast
import posixpath
import re
from dataclasses import dataclass

from backline_corpus.layout import SCRIPTS, Contents
from backline_corpus.ledger import Citation
from backline_corpus.suites.python import parse_python
from backline_corpus.suites.typescript import test_titles
from backline_corpus.tree import Tree, Unreadable, inside

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class CitationCheck:
    file: str
    test: str
    line: int = 0
    # Empty if the test exists.
    problem: str = ""
    checked: bool = True


def look_up(citation: Citation, ledger: str, tree: Tree, contents: Contents) -> CitationCheck:
    file, test = citation.file, citation.test
    places = [inside(file), inside(posixpath.dirname(ledger), file)]
    if places == [None, None]:
        return CitationCheck(file, test, problem=f"{file} is outside the tree.")
    matches = [place for place in places if place in contents.files][:1] or [
        each for each in contents.listing.files if each.endswith("/" + file)
    ]
    findings = [_look_in(match, test, tree) for match in matches if match]
    gone = CitationCheck(file, test, problem=f"{file} no longer exists.")
    return min(findings, key=lambda finding: bool(finding.problem), default=gone)


def _look_in(file: str, test: str, tree: Tree) -> CitationCheck:
    try:
        line = _line_of(test, file, tree.text(file))
    except Unreadable as reason:
        problem = f"{file} was not checked: it is {reason}."
        return CitationCheck(file, test, problem=problem, checked=False)
    return CitationCheck(
        file, test, line, "" if line else f"{file} no longer has the test {test!r}."
    )


def _line_of(test: str, file: str, text: str) -> int:
    if not test:
        return 1
    if file.endswith(".py"):
        return _python_line(parse_python(text), re.split(r"::|\.", test.partition("[")[0]))
    if file.endswith(SCRIPTS):
        titles = test_titles(text)
        nested = [titles.get(part, 0) for part in re.split(" [>›] ", test)]
        return titles.get(test) or (nested[-1] if all(nested) else 0)
    found = re.search(rf"(?<!\w){re.escape(test)}(?!\w)", text)
    return text.count("\n", 0, found.start()) + 1 if found else 0


def _python_line(scope: ast.AST, names: list[str]) -> int:
    for node in ast.walk(scope):
        if isinstance(node, _DEFINITIONS) and node.name == names[0]:
            return _python_line(node, names[1:]) if names[1:] else node.lineno
    return 0
