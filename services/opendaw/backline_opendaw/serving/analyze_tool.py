"""audio_analyze, as it runs in the side process."""

from collections.abc import Set
from pathlib import Path

import numpy as np

from backline.opendaw.v1 import audio_pb2 as pb
from backline_audio.analysis import findings, picture
from backline_audio.analysis.beats import BeatGrid
from backline_audio.analysis.comparison import compare
from backline_audio.analysis.listening import Analysis, analyse
from backline_audio.analysis.masking import find_clashes
from backline_audio.analysis.sections import Section
from backline_audio.analysis.stereo import stereo_of
from backline_audio.metering import loudness
from backline_audio.metering.progress import Progress, portion
from backline_audio.metering.spectrum import band_levels
from backline_audio.problems.examination import MIX
from backline_audio.problems.noise import MIN_SILENCE_S, silences
from backline_audio.problems.norms import family_of
from backline_audio.problems.problem import Problem
from backline_music.notation import parse_signature
from backline_opendaw.serving.audio_batch import bands_message, rounded
from backline_service.audio_lists import entries, failure_of_all, failure_of_file
from backline_service.workspace import Workspace

DEFAULT_MEASURES = ("loudness", "spectrum", "stereo", "tempo", "key")
MAX_PICTURES = 8
DRAWING_SHARE = 0.25
CLASHES_IN_WORDS = 4
CURVE_POINTS = 60


def run(
    request: pb.AudioAnalyzeRequest, workspace: Workspace, progress: Progress
) -> pb.AudioAnalyzeResponse:
    measures = set(request.measures or (*DEFAULT_MEASURES, "problems"))
    measures |= {"problems"} if request.style else set()
    family = family_of(request.style)
    measures |= {"sections"} if request.by_section else set()
    measures |= {"tempo"} if request.bpm or request.meter else set()
    meter = parse_signature(request.meter) if request.meter else None
    files, response = entries(workspace, request.files), pb.AudioAnalyzeResponse()
    reference, steps = None, len(files) + bool(request.reference)
    if request.reference:
        path, general = workspace.readable(request.reference), measures & set(DEFAULT_MEASURES)
        reference = analyse(path, general, None, portion(progress, 0, 1 / steps))
        response.reference.CopyFrom(_described(reference, general, None, by_section=False))
        response.reference.path = workspace.relative(path)
    heard: dict[str, Analysis] = {}
    bpm = request.bpm or None
    for index, (name, file) in enumerate(files, steps - len(files)):
        step = portion(progress, index / steps, (index + 1) / steps)
        draws = request.picture and len(response.pictures) < MAX_PICTURES
        share = 1 - DRAWING_SHARE if draws else 1
        try:
            if not isinstance(file, Path):
                raise file
            analysis = analyse(file, measures, bpm, portion(step, 0, share), family, meter)
            message = _described(analysis, measures, bpm, request.by_section)
            if reference:
                _add_comparison(message, analysis, reference)
            if draws:
                drawn = picture.draw(analysis, portion(step, share, 1))
                response.pictures.add(mime_type="image/png", data=drawn)
            heard[name] = analysis
        except Exception as error:
            message = pb.AnalyzedAudio(error=failure_of_file(error))
        message.path = name
        response.files.append(message)
    if not heard:
        response.failure.CopyFrom(failure_of_all([each.error for each in response.files]))
    elif "masking" in measures:
        _add_masking(response, heard)
    if request.picture and len(heard) > MAX_PICTURES:
        response.findings.append(f"Only the first {MAX_PICTURES} files are drawn.")
    return response


