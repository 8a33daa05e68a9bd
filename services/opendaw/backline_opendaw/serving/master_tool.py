"""audio_master, as it runs in the side process."""

from itertools import count
from pathlib import Path

from backline.opendaw.v1 import audio_pb2 as pb
from backline_opendaw.mastering.delivery import DEFAULT_CEILING_DBTP
from backline_opendaw.mastering.loudness import integrated_lufs, range_lu
from backline_opendaw.mastering.progress import Progress
from backline_opendaw.mastering.release import Brief, Master, master_all
from backline_opendaw.mastering.spectrum import BANDS
from backline_opendaw.serving.audio_batch import (
    bands_message,
    entries,
    failure_of_all,
    failure_of_file,
    rounded,
)
from backline_service.audio import Encoding
from backline_service.audio.encode import DEFAULT_BITS
from backline_service.errors import InvalidArgument, Outcome, quoted
from backline_service.workspace import Workspace, fold_name

DEFAULT_LUFS = -14.0
DEFAULT_FOLDER = "masters"
MAX_STEM_BYTES = 230


def run(
    request: pb.AudioMasterRequest, workspace: Workspace, progress: Progress
) -> pb.AudioMasterResponse:
    brief = _brief(request, workspace)
    files = entries(workspace, request.files)
    sources = {name: file for name, file in files if isinstance(file, Path)}
    folder = request.folder.strip() or DEFAULT_FOLDER
    destinations = _destinations(workspace, folder, list(sources.values()), brief)
    made = master_all(list(zip(sources.values(), destinations, strict=True)), brief, progress)
    described = {
        name: _described(name, workspace.relative(destination), result, brief)
        for name, destination, result in zip(sources, destinations, made, strict=True)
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


def _brief(request: pb.AudioMasterRequest, workspace: Workspace) -> Brief:
    encoding = Encoding(request.format or "wav", request.bits or DEFAULT_BITS)
    if request.rate:
        encoding.check(request.rate, 1)
    if request.folder.lower().endswith((".wav", ".flac", ".mp3")):
        raise InvalidArgument(
            f"folder is {quoted(request.folder)}, which is a file's name. Give a folder, and the "
            "format as `format`: masters keep their sources' names."
        )
    return Brief(
        lufs=request.lufs if request.HasField("lufs") else DEFAULT_LUFS,
        ceiling_dbtp=(
            request.ceiling_dbtp if request.HasField("ceiling_dbtp") else DEFAULT_CEILING_DBTP
        ),
        encoding=encoding,
        rate=request.rate or None,
        style=request.style or "clean",
        reference=workspace.readable(request.reference) if request.reference else None,
        album=request.album,
    )


def _destinations(
    workspace: Workspace, folder: str, sources: list[Path], brief: Brief
) -> list[Path]:
    """Each source's own name, numbered if it would replace an input or another of the masters."""
    inputs = [*sources, *filter(None, [brief.reference])]
    taken = {fold_name(str(path.resolve())) for path in inputs}
    destinations = []
    for source in sources:
        stem = source.stem.lstrip(".").encode()[:MAX_STEM_BYTES].decode(errors="ignore") or "master"
        names = (stem if number == 1 else f"{stem} {number}" for number in count(1))
        paths = (workspace.writable(f"{folder}/{name}.{brief.encoding.format}") for name in names)
        destinations.append(next(path for path in paths if fold_name(str(path)) not in taken))
        taken.add(fold_name(str(destinations[-1])))
    return destinations


def _described(source: str, path: str, master: Master, brief: Brief) -> pb.MasteredAudio:
    delivery, measured, tone = master.delivery, master.delivery.measurement, master.tone_db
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
        target_lufs=rounded(master.target_lufs) if brief.album else None,
        target_reached=delivery.target_reached,
        tone_db=(
            None
            if tone is None
            else bands_message({name: tone[thirds].mean() for name, thirds in BANDS.items()})
        ),
        warnings=delivery.warnings,
    )
