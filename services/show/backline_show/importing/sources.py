"""Reads each source of an import by its kind."""

import asyncio
import re
from collections.abc import Sequence
from pathlib import Path

from charset_normalizer import from_bytes

from backline_service.errors import InvalidArgument, LimitExceeded, quoted
from backline_service.workspace import Workspace, fold_name
from backline_show.backends.mainstage import MainStage
from backline_show.importing.charts import read_charts
from backline_show.importing.concert import concert_songs
from backline_show.importing.spreadsheet import read_spreadsheet
from backline_show.importing.tags import has_unread_tempo, warning
from backline_show.setlist.editing import SongChange
from backline_show.setlist.files import MAX_BYTES
from backline_show.setlist.model import MAX_PARTS, MAX_SONGS

# Stands for the concert that the MainStage service is set to.
OWN_CONCERT = "mainstage"
SPREADSHEETS = (".csv", ".tsv")
CHARTS = (".cho", ".chordpro", ".chopro", ".chord", ".crd", ".pro", ".onsong", ".txt")

Imported = tuple[list[SongChange], list[str]]


async def import_songs(
    sources: Sequence[str], workspace: Workspace, mainstage: MainStage
) -> Imported:
    """The songs in order, and warnings."""
    songs: list[SongChange] = []
    warnings: list[str] = []
    for source in (each.strip().rstrip("/") for each in sources):
        if fold_name(source) == OWN_CONCERT or fold_name(source).endswith(".concert"):
            patches, cautions = await mainstage.concert(source if "." in source else "")
            found, more = concert_songs(patches)
            more += cautions
        else:
            found, more = await asyncio.to_thread(_read, source, workspace)
        if not found:
            raise InvalidArgument(f"Nothing was saved, because {quoted(source)} holds no song.")
        songs += found
        warnings += more
        if len(songs) > MAX_SONGS or any(len(s.fields.get("parts", ())) > MAX_PARTS for s in found):
            raise LimitExceeded(
                f"A setlist holds at most {MAX_SONGS} songs, of {MAX_PARTS} parts each."
            )
    unread = [song.name for song in songs if has_unread_tempo(song)]
    return songs, warnings + warning("The tempo of these is no number, and is kept as text", unread)


def _read(source: str, workspace: Workspace) -> Imported:
    path = workspace.existing(source)
    if not path.is_dir():
        return _read_file(workspace.readable(source))
    files = [each for each in path.iterdir() if each.suffix.lower() in CHARTS and each.is_file()]
    charts = sorted(filter(workspace.is_visible, files), key=_as_numbered)[: MAX_SONGS + 1]
    return [song for chart in charts for song in _read_file(chart)[0]], []


def _read_file(path: Path) -> Imported:
    name, suffix = quoted(path.name), path.suffix.lower()
    if suffix not in SPREADSHEETS + CHARTS:
        raise InvalidArgument(
            f"{name} cannot be imported. Save a spreadsheet as CSV. "
            f"A chart ends in {', '.join(CHARTS)}."
        )
    if path.stat().st_size > MAX_BYTES:
        raise LimitExceeded(f"{name} is over the limit of {MAX_BYTES:,} bytes.")
    # Excel saves CSV in the Windows code page, and its "Unicode text" as UTF-16.
    decoded = from_bytes(
        path.read_bytes(), cp_isolation=["utf_8", "cp1252", "utf_16"], threshold=1
    ).best()
    if decoded is None or "\0" in str(decoded):
        raise InvalidArgument(f"{name} is not text that can be read. Save it as UTF-8.")
    text = re.sub("\r\n?", "\n", str(decoded)).replace("\xa0", " ").lstrip("\ufeff")
    # Text with tabs between its columns is saved as .txt too.
    if suffix in CHARTS and not (suffix == ".txt" and re.match(r".*\S\t\S", text)):
        return read_charts(text, path.stem), []
    try:
        return read_spreadsheet(text)
    except InvalidArgument as error:
        raise InvalidArgument(f"{name}: {error.message}") from None


def _as_numbered(path: Path) -> str:
    """So that 2 comes before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(8), fold_name(path.name))
