"""Write the tool reference in docs/reference/tools/ from the protos, one page for each contract.

Usage: generate_reference.py [--check] [CONTRACT...]
"""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from backline.rack.v1.options_pb2 import Effect
from backline_service.contract.model import JsonObject, MessageSpec, ToolSpec, read_tools
from backline_service.contract.schema import JSON_TYPES, input_schema

REPOSITORY = Path(__file__).resolve().parent.parent
# The gateway's manual describes these once, for all tools.
COMMON_RESULTS = {f"backline.rack.v1.{name}" for name in ("Failure", "Image", "Job")}
LIMITS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "maxLength": "up to {} characters",
    "maxItems": "up to {} entries",
    "maxProperties": "up to {} entries",
}


def page(contract: str, tools: list[ToolSpec]) -> str:
    lines = [f"# Tools: {contract}", ""]
    lines += [f"Generated from `proto/backline/{contract}/v1` by `make generate`.", ""]
    lines += [" · ".join(f"[{tool.name}](#{tool.name})" for tool in tools)]
    described: dict[MessageSpec, str] = {}
    for tool in tools:
        effect = Effect.Name(tool.options.effect).removeprefix("EFFECT_").lower()
        profiles = ", ".join(["all", *tool.options.profiles])
        lines += ["", f"## {tool.name}", "", tool.description, ""]
        lines += [
            f"Effect: {effect}. Deadline: {tool.options.deadline_s:g} s. Profiles: {profiles}."
        ]
        lines += _table(
            ("Argument", "Type", "Rules", "Meaning"), _arguments(input_schema(tool), "")
        )
        lines += _table(("Result", "Type", "Meaning"), _results(tool, tool.response, "", described))
    return "\n".join(lines) + "\n"


def _arguments(schema: JsonObject, prefix: str) -> Iterator[tuple[str, ...]]:
    for name, field in schema.get("properties", {}).items():
        entry = field.get("items", field)
        kind = entry.get("type", "number, string or boolean")
        rules = ["required"] if name in schema.get("required", ()) else []
        both = {**entry, **field}
        rules += [f"one of {', '.join(both['enum'])}"] if "enum" in both else []
        rules += [wording.format(both[key]) for key, wording in LIMITS.items() if key in both]
        rules += [f"default {json.dumps(field['default'])}"] if "default" in field else []
        shown = kind if entry is field else f"list of {kind}"
        yield f"`{prefix}{name}`", shown, "; ".join(rules), field.get("description", "")
        yield from _arguments(entry, f"{prefix}{name}{'' if entry is field else '[]'}.")


def _results(
    tool: ToolSpec, message: MessageSpec, prefix: str, described: dict[MessageSpec, str]
) -> Iterator[tuple[str, ...]]:
    for field in message.fields:
        inner = field.message
        kind = "JSON" if field.rules.json else JSON_TYPES.get(field.cpp_type, "object")
        if inner and inner.full_name in COMMON_RESULTS:
            kind, inner = f"[{inner.full_name.rpartition('.')[2]}](../gateway.md#results)", None
        kind = f"list of {kind}" if field.is_list else f"map of {kind}" if field.is_map else kind
        notes = [field.description, f"Unit: {field.rules.unit}." if field.rules.unit else ""]
        notes += [described[inner]] if inner in described else []
        yield f"`{prefix}{field.name}`", kind, " ".join(filter(None, notes))
        if inner and inner not in described:
            described[inner] = f"As `{prefix}{field.name}` of [{tool.name}](#{tool.name})."
            step = "[]." if field.is_list else ".*." if field.is_map else "."
            yield from _results(tool, inner, f"{prefix}{field.name}{step}", described)


def _table(headings: tuple[str, ...], rows: Iterator[tuple[str, ...]]) -> list[str]:
    body = [tuple(cell.replace("|", "\\|") for cell in row) for row in rows]
    table = [headings, ("---",) * len(headings), *body]
    return ["", *(f"| {' | '.join(row)} |" for row in table)] if body else []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail on drift and write nothing")
    parser.add_argument("contracts", nargs="*")
    options = parser.parse_args()
    status = 0
    for descriptors in sorted(REPOSITORY.glob("proto/backline/*/v1/descriptors.binpb")):
        contract = descriptors.parts[-3]
        if options.contracts and contract not in options.contracts:
            continue
        path = REPOSITORY / "docs" / "reference" / "tools" / f"{contract}.md"
        if not (tools := read_tools(descriptors.read_bytes())):
            continue
        wanted = page(contract, tools).encode()
        if not options.check:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(wanted)
        elif not path.exists() or path.read_bytes() != wanted:
            print(f"{path.relative_to(REPOSITORY)} is out of date: run `make generate`")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
