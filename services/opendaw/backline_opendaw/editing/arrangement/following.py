"""Ties a song to a recording's beats: by giving the song its tempo, or by warping the recording."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil, log2

from backline_audio.transcription.timing import Performance
from backline_music.notation import (
    QUARTER,
    MeterChange,
    MeterMap,
    Signature,
    Span,
    TempoChange,
    format_position,
)
from backline_opendaw.editing.arrangement import stretching, timeline
from backline_opendaw.editing.arrangement.audio import AudioChange, change_audio
from backline_opendaw.project.addresses import find_region, unknown
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.song import Region, Song
from backline_service.errors import Conflict, InvalidArgument, quoted

SONG, AUDIO = "song", "audio"
# A downbeat, and any other beat, gets a point of its own if it would be this far off without one.
DOWNBEAT_SLACK_S, BEAT_SLACK_S = 0.01, 0.05
# What is kept before a downbeat that opens the recording, for its attack.
ATTACK_S = 0.01
# A sound that comes no earlier than this before a beat is on it.
EARLY_S = 0.08
BREATH_S = 0.25

# Pairs of a pulse in the song and seconds into the file.
Anchors = list[tuple[int, float]]


@dataclass(frozen=True)
class Take:
    """The part of a file that is to be followed, and the bar where it goes."""

    start_s: float
    end_s: float
    bar: int
    region: Region | None = None


@dataclass(frozen=True)
class Followed:
    region_id: str
    first_downbeat: int
    bars: Span  # from the pickup's bar to the last beat's
    warnings: list[str]


def check_following(change: AudioChange, follow: str) -> None:
    if not (change.file or change.region):
        raise InvalidArgument("Give each item a file to place, or a region to change.")
    if change.fit or change.warp:
        raise InvalidArgument("Give one of follow, fit and warp: each sets the timing.")
    if change.reverse is not None:
        raise InvalidArgument("Reversing moves the beats. Reverse it first, and then give follow.")
    if follow == SONG and (change.stretch not in ("", stretching.OFF) or change.semitones):
        raise InvalidArgument("With follow: song the audio plays as it is. Stretch it afterwards.")
    if follow == AUDIO and change.stretch == stretching.OFF:
        raise InvalidArgument("follow: audio stretches the audio, so stretch cannot be off.")


def region_to_follow(song: Song, change: AudioChange) -> Region | None:
    if not change.region:
        return None
    if not (found := find_region(song, change.region)):
        raise unknown(song, change.region, "region", Region)
    if found[1].audio is None:
        raise Conflict(f"{quoted(change.region)} holds notes, not audio.")
    return found[1]


def take_of(edit: Edit, change: AudioChange, region: Region | None, seconds: float) -> Take:
    at, start_s, end_s = timeline.position(edit, change.at), 0.0, seconds
    if region:
        warp = stretching.warp_of(edit.song, region)
        at, start_s, end_s = at if change.at else region.start, warp[0][1], warp[-1][1]
    if change.offset is not None:
        start_s, end_s = change.offset, change.offset + end_s - start_s
    return Take(start_s, min(end_s, seconds), edit.song.meter.bar_at(at), region)


async def follow_with_song(
    edit: Edit, change: AudioChange, take: Take, heard: Performance
) -> Followed:
    """From the take's bar to its end, the song gets the recording's meter and tempo."""
    others = _regions_from(edit.song, take)
    opening = _opening_period(heard)
    start_s, lead_bars = _lead(take, heard, opening * heard.beats_per_bar)
    await timeline.set_meter(edit, _meter(edit.song.meter, take.bar, lead_bars, heard))
    song = edit.song
    origin, downbeat = (song.meter.bar_start(take.bar + bars) for bars in (0, lead_bars))
    anchors = _anchors(heard, downbeat, heard.beat_length)
    if lead_bars:
        pace = heard.beat_length / opening
        anchors.insert(0, (origin, anchors[0][1] - (anchors[0][0] - origin) / pace))
        start_s = max(start_s, anchors[0][1])
    start = origin + round((start_s - anchors[0][1]) * heard.beat_length / opening)
    if not lead_bars:
        start = origin
        anchors[0] = anchors[0] if heard.steady else (origin, start_s)
    points = [anchors[0], anchors[-1]] if heard.steady else _thinned(anchors, song.meter)
    changes = [
        TempoChange(at, round((until - at) / QUARTER * 60 / (end_s - at_s), 3))
        for (at, at_s), (until, end_s) in pairwise(dict(points).items())
    ]
    end = anchors[-1][0] + heard.beat_length
    before = [each for each in song.tempo.changes if each.at < origin]
    before[-1:] = [replace(each, ramp_to_next=False) for each in before[-1:]]
    after = [each for each in song.tempo.changes if each.at >= end]
    await timeline.set_tempo(edit, [*before, *changes, *after])
    is_cut = bool(take.region) and not change.length
    placing = replace(
        change,
        at=format_position(start, song.meter),
        offset=start_s,
        length=f"{take.end_s - start_s - 0.001:.3f}s" if is_cut else change.length,
        stretch=stretching.OFF,
        source_bpm=None,
    )
    _, region_id = await change_audio(edit, placing)
    warnings = []
    if others:
        warnings.append(
            f"The tempo and meter changed under {others} other region(s). Notes and stretched "
            "audio follow the tempo, and plain audio does not."
        )
    bars = enumerate(pairwise(heard.bar_starts), take.bar + lead_bars)
    if short := [str(bar) for bar, (a, b) in bars if b - a != heard.beats_per_bar]:
        warnings.append(
            f"Bar(s) {', '.join(short)} were heard as cut short, and have a meter of their own. "
            "If all its bars are alike, undo and give meter and downbeat_s."
        )
    return Followed(region_id, downbeat, Span(origin, song.meter.ceil_to_bar(end)), warnings)


async def follow_with_audio(
    edit: Edit, change: AudioChange, take: Take, heard: Performance
) -> Followed:
    """Each of the recording's beats is moved onto the song's grid."""
    song, opening = edit.song, _opening_period(heard)
    origin, signature = song.meter.bar_start(take.bar), song.meter.signature_of(take.bar)
    beat = heard.beat_length
    if heard.signature != signature and signature.bar_length % heard.beats_per_bar == 0:
        # A shuffle in 12/8 fits a song in 4/4 beat for beat, and the other way round.
        shared = signature.bar_length // heard.beats_per_bar
        beat = shared if {shared, beat} == {QUARTER, QUARTER * 3 // 2} else beat
    if not change.source_bpm:
        # Half or double time, where that stretches it much less.
        stretch = log2(beat / QUARTER * 60 / song.tempo.bpm_at(origin) / opening)
        beat = round(beat * 2 ** (0 if abs(stretch) < 0.7 else -1 if stretch > 0 else 1))
    start_s, lead_bars = _lead(take, heard, opening * signature.bar_length / beat)
    downbeat = song.meter.bar_start(take.bar + lead_bars)
    anchors = [each for each in _anchors(heard, downbeat, beat) if each[0] >= origin]
    (first, first_s), (last, last_s) = anchors[0], anchors[-1]
    early = min(first - origin, round((first_s - start_s) / opening * beat))
    if early > 0:
        anchors.insert(0, (first - early, max(start_s, first_s - early * opening / beat)))
    else:
        anchors[0] = first, start_s
    if (tail := round((take.end_s - last_s) / (heard.beats[-1] - heard.beats[-2]) * beat)) > 0:
        anchors.append((last + tail, take.end_s))
    points = [anchors[0], anchors[-1]] if heard.steady else _thinned(anchors, None)
    warp = [(format_position(at, song.meter), seconds) for at, seconds in points]
    _, region_id = await change_audio(
        edit, replace(change, at="", offset=None, source_bpm=None, warp=warp)
    )
    warnings = []
    lengths = {beat * (b - a) for a, b in pairwise(heard.bar_starts)}
    if any(length % signature.bar_length and signature.bar_length % length for length in lengths):
        warnings.append(
            f"Its bars ({heard.signature}) do not all fit the song's {signature}, so they drift "
            "from the bar lines. Give its meter, or use follow: song."
        )
    return Followed(region_id, downbeat, Span(origin, song.meter.ceil_to_bar(last + 1)), warnings)


def _regions_from(song: Song, take: Take) -> int:
    origin, own = song.meter.bar_start(take.bar), take.region and take.region.id
    regions = (region for track in song.tracks for region in track.regions)
    return sum(region.id != own and song.span_of(region).end > origin for region in regions)


def _opening_period(heard: Performance) -> float:
    count = len(heard.beats) - 1 if heard.steady else min(4, len(heard.beats) - 1)
    return (heard.beats[count] - heard.beats[0]) / count


def _lead(take: Take, heard: Performance, bar_s: float) -> tuple[float, int]:
    """Where in the file the region starts, and how many bars its pickup or free opening needs."""
    downbeat_s, sound_s = heard.beats[heard.bar_starts[0]], max(heard.first_sound_s, take.start_s)
    if sound_s > downbeat_s - EARLY_S:
        return max(take.start_s, downbeat_s - ATTACK_S * (not heard.steady)), 0
    return max(take.start_s, sound_s - BREATH_S), ceil((downbeat_s - sound_s) / bar_s)


def _anchors(heard: Performance, downbeat: int, beat_length: int) -> Anchors:
    return [
        (downbeat + index * beat_length, seconds)
        for index, seconds in enumerate(heard.beats, -heard.bar_starts[0])
    ]


def _thinned(anchors: Sequence[tuple[int, float]], meter: MeterMap | None) -> Anchors:
    """The fewest that keep the rest close. With a meter, beats within a bar may be looser."""

    def fits(first: int, last: int) -> bool:
        (start, start_s), (end, end_s) = anchors[first], anchors[last]
        return all(
            abs(start_s + (end_s - start_s) * (at - start) / (end - start) - seconds)
            <= (BEAT_SLACK_S if meter and meter.floor_to_bar(at) != at else DOWNBEAT_SLACK_S)
            for at, seconds in anchors[first + 1 : last]
        )

    kept = [0]
    while kept[-1] < len(anchors) - 1:
        reach = range(kept[-1] + 1, min(kept[-1] + 33, len(anchors)))
        kept.append(next(last for last in reversed(reach) if fits(kept[-1], last)))
    return [anchors[index] for index in kept]


def _meter(present: MeterMap, bar: int, lead_bars: int, heard: Performance) -> MeterMap:
    """A bar that the player cut short gets a signature of its own."""
    usual, beats = heard.signature, [b - a for a, b in pairwise(heard.bar_starts)]
    counts = [heard.beats_per_bar] * lead_bars + beats + [heard.beats_per_bar]
    per_beat = usual.numerator // heard.beats_per_bar
    changes = [each for each in present.changes if each.bar < bar]
    for number, count in enumerate(counts, bar):
        signature = Signature(count * per_beat, usual.denominator)
        if not changes or changes[-1].signature != signature:
            changes.append(MeterChange(number, signature))
    return MeterMap(
        [*changes, *(each for each in present.changes if each.bar >= bar + len(counts))]
    )
