"""A tool's input schema. Everything is inlined and typed, because many clients take no less."""

import json

from google.protobuf.descriptor import FieldDescriptor

from backline.rack.v1.options_pb2 import JSON_OBJECT, JSON_SCALAR
from backline_service.contract.model import (
    ContractError,
    FieldSpec,
    JsonObject,
    MessageSpec,
    ToolSpec,
)

WAIT_ARGUMENT = "wait_s"
DEFAULT_WAIT_S = 40
_WAIT_SCHEMA = {
    "type": "number",
    "minimum": 0,
    "maximum": 50,
    "default": DEFAULT_WAIT_S,
    "description": "How long to wait before returning a job for rack_job to follow. Unit: s.",
}
JSON_TYPES = {
    FieldDescriptor.CPPTYPE_BOOL: "boolean",
    FieldDescriptor.CPPTYPE_STRING: "string",
    FieldDescriptor.CPPTYPE_DOUBLE: "number",
    FieldDescriptor.CPPTYPE_FLOAT: "number",
    FieldDescriptor.CPPTYPE_INT32: "integer",
    FieldDescriptor.CPPTYPE_INT64: "integer",
    FieldDescriptor.CPPTYPE_UINT32: "integer",
    FieldDescriptor.CPPTYPE_UINT64: "integer",
}
_UNSIGNED = (FieldDescriptor.CPPTYPE_UINT32, FieldDescriptor.CPPTYPE_UINT64)


def input_schema(tool: ToolSpec) -> JsonObject:
    schema = _object_schema(tool.request, ())
    if tool.options.job:
        schema["properties"][WAIT_ARGUMENT] = _WAIT_SCHEMA
    return schema


def _object_schema(message: MessageSpec, enclosing: tuple[MessageSpec, ...]) -> JsonObject:
    if message in enclosing:
        raise ContractError(f"{message.full_name} contains itself, so it cannot be an argument")
    schema: JsonObject = {
        "type": "object",
        "additionalProperties": False,
        "properties": {
            field.name: _field_schema(field, (*enclosing, message)) for field in message.fields
        },
    }
    if required := [field.name for field in message.fields if field.rules.required]:
        schema["required"] = required
    return schema


def _field_schema(field: FieldSpec, enclosing: tuple[MessageSpec, ...]) -> JsonObject:
    rules = field.rules
    schema = _value_schema(field, enclosing)
    if field.is_list or field.is_map:
        kind, counted, entries = (
            ("array", "Items", "items")
            if field.is_list
            else ("object", "Properties", "additionalProperties")
        )
        container: JsonObject = {"type": kind}
        if rules.required:
            container[f"min{counted}"] = 1
        if rules.HasField("max_items"):
            container[f"max{counted}"] = rules.max_items
        schema = {**container, entries: schema}
    if rules.fallback:
        schema["default"] = json.loads(rules.fallback)
    unit = f"Unit: {rules.unit}." if rules.unit else ""
    if description := f"{field.description} {unit}".strip():
        schema["description"] = description
    return schema


def _value_schema(field: FieldSpec, enclosing: tuple[MessageSpec, ...]) -> JsonObject:
    rules = field.rules
    if field.message:
        return _object_schema(field.message, enclosing)
    if rules.json == JSON_OBJECT:
        return {"type": "object", "additionalProperties": True}
    if rules.json == JSON_SCALAR and (field.is_map or field.is_list):
        return {"anyOf": [{"type": kind} for kind in ("number", "string", "boolean")]}
    if rules.json:
        raise ContractError(f"the argument {field.name} would have no single type")
    schema: JsonObject = {"type": JSON_TYPES[field.cpp_type]}
    if rules.choices:
        schema["enum"] = list(rules.choices)
    if rules.HasField("min") or field.cpp_type in _UNSIGNED:
        schema["minimum"] = _tidy(rules.min)
    if rules.HasField("max"):
        schema["maximum"] = _tidy(rules.max)
    if rules.HasField("max_length"):
        schema["maxLength"] = rules.max_length
    return schema


def _tidy(number: float) -> float:
    return int(number) if number.is_integer() else number
