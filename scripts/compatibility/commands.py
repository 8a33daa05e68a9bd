"""The commands with their arguments and flags: `backline`, and what `python -m` starts."""

import argparse
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

from typer.main import get_command

from .python_names import sources
from .rules import Record, Rules, narrowings

FIX = "Keep the released spelling beside a new one, and give a new argument a default."
TYPER_APPS = {
    "backline": "backline_cli.main:app",
    "backline mainstage": "backline_mainstage.commands:app",
}
RUN_MODULE = "python -m "


class _Parsing(Exception):
    """Stops a program as it is about to read its arguments."""


def record(tree: Path, modules: Iterable[str] = ()) -> Record:
    found: Record = {}
    for name, app in TYPER_APPS.items():
        found |= _typer_command(name, get_command(resolve_name(app)))
    for module in modules or _modules_with_parsers(tree):
        found |= _argparse_command(module)
    return found


def breaks(released: Record, tree: Path) -> Iterator[str]:
    # Under their released names, so that redirects count.
    modules = {name.split()[2] for name in released if name.startswith(RUN_MODULE)}
    return narrowings(released, record(tree, modules))


def _modules_with_parsers(tree: Path) -> Iterator[str]:
    for module, path in sources(tree):
        if path.stem == "__main__" and b"ArgumentParser" in path.read_bytes():
            yield module.removesuffix(".__main__")


def _typer_command(name: str, command: Any) -> Record:
    found: Record = {name: {"required": []}}
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        is_flag = getattr(each, "is_flag", False)
        rules = _given(
            takes="nothing" if is_flag else "a value",
            many=each.multiple or each.nargs == -1 or None,
            enum=[str(choice) for choice in each.type_descriptor.choices or ()] or None,
            minimum=each.min,
            maximum=each.max,
            default=each.default if isinstance(each.default, str | int | float) else None,
            variable=each.envvar,
        )
        spellings = [*each.opts, *each.secondary_opts]
        if each in arguments:
            spellings = [f"argument {arguments.index(each) + 1}"]
        found |= {f"{name} {spelling}": rules for spelling in spellings}
        found[name]["required"] += spellings[:1] * each.required
    for word, subcommand in getattr(command, "commands", {}).items():
        found |= _typer_command(f"{name} {word}", subcommand)
    return found


def _argparse_command(module: str) -> Record:
    def stop(parser: argparse.ArgumentParser, *_: object) -> None:
        raise _Parsing(parser)

    try:
        program = import_module(f"{module}.__main__")
    except ImportError:
        return {}
    # Without a parser to stop it, the program would start to serve.
    if b"ArgumentParser" not in Path(str(program.__file__)).read_bytes():
        return {}
    try:
        with patch.object(argparse.ArgumentParser, "parse_args", stop):
            program.main()
    except _Parsing as parsing:
        actions = parsing.args[0]._actions
    name = RUN_MODULE + module
    found: Record = {name: {"required": [each.dest for each in actions if each.required]}}
    for each in actions:
        rules = _given(
            takes="nothing" if each.nargs == 0 else "a value",
            enum=each.choices and list(each.choices),
        )
        if each.help != argparse.SUPPRESS:
            found |= {f"{name} {flag}": rules for flag in each.option_strings or [each.dest]}
    return found


def _given(**rules: object) -> Rules:
    return {rule: value for rule, value in rules.items() if value is not None}