def _described(
    analysis: Analysis, measures: Set[str], bpm: float | None, by_section: bool
) -> pb.AnalyzedAudio:
    info, key = analysis.info, analysis.key
    message = pb.AnalyzedAudio(
        format=info.format,
        rate=info.rate,
        channels=info.channels,
        bits=info.bits,
        seconds=rounded(analysis.measured.seconds, 3 if analysis.measured.seconds > 0.1 else 6),
        silent=analysis.measured.silent,
        sections=[_section(each, analysis, by_section) for each in analysis.sections],
        findings=[*info.warnings, *findings.findings(analysis, measures, bpm)],
        channel_levels=_channel_levels(analysis),
    )
    _add_examination(message, analysis, measures)
    if "loudness" in measures:
        message.loudness.CopyFrom(_loudness(analysis))
    if "spectrum" in measures and (bands := band_levels(analysis.spectrum.powers)):
        message.spectrum.CopyFrom(bands_message(bands))
    if "stereo" in measures and (stereo := stereo_of(analysis.spectrum)):
        figures = {name: rounded(value) for name, value in vars(stereo).items()}
        message.stereo.CopyFrom(pb.AudioStereo(**figures))
    if measures & {"tempo", "beats"} and analysis.pulse:
        message.tempo.CopyFrom(_tempo(analysis.pulse, with_beats="beats" in measures))
    if "key" in measures and key:
        message.key.name, message.key.relative = key.name, key.relative.name
        message.key.confidence = round(key.confidence, 2)
        message.key.tuning_cents = round(analysis.tuning_cents)
    for chord in analysis.chords:
        message.chords.add(
            start_s=rounded(chord.start_s), chord=chord.symbol, confidence=rounded(chord.confidence)
        )
    return message


def _channel_levels(analysis: Analysis) -> list[pb.AudioChannel]:
    names, powers = analysis.info.channel_names, analysis.spectrum.channel_powers.sum(axis=1)
    return [
        pb.AudioChannel(
            channel=index + 1,
            name=names[index] if names else "",
            rms_dbfs=rounded(10 * np.log10(powers[index]), 1) if powers[index] else None,
            peak_dbfs=rounded(peak, 1),
        )
        for index, peak in enumerate(analysis.measured.channel_peaks_dbfs)
    ]


def _add_examination(message: pb.AnalyzedAudio, analysis: Analysis, measures: Set[str]) -> None:
    found = analysis.examination
    if found is None:
        if "silences" in measures:
            message.silences.add(start_s=0, end_s=message.seconds)
        return
    if "problems" in measures:
        message.heard_as = found.heard_as
        message.problems.extend(map(problem_message, found.problems))
    if "noise" in measures:
        message.noise.floor_dbfs = rounded(found.noise.floor_dbfs, 1)
        message.noise.snr_db = rounded(found.noise.snr_db, 1)
        if hum := found.hum:
            message.noise.hum_hz, message.noise.hum_dbfs = rounded(hum.hz, 1), rounded(hum.dbfs, 1)
    if "silences" in measures:
        for start, end in silences(analysis.measured.hop_powers, has_pauses=found.heard_as != MIX):
            message.silences.add(start_s=start, end_s=end)
        if not message.silences:
            message.findings.append(f"It has no silence of {MIN_SILENCE_S:g} s or more.")


def problem_message(problem: Problem) -> pb.AudioProblem:
    return pb.AudioProblem(
        kind=problem.kind,
        hz=round(problem.hz) if problem.hz else None,
        low_hz=round(problem.low_hz),
        high_hz=round(problem.high_hz),
        start_s=rounded(problem.start_s),
        end_s=rounded(problem.end_s),
        amount=rounded(problem.amount, 2 if problem.unit == "%" else 1),
        unit=problem.unit,
        text=problem.text,
    )


