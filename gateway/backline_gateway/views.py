"""MCP Apps: the player that a chat client shows beside a render, a master or a split."""

from typing import Any

from mcp import types
from mcp.server import ServerRequestContext

from backline_gateway.catalog import ListedTool
from backline_gateway.legacy_cancel import SESSION_HEADER, VIEWS_MARK
from backline_gateway.pages import document
from backline_service.views import MIME_TYPE, declares_views

PLAYER_URI = "ui://backline/player.html"
# It names no domain: all that it plays comes through the client, as the results of tools.
_PLAYER_META = {"ui": {"prefersBorder": True}}
PLAYER = types.Resource(name="player", uri=PLAYER_URI, mime_type=MIME_TYPE, _meta=_PLAYER_META)


def shows_views(context: ServerRequestContext[Any, Any]) -> bool:
    session = context.request.headers.get(SESSION_HEADER, "") if context.request else ""
    return session.endswith(VIEWS_MARK) or declares_views(context.session.client_capabilities)


def tool_meta(tool: ListedTool) -> dict[str, Any] | None:
    if tool.spec.options.hidden:
        return {"ui": {"visibility": ["app"]}}
    return {"ui": {"resourceUri": PLAYER_URI}} if tool.spec.options.player else None


def reaches_player(tool: ListedTool | None) -> bool:
    """The player waits with rack_job for a result that outlasts its call."""
    return tool is not None and (tool.spec.options.player or tool.name == "rack_job")


def read_player() -> types.ReadResourceResult:
    contents = types.TextResourceContents(
        uri=PLAYER_URI, mime_type=MIME_TYPE, text=document("chat"), _meta=_PLAYER_META
    )
    return types.ReadResourceResult(contents=[contents])
