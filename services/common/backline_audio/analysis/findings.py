"""Says in plain words what an engineer would point out, and why a measure is missing."""

from collections.abc import Iterator, Set

import numpy as np

from backline_audio.analysis.beats import BeatGrid
from backline_audio.analysis.comparison import Difference
from backline_audio.analysis.listening import DOUBTFUL, MAX_TIMED_HOURS, TIMED, Analysis
from backline_audio.analysis.masking import Clash
from backline_audio.analysis.stereo import stereo_of
from backline_audio.metering.loudness import ABSOLUTE_GATE_LUFS, WINDOW_SECONDS
from backline_audio.metering.spectrum import BANDS

# One or two samples at full scale are a normalized peak.
MIN_CLIPPED_SAMPLES = 3
DC_LIMIT = 0.005
SQUASHED_DB = 7.0
LOPSIDED_DB = 3.0
SUB_HEAVY_SHARE = 0.6
OUT_OF_TUNE_CENTS = 15
# Under this confidence, another multiple of the tempo is worth naming.
SURE = 0.6
STRETCHES_IN_WORDS = 5


def findings(analysis: Analysis, measures: Set[str], bpm: float | None) -> Iterator[str]:
    if analysis.measured.silent:
        yield "It is silent."
        return
    yield from _levels(analysis)
    if "spectrum" in measures:
        yield from _tone(analysis)
    yield from _stereo(analysis, asked="stereo" in measures)
    if analysis.too_long and measures & TIMED:
        missing = ", ".join(sorted(measures & TIMED))
        yield f"It is over {MAX_TIMED_HOURS} hours long, too long for: {missing}. Split it."
        return
    yield from analysis.missing
    if measures & {"tempo", "beats"}:
        yield from _rhythm(analysis, bpm)
    if measures & {"key", "chords"}:
        yield from _harmony(analysis)


def differences(difference: Difference | None) -> Iterator[str]:
    if difference is None:
        yield "It was not compared: it or the reference is too quiet or short to have a loudness."
        return
    if abs(louder := difference.loudness_lu) >= 1:
        way = "louder" if louder > 0 else "quieter"
        yield f"It is {abs(louder):.1f} LU {way} than the reference."
    yield from (departure.text for departure in difference.departures)
    if difference.width is not None and abs(difference.width) >= 0.1:
        yield f"It is {'wider' if difference.width > 0 else 'narrower'} than the reference."


def clash_in_words(clash: Clash, one: str, other: str) -> str:
    return f"{one} and {other} mask each other at {clash.low_hz}-{clash.high_hz} Hz."


def _levels(analysis: Analysis) -> Iterator[str]:
    measured = analysis.measured
    peak = measured.true_peak_dbtp or 0.0
    if measured.seconds < WINDOW_SECONDS:
        yield f"It is shorter than {WINDOW_SECONDS:g} s, too short to have a loudness."
    elif measured.lufs is None:
        yield f"It is below {ABSOLUTE_GATE_LUFS:g} LUFS, too quiet to have a loudness."
    elif measured.lufs > -10 and peak - measured.lufs < SQUASHED_DB:
        yield f"Its peaks are only {peak - measured.lufs:.1f} dB over its loudness: little punch."
    if measured.clipped_samples >= MIN_CLIPPED_SAMPLES:
        yield f"It clips: {measured.clipped_samples:,} samples are at or over full scale."
    elif peak >= 0.05:
        yield f"Its true peak is {peak:+.1f} dBTP, which players and encoders may clip."
    offset = float(np.abs(analysis.spectrum.means).max())
    if offset > DC_LIMIT and measured.seconds >= WINDOW_SECONDS:
        yield f"It has a DC offset of {offset:.1%} of full scale. A high-pass filter removes it."


def _tone(analysis: Analysis) -> Iterator[str]:
    powers = analysis.spectrum.powers
    share = powers[BANDS["sub"]].sum() / (powers.sum() + 1e-30)
    if share > SUB_HEAVY_SHARE and np.abs(analysis.spectrum.means).max() <= DC_LIMIT:
        yield f"{share:.0%} of its power is under 56 Hz, which small speakers do not play."


def _stereo(analysis: Analysis, *, asked: bool) -> Iterator[str]:
    stereo, channels = stereo_of(analysis.spectrum), analysis.measured.channels
    if stereo is None:
        if asked and channels != 2:
            layout = "is mono" if channels == 1 else f"has {channels} channels"
            yield f"It {layout}, so it has no stereo width or phase."
    elif stereo.correlation is None or stereo.balance_db is None:
        left, right = analysis.spectrum.channel_powers.sum(axis=1)
        yield f"Its {'left' if left < right else 'right'} channel is silent."
    else:
        if stereo.correlation < -0.1:
            yield "Its channels are out of phase, so much of it cancels in mono."
        elif stereo.bass_correlation is not None and stereo.bass_correlation < 0.3:
            yield "Its bass differs between the channels, so it will be thinner in mono."
        elif asked and stereo.width < 1e-5:
            yield "Its two channels are the same, so it is mono."
        if abs(stereo.balance_db) > LOPSIDED_DB:
            side = "right" if stereo.balance_db > 0 else "left"
            yield f"It leans {abs(stereo.balance_db):.1f} dB to the {side}."


def _rhythm(analysis: Analysis, bpm: float | None) -> Iterator[str]:
    pulse = analysis.pulse
    if pulse is None:
        yield f"No pulse was found{f' near {bpm:g} BPM' if bpm else ''}, so it has no tempo."
        return
    yield from doubts(pulse, "bpm", "meter")
    if pulse.clarity < DOUBTFUL:
        return
    if pulse.stretches:
        named = [f"{each.bpm:.0f} BPM from {each.start_s:.0f} s" for each in pulse.stretches]
        listed = ", ".join(named if len(named) <= STRETCHES_IN_WORDS else [*named[:3], "and so on"])
        yield f"Its tempo varies: {listed}. The measure beats follows the playing."
    elif not pulse.steady:
        thirds = np.array_split(np.diff(pulse.beats), min(3, len(pulse.beats) - 1))
        first, last = (60 / thirds[end].mean() for end in (0, -1))
        trend = f", from {first:.0f} to {last:.0f}" if abs(last / first - 1) > 0.03 else ""
        yield f"Its tempo varies{trend}: bpm is the average. The measure beats follows the playing."
    elif bpm and abs(pulse.bpm - bpm) > 0.02:
        yield f"It runs at {pulse.bpm:.2f} BPM, not {bpm:g}."


def doubts(pulse: BeatGrid, tempo_argument: str, bar_argument: str) -> Iterator[str]:
    """Each names the caller's argument that would settle it."""
    if pulse.clarity < DOUBTFUL:
        yield "Its pulse is faint, so the tempo is a guess."
        return
    if pulse.confidence < SURE * pulse.clarity and pulse.alternatives and not pulse.stretches:
        others = " or ".join(f"{bpm:.0f}" for bpm in pulse.alternatives)
        yield f"Its beat may as well be {others} BPM. Give {tempo_argument} to settle it."
    if pulse.downbeat_confidence < DOUBTFUL / 2:
        yield f"Its bar lines are a guess. Give {bar_argument} if known."


def _harmony(analysis: Analysis) -> Iterator[str]:
    if analysis.key is None:
        yield "It has too little steady pitch for a key or chords."
    elif analysis.key.confidence >= DOUBTFUL and abs(analysis.tuning_cents) > OUT_OF_TUNE_CENTS:
        yield f"It is tuned {analysis.tuning_cents:+.0f} cents from A4 = 440 Hz."
