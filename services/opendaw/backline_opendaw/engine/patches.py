"""A soundfont's preset as one sample, which is all that the Sampled instrument is given.

So a song holds what it plays, as it holds any sample, and needs no bank to open.

A patch is mono. It starts with numbers, each divided by 2^24: how many zones there are, and then
each zone. A zone is its 60 generators; its lowest and highest key and velocity; its first frame, as
a count of 32,768 and the rest; its length, loop start and loop end from there; its rate; how many
modulators it has; and five numbers for each. The zones' audio follows. Songs store the code that
reads this, so a new layout needs no version.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from backline_opendaw.engine.samples import Sample, SampleStore, stamp
from backline_opendaw.engine.sf2 import Gen, Sf2File, Zone
from backline_service.errors import LimitExceeded

# No recording has this rate. It marks a sample that must never be converted to another.
PATCH_RATE = 40_961
MAX_PATCH_FRAMES = 2**27
# Interpolation reads a little past both ends of a sample.
_GUARD_FRAMES = 4
# A modulator's source that falls from 1 to 0 as velocity rises.
_SOFTNESS = 0x0102

_known: dict[tuple[object, ...], Sample] = {}


def store_patch(store: SampleStore, font: Path, place: int, name: str, touch: int = 0) -> Sample:
    """`place` is the preset's in the file. This blocks.

    `touch` is how many cents velocity moves the cutoff by, if the preset leaves it still.
    """
    key = font, stamp(font), place, name, touch
    if key not in _known or not store.has(_known[key].id):
        file = Sf2File(font)
        zones = [_with_touch(zone, touch) for zone in file.zones(place)]
        starts, end = {}, 1 + sum(len(_row(zone, 0)) for zone in zones) + _GUARD_FRAMES
        for span in dict.fromkeys((zone.start, zone.end) for zone in zones):
            starts[span], end = end, end + span[1] - span[0] + _GUARD_FRAMES
        if end > MAX_PATCH_FRAMES:
            raise LimitExceeded(f"A preset plays at most {MAX_PATCH_FRAMES >> 19} MB of samples.")
        patch = np.zeros(end, np.float32)
        table = [
            len(zones),
            *(x for zone in zones for x in _row(zone, starts[zone.start, zone.end])),
        ]
        patch[: len(table)] = np.array(table) / 2**24
        for (first, last), at in starts.items():
            patch[at : at + last - first] = file.pcm[first:last] / np.float32(32_768)
        _known[key] = store.add_audio(name, patch, PATCH_RATE)
    return _known[key]


def _with_touch(zone: Zone, cents: int) -> Zone:
    """A velocity of 95 keeps the preset's own tone."""
    if not cents or any(to == Gen.CUTOFF for _, to, *_ in zone.modulators):
        return zone
    generators = list(zone.generators)
    generators[Gen.CUTOFF] += cents / 4
    modulators = [*zone.modulators, (_SOFTNESS, Gen.CUTOFF, -cents, 0, 0)]
    return replace(zone, generators=generators, modulators=modulators)


def _row(zone: Zone, at: int) -> list[float]:
    places = (place - zone.start for place in (zone.end, zone.loop_start, zone.loop_end))
    return [
        *zone.generators,
        *zone.keys,
        *zone.velocities,
        *divmod(at, 32_768),
        *places,
        zone.rate,
        len(zone.modulators),
        *(number for modulator in zone.modulators for number in modulator),
    ]
