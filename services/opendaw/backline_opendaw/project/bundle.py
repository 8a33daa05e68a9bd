"""The openDAW app's bundle (.odb): a project with its samples and soundfonts. Both ways block."""

import json
import uuid
from datetime import UTC, datetime
from pathlib import Path

from backline_audio.files import probe
from backline_opendaw.project.archives import Archive, write_archive
from backline_opendaw.project.assets import Assets, adopt_assets, renamed
from backline_service.workspace import Workspace

VERSION = b"1"
MAX_OD_BYTES = 32 * 2**20


def write_bundle(path: Path, name: str, od: bytes, assets: Assets) -> None:
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    members: dict[str, bytes | Path] = {
        "version": VERSION,
        "uuid": uuid.uuid4().bytes,
        "project.od": od,
        "meta.json": _json(
            name=name, artist="", description="", tags=[], created=now, modified=now
        ),
    }
    for sample in assets.samples:
        if file := assets.files.get(sample.id):
            facts = {"bpm": 0, "duration": sample.seconds, "sample_rate": probe(file).rate}
            members |= {
                f"samples/{sample.id}/audio.wav": file,
                # The app draws the waveform again when it finds this empty.
                f"samples/{sample.id}/peaks.bin": b"",
                f"samples/{sample.id}/meta.json": _json(name=sample.name, origin="import", **facts),
            }
    for font, label in assets.soundfonts.items():
        if file := assets.files.get(font):
            size = file.stat().st_size
            meta = _json(name=label, size=size, url="unknown", license="unknown", origin="import")
            members |= {
                f"soundfonts/{font}/soundfont.sf2": file,
                f"soundfonts/{font}/meta.json": meta,
            }
    write_archive(path, members)


def read_bundle(path: Path, workspace: Workspace) -> bytes:
    """Stores the bundle's files, and gives its project."""
    archive = Archive(path, workspace)
    if archive.read("version", MAX_OD_BYTES).strip() != VERSION:
        raise archive.damaged("it is from a newer openDAW. Save it from there as an .od file")
    return renamed(archive.read("project.od", MAX_OD_BYTES), adopt_assets(archive, workspace))


def _json(**fields: object) -> bytes:
    return json.dumps(fields, indent=2).encode()
