"""Decodes WAV and AIFF through libsndfile, which takes any number of channels."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import soundfile

from backline_audio.files.source import BLOCK_FRAMES, AudioInfo, Samples, UnreadableAudio
from backline_audio.files.truncation import missing_chunk_bytes

SIGNATURES = (b"RIFF", b"RIFX", b"RF64", b"FORM")
BITS = {
    "PCM_S8": 8,
    "PCM_U8": 8,
    "PCM_16": 16,
    "PCM_24": 24,
    "PCM_32": 32,
    "FLOAT": 32,
    "DOUBLE": 64,
}


class PcmSource:
    def __init__(self, path: Path, file: BinaryIO, resources: ExitStack) -> None:
        self._path = path
        if missing := missing_chunk_bytes(file):
            raise UnreadableAudio.damaged(path, f"it is cut short by {missing:,} bytes")
        file.seek(0)
        try:
            self._sound = resources.enter_context(soundfile.SoundFile(file))
        except soundfile.SoundFileError as error:
            raise UnreadableAudio.not_audio(path) from error
        if not self._sound.frames:
            raise UnreadableAudio.empty(path)
        self.info = AudioInfo(
            format="aiff" if self._sound.format == "AIFF" else "wav",
            rate=self._sound.samplerate,
            channels=self._sound.channels,
            frames=self._sound.frames,
            bits=BITS.get(self._sound.subtype),
        )

    def pieces(self) -> Iterator[Samples]:
        try:
            while len(piece := self._sound.read(BLOCK_FRAMES, "float32", always_2d=True)):
                yield piece
        except soundfile.SoundFileError as error:
            raise UnreadableAudio.damaged(self._path, "part of it cannot be decoded") from error
