"""Puts finished parts on tracks, making the tracks that are missing."""

from dataclasses import dataclass

from backline_music.notation import Pattern, Span
from backline_music.styles import Player
from backline_opendaw.editing.arrangement import notes as regions
from backline_opendaw.editing.arrangement.parts import padless_warnings
from backline_opendaw.editing.mixer.sounds import add_effect
from backline_opendaw.editing.mixer.tracks import (
    FADER_RANGE_DB,
    MixChange,
    TrackChange,
    change_track,
    mix,
    require_kind,
)
from backline_opendaw.project.addresses import find_clip, names_in, splits
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.names import Namespace, checked_name, find_named
from backline_opendaw.project.song import INSTRUMENT, Song, Track, TrackKind
from backline_service.errors import Conflict, quoted

MAX_GAIN_DB = 12


@dataclass(frozen=True)
class Destination:
    """Where a part is written. Names, since the track and the region may not exist yet."""

    track: str
    region: str = ""

    def __str__(self) -> str:
        return f"{self.track}/{self.region}" if self.region else self.track

    def existing(self, song: Song) -> Track | None:
        track = find_named(self.track, song.tracks)
        if track:
            require_kind(track, TrackKind.INSTRUMENT, "notes")
        return track


def destination(song: Song, target: str) -> Destination:
    if whole := find_named(target, song.tracks):
        return Destination(whole.name)
    if find_clip(song, target):
        raise Conflict(f"{quoted(target)} is a clip. Write to a region, and use daw_clips on that.")
    if split := next(splits(song, target), None):
        return Destination(split[0].name, checked_name(split[1], "region"))
    track, slash, region = target.partition("/")
    return Destination(checked_name(track, "track"), slash and checked_name(region, "region"))


async def seat(edit: Edit, name: str, player: Player, offset_db: float = 0) -> Track:
    """The track, new or not, with the player's sound and place in the mix."""
    await change_track(edit, TrackChange(name, sound=player.sound))
    db = min(player.db + offset_db, FADER_RANGE_DB[1])
    (track,) = await mix(edit, [MixChange(name, db=db, pan=player.pan)])
    # What the fader cannot give comes from a gain, which goes when the sound does.
    if rest := round(min(player.db + offset_db - db, MAX_GAIN_DB), 1):
        sound = track.instrument.sound if track.instrument else ""
        name, index = names_in(track).claim("Gain"), sum(bool(x.sound) for x in track.effects)
        gain = add_effect(track, "StereoTool", name, index, {"volume": rest}, sound)
        track = await edit.change(track, [gain])
    return track


async def clear(edit: Edit, track: Track, span: Span) -> None:
    await regions.write_to_track(edit, edit.song.latest(track), Pattern((), 0, 0), span)


async def add(edit: Edit, track: Track, pattern: Pattern, name: str = "") -> list[str]:
    """Into a region with that name, where the track has room for one. Gives warnings."""
    track = edit.song.latest(track)
    in_the_way = edit.song.overlapping(track.regions, Span(pattern.start, pattern.end))
    if name and pattern.notes and not in_the_way:
        taken = Namespace([INSTRUMENT, *(each.name for each in track.members)])
        await regions.write_new_region(edit, track, taken.claim(name), pattern)
    elif pattern.notes:
        await regions.write_to_track(edit, track, pattern, regions.NOTHING)
    return padless_warnings(track, pattern.notes)
