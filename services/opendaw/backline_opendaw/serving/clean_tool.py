"""audio_clean, as it runs in the side process."""

from contextlib import ExitStack
from pathlib import Path

from backline.opendaw.v1 import audio_pb2 as pb
from backline_audio.metering.progress import Progress, portion
from backline_audio.speech.cleaning import Cleaned, CleanSettings, check, clean_together
from backline_opendaw.serving.audio_batch import kept_as, rounded
from backline_service.audio_lists import entries, failure_of_all, failure_of_file
from backline_service.errors import Outcome, RackError, quoted
from backline_service.workspace import Workspace, scratch_file

FOLDER = "cleaned"
# Files this near in length are the microphones of one recording. MP3 pads a file by 50 ms or so.
SAME_LENGTH_S = 0.1


def run(
    request: pb.AudioCleanRequest, workspace: Workspace, progress: Progress
) -> pb.AudioCleanResponse:
    settings = CleanSettings(**{x.name: value for x, value in request.ListFields() if x.number > 1})
    files = entries(workspace, request.files)
    results: dict[str, pb.CleanedAudio] = {}
    recordings: dict[float, dict[str, Path]] = {}
    for name, file in files:
        try:
            if not isinstance(file, Path):
                raise file
            seconds = check(file)
            seconds = next((x for x in recordings if abs(x - seconds) < SAME_LENGTH_S), seconds)
            recordings.setdefault(seconds, {})[name] = file
        except RackError as error:
            results[name] = pb.CleanedAudio(source=name, error=failure_of_file(error))
    for index, sources in enumerate(recordings.values()):
        step = portion(progress, index / len(recordings), (index + 1) / len(recordings))
        try:
            results |= _clean(sources, settings, workspace, step)
        except (RackError, OSError) as error:
            failure = failure_of_file(error)
            results |= {name: pb.CleanedAudio(source=name, error=failure) for name in sources}
    response = pb.AudioCleanResponse(files=[results[name] for name, _ in files])
    if not any(each.path for each in response.files):
        errors = [each.error for each in response.files]
        response.failure.CopyFrom(failure_of_all(errors, Outcome.REFUSED))
    return response


def _clean(
    sources: dict[str, Path], settings: CleanSettings, workspace: Workspace, step: Progress | None
) -> dict[str, pb.CleanedAudio]:
    folder = workspace.writable(f"{FOLDER}/speech.wav").parent
    with ExitStack() as scratch:
        drafts = [scratch.enter_context(scratch_file(folder, ".wav")) for _ in sources]
        made = clean_together(list(zip(sources.values(), drafts, strict=True)), settings, step)
        results = {}
        for (name, source), draft, cleaned in zip(sources.items(), drafts, made, strict=True):
            results[name] = _described(name, workspace.relative(kept_as(draft, source)), cleaned)
            others = ", ".join(quoted(other) for other in sources if other != name)
            if others and (settings.max_pause_s or settings.level):
                results[name].warnings.append(
                    f"It is as long as {others}, so they were levelled and cut as one recording."
                )
        return results


def _described(source: str, path: str, cleaned: Cleaned) -> pb.CleanedAudio:
    measured, gains = cleaned.delivery.measurement, cleaned.gains_db
    return pb.CleanedAudio(
        source=source,
        path=path,
        seconds=rounded(measured.seconds, 3),
        lufs=rounded(measured.lufs),
        true_peak_dbtp=rounded(measured.true_peak_dbtp),
        snr_before_db=rounded(cleaned.snr_before_db, 1),
        snr_after_db=rounded(cleaned.snr_after_db, 1),
        hum_hz=rounded(cleaned.hum.hz, 1) if cleaned.hum else None,
        levelled_db=rounded(max(gains) - min(gains), 1) if gains else None,
        cuts=[
            pb.AudioCut(start_s=start, end_s=end, range=f"{start:.3f}s-{end:.3f}s")
            for start, end in cleaned.cuts
        ],
        warnings=cleaned.warnings,
    )
