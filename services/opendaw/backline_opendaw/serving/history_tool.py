"""daw_history: undo and redo, and named checkpoints."""

import asyncio
from base64 import b64encode

from backline.opendaw.v1 import project_pb2 as pb
from backline_opendaw.inspection.differences import differences
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.names import checked_name
from backline_opendaw.project.outline import updated
from backline_opendaw.project.project import Project
from backline_opendaw.project.song import Song
from backline_service.errors import InvalidArgument

STEPS_LISTED = 20


async def daw_history(project: Project, request: pb.DawHistoryRequest) -> pb.DawHistoryResponse:
    travels, lists = request.action in ("undo", "redo"), request.action == "list"
    if (travels or lists) == bool(request.name) or (request.to and request.action != "diff"):
        raise InvalidArgument(
            "checkpoint, restore, diff and forget need `name`, and only diff takes `to`."
        )
    response = pb.DawHistoryResponse(project=project.name)
    if travels:
        backward = request.action == "undo"
        response.steps.extend(await project.travel(request.steps or 1, backward=backward))
    elif not lists:
        async with project.edit("daw_history") as edit:
            response.changes.extend(await _use_checkpoint(project, edit, request))
    done, undone = await asyncio.to_thread(project.journal.labels)
    response.can_undo, response.can_redo = len(done), len(undone)
    if lists:
        response.steps.extend(done[:STEPS_LISTED])
    if not travels:
        response.checkpoints.extend(await asyncio.to_thread(project.journal.checkpoints))
    return response


async def _use_checkpoint(project: Project, edit: Edit, request: pb.DawHistoryRequest) -> list[str]:
    journal, before = project.journal, edit.song
    if request.action == "checkpoint":
        name = checked_name(request.name, "checkpoint")
        await asyncio.to_thread(journal.set_checkpoint, name, await edit.export())
        return []
    od = await asyncio.to_thread(journal.checkpoint, request.name)
    if request.action == "forget":
        await asyncio.to_thread(journal.set_checkpoint, request.name, None)
        return []
    if request.action == "restore":
        await edit.restore(od)
        return differences(before, edit.song, edit.catalog)
    later = before
    if request.to:
        later = await _song_in(edit, await asyncio.to_thread(journal.checkpoint, request.to))
    return differences(await _song_in(edit, od), later, edit.catalog) or ["nothing differs"]


async def _song_in(edit: Edit, od: bytes) -> Song:
    return updated(Song(), await edit.bridge.call("outlineOf", {"od": b64encode(od).decode()}))
