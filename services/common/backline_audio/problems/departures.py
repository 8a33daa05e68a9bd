"""Where a spectrum departs from a reference's.

Equal loudness is the wrong footing: a bump makes a file louder, and everything else then seems
to be missing. The footing is the difference that most of the thirds agree on.
"""

from dataclasses import dataclass

import numpy as np

from backline_audio.metering.loudness import Levels
from backline_audio.metering.spectrum import BANDS, EDGES_HZ, THIRDS_HZ
from backline_audio.problems.frames import decibels
from backline_audio.problems.noise import runs
from backline_audio.problems.problem import spoken_hz

RANGE_HZ = (30, 13_000)
EMPTY_BELOW_DB = 60.0
# Thirds agree if they are about this near. Two songs differ by more than two mixes of one.
AGREEMENT_DB, AGREEMENT_PER_ROUGHNESS = 0.7, 1.5
NOTICEABLE_DB = 3.0
# The lone third of another key is no difference of tone, unless it is this large.
NARROW_DB = 6.0
DEEPEST_DB = 60.0
MAX_DEPARTURES = 3


@dataclass(frozen=True)
class Departure:
    hz: float  # where it is furthest
    low_hz: float
    high_hz: float
    db: float  # at hz

    @property
    def text(self) -> str:
        third = np.abs(np.log(THIRDS_HZ / self.hz)).argmin()
        band = next(name for name, thirds in BANDS.items() if third < thirds.stop)
        amount = f"{abs(self.db):.0f} dB {'more' if self.db > 0 else 'less'}"
        return (
            f"It has {amount} {band.replace('_', ' ')} than the reference: from "
            f"{spoken_hz(self.low_hz)} to {spoken_hz(self.high_hz)}, most at {spoken_hz(self.hz)}."
        )


def departures(powers: Levels, reference: Levels, rate: int) -> tuple[float, list[Departure]]:
    """Takes the power in each third. Gives the level that they agree on, and the largest first."""
    ours, theirs = decibels(powers), decibels(reference)
    ours_filled, theirs_filled = (each > each.max() - EMPTY_BELOW_DB for each in (ours, theirs))
    judged = (RANGE_HZ[0] < THIRDS_HZ) & (RANGE_HZ[1] > THIRDS_HZ) & (EDGES_HZ[1:] < 0.48 * rate)
    differences = ours - theirs
    voters = differences[judged & ours_filled & theirs_filled]
    if not len(voters):
        return float(decibels(powers.sum()) - decibels(reference.sum())), []
    roughness = np.median(np.abs(np.diff(voters, 2))) if len(voters) > 2 else 0
    width = AGREEMENT_DB + AGREEMENT_PER_ROUGHNESS * roughness
    votes = np.exp(-0.5 * (np.subtract.outer(voters, voters) / width) ** 2)
    level = float(np.average(voters, weights=votes[votes.sum(axis=1).argmax()]))
    excess = (differences - level).clip(-DEEPEST_DB, DEEPEST_DB)
    excess *= judged & (ours_filled | theirs_filled)
    found = []
    for sign in (1, -1):
        for start, end in runs(sign * excess > NOTICEABLE_DB / 2):
            sizes = sign * excess[start:end]
            if sizes.max() >= (NOTICEABLE_DB if end - start > 2 else NARROW_DB):
                (wide,) = np.nonzero(sizes >= min(sizes.max() / 2, 2 * NOTICEABLE_DB))
                tops = (sizes - 0.75 * sizes.max()).clip(0)
                hz = np.exp(np.average(np.log(THIRDS_HZ[start:end]), weights=tops))
                low_hz, high_hz = EDGES_HZ[start + wide[0]], EDGES_HZ[start + wide[-1] + 1]
                found.append((sizes.sum(), Departure(hz, low_hz, high_hz, sign * sizes.max())))
    found.sort(key=lambda each: -each[0])
    return level, [departure for _, departure in found[:MAX_DEPARTURES]]
