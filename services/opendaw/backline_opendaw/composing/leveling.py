"""How loud new parts should be, to sit with what a song already plays."""

import math
from collections.abc import Iterable

from backline_audio.metering.meter import Meter
from backline_music.notation import Span
from backline_opendaw.editing.arrangement.stretching import warp_of
from backline_opendaw.editing.mixer.levels import excerpts
from backline_opendaw.editing.mixer.tracks import FADER_RANGE_DB
from backline_opendaw.engine.samples import SampleStore
from backline_opendaw.project.song import Region, Song, Track, TrackKind

# What the styles' levels suit. One of their parts alone is about 3 LU under this.
USUAL_LUFS = -23.5
# Within this, a difference is left alone. The styles' own faders differ by as much.
SLACK_DB = 1.5
OFFSET_RANGE_DB = (-30.0, 15.0)
MAX_REGIONS = 8


def offset_db(
    store: SampleStore, song: Song, span: Span, leaving: Iterable[Track], parts: int
) -> float:
    """From the recordings in those bars, or anywhere; with none, from the faders. This blocks.

    One new part lands under the recordings, and any more of them together are level with them.
    """
    gone = {track.id for track in leaving}
    heard = [x for x in song.tracks if x.audible_regions and not x.mute and x.id not in gone]
    recorded = [track for track in heard if track.kind is TrackKind.AUDIO]
    beside = [track for track in recorded if song.overlapping(track.audible_regions, span)]
    if power := sum(_power(store, song, track, span) for track in beside or recorded):
        offset = 10 * math.log10(power / max(1, parts / 2)) - USUAL_LUFS
    else:
        # Instruments are alike in level, so only a whole band that was turned down tells anything.
        loudest = max((_gain_db(song, track) for track in heard), default=0)
        offset = loudest if FADER_RANGE_DB[0] < loudest < -6 else 0
    low, high = OFFSET_RANGE_DB
    return round(min(max(offset, low), high), 1) if abs(offset) > SLACK_DB else 0


def _gain_db(song: Song, track: Track) -> float:
    """Its fader, and those of the buses on its way to master."""
    passed = {track.id: float(track.db)}
    while track.output and track.output not in (*passed, song.master.id):
        track = song.by_id(track.output)
        passed[track.id] = float(track.db)
    return sum(passed.values())


def _power(store: SampleStore, song: Song, track: Track, span: Span) -> float:
    regions = song.overlapping(track.audible_regions, span) or track.audible_regions
    longest = sorted(regions, key=lambda region: -song.span_of(region).length)[:MAX_REGIONS]
    levels = [x for region in longest if (x := _lufs(store, song, region)) is not None]
    gain_db = _gain_db(song, track)
    return float(sum(10 ** ((level + gain_db) / 10) for level in levels)) / max(len(levels), 1)


def _lufs(store: SampleStore, song: Song, region: Region) -> float | None:
    assert region.audio
    warp = warp_of(song, region)
    frames, rate = excerpts(store, region.audio.sample, warp[0][1], warp[-1][1])
    meter = Meter(rate, frames.shape[1])
    meter.add(frames)
    if (lufs := meter.finish().lufs) is None:
        return None
    # A mono file plays on both sides.
    return lufs + float(region.audio.gain_db) + (3.01 if frames.shape[1] == 1 else 0)
