"""Mud, boom, harshness, thinness and dullness.

Each is a set of filter curves. A recording has the fault if it is far likelier to be a normal
record heard through one of those curves than a normal record.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from backline_audio.metering.loudness import Levels
from backline_audio.problems.frames import STEPS_HZ, STEPS_PER_THIRD, Frames
from backline_audio.problems.norms import JUDGED_HZ, VIEWS, Norm, tone_of
from backline_audio.problems.problem import Problem, spoken_hz

BUMPS_HZ = {"boom": (50, 150), "mud": (170, 550), "harsh": (1800, 6500)}
CORNERS_HZ = {"thin": (110, 450), "dull": (1000, 4500)}
# The natural logarithm of how many times likelier the fault must be. With each, about 3% of
# records whose source was left out of the table are taken to have it.
EVIDENCE = {"boom": 2.6, "mud": 3.6, "harsh": 4.4, "thin": 8.0, "dull": 8.0}
# A stretch of a song has more chances to look odd than the whole, and so has a second fault.
STRETCH_EVIDENCE, FURTHER_EVIDENCE = 7.0, 3.5
STRETCH_S = 10.0
# Records have heavy tails: an odd one is odd throughout, and is allowed more everywhere.
DEGREES_OF_FREEDOM = 8
DEEPEST_DB = -45.0
ADVICE = {
    "boom": "It booms: {db} dB too much around {hz}. Cut there, or turn down the bass or kick.",
    "mud": "It is muddy: {db} dB too much around {hz}. Cut there.",
    "harsh": "It is harsh: {db} dB too much around {hz}. Cut there.",
    "thin": "It is thin: {db} dB too little under {hz}. Ease the low cut, or add bass.",
    "dull": "It is dull: {db} dB too little above {hz}. Open the low-pass, or add treble.",
}

Thirds = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Fault:
    kind: str
    hz: float
    curve_db: Levels
    evidence: float = 0.0

    @property
    def db(self) -> float:
        """A bump's height, or a slope's mean depth in the octave and a half past its corner."""
        if self.kind in BUMPS_HZ:
            return float(self.curve_db.max())
        past = np.log2(JUDGED_HZ / self.hz) * (1 if self.kind == "dull" else -1)
        return float(self.curve_db[(past > 0) & (past < 1.5)].mean())


class Tone:
    """How some frames depart from a norm."""

    def __init__(self, frames: Frames, rows: NDArray[np.intp], norm: Norm, thirds: Thirds) -> None:
        departure = tone_of(frames, rows) - norm.mean.reshape(VIEWS, -1)
        departure -= np.median(departure[:, thirds])
        self.departure = departure.clip(DEEPEST_DB)
        self._norm, self._thirds = norm, thirds

    def candidates(self) -> dict[str, Fault]:
        """The likeliest form of each kind, however unlikely."""
        used, precision = self._precision()
        curves = np.tile([each.curve_db for each in _curves()], VIEWS)[:, used]
        left = self.departure.ravel()[used] - np.vstack([np.zeros(used.sum()), curves])
        plain, *misfits = np.log(DEGREES_OF_FREEDOM + ((left @ precision) * left).sum(axis=1))
        gains = (DEGREES_OF_FREEDOM + used.sum()) / 2 * (plain - np.array(misfits))
        found = {}
        for kind in ADVICE:
            members = [at for at, each in enumerate(_curves()) if each.kind == kind]
            best = gains[members].max()
            odds = np.exp(gains[members] - best)
            hz = np.exp(np.average([np.log(_curves()[at].hz) for at in members], weights=odds))
            curve = np.average([_curves()[at].curve_db for at in members], axis=0, weights=odds)
            found[kind] = Fault(kind, float(hz), curve, float(best + np.log(odds.mean())))
        return found

    def faults(self, evidence: float = 0) -> list[Fault]:
        """Takes each out of the departure as it is found."""
        found: list[Fault] = []
        while self._thirds.sum() > 6:
            others = [x for x in self.candidates().values() if all(x.kind != y.kind for y in found)]
            least = max(evidence, FURTHER_EVIDENCE * bool(found))
            likely = [each for each in others if each.evidence >= max(least, EVIDENCE[each.kind])]
            if not (best := max(likely, key=lambda each: each.evidence, default=None)):
                break
            found.append(best)
            self.departure = self.departure - best.curve_db
            # What is left of a fault's own thirds is the error of its fit.
            self._thirds = self._thirds & (np.abs(best.curve_db) < 6)
        return found

    def share_of(self, fault: Fault) -> float:
        """1 where the fault is all there, and 0 where it is absent."""
        used, precision = self._precision()
        curve = np.tile(fault.curve_db, VIEWS)[used]
        return float(curve @ precision @ self.departure.ravel()[used] / (curve @ precision @ curve))

    def _precision(self) -> tuple[Thirds, Levels]:
        used = np.tile(self._thirds, VIEWS)
        # The constant lets the level be anything.
        return used, np.asarray(np.linalg.inv(self._norm.covariance[np.ix_(used, used)] + 1e4))


def tone_problems(frames: Frames, seconds: float, norm: Norm, thirds: Thirds) -> Iterator[Problem]:
    playing = np.flatnonzero(frames.playing)
    count = max(1, min(round(len(playing) * frames.step_s / STRETCH_S), 24))
    stretches = np.array_split(playing, count)
    faults = Tone(frames, playing, norm, thirds).faults()
    for one, other in zip(stretches, stretches[1:] if count > 3 else (), strict=False):
        local = Tone(frames, np.r_[one, other], norm, thirds).faults(STRETCH_EVIDENCE)
        # An intro without bass or a filtered break is arrangement, so only bumps count.
        faults += [x for x in local if x.kind in BUMPS_HZ and all(x.kind != y.kind for y in faults)]
    for fault in faults:
        shares = np.array([Tone(frames, rows, norm, thirds).share_of(fault) for rows in stretches])
        (held,) = np.nonzero(shares >= min(shares.max() / 2, shares.max()))
        start_s = stretches[held[0]][0] * frames.step_s if held[0] else 0
        end_s = stretches[held[-1]][-1] * frames.step_s if held[-1] < count - 1 else seconds
        if fault.kind in BUMPS_HZ and len(held) < count:
            rows = np.concatenate([stretches[at] for at in held])
            there = Tone(frames, rows, norm, thirds).candidates()[fault.kind]
            fault = replace(there, evidence=fault.evidence)
        yield _problem(fault, start_s, end_s, frames.top_hz)


def _problem(fault: Fault, start_s: float, end_s: float, top_hz: float) -> Problem:
    if fault.kind in BUMPS_HZ:
        wide = JUDGED_HZ[fault.curve_db >= fault.db / 2]
        low_hz, high_hz = wide[0] * 2 ** (-1 / 6), wide[-1] * 2 ** (1 / 6)
    else:
        low_hz, high_hz = (20, fault.hz) if fault.kind == "thin" else (fault.hz, min(top_hz, 2e4))
    return Problem(
        kind=fault.kind,
        hz=fault.hz,
        low_hz=low_hz,
        high_hz=high_hz,
        start_s=start_s,
        end_s=end_s,
        amount=fault.db,
        severity=min(abs(fault.db) / 12, 1.5) * min(0.5 + fault.evidence / 12, 1.2),
        text=ADVICE[fault.kind].format(db=f"{abs(fault.db):.0f}", hz=spoken_hz(fault.hz)),
    )


def bell_db(hz: Levels, centre_hz: float, q: float, gain_db: float) -> Levels:
    ratio, lift = hz / centre_hz, 10 ** (gain_db / 40)
    detuning = (1 - ratio**2) ** 2
    return 10 * np.log10(
        (detuning + (ratio * lift / q) ** 2) / (detuning + (ratio / lift / q) ** 2)
    )


@cache
def _curves() -> list[Fault]:
    steps = STEPS_HZ[: len(JUDGED_HZ) * STEPS_PER_THIRD]
    curves = [
        (kind, hz, bell_db(steps, hz, q, db))
        for kind, span in BUMPS_HZ.items()
        for hz, q, db in product(np.geomspace(*span, 12), (0.7, 1, 1.5), (9, 12, 15))
    ]
    for kind, span in CORNERS_HZ.items():
        for hz in np.geomspace(*span, 9):
            past = steps / hz if kind == "dull" else hz / steps
            slopes = [-10 * np.log10(1 + past ** (2 * order)) for order in (2, 3, 4, 8, 24)]
            shelf = -18 * past**4 / (1 + past**4)
            curves += [(kind, hz, curve) for curve in (*slopes, shelf)]
    return [
        Fault(kind, hz, curve.clip(DEEPEST_DB).reshape(-1, STEPS_PER_THIRD).mean(axis=1))
        for kind, hz, curve in curves
    ]
