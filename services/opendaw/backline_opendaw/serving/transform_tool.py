"""daw_notes_transform."""

import json

from backline.opendaw.v1 import music_pb2 as pb
from backline_music.transforms import key_after, read_steps
from backline_music.transforms.selection import Filter
from backline_opendaw.composing.listening import spelling_key
from backline_opendaw.composing.transforming import (
    copy,
    key_in_use,
    move_key,
    put_back,
    whole_song,
    work_out,
)
from backline_opendaw.project.edit import Edit
from backline_opendaw.serving.generate_tool import chosen_seed, previewed
from backline_opendaw.serving.messages import plain
from backline_service.errors import quoted


async def daw_notes_transform(
    edit: Edit, request: pb.DawNotesTransformRequest
) -> pb.DawNotesTransformResponse:
    steps = read_steps([json.loads(step) for step in request.steps])
    seed, key = chosen_seed(request), await key_in_use(edit, steps)
    targets, passed_over = whole_song(edit.song, request.targets, steps)
    changes = await work_out(edit, targets, steps, plain(Filter, request.where), key, seed)
    response = pb.DawNotesTransformResponse(project=edit.project, seed=seed, key=str(key or ""))
    response.warnings.extend(passed_over)
    for change in changes:
        reading, before, after = change.reading, set(change.before), set(change.after)
        part = response.parts.add(
            target=reading.address,
            matched=len(change.before),
            count=len(change.after),
            # A note that was altered is in both differences, and counts once.
            changed=max(len(after - before), len(before - after)),
        )
        if request.preview:
            found = await spelling_key(edit.song, reading.track, change.after)
            spelled = key_after(steps, edit.song.key) if edit.song.key else found
            drums = reading.track.is_kit
            part.notes = previewed(change.after, edit.song.meter, drums=drums, key=spelled)
        response.warnings.extend(reading.warnings)
        if not change.before:
            response.warnings.append(f"No note of {quoted(reading.address)} matches.")
    if request.preview:
        return response
    if request.copy_to:
        response.warnings.extend(await copy(edit, changes, request.copy_to))
    else:
        response.warnings.extend(await put_back(edit, changes))
        response.warnings.extend(await move_key(edit, changes, steps))
    return response
