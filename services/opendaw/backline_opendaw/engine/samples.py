"""The workspace's samples, which the page fetches by id when it needs them."""

import hashlib
import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil
from pathlib import Path

import numpy as np
import soxr
from soundfile import SoundFile

from backline_audio.files import (
    AudioInfo,
    AudioReader,
    Encoding,
    Samples,
    probe,
    read_audio,
    write_audio,
)
from backline_audio.files.encode import MAX_WAV_BYTES, open_sound_file
from backline_opendaw.engine.sample_holds import claim
from backline_service.errors import InvalidArgument, RackError, quoted
from backline_service.workspace import Workspace, replace_durably, scratch_file

# The stored format: one 32-bit float WAV for each id, at the sample's own rate.
# One of over 2 GiB is RF64.
FORMAT_FOLDER = "v1"
SAMPLE_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
STORED = Encoding("wav", 32)
SAMPLE_BYTES = 4
SETTLING_S = 0.1

# Takes the share of a file that has been read. It cancels the work by raising.
Advanced = Callable[[float], None]


@dataclass(frozen=True)
class Sample:
    id: str
    name: str
    seconds: float


class SampleStore:
    """The workspace's samples, by id. Adding and reading block, so call them in a thread."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def add_file(self, path: Path, advanced: Advanced = lambda fraction: None) -> Sample:
        """Memory does not grow with the file."""
        with AudioReader(path) as reader, self._draft(path.stem, reader.info) as draft:
            for block in _blocks(reader, advanced):
                draft.write(block)
            return self._keep(draft)

    def add_channels(self, path: Path, floor: float, advanced: Advanced) -> list[Sample | None]:
        """A mono sample for each channel, or None for one whose peak is under `floor`."""
        with AudioReader(path) as reader, ExitStack() as stack:
            mono, peaks = replace(reader.info, channels=1), np.zeros(reader.channels)
            drafts = [stack.enter_context(self._draft(path.stem, mono)) for _ in peaks]
            for block in _blocks(reader, advanced):
                planar = np.ascontiguousarray(block.T)
                peaks = np.maximum(peaks, np.abs(planar).max(axis=1))
                for draft, channel in zip(drafts, planar, strict=True):
                    draft.write(channel)
            kept = []
            for draft, peak in zip(drafts, peaks, strict=True):
                advanced(1)
                kept.append(self._keep(draft) if peak >= floor else None)
            return kept

    def add_audio(self, name: str, samples: Samples, rate: int) -> Sample:
        """`samples` is shaped (frames, channels), or (frames,) for mono."""
        frames = np.ascontiguousarray(samples[:, None] if samples.ndim == 1 else samples, "<f4")
        _check_channels(name, frames.shape[1])
        identity = _Identity(rate, frames.shape[1])
        identity.add(frames)
        if not self.is_whole(identity.id):
            write_audio(self.path(identity.id), frames, rate, STORED)
        return Sample(identity.id, name, len(frames) / rate)

    def has(self, sample_id: str) -> bool:
        return bool(SAMPLE_ID.fullmatch(sample_id)) and claim(self.path(sample_id))

    def is_whole(self, sample_id: str) -> bool:
        """Whether it is there, and as long as its header says."""
        with suppress(RackError):
            return self.has(sample_id) and not probe(self.path(sample_id)).warnings
        return False

    def read(self, sample_id: str, rate: int | None = None) -> tuple[Samples, int]:
        """The frames and their rate, which is `rate` when one is given."""
        audio = read_audio(self.path(sample_id), rate=rate)
        return audio.samples, audio.rate

    def excerpt(self, sample_id: str, first: int, count: int, rate: int) -> Samples:
        """`count` of the frames that `read` gives at `rate`, from `first` on. Then silence."""
        with SoundFile(self.path(sample_id)) as file:
            # Conversion starts where frames of both rates coincide, and early enough to settle.
            ratio = Fraction(rate, file.samplerate)
            settling = 0 if ratio == 1 else round(SETTLING_S * rate)
            start = max(0, first - settling) // ratio.numerator * ratio.numerator
            file.seek(min(int(start / ratio), file.frames))
            frames = file.read(ceil((first + count + settling - start) / ratio), "float32", True)
            if ratio != 1 and len(frames):
                frames = soxr.resample(frames, file.samplerate, rate)
        frames = frames[first - start :][:count]
        return (
            frames if len(frames) == count else np.pad(frames, ((0, count - len(frames)), (0, 0)))
        )

    @contextmanager
    def _draft(self, name: str, info: AudioInfo) -> Iterator["_Draft"]:
        _check_channels(name, info.channels)
        # Half, since a compressed file's length may be a guess.
        size = info.frames * info.channels * SAMPLE_BYTES
        container = "rf64" if size > MAX_WAV_BYTES // 2 else "wav"
        with (
            scratch_file(self.folder, ".wav") as path,
            open_sound_file(path, STORED, info.rate, info.channels, container) as file,
        ):
            yield _Draft(name, path, file)

    def _keep(self, draft: "_Draft") -> Sample:
        """It replaces any file of its id, which is how a damaged one is mended."""
        sample = draft.finish()
        path = self.path(sample.id)
        # An intact file stays, so that the renders cached from it do.
        if not (self.has(sample.id) and _same_audio(draft.path, path)):
            replace_durably(draft.path, path)
        return sample

    def path(self, sample_id: str) -> Path:
        return self.folder / f"{sample_id}.wav"

    @property
    def folder(self) -> Path:
        return self.workspace.state("samples", FORMAT_FOLDER)


class _Identity:
    """A sample's id, which is made from its audio."""

    def __init__(self, rate: int, channels: int) -> None:
        self._digest = hashlib.sha256(f"{rate} {channels} ".encode())

    def add(self, frames: Samples) -> None:
        self._digest.update(np.ascontiguousarray(frames, "<f4").data)

    @property
    def id(self) -> str:
        # The engine accepts only ids that are marked as version 4.
        return str(uuid.UUID(bytes=self._digest.digest()[:16], version=4))


