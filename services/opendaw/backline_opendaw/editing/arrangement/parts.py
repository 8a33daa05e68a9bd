"""Parts as callers write and read them: text in, and notes out."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from backline_music.notation import (
    Key,
    MeterMap,
    Note,
    Pattern,
    Span,
    in_time_order,
    parse_chords,
    parse_grid,
    parse_notes,
    parse_pitch,
    parse_range,
)
from backline_opendaw.editing.arrangement import notes as regions
from backline_opendaw.editing.arrangement.timeline import position
from backline_opendaw.editing.mixer.tracks import require_kind
from backline_opendaw.project.addresses import find_clip, find_region, splits, unknown
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import Clip, Region, Track, TrackKind
from backline_service.errors import Conflict, InvalidArgument, RackError, quoted


@dataclass(frozen=True)
class Part:
    target: str
    at: str = ""
    notes: str | None = None
    grid: str | None = None
    chords: str | None = None
    repeat: int = 1
    mode: str = "replace"
    range: str = ""


@dataclass(frozen=True)
class Written:
    track: Track
    region_ids: set[str]
    warnings: list[str]


@dataclass(frozen=True)
class PartNotes:
    track: Track
    address: str
    notes: tuple[Note, ...]
    warnings: list[str]
    clip: Clip | None = None


async def write_part(edit: Edit, part: Part) -> Written:
    track, region, new_name = _target(edit, part.target, may_be_new=True)
    try:
        pattern = await asyncio.to_thread(_pattern, edit, part, track, region)
    except RackError as error:
        message = f"In the part for {quoted(part.target)}: {error.message}"
        raise type(error)(message, nearest=error.nearest) from None
    clear = _cleared(edit, part, pattern, region)
    if new_name:
        ids = await regions.write_new_region(edit, track, new_name, pattern)
    elif region:
        ids = await regions.write_to_region(edit, track, region, pattern, clear)
    else:
        ids = await regions.write_to_track(edit, track, pattern, clear)
    warnings = padless_warnings(track, pattern.notes)
    if region and not track.plays(region):
        warnings.append(f"{quoted(track.address(region))} is muted.")
    return Written(edit.song.latest(track), ids, warnings)


async def read_part(
    edit: Edit, target: str, span_text: str, pitch_names: Sequence[str], *, held: bool = False
) -> PartNotes:
    song = edit.song
    track, region, _ = _target(edit, target, may_be_new=False)
    sources = [region] if region else track.audible_regions
    left_out = [] if region else [each for each in track.regions if each not in sources]
    span = parse_range(span_text, song.meter, song.tempo) if span_text else None
    pitches = {parse_pitch(name, _pads(track)) for name in pitch_names}
    if span:
        # A held note can outlast its region.
        sources = song.overlapping(sources, Span(0, span.end) if held else span)
    notes = in_time_order(
        note
        for note in await edit.notes(sources)
        if (not span or _falls_in(note, span, held)) and (not pitches or note.pitch in pitches)
    )
    warnings = [f"{quoted(track.address(each))} is muted and left out." for each in left_out[:10]]
    address = track.address(region) if region else track.name
    return PartNotes(track, address, notes, warnings, region if isinstance(region, Clip) else None)


def _falls_in(note: Note, span: Span, held: bool) -> bool:
    return note.start < span.end and (note.end > span.start if held else note.start >= span.start)


def padless_warnings(track: Track, notes: Sequence[Note]) -> list[str]:
    padless = sorted({note.pitch for note in notes} - {pad.note for pad in track.pads})
    if not track.is_kit or not padless:
        return []
    listed = ", ".join(map(str, padless))
    return [f"{quoted(track.name)} has no pad for these notes, which are silent: {listed}."]


def _target(edit: Edit, target: str, *, may_be_new: bool) -> tuple[Track, Region | None, str]:
    """The track, and the region in it or the name of one to make."""
    region, new_name = None, ""
    if whole := find_named(target, edit.song.tracks):
        track = whole
    elif found := find_region(edit.song, target) or find_clip(edit.song, target):
        track, region = found
        if isinstance(region, Clip) and any(lane.id == region.lane for lane in track.automation):
            raise Conflict(f"{quoted(target)} holds automation. Use daw_automate.")
    elif may_be_new and (split := next(splits(edit.song, target), None)):
        track, new_name = split
    else:
        raise unknown(edit.song, target, "track or region", Region)
    require_kind(track, TrackKind.INSTRUMENT, "notes")
    return track, region, new_name


def _pattern(edit: Edit, part: Part, track: Track, region: Region | None) -> Pattern:
    meter = edit.song.meter
    at = position(edit, part.at)
    pattern = _parsed(part, track, meter.seen_from(at), edit.song.key)
    # Text that was read from a region has the song's positions. Text from 1|1 starts with it.
    if region and not part.at and pattern.start == 0 and meter.floor_to_bar(region.start):
        at = meter.floor_to_bar(region.start)
        pattern = _parsed(part, track, meter.seen_from(at), edit.song.key)
    if not pattern.length and not part.range:
        raise InvalidArgument("There are no notes. To clear bars, give their `range`.")
    return pattern.placed(at, part.repeat)


def _parsed(part: Part, track: Track, meter: MeterMap, key: Key | None) -> Pattern:
    if sum(map(bool, (part.notes, part.grid, part.chords))) > 1:
        raise InvalidArgument("Give one of notes, grid and chords. Use a part for each.")
    if part.notes:
        return parse_notes(part.notes, meter, _pads(track))
    if part.grid:
        return parse_grid(part.grid, meter, _pads(track))
    return parse_chords(part.chords, meter, key) if part.chords else Pattern((), 0, 0)


def _pads(track: Track) -> dict[str, int]:
    return {pad.sample.name: pad.note for pad in track.pads}


def _cleared(edit: Edit, part: Part, pattern: Pattern, region: Region | None) -> Span:
    if part.range:
        return parse_range(part.range, edit.song.meter, edit.song.tempo)
    if part.mode == "add":
        return regions.NOTHING
    return edit.song.span_of(region) if region else Span(pattern.start, pattern.end)
