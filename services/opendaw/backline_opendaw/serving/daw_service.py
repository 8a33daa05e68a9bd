"""The RPCs that read and edit a song."""

from functools import cached_property

from backline.opendaw.v1 import project_pb2, regions_pb2
from backline_opendaw.serving import (
    catalog_tool,
    device_tools,
    mixing_tools,
    region_tools,
    song_tools,
)
from backline_opendaw.serving.batch_tool import daw_batch
from backline_opendaw.serving.history_tool import daw_history
from backline_opendaw.serving.read_tool import daw_read
from backline_opendaw.serving.tool_set import EDIT_TOOLS, ToolSet, in_an_edit
from backline_opendaw.serving.transport_tool import Previews, daw_transport
from backline_service.handlers import Context

EDIT_TOOLS["daw_transport"] = daw_transport


class DawService(ToolSet):
    DawRead = in_an_edit(daw_read)
    DawBatch = in_an_edit(daw_batch, creates_project=True)
    DawTimeline = in_an_edit(song_tools.daw_timeline, creates_project=True)
    DawTracks = in_an_edit(song_tools.daw_tracks, creates_project=True)
    DawMix = in_an_edit(song_tools.daw_mix)
    DawNotesWrite = in_an_edit(song_tools.daw_notes_write)
    DawNotesRead = in_an_edit(song_tools.daw_notes_read)
    DawDelete = in_an_edit(song_tools.daw_delete)
    DawDevices = in_an_edit(device_tools.daw_devices)
    DawParams = in_an_edit(device_tools.daw_params)
    DawKit = in_an_edit(device_tools.daw_kit, creates_project=True)
    DawScript = in_an_edit(device_tools.daw_script)
    DawPresets = in_an_edit(device_tools.daw_presets, creates_project=True)
    DawAudio = in_an_edit(region_tools.daw_audio, creates_project=True)
    DawRegions = in_an_edit(region_tools.daw_regions)
    DawArrange = in_an_edit(region_tools.daw_arrange)
    DawClips = in_an_edit(region_tools.daw_clips)
    DawRoute = in_an_edit(mixing_tools.daw_route)
    DawAutomate = in_an_edit(mixing_tools.daw_automate)

    async def DawCatalog(
        self, request: project_pb2.DawCatalogRequest, context: Context
    ) -> project_pb2.DawCatalogResponse:
        entries = await catalog_tool.entries(self.studio, request.kind, request.query)
        return project_pb2.DawCatalogResponse(entries=entries)

    async def DawHistory(
        self, request: project_pb2.DawHistoryRequest, context: Context
    ) -> project_pb2.DawHistoryResponse:
        return await daw_history(await self.library.choose(request.project), request)

    async def DawTransport(
        self, request: regions_pb2.DawTransportRequest, context: Context
    ) -> regions_pb2.DawTransportResponse:
        return await self._previews.run(await self.library.choose(request.project), request)

    @cached_property
    def _previews(self) -> Previews:
        return Previews(self.jobs)
