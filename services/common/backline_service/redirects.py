"""An import hook that keeps every path in the table of moved names importable.

An old module is the very same object as its successor. An old package is a stand-in that forwards
to its successor, because its modules may have gone to several places.
"""

import sys
from collections.abc import Sequence
from functools import wraps
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from backline_service.moved import MOVED

# Rows such as `module:Class.member`, until their class is loaded.
_waiting_members = {old: new for old, new in MOVED.items() if "." in old.partition(":")[2]}


def current_path(module: str) -> str:
    """Where a released module is today."""
    package = module
    while package and package not in MOVED:
        package = package.rpartition(".")[0]
    return MOVED[package] + module.removeprefix(package) if package else module


class _OldMember:
    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> object:
        return getattr(owner if instance is None else instance, self._name)

    def __set__(self, instance: object, value: object) -> None:
        setattr(instance, self._name, value)


def _add_old_member(owner: type, old: str, new: str) -> None:
    constructor = "__new__" if issubclass(owner, tuple) else "__init__"
    construct = getattr(owner, constructor)

    @wraps(construct)
    def with_old_keyword(*values: Any, **named: Any) -> Any:
        if old in named:
            named[new] = named.pop(old)
        return construct(*values, **named)

    setattr(owner, constructor, with_old_keyword)
    setattr(owner, old, _OldMember(new))


def _add_old_members() -> None:
    for old, new in list(_waiting_members.items()):
        module, _, path = new.partition(":")
        name, _, member = path.partition(".")
        if owner := getattr(sys.modules.get(module), "__dict__", {}).get(name):
            _add_old_member(owner, old.rpartition(".")[2], member)
            _waiting_members.pop(old, None)


def _exported(module: ModuleType) -> list[str]:
    """What `import *` takes from a module."""
    return getattr(module, "__all__", [name for name in vars(module) if name[0] != "_"])


def _add_old_names(module: ModuleType, released: str) -> None:
    """They resolve on first use, so that a name which left a module adds no import to it."""
    rows = {
        name: new
        for old, new in MOVED.items()
        if old.startswith(f"{released}:") and "." not in (name := old.partition(":")[2])
    }
    fallback = vars(module).get("__getattr__")

    def old_name(name: str) -> object:
        if name in rows:
            found = resolve_name(rows[name])
            _add_old_members()
            return found
        if fallback:
            return fallback(name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    if rows:
        vars(module).update(__all__=[*_exported(module), *rows], __getattr__=old_name)
    _add_old_members()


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
        _add_old_names(module, self.name)


class _Redirect(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        successor = import_module(current_path(self.name))
        if hasattr(successor, "__path__") or any(old.startswith(f"{self.name}.") for old in MOVED):
            vars(module).update(__path__=[], __all__=_exported(successor), _successor=successor)
            module.__class__ = _StandIn
        else:
            module = sys.modules[self.name] = successor
        _add_old_names(module, self.name)


class _Finder:
    def __init__(self) -> None:
        paths = [*MOVED, *_waiting_members.values()]
        self._with_old_names = {path.partition(":")[0] for path in paths if ":" in path}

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
