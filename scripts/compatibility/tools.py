"""The tools as an MCP client sees them: profiles, arguments and result fields."""

from collections.abc import Iterator
from pathlib import Path

from backline_service.contract.model import MessageSpec, read_tools
from backline_service.contract.schema import JSON_TYPES, input_schema
from backline_service.profiles import Profile

from .rules import Record, from_schema, narrowings

FIX = "Add an argument, a result field or a tool, and leave the released ones working."


def record(tree: Path) -> Record:
    found: Record = {f"profile {profile}": {} for profile in Profile}
    for descriptors in sorted(tree.glob("proto/backline/*/v1/descriptors.binpb")):
        for tool in read_tools(descriptors.read_bytes()):
            found |= from_schema(tool.name, input_schema(tool))
            found[tool.name] |= {
                "profiles": sorted(tool.options.profiles),
                "deadline_s": tool.options.deadline_s,
            }
            if tool.read_only:
                found[tool.name]["read_only"] = True
            _add_results(tool.response, found)
            found[tool.name]["returns"] = tool.response.full_name
    return found


def breaks(released: Record, tree: Path) -> Iterator[str]:
    return narrowings(released, record(tree))


def _add_results(message: MessageSpec, found: Record) -> None:
    """Each message once, since many tools share one and some contain themselves."""
    if message.full_name not in found:
        found[message.full_name] = fields = {}
        for field in message.fields:
            kind = "JSON" if field.rules.json else JSON_TYPES.get(field.cpp_type, "")
            if field.message:
                kind = field.message.full_name
                _add_results(field.message, found)
            shape = "list of " if field.is_list else "map of " if field.is_map else ""
            fields[f"field {field.name}"] = shape + kind
