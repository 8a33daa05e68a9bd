"""An import hook that keeps every path in the table of moved names importable.

An old module is the very same object as its successor. An old package is a stand-in that forwards
to its successor, because its modules may have gone to several places.
"""

import sys
from collections.abc import Sequence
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


def _rows_under(prefix: str) -> dict[str, str]:
    return {old.removeprefix(prefix): new for old, new in MOVED.items() if old.startswith(prefix)}


def _exported(module: ModuleType) -> list[str]:
    """What `import *` takes from a module."""
    return getattr(module, "__all__", [name for name in vars(module) if name[0] != "_"])


def _add_old_names(module: ModuleType, rows: dict[str, str]) -> None:
    """They resolve on first use, so that a name which left a module adds no import to it."""
    fallback = vars(module).get("__getattr__")

    def old_name(name: str) -> object:
        if name in rows:
            return resolve_name(rows[name])
        if fallback:
            return fallback(name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    if rows:
        vars(module).update(__all__=[*_exported(module), *rows], __getattr__=old_name)


class _StandIn(ModuleType):
    _successor: ModuleType

    def __getattr__(self, name: str) -> object:
        if f"{self.__name__}.{name}" in MOVED and not self._hides_module(name):
            return import_module(f"{self.__name__}.{name}")
        return getattr(self._successor, name)

    def __setattr__(self, name: str, value: object) -> None:
        # Importing a submodule binds it here, over a function that the package names after it.
        if not (isinstance(value, ModuleType) and self._hides_module(name)):
            super().__setattr__(name, value)

    def _hides_module(self, name: str) -> bool:
        return callable(vars(self._successor).get(name)) or f"{self.__name__}:{name}" in MOVED


class _LoaderWithOldNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _add_old_names(module, _rows_under(f"{self.name}:"))


class _Redirect(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        successor = import_module(current_path(self.name))
        rows = _rows_under(f"{self.name}:")
        if hasattr(successor, "__path__") or _rows_under(f"{self.name}."):
            vars(module).update(__path__=[], __all__=_exported(successor), _successor=successor)
            module.__class__ = _StandIn
        else:
            module = sys.modules[self.name] = successor
        _add_old_names(module, rows)


class _Finder:
    def __init__(self) -> None:
        self._with_old_names = {old.partition(":")[0] for old in MOVED if ":" in old}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if current_path(name) != name:
            found = find_spec(current_path(name))
            return found and ModuleSpec(name, _Redirect(name, str(found.origin)))
        if name in self._with_old_names and (spec := PathFinder.find_spec(name, path)):
            spec.loader = _LoaderWithOldNames(name, str(spec.origin))
            return spec
        return None


def install() -> None:
    sys.meta_path.insert(0, _Finder())
