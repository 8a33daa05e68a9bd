"""Freezing: a track is rendered once, and later renders play that recording."""

import asyncio
from dataclasses import asdict

from backline_opendaw.editing.mixer.routing import routes
from backline_opendaw.editing.mixer.tracks import kind_of
from backline_opendaw.project.edit import Edit, tag
from backline_opendaw.project.song import Track
from backline_opendaw.render import bounce
from backline_service.errors import Conflict, LimitExceeded, quoted

# It happens within the call, which clients give up on after a minute.
DEADLINE_S = 45


async def set_frozen(edit: Edit, track: Track, frozen: bool) -> Track:
    if frozen == bool(track.frozen):
        return track
    if not frozen:
        return await edit.change(track, [tag(track.id, frozen=None)])
    if track.instrument is None:
        raise Conflict(f"{kind_of(track)}, which cannot be frozen.")
    if not track.audible_regions:
        raise Conflict(f"{quoted(track.name)} plays nothing, so there is nothing to freeze.")
    if pad := next((x.pad for x in routes(edit.song) if x.pad and x.source.id == track.id), None):
        raise Conflict(
            f"{quoted(track.address(pad))} has a route of its own, which a frozen kit would lose."
        )
    try:
        async with asyncio.timeout(DEADLINE_S):
            frames, rate = await bounce(edit.bridge, edit.workspace, await edit.export(), track.id)
    except TimeoutError:
        raise LimitExceeded(
            f"{quoted(track.name)} takes over {DEADLINE_S} s to freeze. Render it with daw_render, "
            "and place the file with daw_audio."
        ) from None
    sample = await asyncio.to_thread(edit.samples.add_audio, f"{track.name} frozen", frames, rate)
    return await edit.change(track, [tag(track.id, frozen=asdict(sample))])
