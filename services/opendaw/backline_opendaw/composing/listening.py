"""What a song already plays, so that new parts can fit it."""

import asyncio
import math
from collections.abc import Iterable, Sequence

from backline_music.generators.drums import KICKS
from backline_music.notation import Key, Note, Span, in_time_order
from backline_music.styles import DEFAULT_STYLE, Style, styles
from backline_music.theory.key_finding import find_key
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.song import Song, Track, TrackKind
from backline_opendaw.sounds.sampled import SAMPLED_SOUNDS

_BAND = ("drums", "bass", "chords")


def players(song: Song) -> list[Track]:
    return [each for each in song.tracks if each.kind is TrackKind.INSTRUMENT and not each.mute]


def sound_of(track: Track) -> str:
    return (track.instrument.sound or track.instrument.type) if track.instrument else ""


async def notes_of(edit: Edit, tracks: Iterable[Track], span: Span | None = None) -> list[Note]:
    regions = [region for track in tracks for region in track.audible_regions]
    regions = edit.song.overlapping(regions, span) if span else regions
    notes = await edit.notes(regions) if regions else []
    return list(
        in_time_order(n for n in notes if not span or (n.start < span.end and n.end > span.start))
    )


async def pitched_notes(
    edit: Edit, tracks: Iterable[Track], span: Span | None = None
) -> list[Note]:
    return await notes_of(edit, (track for track in tracks if track.is_pitched), span)


async def kicks_of(edit: Edit, tracks: Iterable[Track]) -> list[int]:
    notes = await notes_of(edit, (track for track in tracks if track.is_kit))
    return [note.start for note in notes if note.pitch in KICKS]


def likely_style(song: Song) -> Style:
    """The style whose sounds and tempo the song has. A song with no notes gets the default."""
    sounds = {sound_of(track) for track in players(song) if track.regions}
    if not sounds:
        return styles()[DEFAULT_STYLE]

    def likeness(style: Style) -> float:
        own = max(
            ({each.players[role].sound for role in _BAND} for each in (style, style.produced())),
            key=lambda band: len(band & sounds),
        )
        # A style on recorded instruments is never chosen by its tempo alone.
        if style.players["chords"].sound in SAMPLED_SOUNDS and not own & sounds:
            return -math.inf
        same_meter = style.meter == str(song.meter.signature_of(1))
        return len(own & sounds) + 3 * same_meter - abs(style.bpm - song.tempo.bpm_at(0)) / 10

    return max(styles().values(), key=likeness)


async def is_all_it_plays(edit: Edit, notes: Iterable[Note]) -> bool:
    """Whether the song has pitched notes, and none but these."""
    playing = await pitched_notes(edit, players(edit.song))
    return bool(playing) and {(n.start, n.pitch) for n in playing} <= {
        (n.start, n.pitch) for n in notes
    }


async def spelling_key(song: Song, track: Track, notes: Sequence[Note]) -> Key | None:
    """The key that the song states, or else these notes' own, if they are enough to tell."""
    if song.key or not track.is_pitched or len({note.pitch % 12 for note in notes}) < 3:
        return song.key
    return await asyncio.to_thread(find_key, notes[:2000])


async def song_key(edit: Edit) -> Key | None:
    """The key that the song states, or else the one that its notes are in."""
    if edit.song.key:
        return edit.song.key
    notes = await pitched_notes(edit, players(edit.song))
    return await asyncio.to_thread(find_key, notes) if notes else None
