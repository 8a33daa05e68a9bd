"""The MCP server for one profile."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import anyio.lowlevel
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from backline.rack.v1.options_pb2 import EFFECT_DESTRUCTIVE
from backline_gateway import guidance, resources, views
from backline_gateway.caller import Caller
from backline_gateway.catalog import ListedTool
from backline_gateway.dispatch import Dispatcher
from backline_gateway.legacy_cancel import SESSION_HEADER, CallsInFlight
from backline_gateway.rack_status import VERSION
from backline_service.addresses import REPLY_LIMIT_KEY, parse_reply_limit
from backline_service.contract.model import JsonObject
from backline_service.old_protocols import fit_to_protocol, with_links_as_text
from backline_service.profiles import Profile
from backline_service.views import EXTENSION_ID

Context = ServerRequestContext[Any, Any]
Page = types.PaginatedRequestParams | None


def build_server(
    dispatcher: Dispatcher,
    profile: Profile,
    calls: CallsInFlight,
    identify: Callable[[Any, Profile], Caller],
) -> Server[Any]:
    """`identify` is given the HTTP request, or None over stdio."""
    catalog, workspace = dispatcher.catalog, dispatcher.workspace

    def caller_of(context: Context) -> Caller:
        limit, request = dispatcher.reply_limit, context.request
        if request and request.scope["query_string"] and REPLY_LIMIT_KEY in request.query_params:
            try:
                limit = parse_reply_limit(request.query_params[REPLY_LIMIT_KEY])
            except ValueError as error:
                raise MCPError(types.INVALID_PARAMS, f"Correct the URL. {error}") from None
        caller = identify(request, profile)
        return replace(caller, reply_limit=limit, has_views=views.shows_views(context))

    async def offered(context: Context) -> dict[str, ListedTool]:
        await catalog.listed()
        caller = caller_of(context)
        return {name: tool for name, tool in catalog.tools.items() if caller.may_use(tool)}

    async def list_tools(context: Context, page: Page) -> types.ListToolsResult:
        tools, has_views = (await offered(context)).values(), views.shows_views(context)
        return types.ListToolsResult(tools=[_listing(tool, has_views) for tool in tools])

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        async def report(fraction: float, message: str) -> None:
            await context.session.report_progress(fraction, 1.0, message)

        caller = caller_of(context)
        session = context.request.headers.get(SESSION_HEADER) if context.request else None
        with calls.cancellable(session, context.request_id):
            try:
                result = await dispatcher.call(caller, params.name, params.arguments or {}, report)
                if caller.has_views and views.reaches_player(catalog.tools.get(params.name)):
                    # claude.ai gives a view no result at all if that holds a link.
                    return with_links_as_text(result)
                return fit_to_protocol(result, context.protocol_version)
            except asyncio.CancelledError:
                # gRPC swaps anyio's cancellation for one of its own, which no scope would catch.
                await anyio.lowlevel.checkpoint_if_cancelled()
                raise
        cancelled = "The call was cancelled. If it was a write, the outcome is unknown."
        return types.CallToolResult(content=[types.TextContent(text=cancelled)], is_error=True)

    async def list_prompts(context: Context, page: Page) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=guidance.list_prompts(await offered(context)))

    async def get_prompt(
        context: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        return guidance.get_prompt(await offered(context), params.name, params.arguments or {})

    async def list_resources(context: Context, page: Page) -> types.ListResourcesResult:
        if caller_of(context).on_stage:
            return types.ListResourcesResult(resources=[])
        listed = await asyncio.to_thread(resources.list_resources, workspace)
        if views.shows_views(context):
            listed.resources.append(views.PLAYER)
        return listed

    async def list_templates(context: Context, page: Page) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[resources.TEMPLATE])

    async def read_resource(
        context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if caller_of(context).on_stage:
            raise MCPError(types.INVALID_REQUEST, "The stage's token reads no files.")
        if params.uri == views.PLAYER_URI:
            return views.read_player()
        return await asyncio.to_thread(resources.read_resource, workspace, params.uri)

    def input_schema(name: str) -> JsonObject | None:
        tool = catalog.tools.get(name)
        return tool.arguments.schema if tool else None

    server = Server(
        "backline",
        title="Backline",
        version=VERSION,
        instructions=guidance.instructions(profile),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
        on_list_resources=list_resources,
        on_list_resource_templates=list_templates,
        on_read_resource=read_resource,
        get_tool_input_schema=input_schema,
    )
    # The default makes an OpenTelemetry span for each call, which nothing here collects.
    server.middleware.clear()
    server.extensions[EXTENSION_ID] = {}
    return server


def _listing(tool: ListedTool, has_views: bool) -> types.Tool:
    spec = tool.spec
    return types.Tool(
        name=tool.name,
        title=spec.options.title or None,
        description=spec.description,
        input_schema=tool.arguments.schema,
        _meta=views.tool_meta(tool) if has_views else None,
        annotations=types.ToolAnnotations(
            read_only_hint=spec.read_only,
            destructive_hint=spec.options.effect == EFFECT_DESTRUCTIVE,
            idempotent_hint=spec.read_only,
            open_world_hint=spec.open_world,
        ),
    )
