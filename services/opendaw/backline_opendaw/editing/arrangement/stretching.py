"""Audio that follows the tempo, by warp markers that tie moments of its file to the song."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import pairwise

from backline_music.notation import Span
from backline_music.notation.timeline import check_extent
from backline_opendaw.devices.parameters import Value
from backline_opendaw.editing.arrangement.curves import Point, excerpt
from backline_opendaw.editing.arrangement.placement import (
    SLACK_S,
    applicable,
    skipped_seconds,
    window,
)
from backline_opendaw.engine.samples import Sample
from backline_opendaw.project.edit import Edit, step
from backline_opendaw.project.song import Region, Song, Stretch
from backline_opendaw.project.working_copy import PageStep
from backline_service.errors import InvalidArgument, NotFound, quoted

OFF = "off"

# Pairs of pulses from the region's start and seconds into the file.
Warp = Sequence[tuple[int, float]]


def warp_of(song: Song, region: Region) -> Warp:
    """From end to end of what it plays, or of one pass of a loop. Plain audio has two markers."""
    assert region.audio
    audio = region.audio
    length = region.loop or region.duration
    if audio.stretch is None:
        seconds = song.tempo.seconds_at(region.start)
        if audio.stretched:
            length = song.tempo.seconds_at(region.start + length) - seconds
        offset = audio.offset_s + (0 if region.loop else skipped_seconds(song, region))
        end = song.tempo.pulse_at(seconds + length) - region.start
        return [(0, offset), (max(end, 1), offset + length)]
    first = 0 if region.loop else round(region.skipped)
    markers = [Point(*marker) for marker in audio.stretch.warp]
    visible = excerpt(markers, Span(first, first + max(round(length), 1)), 0)
    return [(point.at, audio.offset_s + point.value) for point in visible]


def scaled(warp: Warp, length: float) -> Warp:
    check_extent(length)
    moved = {max(round(at * length / warp[-1][0]), 1): seconds for at, seconds in warp[1:]}
    return [warp[0], *moved.items()]


def check_warp(warp: Warp, sample: Sample) -> None:
    if len(warp) < 2 or any(a[0] >= b[0] or a[1] >= b[1] for a, b in pairwise(warp)):
        raise InvalidArgument(
            "A warp needs two or more markers, each later than the last in the song and the file."
        )
    if warp[-1][1] > sample.seconds + SLACK_S:
        raise InvalidArgument(
            f"{quoted(sample.name)} lasts {sample.seconds:.3f} s. A warp marker is past that."
        )
    check_extent(warp[-1][0])


def set_warp(region: Region, mode: str, semitones: float, warp: Warp) -> PageStep:
    """Makes the region play from the first marker to the last, once."""
    offset = warp[0][1]
    if mode == OFF:
        return _set_stretch(region, None, window(offset, warp[-1][1] - offset))
    markers = tuple((at, seconds - offset) for at, seconds in warp)
    return _set_stretch(region, Stretch(mode, semitones, markers), window(offset, warp[-1][0]))


def set_mode(region: Region, stretch: Stretch) -> PageStep:
    return _set_stretch(region, stretch, {})


def require_stored(edit: Edit, sample: Sample) -> None:
    if not edit.samples.has(sample.id):
        raise NotFound(f"The sample {quoted(sample.name)} is not in the workspace.")


async def transients(edit: Edit, sample: Sample) -> list[float]:
    require_stored(edit, sample)
    return list(await edit.bridge.call("detectTransients", {"sample": sample.id}))


async def mark_transients(edit: Edit, sample: Sample) -> PageStep:
    """Without them, the mode `beats` does not stretch."""
    return step("setTransients", sample=sample.id, seconds=await transients(edit, sample))


def _set_stretch(region: Region, stretch: Stretch | None, values: Mapping[str, Value]) -> PageStep:
    described = stretch and asdict(stretch)
    return step("setStretch", box=region.id, stretch=described, values=applicable(region, values))
