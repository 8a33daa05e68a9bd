"""The noise under a recording, and the silences in which it is all that is left."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backline_audio.metering.loudness import HOPS_PER_SECOND, Levels
from backline_audio.problems.frames import STEPS_PER_THIRD, THIRDS_HZ, Frames, decibels
from backline_audio.problems.problem import Problem, spoken_hz

DIGITAL_SILENCE_DBFS = -110.0
# Under this lie rumble and hum.
LOWEST_HZ = 100
# How far under the sound the noise must be: in the pauses of a voice, and as hiss beside music.
CLEAN_PAUSES_DB, CLEAN_HISS_DB = 33.0, 45.0
# Noise's bins have a mean level 2.5 dB under their mean power. Notes have far more.
NOISELIKE_DB = 5.0
BIN_HZ = HOPS_PER_SECOND / 2
# A steady noise gives at least this share of the frames one level.
STEADY_PERCENTILES = (3, 20)
SILENT_UNDER_DB, OVER_FLOOR_DB = 35.0, 5.0
MIN_SILENCE_S = 0.5


@dataclass(frozen=True)
class Noise:
    floor_dbfs: float  # the quietest twentieth of the file, from LOWEST_HZ up
    level_dbfs: float  # while it plays

    @property
    def snr_db(self) -> float:
        return self.level_dbfs - self.floor_dbfs


def noise_of(frames: Frames) -> Noise:
    totals = frames.powers[:, THIRDS_HZ >= LOWEST_HZ].sum(axis=1)
    # A recording is no cleaner for having silence before and after it.
    sounding = np.flatnonzero(decibels(totals) > DIGITAL_SILENCE_DBFS)
    inner = totals[sounding[0] + 2 : sounding[-1] - 1] if len(sounding) > 5 else totals
    floor = max(float(decibels(np.percentile(inner, 5))), DIGITAL_SILENCE_DBFS)
    return Noise(floor, float(decibels(frames.powers[frames.playing].sum(axis=1).mean())))


def noise_problem(frames: Frames, noise: Noise, seconds: float, heard_as: str) -> Problem | None:
    rows = decibels(frames.powers.sum(axis=1)) > DIGITAL_SILENCE_DBFS
    levels = decibels(frames.powers[rows][1:-2])
    if len(levels) < 2 * HOPS_PER_SECOND:
        return None
    widths_hz = THIRDS_HZ * (2 ** (1 / 6) - 2 ** (-1 / 6))
    floors, steady = np.percentile(levels, STEADY_PERCENTILES, axis=0)
    # What chance alone moves a band of noise by, which is more in a narrow one.
    chance_db = 4.3 / np.sqrt(widths_hz / HOPS_PER_SECOND)
    means = frames.floors_db[rows][1:-2].reshape(len(levels), -1, STEPS_PER_THIRD).mean(axis=2)
    peakiness = np.where(levels <= steady, levels - decibels(widths_hz / BIN_HZ) - means, np.nan)
    bare = (steady - floors < 0.3 + 1.3 * chance_db) & (np.nanmean(peakiness, 0) < NOISELIKE_DB)
    bare &= (frames.top_hz > THIRDS_HZ) & (THIRDS_HZ > 1400)
    hiss_dbfs = float(decibels((10 ** (steady[bare] / 10)).sum()))
    in_pauses = heard_as == "speech" or (heard_as == "part" and bare.sum() >= 4)
    if in_pauses and noise.snr_db < CLEAN_PAUSES_DB:
        under = noise.snr_db
        thirds = THIRDS_HZ[(floors > floors.max() - 15) & (frames.top_hz > THIRDS_HZ)]
    elif bare.any() and noise.level_dbfs - hiss_dbfs < CLEAN_HISS_DB:
        under, thirds = noise.level_dbfs - hiss_dbfs, THIRDS_HZ[bare]
    else:
        return None
    low_hz, high_hz = thirds[0] * 2 ** (-1 / 6), thirds[-1] * 2 ** (1 / 6)
    advice = "Find the track that hisses." if heard_as == "mix" else "For speech, use audio_clean."
    return Problem(
        kind="noise",
        low_hz=low_hz,
        high_hz=high_hz,
        start_s=0,
        end_s=seconds,
        amount=-under,
        severity=1.7 - under / 30,
        text=f"Noise from {spoken_hz(low_hz)} to {spoken_hz(high_hz)} is only {max(under, 0):.0f} "
        f"dB under the whole. {advice}",
    )


def silences(hop_powers: Levels, *, has_pauses: bool) -> list[tuple[float, float]]:
    """Starts and ends. Where there are pauses, the noise in them counts as silence."""
    if not len(hop_powers):
        return []
    levels = decibels(hop_powers)
    loud = np.percentile(levels, 95)
    threshold = max(loud - SILENT_UNDER_DB, -90)
    if has_pauses and len(sounding := levels[levels > DIGITAL_SILENCE_DBFS]):
        floor = np.percentile(sounding, 5)
        if loud - floor > OVER_FLOOR_DB:
            threshold = max(threshold, floor + min(OVER_FLOOR_DB, (loud - floor) / 4))
    found = runs(levels < threshold) / HOPS_PER_SECOND
    return [(start, end) for start, end in found.tolist() if end - start > MIN_SILENCE_S - 0.01]


def runs(flags: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The start and end of each run of true values, as rows."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
