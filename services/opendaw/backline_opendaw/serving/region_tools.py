"""daw_audio, daw_regions, daw_arrange and daw_clips."""

import asyncio

from backline.opendaw.v1 import regions_pb2 as pb
from backline_audio.files import probe
from backline_music.notation import format_range
from backline_opendaw.editing.arrangement import arranging
from backline_opendaw.editing.arrangement.audio import AudioChange, FadeChange, change_audio
from backline_opendaw.editing.arrangement.clips import ClipChange, change_clip
from backline_opendaw.editing.arrangement.regions import RegionChange, change_region
from backline_opendaw.project.edit import Edit
from backline_opendaw.serving.following import follow
from backline_opendaw.serving.messages import length_fields, plain
from backline_opendaw.serving.region_messages import clip_message, region_messages
from backline_service.errors import InvalidArgument


async def daw_audio(edit: Edit, request: pb.DawAudioRequest) -> pb.DawAudioResponse:
    ids, response = [], pb.DawAudioResponse(project=edit.project)
    for item in request.items:
        fades = plain(FadeChange, item.fades) if item.HasField("fades") else None
        warp = [(marker.at, marker.seconds) for marker in item.warp]
        change = plain(AudioChange, item, fades=fades, warp=warp)
        if item.follow:
            ids.append(await follow(edit, item, change, response))
        elif item.meter or item.HasField("downbeat_s"):
            raise InvalidArgument("meter and downbeat_s are hints for follow. Give follow too.")
        else:
            ids.append((await change_audio(edit, change))[1])
    response.regions.extend(region_messages(edit.song, ids))
    for file in dict.fromkeys(item.file for item in request.items if item.file):
        info = await asyncio.to_thread(probe, edit.workspace.readable(file))
        response.warnings.extend(info.warnings)
    return response


async def daw_regions(edit: Edit, request: pb.DawRegionsRequest) -> pb.DawRegionsResponse:
    ids = [
        each for op in request.ops for each in await change_region(edit, plain(RegionChange, op))
    ]
    return pb.DawRegionsResponse(project=edit.project, regions=region_messages(edit.song, ids))


async def daw_arrange(edit: Edit, request: pb.DawArrangeRequest) -> pb.DawArrangeResponse:
    if request.ops and request.order:
        raise InvalidArgument("Give either ops or order.")
    for op in request.ops:
        await arranging.arrange(edit, plain(arranging.ArrangeChange, op))
    if request.order:
        await arranging.reorder(edit, request.order)
    sections = [
        pb.Section(name=marker.name, range=format_range(span, edit.song.meter))
        for marker, span in arranging.sections(edit.song)
    ]
    return pb.DawArrangeResponse(
        project=edit.project, sections=sections, **length_fields(edit.song)
    )


async def daw_clips(edit: Edit, request: pb.DawClipsRequest) -> pb.DawClipsResponse:
    ids = {await change_clip(edit, plain(ClipChange, item)) for item in request.items}
    held = ((track, clip) for track in edit.song.tracks for clip in track.clips)
    clips = [clip_message(edit, track, clip) for track, clip in held if clip.id in ids]
    return pb.DawClipsResponse(project=edit.project, clips=clips)
