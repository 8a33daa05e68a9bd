"""Runs a pipeline over parts of a song, and puts the notes back where they belong."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from backline_music.notation import Key, MeterMap, Note, Pattern, Span, in_time_order, parse_range
from backline_music.styles import Player
from backline_music.theory.key_finding import outside
from backline_music.transforms import Step, key_after, transformed
from backline_music.transforms.context import KEY, SongContext
from backline_music.transforms.selection import Filter, selected
from backline_opendaw.composing import writing
from backline_opendaw.composing.listening import is_all_it_plays, song_key, sound_of
from backline_opendaw.editing.arrangement import notes as regions
from backline_opendaw.editing.arrangement import timeline
from backline_opendaw.editing.arrangement.parts import PartNotes, padless_warnings, read_part
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import Clip, Region, Song, Track, TrackKind
from backline_service.errors import Conflict, InvalidArgument, quoted

WHOLE_SONG = "*"


@dataclass(frozen=True)
class Change:
    reading: PartNotes
    before: Sequence[Note]
    after: Sequence[Note]


async def key_in_use(edit: Edit, steps: Sequence[Step]) -> Key | None:
    """The song's key, if a step would work in it."""

    def uses_it(step: Step) -> bool:
        settings = step.settings
        is_interval = step.transform.name in ("transpose", "harmonize")
        chromatic = settings.flag("chromatic") or (is_interval and "degrees" not in settings)
        return KEY in step.transform.options and "key" not in settings and not chromatic

    return await song_key(edit) if any(map(uses_it, steps)) else None


def whole_song(
    song: Song, targets: Sequence[str], steps: Sequence[Step]
) -> tuple[list[str], list[str]]:
    """The targets with `*` as every track and clip that has notes, and warnings of the rest."""
    if WHOLE_SONG not in targets or find_named(WHOLE_SONG, song.tracks):
        return list(targets), []
    moves_pitches = any(step.transform.needs_pitches for step in steps)
    found = [target for target in targets if target != WHOLE_SONG]
    recordings = []
    for track in song.tracks:
        if track.kind is TrackKind.AUDIO and track.regions:
            recordings.append(quoted(track.name))
        elif track.is_pitched or not moves_pitches:
            found += [track.name] if any(each.notes for each in track.regions) else []
            found += [track.address(clip) for clip in track.clips if clip.notes]
    if not found:
        raise Conflict(f"The song has no {'pitched ' * moves_pitches}notes.")
    warning = f"Audio is unchanged: {', '.join(recordings[:20])}. daw_audio can transpose it."
    return found, [warning] if recordings else []


async def work_out(
    edit: Edit,
    targets: Sequence[str],
    steps: Sequence[Step],
    where: Filter,
    key: Key | None,
    seed: int,
) -> list[Change]:
    song = edit.song
    span = parse_range(where.range, song.meter, song.tempo) if where.range else None
    readings = {each.address: each for each in [await read_part(edit, t, "", []) for t in targets]}
    sources = {}
    for name in {step.settings.text("source") for step in steps} - {""}:
        sources[name] = (await read_part(edit, name, "", [])).notes
        if not sources[name]:
            raise Conflict(f"{quoted(name)} has no notes to take a groove from.")
    changes, random = [], Random(seed)
    for reading in readings.values():
        track = reading.track
        if reading.address != track.name and track.name in readings and not reading.clip:
            raise InvalidArgument(
                f"{quoted(reading.address)} is in {quoted(track.name)}. Name one."
            )
        pads = {pad.sample.name: pad.note for pad in track.pads}
        starts = [] if reading.clip else [region.start for region in track.regions]
        around = SongContext(key or Key(0), song.meter, span, starts, track.is_kit, pads, sources)
        before = await asyncio.to_thread(selected, reading.notes, where, span, song.meter, pads)
        after = await asyncio.to_thread(transformed, before, steps, around, random)
        changes.append(Change(reading, before, after))
        regions.check_note_limit(sum(len(change.after) for change in changes))
    return changes


async def put_back(edit: Edit, changes: Sequence[Change]) -> list[str]:
    """Gives warnings."""
    by_track: dict[str, list[Change]] = {}
    for change in changes:
        if change.reading.clip:
            await _rewrite_clip(edit, change.reading.clip, change)
        else:
            by_track.setdefault(change.reading.track.id, []).append(change)
    for shared in by_track.values():
        await _rewrite(edit, shared[0].reading.track, shared)
    return [w for change in changes for w in padless_warnings(change.reading.track, change.after)]


