"""What the rendering process is to write, and where the clicks fall."""

from itertools import pairwise
from pathlib import Path
from statistics import median

from pydantic import BaseModel

from backline_show.backends.studio import Pulse

# The count-in takes the tempo of the opening, which a song that speeds up leaves behind.
OPENING_BEATS = 8


class RenderSpec(BaseModel):
    source: Path
    track: Path
    click: Path
    semitones: float
    lead_in_s: float = 0
    # The time in the written files, and whether it starts a bar.
    clicks: list[tuple[float, bool]] = []


def place_clicks(pulse: Pulse, count_in: int) -> tuple[float, list[tuple[float, bool]]]:
    """The lead-in and the clicks. A count-in is whole bars, and counts on up to a pickup."""
    beats, bar = pulse.beats_s, pulse.beats_per_bar
    downbeat = min(range(len(beats)), key=lambda at: abs(beats[at] - pulse.first_downbeat_s))
    opening = beats[: OPENING_BEATS + 1]
    gaps = [later - earlier for earlier, later in pairwise(opening)]
    period = 60 / pulse.bpm if pulse.steady else median(gaps)
    counted = count_in * bar + -downbeat % bar if count_in else 0
    times = [beats[0] - period * back for back in range(counted, 0, -1)] + beats
    lead_in_s = round(max(0.0, -times[0]), 3)
    # A bar that the band cuts short moves every accent after it.
    heard = set(pulse.downbeats_s)
    return lead_in_s, [
        (
            max(0.0, time + lead_in_s),
            time in heard if heard and at >= downbeat else (at - downbeat) % bar == 0,
        )
        for at, time in enumerate(times, -counted)
    ]
