"""The DAW's RPCs."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from typing import Any, Protocol, TypeVar

from backline.opendaw.v1 import files_pb2, project_pb2
from backline_opendaw.editing.render_requests import OutputRequest, resolve_output
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.library import Library
from backline_opendaw.project.studio import Studio
from backline_opendaw.render import Rendered, plan, render
from backline_opendaw.serving import catalog_tool, song_tools
from backline_opendaw.serving.messages import plain
from backline_opendaw.serving.project_tool import ProjectActions
from backline_service.handlers import Context
from backline_service.jobs import Jobs, Progress

STEPS_LISTED = 20


class NamesProject(Protocol):
    project: str


Request = TypeVar("Request", bound=NamesProject)
Response = TypeVar("Response")


def _in_an_edit(
    tool: Callable[[Edit, Request], Awaitable[Response]], *, creates_project: bool = False
) -> Callable[["DawServicer", Request, Context], Awaitable[Response]]:
    """With `creates_project`, the first call in an empty workspace needs no daw_project."""

    async def rpc(servicer: "DawServicer", request: Request, context: Context) -> Response:
        project = await servicer.library.choose(request.project, create=creates_project)
        async with project.edit(tool.__name__) as edit:
            return await tool(edit, request)

    return rpc


class DawServicer:
    DawRead = _in_an_edit(song_tools.daw_read)
    DawTimeline = _in_an_edit(song_tools.daw_timeline, creates_project=True)
    DawTracks = _in_an_edit(song_tools.daw_tracks, creates_project=True)
    DawMix = _in_an_edit(song_tools.daw_mix)
    DawNotesWrite = _in_an_edit(song_tools.daw_notes_write)
    DawNotesRead = _in_an_edit(song_tools.daw_notes_read)
    DawDevices = _in_an_edit(song_tools.daw_devices)
    DawParams = _in_an_edit(song_tools.daw_params)
    DawKit = _in_an_edit(song_tools.daw_kit, creates_project=True)
    DawAudio = _in_an_edit(song_tools.daw_audio, creates_project=True)
    DawImport = _in_an_edit(song_tools.daw_import, creates_project=True)
    DawDelete = _in_an_edit(song_tools.daw_delete)

    def __init__(self, studio: Studio, library: Library, jobs: Jobs) -> None:
        self.library = library
        self._studio = studio
        self._jobs = jobs

    async def DawProject(
        self, request: project_pb2.DawProjectRequest, context: Context
    ) -> project_pb2.DawProjectResponse:
        return await ProjectActions(self.library, self._studio.workspace).run(request)

    async def DawCatalog(
        self, request: project_pb2.DawCatalogRequest, context: Context
    ) -> project_pb2.DawCatalogResponse:
        match request.kind:
            case "device":
                entries = catalog_tool.device_entries(await self._studio.catalog(), request.query)
            case "sound":
                entries = catalog_tool.sound_entries(request.query)
            case _:
                entries = catalog_tool.notation_entries(request.query)
        return project_pb2.DawCatalogResponse(entries=entries)

    async def DawHistory(
        self, request: project_pb2.DawHistoryRequest, context: Context
    ) -> project_pb2.DawHistoryResponse:
        project = await self.library.choose(request.project)
        travelled = None
        if request.action != "list":
            travelled = await project.travel(request.steps or 1, backward=request.action == "undo")
        done, undone = await asyncio.to_thread(project.journal.labels)
        return project_pb2.DawHistoryResponse(
            project=project.name,
            steps=travelled or done[:STEPS_LISTED],
            can_undo=len(done),
            can_redo=len(undone),
        )

    async def DawRender(
        self, request: files_pb2.DawRenderRequest, context: Context
    ) -> files_pb2.DawRenderResponse:
        studio = self._studio
        project = await self.library.choose(request.project)
        wanted = [plain(OutputRequest, output) for output in request.outputs] or [OutputRequest()]
        tail_s = request.tail_s if request.HasField("tail_s") else None
        # The song is taken now, so edits made while the job waits are not in the render.
        async with project.edit() as edit:
            outputs = [resolve_output(edit, output) for output in wanted]
            plan.check(outputs, tail_s)
            od = await edit.export()

        async def work(progress: Progress) -> files_pb2.DawRenderResponse:
            files = await render(
                studio.bridge, studio.workspace, od, outputs, tail_s=tail_s, progress=progress
            )
            return files_pb2.DawRenderResponse(project=project.name, outputs=map(self._file, files))

        return files_pb2.DawRenderResponse(job=self._jobs.start(work))

    def _file(self, rendered: Rendered) -> files_pb2.RenderedFile:
        facts: dict[str, Any] = {
            name: round(value, 3 if name == "seconds" else 2) if isinstance(value, float) else value
            for name, value in asdict(rendered).items()
        }
        facts["path"] = self._studio.workspace.relative(rendered.path)
        return files_pb2.RenderedFile(**facts)
