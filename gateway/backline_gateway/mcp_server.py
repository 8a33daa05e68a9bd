"""The MCP server for one profile."""

import asyncio
from typing import Any

import anyio.lowlevel
from mcp import types
from mcp.server import Server, ServerRequestContext

from backline.rack.v1.options_pb2 import EFFECT_DESTRUCTIVE
from backline_gateway.catalog import ListedTool
from backline_gateway.dispatch import Dispatcher
from backline_gateway.legacy_cancel import SESSION_HEADER, CallsInFlight
from backline_gateway.rack_status import VERSION
from backline_service.contract.model import JsonObject
from backline_service.profiles import Profile

INSTRUCTIONS = (
    "Backline runs a studio rack. Things have names, values have real units, and paths are "
    "relative to the workspace (rack_files). A failed write states its outcome: after `not_sent` "
    "or `refused` nothing changed; after `unknown`, read the state before you repeat it. When a "
    "result is only a `job` that is still running, wait for it with rack_job. When a tool is "
    "unavailable, rack_status gives the cause and the fix."
)
Context = ServerRequestContext[Any, Any]


def build_server(dispatcher: Dispatcher, profile: Profile, calls: CallsInFlight) -> Server[Any]:
    catalog = dispatcher.catalog

    async def list_tools(
        context: Context, params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        await catalog.settled()
        offered = [tool for tool in catalog.tools.values() if tool.is_in(profile)]
        return types.ListToolsResult(tools=[_listing(tool) for tool in offered])

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        async def report(fraction: float, message: str) -> None:
            await context.session.report_progress(fraction, 1.0, message)

        session = context.request.headers.get(SESSION_HEADER) if context.request else None
        with calls.cancellable(session, context.request_id):
            try:
                return await dispatcher.call(profile, params.name, params.arguments or {}, report)
            except asyncio.CancelledError:
                # gRPC swaps anyio's cancellation for one of its own, which no scope would catch.
                await anyio.lowlevel.checkpoint_if_cancelled()
                raise
        cancelled = "The call was cancelled. If it was a write, the outcome is unknown."
        return types.CallToolResult(content=[types.TextContent(text=cancelled)], is_error=True)

    def input_schema(name: str) -> JsonObject | None:
        tool = catalog.tools.get(name)
        return tool.arguments.schema if tool else None

    return Server(
        "backline",
        title="Backline",
        version=VERSION,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        get_tool_input_schema=input_schema,
    )


def _listing(tool: ListedTool) -> types.Tool:
    spec = tool.spec
    return types.Tool(
        name=tool.name,
        title=spec.options.title or None,
        description=spec.description,
        input_schema=tool.arguments.schema,
        annotations=types.ToolAnnotations(
            read_only_hint=spec.read_only,
            destructive_hint=spec.options.effect == EFFECT_DESTRUCTIVE,
        ),
    )
