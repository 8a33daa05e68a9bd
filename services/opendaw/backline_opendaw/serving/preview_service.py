"""The RPCs behind the listening page and the player in a chat."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from backline.opendaw.v1 import preview_pb2 as pb
from backline_opendaw.project.song import Song
from backline_opendaw.render.bar_map import bar_map
from backline_opendaw.render.previews import Previews, Version, version_of
from backline_opendaw.render.specs import Output
from backline_opendaw.serving.side_process import SideProcesses
from backline_opendaw.serving.tool_set import ToolSet
from backline_service.child_process import ChildModule
from backline_service.errors import Conflict, InvalidArgument, quoted
from backline_service.handlers import Context
from backline_service.workspace import Workspace

if TYPE_CHECKING:
    from backline_opendaw.serving import preview_tool
else:
    preview_tool = ChildModule("backline_opendaw.serving.preview_tool")

# Under the tool's deadline. A longer file goes on being read.
OUTLINE_WAIT_S = 20
AT_ONCE = 2
_VERSION = re.compile(r"[0-9a-f-]+")


class PreviewService(ToolSet):
    async def AudioOutline(
        self, request: pb.AudioOutlineRequest, context: Context
    ) -> pb.AudioOutlineResponse:
        return await self._previewer.outline(request)

    async def AudioPiece(
        self, request: pb.AudioPieceRequest, context: Context
    ) -> pb.AudioPieceResponse:
        return pb.AudioPieceResponse(mp3=await self._previewer.piece(request))

    @cached_property
    def _previewer(self) -> "Previewer":
        return Previewer(self.studio.workspace)


class Previewer:
    """Reads each version of a file once, outside the job queue, which renders may fill."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._previews = Previews(workspace)
        self._processes = SideProcesses()
        self._outlines_under_way: dict[str, asyncio.Task[bytes]] = {}
        self._outline_slots = asyncio.Semaphore(AT_ONCE)
        self._piece_slots = asyncio.Semaphore(AT_ONCE)

    async def outline(self, request: pb.AudioOutlineRequest) -> pb.AudioOutlineResponse:
        version, *earlier = await asyncio.to_thread(self._versions, request.file, request.version)
        if request.HasField("written_after"):
            while earlier and earlier[0].written_at >= request.written_after:
                version = earlier.pop(0)
        stored = self._previews.read("outlines", version.id)
        if stored is None:
            if version.id not in self._outlines_under_way:
                self._outlines_under_way[version.id] = asyncio.create_task(self._read(version))
            reading = self._outlines_under_way[version.id]
            await asyncio.wait([reading], timeout=OUTLINE_WAIT_S)
            if not reading.done():
                return pb.AudioOutlineResponse(version=version.id, pending=True)
            stored = reading.result()
        response = pb.AudioOutlineResponse.FromString(stored)
        response.version = version.id
        response.earlier_version = earlier[0].id if earlier else ""
        if bars := self._previews.read("bars", version.id):
            response.bar_map.ParseFromString(bars)
        return response

    async def piece(self, request: pb.AudioPieceRequest) -> bytes:
        if not _VERSION.fullmatch(request.version):
            raise InvalidArgument("`version` must be one that audio_outline gave.")
        name = f"{request.version}-{request.index}.mp3"
        if stored := self._previews.read("pieces", name):
            return stored
        version, *_ = await asyncio.to_thread(self._versions, request.file, request.version)
        async with self._piece_slots:
            if stored := self._previews.read("pieces", name):
                return stored
            run = await self._processes.run(preview_tool.pieces, version.content, request.index)
            named = {f"{version.id}-{index}.mp3": mp3 for index, mp3 in run.items()}
            await asyncio.to_thread(self._previews.keep, "pieces", named)
        if name not in named:
            raise InvalidArgument(f"{quoted(request.file)} ends before piece {request.index}.")
        return named[name]

    def _versions(self, file: str, version_id: str) -> list[Version]:
        """The one asked for, and those before it."""
        versions = self._previews.versions(self._workspace.readable(file))
        ids = [version.id for version in versions]
        if version_id and version_id not in ids:
            raise Conflict(f"{quoted(file)} has changed since it was opened. Open it again.")
        return versions[ids.index(version_id) :] if version_id else versions

    async def _read(self, version: Version) -> bytes:
        try:
            async with self._outline_slots:
                outline = await self._processes.run(preview_tool.outline, version.content)
            await asyncio.to_thread(self._previews.keep, "outlines", {version.id: outline})
            return outline
        finally:
            del self._outlines_under_way[version.id]


def keep_bar_maps(previews: Previews, project: str, song: Song, outputs: Sequence[Output]) -> None:
    """For files that have just been rendered from `song`. It blocks."""
    maps = {}
    for output in outputs:
        found = bar_map(song, output)
        message = pb.BarMap(project=project)
        for number, start_s in found.bars:
            message.bars.add(number=number, start_s=round(start_s, 3))
        for name, start_s in found.sections:
            message.sections.add(name=name, start_s=round(start_s, 3))
        with suppress(OSError):  # Moved already.
            maps[version_of(output.path).id] = message.SerializeToString()
    previews.keep("bars", maps)
