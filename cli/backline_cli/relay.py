"""Serves a remote rack over stdio, for clients that can only start a local program."""

import json
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from mcp import Client, MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from backline_cli.client import use_rack
from backline_cli.options import Options
from backline_service.errors import RackError
from backline_service.old_protocols import fit_to_protocol
from backline_service.views import EXTENSION_ID, declares_views

Answer = TypeVar("Answer")
Context = ServerRequestContext[Any, Any]


async def relay(options: Options) -> None:
    # A connection for each request, so that the relay outlives any outage of the rack.
    async def forward(context: Context, question: Callable[[Client], Awaitable[Answer]]) -> Answer:
        shows_views = declares_views(context.session.client_capabilities)
        return await use_rack(options, question, shows_views=shows_views)

    async def ask(context: Context, question: Callable[[Client], Awaitable[Answer]]) -> Answer:
        try:
            return await forward(context, question)
        except RackError as error:
            raise MCPError(types.INTERNAL_ERROR, error.message) from None

    async def call_tool(
        context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        report = context.session.report_progress
        try:
            result = await forward(
                context,
                lambda rack: rack.call_tool(call.name, call.arguments, progress_callback=report),
            )
        except RackError as error:
            failed = {
                "error": {"code": error.code, "message": error.message, "outcome": error.outcome}
            }
            text = types.TextContent(text=json.dumps(failed, ensure_ascii=False))
            return types.CallToolResult(content=[text], structured_content=failed, is_error=True)
        return fit_to_protocol(result, context.protocol_version)

    async def instructions(rack: Client) -> str | None:
        return rack.instructions

    server: Server[Any] = Server(
        "backline",
        title="Backline",
        instructions=await use_rack(options, instructions),
        on_call_tool=call_tool,
        on_list_tools=lambda context, _: ask(context, lambda rack: rack.list_tools()),
        on_list_prompts=lambda context, _: ask(context, lambda rack: rack.list_prompts()),
        on_get_prompt=lambda context, get: ask(
            context, lambda rack: rack.get_prompt(get.name, get.arguments)
        ),
        on_list_resources=lambda context, _: ask(context, lambda rack: rack.list_resources()),
        on_list_resource_templates=lambda context, _: ask(
            context, lambda rack: rack.list_resource_templates()
        ),
        on_read_resource=lambda context, read: ask(
            context, lambda rack: rack.read_resource(read.uri)
        ),
    )
    server.extensions[EXTENSION_ID] = {}
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())
