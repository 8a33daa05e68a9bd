"""Turns the names and ranges in a render request into what the renderer takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from backline_opendaw.notation import Span, parse_range
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.song import Song, TrackKind
from backline_opendaw.render import Output, Pulses
from backline_service.audio.encode import BITS_BY_FORMAT
from backline_service.errors import InvalidArgument, quoted
from backline_service.workspace import file_stem

RENDERS_FOLDER = "renders"
UNWRITTEN_FORMATS = {"aac", "aif", "aiff", "alac", "caf", "m4a", "mp4", "oga", "ogg", "opus", "wma"}


@dataclass(frozen=True)
class OutputRequest:
    name: str = ""
    tracks: Sequence[str] = ()
    exclude: Sequence[str] = ()
    range: str = ""
    format: str = ""
    rate: int = 48_000
    bits: int | None = None
    lufs: float | None = None
    ceiling_dbtp: float | None = None


def resolve_output(edit: Edit, request: OutputRequest) -> Output:
    song = edit.song
    name = request.name.strip() or f"{file_stem(edit.project)}.{request.format or 'wav'}"
    ending = PurePosixPath(name).suffix.lower().removeprefix(".")
    if ending in UNWRITTEN_FORMATS:
        raise InvalidArgument(
            f"{quoted(name)} cannot be written. The formats are {', '.join(BITS_BY_FORMAT)}."
        )
    if ending not in BITS_BY_FORMAT:
        ending = request.format or "wav"
        name = f"{name}.{ending}"
    elif request.format not in ("", ending):
        raise InvalidArgument(f"{quoted(name)} cannot be a {request.format} file. Rename it.")
    span: Span | None = (
        parse_range(request.range, song.meter, song.tempo) if request.range else None
    )
    return Output(
        path=edit.workspace.writable(name if "/" in name else f"{RENDERS_FOLDER}/{name}"),
        format=ending,
        rate=request.rate,
        bits=request.bits,
        lufs=request.lufs,
        ceiling_dbtp=request.ceiling_dbtp,
        start=Pulses(span.start) if span else None,
        end=Pulses(span.end) if span else None,
        only=_unit_ids(song, request.tracks),
        exclude=_unit_ids(song, request.exclude),
    )


def _unit_ids(song: Song, names: Sequence[str]) -> frozenset[str]:
    tracks = [song.track(name) for name in names]
    if any(track.kind is TrackKind.MASTER for track in tracks):
        raise InvalidArgument("Every render goes through master. Name only the tracks.")
    return frozenset(track.id for track in tracks)
