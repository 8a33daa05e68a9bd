"""Where a song's bars and sections fall in a rendered file."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from backline_opendaw.project.song import Song
from backline_opendaw.render.count_in import lead_frames
from backline_opendaw.render.specs import Output, Pulses, Seconds

MAX_BARS = 2000


@dataclass(frozen=True)
class BarMap:
    """Each bar's number and each section's name, with its start in seconds, in the order played."""

    bars: list[tuple[int, float]]
    sections: list[tuple[str, float]]


def bar_map(song: Song, output: Output) -> BarMap:
    found, seconds_at = BarMap([], []), song.tempo.seconds_at
    markers = sorted(song.timeline.markers, key=lambda marker: marker.at)
    now = lead_frames(output.count_in, output.rate) / output.rate
    for start, end in _stretches(song, output):
        shift = now - seconds_at(start)
        for bar in range(song.meter.bar_at(start), song.meter.bar_at(end - 1) + 1):
            if len(found.bars) == MAX_BARS:
                return found
            found.bars.append((bar, seconds_at(song.meter.bar_start(bar)) + shift))
        begun = [marker for marker in markers if marker.at <= start][-1:]
        for marker in begun + [marker for marker in markers if start < marker.at < end]:
            found.sections.append((marker.name, max(now, seconds_at(marker.at) + shift)))
        now = seconds_at(end) + shift
    return found


def _stretches(song: Song, output: Output) -> Iterator[tuple[int, int]]:
    """The pulses that are played. Only a whole song plays its repeats, and none for ever."""

    def pulse(place: Pulses | Seconds) -> int:
        return round(place.value) if isinstance(place, Pulses) else song.tempo.pulse_at(place.value)

    start = pulse(output.start) if output.start else 0
    end = pulse(output.end) if output.end else song.end
    if output.start is None and output.end is None:
        markers = sorted(song.timeline.markers, key=lambda marker: marker.at)
        for marker, following in pairwise(markers):
            for _ in range(marker.plays - 1 if marker.at < min(end, following.at) else 0):
                yield start, following.at
                start = marker.at
    if start < end:
        yield start, end
