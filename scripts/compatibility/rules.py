"""The record that tools, commands, variables and routes share, and what counts as narrowing it.

A record maps the name of each thing that a caller can use to its rules, in JSON Schema's words.
"""

import json
from collections.abc import Iterator
from typing import Any

Rules = dict[str, Any]
Record = dict[str, Rules]

LOWER_LIMITS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
UPPER_LIMITS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
KEPT = (*LOWER_LIMITS, *UPPER_LIMITS, "enum", "pattern", "required", "default")


def from_schema(name: str, schema: Rules, definitions: Rules | None = None) -> Record:
    """A JSON schema without its prose, and with an entry for each field in it."""
    definitions = definitions or {}
    forms = [
        definitions[form["$ref"].rpartition("/")[2]] if "$ref" in form else form
        for form in schema.get("anyOf", [schema])
        if form.get("type") != "null"
    ]
    if len(forms) == 1:
        schema = forms[0] | schema
    rules = {rule: schema[rule] for rule in KEPT if rule in schema}
    if types := sorted({form["type"] for form in forms if "type" in form}):
        rules["type"] = types
    parts = {f"{name}.{field}": part for field, part in schema.get("properties", {}).items()}
    parts |= {f"{name}[]": schema.get("items"), f"{name}.*": schema.get("additionalProperties")}
    record = {name: rules}
    for path, part in parts.items():
        if isinstance(part, dict):
            record |= from_schema(path, part, definitions)
    return record


def narrowings(released: Record, today: Record) -> Iterator[str]:
    gone: tuple[str, ...] = ()
    for name, old in sorted(released.items()):
        if name in today:
            new = today[name]
            for rule in sorted(old | new):
                if old.get(rule) != new.get(rule) and _narrows(rule, old.get(rule), new.get(rule)):
                    was, now = (json.dumps(rules.get(rule)) for rules in (old, new))
                    yield f"{name}: {rule} was {was}, and is {now}"
        elif not name.startswith(gone):
            gone += (f"{name}.", f"{name} ", f"{name}[")
            yield f"{name} is gone"


def _narrows(rule: str, old: Any, new: Any) -> bool:
    """Of two different values, where None means that there is no such rule."""
    if rule in LOWER_LIMITS:
        return new is not None and (old is None or new > old)
    if rule in (*UPPER_LIMITS, "deadline_s"):
        return new is not None and (old is None or new < old)
    if rule == "type" and new and "number" in new:
        new = [*new, "integer"]
    if rule in ("type", "enum"):
        return new is not None and (old is None or not set(old) <= set(new))
    if rule == "profiles":
        return not set(old) <= set(new)
    if rule == "required":
        return not set(new or ()) <= set(old or ())
    if rule == "pattern":
        return new is not None
    # The rest, such as a default or a result's type, may be added but not changed.
    return old is not None
