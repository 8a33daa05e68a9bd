"""The public Python names: modules, what they define, class members and parameters.

The record maps each module to its names, and each name to its parameters if it can be called.
"""

import ast
import dis
import inspect
import re
import tomllib
from collections.abc import Iterator
from enum import Enum
from importlib import import_module
from inspect import Parameter
from pathlib import Path
from typing import Any

Names = dict[str, str | None]

FIX = (
    "Give what moved or was renamed a row in services/common/backline_service/moved.py. Keep "
    "released parameters in their order, and give a new parameter a default."
)
POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


def packages(tree: Path) -> list[Path]:
    project = tomllib.loads((tree / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    return [tree / folder for folder in wheel["packages"]]


def sources(tree: Path) -> Iterator[tuple[str, Path]]:
    """Each hand-written module's name and file. The proto gate holds the generated stubs."""
    for package in packages(tree):
        for path in sorted(package.rglob("*.py")):
            parts = path.relative_to(package.parent).with_suffix("").parts
            if "node_modules" not in parts and "_pb2" not in path.name:
                yield ".".join(parts).removesuffix(".__init__"), path


def record(tree: Path) -> dict[str, Names]:
    modules: dict[str, Names] = {}
    for module, path in sources(tree):
        body = ast.parse(path.read_bytes()).body
        defined = set(_defined(body))
        if path.stem == "__init__":
            defined.update(_reexported(body, module))
        if path.stem == "__main__" and b"__name__ ==" not in path.read_bytes():
            continue  # Importing it would run it.
        loaded = import_module(module)
        public = {name for name in defined if name[0] != "_"}
        modules[module] = names = {}
        for name in sorted(public.union(loaded.__all__ if "__all__" in defined else ())):
            value = getattr(loaded, name)
            names[name] = _parameters(value)
            if inspect.isclass(value) and value.__module__ == module:
                for member in sorted(_members(value)):
                    names[f"{name}.{member}"] = _parameters(getattr(value, member, None))
    return modules


def breaks(released: dict[str, Names], tree: Path) -> Iterator[str]:
    """It imports the released paths, as a user's program does, so that redirects count."""
    loaded = {}
    for module in released:
        try:
            loaded[module] = import_module(module)
        except ImportError as error:
            yield f"{module} no longer imports ({error})"
    moved: dict[str, str] = import_module("backline_service.moved").MOVED
    for module, found in loaded.items():
        for name, parameters in released[module].items():
            if parameters:
                parameters = _with_new_keywords(parameters, f"{module}:{name}", moved)
            renamed = moved.get(f"{module}:{name}", name).rpartition(".")[2]
            for change in _changes(found, name, renamed, parameters):
                yield f"{module}:{name} {change}"


def _with_new_keywords(parameters: str, owner: str, moved: dict[str, str]) -> str:
    """A renamed field's row also serves its keyword in the constructor."""

    def today(word: re.Match[str]) -> str:
        return moved.get(f"{owner}.{word[0]}", word[0]).rpartition(".")[2]

    return re.sub(r"\w+", today, parameters)


def _changes(module: object, name: str, renamed: str, parameters: str | None) -> Iterator[str]:
    top, _, member = name.partition(".")
    try:
        value = getattr(module, top)
    except (AttributeError, ImportError) as error:
        if not member:
            yield f"no longer imports ({error})"
        return
    if member:
        if not all(hasattr(value, each) or each in _members(value) for each in (member, renamed)):
            yield "is gone"
            return
        value = getattr(value, member, None)
    if parameters is not None:
        today = _parameters(value)
        if today is None or not _accepts(today, parameters):
            yield f"took ({parameters}), and now takes ({today})"


def _defined(body: list[ast.stmt]) -> Iterator[str]:
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for part in ast.walk(node):
                stored = isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)
                # A comprehension's variable is stored too, but to the right of the `=`.
                if stored and node.value and part not in ast.walk(node.value):
                    yield ast.unparse(part)


def _reexported(body: list[ast.stmt], package: str) -> Iterator[str]:
    for node in body:
        if isinstance(node, ast.ImportFrom) and (
            node.level == 1 or f"{node.module}.".startswith(f"{package}.")
        ):
            yield from (each.asname or each.name for each in node.names)


def _members(owner: Any) -> set[str]:
    """Methods, fields and what `__init__` assigns, from those of its bases that are ours."""
    names: set[str] = set()
    for base in getattr(owner, "__mro__", ()):
        if base.__module__.startswith("backline"):
            names |= {*vars(base), *inspect.get_annotations(base)}
            if inspect.isfunction(start := inspect.unwrap(base.__init__)):
                code = dis.get_instructions(start)
                names |= {step.argval for step in code if step.opname == "STORE_ATTR"}
    return {name for name in names if name[0] != "_"}


def _parameters(value: Any) -> str | None:
    """As in `path, rate=, *, mono=, **`. None for what is no function or class of ours."""
    is_code = inspect.isclass(value) or inspect.isroutine(inspect.unwrap(value))
    if not (is_code and str(getattr(value, "__module__", "")).startswith("backline")):
        return None
    if inspect.isclass(value) and issubclass(value, Enum):
        return None
    try:
        signature = inspect.signature(value)
    except ValueError:  # An exception class with no `__init__` of its own.
        return "*args"
    words: list[str] = []
    for each in signature.parameters.values():
        if each.kind is Parameter.VAR_POSITIONAL:
            words.append("*args")
        elif each.kind is Parameter.VAR_KEYWORD:
            words.append("**")
        elif each.name[0] != "_" or each.default is Parameter.empty:
            if each.kind not in POSITIONAL and not {"*", "*args"} & set(words):
                words.append("*")
            words.append(each.name + ("" if each.default is Parameter.empty else "="))
    return ", ".join(words)


def _accepts(today: str, released: str) -> bool:
    """Whether every call that fitted the released parameters fits today's, with its meaning."""
    old, new = (words.split(", ") if words else [] for words in (released, today))
    kept = all(word in new or f"{word}=" in new for word in old if word != "*")
    none_required = all(word in old for word in new if word.isidentifier())
    before, after = _by_position(old), _by_position(new)
    return kept and none_required and after[: len(before)] == before


def _by_position(words: list[str]) -> list[str]:
    ends = [index for index, word in enumerate(words) if word in ("*", "**")]
    starred = [words.index("*args") + 1] if "*args" in words else []
    return [word.removesuffix("=") for word in words[: min([*ends, *starred, len(words)])]]
