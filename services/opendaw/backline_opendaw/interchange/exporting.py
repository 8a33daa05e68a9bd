"""daw_export: chooses the format and the file, and says what the file lacks."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from backline_opendaw.interchange.dawproject.exporting import export_dawproject
from backline_opendaw.interchange.losses import STRAIGHT, Losses
from backline_opendaw.interchange.midi_export import export_midi
from backline_opendaw.project.assets import assets_of
from backline_opendaw.project.bundle import write_bundle
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.library import PROJECTS_FOLDER
from backline_opendaw.project.song import Song, TrackKind
from backline_service.errors import InvalidArgument, quoted
from backline_service.trash import Replacements
from backline_service.workspace import Workspace, file_stem, write_atomically

EXPORTS_FOLDER = "exports"
ENDINGS = {"midi": ".mid", "dawproject": ".dawproject", "bundle": ".odb", "od": ".od"}
FORMATS = {ending: format for format, ending in ENDINGS.items()} | {".midi": "midi"}
AUDIO_ENDINGS = {".wav", ".flac", ".mp3"}


@dataclass(frozen=True)
class ExportRequest:
    format: str = ""
    path: str = ""
    tracks: Sequence[str] = ()
    range: str = ""


@dataclass
class Exported:
    path: Path
    format: str
    tracks: list[str]
    notes: int
    not_carried: list[str]
    warnings: list[str] = field(default_factory=list)


async def export(edit: Edit, request: ExportRequest) -> Exported:
    path, format = _destination(edit, request)
    replacements = Replacements(edit.workspace, "daw_export")
    with replacements.writing(path) as draft:
        exported = await _write(edit, request, draft, format)
    return replace(exported, path=path, warnings=list(replacements.notices.values()))


async def _write(edit: Edit, request: ExportRequest, path: Path, format: str) -> Exported:
    song, losses = edit.song, Losses()
    if format == "midi":
        parts = await export_midi(edit, path, request.tracks, request.range, losses)
        return Exported(path, format, list(parts), sum(parts.values()), losses.sentences())
    if request.tracks or request.range:
        raise InvalidArgument(
            f"A {format} file holds the whole project. Leave out tracks and range."
        )
    assets = assets_of(song, edit.workspace)
    if format == "dawproject":
        await export_dawproject(edit, path, assets, losses)
    elif format == "bundle":
        await asyncio.to_thread(write_bundle, path, edit.project, await edit.export(), assets)
    else:
        await asyncio.to_thread(write_atomically, path, await edit.export())
        if assets.files:
            losses.add("The samples and soundfonts, which a bundle would hold")
    if format != "dawproject":
        _add_unheard_in_the_app(song, losses)
    tracks = [track for track in song.tracks if track.kind is not TrackKind.MASTER]
    notes = sum(region.notes for track in tracks for region in track.regions)
    names = [track.name for track in tracks]
    return Exported(path, format, names, notes, losses.sentences() + assets.losses)


def _destination(edit: Edit, request: ExportRequest) -> tuple[Path, str]:
    name = request.path.strip()
    ending = PurePosixPath(name).suffix.lower()
    format = request.format or FORMATS.get(ending)
    if ending in AUDIO_ENDINGS:
        raise InvalidArgument(f"{quoted(name)} is audio, which daw_render writes.")
    if format is None:
        raise InvalidArgument(f"Give a format, or a path that ends in {', '.join(FORMATS)}.")
    if FORMATS.get(ending, format) != format:
        raise InvalidArgument(f"{quoted(name)} cannot be a {format} file. Rename it.")
    if not name or name.endswith("/"):
        name += file_stem(edit.project)
    name += "" if ending in FORMATS else ENDINGS[format]
    return writable_export(
        edit.workspace, name if "/" in name else f"{EXPORTS_FOLDER}/{name}"
    ), format


def writable_export(workspace: Workspace, name: str) -> Path:
    path = workspace.writable(name)
    if path.parent.parent == workspace.root / PROJECTS_FOLDER:
        raise InvalidArgument(f"{quoted(name)} is in a project's own folder. Save it elsewhere.")
    return path


def _add_unheard_in_the_app(song: Song, losses: Losses) -> None:
    """These are in the file, and Backline plays them, but the app does not."""
    if song.timeline.swing != STRAIGHT:
        losses.add("In the openDAW app, the project's swing")
    after_fader = "In the openDAW app, which takes every send before the fader, those after it"
    losses.add_tracks(song.tracks, {after_fader: lambda x: any(not send.pre for send in x.sends)})
