"""daw_regions: moving, copying, trimming, looping, splitting and joining."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from backline_music.notation import Span, format_range, parse_length, parse_position
from backline_music.notation.timeline import check_extent
from backline_opendaw.devices.parameters import Value
from backline_opendaw.editing.arrangement.notes import check_note_growth, check_note_limit
from backline_opendaw.editing.arrangement.placement import (
    SLACK_S,
    add_content,
    check_region_limit,
    copy_region,
    fragment,
    in_seconds,
    lane_holding,
    refuse_overlaps,
    seconds_between,
    trimmed,
    update,
)
from backline_opendaw.editing.arrangement.stretching import OFF, set_warp, warp_of
from backline_opendaw.editing.mixer.colors import parse_hue
from backline_opendaw.editing.mixer.tracks import numbered_lane, open_lane, require_kind
from backline_opendaw.project.addresses import find_region, names_in, new_name, splits, unknown
from backline_opendaw.project.edit import Edit, remove, set_values, step
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import Region, Song, Track, TrackKind
from backline_opendaw.project.working_copy import PageStep
from backline_service.errors import Conflict, InvalidArgument, quoted


@dataclass(frozen=True)
class RegionChange:
    region: str
    op: str
    at: str = ""
    length: str = ""
    track: str = ""
    lane: int = 0
    loop: str = ""
    offset: str = ""
    times: int = 0
    linked: bool = False
    others: Sequence[str] = ()
    name: str = ""
    mute: bool | None = None
    color: str = ""


@dataclass(frozen=True)
class RegionSteps:
    """The engine's steps for one change. `name`, `mute` and `color` go to those in `results`."""

    track: Track
    steps: list[PageStep]
    results: list[str]


async def change_region(edit: Edit, change: RegionChange) -> list[str]:
    """Gives the ids of the regions changed or made."""
    song = edit.song
    for argument in _ARGUMENTS - _USED.get(change.op, set()):
        if getattr(change, argument):
            shown = "with" if argument == "others" else argument
            raise InvalidArgument(f"The op {change.op} takes no `{shown}`.")
    if change.op == "create":
        plan = _create(song, change)
        source, ids = plan.track, plan.results
    else:
        source, region = region_at(song, change.region)
        plan = _OPS[change.op](song, source, region, change)
        ids = [region.id, *plan.results]
    await edit.apply([*plan.steps, *_dressed(plan, change)], source, plan.track)
    refuse_overlaps(song, edit.song)
    check_note_growth(song, edit.song)
    return ids


def region_at(song: Song, address: str) -> tuple[Track, Region]:
    if found := find_region(song, address):
        return found
    raise unknown(song, address, "region", Region)


def _dressed(plan: RegionSteps, change: RegionChange) -> list[PageStep]:
    values: dict[str, Value] = {} if change.mute is None else {"mute": change.mute}
    if change.color:
        values["hue"] = parse_hue(change.color)
    steps = [set_values(region, values) for region in plan.results if values]
    if change.name:
        own = [each for each in plan.track.regions if each.id in plan.results]
        keeps_name = find_named(change.name, own)
        name = change.name.strip() if keeps_name else new_name(plan.track, change.name, "region")
        names = names_in(plan.track)
        labels = [name] if keeps_name else [names.claim(name) for _ in plan.results]
        steps += [set_values(a, {"label": b}) for a, b in zip(plan.results, labels, strict=True)]
    return steps


def _position(song: Song, text: str, default: int) -> int:
    return parse_position(text, song.meter, song.tempo) if text else default


def _length(song: Song, text: str, at: int) -> int:
    length = parse_length(text, song.meter, song.tempo, at)
    check_extent(at + length)
    return length


def _destination(
    song: Song, source: Track, region: Region, change: RegionChange
) -> tuple[Track, str, list[PageStep]]:
    track = song.track(change.track) if change.track else source
    require_kind(track, source.kind, "audio" if region.audio else "notes")
    if change.lane:
        return track, *numbered_lane(track, change.lane)
    return (
        (track, lane_holding(track, region).id, [])
        if track is source
        else (track, *open_lane(track))
    )


