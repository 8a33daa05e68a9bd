"""daw_read."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import soundfile

from backline.opendaw.v1 import project_pb2 as pb
from backline.opendaw.v1 import song_pb2
from backline_music.notation import Span, format_position, parse_range
from backline_opendaw.devices.parameters import tidy
from backline_opendaw.editing.arrangement import automation, stretching
from backline_opendaw.editing.arrangement.timeline import position
from backline_opendaw.engine.samples import Sample
from backline_opendaw.inspection import validation
from backline_opendaw.pictures import arrangement, piano_roll
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.song import Song, Track, TrackKind
from backline_opendaw.serving import messages
from backline_opendaw.serving.mixing_tools import lane_message
from backline_opendaw.serving.region_messages import clip_message, region_message


async def daw_read(edit: Edit, request: pb.DawReadRequest) -> pb.DawReadResponse:
    song, include = edit.song, set(request.include)
    span = parse_range(request.range, song.meter, song.tempo) if request.range else None
    tracks = [song.track(name) for name in request.select] or song.tracks
    response = pb.DawReadResponse(
        project=edit.project,
        warnings=validation.silences(edit, validation.missing_samples(edit)),
        tracks=[await _track(edit, track, include, span) for track in tracks],
        moments=[_moment(song, position(edit, at)) for at in request.at],
        **messages.length_fields(song),
        **messages.timeline_fields(song),
    )
    if "samples" in include:
        samples = {each.id: each for each in replace(song, tracks=tuple(tracks)).samples()}
        samples |= {track.frozen.id: track.frozen for track in tracks if track.frozen}
        response.samples.extend(
            await asyncio.to_thread(lambda: [_sample(edit, x) for x in samples.values()])
        )
    for kind in sorted(include & {"arrangement", "piano_roll"}):
        response.pictures.add(mime_type="image/png", data=await _picture(edit, kind, tracks, span))
    return response


async def _track(edit: Edit, track: Track, include: set[str], span: Span | None) -> song_pb2.Track:
    song = edit.song
    shown = messages.track_message(song, track)
    if include & {"regions", "transients"}:
        for region in song.overlapping(track.regions, span) if span else track.regions:
            message = region_message(song, track, region)
            if (
                "transients" in include
                and region.audio
                and edit.samples.has(region.audio.sample.id)
            ):
                warp = stretching.warp_of(song, region)
                found = await stretching.transients(edit, region.audio.sample)
                message.transients.extend(
                    round(x, 4) for x in found if warp[0][1] <= x < warp[-1][1]
                )
            shown.regions.append(message)
    if "clips" in include:
        shown.slots.extend(clip_message(edit, track, clip) for clip in track.clips)
    if "pads" in include:
        shown.pads.extend(map(messages.pad_message, track.pads))
    for device in (*track.devices, *track.nested) if include & {"devices", "params"} else ():
        params = edit.type_of(device).shown(device.values) if "params" in include else {}
        shown.devices.append(messages.device_message(song, track, device, params))
    for lane in track.automation if "automation" in include else ():
        if control := automation.control_of(edit, track, lane):
            reading = await automation.read_lane(edit, control, span=span)
            shown.automation.append(lane_message(reading, song.meter))
    return shown


def _moment(song: Song, pulse: int) -> pb.Moment:
    return pb.Moment(
        at=format_position(pulse, song.meter),
        seconds=round(song.tempo.seconds_at(pulse), 6),
        pulses=pulse,
        bpm=tidy(song.tempo.bpm_at(pulse)),
        sig=str(song.meter.signature_of(song.meter.bar_at(pulse))),
    )


def _sample(edit: Edit, sample: Sample) -> pb.SampleInfo:
    info = pb.SampleInfo(name=sample.name, seconds=tidy(sample.seconds), missing=True)
    if edit.samples.has(sample.id):
        with suppress(soundfile.SoundFileError):
            facts = soundfile.info(edit.samples.path(sample.id))
            info.rate, info.channels, info.missing = facts.samplerate, facts.channels, False
    return info


async def _picture(edit: Edit, kind: str, tracks: Sequence[Track], span: Span | None) -> bytes:
    played = [track for track in tracks if track.kind is TrackKind.INSTRUMENT]
    notes = [await edit.notes(track.audible_regions) for track in played]
    if kind == "piano_roll":
        by_name = {track.name: own for track, own in zip(played, notes, strict=True)}
        return await asyncio.to_thread(piano_roll, edit.song, by_name, span)
    by_id = {track.id: own for track, own in zip(played, notes, strict=True)}
    return await asyncio.to_thread(
        arrangement, replace(edit.song, tracks=tuple(tracks)), by_id, span
    )
