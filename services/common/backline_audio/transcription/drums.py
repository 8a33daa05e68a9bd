"""Tells kick, snare and hi-hat apart by the bands in which each hit adds sound."""

import numpy as np
from numpy.typing import NDArray
from scipy.signal import butter, find_peaks, sosfilt

from backline_audio.analysis.features import ATTACK_FPS, RATE, Features
from backline_audio.analysis.tempo import above_average
from backline_audio.files import Samples
from backline_audio.metering.loudness import Levels
from backline_audio.transcription.events import Energy, HeardNote

KICK, SNARE, HAT, OPEN_HAT = 36, 38, 42, 46
GHOST, NORMAL = 50, 100
HIT_S = 0.05
MIN_FLUX = 0.03
MIN_GAP_FRAMES = 8
# Each band in Hz, and the seconds after an attack over which it is heard. A kick's click is over
# before the upper bands are listened to.
LOWS = (30, 120), (0.005, 0.06)
BODY = (160, 400), (0.015, 0.05)
WIRES = (700, 3000), (0.012, 0.05)
HIGHS = (7500, 11_500), (0.008, 0.035)
BEFORE_S = (-0.03, -0.004)
RING_S = (0.08, 0.11)
# Of a drum's usual strong hit.
FAINTEST = {KICK: 0.3, SNARE: 0.12, HAT: 0.1}
GHOST_BELOW = 0.4
# The highs of a snare, against its wires, when no hat is struck with it.
SNARE_HIGHS = 1.2
OPEN_RING = 0.35


def find_hits(signal: Samples, features: Features) -> list[HeardNote]:
    flux = np.pad(above_average(features.flux), 1)
    frames = find_peaks(flux, MIN_FLUX, distance=MIN_GAP_FRAMES)[0] - 1
    if not len(frames):
        return []
    times = frames / ATTACK_FPS
    lows, body, wires, highs = (_added(signal, times, *band) for band in (LOWS, BODY, WIRES, HIGHS))
    kicks = _strengths(lows, lows > np.maximum(0.8 * body, 2 * wires * (lows < 0.05)), KICK)
    # A bright snare and a dark hat differ in that the snare has a body.
    is_noisy = wires > np.where(body > wires, 0.25, 0.6) * highs
    snares = _strengths(wires, is_noisy & (wires > 0.1 * lows), SNARE)
    with_snare = snares > 0
    leak = SNARE_HIGHS
    if with_snare.any():
        leak = min(leak, 1.2 * float(np.percentile(highs[with_snare] / wires[with_snare], 15)))
    own_highs = np.sqrt(np.maximum(highs**2 - (leak * wires * with_snare) ** 2, 0))
    # A kick's click is as strong in the middle as at the top, and a hat is not.
    is_bright = own_highs > np.where(with_snare, 0.5, 1.5) * wires
    hats = _strengths(own_highs, is_bright & (own_highs > 0.025 * lows), HAT)
    ring = _added(signal, times, HIGHS[0], RING_S)
    alone = np.diff(times, append=np.inf) > RING_S[1]
    is_open = alone & ~with_snare & (ring > OPEN_RING * highs)
    hits = []
    for pitches, strengths in (
        (KICK, kicks),
        (SNARE, snares),
        (np.where(is_open, OPEN_HAT, HAT), hats),
    ):
        for at, pitch, strength in np.broadcast(times, pitches, strengths):
            if strength:
                velocity = GHOST if strength < GHOST_BELOW else NORMAL
                confidence = min(1.0, 0.3 + float(strength))
                hits.append(
                    HeardNote(float(at), float(at) + HIT_S, int(pitch), velocity, confidence)
                )
    return hits


def _added(
    signal: Samples, times: Levels, band_hz: tuple[int, int], heard_s: tuple[float, float]
) -> Levels:
    """The amplitude that each attack adds to a band."""
    sections = butter(3, band_hz, "bandpass", fs=RATE, output="sos")
    # The tiny offset keeps the filter out of subnormal numbers, which are slow, in silence.
    energy = Energy(sosfilt(sections, signal + 1e-12).astype(np.float32))
    frames = np.rint(times * RATE).astype(int)
    before, after = (
        energy.between(frames + round(start * RATE), frames + round(end * RATE))
        for start, end in (BEFORE_S, heard_s)
    )
    return np.sqrt(np.maximum(after - before, 0))


def _strengths(amplitudes: Levels, plausible: NDArray[np.bool_], drum: int) -> Levels:
    """Each hit against the drum's strong ones, and 0 where it was not struck."""
    plausible = plausible & (amplitudes > 0)
    if not plausible.any():
        return np.zeros(len(amplitudes))
    # Weighted by power, so that many faint leaks cannot pass for the drum's usual level.
    strong = np.average(amplitudes[plausible], weights=amplitudes[plausible] ** 2)
    strengths = plausible * amplitudes / strong
    return np.asarray(np.where(strengths > FAINTEST[drum], strengths, 0))
