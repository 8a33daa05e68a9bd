"""Regions and clips as replies show them."""

from collections.abc import Iterable

from backline.opendaw.v1 import song_pb2 as pb
from backline_music.notation import format_length, format_position, format_range
from backline_opendaw.devices.parameters import tidy
from backline_opendaw.editing.arrangement.automation import control_of
from backline_opendaw.editing.arrangement.placement import in_seconds, lane_holding, seconds_between
from backline_opendaw.editing.arrangement.stretching import warp_of
from backline_opendaw.editing.mixer.colors import format_hue
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.song import Clip, Fades, Region, Song, Track
from backline_opendaw.serving.messages import scalar


def region_message(song: Song, track: Track, region: Region) -> pb.Region:
    message = pb.Region(
        address=track.address(region),
        range=format_range(song.span_of(region), song.meter),
        notes=region.notes,
        mute=not track.plays(region),
        color=format_hue(region.hue),
        linked=region.linked,
    )
    loop = region.loop
    if isinstance(region, Clip):
        loop = region.duration if region.loops else 0
        message.slot, message.reverse = region.slot, region.reverse
        if region.speed != 1:
            message.speed = region.speed
    elif len(track.lanes) > 1:
        message.lane = track.lanes.index(lane_holding(track, region)) + 1
    if loop > 0:
        message.loop = f"{tidy(loop)}s" if in_seconds(region) else format_length(round(loop))
        message.loop_offset = _length(region.skipped)
    _add_audio(message, song, region)
    return message


def clip_message(edit: Edit, track: Track, clip: Clip) -> pb.Region:
    message = region_message(edit.song, track, clip)
    for lane in track.automation:
        if lane.id == clip.lane and (control := control_of(edit, track, lane)):
            message.automates = control.address
    return message


def region_messages(song: Song, ids: Iterable[str]) -> list[pb.Region]:
    """Those of the regions and clips that still exist, in the song's order."""
    wanted = set(ids)
    found = ((track, each) for track in song.tracks for each in (*track.regions, *track.clips))
    return [region_message(song, track, region) for track, region in found if region.id in wanted]


def _add_audio(message: pb.Region, song: Song, region: Region) -> None:
    if (audio := region.audio) is None:
        return
    span, warp = song.span_of(region), warp_of(song, region)
    elapsed = seconds_between(song, span.start, span.end)
    message.sample = audio.sample.name
    message.seconds = tidy(region.duration if in_seconds(region) else elapsed)
    message.offset = tidy(warp[0][1])
    message.gain_db = scalar(audio.gain_db)
    if audio.fades.fade_in or audio.fades.fade_out:
        message.fades.CopyFrom(_fades(audio.fades))
    if audio.stretch:
        message.stretch = audio.stretch.mode
        message.semitones = tidy(round(audio.stretch.semitones, 4))
        message.warp.extend(
            pb.WarpMarker(at=format_position(span.start + at, song.meter), seconds=round(time, 5))
            for at, time in warp
        )


def _fades(fades: Fades) -> pb.Fades:
    return pb.Fades(
        fade_in=_length(fades.fade_in),
        fade_out=_length(fades.fade_out),
        in_curve=tidy(fades.in_curve) if fades.fade_in else None,
        out_curve=tidy(fades.out_curve) if fades.fade_out else None,
    )


def _length(pulses: float) -> str:
    return format_length(round(pulses)) if pulses >= 1 else ""
