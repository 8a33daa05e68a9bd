"""The bars of clicks before a render, in the sound of the engine's own metronome."""

import numpy as np

from backline_audio.files import Samples
from backline_opendaw.render.specs import CountIn

DOWNBEAT_HZ, BEAT_HZ = 880, 440
ATTACK_S, RELEASE_S = 0.002, 0.05
LEVEL = 10 ** (-6 / 20)


def lead_frames(count_in: CountIn | None, rate: int) -> int:
    return round(count_in.bars * count_in.beats * count_in.beat_s * rate) if count_in else 0


def lead_in(count_in: CountIn | None, rate: int) -> Samples:
    frames = np.zeros((lead_frames(count_in, rate), 2), np.float32)
    if count_in and count_in.audible:
        time = np.arange(round((ATTACK_S + RELEASE_S) * rate)) / rate
        envelope = np.minimum(time / ATTACK_S, 1 - (time - ATTACK_S) / RELEASE_S) ** 2
        for beat in range(count_in.bars * count_in.beats):
            hz = BEAT_HZ if beat % count_in.beats else DOWNBEAT_HZ
            place = frames[round(beat * count_in.beat_s * rate) :][: len(time)]
            place += (LEVEL * envelope * np.sin(2 * np.pi * hz * time))[: len(place), None]
    return frames
