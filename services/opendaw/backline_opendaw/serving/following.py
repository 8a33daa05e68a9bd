"""The items of daw_audio that have `follow`."""

import asyncio
from typing import TYPE_CHECKING

from backline.opendaw.v1 import regions_pb2 as pb
from backline_audio.files import probe
from backline_music.notation import format_position, format_range, parse_signature
from backline_opendaw.editing.arrangement import following
from backline_opendaw.editing.arrangement.audio import AudioChange
from backline_opendaw.editing.arrangement.stretching import require_stored
from backline_opendaw.project.edit import Edit
from backline_opendaw.serving.side_process import side_processes
from backline_service.child_process import ChildModule
from backline_service.errors import InvalidArgument, LimitExceeded, quoted

if TYPE_CHECKING:
    from backline_opendaw.serving import follow_tool
else:
    follow_tool = ChildModule("backline_opendaw.serving.follow_tool")

# What can be heard well within the call's deadline.
MAX_MINUTES = 12


async def follow(
    edit: Edit, item: pb.AudioItem, change: AudioChange, response: pb.DawAudioResponse
) -> str:
    """Gives the region's id, and adds what was heard to the response."""
    following.check_following(change, item.follow)
    meter = parse_signature(item.meter) if item.meter else None
    region = following.region_to_follow(edit.song, change)
    if region and region.audio and not change.file:
        require_stored(edit, region.audio.sample)
        name, path = region.audio.sample.name, edit.samples.path(region.audio.sample.id)
    else:
        path = edit.workspace.readable(change.file)
        name = path.name
    seconds = (await asyncio.to_thread(probe, path)).seconds
    if seconds > MAX_MINUTES * 60:
        raise LimitExceeded(f"follow takes up to {MAX_MINUTES} minutes. Split {quoted(name)}.")
    take = following.take_of(edit, change, region, seconds)
    downbeat_s = item.downbeat_s if item.HasField("downbeat_s") else None
    if downbeat_s is not None and not take.start_s <= downbeat_s <= take.end_s:
        raise InvalidArgument(
            f"downbeat_s is outside the {take.start_s:g} to {take.end_s:g} s of {quoted(name)}."
        )
    span_s = take.start_s, take.end_s
    heard = await side_processes().run(
        follow_tool.listen, path, span_s, change.source_bpm, meter, downbeat_s
    )
    if heard is None:
        raise InvalidArgument(
            f"No pulse was found in {quoted(name)}, so there is nothing to follow. Place it "
            "without follow, and set its timing with source_bpm or warp."
        )
    tie = (
        following.follow_with_song if item.follow == following.SONG else following.follow_with_audio
    )
    tied = await tie(edit, change, take, heard)
    response.followed.add(
        bpm=round(heard.bpm, 2),
        meter=str(heard.signature),
        steady=heard.steady,
        confidence=round(heard.confidence, 2),
        downbeat_confidence=round(heard.downbeat_confidence, 2),
        first_downbeat=format_position(tied.first_downbeat, edit.song.meter),
        first_downbeat_s=round(max(0.0, heard.beats[heard.bar_starts[0]]), 3),
        range=format_range(tied.bars, edit.song.meter),
    )
    response.warnings.extend(
        f"{quoted(name)}: {each}" for each in (*heard.warnings, *tied.warnings)
    )
    return tied.region_id
