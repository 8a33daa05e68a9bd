"""Puts a file's measurements, and all that went wrong on the way, into words."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soundfile

from backline_audio.mastering import DeliveredFile
from backline_opendaw.render.capture import Findings
from backline_opendaw.render.specs import Output, Rendered
from backline_service.errors import quoted

NAMES_SHOWN = 20
ENDING_S = 0.02
AUDIBLE_ENDING = 10 ** (-50 / 20)


def ends_audibly(take: Path) -> bool:
    with soundfile.SoundFile(take) as audio:
        audio.seek(max(0, audio.frames - round(ENDING_S * audio.samplerate)))
        return bool(np.abs(audio.read()).max() > AUDIBLE_ENDING)


def describe(
    output: Output,
    delivery: DeliveredFile,
    findings: Findings,
    engine_messages: Sequence[str],
    tail_cut_off: bool,
) -> Rendered:
    measured = delivery.measurement
    peak = measured.true_peak_dbtp
    clipping = measured.clipped_samples > 0 or (peak is not None and peak > 0)
    warnings = [*_project_warnings(output, findings), *delivery.warnings]
    warnings += [f"The engine reported: {message}" for message in engine_messages]
    if (unclipped := delivery.unclipped_peak_dbtp) is not None:
        warnings.append(
            f"It clips: the mix peaks at {unclipped:+.1f} dBTP, and {measured.clipped_samples} "
            f"samples were cut off at full scale. Turn it down by more than {unclipped:.1f} dB, or "
            "render with lufs or ceiling_dbtp."
        )
    elif clipping:
        warnings.append(
            f"It clips: the true peak is {peak:+.1f} dBTP, and {measured.clipped_samples} samples "
            "reach full scale. Turn the mix down, or render with lufs or ceiling_dbtp."
        )
    if measured.silent:
        warnings.append("It is silent. Check the range, mutes and solos, and the tracks' content.")
    if tail_cut_off and findings.has_regions:
        warnings.append("It is still sounding where it ends. A longer tail_s lets it ring out.")
    return Rendered(
        path=output.path,
        track=output.track,
        format=output.format,
        rate=measured.rate,
        bits=None if output.format == "mp3" else output.encoding.bits,
        seconds=measured.seconds,
        lufs=measured.lufs,
        true_peak_dbtp=peak,
        clipping=clipping,
        silent=measured.silent,
        gain_db=delivery.gain_db,
        limiting_db=delivery.limiting_db,
        target_reached=delivery.target_reached,
        missing_samples=findings.missing_samples,
        missing_soundfonts=findings.missing_soundfonts,
        warnings=tuple(warnings),
        unclipped_peak_dbtp=unclipped,
    )


def _project_warnings(output: Output, findings: Findings) -> Iterator[str]:
    if findings.missing_samples:
        yield f"Missing samples are silent: {_listed(findings.missing_samples)}."
    if findings.missing_soundfonts:
        yield f"Missing soundfonts are silent: {_listed(findings.missing_soundfonts)}."
    if findings.endless_markers:
        yield f"Sections that repeat for ever play once: {_listed(findings.endless_markers)}."
    if not findings.has_regions and output.end is None:
        yield "The project has no regions, so it was rendered to the end of its loop area."


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(map(quoted, names[:NAMES_SHOWN]))
    return shown if len(names) <= NAMES_SHOWN else f"{shown} and {len(names) - NAMES_SHOWN} more"
