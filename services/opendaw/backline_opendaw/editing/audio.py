"""Audio regions, which play a sample at its own speed."""

import asyncio
from dataclasses import asdict, dataclass
from itertools import pairwise

from backline_opendaw.devices.catalog import TAPE
from backline_opendaw.devices.parameters import Value
from backline_opendaw.editing.tracks import add_lane, add_track, require_kind
from backline_opendaw.engine.samples import Sample
from backline_opendaw.notation import format_range, parse_length, parse_position
from backline_opendaw.project.addresses import find_region, unknown
from backline_opendaw.project.edit import Edit, set_values, step
from backline_opendaw.project.names import Namespace, find_named
from backline_opendaw.project.song import INSTRUMENT, MASTER, Region, Song, Track, TrackKind
from backline_opendaw.project.working_copy import PageStep
from backline_service.errors import Conflict, InvalidArgument, quoted

# A region starts on a whole pulse, so its length in pulses can be out by this much.
SLACK_S = 0.003


@dataclass(frozen=True)
class AudioChange:
    file: str = ""
    region: str = ""
    track: str = ""
    at: str = ""
    offset: float | None = None
    length: str = ""
    gain_db: float | None = None


async def change_audio(edit: Edit, change: AudioChange) -> tuple[Track, str]:
    """Gives the track and the id of the region."""
    if bool(change.file) == bool(change.region):
        raise InvalidArgument("Give each item either a file to place or a region to change.")
    return await (_place(edit, change) if change.file else _alter(edit, change))


def overlaps(song: Song) -> dict[tuple[str, str], str]:
    """A description of each pair of regions that share time on one lane, by their ids."""
    return {
        (first.id, second.id): " and ".join(
            f"{quoted(track.address(each))} ({format_range(song.span_of(each), song.meter)})"
            for each in (first, second)
        )
        for track in song.tracks
        if track.kind is TrackKind.AUDIO
        for lane in track.lanes
        for first, second in pairwise(lane.regions)
        if song.span_of(first).end > second.start
    }


def refuse_overlaps(before: Song, after: Song) -> None:
    known = overlaps(before)
    for pair, description in overlaps(after).items():
        if pair not in known:
            raise Conflict(
                f"{description} would overlap. Move or shorten one, or put it on another track."
            )


async def _place(edit: Edit, change: AudioChange) -> tuple[Track, str]:
    path = edit.workspace.readable(change.file)
    sample = await asyncio.to_thread(edit.samples.add_file, path)
    name = change.track or Namespace([MASTER]).claim(sample.name, "Audio")
    track, lane, steps = await _destination(edit, name)
    values = _placement(edit.song, change, sample, None)
    values["label"] = _free_name(track, sample.name)
    steps.append(step("addAudio", lane=lane, sample=asdict(sample), values=values))
    before, known = edit.song, {region.id for region in track.regions}
    track = await edit.change(track, steps)
    refuse_overlaps(before, edit.song)
    return track, next(region.id for region in track.regions if region.id not in known)


async def _alter(edit: Edit, change: AudioChange) -> tuple[Track, str]:
    found = find_region(edit.song, change.region)
    if found is None:
        raise unknown(edit.song, change.region, "region", Region)
    source, region = found
    if region.audio is None:
        raise Conflict(f"{quoted(change.region)} holds notes, not audio.")
    if (region.audio.stretched or region.loop) and (change.length or change.offset is not None):
        raise Conflict(f"{quoted(change.region)} is stretched or looped, and cannot be trimmed.")
    values = _placement(edit.song, change, region.audio.sample, region)
    track, steps = source, list[PageStep]()
    if change.track and not find_named(change.track, [source]):
        track, lane, steps = await _destination(edit, change.track)
        values["label"] = _free_name(track, region.name)
        steps.append(step("moveRegion", region=region.id, lane=lane, values=values))
    else:
        steps.append(set_values(region.id, values))
    before = edit.song
    await edit.apply(steps, source, track)
    refuse_overlaps(before, edit.song)
    return edit.song.latest(track), region.id


async def _destination(edit: Edit, name: str) -> tuple[Track, str, list[PageStep]]:
    track = find_named(name, edit.song.tracks) or await add_track(edit, name, TAPE)
    require_kind(track, TrackKind.AUDIO, "audio")
    if lane := next((lane for lane in track.lanes if lane.enabled), None):
        return track, lane.id, []
    new_lane, adding = add_lane(track)
    return track, new_lane, [adding]


def _free_name(track: Track, label: str) -> str:
    return Namespace([INSTRUMENT, *(each.name for each in track.members)]).claim(label, "Audio")


def _placement(
    song: Song, change: AudioChange, sample: Sample, region: Region | None
) -> dict[str, Value]:
    start = region.start if region else 0
    if change.at:
        start = parse_position(change.at, song.meter, song.tempo)
    values: dict[str, Value] = {"position": start}
    if change.gain_db is not None:
        values["gain"] = change.gain_db
    if region and change.offset is None and not change.length:
        return values
    present = region.audio.offset_s if region and region.audio else 0.0
    offset = present if change.offset is None else change.offset
    left = sample.seconds - offset
    seconds = min(left, region.duration) if region else left
    if change.length:
        end = start + parse_length(change.length, song.meter, song.tempo, start)
        seconds = song.tempo.seconds_at(end) - song.tempo.seconds_at(start)
    if left <= 0 or seconds > left + SLACK_S:
        raise InvalidArgument(
            f"{quoted(sample.name)} lasts {sample.seconds:.3f} s. "
            "The offset and length go past that."
        )
    seconds = min(seconds, left)
    trim = {"waveformOffset": offset, "duration": seconds, "loopDuration": seconds, "loopOffset": 0}
    return values | trim
