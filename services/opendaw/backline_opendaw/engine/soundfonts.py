"""The workspace's soundfonts, which the page fetches by id when a render needs them."""

import hashlib
import struct
import uuid
from dataclasses import dataclass
from pathlib import Path

from backline_opendaw.engine.samples import SAMPLE_ID
from backline_opendaw.engine.sf2 import chunks
from backline_service.errors import InvalidArgument, LimitExceeded, quoted
from backline_service.workspace import Workspace, write_atomically

# The stored format: the .sf2 file itself, under the id that the openDAW app would give it.
FORMAT_FOLDER = "v1"
MAX_SOUNDFONT_BYTES = 512 * 2**20
PRESET_RECORD = struct.Struct("<20sHH14x")


@dataclass(frozen=True)
class Preset:
    """One sound of a soundfont.

    `index` is its place in the file, which is how a Soundfont device chooses it.
    """

    index: int
    name: str
    bank: int
    program: int


@dataclass(frozen=True)
class Soundfont:
    id: str
    name: str
    presets: tuple[Preset, ...]


class SoundfontStore:
    """The workspace's soundfonts, by id. Adding and reading block, so call them in a thread."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def add_file(self, path: Path) -> Soundfont:
        if path.stat().st_size > MAX_SOUNDFONT_BYTES:
            raise LimitExceeded(f"A soundfont may be at most {MAX_SOUNDFONT_BYTES // 2**20} MB.")
        content = path.read_bytes()
        presets = _presets(content, path.name)
        font_id = str(uuid.UUID(bytes=hashlib.sha256(content).digest()[:16], version=4))
        if not self.has(font_id):
            write_atomically(self.path(font_id), content)
        return Soundfont(font_id, path.stem, presets)

    def has(self, font_id: str) -> bool:
        return bool(SAMPLE_ID.fullmatch(font_id)) and self.path(font_id).is_file()

    def presets(self, font_id: str) -> tuple[Preset, ...]:
        return _presets(self.path(font_id).read_bytes(), font_id)

    def path(self, font_id: str) -> Path:
        return self.folder / f"{font_id}.sf2"

    @property
    def folder(self) -> Path:
        return self._workspace.state("soundfonts", FORMAT_FOLDER)


def _presets(content: bytes, name: str) -> tuple[Preset, ...]:
    try:
        if content[:4] != b"RIFF" or content[8:12] != b"sfbk":
            raise ValueError("it is not an SF2 file")
        lists = {bytes(body[:4]): body[4:] for _, body in chunks(memoryview(content)[12:])}
        if struct.unpack_from("<H", dict(chunks(lists[b"INFO"]))[b"ifil"])[0] != 2:
            raise ValueError("only SF2 plays, and not compressed SF3")
        # The last record only closes the list.
        *records, _ = PRESET_RECORD.iter_unpack(dict(chunks(lists[b"pdta"]))[b"phdr"])
        if not records or b"sdta" not in lists:
            raise ValueError("it has no presets")
    except (KeyError, struct.error, ValueError) as error:
        cause = error if isinstance(error, ValueError) else "it is damaged"
        raise InvalidArgument(f"{quoted(name)} cannot be used as a soundfont: {cause}.") from error
    return tuple(
        Preset(index, label.partition(b"\0")[0].decode("latin-1").strip(), bank, program)
        for index, (label, program, bank) in enumerate(records)
    )
