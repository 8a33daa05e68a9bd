"""The DAW backend, as far as stems need it."""

from collections.abc import Sequence

from backline.opendaw.v1.files_pb2 import DawImportRequest, DawImportResponse
from backline_service.errors import Unavailable
from backline_service.link import Link
from backline_service.settings import RackSettings

IMPORT_METHOD = "/backline.opendaw.v1.FileService/DawImport"
# No client waits on this call, and long stems take a while to store.
IMPORT_S = 300


async def import_tracks(
    settings: RackSettings, files: Sequence[str], project: str
) -> DawImportResponse:
    """One edit, so that all the tracks arrive or none does."""
    if "opendaw" not in settings.backends:
        raise Unavailable("This rack has no opendaw backend.")
    link = Link.to("opendaw", settings)
    try:
        request = DawImportRequest(files=files, project=project)
        return await link.call(IMPORT_METHOD, request, DawImportResponse, IMPORT_S, write=True)
    finally:
        await link.close()
