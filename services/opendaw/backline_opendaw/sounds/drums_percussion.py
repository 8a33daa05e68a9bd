"""Claps, wood, shakers, scrapers and whistles."""

import numpy as np

from backline_opendaw.sounds.drums_signal import (
    TAU,
    Signal,
    bronze,
    burst,
    clock,
    fall,
    modes,
    noise,
    saturate,
    tone,
)


def clap(low: float, high: float, hands: tuple[float, ...], decay: float) -> Signal:
    """Hands that land at slightly different times, the last one with the room's tail."""
    time = clock(hands[-1] + decay)
    envelope = 0.4 * fall(time, decay, delay=hands[-1]) + 0.3 * fall(time, 0.07, delay=hands[-1])
    for delay in hands:
        envelope += fall(time, 0.026, delay=delay)
    return saturate(noise(time, low, high) * envelope, 1.6)


def rim(low_hz: float, high_hz: float, decay: float, stick: float) -> Signal:
    time = clock(1.2 * decay)
    knock = modes(time, 1, [(low_hz, 0.7, decay), (high_hz, 1, 0.7 * decay)])
    return saturate(knock + stick * burst(time, 1200, 7000, 0.4 * decay), 2.2)


def wood(hz: float, decay: float, hollow: float) -> Signal:
    """Claves are one clear note. A block adds the modes of its slot."""
    time = clock(decay)
    body = [(1, 1, decay), (1.58, hollow, 0.5 * decay), (2.76, 0.1 + hollow / 2, 0.3 * decay)]
    return modes(time, hz, body) + 0.3 * hollow * burst(time, 1500, 6000, 0.006)


def shaker(low: float, high: float, attack: float, decay: float) -> Signal:
    """Seeds that arrive unevenly against a shell."""
    time = clock(attack + decay)
    grains = 1 + 0.35 * noise(time, 150, 900)
    return noise(time, low, high, steepness=2) * grains * fall(time, decay, attack=attack)


def guiro(seconds: float, ridges_per_second: float) -> Signal:
    """A stick that gathers speed along a ridged gourd."""
    time = clock(seconds)
    along = time / seconds
    gourd = noise(time, 1800, 3800, steepness=2) + 0.5 * tone(time, 1150)
    ridges = _ticks(ridges_per_second * time * (0.8 + 0.3 * along))
    stroke: Signal = (0.6 + 0.4 * along) * np.minimum(12 * (1 - along), 1)
    return gourd * ridges * stroke


def vibraslap() -> Signal:
    time = clock(1.0)
    teeth = bronze(time, 1900, 4200, 14) + 0.6 * noise(time, 2200, 7000)
    rattle = teeth * _ticks(32 * time) * fall(time, 1.3)
    return rattle + modes(time, 620, [(1, 1.5, 0.05)])


def whistle(hz: float, seconds: float) -> Signal:
    """A samba whistle, whose pea makes it flutter."""
    time = clock(seconds)
    flutter = tone(time, 38)
    pipe = np.sin(TAU * hz * time + 1.6 * flutter) * (1 + 0.35 * flutter)
    breath: Signal = np.minimum(np.minimum(time / 0.008, (seconds - time) / 0.03), 1)
    return (pipe + 0.07 * noise(time, hz, 3 * hz)) * breath


def _ticks(count: Signal) -> Signal:
    """An envelope that is struck each time `count` passes a whole number."""
    return fall(count % 1, 1.1, attack=0.05)
