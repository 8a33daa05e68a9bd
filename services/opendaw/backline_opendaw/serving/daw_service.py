"""The RPCs that read and edit a song."""

import asyncio

from backline.opendaw.v1 import project_pb2
from backline_opendaw.serving import catalog_tool, mixing_tools, song_tools
from backline_opendaw.serving.tool_set import ToolSet, in_an_edit
from backline_service.handlers import Context

STEPS_LISTED = 20


class DawService(ToolSet):
    DawRead = in_an_edit(song_tools.daw_read)
    DawTimeline = in_an_edit(song_tools.daw_timeline, creates_project=True)
    DawTracks = in_an_edit(song_tools.daw_tracks, creates_project=True)
    DawMix = in_an_edit(song_tools.daw_mix)
    DawNotesWrite = in_an_edit(song_tools.daw_notes_write)
    DawNotesRead = in_an_edit(song_tools.daw_notes_read)
    DawDevices = in_an_edit(song_tools.daw_devices)
    DawParams = in_an_edit(song_tools.daw_params)
    DawKit = in_an_edit(song_tools.daw_kit, creates_project=True)
    DawAudio = in_an_edit(song_tools.daw_audio, creates_project=True)
    DawRoute = in_an_edit(mixing_tools.daw_route)
    DawAutomate = in_an_edit(mixing_tools.daw_automate)
    DawDelete = in_an_edit(song_tools.daw_delete)

    async def DawCatalog(
        self, request: project_pb2.DawCatalogRequest, context: Context
    ) -> project_pb2.DawCatalogResponse:
        match request.kind:
            case "device":
                entries = catalog_tool.device_entries(await self.studio.catalog(), request.query)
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
