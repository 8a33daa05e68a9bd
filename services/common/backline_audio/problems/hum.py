"""Mains hum: lines at multiples of 50 or 60 Hz that stand still while the music moves."""

from dataclasses import dataclass

import numpy as np

from backline_audio.files import Samples
from backline_audio.metering.loudness import Levels
from backline_audio.problems.frames import NO_POWER, Thinned, decibels
from backline_audio.problems.problem import Problem, spoken_hz

MAINS_HZ = (50, 60)
DRIFT_HZ = 0.2
HARMONICS = np.arange(1, 11)
# Four seconds tell 50 Hz from the 49 of a bass's low G.
WINDOW_S, HOP_S = 4, 2
BINS = WINDOW_S * (HARMONICS[-1] * (MAINS_HZ[-1] + 1) + 10)
MAX_WINDOWS = 240
NEIGHBOURS = np.r_[-12:-3, 4:13]
# How far lines stand over their neighbours: each of them, and all together beyond that.
LINE_DB, EVIDENCE_DB = 3.0, 10.0
# A window is heard at twice its top frequency. This many of those samples fit between two notes.
MOMENT = 144
# Of a window's loudest moment. Under it lie a gate's zeros, and those beyond the file's ends.
SILENCE = 1e-7
# Hum may come and go, so it is also looked for in stretches. In those, and in a short file, a
# held note is likelier.
STRETCH_WINDOWS, BRIEF_EVIDENCE_DB = 8, 20.0
# In so few windows one chord can fill them all, but it swells and fades as hum does not. A window
# that hangs over the file's start loses 6 dB.
FEW_WINDOWS, STEADY_DB = 3, 8.0
FAINTEST_DBFS, AUDIBLE_UNDER_DB = -90.0, 55.0


@dataclass(frozen=True)
class Hum:
    hz: float
    lines_hz: tuple[float, ...]  # the loudest first
    dbfs: float
    start_s: float
    end_s: float


class HumMeter:
    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._frames = 0
        window = np.hanning(2 * BINS + 1)[:-1]
        self._window = window * np.sqrt(2) / window.sum()
        self._kept = Thinned(WINDOW_S * rate, HOP_S * rate, 1, MAX_WINDOWS)

    def add(self, block: Samples | None) -> None:
        from scipy.fft import irfft, rfft

        self._frames += 0 if block is None else len(block)
        mono = None if block is None else np.einsum("fc->f", block)[:, np.newaxis] / block.shape[1]
        for window in self._kept.windows(mono):
            low = irfft(rfft(window[0], norm="forward")[:BINS], 2 * BINS, norm="forward")
            both = np.array([low, _between_notes(low)]) * self._window
            self._kept.rows.append(np.abs(rfft(both)[:, :BINS]).astype(np.float32) ** 2)

    def finish(self) -> Hum | None:
        self.add(None)
        levels, seconds = decibels(np.array(self._kept.rows)), self._frames / self._rate
        if self._rate * WINDOW_S < 2 * BINS or seconds < 1:
            return None
        # The first and last windows hang over the ends.
        whole = levels[1:-2] if len(levels) > 4 else levels[:2]
        if found := _lines(whole, brief=len(whole) <= FEW_WINDOWS):
            return Hum(*found, 0, seconds)
        step_s = HOP_S * self._kept.stride
        starts = range(0, len(levels) - STRETCH_WINDOWS, STRETCH_WINDOWS // 2)
        stretches = [
            Hum(*found, at * step_s, min((at + STRETCH_WINDOWS) * step_s, seconds))
            for at in starts
            if (found := _lines(levels[at : at + STRETCH_WINDOWS], brief=True))
        ]
        if not stretches:
            return None
        worst = max(stretches, key=lambda each: each.dbfs)
        return Hum(worst.hz, worst.lines_hz, worst.dbfs, stretches[0].start_s, stretches[-1].end_s)


def hum_problem(hum: Hum | None, level_dbfs: float) -> Problem | None:
    if hum is None or (under := level_dbfs - hum.dbfs) > AUDIBLE_UNDER_DB:
        return None
    lines = ", ".join(map(spoken_hz, sorted(hum.lines_hz[:4])))
    return Problem(
        kind="hum",
        hz=round(hum.hz, -1),
        low_hz=min(hum.lines_hz),
        high_hz=max(hum.lines_hz),
        start_s=hum.start_s,
        end_s=hum.end_s,
        amount=-under,
        severity=1.6 - under / 40,
        text=f"Mains hum at {lines}, {max(under, 0):.0f} dB under the whole. Notch it out, or for "
        "speech use audio_clean.",
    )


def _between_notes(samples: Levels) -> Levels:
    """Turns each band down while it is loud, which leaves what sounds in its quiet moments."""
    from scipy.signal import istft, stft

    moments = stft(samples, nperseg=MOMENT, noverlap=MOMENT * 3 // 4)[2]
    powers = np.abs(moments).astype(np.float64) ** 2
    sounding = powers.sum(axis=0) >= SILENCE * powers.sum(axis=0).max()
    floors = np.percentile(powers[:, sounding], 10, axis=1, keepdims=True) + NO_POWER
    quiet = moments * np.sqrt(floors) / (powers + floors)
    return np.asarray(istft(quiet, nperseg=MOMENT, noverlap=MOMENT * 3 // 4)[1][: len(samples)])


def _lines(windows: Levels, *, brief: bool) -> tuple[float, tuple[float, ...], float] | None:
    """The mains frequency, its lines and their level."""
    levels, between = windows.swapaxes(0, 1)
    always = np.percentile(levels, 5, axis=0)
    fundamentals = np.add.outer(MAINS_HZ, np.linspace(-DRIFT_HZ, DRIFT_HZ, 21)).ravel()
    bins = np.rint(np.outer(fundamentals, HARMONICS) * WINDOW_S).astype(int)
    # A note hides hum from the plain spectrum, but where none does, hum stands higher there.
    spectra = np.array([np.percentile(between, 15, axis=0), *[always] * brief])
    # A loop has lines at every multiple of its beat, so the highest neighbour counts.
    heights = spectra[:, bins] - spectra[:, bins[..., np.newaxis] + NEIGHBOURS].max(axis=3)
    excess = np.where(always[bins] > FAINTEST_DBFS, heights.max(axis=0) - LINE_DB, 0).clip(0)
    if len(levels) <= FEW_WINDOWS:
        excess *= np.ptp(levels, axis=0)[bins] < STEADY_DB
    # One high line is a note.
    credible = excess[:, :2].any(axis=1) | ((excess > 0).sum(axis=1) > 2)
    evidence = credible * excess.sum(axis=1)
    best = evidence.argmax()
    if evidence[best] < (BRIEF_EVIDENCE_DB if brief else EVIDENCE_DB):
        return None
    lines = bins[best][excess[best] > 0]
    lines = lines[np.argsort(-always[lines])]
    dbfs = float(decibels((10 ** (always[lines] / 10)).sum()))
    return float(fundamentals[best]), tuple((lines / WINDOW_S).tolist()), dbfs
