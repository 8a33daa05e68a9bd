"""One file's analysis: reads it once for levels, and again only if its music is asked about."""

from collections.abc import Set
from dataclasses import dataclass, field
from pathlib import Path

from backline_audio.analysis.beats import BeatGrid, find_pulse
from backline_audio.analysis.chords import HeardChord, find_chords
from backline_audio.analysis.features import extract, mono_blocks
from backline_audio.analysis.key import KeyEstimate, find_key
from backline_audio.analysis.sections import Section, find_sections
from backline_audio.files import AudioInfo, probe
from backline_audio.metering.meter import Measurement
from backline_audio.metering.progress import Progress, portion
from backline_audio.metering.spectrum import Spectrum, survey
from backline_audio.problems.examination import PART, Examination, Examiner
from backline_music.notation import Signature
from backline_service.errors import LimitExceeded, quoted

MUSICAL = frozenset({"tempo", "beats", "key", "chords", "sections"})
# What these keep grows with the file, by up to 150 MB an hour.
TIMED = MUSICAL | {"masking"}
MAX_TIMED_HOURS = 2
# A confidence under this is a guess.
DOUBTFUL = 0.4
EXAMINED = frozenset({"problems", "silences", "noise"})


@dataclass(eq=False)
class Analysis:
    path: Path
    info: AudioInfo
    measured: Measurement
    spectrum: Spectrum
    too_long: bool  # for the measures in TIMED
    pulse: BeatGrid | None = None
    key: KeyEstimate | None = None
    tuning_cents: float = 0.0
    chords: list[HeardChord] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    examination: Examination | None = None
    missing: tuple[str, ...] = ()  # a sentence for each model that could not be had


def analyse(
    path: Path,
    measures: Set[str],
    bpm: float | None = None,
    progress: Progress | None = None,
    family: str = "",
    meter: Signature | None = None,
) -> Analysis:
    """`family` is the kind of recording that problems are judged against."""
    info = probe(path)
    too_long = info.seconds > MAX_TIMED_HOURS * 3600
    wanted = measures - TIMED if too_long else measures
    if measures and not wanted:
        raise LimitExceeded(
            f"{quoted(path.name)} is over {MAX_TIMED_HOURS} hours long, too long for: "
            f"{', '.join(sorted(measures))}. Split it."
        )
    share = 0.3 if wanted & MUSICAL else 1.0
    keep_timeline = bool(wanted & {"sections", "masking"})
    examiner = Examiner(info.rate, info.channels) if measures & EXAMINED else None
    measured, spectrum = survey(
        path,
        portion(progress, 0, share),
        keep_timeline=keep_timeline,
        listener=examiner.add if examiner else None,
    )
    analysis = Analysis(path, info, measured, spectrum, too_long)
    if examiner and not measured.silent:
        analysis.examination = examiner.finish(family, PART if "masking" in measures else "")
    if measured.silent or not wanted & MUSICAL:
        return analysis
    blocks = mono_blocks(path, measured, spectrum, portion(progress, share, 1))
    is_timed = wanted & MUSICAL != {"key"}
    features = extract(blocks, beats=is_timed, chords="chords" in wanted)
    analysis.pulse = pulse = find_pulse(features, bpm, meter) if is_timed else None
    analysis.key, analysis.tuning_cents = find_key(features), features.tuning_cents
    analysis.missing = features.missing
    if "chords" in wanted and analysis.key:
        # Beats that may be wrong would drag the changes with them.
        is_sure = pulse and (pulse.steady or pulse.downbeat_confidence >= DOUBTFUL)
        beats = (pulse.beats, pulse.places) if pulse and is_sure else None
        analysis.chords = find_chords(features, analysis.key, beats)
    if "sections" in wanted:
        downbeats = pulse.downbeats if pulse else None
        analysis.sections = find_sections(features, spectrum, downbeats, measured.seconds)
    return analysis
