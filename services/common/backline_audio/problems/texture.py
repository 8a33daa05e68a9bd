"""Tells a mix from one instrument or voice, mostly by traits that no equalizer changes."""

import numpy as np

from backline_audio.metering.loudness import Levels
from backline_audio.problems.frames import STEPS_PER_THIRD, THIRDS_HZ, Frames, decibels
from backline_audio.problems.norms import table

# A mix that has lost its bass or treble still has these.
REGIONS_HZ = ((55, 170), (170, 700), (700, 2200))
BASS_ALONE_SHARE = 5e-4
MIN_THIRDS = 8
STILL_DB = 0.25


def sounds_like_a_mix(frames: Frames) -> bool:
    powers = frames.powers[frames.playing].mean(axis=0)
    is_bass = powers[THIRDS_HZ > 900].sum() < BASS_ALONE_SHARE * powers.sum()
    is_tone = (powers > powers.max() * 1e-4).sum() < MIN_THIRDS
    # Noise or a drone.
    is_still = decibels(frames.powers[frames.playing][2:-2].sum(axis=1)).std() < STILL_DB
    if is_bass or is_tone or is_still:
        return False
    # Drums, guitars and voices each differ from a mix in their own way.
    weights = np.array(list(table()["mix_weights"].values()))
    return bool((weights @ np.append(texture_of(frames), 1) > 0).all())


def texture_of(frames: Frames) -> Levels:
    playing = frames.playing
    levels = decibels(frames.powers[playing])
    steps = frames.floors_db[playing].reshape(len(levels), -1, STEPS_PER_THIRD)
    peakiness = levels - decibels(THIRDS_HZ / 21.6) - steps.mean(axis=2)
    moves = levels - levels.mean(axis=0)
    traits = [1 - playing.mean()]
    courses = []
    for low, high in REGIONS_HZ:
        thirds = (low < THIRDS_HZ) & (high > THIRDS_HZ)
        courses.append(course := moves[:, thirds].mean(axis=1))
        traits += [
            np.log(course.std() + 0.1),
            np.log((moves[:, thirds] - course[:, np.newaxis]).std() + 0.1),
            np.log(max(peakiness[:, thirds].mean(), 1)),
        ]
    scaled = [each / (each.std() + 0.1) for each in courses]
    traits += [(scaled[one] * scaled[other]).mean() for one, other in ((0, 1), (1, 2), (0, 2))]
    return np.array(traits)
