"""Launcher clips. Nothing plays live, so launching one records it onto the timeline."""

import asyncio
from dataclasses import asdict, dataclass, replace
from itertools import count, pairwise

from backline_music.notation import MAX_PULSE, WHOLE, Span, parse_length
from backline_music.notation.timeline import check_extent
from backline_opendaw.devices.parameters import Value
from backline_opendaw.editing.arrangement import automation, curves, stretching
from backline_opendaw.editing.arrangement.curves import Curve, Point
from backline_opendaw.editing.arrangement.notes import change_notes, check_note_growth
from backline_opendaw.editing.arrangement.placement import (
    add_content,
    check_region_limit,
    copy_region,
    fragment,
    in_seconds,
    latest,
    refuse_overlaps,
    seconds_between,
    trimmed,
    update,
)
from backline_opendaw.editing.chains.params import control_at
from backline_opendaw.editing.mixer.colors import parse_hue
from backline_opendaw.editing.mixer.tracks import open_lane, require_kind
from backline_opendaw.project.addresses import find_clip, find_region, names_in, new_name, unknown
from backline_opendaw.project.edit import Edit, remove, set_values, step, tag
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import Clip, Region, Track, TrackKind
from backline_opendaw.project.working_copy import PageStep
from backline_service.errors import Conflict, InvalidArgument, LimitExceeded, NotFound, quoted

MAX_SLOTS = 128


@dataclass(frozen=True)
class ClipChange:
    track: str
    slot: int = 0
    name: str = ""
    source: str = ""
    file: str = ""
    length: str = ""
    loop: bool | None = None
    reverse: bool | None = None
    speed: float | None = None
    mute: bool | None = None
    color: str = ""


async def change_clip(edit: Edit, change: ClipChange) -> str:
    """Makes the clip if need be, and gives its id."""
    if change.source and change.file:
        raise InvalidArgument("Give a clip either `from` or file.")
    before, track = edit.song, edit.song.track(change.track)
    clip = find_named(change.name, track.clips)
    if change.slot:
        clip = next((each for each in track.clips if each.slot == change.slot), None)
    clip_id = clip.id if clip else ""
    if clip is None or change.source or change.file:
        clip_id = await _fill(edit, track, clip, change)
    for stage in (_turn, _dress):
        track = edit.song.latest(track)
        clip = next(each for each in track.clips if each.id == clip_id)
        await edit.change(track, await stage(edit, track, clip, change))
    check_note_growth(before, edit.song)
    return clip_id


def is_automation(track: Track, clip: Clip) -> bool:
    return any(lane.id == clip.lane for lane in track.automation)


async def launch(edit: Edit, address: str, at: int, length: int | None) -> str | None:
    """Gives the id of the region made. A loop runs to the next region or the end of the song."""
    song = edit.song
    if (found := find_clip(song, address)) is None:
        raise unknown(song, address, "clip", Clip)
    track, clip = found
    once = song.span_of(replace(clip, start=at))
    end = at + length if length else max(song.end, once.end)
    end = end if clip.loops else min(end, once.end)
    check_extent(end)
    if is_automation(track, clip):
        await _launch_automation(edit, track, clip, Span(at, end))
        return None
    check_region_limit(song, 1)
    lane = next(lane for lane in track.lanes if lane.id == clip.lane)
    end = min([end, *(region.start for region in lane.regions if region.start > at)])
    duration = seconds_between(song, at, end) if in_seconds(clip) else end - at
    values: dict[str, Value] = {
        "position": at,
        "duration": clip.duration if end == once.end else duration,
        "loopDuration": clip.duration,
        "label": names_in(track).claim(clip.name),
    }
    region, adding = copy_region(clip, lane.id, values)
    await edit.change(track, [*_cut_short(edit, list(lane.regions), at), adding])
    refuse_overlaps(song, edit.song)
    check_note_growth(song, edit.song)
    return region


async def stop(edit: Edit, name: str, at: int) -> list[str]:
    """Ends what the track is playing, and gives the ids of the regions shortened."""
    track = edit.song.track(name)
    steps = _cut_short(edit, track.regions, at)
    await edit.change(track, steps)
    return [str(each["box"]) for each in steps]


def _cut_short(edit: Edit, regions: list[Region], at: int) -> list[PageStep]:
    playing = (x for x in edit.song.overlapping(regions, Span(at, at + 1)) if x.start < at)
    return [update(each, fragment(edit.song, each, Span(each.start, at))) for each in playing]


