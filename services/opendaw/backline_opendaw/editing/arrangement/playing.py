"""Where a song plays a file, so that notes heard in the file can land with it."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from backline_audio.files import probe
from backline_music.notation import QUARTER
from backline_opendaw.editing.arrangement.stretching import warp_of
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.song import Region, Song
from backline_service.errors import quoted

# A lossy file's header gives its length only this nearly.
LENGTH_SLACK_S = 0.5


@dataclass(frozen=True)
class Playing:
    """One pass through a file: a region, and the later ones that go on through it."""

    markers: list[tuple[int, float]]  # pulses in the song, and seconds into the file
    spans_s: list[tuple[float, float]]
    warnings: list[str]


async def playing_of(edit: Edit, path: Path, at: int | None) -> Playing | None:
    """From the file's first region, or the one in the bar of `at`. None if there is none."""
    song, regions = edit.song, await _regions_of(edit, path)
    starts = [index for index, each in enumerate(regions) if at is None or _is_at(song, each, at)]
    if not starts:
        return None
    found = Playing([], [], [])
    for region in regions[starts[0] :]:
        assert region.audio
        markers = _markers(song, region)
        last = found.markers[-1] if found.markers else (-1, -1.0)
        if markers[0][0] < last[0] - 1 or markers[0][1] < last[1] - 0.01:
            found.warnings.append(
                f"{quoted(region.name)} plays the file again, and got no notes. Give its `at`."
            )
            continue
        # A hair later, so that both columns rise where two regions meet.
        markers[0] = max(markers[0][0], last[0] + 1), max(markers[0][1], last[1] + 1e-6)
        found.markers.extend(markers)
        found.spans_s.append((markers[0][1], markers[-1][1]))
        stretch = region.audio.stretch
        if stretch and (stretch.semitones or stretch.mode == "repitch"):
            found.warnings.append(
                f"The notes have the file's pitch, which {quoted(region.name)} shifts."
            )
        if region.loop:
            found.warnings.append(f"{quoted(region.name)} loops, and the notes cover one pass.")
    return found


async def _regions_of(edit: Edit, path: Path) -> list[Region]:
    seconds = (await asyncio.to_thread(probe, path)).seconds
    alike = [
        (region, region.audio.sample.id)
        for track in edit.song.tracks
        for region in track.regions
        if region.audio and abs(region.audio.sample.seconds - seconds) < LENGTH_SLACK_S
    ]
    if not alike:
        return []
    # A sample's id is a digest of its sound, so a renamed copy of the file is found too.
    sample = await asyncio.to_thread(edit.samples.add_file, path)
    return sorted((region for region, held in alike if held == sample.id), key=lambda r: r.start)


def _is_at(song: Song, region: Region, at: int) -> bool:
    return at in (region.start, song.meter.floor_to_bar(region.start))


def _markers(song: Song, region: Region) -> list[tuple[int, float]]:
    assert region.audio
    warp = [(region.start + at, seconds) for at, seconds in warp_of(song, region)]
    if region.audio.stretch:
        return warp
    # Plain audio runs on in seconds, through any change of tempo.
    zero = warp[0][1] - song.tempo.seconds_at(region.start)
    steps = range(region.start, warp[-1][0] - 1, QUARTER // 4)
    return [*((at, zero + song.tempo.seconds_at(at)) for at in steps), warp[-1]]
