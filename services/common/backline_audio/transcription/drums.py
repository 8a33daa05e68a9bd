"""Tells kick, snare, hi-hat and toms apart by the bands in which each hit adds sound.

Every drum spills into the others' bands. How much is learned from the recording's own hits.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.signal import butter, find_peaks, sosfilt

from backline_audio.analysis.attacks import above_average
from backline_audio.analysis.features import ATTACK_FPS, RATE, Features
from backline_audio.files import Samples
from backline_audio.metering.loudness import Levels
from backline_audio.transcription.events import Energy, HeardNote

KICK, SNARE, HAT, OPEN_HAT, TOM = 36, 38, 42, 46, 45
GHOST, NORMAL = 50, 100
HIT_S = 0.05
MIN_FLUX = 0.03
MIN_GAP_FRAMES = 8
# Each band in Hz, and the seconds after an attack over which it is heard. A kick's click is over
# before the upper bands are listened to.
DEPTHS = (30, 70), (0.01, 0.07)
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
# A tom has less than this of the kick's depth, against its lows.
TOM_DEPTH = 0.4
# The most that a kick spills into the wires, against its lows, and how much that varies.
KICK_WIRES, SPILL_MARGIN = 0.4, 2.0
# Under another drum, a hat is taken to be there if the pattern has one, and the highs allow it.
MASKED_HIGHS, MASKED_CONFIDENCE, PATTERN_S = 0.5, 0.5, 0.03


def find_hits(signal: Samples, features: Features) -> list[HeardNote]:
    flux = np.pad(above_average(features.flux), 1)
    frames = find_peaks(flux, MIN_FLUX, distance=MIN_GAP_FRAMES)[0] - 1
    if not len(frames):
        return []
    times = frames / ATTACK_FPS
    depths, lows, body, wires, highs = (
        _added(signal, times, *band) for band in (DEPTHS, LOWS, BODY, WIRES, HIGHS)
    )
    kicks = _strengths(lows, lows > np.maximum(0.8 * body, 2 * wires * (lows < 0.05)), KICK)
    depth = depths / (lows + 1e-9)
    toms = kicks * (depth < TOM_DEPTH * _usual(depth, kicks > 0, 75))
    kicks -= toms
    kick_spill = min(KICK_WIRES, SPILL_MARGIN * _usual(wires / (lows + 1e-9), kicks > 0, 20))
    # A bright snare and a dark hat differ in that the snare has a body.
    is_noisy = wires > np.where(body > wires, 0.25, 0.6) * highs
    lone_snare = _usual(wires, is_noisy & (kicks + toms == 0) & (wires > 0.3 * wires.max()), 50)
    # Where every kick has a snare with it, what seems to be its spill is as loud as a snare.
    is_own = (wires > kick_spill * lows * (kicks > 0)) | (wires > (0.7 * lone_snare or np.inf))
    snares = _strengths(wires, is_noisy & is_own & (wires > 0.1 * lows) & (toms == 0), SNARE)
    with_snare = snares > 0
    leak = min(SNARE_HIGHS, 1.2 * _usual(highs / (wires + 1e-9), with_snare, 15))
    own_highs = np.sqrt(np.maximum(highs**2 - (leak * wires * with_snare) ** 2, 0))
    # A kick's click is as strong in the middle as at the top, and a hat is not.
    is_bright = own_highs > np.where(with_snare, 0.5, np.where(kicks > 0, 1.5, 1)) * wires
    hats = _strengths(own_highs, is_bright & (own_highs > 0.025 * lows), HAT)
    covered = kicks + snares > 0
    hat_level = _usual(highs, (hats > 0) & ~covered, 50)
    could_hide = covered & (hats == 0) & (highs > (MASKED_HIGHS * hat_level or np.inf))
    masked = could_hide & _in_pattern(times, hats > 0, could_hide)
    hats[masked] = _usual(hats, hats > 0, 50)
    ring = _added(signal, times, HIGHS[0], RING_S)
    alone = np.diff(times, append=np.inf) > RING_S[1]
    is_open = alone & ~with_snare & ~masked & (ring > OPEN_RING * highs)
    hits = []
    for pitches, strengths, ceilings in (
        (KICK, kicks, 1),
        (TOM, toms, 1),
        (SNARE, snares, 1),
        (np.where(is_open, OPEN_HAT, HAT), hats, np.where(masked, MASKED_CONFIDENCE, 1)),
    ):
        for at, pitch, strength, ceiling in np.broadcast(times, pitches, strengths, ceilings):
            if strength:
                velocity = GHOST if strength < GHOST_BELOW else NORMAL
                confidence = min(float(ceiling), 0.3 + float(strength))
                hits.append(
                    HeardNote(float(at), float(at) + HIT_S, int(pitch), velocity, confidence)
                )
    return hits


def _usual(values: Levels, among: NDArray[np.bool_], percentile: float) -> float:
    return float(np.percentile(values[among], percentile)) if among.any() else 0.0


def _in_pattern(
    times: Levels, heard: NDArray[np.bool_], hidden: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """The hidden hits that follow or lead a hat by the step that is usual after or before one."""
    found = heard.copy()
    possible, hats = times[heard | hidden], np.flatnonzero(heard[heard | hidden])[1:-1]
    if len(hats) < 3:
        return found
    # The two steps differ in a shuffle.
    steps = [np.percentile(abs(possible[hats + way] - possible[hats]), 60) * way for way in (1, -1)]
    for step in 2 * steps:
        reached = times[found] + step
        near = np.searchsorted(reached, [times - PATTERN_S, times + PATTERN_S])
        found |= hidden & (near[1] > near[0])
    return found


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
