"""The RPCs for projects, and for files going in and out of them."""

import asyncio
from dataclasses import asdict
from functools import partial
from typing import Any

from backline.opendaw.v1 import files_pb2
from backline_opendaw.devices.parameters import tidy
from backline_opendaw.editing.arrangement import timeline
from backline_opendaw.engine.sample_holds import SampleHold
from backline_opendaw.interchange.exporting import ExportRequest, export
from backline_opendaw.interchange.importing import Imported, Sources, add_sources, import_files
from backline_opendaw.interchange.recordings import QUICK_BYTES
from backline_opendaw.project.edit import Edit
from backline_opendaw.render import Rendered, plan, render
from backline_opendaw.render.background import in_background
from backline_opendaw.render.previews import Previews
from backline_opendaw.render.requests import OutputRequest, resolve_outputs
from backline_opendaw.serving.messages import plain, track_message
from backline_opendaw.serving.preview_service import keep_bar_maps
from backline_opendaw.serving.project_tool import ProjectActions
from backline_opendaw.serving.tool_set import EDIT_TOOLS, ToolSet
from backline_service.handlers import Context
from backline_service.jobs import Progress


async def daw_import(
    edit: Edit, request: files_pb2.DawImportRequest
) -> files_pb2.DawImportResponse:
    imported = await import_files(edit, request.files, request.at, request.tempo)
    return _import_response(edit, request, imported)


def _import_response(
    edit: Edit, request: files_pb2.DawImportRequest, imported: Imported
) -> files_pb2.DawImportResponse:
    song, start = edit.song, timeline.position(edit, request.at)
    return files_pb2.DawImportResponse(
        project=edit.project,
        tracks=[track_message(song, track) for track in imported.tracks],
        bpm=tidy(song.tempo.bpm_at(start)),
        sig=str(song.meter.signature_of(song.meter.bar_at(start))),
        warnings=imported.warnings,
    )


EDIT_TOOLS["daw_import"] = daw_import


async def _import_alone(
    tools: ToolSet, request: files_pb2.DawImportRequest, context: Context
) -> files_pb2.DawImportResponse:
    """Outside a batch the audio is stored before the edit begins, so other edits go on."""
    project = await tools.library.choose(request.project, create=True)
    sources = await asyncio.to_thread(Sources, tools.studio.samples, request.files)
    async with project.edit() as edit:
        timeline.position(edit, request.at)

    async def work(progress: Progress) -> files_pb2.DawImportResponse:
        with SampleHold():
            stored = await in_background(partial(sources.audio.store, progress))
            async with project.edit("daw_import") as edit:
                added = await add_sources(edit, sources, stored, request.at, request.tempo)
                return _import_response(edit, request, added)

    if request.background and sources.audio.size > QUICK_BYTES:
        return files_pb2.DawImportResponse(job=tools.jobs.start(work))
    return await work(lambda fraction, message: None)


class FileService(ToolSet):
    DawImport = _import_alone

    async def DawProject(
        self, request: files_pb2.DawProjectRequest, context: Context
    ) -> files_pb2.DawProjectResponse:
        return await ProjectActions(self.library, self.studio.workspace).run(request)

    async def DawExport(
        self, request: files_pb2.DawExportRequest, context: Context
    ) -> files_pb2.DawExportResponse:
        # Not a tool that a batch can hold: a file cannot be taken back with the batch.
        project = await self.library.choose(request.project)
        wanted = ExportRequest(request.format, request.path, request.tracks, request.range)
        async with project.edit() as edit:
            exported = await export(edit, wanted)
        facts = asdict(exported)
        facts["path"] = self.studio.workspace.relative(exported.path)
        return files_pb2.DawExportResponse(project=project.name, **facts)

    async def DawRender(
        self, request: files_pb2.DawRenderRequest, context: Context
    ) -> files_pb2.DawRenderResponse:
        studio = self.studio
        project = await self.library.choose(request.project)
        wanted = [plain(OutputRequest, output) for output in request.outputs] or [OutputRequest()]
        tail_s = request.tail_s if request.HasField("tail_s") else None
        # The song is taken now, so edits made while the job waits are not in the render.
        async with project.edit() as edit:
            resolved = [resolve_outputs(edit, output, request.count_in) for output in wanted]
            outputs = [output for files, _ in resolved for output in files]
            warnings = dict.fromkeys(warning for _, found in resolved for warning in found)
            plan.check(outputs, tail_s)
            od, song = await edit.export(), edit.song
            hold = SampleHold(od)

        async def work(progress: Progress) -> files_pb2.DawRenderResponse:
            previews = Previews(studio.workspace)
            with hold:
                await asyncio.to_thread(previews.keep_earlier, [output.path for output in outputs])
                files = await render(
                    studio.bridge, studio.workspace, od, outputs, tail_s=tail_s, progress=progress
                )
            await asyncio.to_thread(keep_bar_maps, previews, project.name, song, outputs)
            return files_pb2.DawRenderResponse(
                project=project.name, outputs=map(self._file, files), warnings=warnings
            )

        return files_pb2.DawRenderResponse(job=self.jobs.start(work))

    def _file(self, rendered: Rendered) -> files_pb2.RenderedFile:
        facts: dict[str, Any] = {
            name: round(value, 3 if name == "seconds" else 2) if isinstance(value, float) else value
            for name, value in asdict(rendered).items()
        }
        facts["path"] = self.studio.workspace.relative(rendered.path)
        return files_pb2.RenderedFile(**facts)