def _create(song: Song, change: RegionChange) -> RegionSteps:
    if (found := next(splits(song, change.region), None)) is None:
        raise unknown(song, change.region, "Track/Region", Region)
    track, name = found
    require_kind(track, TrackKind.INSTRUMENT, "an empty region")
    check_region_limit(song, 1)
    start = _position(song, change.at, 0)
    length = _length(song, change.length or "1bar", start)
    lane, steps = numbered_lane(track, change.lane) if change.lane else open_lane(track)
    values: dict[str, Value] = {"position": start, "duration": length, "loopDuration": length}
    region, adding = add_content(
        "NoteRegion", lane, values | {"label": new_name(track, name, "region")}
    )
    return RegionSteps(track, [*steps, adding], [region])


def _move(song: Song, source: Track, region: Region, change: RegionChange) -> RegionSteps:
    if not (change.at or change.track or change.lane):
        raise InvalidArgument("The op move needs at, track or lane.")
    track, lane, steps = _destination(song, source, region, change)
    start = _position(song, change.at, region.start)
    check_extent(start + song.span_of(region).length)
    label = region.name if track is source else names_in(track).claim(region.name)
    values = {"position": start, "label": label}
    steps.append(step("moveRegion", region=region.id, lane=lane, values=values))
    return RegionSteps(track, steps, [region.id])


def _copy(song: Song, source: Track, region: Region, change: RegionChange) -> RegionSteps:
    track, lane, steps = _destination(song, source, region, change)
    span, times, names = song.span_of(region), change.times or 1, names_in(track)
    beside = lane == lane_holding(source, region).id
    start = _position(song, change.at, span.end if beside else span.start)
    check_extent(start + times * span.length)
    check_region_limit(song, times)
    check_note_limit(times * region.notes)
    copies = [
        copy_region(
            region,
            lane,
            {"position": start + turn * span.length, "label": names.claim(region.name)},
            linked=change.linked,
        )
        for turn in range(times)
    ]
    return RegionSteps(
        track, [*steps, *(adding for _, adding in copies)], [box for box, _ in copies]
    )


def _resize(song: Song, track: Track, region: Region, change: RegionChange) -> RegionSteps:
    if not (change.at or change.length):
        raise InvalidArgument("The op resize needs length, or at for a new start.")
    span = song.span_of(region)
    start = _position(song, change.at, span.start)
    part = Span(start, start + _length(song, change.length, start) if change.length else span.end)
    if part.end <= part.start:
        raise InvalidArgument(f"{quoted(region.name)} ends before {quoted(change.at)}.")
    if not (region.audio or region.loop) and span.start - part.start > region.skipped:
        # Content cannot start after its region does, so the notes are laid out afresh.
        origin = span.start - round(region.skipped)
        revealing = update(region, trimmed(song, region, Span(origin, max(part.end, origin + 1))))
        return RegionSteps(track, [revealing, _join_notes([region], part)], [region.id])
    return RegionSteps(track, [update(region, trimmed(song, region, part))], [region.id])


def _loop(song: Song, track: Track, region: Region, change: RegionChange) -> RegionSteps:
    span, start = song.span_of(region), region.start
    if bool(change.length) == bool(change.times) and (
        change.times or not (change.loop or change.offset)
    ):
        raise InvalidArgument("The op loop needs either length or times.")
    # A region that was trimmed repeats what it now plays.
    was_trimmed = not region.loop and region.skipped
    steps = _normalized(song, region) if was_trimmed else []

    def own_unit(text: str) -> float:
        pulses = _length(song, text, start)
        return seconds_between(song, start, start + pulses) if in_seconds(region) else pulses

    content = own_unit(change.loop) if change.loop else region.loop or region.duration
    duration = own_unit(change.length) if change.length else change.times * content
    values: dict[str, Value] = {"loopDuration": content, "duration": duration or region.duration}
    check_extent(start + span.length * duration / region.duration)
    if change.offset:
        values["loopOffset"] = (
            0 if change.offset.strip() == "0" else _length(song, change.offset, start)
        )
    return RegionSteps(track, [*steps, update(region, values)], [region.id])


