"""Results for clients of MCP's early versions. A strict one discards what it does not know."""

from mcp.types import CallToolResult, ResourceLink, TextContent

FIRST_WITH_LINKS = "2025-06-18"


def fit_to_protocol(result: CallToolResult, version: str) -> CallToolResult:
    return with_links_as_text(result) if version < FIRST_WITH_LINKS else result


def with_links_as_text(result: CallToolResult) -> CallToolResult:
    result.content = [
        TextContent(text=f"{block.name}: {block.uri}") if isinstance(block, ResourceLink) else block
        for block in result.content
    ]
    return result
