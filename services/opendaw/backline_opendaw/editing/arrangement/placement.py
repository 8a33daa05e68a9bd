"""Where regions lie: trimming them, and keeping them apart."""

from collections.abc import Mapping
from itertools import pairwise
from uuid import uuid4

from backline_music.notation import Span, format_range
from backline_opendaw.devices.parameters import Value
from backline_opendaw.project.edit import set_values, step
from backline_opendaw.project.song import Clip, Lane, Region, Song, Track
from backline_opendaw.project.working_copy import PageStep
from backline_service.errors import Conflict, InvalidArgument, LimitExceeded, quoted

MAX_REGIONS = 10_000
# A region starts on a whole pulse, so its length in pulses can be out by this much.
SLACK_S = 0.003

_CLIP_FIELDS = {"duration", "waveformOffset", "gain", "label", "mute", "hue"}


def overlaps(song: Song) -> dict[tuple[str, str], str]:
    """A description of each pair of regions that share time on one lane, by their ids."""
    return {
        (first.id, second.id): " and ".join(
            f"{quoted(track.address(each))} ({format_range(song.span_of(each), song.meter)})"
            for each in (first, second)
        )
        for track in song.tracks
        for lane in track.lanes
        for first, second in pairwise(lane.regions)
        if song.span_of(first).end > second.start
    }


def refuse_overlaps(before: Song, after: Song) -> None:
    """The engine would accept them, and delete both the next time that the project is opened."""
    found = overlaps(after)
    known = overlaps(before) if found else {}
    for pair, description in found.items():
        if pair not in known:
            raise Conflict(
                f"{description} would overlap. Move or shorten one, or put it on another lane "
                "or track."
            )


def check_region_limit(song: Song, more: int) -> None:
    if more > 0 and sum(len(track.regions) for track in song.tracks) + more > MAX_REGIONS:
        raise LimitExceeded(f"A project holds at most {MAX_REGIONS:,} regions. Join or loop some.")


def lane_holding(track: Track, region: Region) -> Lane:
    return next(lane for lane in track.lanes if any(each.id == region.id for each in lane.regions))


def latest(song: Song, track: Track, region_id: str) -> Region:
    track = song.latest(track)
    return next(each for each in (*track.regions, *track.clips) if each.id == region_id)


def in_seconds(region: Region) -> bool:
    return region.audio is not None and not region.audio.stretched


def seconds_between(song: Song, start: float, end: float) -> float:
    return song.tempo.seconds_at(end) - song.tempo.seconds_at(start)


def skipped_seconds(song: Song, region: Region) -> float:
    return seconds_between(song, region.start - region.skipped, region.start)


def applicable(region: Region, values: Mapping[str, Value]) -> dict[str, Value]:
    """A clip has no place in the song, and no fades."""
    is_clip = isinstance(region, Clip)
    return {path: value for path, value in values.items() if not is_clip or path in _CLIP_FIELDS}


def update(region: Region, values: Mapping[str, Value]) -> PageStep:
    return set_values(region.id, applicable(region, values))


def add_content(
    kind: str, lane: str, values: Mapping[str, Value], **content: object
) -> tuple[str, PageStep]:
    """`kind` is such as NoteRegion or AudioClip. Gives the new box's id too."""
    box = str(uuid4())
    return box, step("addContent", type=kind, box=box, lane=lane, values=values, **content)


def copy_region(
    region: Region, lane: str, values: Mapping[str, Value], *, linked: bool = False
) -> tuple[str, PageStep]:
    kind = "AudioRegion" if region.audio else "NoteRegion"
    return add_content(kind, lane, values, source=region.id, linked=linked)


def trimmed(song: Song, region: Region, part: Span) -> dict[str, Value]:
    """The values that make the region cover `part`, with its content staying where it is."""
    whole = song.span_of(region)
    if part == whole:
        return {"position": part.start}
    skipped = region.skipped + part.start - whole.start
    if region.audio and in_seconds(region):
        return {"position": part.start, **_trimmed_seconds(song, region, part)}
    content = region.content
    if region.loop:
        skipped %= content
    elif region.audio and not 0 <= skipped <= content - part.length + 1:
        raise InvalidArgument(f"That goes past the audio that {quoted(region.name)} stretches.")
    else:
        content = max(content, skipped + part.length)
    return {
        "position": part.start,
        "duration": part.length,
        "loopOffset": skipped,
        "loopDuration": content,
    }


def fragment(song: Song, region: Region, part: Span) -> dict[str, Value]:
    """Like `trimmed`, for a piece that is cut out: a fade stays with the end that has it."""
    values, whole = trimmed(song, region, part), song.span_of(region)
    if region.audio and part != whole:
        fades = region.audio.fades
        values["fading.in"] = min(fades.fade_in, part.length) if part.start == whole.start else 0
        values["fading.out"] = min(fades.fade_out, part.length) if part.end == whole.end else 0
    return values


def _trimmed_seconds(song: Song, region: Region, part: Span) -> dict[str, Value]:
    assert region.audio
    sample, shift = region.audio.sample, seconds_between(song, region.start, part.start)
    keeps_end = part.end == song.span_of(region).end
    seconds = region.duration - shift if keeps_end else seconds_between(song, part.start, part.end)
    skipped = skipped_seconds(song, region) + shift
    if region.loop:
        origin = song.tempo.pulse_at(song.tempo.seconds_at(part.start) - skipped % region.loop)
        return {"duration": seconds, "loopOffset": part.start - origin}
    offset = region.audio.offset_s + skipped
    if offset < -SLACK_S or offset + seconds > sample.seconds + SLACK_S:
        raise past_the_file(sample.name, sample.seconds)
    return window(max(offset, 0), min(seconds, sample.seconds - offset))


def window(offset: float, duration: float) -> dict[str, Value]:
    """Audio that starts `offset` seconds into its file, and plays once."""
    return {
        "waveformOffset": offset,
        "duration": duration,
        "loopDuration": duration,
        "loopOffset": 0,
    }


def past_the_file(name: str, seconds: float) -> InvalidArgument:
    return InvalidArgument(
        f"{quoted(name)} lasts {seconds:.3f} s. The offset and length go past that."
    )