async def move_key(edit: Edit, changes: Sequence[Change], steps: Sequence[Step]) -> list[str]:
    """Once notes are put back, a stated key goes with them if all have moved. Gives warnings."""
    stated = edit.song.key
    moved = [note for change in changes if not change.reading.clip for note in change.after]
    if not stated or (key := key_after(steps, stated)) == stated:
        return []
    if outside(moved, key) > outside(moved, stated):
        return []  # A later step brought them back.
    if await is_all_it_plays(edit, moved):
        await timeline.set_key(edit, key)
        return [f"The song's key is now {key}."]
    if outside(moved, key) < outside(moved, stated):
        return [f"These notes are now in {key}. The song's key stays {stated}: see daw_timeline."]
    return []


async def _rewrite_clip(edit: Edit, clip: Clip, change: Change) -> None:
    staying = (Counter(change.reading.notes) - Counter(change.before)).elements()
    notes = {(note.start, note.pitch): note for note in (*staying, *change.after)}
    end = edit.song.meter.ceil_to_bar(max((start for start, _ in notes), default=0) + 1)
    pattern = Pattern(
        in_time_order(notes.values()),
        0,
        end if any(start >= clip.duration for start, _ in notes) else 0,
    )
    track = edit.song.latest(change.reading.track)
    await regions.write_to_region(edit, track, clip, pattern, edit.song.span_of(clip))


async def _rewrite(edit: Edit, track: Track, changes: Sequence[Change]) -> None:
    """Only regions whose notes change are written, so that the others keep their loops."""
    named = {change.reading.address for change in changes}
    sources = [r for r in track.regions if track.address(r) in named] or track.audible_regions
    open_regions = {*sources, *track.audible_regions}
    before = Counter(note for change in changes for note in change.before)
    after = Counter(note for change in changes for note in change.after)
    leaving, arriving = before - after, after - before
    places = {(note.start, note.pitch) for note in arriving}
    homes: dict[Region | None, list[Note]] = {}
    ordered = track.regions
    for note in arriving:
        earlier = [region for region in ordered if region.start <= note.start]
        holding = [r for r in earlier if r in sources and note.start < r.start + r.duration]
        home = (holding or earlier)[-1] if earlier else None
        homes.setdefault(home if home in open_regions else None, []).append(note)
    for region in (each for each in ordered if each in sources or each in homes):
        own = Counter(await edit.notes([region]))
        gone = own & leaving if region in sources else Counter()
        leaving -= gone
        staying = [n for n in (own - gone).elements() if (n.start, n.pitch) not in places]
        if gone or region in homes:
            notes, span = (
                in_time_order([*staying, *homes.get(region, [])]),
                edit.song.span_of(region),
            )
            last = notes[-1].start if notes else span.start
            end = span.end if last < span.end else edit.song.meter.ceil_to_bar(last + 1)
            latest = edit.song.latest(track)
            await regions.write_to_region(
                edit, latest, region, Pattern(notes, span.start, end), span
            )
    if None in homes:
        await writing.add(edit, track, _in_whole_bars(homes[None], edit.song.meter))


async def copy(edit: Edit, changes: Sequence[Change], target: str) -> list[str]:
    """On another track the copy replaces its bars. On the notes' own it joins them."""
    notes = {(note.start, note.pitch): note for change in changes for note in change.after}
    if not notes:
        return []
    where = writing.destination(edit.song, target)
    player = Player(sound_of(changes[0].reading.track))
    track = where.existing(edit.song) or await writing.seat(edit, where.track, player)
    pattern = _in_whole_bars(list(notes.values()), edit.song.meter)
    if all(change.reading.track.id != track.id for change in changes):
        await writing.clear(edit, track, Span(pattern.start, pattern.end))
    return await writing.add(edit, track, pattern, where.region)


def _in_whole_bars(notes: Sequence[Note], meter: MeterMap) -> Pattern:
    ordered = in_time_order(notes)
    return Pattern(
        ordered, meter.floor_to_bar(ordered[0].start), meter.ceil_to_bar(ordered[-1].start + 1)
    )
