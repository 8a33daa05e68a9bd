"""Where new sound starts, and how much each start is like a beat. Values are at ATTACK_FPS."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d

from backline_audio.analysis.features import ATTACK_FPS, Features
from backline_audio.analysis.networks import BEAT_FPS
from backline_audio.metering.loudness import Levels

# The network's windows are long, so it hears an attack this much before it comes.
NETWORK_LEAD_S = 0.015
NETWORK_SHARE, SWELL_SHARE, FLUX_SHARE, HITS_SHARE = 1.0, 1.3, 0.5, 0.6
NOTES_SHARE = 6.0
# Players are this loose, so a sound this near a beat is on it.
ON_BEAT_S = 0.04
# A longer note weighs more, up to this length.
LONG_NOTE_S = 0.8
# A plucked or struck note starts with more flux than this.
STRUCK_FLUX = 0.42


def above_average(values: NDArray[np.floating]) -> Levels:
    """What stands out from the half second around it."""
    wide = values.astype(np.float64)
    return np.asarray(np.maximum(wide - uniform_filter1d(wide, ATTACK_FPS // 2), 0))


def is_sung(features: Features) -> bool:
    """One line whose notes swell or slide in, so that the spectrum shows few of their starts."""
    if features.line is None:
        return False
    return bool(np.median(peaks_near(features.flux, features.line[:, 0])) < STRUCK_FLUX)


def attack_marks(features: Features) -> Levels:
    """Peaks at the exact starts of sounds."""
    return _note_marks(features, 0) if is_sung(features) else above_average(features.flux)


def attack_strength(features: Features) -> Levels:
    """The network finds beats in a dense mix, and the spectrum keeps it honest on a bare one."""
    parts = [
        (FLUX_SHARE, gaussian_filter1d(above_average(features.flux), 2)),
        (HITS_SHARE, gaussian_filter1d(above_average(features.kick + features.snare), 2)),
    ]
    if features.beat_cues is not None:
        beat, downbeat, swell = (network_cue(features, column) for column in range(3))
        parts += [(NETWORK_SHARE, beat + downbeat), (SWELL_SHARE, above_average(swell))]
    if is_sung(features):
        parts += [(NOTES_SHARE, gaussian_filter1d(_note_marks(features, LONG_NOTE_S), 3))]
    return np.asarray(sum(share * part / (part.std() + 1e-9) for share, part in parts))


def network_cue(features: Features, column: int) -> Levels:
    assert features.beat_cues is not None
    cue = features.beat_cues[:, column]
    frames = (np.arange(len(features.flux)) / ATTACK_FPS - NETWORK_LEAD_S) * BEAT_FPS
    return np.asarray(np.interp(frames, np.arange(len(cue)), cue))


def peaks_near(values: NDArray[np.floating], times: Levels, reach_s: float = ON_BEAT_S) -> Levels:
    """The highest value around each of the times."""
    highest = maximum_filter1d(values, 2 * round(reach_s * ATTACK_FPS) + 1)
    return np.asarray(highest.take(np.rint(times * ATTACK_FPS).astype(int), mode="clip"), float)


def _note_marks(features: Features, longest_s: float) -> Levels:
    """Each note weighs as much as it lasts, up to `longest_s`. With 0, all weigh alike."""
    assert features.line is not None
    starts, marks = features.line[:, 0], np.zeros(len(features.flux))
    weights = np.diff(starts, append=np.inf).clip(max=longest_s) if longest_s else 1
    marks.put(np.rint(starts * ATTACK_FPS).astype(int), weights, mode="clip")
    return gaussian_filter1d(marks, 1.5)
