"""Parts of the spectrum, or of the time, in which two channels cancel in mono."""

import numpy as np

from backline_audio.problems.frames import THIRDS_HZ, Frames, decibels
from backline_audio.problems.noise import runs
from backline_audio.problems.problem import Problem, spoken_hz

OPPOSED = -0.3
# The share of the power that must be caught, and the time for which all of it may be.
MIN_SHARE, MIN_SECONDS = 0.15, 3.0


def phase_problem(frames: Frames, seconds: float) -> Problem | None:
    span = 0.0, seconds
    powers, shared = frames.powers.sum(axis=0), frames.shared.sum(axis=0)
    if powers[shared < OPPOSED * powers].sum() < MIN_SHARE * powers.sum():
        second = np.ones(max(1, min(round(1 / frames.step_s), len(frames.powers))))
        balance = (frames.shared - OPPOSED * frames.powers).sum(axis=1)
        found = runs((np.convolve(balance, second, "same") < 0) & frames.playing)
        found = found[np.diff(found)[:, 0] * frames.step_s >= MIN_SECONDS]
        if not len(found):
            return None
        rows = np.concatenate([np.arange(*run) for run in found])
        powers, shared = frames.powers[rows].sum(axis=0), frames.shared[rows].sum(axis=0)
        span = rows[0] * frames.step_s, min(rows[-1] * frames.step_s, seconds)
    opposed = (shared < OPPOSED * powers) & (powers > powers.max() / 1000)
    if not opposed.any():
        return None
    kept = (powers + shared)[opposed].sum() / (2 * powers[opposed].sum())
    lost_db = -float(decibels(max(kept, 1e-6)))
    low_hz, high_hz = THIRDS_HZ[opposed][[0, -1]] * 2 ** (np.array([-1, 1]) / 6)
    return Problem(
        kind="phase",
        low_hz=low_hz,
        high_hz=high_hz,
        start_s=span[0],
        end_s=span[1],
        amount=lost_db,
        severity=min(0.4 + lost_db / 10, 2) * float(powers[opposed].sum() / powers.sum()) ** 0.3,
        text=f"Its channels oppose each other from {spoken_hz(low_hz)} to {spoken_hz(high_hz)}, "
        f"and lose {lost_db:.0f} dB there in mono. Invert one, or narrow what widens it.",
    )
