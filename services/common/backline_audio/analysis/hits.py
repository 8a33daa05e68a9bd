"""The hits of a loop or a break, to the millisecond."""

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.signal import butter, find_peaks, sosfilt

from backline_audio.files import Samples

# A band must rise by this much over its last moments for a hit, and hits are this far apart.
RISE_DB, APART_S = 7, 0.06


def find_hits(mono: Samples, rate: int) -> list[float]:
    """Where the lows, the middle or the highs jump over what they have just been."""
    hop = round(rate / 1000)
    lead = np.zeros(50 * hop, np.float32)
    signal, floor = np.concatenate([lead, mono]), np.abs(mono).max(initial=0) / 100 + 1e-5
    rises = []
    for low in (0, 400, min(4000, rate / 4)):
        band = sosfilt(butter(2, low, "highpass", fs=rate, output="sos"), signal) if low else signal
        peaks = np.maximum.reduceat(np.abs(band), np.arange(0, len(band), hop)) + floor
        # The loudest of the 4 ms from here, over that of the 25 ms before.
        after = maximum_filter1d(peaks, 4, origin=-2)
        before = np.roll(maximum_filter1d(peaks, 25, origin=12), 1)
        before[0] = after[0]
        rises.append(20 * np.log10(after / before))
    found, _ = find_peaks(np.max(rises, axis=0), RISE_DB, distance=APART_S * rate / hop)
    return [float(at * hop - len(lead)) / rate for at in found]
