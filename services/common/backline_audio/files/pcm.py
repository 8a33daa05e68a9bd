"""Decodes WAV and AIFF through libsndfile, which takes any number of channels."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import soundfile

from backline_audio.files.chunks import Chunks
from backline_audio.files.source import BLOCK_FRAMES, AudioInfo, Samples, UnreadableAudio
from backline_service.errors import quoted

SIGNATURES = (b"RIFF", b"RIFX", b"RF64", b"BW64", b"FORM")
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
        chunks = Chunks(file)
        if missing := chunks.missing_bytes:
            raise UnreadableAudio.damaged(path, f"it is cut short by {missing:,} bytes")
        overrun_start, speakers = chunks.overrun_start, chunks.speakers
        file.seek(0)
        # BW64 is RF64 under a name that libsndfile does not know.
        is_bw64 = file.read(4) == b"BW64"
        file.seek(0)
        try:
            stated = resources.enter_context(
                soundfile.SoundFile(_Spliced(b"RF64", file, 4) if is_bw64 else file)
            )
            self._sound = stated
            if overrun_start is not None and stated.subtype in (*BITS, "ULAW", "ALAW"):
                big = chunks.order == "big" and stated.endian != "LITTLE"
                layout = stated.samplerate, stated.channels, stated.subtype
                samples, endian = _Spliced(b"", file, overrun_start), "BIG" if big else "LITTLE"
                self._sound = resources.enter_context(
                    soundfile.SoundFile(samples, "r", *layout, endian, "RAW")
                )
        except soundfile.SoundFileError as error:
            raise UnreadableAudio.not_audio(path) from error
        if not self._sound.frames:
            raise UnreadableAudio.empty(path)
        resume_at = file.tell()
        names = chunks.channel_names(stated.channels)
        file.seek(resume_at)
        wrong_header = (
            f"The header of {quoted(path.name)} gives no length, or too short a one, as when a "
            "recorder is cut off or writes to a pipe. All that is in the file was read: "
            f"{self._sound.frames / stated.samplerate:.2f} s."
        )
        self.info = AudioInfo(
            format="aiff" if stated.format == "AIFF" else "wav",
            rate=stated.samplerate,
            channels=stated.channels,
            frames=self._sound.frames,
            bits=BITS.get(stated.subtype),
            speakers=speakers,
            channel_names=names if any(names) else (),
            warnings=() if self._sound is stated else (wrong_header,),
        )

    def seek(self, frame: int) -> int:
        return int(self._sound.seek(frame))

    def pieces(self) -> Iterator[Samples]:
        try:
            while len(piece := self._sound.read(BLOCK_FRAMES, "float32", always_2d=True)):
                yield piece
        except soundfile.SoundFileError as error:
            raise UnreadableAudio.damaged(self._path, "part of it cannot be decoded") from error


class _Spliced(io.RawIOBase):
    """Reads as `head`, and then the file from `start` on."""

    def __init__(self, head: bytes, file: BinaryIO, start: int) -> None:
        self._head = head
        self._file = file
        self._shift = start - len(head)
        self._size = file.seek(0, os.SEEK_END) - self._shift
        self._position = 0

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        head = self._head[self._position :][: len(buffer)]
        self._file.seek(min(self._position + len(head), self._size) + self._shift)
        data = head + self._file.read(len(buffer) - len(head))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
