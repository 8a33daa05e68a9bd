"""Turns the names and ranges in a render request into what the renderer takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from backline_audio.files.encode import BITS_BY_FORMAT
from backline_music.notation import QUARTER, parse_range
from backline_opendaw.project.addresses import source_at
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.song import Song, TrackKind
from backline_opendaw.render import CLICK, MIX, CountIn, Output, Pulses
from backline_opendaw.render.stem_requests import stem_outputs
from backline_service.errors import InvalidArgument, LimitExceeded, quoted
from backline_service.workspace import file_stem

RENDERS_FOLDER = "renders"
MAX_COUNT_IN_S = 60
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
    stems: bool = False
    dry: bool = False
    click: bool = False
    draft: bool = False


def resolve_outputs(
    edit: Edit, request: OutputRequest, count_in: int
) -> tuple[list[Output], list[str]]:
    """The files that one request means, and what the caller should know about them."""
    song = edit.song
    stems = request.stems or request.dry
    default_name = file_stem(edit.project) + (" dry" * request.dry + " stems") * stems
    name, ending = _name_and_format(request, default_name)
    span = parse_range(request.range, song.meter, song.tempo) if request.range else None
    path = name if "/" in request.name else f"{RENDERS_FOLDER}/{name}"
    output = Output(
        path=edit.workspace.writable(f"{path}/{CLICK}" if stems else path),
        format=ending,
        rate=request.rate,
        bits=request.bits,
        lufs=request.lufs,
        ceiling_dbtp=request.ceiling_dbtp,
        start=Pulses(span.start) if span else None,
        end=Pulses(span.end) if span else None,
        only=_unit_ids(song, request.tracks),
        exclude=_unit_ids(song, request.exclude),
        taps=(MIX, CLICK) if request.click else (MIX,),
        count_in=_count_in(song, span.start if span else 0, count_in),
        draft=request.draft,
    )
    if not stems:
        return [output], []
    if request.lufs is not None or request.ceiling_dbtp is not None:
        raise InvalidArgument(
            "Stems keep their levels, so that they add up. Leave out lufs and ceiling_dbtp."
        )
    return stem_outputs(edit, output, dry=request.dry, click=request.click)


def _name_and_format(request: OutputRequest, default: str) -> tuple[str, str]:
    """The name has the format's ending, unless it names a folder of stems."""
    name = request.name.strip() or f"{default}.{request.format or 'wav'}"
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
    return name.rpartition(".")[0] if request.stems or request.dry else name, ending


def _count_in(song: Song, start: int, bars: int) -> CountIn | None:
    signature = song.meter.signature_of(song.meter.bar_at(start))
    beat_s = signature.beat_length / QUARTER * 60 / song.tempo.bpm_at(start)
    if bars * signature.numerator * beat_s > MAX_COUNT_IN_S:
        raise LimitExceeded(f"A count-in lasts at most {MAX_COUNT_IN_S} s. Ask for fewer bars.")
    return CountIn(bars, signature.numerator, beat_s) if bars else None


def _unit_ids(song: Song, names: Sequence[str]) -> frozenset[str]:
    sources = [source_at(song, name) for name in names]
    if frozen := next((track for track, pad in sources if pad and track.frozen), None):
        raise InvalidArgument(f"{quoted(frozen.name)} is frozen, so its pads are one recording.")
    if any(track.kind is TrackKind.MASTER for track, _ in sources):
        raise InvalidArgument("Every render goes through master. Name only the tracks.")
    return frozenset((pad or track).id for track, pad in sources)
