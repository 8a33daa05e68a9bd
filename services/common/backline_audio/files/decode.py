"""Reads audio files by their content, whatever they are called."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import soxr

from backline_audio.files import limits
from backline_audio.files.pcm import SIGNATURES, PcmSource
from backline_audio.files.source import BLOCK_FRAMES, AudioInfo, Samples, Source, UnreadableAudio
from backline_service.errors import LimitExceeded, NotFound, quoted


@dataclass(frozen=True, eq=False)
class Audio:
    samples: Samples
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate


class AudioReader:
    """One pass over a file in flat memory, resampled if `rate` is given.

    Damage may come to light only with the last block, so keep nothing until then.
    """

    def __init__(self, path: Path, *, rate: int | None = None) -> None:
        self._path = path
        with ExitStack() as resources:
            self._source = _open_source(path, resources)
            self.info = self._source.info
            self.rate = self.info.rate if rate is None else rate
            self.channels = self.info.channels
            limits.check_layout(quoted(path.name), self.info.rate, self.channels)
            limits.check_layout("The resampled audio", self.rate, self.channels)
            limits.check_length(quoted(path.name), self.info.seconds)
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @property
    def can_seek(self) -> bool:
        return isinstance(self._source, PcmSource) and self.info.bits is not None

    def seek_towards(self, frame: int) -> int:
        """Before reading: skip as far towards a frame as the format allows. Gives where that is."""
        if not (isinstance(self._source, PcmSource) and self.can_seek):
            return 0
        return self._source.seek(min(frame, self.info.frames - 1))

    def blocks(self, frames: int = BLOCK_FRAMES) -> Iterator[Samples]:
        """Blocks of exactly `frames` frames, but for the last."""
        pieces = self._checked(_regrouped(self._source.pieces(), BLOCK_FRAMES))
        if self.rate != self.info.rate:
            pieces = self._resampled(pieces)
        return _regrouped(pieces, frames)

    def _checked(self, pieces: Iterable[Samples]) -> Iterator[Samples]:
        decoded = 0
        for piece in pieces:
            valid = np.abs(piece) <= limits.MAX_AMPLITUDE
            if not valid.all():
                at = (decoded + valid.all(axis=1).argmin()) / self.info.rate
                cause = f"it has NaN, infinite or impossibly loud samples from {at:.3f} s"
                raise UnreadableAudio.damaged(self._path, cause)
            decoded += len(piece)
            limits.check_length(quoted(self._path.name), decoded / self.info.rate)
            yield piece
        if not decoded:
            raise UnreadableAudio.empty(self._path)

    def _resampled(self, pieces: Iterable[Samples]) -> Iterator[Samples]:
        resampler = soxr.ResampleStream(self.info.rate, self.rate, self.channels)
        for piece in pieces:
            yield resampler.resample_chunk(piece)
        yield resampler.resample_chunk(np.zeros((0, self.channels), np.float32), last=True)


def probe(path: Path) -> AudioInfo:
    """The header's facts. Only decoding proves that the whole file is sound."""
    with AudioReader(path) as reader:
        return reader.info


def read_audio(
    path: Path, *, rate: int | None = None, max_samples: int = limits.MAX_SAMPLES_IN_MEMORY
) -> Audio:
    """The whole file in memory, resampled if `rate` is given."""
    with AudioReader(path, rate=rate) as reader:
        max_seconds = max_samples / reader.channels / reader.rate
        too_long = LimitExceeded(
            f"{quoted(path.name)} is too long to load whole: at its rate and channels the limit "
            f"is {max_seconds / 60:.1f} minutes. Split it."
        )
        if reader.info.seconds > max_seconds:
            raise too_long
        blocks, held = [np.zeros((0, reader.channels), np.float32)], 0
        for block in reader.blocks():
            held += block.size
            if held > max_samples:
                raise too_long
            blocks.append(block)
        return Audio(np.concatenate(blocks), reader.rate)


def _open_source(path: Path, resources: ExitStack) -> Source:
    if not path.is_file():
        raise NotFound(f"There is no file {quoted(path.name)}.")
    try:
        # Opened by descriptor, the file has no name for a decoder to guess its format from.
        file = resources.enter_context(os.fdopen(os.open(path, os.O_RDONLY), "rb"))
        signature = file.read(4)
    except OSError as error:
        raise UnreadableAudio(f"{quoted(path.name)} cannot be read: {error.strerror}.") from error
    if not signature:
        raise UnreadableAudio.empty(path)
    if signature in SIGNATURES:
        return PcmSource(path, file, resources)
    # PyAV is slow to import, and most files are WAV.
    from backline_audio.files.compressed import CompressedSource

    file.seek(0)
    return CompressedSource(path, file, resources)


def _regrouped(pieces: Iterable[Samples], frames: int) -> Iterator[Samples]:
    waiting: list[Samples] = []
    held = 0
    for piece in pieces:
        waiting.append(piece)
        held += len(piece)
        if held >= frames:
            joined = np.concatenate(waiting) if len(waiting) > 1 else piece
            whole = held - held % frames
            yield from np.split(joined[:whole], whole // frames)
            held -= whole
            waiting = [joined[whole:]] if held else []
    if held:
        yield np.concatenate(waiting)
