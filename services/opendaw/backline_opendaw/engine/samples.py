"""The workspace's samples, which the page fetches by id when it needs them."""

import hashlib
import re
import uuid
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from backline_audio.files import Encoding, Samples, read_audio, write_audio
from backline_service.errors import InvalidArgument, quoted
from backline_service.workspace import Workspace

# The stored format: one 32-bit float WAV for each id, at the sample's own rate.
FORMAT_FOLDER = "v1"
SAMPLE_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(frozen=True)
class Sample:
    id: str
    name: str
    seconds: float


class SampleStore:
    """The workspace's samples, by id. Adding and reading block, so call them in a thread."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def add_file(self, path: Path) -> Sample:
        audio = read_audio(path)
        return self.add_audio(path.stem, audio.samples, audio.rate)

    def add_audio(self, name: str, samples: Samples, rate: int) -> Sample:
        """`samples` is shaped (frames, channels), or (frames,) for mono."""
        frames = np.ascontiguousarray(samples[:, None] if samples.ndim == 1 else samples, "<f4")
        if frames.shape[1] > 2:
            raise InvalidArgument(
                f"{quoted(name)} has {frames.shape[1]} channels, and a track plays one or two. "
                "Export it as mono or stereo files."
            )
        digest = hashlib.sha256(f"{rate} {frames.shape[1]} ".encode())
        digest.update(frames.data)
        # The engine accepts only ids that are marked as version 4.
        sample_id = str(uuid.UUID(bytes=digest.digest()[:16], version=4))
        if not self.has(sample_id):
            write_audio(self.path(sample_id), frames, rate, Encoding("wav", 32))
        return Sample(sample_id, name, len(frames) / rate)

    def has(self, sample_id: str) -> bool:
        return bool(SAMPLE_ID.fullmatch(sample_id)) and self.path(sample_id).is_file()

    def read(self, sample_id: str, rate: int | None = None) -> tuple[Samples, int]:
        """The frames and their rate, which is `rate` when one is given."""
        audio = read_audio(self.path(sample_id), rate=rate)
        return audio.samples, audio.rate

    def path(self, sample_id: str) -> Path:
        return self.folder / f"{sample_id}.wav"

    @property
    def folder(self) -> Path:
        return self.workspace.state("samples", FORMAT_FOLDER)


def stamp(path: Path) -> tuple[int, ...]:
    """Changes whenever a stored file is written, replaced or deleted."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns
