"""The DAW backend, as far as stems need it."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from backline.opendaw.v1 import files_pb2 as pb
from backline_service.errors import RackError, Unavailable
from backline_service.link import Link
from backline_service.settings import RackSettings

SERVICE = "/backline.opendaw.v1.FileService"
LIST_S = 5
# No client waits on this call, and long stems take a while to store.
IMPORT_S = 300


async def default_project(settings: RackSettings) -> str:
    """Empty if there is none, or no DAW answers: it may be back by the time of the import."""
    request = pb.DawProjectRequest(action="list")
    try:
        async with _link(settings) as link:
            listed = await link.call(
                f"{SERVICE}/DawProject", request, pb.DawProjectResponse, LIST_S, write=False
            )
    except RackError:
        return ""
    return listed.project


async def import_tracks(
    settings: RackSettings, files: Sequence[str], project: str
) -> pb.DawImportResponse:
    """One edit, so that all the tracks arrive or none does."""
    request = pb.DawImportRequest(files=files, project=project)
    async with _link(settings) as link:
        return await link.call(
            f"{SERVICE}/DawImport", request, pb.DawImportResponse, IMPORT_S, write=True
        )


@asynccontextmanager
async def _link(settings: RackSettings) -> AsyncIterator[Link]:
    if "opendaw" not in settings.backends:
        raise Unavailable("This rack has no opendaw backend.")
    link = Link.to("opendaw", settings)
    try:
        yield link
    finally:
        await link.close()
