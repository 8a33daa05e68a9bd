"""Checks a caller's JSON against the advertised schema, and makes the request from it."""

import json
import math
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

from google.protobuf.message import Message
from jsonschema import Draft202012Validator, ValidationError

from backline_service.contract.model import FieldSpec, JsonObject, MessageSpec, ToolSpec
from backline_service.contract.schema import JSON_TYPES, input_schema
from backline_service.errors import InvalidArgument, Outcome, nearest_names, quoted

MAX_FAULTS_REPORTED = 5
MAX_NESTING = 32

_KINDS = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "object": "an object",
    "string": "text",
}
Location = Iterable[str | int]


class ArgumentReader:
    def __init__(self, tool: ToolSpec) -> None:
        self._request = tool.request
        self.schema = input_schema(tool)
        self._validator = Draft202012Validator(self.schema)

    def read(self, arguments: JsonObject) -> Message:
        arguments = _as_meant(arguments, self.schema)
        _check_representable(arguments, ())
        errors = list(islice(self._validator.iter_errors(arguments), MAX_FAULTS_REPORTED))
        if errors:
            raise _refusal(" ".join(dict.fromkeys(map(_explain, errors))), _suggestions(errors))
        request = self._request.message_class()
        _fill(request, self._request, arguments, ())
        return request


def _as_meant(value: Any, schema: JsonObject) -> Any:
    """Clients send a list or an object as JSON text, and a name such as 2 as a number."""
    kind = schema.get("type")
    if kind == "string" and type(value) in (int, float) and abs(value) < 2**53 and value % 1 == 0:
        return str(int(value))
    if kind in ("array", "object") and isinstance(value, str):
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(value), list | dict):
                value = parsed
    if kind == "array" and isinstance(value, list):
        return [_as_meant(entry, schema["items"]) for entry in value]
    if kind == "object" and isinstance(value, dict) and schema["additionalProperties"] is not True:
        known, other = schema.get("properties", {}), schema["additionalProperties"] or {}
        return {key: _as_meant(entry, known.get(key, other)) for key, entry in value.items()}
    return value


def _check_representable(value: Any, location: tuple[str | int, ...]) -> None:
    """Refuse what JSON parsers let through but no schema can express."""
    if len(location) > MAX_NESTING:
        raise _refusal(f"{_named(location[:3])} is nested more than {MAX_NESTING} levels deep.")
    if isinstance(value, float) and not math.isfinite(value):
        raise _refusal(f"{_named(location)} must be a finite number, not {json.dumps(value)}.")
    if isinstance(value, str) and not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            raise _refusal(f"{_named(location)} holds half of a Unicode character.") from None
    elif isinstance(value, dict):
        for key, entry in value.items():
            _check_representable(key, location)
            _check_representable(entry, (*location, key))
    elif isinstance(value, list):
        for index, entry in enumerate(value):
            _check_representable(entry, (*location, index))


def _fill(
    message: Message, spec: MessageSpec, given: JsonObject, location: tuple[str | int, ...]
) -> None:
    message.SetInParent()
    for field in spec.fields:
        if field.name in given:
            value = given[field.name]
        elif field.rules.fallback:
            value = json.loads(field.rules.fallback)
        else:
            continue
        try:
            _assign(message, field, value, (*location, field.name))
        except (ValueError, OverflowError, TypeError):
            # The schema has passed, so the one thing left is a number too wide for its field.
            raise _refusal(f"{_named((*location, field.name))} is too large.") from None


def _assign(message: Message, field: FieldSpec, value: Any, at: tuple[str | int, ...]) -> None:
    target = getattr(message, field.attribute)
    if field.message and field.is_list:
        for index, entry in enumerate(value):
            _fill(target.add(), field.message, entry, (*at, index))
    elif field.message and field.is_map:
        for key, entry in value.items():
            _fill(target[key], field.message, entry, (*at, key))
    elif field.message:
        _fill(target, field.message, value, at)
    elif field.is_list:
        target.extend([_scalar(field, entry) for entry in value])
    elif field.is_map:
        target.update({key: _scalar(field, entry) for key, entry in value.items()})
    else:
        setattr(message, field.attribute, _scalar(field, value))


def _scalar(field: FieldSpec, value: Any) -> Any:
    if field.rules.json:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return int(value) if JSON_TYPES[field.cpp_type] == "integer" else value


def _explain(error: ValidationError) -> str:
    name = _named(error.absolute_path)
    value: Any = error.instance
    rule: Any = error.validator_value
    match error.validator:
        case "required":
            missing = [_named([*error.absolute_path, key]) for key in rule if key not in value]
            return f"{', '.join(missing)} must be given."
        case "additionalProperties":
            unknown = [_named([*error.absolute_path, key]) for key in _unknown_keys(error)]
            return f"There is no argument {', '.join(unknown[:MAX_FAULTS_REPORTED])}."
        case "type":
            return f"{name} must be {_KINDS[rule]}, not {_shown(value)}."
        case "anyOf":
            return f"{name} must be a number, text, true or false, not {_shown(value)}."
        case "enum":
            return f"{name} must be one of {', '.join(rule)}, not {_shown(value)}."
        case "minimum" | "maximum":
            return f"{name} must be {_range(_schema_of(error))}, not {_shown(value)}."
        case "maxLength":
            return f"{name} has {len(value)} characters, and the limit is {rule}."
        case "maxItems" | "maxProperties":
            return f"{name} has {len(value)} entries, and the limit is {rule}."
        case _:
            return f"{name} must not be empty."


def _suggestions(errors: list[ValidationError]) -> list[str]:
    for error in errors:
        if error.validator == "additionalProperties":
            return nearest_names(_unknown_keys(error)[0], _schema_of(error)["properties"], 3)
        if error.validator == "enum" and isinstance(error.instance, str):
            return nearest_names(error.instance, _schema_of(error)["enum"], 3)
    return []


def _unknown_keys(error: ValidationError) -> list[str]:
    given: Any = error.instance
    return [key for key in given if key not in _schema_of(error)["properties"]]


def _schema_of(error: ValidationError) -> Any:
    return error.schema


def _range(schema: JsonObject) -> str:
    low, high = schema.get("minimum"), schema.get("maximum")
    if low is None:
        return f"at most {high}"
    return f"at least {low}" if high is None else f"from {low} to {high}"


def _named(location: Location) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in location)
    return f"`{''.join(steps).removeprefix('.') or 'arguments'}`"


def _shown(value: Any) -> str:
    if isinstance(value, str):
        return f"the text {quoted(value)}"
    if isinstance(value, list | dict):
        return _KINDS["array" if isinstance(value, list) else "object"]
    return json.dumps(value)[:40]


def _refusal(message: str, nearest: Iterable[str] = ()) -> InvalidArgument:
    return InvalidArgument(message, nearest=nearest, outcome=Outcome.NOT_SENT)
