"""Puts notes into regions, so that callers can think in tracks and bars."""

from bisect import bisect_right
from collections.abc import Sequence
from uuid import uuid4

from backline_music.notation import Note, Pattern, Span, format_range
from backline_opendaw.editing.mixer.tracks import add_lane
from backline_opendaw.project.edit import Edit, remove, set_values, step
from backline_opendaw.project.names import Namespace, checked_name, find_named
from backline_opendaw.project.song import INSTRUMENT, Clip, Lane, Region, Song, Track
from backline_opendaw.project.working_copy import PageStep
from backline_service.errors import Conflict, LimitExceeded, quoted

MAX_NOTES_IN_PROJECT = 50_000
NOTHING = Span(0, 0)


async def write_to_track(edit: Edit, track: Track, pattern: Pattern, clear: Span) -> set[str]:
    """Notes go into the regions that are there, which grow to hold them. Gives their ids."""
    span = Span(pattern.start, pattern.end)
    lane, steps = _free_lane(edit.song, track, span)
    hosts = edit.song.overlapping(lane.regions, span)
    starts = [region.start for region in hosts]
    shares: list[list[Note]] = [[] for _ in range(len(hosts) + 1)]
    for note in pattern.notes:
        shares[bisect_right(starts, note.start)].append(note)
    leading, by_region = shares[0], {host.id: shares[at] for at, host in enumerate(hosts, 1)}

    written = {region for region, notes in by_region.items() if notes}
    for region in track.audible_regions:
        notes = by_region.get(region.id, [])
        if notes or edit.song.overlapping([region], clear):
            steps += _rewrite(region, lane, notes, span.end, clear)
            written.add(region.id)
    if leading:
        names = Namespace([INSTRUMENT, *(each.name for each in track.members)])
        region_id, adding = _new_region(lane, names.claim("Part"), span, leading)
        steps += adding
        written.add(region_id)
    await _finish(edit, track, steps, len(pattern.notes), written)
    return written


async def write_to_region(
    edit: Edit, track: Track, region: Region, pattern: Pattern, clear: Span
) -> set[str]:
    if isinstance(region, Clip):
        return await _write_to_clip(edit, track, region, pattern, clear)
    lane = next(lane for lane in track.lanes if region in lane.regions)
    room = Span(region.start, _limited(lane, region.start, pattern.end + 1))
    if any(not room.start <= note.start < room.end for note in pattern.notes):
        raise Conflict(
            f"Some notes fall before {quoted(track.address(region))} "
            f"({format_range(edit.song.span_of(region), edit.song.meter)}) or in the region after "
            "it. Set `at`, or write to the track."
        )
    steps = _rewrite(region, lane, pattern.notes, pattern.end, clear)
    await _finish(edit, track, steps, len(pattern.notes), {region.id})
    return {region.id}


async def _write_to_clip(
    edit: Edit, track: Track, clip: Clip, pattern: Pattern, clear: Span
) -> set[str]:
    steps = [
        step("unlink", box=clip.id),
        set_values(clip.id, {"duration": max(clip.duration, pattern.end)}),
        change_notes(clip.id, pattern.notes, clear),
    ]
    await _finish(edit, track, steps, len(pattern.notes), set())
    return {clip.id}


async def write_new_region(edit: Edit, track: Track, name: str, pattern: Pattern) -> set[str]:
    name = checked_name(name, "region")
    if find_named(name, track.members):
        raise Conflict(f"{quoted(track.name)} has a device named {quoted(name)}. Use another name.")
    span = Span(pattern.start, pattern.end)
    lane, steps = _free_lane(edit.song, track, span)
    for other in edit.song.overlapping(lane.regions, span):
        # An earlier region gives way if no note of its own starts here.
        if other.start >= span.start or any(
            note.start >= span.start for note in await edit.notes([other])
        ):
            raise Conflict(
                f"{quoted(name)} would overlap {quoted(track.address(other))} "
                f"({format_range(edit.song.span_of(other), edit.song.meter)}). Set `at`, "
                "delete that region, or write to the track."
            )
        steps.append(set_values(other.id, {"duration": span.start - other.start}))
    region_id, adding = _new_region(lane, name, span, pattern.notes)
    await _finish(edit, track, [*steps, *adding], len(pattern.notes), {region_id})
    return {region_id}


def _free_lane(song: Song, track: Track, span: Span) -> tuple[Lane, list[PageStep]]:
    """A lane on which notes will be heard throughout the span."""
    for lane in track.lanes:
        if lane.enabled and not any(each.mute for each in song.overlapping(lane.regions, span)):
            return lane, []
    lane_id, adding = add_lane(track)
    return Lane(lane_id, True, ()), [adding]


def _limited(lane: Lane, start: int, end: int) -> int:
    """`end`, unless the lane's next region after `start` comes first."""
    return min([end, *(region.start for region in lane.regions if region.start > start)])


def _reach(lane: Lane, start: int, end: int, notes: Sequence[Note]) -> int:
    """Where a region must end, so that a render runs until its last note does."""
    return _limited(lane, start, max([end, *(note.end for note in notes)]))


def _new_region(
    lane: Lane, name: str, span: Span, notes: Sequence[Note]
) -> tuple[str, list[PageStep]]:
    region = str(uuid4())
    duration = _reach(lane, span.start, span.end, notes) - span.start
    adding = step(
        "addRegion", lane=lane.id, region=region, label=name, position=span.start, duration=duration
    )
    return region, [adding, change_notes(region, notes, NOTHING)]


def _rewrite(
    region: Region, lane: Lane, notes: Sequence[Note], end: int, clear: Span
) -> list[PageStep]:
    steps = [step("flatten", region=region.id)]
    duration = _reach(lane, region.start, end, notes) - region.start
    if notes and duration > region.duration:
        steps.append(set_values(region.id, {"duration": duration, "loopDuration": duration}))
    return [*steps, change_notes(region.id, notes, clear)]


def change_notes(region: str, notes: Sequence[Note], clear: Span) -> PageStep:
    rows = [(n.start, n.length, n.pitch, n.velocity, n.cents, n.chance) for n in notes]
    return step("changeNotes", region=region, clearFrom=clear.start, clearTo=clear.end, notes=rows)


async def _finish(
    edit: Edit, track: Track, steps: Sequence[PageStep], count: int, written: set[str]
) -> None:
    # Before, so that too much is refused quickly; after, when it is known what was replaced.
    check_note_limit(count)
    before = edit.song
    track = await edit.change(track, steps)
    check_note_growth(before, edit.song)
    emptied = [region for region in track.regions if region.id in written and not region.notes]
    await edit.change(track, [remove(track, region) for region in emptied])


def _notes_in(song: Song) -> int:
    return sum(region.notes for x in song.tracks for region in (*x.regions, *x.clips))


def check_note_growth(before: Song, after: Song) -> None:
    """A project that came with too many notes can still be edited, and cut down."""
    if _notes_in(after) > _notes_in(before):
        check_note_limit(_notes_in(after))


def check_note_limit(count: int) -> None:
    if count > MAX_NOTES_IN_PROJECT:
        raise LimitExceeded(f"A project holds at most {MAX_NOTES_IN_PROJECT:,} notes.")
