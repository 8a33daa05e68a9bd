"""The RPCs that compose, transform and explain notes."""

from backline.opendaw.v1 import music_pb2 as pb
from backline_opendaw.serving.generate_tool import daw_generate
from backline_opendaw.serving.theory_tool import daw_theory, without_a_song
from backline_opendaw.serving.tool_set import ToolSet, in_an_edit
from backline_opendaw.serving.transform_tool import daw_notes_transform
from backline_service.handlers import Context


class MusicService(ToolSet):
    DawGenerate = in_an_edit(daw_generate, creates_project=True)
    DawNotesTransform = in_an_edit(daw_notes_transform)
    _theory_in_the_song = in_an_edit(daw_theory)

    async def DawTheory(
        self, request: pb.DawTheoryRequest, context: Context
    ) -> pb.DawTheoryResponse:
        if request.project or request.target or self.library.default_name:
            return await self._theory_in_the_song(request, context)
        return await without_a_song(request)