def _normalized(song: Song, region: Region) -> list[PageStep]:
    if region.audio is None:
        return [step("flatten", region=region.id)]
    stretch = region.audio.stretch
    mode, semitones = (stretch.mode, stretch.semitones) if stretch else (OFF, 0)
    return [set_warp(region, mode, semitones, warp_of(song, region))]


def _split(song: Song, track: Track, region: Region, change: RegionChange) -> RegionSteps:
    span = song.span_of(region)
    cut = _position(song, change.at, span.start)
    if not span.start < cut < span.end:
        raise InvalidArgument(
            f"To split {quoted(track.address(region))}, give an `at` inside "
            f"{format_range(span, song.meter)}."
        )
    check_region_limit(song, 1)
    values = fragment(song, region, Span(cut, span.end))
    values["label"] = names_in(track).claim(region.name)
    second, copying = copy_region(region, lane_holding(track, region).id, values)
    steps = [copying, update(region, fragment(song, region, Span(span.start, cut)))]
    if not (region.audio or region.loop):
        steps += [step("flatten", region=each) for each in (region.id, second)]
    return RegionSteps(track, steps, [second])


def _join(song: Song, track: Track, region: Region, change: RegionChange) -> RegionSteps:
    found = [region_at(song, address) for address in change.others]
    others = list({each.id: each for _, each in found if each.id != region.id}.values())
    if not others or any(owner is not track for owner, _ in found):
        raise InvalidArgument(f"The op join needs `with`: other regions of {quoted(track.name)}.")
    if any(each.mute != region.mute for each in others):
        raise Conflict("Muted and unmuted regions cannot be joined. Set `mute` alike first.")
    ordered = sorted([region, *others], key=lambda each: each.start)
    span = Span(ordered[0].start, max(song.span_of(each).end for each in ordered))
    if region.audio is None:
        return RegionSteps(track, [_join_notes([region, *others], span)], [region.id])
    if not all(_continues(song, *pair) for pair in pairwise(ordered)):
        raise Conflict(
            "Audio joins only where one region carries on from the last, as after a split. "
            "To make one file of others, render the track and place the result."
        )
    first, last = (each.audio.fades for each in (ordered[0], ordered[-1]) if each.audio)
    values = trimmed(song, region, span) | {"fading.in": first.fade_in, "fading.out": last.fade_out}
    return RegionSteps(
        track, [*(remove(track, each) for each in others), update(region, values)], [region.id]
    )


def _continues(song: Song, first: Region, second: Region) -> bool:
    assert first.audio and second.audio
    alike = [(x.sample.id, x.gain_db, x.stretch) for x in (first.audio, second.audio)]
    gap_s = warp_of(song, second)[0][1] - warp_of(song, first)[-1][1]
    touches = song.span_of(first).end == second.start and abs(gap_s) < SLACK_S
    return touches and alike[0] == alike[1] and not (first.loop or second.loop)


def _join_notes(regions: Sequence[Region], span: Span) -> PageStep:
    ids = [region.id for region in regions]
    return step("joinNotes", regions=ids, position=span.start, duration=span.length)


def _flatten(song: Song, track: Track, region: Region, change: RegionChange) -> RegionSteps:
    if region.audio:
        raise Conflict("Only notes can be flattened. daw_render writes audio out as it plays.")
    return RegionSteps(track, [step("flatten", region=region.id)], [region.id])


def _set(song: Song, track: Track, region: Region, change: RegionChange) -> RegionSteps:
    if not (change.name or change.color or change.mute is not None):
        raise InvalidArgument("The op set needs name, mute or color.")
    return RegionSteps(track, [], [region.id])


_OPS: dict[str, Callable[[Song, Track, Region, RegionChange], RegionSteps]] = {
    "move": _move,
    "copy": _copy,
    "resize": _resize,
    "loop": _loop,
    "split": _split,
    "join": _join,
    "flatten": _flatten,
    "set": _set,
}
_USED = {
    "create": {"at", "length", "lane"},
    "move": {"at", "track", "lane"},
    "copy": {"at", "track", "lane", "times", "linked"},
    "resize": {"at", "length"},
    "loop": {"length", "times", "loop", "offset"},
    "split": {"at"},
    "join": {"others"},
}
_ARGUMENTS = set[str]().union(*_USED.values())
