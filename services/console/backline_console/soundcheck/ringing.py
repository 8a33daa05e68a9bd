"""Finds feedback in an analyser's frames, and an EQ band to cut it with."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from backline_console.desk import JsonObject

PROMINENCE_DB = 12
QUIETEST_DB = -60
# Half a second, or all of a shorter listening.
HELD_FRAMES = 10
# A struck note dies away, and feedback does not.
DECAY_DB = 6
MAX_RINGS = 6
CUT_DB, DEEPEST_CUT_DB, CUT_Q = -4, -12, 6

_NEIGHBOURS = 3
_SAME_CUT_OCTAVES = 1 / 8


@dataclass(frozen=True)
class Ring:
    freq_hz: float
    level_db: float
    # Over the bands around it.
    prominence_db: float


def find_rings(bands_hz: Sequence[float], frames: Sequence[Sequence[float]]) -> list[Ring]:
    """The loudest first."""
    held: dict[int, Ring] = {}
    for band, hz in enumerate(bands_hz):
        marks = [(_prominence(frame, band), frame[band]) for frame in frames]
        for stands_out, group in groupby(marks, key=lambda mark: mark[0] >= PROMINENCE_DB):
            run = list(group)
            prominence, level = max(run, key=lambda mark: mark[1])
            is_held = stands_out and len(run) >= min(HELD_FRAMES, len(frames))
            is_dying = run[0][1] - run[len(run) * 3 // 4][1] > DECAY_DB
            if is_held and not is_dying and level >= QUIETEST_DB:
                held[band] = Ring(float(f"{hz:.3g}"), level, round(prominence, 1))
    # A ring between two bands shows in both.
    peaks = [
        ring
        for band, ring in held.items()
        if all(
            (ring.level_db, band) >= (held.get(n, ring).level_db, n if n in held else band)
            for n in (band - 1, band + 1)
        )
    ]
    notes = {one for ring in peaks for one in _harmonic_series(ring, peaks)}
    return sorted(set(peaks) - notes, key=lambda ring: (-ring.level_db, ring.freq_hz))[:MAX_RINGS]


def cuts_for(rings: Sequence[Ring], bands: Sequence[JsonObject]) -> list[JsonObject | None]:
    """A cut that is there already goes deeper. Otherwise it takes a band that does nothing."""
    left = dict(enumerate(bands, 1))
    cuts: list[JsonObject | None] = []
    for ring in rings:
        away = {n: abs(math.log2(b.get("freqHz", 1) / ring.freq_hz)) for n, b in left.items()}
        bells = [n for n, band in left.items() if band.get("type") in ("bell", "vintageBell")]
        near = [n for n in bells if left[n]["gainDb"] < 0 and away[n] < _SAME_CUT_OCTAVES]
        shelves = [n for n, band in left.items() if str(band.get("type")).endswith("Shelf")]
        idle = [n for n in bells if not left[n]["gainDb"]]
        idle = idle or [n for n in shelves if not left[n]["gainDb"]]
        number = min(near or idle, key=away.__getitem__, default=None)
        if number is None or left[number]["gainDb"] <= DEEPEST_CUT_DB:
            cuts.append(None)
            continue
        gain_db = max(DEEPEST_CUT_DB, left.pop(number)["gainDb"] + CUT_DB)
        cut = {"band": number, "type": "bell", "freq_hz": ring.freq_hz, "gain_db": gain_db}
        cuts.append(cut if near else cut | {"q": CUT_Q})
    return cuts


def _prominence(frame: Sequence[float], band: int) -> float:
    around = [*frame[max(0, band - _NEIGHBOURS) : band], *frame[band + 1 : band + 1 + _NEIGHBOURS]]
    return frame[band] - statistics.median(around)


def _harmonic_series(fundamental: Ring, peaks: Sequence[Ring]) -> list[Ring]:
    """A peak with both its second and its third harmonic is a note, with all its harmonics."""
    ratios = {peak: peak.freq_hz / fundamental.freq_hz for peak in peaks}
    series = {
        peak: round(x) for peak, x in ratios.items() if x > 0.9 and abs(x / round(x) - 1) < 0.06
    }
    return list(series) if {2, 3} <= set(series.values()) else []