def _loudness(analysis: Analysis) -> pb.AudioLoudness:
    measured, hops = analysis.measured, analysis.measured.hop_powers
    audible = measured.lufs is not None
    momentary = loudness.sliding_lufs(hops, loudness.HOPS_PER_WINDOW)
    short_term = loudness.sliding_lufs(hops if audible else hops[:0], loudness.HOPS_PER_SHORT_TERM)
    step_s = max(3, -(-len(short_term) // (CURVE_POINTS * loudness.HOPS_PER_SECOND)))
    means = analysis.spectrum.means
    return pb.AudioLoudness(
        lufs=rounded(measured.lufs),
        short_term_max_lufs=rounded(short_term.max()) if len(short_term) else None,
        momentary_max_lufs=rounded(momentary.max()) if audible else None,
        range_lu=rounded(loudness.range_lu(hops), 1),
        true_peak_dbtp=rounded(measured.true_peak_dbtp),
        sample_peak_dbfs=rounded(measured.sample_peak_dbfs),
        clipped_samples=min(measured.clipped_samples, 2**32 - 1),
        dc_offset=rounded(means[np.abs(means).argmax()], 4),
        short_term_lufs=short_term[:: step_s * loudness.HOPS_PER_SECOND].round(1),
        short_term_step_s=step_s if len(short_term) else 0,
    )


def _tempo(pulse: BeatGrid, *, with_beats: bool) -> pb.AudioTempo:
    return pb.AudioTempo(
        bpm=rounded(pulse.bpm, 3 if pulse.steady else 1),
        confidence=rounded(pulse.confidence),
        alternatives=[round(bpm, 2) for bpm in pulse.alternatives],
        steady=pulse.steady,
        beats_per_bar=pulse.beats_per_bar,
        first_downbeat_s=pulse.beats.round(3)[pulse.first_downbeat],
        downbeat_confidence=rounded(pulse.downbeat_confidence),
        beats_s=pulse.beats.round(3) if with_beats else None,
        meter=str(pulse.meter),
        downbeats_s=pulse.downbeats.round(3) if with_beats else None,
        stretches=[
            pb.AudioTempoStretch(
                start_s=rounded(each.start_s), end_s=rounded(each.end_s), bpm=rounded(each.bpm, 1)
            )
            for each in pulse.stretches
        ],
    )


def _section(section: Section, analysis: Analysis, with_levels: bool) -> pb.AudioSection:
    message = pb.AudioSection(
        label=section.label,
        start_s=rounded(section.start_s),
        end_s=rounded(section.end_s),
        confidence=rounded(section.confidence),
    )
    if with_levels and len(rows := analysis.spectrum.timeline[section.hops]):
        means = rows.mean(axis=0, dtype=np.float64)
        thirds, side = means[:-1], means[-1]
        is_stereo = analysis.measured.channels == 2 and thirds.any()
        levels = pb.AudioSection(
            lufs=rounded(loudness.integrated_lufs(analysis.measured.hop_powers[section.hops]), 1),
            spectrum=bands_message(band_levels(thirds)),
            width=rounded(side / thirds.sum()) if is_stereo else None,
        )
        message.MergeFrom(levels)
    return message


def _add_comparison(message: pb.AnalyzedAudio, analysis: Analysis, reference: Analysis) -> None:
    difference = compare(analysis, reference)
    message.findings.extend(findings.differences(difference))
    if difference:
        figures = pb.AudioDifference(
            loudness_lu=rounded(difference.loudness_lu, 1),
            range_lu=rounded(difference.range_lu, 1),
            true_peak_db=rounded(difference.true_peak_db, 1),
            width=rounded(difference.width),
            spectrum=bands_message(difference.bands),
            level_db=rounded(difference.level_db, 1),
        )
        for each in difference.departures:
            edges = {"low_hz": round(each.low_hz), "high_hz": round(each.high_hz)}
            figures.departures.add(hz=round(each.hz), db=rounded(each.db, 1), **edges)
        message.versus_reference.CopyFrom(figures)


def _add_masking(response: pb.AudioAnalyzeResponse, heard: dict[str, Analysis]) -> None:
    stems = {
        name: each for name, each in heard.items() if not (each.measured.silent or each.too_long)
    }
    if len(stems) < 2:
        response.findings.append("Masking needs two or more stems of one song, with sound in them.")
        return
    paths = list(stems)
    short = [Path(path).stem for path in paths]
    names = short if len(set(short)) == len(short) else paths
    clashes = find_clashes([each.spectrum for each in stems.values()])
    for clash in clashes:
        response.masking.add(
            files=[paths[index] for index in clash.stems],
            low_hz=clash.low_hz,
            high_hz=clash.high_hz,
            overlap=rounded(clash.overlap),
        )
    for clash in clashes[:CLASHES_IN_WORDS]:
        response.findings.append(findings.clash_in_words(clash, *(names[at] for at in clash.stems)))
    if not clashes:
        response.findings.append("No two of the stems mask each other.")
