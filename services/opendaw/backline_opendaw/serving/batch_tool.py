"""daw_batch. Each op's arguments pass the same checks as a call of its own would."""

import json
from functools import cache
from typing import Any

from google.protobuf import descriptor_pool, message_factory

from backline.opendaw.v1 import opendaw_pb2
from backline.opendaw.v1 import project_pb2 as pb
from backline_opendaw.inspection.differences import differences
from backline_opendaw.project.edit import Edit
from backline_opendaw.serving.tool_set import EDIT_TOOLS
from backline_service.contract.arguments import ArgumentReader
from backline_service.contract.model import ToolSpec, descriptor_set_of, read_tools
from backline_service.contract.results import read_result
from backline_service.errors import InvalidArgument, RackError, nearest_names, quoted
from backline_service.workspace import fold_name

# No rollback could take back the files that these write.
_LEAVE_THE_PROJECT = {
    ("daw_presets", "save"),
    *(("daw_transport", x) for x in ("play", "stop", "panic")),
}


async def daw_batch(edit: Edit, request: pb.DawBatchRequest) -> pb.DawBatchResponse:
    before = edit.song
    response = pb.DawBatchResponse(project=edit.project, preview=request.preview)
    calls, number = [], 0
    try:
        for number, op in enumerate(request.ops, 1):  # noqa: B007
            calls.append(_checked(op, edit.project))
        for number, (tool, arguments) in enumerate(calls, 1):  # noqa: B007
            reply = read_result(tool.response, await EDIT_TOOLS[tool.name](edit, arguments)).content
            reply.pop("project", None)
            response.results.append(json.dumps(reply))
    except RackError as error:
        message = f"Op {number} ({quoted(request.ops[number - 1].tool)}) failed, so none was kept: "
        raise RackError(message + error.message, code=error.code, nearest=error.nearest) from None
    if request.preview:
        response.changes.extend(differences(before, edit.song, edit.catalog))
        await edit.take_back()
    return response


def _checked(op: pb.BatchOp, project: str) -> tuple[ToolSpec, Any]:
    name = "daw_" + fold_name(op.tool).removeprefix("daw_")
    arguments = json.loads(op.args or "{}")
    offered = EDIT_TOOLS.keys() - {"daw_batch"}
    if name not in offered:
        raise InvalidArgument(
            f"A batch takes only {', '.join(sorted(offered))}.",
            nearest=nearest_names(name, offered),
        )
    tool, reader = _reader(name)
    read: Any = reader.read(arguments)
    if (name, arguments.get("action")) in _LEAVE_THE_PROJECT:
        raise InvalidArgument(f"{read.action} cannot be undone, so it needs a call of its own.")
    if fold_name(read.project) not in ("", fold_name(project)):
        raise InvalidArgument("A batch works on one project. Give `project` to daw_batch itself.")
    # The reader's classes are built from descriptors, and do not mix with the generated ones.
    own = descriptor_pool.Default().FindMessageTypeByName(read.DESCRIPTOR.full_name)
    return tool, message_factory.GetMessageClass(own).FromString(read.SerializeToString())


@cache
def _tools() -> dict[str, ToolSpec]:
    return {tool.name: tool for tool in read_tools(descriptor_set_of(opendaw_pb2))}


@cache
def _reader(name: str) -> tuple[ToolSpec, ArgumentReader]:
    return _tools()[name], ArgumentReader(_tools()[name])
