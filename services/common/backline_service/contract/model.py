"""Reads a backend's descriptor set into a description of its tools."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from google.protobuf import descriptor_pb2
from google.protobuf.descriptor import Descriptor, FieldDescriptor, MethodDescriptor
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from backline.rack.v1 import options_pb2

JsonObject = dict[str, Any]

# The numbers by which descriptor.proto addresses the parts of a file that carry comments.
_FILE_MESSAGES, _FILE_SERVICES, _MEMBERS, _NESTED_MESSAGES = 4, 6, 2, 3


class ContractError(Exception):
    """The proto cannot be offered as tools."""


@dataclass(frozen=True)
class FieldSpec:
    # As clients see it; `attribute` is its name in the message.
    name: str
    attribute: str
    description: str
    rules: options_pb2.Field
    is_list: bool
    is_map: bool
    has_presence: bool
    # These two describe the value, or each entry of a list or map.
    cpp_type: int
    message: "MessageSpec | None"


@dataclass(eq=False)
class MessageSpec:
    full_name: str
    message_class: type[Message]
    fields: list[FieldSpec] = field(default_factory=list)


@dataclass(frozen=True)
class ToolSpec:
    name: str
    method_path: str
    description: str
    options: options_pb2.Tool
    request: MessageSpec
    response: MessageSpec
    open_world: bool = True

    @property
    def read_only(self) -> bool:
        return self.options.effect == options_pb2.EFFECT_READ


def descriptor_set_of(contract: ModuleType) -> bytes:
    """The descriptors generated beside a `_pb2` module. Unlike the module, they keep comments."""
    return Path(str(contract.__file__)).with_name("descriptors.binpb").read_bytes()


def tool_name(method: MethodDescriptor) -> str:
    """`DawNotesRead` is `daw_notes_read`, and `SetParameter1` is `set_parameter_1`."""
    return "_".join(re.findall(r"[A-Z][a-z]*|[a-z]+|[0-9]+", method.name)).lower()


def tool_options(method: MethodDescriptor) -> options_pb2.Tool | None:
    options = method.GetOptions()
    return options.Extensions[options_pb2.tool] if options.HasExtension(options_pb2.tool) else None


def read_tools(descriptor_set: bytes) -> list[ToolSpec]:
    pool = DescriptorPool()
    try:
        files = descriptor_pb2.FileDescriptorSet.FromString(descriptor_set).file
        for file in files:
            pool.Add(file)
    except (DecodeError, TypeError) as error:
        raise ContractError(f"its descriptors cannot be read: {error}") from error
    reader = _Reader(files)
    return [
        reader.tool(method, options)
        for file in files
        for service in pool.FindFileByName(file.name).services_by_name.values()
        for method in service.methods
        if (options := tool_options(method))
    ]


class _Reader:
    def __init__(self, files: Iterable[descriptor_pb2.FileDescriptorProto]) -> None:
        self._comments: dict[str, str] = {}
        self._messages: dict[str, MessageSpec] = {}
        self._closed_packages: set[str] = set()
        for file in files:
            self._collect_comments(file)
            if file.options.Extensions[options_pb2.closed_world]:
                self._closed_packages.add(file.package)

    def tool(self, method: MethodDescriptor, options: options_pb2.Tool) -> ToolSpec:
        if not options.effect or options.deadline_s <= 0:
            raise ContractError(f"{method.name} must declare its effect and its deadline")
        if method.client_streaming or method.server_streaming:
            raise ContractError(f"{method.name} streams, and a tool is one request and one answer")
        if options.job and "job" not in method.output_type.fields_by_name:
            raise ContractError(f"{method.name} is a job, so its response needs a `job` field")
        request = self._message(method.input_type)
        if unknown := set(options.narrow_by) - {each.name for each in request.fields}:
            raise ContractError(f"{method.name} has no argument {unknown.pop()} to narrow by")
        closed = method.containing_service.file.package in self._closed_packages
        return ToolSpec(
            name=tool_name(method),
            method_path=f"/{method.containing_service.full_name}/{method.name}",
            description=self._comments.get(method.full_name, ""),
            options=options,
            request=request,
            response=self._message(method.output_type),
            open_world=options.open_world if options.HasField("open_world") else not closed,
        )

    def _message(self, descriptor: Descriptor) -> MessageSpec:
        if descriptor.full_name not in self._messages:
            spec = MessageSpec(descriptor.full_name, GetMessageClass(descriptor))
            self._messages[descriptor.full_name] = spec
            spec.fields = [self._field(member) for member in descriptor.fields]
        return self._messages[descriptor.full_name]

    def _field(self, descriptor: FieldDescriptor) -> FieldSpec:
        rules = descriptor.GetOptions().Extensions[options_pb2.field]
        value, entry = descriptor, descriptor.message_type
        if entry is not None and entry.GetOptions().map_entry:
            value = entry.fields_by_name["value"]
        if value.enum_type is not None:
            raise ContractError(f"{descriptor.full_name} is an enum: use a string with `choices`")
        return FieldSpec(
            name=rules.name or descriptor.name,
            attribute=descriptor.name,
            description=self._comments.get(descriptor.full_name, ""),
            rules=rules,
            is_list=descriptor.is_repeated and value is descriptor,
            is_map=value is not descriptor,
            has_presence=descriptor.has_presence,
            cpp_type=value.cpp_type,
            message=self._message(value.message_type) if value.message_type else None,
        )

    def _collect_comments(self, file: descriptor_pb2.FileDescriptorProto) -> None:
        comments = {tuple(at.path): at.leading_comments for at in file.source_code_info.location}

        def collect(scope: str, path: tuple[int, ...], members: Iterable[Any]) -> None:
            for index, member in enumerate(members):
                words = comments.get((*path, _MEMBERS, index), "").split()
                self._comments[f"{scope}.{member.name}"] = " ".join(words)

        def walk(scope: str, path: tuple[int, ...], messages: Iterable[Any]) -> None:
            for index, message in enumerate(messages):
                name = f"{scope}.{message.name}"
                collect(name, (*path, index), message.field)
                walk(name, (*path, index, _NESTED_MESSAGES), message.nested_type)

        walk(file.package, (_FILE_MESSAGES,), file.message_type)
        for index, service in enumerate(file.service):
            collect(f"{file.package}.{service.name}", (_FILE_SERVICES, index), service.method)