class _Draft:
    """A sample that is being written, and whose id is therefore not yet known."""

    def __init__(self, name: str, path: Path, file: SoundFile) -> None:
        self.path = path
        self._name = name
        self._file = file
        self._identity = _Identity(file.samplerate, file.channels)

    def write(self, frames: Samples) -> None:
        self._identity.add(frames)
        self._file.write(frames)
        size = self._file.frames * self._file.channels * SAMPLE_BYTES
        if size > MAX_WAV_BYTES and self._file.format == "WAV":
            raise InvalidArgument(
                f"{quoted(self._name)} is far longer than its header says. Convert it to FLAC."
            )

    def finish(self) -> Sample:
        seconds = self._file.frames / self._file.samplerate
        self._file.close()
        return Sample(self._identity.id, self._name, seconds)


def _check_channels(name: str, channels: int) -> None:
    if channels > 2:
        raise InvalidArgument(
            f"{quoted(name)} has {channels} channels, and a track plays one or two. "
            "daw_import makes a track of each."
        )


def _blocks(reader: AudioReader, advanced: Advanced) -> Iterator[Samples]:
    done = 0
    for block in reader.blocks():
        yield block
        done += len(block)
        advanced(done / max(done, reader.info.frames))


def _same_audio(one: Path, other: Path) -> bool:
    """Their headers may differ, since they hold the time of writing."""
    with suppress(RackError), AudioReader(one) as ours, AudioReader(other) as theirs:
        same_header = ours.info == theirs.info
        return same_header and all(map(np.array_equal, ours.blocks(), theirs.blocks()))
    return False


def stamp(path: Path) -> tuple[int, ...]:
    """Changes whenever a stored file is written, replaced or deleted."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns
