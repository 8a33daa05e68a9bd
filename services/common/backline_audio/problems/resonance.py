"""A narrow band that rings whatever is played, as a room's mode or a sharp filter does."""

from collections.abc import Iterator

import numpy as np

from backline_audio.metering.loudness import Levels
from backline_audio.problems.frames import STEPS_HZ, STEPS_PER_OCTAVE, Frames
from backline_audio.problems.problem import Problem, spoken_hz

# Both by frequency, from the table's records: where a band usually stands, and how much higher
# all but 6% of records keep their highest.
USUAL_DB = {150: -3.5, 500: -3.0, 1000: -2.2, 2000: -1.6, 6000: -1.0}
ALLOWED_DB = {150: 8.5, 250: 7.8, 500: 6.0, 1000: 5.2}
RANGE_HZ = (140, 12_000)
SHOULDER_STEPS = 5
# A resonance stands out in four frames of five. A note comes and goes.
PERCENTILE = 20
# A note also stands out an octave away, and this much of that is held against it.
OCTAVE_WEIGHT = 0.8
# A filter lifts its band however loud the bands beside it are. A held note sinks among them.
LOUD_PERCENTILE, LOUD_DB = 83, 4.0
CLIFF_DB = 14.0
# A peak's shoulders rise with it, so it is taller than it stands.
HEIGHT_PER_PROMINENCE = 1.5
MAX_RESONANCES = 2


def resonances(frames: Frames, seconds: float, top_hz: float) -> Iterator[Problem]:
    from scipy.ndimage import maximum_filter1d, uniform_filter1d

    floors = uniform_filter1d(frames.floors_db[frames.playing], 3)
    below, above = (np.roll(floors, way * SHOULDER_STEPS, axis=1) for way in (1, -1))
    shoulders = (below + above) / 2
    heights = np.percentile(floors - shoulders, PERCENTILE, axis=0) - _curve(USUAL_DB)
    levels = floors.mean(axis=0)
    real = (np.abs((below - above).mean(axis=0)) < CLIFF_DB) & (top_hz / 1.2 > STEPS_HZ)
    heights = np.where(real & (levels > levels.max() - 70), heights, 0)
    nearby = np.pad(maximum_filter1d(heights, 3), STEPS_PER_OCTAVE)
    octaves = np.maximum(nearby[: len(heights)], nearby[-len(heights) :]).clip(0)
    margins = heights - OCTAVE_WEIGHT * octaves - _curve(ALLOWED_DB)
    excess = np.where((RANGE_HZ[0] < STEPS_HZ) & (RANGE_HZ[1] > STEPS_HZ), margins, -1)
    peaks = []
    while excess.max() > 0:
        peaks.append(peak := int(excess.argmax()))
        excess[max(0, peak - STEPS_PER_OCTAVE // 4) : peak + STEPS_PER_OCTAVE // 4] = -1
    # Many are a drone, and its overtones.
    for peak in peaks if len(peaks) <= MAX_RESONANCES else ():
        beside = shoulders[:, peak]
        loud = beside >= np.percentile(beside, LOUD_PERCENTILE)
        if np.median(floors[loud, peak] - beside[loud]) < LOUD_DB:
            continue
        hz, db = STEPS_HZ[peak], HEIGHT_PER_PROMINENCE * heights[peak]
        yield Problem(
            kind="resonance",
            hz=hz,
            low_hz=hz * 2 ** (-1 / 12),
            high_hz=hz * 2 ** (1 / 12),
            start_s=0,
            end_s=seconds,
            amount=db,
            severity=min(0.6 + margins[peak] / 8, 1.6),
            text=f"It rings at {spoken_hz(hz)}, by {db:.0f} dB. Cut there with a narrow bell.",
        )


def _curve(corners: dict[int, float]) -> Levels:
    return np.asarray(np.interp(np.log(STEPS_HZ), np.log(list(corners)), list(corners.values())))
