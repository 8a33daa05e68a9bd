"""The imports, paths and walks of a Python file. Nothing is run."""

import ast
import re
import sys
import warnings

from backline_corpus.suites.source import SOME_ROOT, Mention, PathExpression, Source, Walk
from backline_corpus.tree import Unreadable

_SAME_PATH = {"resolve", "absolute", "abspath", "realpath", "normpath", "str", "fspath"}
_JOINS = {"Path", "PurePath", "join", "joinpath"}
_ROOT_NAME = re.compile("root|repo", re.IGNORECASE)
_ROOT_FIXTURE = re.compile("(repo|repository|project)_(root|dir|path)")
_IMPORTERS = {"import_module", "__import__", "importorskip"}
# `type X[T] =` and `def f[T]`, which a tree may use although this interpreter is older than 3.12.
_TYPE_SYNTAX = re.compile(
    r"^([ \t]*+(?:(?:async )?def |class )|[ \t]*+(?=type ))(?:type )?(\w++)"
    r"(?:\[(?:[^][\n]|\[[^][\n]*+\])*+\])?(?=[(:]| =)",
    re.MULTILINE,
)


def parse_python(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(_TYPE_SYNTAX.sub(r"\1\2", text))
    except SyntaxError as error:
        version = "{}.{}".format(*sys.version_info)
        raise Unreadable(f"not valid Python {version} at line {error.lineno}") from None
    except (RecursionError, MemoryError):
        raise Unreadable("nested too deeply") from None


def read_python(file: str, text: str) -> Source:
    reader = _Reader(file, Source(text.split("\n")))
    try:
        reader.visit(parse_python(text))
    except RecursionError:
        raise Unreadable("nested too deeply") from None
    return reader.source


class _Reader(ast.NodeVisitor):
    def __init__(self, file: str, source: Source) -> None:
        self.source = source
        self._names = {"__file__": PathExpression(file, anchored=True)}
        # What each imported name stands for, as a dotted name.
        self._modules: dict[str, str] = {}

    def visit(self, node: ast.AST) -> None:
        match node:
            case ast.Import(names=names):
                self.source.imports += [Mention(each.name, node.lineno) for each in names]
                self._modules |= {each.asname or each.name: each.name for each in names}
            case ast.ImportFrom(module=module, names=names, level=level):
                base = "." * level + (f"{module}." if module else "")
                self.source.imports += [Mention(base + each.name, node.lineno) for each in names]
                self._modules |= {each.asname or each.name: base + each.name for each in names}
                roots = [each.asname or each.name for each in names if each.name.isupper()]
                self._names |= dict.fromkeys(filter(_ROOT_NAME.search, roots), SOME_ROOT)
            case ast.arg(arg=name) if _ROOT_FIXTURE.fullmatch(name):
                self._names[name] = SOME_ROOT
            case ast.Call(args=[ast.Constant(value=str(module)), *_]) if (
                _callee(node)[0] in _IMPORTERS
            ):
                self.source.imports.append(Mention(module, node.lineno))
            case ast.Expr(value=ast.Constant()):
                pass  # A docstring.
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
            ):
                self.visit(value)
                if place := self._place(value):
                    self._names[name] = place
                else:
                    self._names.pop(name, None)
            case ast.Call() if walk := self._walk(node):
                self.source.walks.append(walk)
                if walk.folder is None:
                    self.visit(node.func)
            case ast.expr() if place := self._place(node):
                if any(_is_text(each) for each in ast.walk(node)):
                    self.source.places.append((place, node.lineno))
            case ast.BinOp(left=left, op=ast.Div(), right=ast.Constant()):
                self.visit(left)  # `tmp_path / "src/x"` names nothing in the tree.
            case _:
                self.generic_visit(node)

    def _walk(self, call: ast.Call) -> Walk | None:
        name, owner = _callee(call)
        first = self._place(call.args[0]) if call.args else None
        module = owner.id if isinstance(owner, ast.Name) else ""
        if owner is None or module in ("os", "glob"):
            if name in ("glob", "iglob"):
                return Walk(call.lineno, first, "")
            pattern = {"walk": "**", "listdir": "*", "scandir": "*"}.get(name)
            return Walk(call.lineno, first, pattern) if pattern else None
        given = first.path if first else "*"
        patterns = {"glob": given, "rglob": f"**/{given}", "iterdir": "*", "walk": "**"}
        if name not in patterns or module == "ast":
            return None
        return Walk(call.lineno, self._place(owner), patterns[name])

    def _place(self, node: ast.expr | None) -> PathExpression | None:
        match node:
            case ast.Constant(value=str(text)):
                return PathExpression(text)
            case ast.Name(id=name):
                return self._names.get(name)
            case ast.JoinedStr(
                values=[ast.FormattedValue(value=start), ast.Constant(value=str(rest)) as tail]
            ) if rest.startswith("/"):
                return self._joined([start, tail])
            case ast.Attribute(value=value, attr="__file__"):
                module = self._modules.get(ast.unparse(value))
                return PathExpression(".", anchored=True, module=module) if module else None
            case ast.BinOp(left=left, op=ast.Div(), right=right):
                return self._joined([left, right])
            case ast.Attribute(value=value, attr="parent"):
                return (place := self._place(value)) and place.parent
            case ast.Subscript(
                value=ast.Attribute(value=value, attr="parents"), slice=ast.Constant(value=int(up))
            ):
                return (place := self._place(value)) and place.joined(
                    PathExpression("../" * (min(up, 99) + 1))
                )
            case ast.Call(args=arguments):
                name, owner = _callee(node)
                parts = [owner, *arguments] if owner and name == "joinpath" else arguments
                if name in ("cwd", "getcwd"):
                    return SOME_ROOT
                if name in _SAME_PATH:
                    return self._place(arguments[0] if arguments else owner)
                if name == "dirname":
                    return (place := self._joined(parts)) and place.parent
                if name in _JOINS and not _is_text(owner):
                    return self._joined(parts)
        return None

    def _joined(self, parts: list[ast.expr]) -> PathExpression | None:
        places = [place for part in parts if (place := self._place(part))]
        return places[0].joined(*places[1:]) if parts and len(places) == len(parts) else None


def _is_text(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _callee(call: ast.Call) -> tuple[str, ast.expr | None]:
    if isinstance(call.func, ast.Attribute):
        return call.func.attr, call.func.value
    return (call.func.id if isinstance(call.func, ast.Name) else ""), None
