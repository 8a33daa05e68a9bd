"""Workspace files as MCP resources."""

import base64
import mimetypes
from urllib.parse import quote, unquote, urlsplit

from mcp import MCPError, types

from backline.rack.v1.rack_pb2 import RackFilesRequest
from backline_gateway.file_links import FILES_PATH
from backline_gateway.rack_files import rack_files
from backline_service.errors import LimitExceeded, NotFound, RackError, quoted
from backline_service.workspace import Workspace

PREFIX = "backline://files/"
MAX_LISTED = 200
MAX_READ_BYTES = 8 * 2**20
TEMPLATE = types.ResourceTemplate(
    name="file",
    uri_template=PREFIX + "{+path}",
    description=f"A workspace file of up to {MAX_READ_BYTES // 2**20} MiB.",
)


def list_resources(workspace: Workspace) -> types.ListResourcesResult:
    try:
        files = rack_files(workspace, RackFilesRequest(limit=MAX_LISTED)).files
    except RackError as error:
        raise MCPError(types.INVALID_REQUEST, error.message) from None
    return types.ListResourcesResult(
        resources=[
            types.Resource(
                name=file.path,
                uri=PREFIX + quote(file.path),
                size=file.bytes,
                mime_type=mimetypes.guess_type(file.path)[0],
            )
            for file in files
        ]
    )


def read_resource(workspace: Workspace, uri: str) -> types.ReadResourceResult:
    """Takes the listed addresses, and the links in results."""
    try:
        file = Workspace(workspace.root).readable(_path_in(uri))
        if file.stat().st_size > MAX_READ_BYTES:
            raise LimitExceeded(
                f"A resource is at most {MAX_READ_BYTES // 2**20} MiB. "
                "Download this file by its link, which rack_files gives."
            )
    except RackError as error:
        raise MCPError(types.INVALID_PARAMS, error.message, {"uri": uri}) from None
    blob = base64.b64encode(file.read_bytes()).decode()
    mime_type = mimetypes.guess_type(file.name)[0]
    contents = types.BlobResourceContents(uri=uri, blob=blob, mime_type=mime_type)
    return types.ReadResourceResult(contents=[contents])


def _path_in(uri: str) -> str:
    if uri.startswith(PREFIX):
        return unquote(uri.removeprefix(PREFIX))
    if uri.startswith("file:///"):
        return unquote(urlsplit(uri).path)
    if uri.startswith(("http://", "https://")) and FILES_PATH in uri:
        return unquote(uri.partition(FILES_PATH)[2].partition("?")[0])
    raise NotFound(f"There is no resource {quoted(uri)}. Their addresses begin with {PREFIX}.")
