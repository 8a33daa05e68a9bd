"""The environment variables: each settings class's, those read by name, and the compose files'."""

import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from pydantic import AliasChoices
from pydantic_settings import BaseSettings

from .python_names import sources
from .rules import Record, from_schema, narrowings

FIX = (
    "Go on reading the released variable, as one of a field's `AliasChoices` if it has a new name."
)
# One of our processes sets it for another.
PRIVATE = {"BACKLINE_LIFELINE_FD"}


def record(tree: Path) -> Record:
    settings: Record = {}
    named: set[str] = set()
    for module, path in sources(tree):
        text = path.read_text("utf-8")
        named.update(re.findall(r'"(BACKLINE_[A-Z0-9_]*[A-Z0-9])"', text))
        for name in re.findall(r"^class (\w+)\(.*Settings.*\):", text, re.MULTILINE):
            if issubclass(found := getattr(import_module(module), name), BaseSettings):
                settings |= _variables(found)
    for path in [*tree.glob("compose.yaml"), *tree.glob("compose/*.yaml")]:
        named.update(re.findall(r"\$\{(\w+)", path.read_text("utf-8")))
    return {name: {} for name in named - PRIVATE} | settings


def breaks(released: Record, tree: Path) -> Iterator[str]:
    today = record(tree)
    # Of a variable that was only read by name, no rules are known.
    return narrowings(released, today | {name: {} for name in today if released.get(name) == {}})


def _variables(settings: type[BaseSettings]) -> Record:
    schema = settings.model_json_schema(by_alias=False)
    found: Record = {}
    for field, info in settings.model_fields.items():
        alias = info.validation_alias or settings.model_config.get("env_prefix", "") + field
        for spelling in alias.choices if isinstance(alias, AliasChoices) else [alias]:
            name = str(spelling).upper()
            found |= from_schema(name, schema["properties"][field], schema.get("$defs"))
            # A default is ours to tune. Having none is what would stop a rack from starting.
            found[name].pop("default", None)
            found[name]["optional"] = not info.is_required()
    return found
