"""Serves the DAW backend: `python -m backline_opendaw`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from backline.opendaw.v1 import opendaw_pb2
from backline_opendaw.engine.bridge import MAX_RENDERS_AT_ONCE
from backline_opendaw.engine.readiness import problems
from backline_opendaw.project.library import Library
from backline_opendaw.project.studio import Studio
from backline_opendaw.serving.audio_service import AudioService
from backline_opendaw.serving.daw_service import DawService
from backline_opendaw.serving.file_service import FileService
from backline_opendaw.serving.music_service import MusicService
from backline_opendaw.serving.preview_service import PreviewService
from backline_opendaw.serving.review_service import ReviewService
from backline_opendaw.serving.tidy_tool import TidyService
from backline_service.serve import Backend, Host, Status, serve

# Only the .od copies are at stake: every edit is already in its project's journal.
LAST_SAVE_S = 3


class DawServicer(
    DawService, PreviewService, FileService, TidyService, MusicService, AudioService, ReviewService
):
    """Answers every service of the contract."""


@asynccontextmanager
async def build(host: Host) -> AsyncIterator[Backend]:
    studio = Studio(host.workspace)
    library = Library(studio)

    async def status() -> Status:
        details = {"engine": "running" if studio.bridge.running else "starts on first use"}
        if studio.bridge.sandboxed is not None:
            details["sandbox"] = "on" if studio.bridge.sandboxed else "off"
        if library.default_name:
            details["project"] = library.default_name
        found = await asyncio.to_thread(problems)
        return Status("openDAW in headless Chromium", problems=found, details=details)

    try:
        yield Backend(DawServicer(studio, library, host.jobs), status)
    finally:
        with suppress(TimeoutError):
            await asyncio.wait_for(library.close(), LAST_SAVE_S)
        await studio.bridge.stop()


if __name__ == "__main__":
    serve("opendaw", opendaw_pb2, build, job_slots=MAX_RENDERS_AT_ONCE)
