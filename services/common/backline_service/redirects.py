"""An import hook that keeps every path in the table of moved names importable.

An old module is the very same object as its successor. An old package is a stand-in that forwards
to its successor, because its modules may have gone to several places.
"""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from pkgutil import resolve_name
from types import ModuleType

from backline_service.moved import MOVED


def current_path(module: str) -> str:
    """Where a released module is today."""
    package = module
    while package and package not in MOVED:
        package = package.rpartition(".")[0]
    return MOVED[package] + module.removeprefix(package) if package else module


def _old_names() -> dict[str, dict[str, str]]:
    """For each of today's modules, the names that it has lost and where they are."""
    names: dict[str, dict[str, str]] = {}
    for old, new in MOVED.items():
        module, _, name = old.partition(":")
        if name:
            names.setdefault(current_path(module), {})[name] = new
    return names


_OLD_NAMES = _old_names()


def _old_name(module: str, name: str) -> object:
    if name not in _OLD_NAMES[module]:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return resolve_name(_OLD_NAMES[module][name])


class _LoaderWithOldNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module)["__getattr__"] = partial(_old_name, module.__name__)


class _Redirect(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        successor = import_module(current_path(self.name))
        if hasattr(successor, "__path__"):
            vars(module).update(__path__=[], __getattr__=partial(getattr, successor))
        else:
            sys.modules[self.name] = successor


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if current_path(name) != name:
            found = find_spec(current_path(name))
            return found and ModuleSpec(name, _Redirect(name, str(found.origin)))
        if name in _OLD_NAMES and (spec := PathFinder.find_spec(name, path)):
            spec.loader = _LoaderWithOldNames(name, str(spec.origin))
            return spec
        return None


def install() -> None:
    sys.meta_path.insert(0, _Finder())