async def _launch_automation(edit: Edit, track: Track, clip: Clip, span: Span) -> None:
    lane = next(lane for lane in track.automation if lane.id == clip.lane)
    control, length = automation.control_of(edit, track, lane), max(round(clip.duration), 1)
    own = await automation.read_curve(edit, clip)
    if control is None or not own:
        raise Conflict(f"{quoted(track.address(clip))} has no points to play.")
    automation.check_count(len(own) * (span.length // length))
    passes = curves.at_most_two(
        point
        for start in range(span.start, span.end, length)
        for point in curves.excerpt(own, Span(0, min(length, span.end - start)), start)
    )
    present = await automation.read_curve(edit, lane) or await automation.resting_curve(
        edit, control
    )
    await edit.change(track, [automation.write_curve(lane.id, curves.overlaid(present, passes))])


async def _fill(edit: Edit, track: Track, old: Clip | None, change: ClipChange) -> str:
    song, taken = edit.song, {each.slot for each in track.clips}
    slot = change.slot or (old.slot if old else next(x for x in count(1) if x not in taken))
    if slot > MAX_SLOTS:
        raise LimitExceeded(f"A track has {MAX_SLOTS} slots, and all are taken.")
    found = find_region(song, change.source) or find_clip(song, change.source)
    label = old.name if old else names_in(track).claim("Clip")
    values: dict[str, Value] = {"index": slot - 1, "label": label}
    if found and isinstance(found[1], Clip):
        clip, steps = _copy_of_clip(track, found[0], found[1], values)
    elif change.source and not found:
        clip, steps = await _from_automation(edit, track, change, values)
    elif change.file or (found and found[1].audio):
        clip, steps = await _from_audio(edit, track, change, found[1] if found else None, values)
    else:
        clip, steps = await _from_notes(edit, track, found[1] if found else None, values)
    await edit.change(track, [*steps, *([remove(track, old)] if old else [])])
    if found and found[1].audio and not isinstance(found[1], Clip):
        stretch, made = found[1].audio.stretch, latest(edit.song, track, clip)
        mode, semitones = (stretch.mode, stretch.semitones) if stretch else (stretching.OFF, 0)
        warp = stretching.warp_of(song, found[1])
        await edit.change(track, [stretching.set_warp(made, mode, semitones, warp)])
    return clip


Filling = tuple[str, list[PageStep]]


def _copy_of_clip(track: Track, owner: Track, source: Clip, values: dict[str, Value]) -> Filling:
    if is_automation(owner, source):
        if owner.id != track.id:
            raise Conflict("An automation clip stays on the track of its parameter.")
        kind, lane, steps = "ValueClip", source.lane, list[PageStep]()
    else:
        require_kind(track, owner.kind, "this clip")
        kind, (lane, steps) = "AudioClip" if source.audio else "NoteClip", open_lane(track)
    values["triggerMode.loop"] = source.loops
    clip, adding = add_content(kind, lane, values, source=source.id)
    return clip, [*steps, adding, tag(clip, reverse=source.reverse, speed=source.speed)]


async def _from_notes(
    edit: Edit, track: Track, region: Region | None, values: dict[str, Value]
) -> Filling:
    require_kind(track, TrackKind.INSTRUMENT, "notes; others need `from` or file")
    length = round(region.loop or region.duration) if region else edit.song.meter.bar_start(2)
    played = await edit.notes([region]) if region else []
    origin = region.start if region else 0
    notes = [replace(x, start=x.start - origin) for x in played if x.start - origin < length]
    lane, steps = open_lane(track)
    clip, adding = add_content("NoteClip", lane, values | {"duration": length})
    return clip, [*steps, adding, change_notes(clip, notes, Span(0, 0))]


async def _from_audio(
    edit: Edit, track: Track, change: ClipChange, region: Region | None, values: dict[str, Value]
) -> Filling:
    require_kind(track, TrackKind.AUDIO, "audio")
    lane, steps = open_lane(track)
    if region:
        clip, adding = add_content("AudioClip", lane, values, source=region.id)
    else:
        path = edit.workspace.readable(change.file)
        sample = await asyncio.to_thread(edit.samples.add_file, path)
        values |= {"duration": sample.seconds, "timeBase": "seconds"}
        clip, adding = add_content("AudioClip", lane, values, sample=asdict(sample))
    return clip, [*steps, adding]


async def _from_automation(
    edit: Edit, track: Track, change: ClipChange, values: dict[str, Value]
) -> Filling:
    try:
        control = control_at(edit, change.source)
    except NotFound:
        raise unknown(edit.song, change.source, "region, clip or parameter", Region) from None
    if control.track.id != track.id:
        raise Conflict("An automation clip stays on the track of its parameter.")
    present = automation.lane_of(control)
    lane, adding_lane = (present.id, None) if present else automation.add_value_lane(control)
    curve = await automation.read_curve(edit, present) or await automation.resting_curve(
        edit, control
    )
    length = edit.song.meter.ceil_to_bar(curve[-1].at) or WHOLE
    clip, adding = add_content("ValueClip", lane, values | {"duration": length})
    return clip, [*filter(None, [adding_lane]), adding, automation.write_curve(clip, curve)]


async def _dress(edit: Edit, track: Track, clip: Clip, change: ClipChange) -> list[PageStep]:
    song = edit.song
    given = {"triggerMode.loop": change.loop, "mute": change.mute}
    values: dict[str, Value] = {path: value for path, value in given.items() if value is not None}
    if change.color:
        values["hue"] = parse_hue(change.color)
    if change.name:
        keeps_name = find_named(change.name, [clip])
        values["label"] = (
            change.name.strip() if keeps_name else new_name(track, change.name, "clip")
        )
    steps = [set_values(clip.id, values)]
    if change.length:
        span = Span(0, parse_length(change.length, song.meter, song.tempo))
        steps.append(update(clip, trimmed(song, clip, span)))
    return steps


async def _turn(edit: Edit, track: Track, clip: Clip, change: ClipChange) -> list[PageStep]:
    """The engine ignores a clip's reverse and speed, so they are applied to its content."""
    flips = change.reverse not in (None, clip.reverse)
    factor = clip.speed / (change.speed or clip.speed)
    if not flips and factor == 1:
        return []
    tagging = tag(clip.id, reverse=clip.reverse != flips, speed=change.speed or clip.speed)
    if clip.audio:
        return [*await _turn_audio(edit, clip, flips, factor), tagging]
    length = max(round(clip.duration * factor), 1)
    check_extent(length)
    steps = [step("unlink", box=clip.id), set_values(clip.id, {"duration": length}), tagging]
    if is_automation(track, clip):
        curve = await automation.read_curve(edit, clip)
        curve = [point._replace(at=round(point.at * factor)) for point in curve]
        turned = _mirrored(curve, length) if flips and curve else curves.at_most_two(curve)
        return [*steps, automation.write_curve(clip.id, turned)]
    notes = [
        replace(x, start=round(x.start * factor), length=max(round(x.length * factor), 1))
        for x in await edit.notes([clip])
    ]
    notes = [replace(x, start=max(length - x.end, 0)) for x in notes] if flips else notes
    return [*steps, change_notes(clip.id, notes, Span(0, MAX_PULSE))]


def _mirrored(curve: Curve, length: int) -> list[Point]:
    points, turned = curves.excerpt(curve, Span(0, length)), []
    for first, second in pairwise(points):
        arrives = first.value if first.bend is None else second.value
        bend = None if first.bend is None else 1 - first.bend
        turned += [Point(length - first.at, first.value), Point(length - second.at, arrives, bend)]
    return curves.joined([turned[::-1]])


async def _turn_audio(edit: Edit, clip: Clip, flips: bool, factor: float) -> list[PageStep]:
    assert clip.audio
    sample, stretch = clip.audio.sample, clip.audio.stretch
    warp, steps = stretching.warp_of(edit.song, clip), []
    mode = stretch.mode if stretch else "repitch" if factor != 1 else stretching.OFF
    if flips:
        stretching.require_stored(edit, sample)
        frames, rate = await asyncio.to_thread(edit.samples.read, sample.id)
        stem = sample.name.removesuffix(" reversed")
        name = f"{stem} reversed" if stem == sample.name else stem
        sample = await asyncio.to_thread(edit.samples.add_audio, name, frames[::-1], rate)
        warp = [(warp[-1][0] - at, max(sample.seconds - time, 0)) for at, time in reversed(warp)]
        steps.append(step("setSample", box=clip.id, sample=asdict(sample)))
    if flips and mode == "beats":
        steps.append(await stretching.mark_transients(edit, sample))
    warp = stretching.scaled(warp, warp[-1][0] * factor)
    return [*steps, stretching.set_warp(clip, mode, stretch.semitones if stretch else 0, warp)]
