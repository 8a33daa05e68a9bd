"""audio_master, as it runs in the side process."""

from contextlib import ExitStack
from pathlib import Path

from backline.opendaw.v1 import audio_pb2 as pb
from backline_audio.files import Encoding
from backline_audio.files.encode import DEFAULT_BITS
from backline_audio.mastering.delivery import DEFAULT_CEILING_DBTP
from backline_audio.mastering.release import Master, MasterSettings, master_all
from backline_audio.metering.loudness import Levels, integrated_lufs, range_lu
from backline_audio.metering.progress import Progress
from backline_audio.metering.spectrum import BANDS
from backline_opendaw.serving.audio_batch import bands_message, kept_as, rounded
from backline_service.audio_lists import entries, failure_of_all, failure_of_file
from backline_service.errors import InvalidArgument, Outcome, quoted
from backline_service.workspace import Workspace, scratch_file

DEFAULT_LUFS = -14.0
DEFAULT_FOLDER = "masters"


def run(
    request: pb.AudioMasterRequest, workspace: Workspace, progress: Progress
) -> pb.AudioMasterResponse:
    brief = _brief(request, workspace)
    files = entries(workspace, request.files)
    sources = {name: file for name, file in files if isinstance(file, Path)}
    folder = _folder(workspace, request.folder)
    # Each takes its name only when it is whole, so that two jobs at once cannot share one.
    with ExitStack() as scratch:
        suffix = f".{brief.encoding.format}"
        drafts = [scratch.enter_context(scratch_file(folder, suffix)) for _ in sources]
        made = master_all(list(zip(sources.values(), drafts, strict=True)), brief, progress)
        described = {
            name: _described(name, workspace.relative(kept_as(draft, source)), result, brief)
            for (name, source), draft, result in zip(sources.items(), drafts, made, strict=True)
            if isinstance(result, Master)
        }
    results = dict(files) | dict(zip(sources, made, strict=True))
    response = pb.AudioMasterResponse()
    for name, result in results.items():
        if isinstance(result, Exception):
            response.files.add(source=name, error=failure_of_file(result))
        else:
            response.files.append(described[name])
    written = [each.delivery.measurement.hop_powers for each in made if isinstance(each, Master)]
    if not written:
        errors = [each.error for each in response.files]
        response.failure.CopyFrom(failure_of_all(errors, Outcome.REFUSED))
    elif brief.album and (album_lufs := integrated_lufs(*written)) is not None:
        response.album_lufs = round(album_lufs, 2)
    return response


def _brief(request: pb.AudioMasterRequest, workspace: Workspace) -> MasterSettings:
    encoding = Encoding(request.format or "wav", request.bits or DEFAULT_BITS)
    if request.rate:
        encoding.check(request.rate, 1)
    if request.folder.lower().endswith((".wav", ".flac", ".mp3")):
        raise InvalidArgument(
            f"folder is {quoted(request.folder)}, which is a file's name. Give a folder, and the "
            "format as `format`: masters keep their sources' names."
        )
    if request.keep_level and (
        request.album or request.HasField("lufs") or request.HasField("ceiling_dbtp")
    ):
        raise InvalidArgument("keep_level takes no lufs, ceiling_dbtp or album.")
    if request.match and not request.reference:
        raise InvalidArgument("`match` says what to take from a reference. Give `reference` too.")
    if "loudness" in request.match and (request.keep_level or request.HasField("lufs")):
        raise InvalidArgument("To match the reference's loudness, leave out lufs and keep_level.")
    return MasterSettings(
        lufs=request.lufs if request.HasField("lufs") else DEFAULT_LUFS,
        ceiling_dbtp=(
            request.ceiling_dbtp if request.HasField("ceiling_dbtp") else DEFAULT_CEILING_DBTP
        ),
        encoding=encoding,
        rate=request.rate or None,
        style=request.style or "clean",
        reference=workspace.readable(request.reference) if request.reference else None,
        album=request.album,
        keep_level=request.keep_level,
        match=frozenset(request.match or ["tone"]),
    )


def _folder(workspace: Workspace, given: str) -> Path:
    return workspace.writable(f"{given.strip() or DEFAULT_FOLDER}/master.wav").parent


def _described(source: str, path: str, master: Master, brief: MasterSettings) -> pb.MasteredAudio:
    delivery, measured = master.delivery, master.delivery.measurement
    return pb.MasteredAudio(
        source=source,
        path=path,
        format=brief.encoding.format,
        rate=measured.rate,
        bits=None if brief.encoding.format == "mp3" else brief.encoding.bits,
        seconds=rounded(measured.seconds, 3),
        lufs=rounded(measured.lufs),
        true_peak_dbtp=rounded(measured.true_peak_dbtp),
        range_lu=rounded(range_lu(measured.hop_powers), 1),
        gain_db=rounded(delivery.gain_db),
        limiting_db=rounded(delivery.limiting_db),
        target_lufs=rounded(master.target_lufs)
        if brief.album or "loudness" in brief.match
        else None,
        target_reached=delivery.target_reached,
        tone_db=_by_band(master.tone_db),
        side_db=_by_band(master.side_db),
        warnings=delivery.warnings,
    )


def _by_band(curve_db: Levels | None) -> pb.AudioBands | None:
    if curve_db is None:
        return None
    return bands_message({name: curve_db[thirds].mean() for name, thirds in BANDS.items()})
