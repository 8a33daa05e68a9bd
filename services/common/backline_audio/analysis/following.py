"""Follows a played pulse from beat to beat."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from backline_audio.analysis.features import ATTACK_FPS
from backline_audio.metering.loudness import Levels

# The search takes every other frame.
STRIDE = 2
# What it costs for a beat's length to differ from the last one's, and from the local tempo's.
TIGHTNESS, LOCAL_TIGHTNESS = 400.0, 80.0
JUMP_COST = 12.0
REACH = 1.25
# A window's tempo places a change of tempo only this nearly.
UNSURE_S = 4


def follow(strength: Levels, local_periods: Levels) -> Levels:
    """The times of the chain of attacks that is strongest and changes its pace least."""
    gains = maximum_filter1d(strength, STRIDE)[::STRIDE]
    gains = (gains - gains.mean()) / (gains.std() + 1e-9)
    local = local_periods[::STRIDE] / STRIDE
    periods = np.arange(int(local.min() / REACH), int(local.max() * REACH) + 1)
    logs, each = np.log(periods), np.arange(len(periods))
    turns = np.minimum(TIGHTNESS * (logs - logs[:, np.newaxis]) ** 2, JUMP_COST).astype(np.float32)
    unsure = np.array([-1, 0, 1]) * UNSURE_S * ATTACK_FPS // STRIDE
    # A state is a frame that has a beat, and the length of the beat that ends there.
    kept = 2 * periods[-1]
    onward = np.zeros((kept, len(periods)), np.float32)
    origins = np.zeros((len(gains), len(periods)), np.min_scalar_type(len(periods)))
    ends = []
    # No beat in such a run of frames can follow another in it, so they are settled together.
    for start in range(0, len(gains), periods[0]):
        frames = np.arange(start, min(start + periods[0], len(gains)))
        near = np.log(local.take(start + unsure, mode="clip"))[:, np.newaxis]
        strays = LOCAL_TIGHTNESS * ((logs - near) ** 2).min(axis=0)
        totals = onward[(frames[:, np.newaxis] - periods) % kept, each] - strays
        totals = (totals + gains[frames, np.newaxis]).astype(np.float32)
        moves = totals[:, np.newaxis] - turns
        origins[frames] = best = moves.argmax(axis=2)
        onward[frames % kept] = np.take_along_axis(moves, best[..., np.newaxis], 2)[..., 0]
        if frames[-1] >= len(gains) - local[-1]:
            ends += [
                (row.max(), frame, row.argmax())
                for frame, row in zip(frames, totals, strict=True)
                if frame >= len(gains) - local[-1] - 1
            ]
    _, frame, state = max(ends)
    chain = [frame]
    while (frame := frame - periods[state]) >= 0:
        chain.append(frame)
        state = origins[frame, state]
    # One more, since a first beat at the very start may have been placed just before it.
    return np.asarray(np.array([frame, *chain[::-1]]) * STRIDE / ATTACK_FPS)


def on_attacks(beats: Levels, marks: Levels, reach_s: float) -> Levels:
    """Moves each beat to a clear attack that is near it, and the rest with their neighbours."""
    steps = np.arange(-round(reach_s * ATTACK_FPS), round(reach_s * ATTACK_FPS) + 1)
    near = (np.rint(beats * ATTACK_FPS).astype(int)[:, np.newaxis] + steps).clip(0, len(marks) - 1)
    heard = marks[near] * (1 - 0.5 * np.abs(steps) / steps[-1])
    heights = heard.max(axis=1)
    clear = (heights > 0.25 * np.percentile(heights, 75)) & (beats > -reach_s)
    if not clear.any():
        return beats
    shifts = near[np.arange(len(near)), heard.argmax(axis=1)] / ATTACK_FPS - beats
    return np.asarray(beats + np.interp(beats, beats[clear], shifts[clear]))
