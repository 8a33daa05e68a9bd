"""What the decoders have in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from backline_service.errors import InvalidArgument, quoted

Samples = NDArray[np.float32]

BLOCK_FRAMES = 65_536


@dataclass(frozen=True)
class AudioInfo:
    """What a file's header says. A lossy file's length is exact only once it is decoded."""

    format: str
    rate: int
    channels: int
    frames: int
    bits: int | None  # None for a lossy codec
    speakers: int = 0  # a WAV channel mask; 0 if the channels are not assigned to speakers
    channel_names: tuple[str, ...] = ()  # as a recorder gave them; any may be empty
    warnings: tuple[str, ...] = ()  # sentences for the user

    @property
    def seconds(self) -> float:
        return self.frames / self.rate


class Source(Protocol):
    info: AudioInfo

    def pieces(self) -> Iterator[Samples]:
        """All the audio in order, in pieces of any size."""


class UnreadableAudio(InvalidArgument):
    code = "unreadable_audio"

    @classmethod
    def not_audio(cls, path: Path) -> "UnreadableAudio":
        return cls(
            f"{quoted(path.name)} is not an audio file, or its header is damaged. "
            "Give a WAV, AIFF, FLAC, MP3, M4A, Ogg or WebM file."
        )

    @classmethod
    def empty(cls, path: Path) -> "UnreadableAudio":
        return cls(f"{quoted(path.name)} is empty: it holds no audio. Export or copy it again.")

    @classmethod
    def damaged(cls, path: Path, cause: str) -> "UnreadableAudio":
        return cls(f"{quoted(path.name)} is damaged: {cause}. Export or copy it again.")
