"""Listens to a recording once, and says what it is and what is wrong with it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from backline_audio.files import AudioReader, Samples
from backline_audio.metering.progress import Progress, reported_blocks
from backline_audio.problems.frames import STEPS_HZ, FrameMeter, Frames
from backline_audio.problems.hum import Hum, HumMeter, hum_problem
from backline_audio.problems.noise import Noise, noise_of, noise_problem
from backline_audio.problems.norms import JUDGED_HZ, SPEECH, norm_for
from backline_audio.problems.phase import phase_problem
from backline_audio.problems.problem import Problem
from backline_audio.problems.resonance import resonances
from backline_audio.problems.texture import sounds_like_a_mix
from backline_audio.problems.tone import Thirds, tone_problems
from backline_audio.problems.waveform import WaveformMeter

MIX, PART = "mix", "part"
MIN_TONE_S = 4.0
# Below this a voice has only rumble.
LOWEST_SPEECH_HZ = 90
# A codec or an earlier sample rate leaves a cliff. One under this is heard as dullness.
LOWEST_CLIFF_HZ, CLIFF_DB, CLIFF_STEPS = 6500, 25.0, 5


@dataclass(frozen=True, eq=False)
class Examination:
    heard_as: str  # MIX, PART or SPEECH
    problems: list[Problem]  # the worst first
    frames: Frames
    noise: Noise
    hum: Hum | None


class Examiner:
    """Takes consecutive blocks, in memory that does not grow with the file."""

    def __init__(self, rate: int, channels: int) -> None:
        self._rate, self._channels, self._count = rate, channels, 0
        self._frames = FrameMeter(rate, channels)
        self._hum = HumMeter(rate)
        self._waveform = WaveformMeter(rate, channels)

    def add(self, block: Samples) -> None:
        self._count += len(block)
        for meter in (self._frames, self._hum, self._waveform):
            meter.add(block)

    def finish(self, family: str = "", heard_as: str = "") -> Examination:
        """Without `heard_as`, the sound decides whether it is a mix."""
        frames, hum, seconds = self._frames.finish(), self._hum.finish(), self._count / self._rate
        noise = noise_of(frames)
        has_tone = frames.playing.sum() * frames.step_s >= MIN_TONE_S and frames.top_hz > 3000
        has_tone = has_tone and noise.level_dbfs > -90
        heard_as = SPEECH if family == SPEECH else heard_as
        heard_as = heard_as or (MIX if has_tone and sounds_like_a_mix(frames) else PART)
        found = [
            *self._waveform.problems(is_mix=has_tone and heard_as == MIX),
            hum_problem(hum, noise.level_dbfs),
            noise_problem(frames, noise, seconds, heard_as),
            phase_problem(frames, seconds) if self._channels == 2 else None,
        ]
        if has_tone and heard_as != PART:
            top_hz = bandwidth_hz(frames)
            found += resonances(frames, seconds, top_hz)
            thirds = _judged_thirds(top_hz, heard_as, list(filter(None, found)))
            found += tone_problems(frames, seconds, norm_for(family), thirds)
        problems = sorted(filter(None, found), key=lambda each: -each.severity)
        return Examination(heard_as, problems, frames, noise, hum)


def examine(
    path: Path, family: str = "", heard_as: str = "", progress: Progress | None = None
) -> Examination:
    with AudioReader(path) as reader:
        examiner = Examiner(reader.rate, reader.channels)
        for block in reported_blocks(reader, progress, "Listening"):
            examiner.add(block)
        return examiner.finish(family, heard_as)


def bandwidth_hz(frames: Frames) -> float:
    held = frames.top_hz > STEPS_HZ
    levels = frames.floors_db[frames.playing][:, held].mean(axis=0)
    falls = levels[:-CLIFF_STEPS] - levels[CLIFF_STEPS:]
    hz = STEPS_HZ[: len(falls)]
    return float(min(hz[(falls > CLIFF_DB) & (hz > LOWEST_CLIFF_HZ / 1.1)], default=frames.top_hz))


def _judged_thirds(top_hz: float, heard_as: str, known: list[Problem]) -> Thirds:
    """Those that the file has, and that no other problem accounts for."""
    thirds = top_hz > JUDGED_HZ * 2 ** (1 / 6)
    thirds &= (LOWEST_SPEECH_HZ if heard_as == SPEECH else 0) < JUDGED_HZ
    for problem in known:
        if problem.kind == "resonance" and problem.hz:
            thirds &= np.abs(np.log2(JUDGED_HZ / problem.hz)) > 0.4
    return thirds
