"""Turns a response message into the JSON that clients get."""

import base64
import json
import math
from dataclasses import dataclass, field
from typing import Any

from google.protobuf.message import Message

from backline.rack.v1.results_pb2 import Failure, Image
from backline_service.contract.model import FieldSpec, JsonObject, MessageSpec


@dataclass
class Result:
    content: JsonObject = field(default_factory=dict)
    images: list[Image] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    # Set when the response itself carries a failure, beside its other fields.
    failure: Failure | None = None


def read_result(spec: MessageSpec, response: Message) -> Result:
    result = Result()
    result.content = _object(spec, response, result)
    for member in spec.fields:
        if _holds(member, Failure) and member.has_presence and response.HasField(member.attribute):
            carried = getattr(response, member.attribute)
            result.failure = Failure.FromString(carried.SerializeToString())
            del result.content[member.name]
    return result


def _object(spec: MessageSpec, message: Message, result: Result) -> JsonObject:
    content: JsonObject = {}
    for member in spec.fields:
        value = getattr(message, member.attribute)
        if member.has_presence and not message.HasField(member.attribute):
            if member.rules.nullable:
                content[member.name] = None
        elif _holds(member, Image):
            pictures = value if member.is_list else [value]
            result.images += [Image(mime_type=each.mime_type, data=each.data) for each in pictures]
        elif member.rules.omit_empty and not value:
            continue
        elif member.is_list:
            content[member.name] = [_value(member, entry, result) for entry in value]
        elif member.is_map:
            content[member.name] = {
                key: _value(member, value[key], result) for key in sorted(value)
            }
        else:
            content[member.name] = _value(member, value, result)
    return content


def _value(member: FieldSpec, value: Any, result: Result) -> Any:
    if member.message:
        return _object(member.message, value, result)
    if member.rules.json:
        return json.loads(value, parse_constant=lambda _: None) if value else None
    if member.rules.file and value:
        result.files.append(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


def _holds(member: FieldSpec, kind: type[Message]) -> bool:
    return member.message is not None and member.message.full_name == kind.DESCRIPTOR.full_name
