"""MCP results. Some clients read only text and some only structure, so both say the same."""

import base64
import mimetypes
from itertools import accumulate

from mcp.types import CallToolResult, ContentBlock, ImageContent, ResourceLink, TextContent

from backline.rack.v1.results_pb2 import Failure
from backline_gateway.caller import Caller
from backline_gateway.catalog import ListedTool
from backline_gateway.reply_limit import Pager, as_text
from backline_service import logs
from backline_service.contract.model import JsonObject
from backline_service.contract.results import Result


def reply(
    tool: ListedTool | None, result: Result, caller: Caller, pager: Pager | None = None
) -> CallToolResult:
    content = result.content
    if result.failure:
        content = {"error": _error(tool, result.failure), **content}
    elif tool and tool.spec.options.hidden:
        # It goes to a page, and may be sound, which is not worth sending twice.
        return CallToolResult(content=[], structured_content=content, is_error=False)
    links = [
        ResourceLink(name=path, uri=url, mime_type=mimetypes.guess_type(path)[0])
        for path in dict.fromkeys(result.files)
        if (url := caller.link_to(path))
    ]
    if pager and (room := caller.reply_limit):
        # Clients show links as text, so they count. The content names every file all the same.
        totals = accumulate(len(link.model_dump_json(exclude_none=True)) for link in links)
        fitting = [total for total in totals if total <= room // 4]
        links, room = links[: len(fitting)], room - max(fitting, default=0)
        content = pager.first_page(content, room, tool.spec.options.narrow_by if tool else ())
    blocks: list[ContentBlock] = [TextContent(text=as_text(content))]
    blocks += [
        ImageContent(data=base64.b64encode(image.data).decode(), mime_type=image.mime_type)
        for image in result.images
    ]
    blocks += links
    return CallToolResult(
        content=blocks, structured_content=content, is_error=result.failure is not None
    )


def _error(tool: ListedTool | None, failure: Failure) -> JsonObject:
    error: JsonObject = {"code": failure.code, "message": failure.message}
    if failure.outcome and not (tool and tool.spec.read_only):
        error["outcome"] = failure.outcome
    if failure.nearest:
        error["nearest"] = list(failure.nearest)
    if tool and tool.backend:
        error["backend"] = tool.backend.link.name
    return {**error, "request_id": logs.request_id.get()}
