"""Kicks, snares, toms and hand drums."""

import numpy as np

from backline_opendaw.sounds.drums_signal import (
    TAU,
    Signal,
    burst,
    clock,
    fall,
    modes,
    noise,
    saturate,
    tone,
)


def boom_kick(hz: float, decay: float) -> Signal:
    """A ringing filter: nearly a pure sine, with a soft tick."""
    time = clock(decay)
    body = tone(time, hz, bend=1.6, settle=0.007) * fall(time, decay)
    return saturate(body, 1.1) + 0.07 * burst(time, 700, 2500, 0.012)


def punch_kick(hz: float, decay: float) -> Signal:
    """A deep, fast sweep that is driven hard, with a bright click."""
    time = clock(decay)
    sweep = tone(time, hz, bend=3.6, settle=0.017) * fall(time, decay)
    return saturate(sweep + 0.35 * burst(time, 1500, 7000, 0.025), 2.4)


def acoustic_kick(hz: float, decay: float) -> Signal:
    """A damped shell: two heads, the air inside and the beater's slap."""
    time = clock(decay)
    heads = [(1, 1, decay), (1.59, 0.4, 0.17), (2.14, 0.28, 0.11), (2.92, 0.16, 0.08)]
    body = modes(time, hz, heads, bend=0.7) + 0.16 * burst(time, 90, 450, 0.09)
    return saturate(body + 0.3 * burst(time, 2000, 5000, 0.04), 2.6)


def analog_snare(hz: float, decay: float) -> Signal:
    """Two ringing filters under a thin hiss."""
    time = clock(decay)
    shell = modes(time, hz, [(1, 1, 0.7 * decay), (1.88, 0.45, 0.4 * decay)])
    return saturate(shell + 0.33 * noise(time, 1900, 9000) * fall(time, decay), 1.6)


def punch_snare(hz: float, decay: float) -> Signal:
    """Two swept oscillators under a wide noise that holds before it falls."""
    time = clock(decay)
    shell = modes(time, hz, [(1, 1, 0.55 * decay), (1.62, 0.55, 0.35 * decay)], bend=0.45)
    held = np.minimum(1.8 * fall(time, decay), 1)
    snap = 0.36 * noise(time, 700, 7500) * held + 0.25 * burst(time, 5000, 14000, 0.09)
    return saturate(shell + snap, 1.5)


def acoustic_snare(hz: float, decay: float) -> Signal:
    """A membrane's modes, and wires that buzz in time with the lowest."""
    time = clock(decay)
    head = [(1, 1, 0.6), (1.59, 0.5, 0.55), (2.14, 0.35, 0.8), (2.65, 0.22, 0.7), (3.5, 0.14, 0.6)]
    shell = modes(time, hz, [(ratio, level, part * decay) for ratio, level, part in head], 0.12)
    buzz = (1 + 0.45 * tone(time, hz)) * fall(time, decay, attack=0.003)
    wires = 0.42 * noise(time, 1400, 7000) * buzz + 0.22 * burst(time, 450, 2200, 0.16)
    return saturate(shell + wires + 0.55 * burst(time, 1500, 9000, 0.018), 2.3)


def analog_tom(hz: float) -> Signal:
    time = clock(decay := 7 / hz**0.5)
    body = tone(time, hz, bend=0.14, settle=0.05) * fall(time, decay)
    return body + 0.025 * burst(time, 200, 1200, 0.25) + 0.05 * burst(time, 900, 3000, 0.01)


def punch_tom(hz: float) -> Signal:
    time = clock(decay := 6.5 / hz**0.5)
    body = tone(time, hz, bend=0.55, settle=0.06) * fall(time, decay)
    body += modes(time, hz, [(1.5, 0.4, 0.4 * decay), (2.76, 0.2, 0.2 * decay)], bend=0.55)
    return saturate(body, 1.5) + 0.16 * burst(time, 700, 6000, 0.07)


def acoustic_tom(hz: float) -> Signal:
    time = clock(decay := 9 / hz**0.5)
    body = tone(time, hz, bend=0.16, settle=0.09) * fall(time, decay)
    upper = [(1.59, 0.45, 0.5), (2.14, 0.3, 0.36), (2.65, 0.2, 0.28), (3.16, 0.14, 0.2)]
    body += modes(time, hz, [(ratio, level, part * decay) for ratio, level, part in upper], 0.2)
    return body + 0.14 * burst(time, 250, 1500, 0.14) + 0.26 * burst(time, 1800, 6000, 0.03)


def analog_conga(hz: float, decay: float) -> Signal:
    time = clock(decay)
    return modes(time, hz, [(1, 1, decay)], bend=0.06) + 0.05 * burst(time, 1000, 4000, 0.006)


def hand_drum(hz: float, decay: float) -> Signal:
    """A conga or bongo. The more it is muted, the more of it is slap."""
    time = clock(decay)
    head = [(1, 1, decay), (1.52, 0.4, 0.45 * decay), (2.03, 0.25, 0.3 * decay), (2.9, 0.15, 0.04)]
    slap = min(0.05 / decay, 0.45)
    return modes(time, hz, head, bend=0.07) + slap * burst(time, 900, 4500, 0.03)


def timbale(hz: float) -> Signal:
    """A tight head on a metal shell that rings."""
    time = clock(0.55)
    ring = [(1, 1, 0.4), (1.59, 0.7, 0.55), (2.14, 0.65, 0.5), (2.92, 0.5, 0.4), (4.06, 0.4, 0.3)]
    body = modes(time, hz, [*ring, (5.4, 0.3, 0.22), (7.3, 0.2, 0.15)], bend=0.04)
    return saturate(body + 0.7 * burst(time, 1500, 8000, 0.04), 1.6)


def cuica(start_hz: float, end_hz: float, seconds: float) -> Signal:
    """A rubbed skin, which sings rather than rings."""
    time = clock(seconds)
    phase = TAU * time * (start_hz + (end_hz - start_hz) * time / (2 * seconds))
    voice = np.sin(phase) + 0.35 * np.sin(2 * phase) + 0.12 * np.sin(3 * phase)
    swell: Signal = np.sin(np.pi * (time / seconds) ** 0.5)
    return (voice + 0.05 * noise(time, 600, 3000)) * swell
