"""The MCP Apps extension, by which a client says that it shows a server's views."""

from mcp.types import ClientCapabilities

EXTENSION_ID = "io.modelcontextprotocol/ui"
MIME_TYPE = "text/html;profile=mcp-app"


def declares_views(capabilities: ClientCapabilities | None) -> bool:
    extensions = (capabilities.extensions if capabilities else None) or {}
    mime_types = extensions.get(EXTENSION_ID, {}).get("mimeTypes")
    return isinstance(mime_types, list) and MIME_TYPE in mime_types
