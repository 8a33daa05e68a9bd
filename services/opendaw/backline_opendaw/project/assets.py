"""Samples and soundfonts in archives, each in a folder named by its id."""

import hashlib
import re
import shutil
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from backline_opendaw.engine.samples import SAMPLE_ID, Sample, SampleStore
from backline_opendaw.engine.soundfonts import SoundfontStore
from backline_opendaw.project.archives import Archive
from backline_opendaw.project.song import Song
from backline_service.errors import quoted
from backline_service.workspace import Workspace, atomic_write

MEMBER = re.compile(rf"(?:samples|soundfonts)/(?P<id>{SAMPLE_ID.pattern})/[^/]+\.(?P<kind>wav|sf2)")


@dataclass(frozen=True)
class Assets:
    """What a song uses. `files` has the stored file of each one that is not missing, by id."""

    samples: list[Sample]
    soundfonts: Mapping[str, str]  # names by id
    files: Mapping[str, Path]

    @property
    def losses(self) -> list[str]:
        names = {sample.id: sample.name for sample in self.samples} | dict(self.soundfonts)
        missing = [quoted(name or each) for each, name in names.items() if each not in self.files]
        return [f"Files that the workspace lacks: {', '.join(missing)}."] if missing else []


def assets_of(song: Song, workspace: Workspace) -> Assets:
    samples, fonts = SampleStore(workspace), SoundfontStore(workspace)
    frozen = (track.frozen for track in song.tracks if track.frozen)
    used = {sample.id: sample for sample in (*song.samples(), *frozen)}
    players = (track.instrument for track in song.tracks if track.instrument)
    names = {x.file.id: x.file.name for x in players if x.type == "Soundfont" and x.file}
    files = {each: samples.path(each) for each in used if samples.has(each)}
    files |= {each: fonts.path(each) for each in names if fonts.has(each)}
    return Assets(list(used.values()), names, files)


def adopt_assets(archive: Archive, workspace: Workspace) -> dict[str, str]:
    """Stores them all, and gives the id that each now has by the id that it had.

    Ids are made afresh from the content, so that no archive can replace another project's audio.
    """
    samples, fonts = SampleStore(workspace), SoundfontStore(workspace)
    ids: dict[str, str] = {}
    for member in filter(None, map(MEMBER.fullmatch, archive.names)):
        store = samples if member["kind"] == "wav" else fonts
        with archive.extracted(member.string) as path:
            new = store.add_file(path).id
        ids[member["id"]] = _copied(store.path, new, member["id"]) if new in ids.values() else new
    return ids


def renamed(boxes: bytes, ids: Mapping[str, str]) -> bytes:
    """An .od or .odp file with those ids replaced. Both hold an id as its 16 bytes."""
    swaps = {uuid.UUID(old).bytes: uuid.UUID(new).bytes for old, new in ids.items() if old != new}
    if not swaps:
        return boxes
    return re.sub(b"|".join(map(re.escape, swaps)), lambda found: swaps[found[0]], boxes)


def _copied(path_of: Callable[[str], Path], stored: str, former: str) -> str:
    """Two files of a project cannot share an id, even if their content is the same."""
    digest = hashlib.sha256(f"{stored} {former}".encode()).digest()
    twin = str(uuid.UUID(bytes=digest[:16], version=4))
    with atomic_write(path_of(twin)) as scratch:
        shutil.copyfile(path_of(stored), scratch)
    return twin
