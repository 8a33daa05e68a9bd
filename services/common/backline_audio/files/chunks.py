"""The chunks of a WAV or AIFF file: where its audio really is, and what its channels are."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO, Literal
from xml.etree import ElementTree

MAX_CHUNKS = 1000
# A program that writes to a pipe cannot know the size, and puts one of these in its place.
UNKNOWN_SIZES = {0x7F000008, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF}
MAX_IXML_BYTES = 2**20
# Recorders pad a file to whole sectors.
MAX_PADDING_BYTES = 4096
EXTENSIBLE = b"\xfe\xff"
MASK_OFFSET = 20
_CHUNK_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")
_TRAILING_TAGS = (b"ID3", b"TAG", b"APETAGEX")


@dataclass(frozen=True)
class Chunk:
    name: bytes
    start: int  # of its body
    size: int | None  # as the header states it, or None if it does not

    @property
    def is_audio(self) -> bool:
        return self.name in (b"data", b"SSND")


class Chunks:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.file_size = file.seek(0, os.SEEK_END)
        self.order: Literal["big", "little"] = (
            "big" if self._read(0, 4) in (b"FORM", b"RIFX") else "little"
        )
        self._chunks = list(self._walk())
        self.audio = next((chunk for chunk in self._chunks if chunk.is_audio), None)

    def find(self, name: bytes) -> Chunk | None:
        return next((chunk for chunk in self._chunks if chunk.name == name), None)

    @property
    def missing_bytes(self) -> int:
        """How much of the audio that the header promises is not in the file."""
        audio = self.audio
        return max(0, audio.start + (audio.size or 0) - self.file_size) if audio else 0

    @property
    def overrun_start(self) -> int | None:
        """Where the samples begin, if they run on to the end of the file and the header does not
        say so. A recorder that dies leaves its header as it last wrote it."""
        audio = self.audio
        if audio is None or self._ends_as_stated(audio):
            return None
        if audio.name == b"SSND":
            return audio.start + 8 + self._number(audio.start, 4)
        return audio.start

    @property
    def speakers(self) -> int:
        """The channel mask, or 0."""
        format = self.find(b"fmt ")
        if format is None or self._read(format.start, 2) != EXTENSIBLE:
            return 0
        return self._number(format.start + MASK_OFFSET, 4)

    def channel_names(self, channels: int) -> tuple[str, ...]:
        """From the iXML track list. A channel that it does not name has an empty name."""
        names: dict[str, str] = {}
        if chunk := self.find(b"iXML"):
            body = self._read(chunk.start, min(chunk.size or 0, MAX_IXML_BYTES))
            text = body.decode("utf-8-sig", "replace").strip("\0 \t\r\n")
            # An entity could expand without bound.
            with suppress(ElementTree.ParseError):
                root = ElementTree.fromstring("" if "<!DOCTYPE" in text else text)
                for place, track in enumerate(root.iterfind("TRACK_LIST/TRACK"), 1):
                    number = track.findtext("INTERLEAVE_INDEX", "").strip().lstrip("0")
                    names[number or str(place)] = " ".join(track.findtext("NAME", "").split())
        return tuple(names.get(str(number), "") for number in range(1, channels + 1))

    def _ends_as_stated(self, audio: Chunk) -> bool:
        if audio.size is None:
            return False
        end = audio.start + audio.size
        if self.file_size - end <= (MAX_PADDING_BYTES if audio.size else 0):
            return True
        # Some programs leave out the byte that should pad a chunk of odd size.
        return any(map(self._holds_metadata, {end, end + audio.size % 2}))

    def _holds_metadata(self, position: int) -> bool:
        head = self._read(position, 8)
        fits = position + 8 + self._number(position + 4, 4) <= self.file_size + 1
        return head.startswith(_TRAILING_TAGS) or (fits and bool(_CHUNK_NAME.match(head)))

    def _walk(self) -> Iterator[Chunk]:
        position, long_size = 12, None
        for _ in range(MAX_CHUNKS):
            if position + 8 > self.file_size:
                return
            chunk = Chunk(self._read(position, 4), position + 8, self._number(position + 4, 4))
            if chunk.name == b"ds64":
                long_size = self._number(chunk.start + 8, 8)
            if chunk.is_audio and chunk.size in UNKNOWN_SIZES:
                chunk = Chunk(chunk.name, chunk.start, long_size)
            yield chunk
            if chunk.size is None:
                return
            position = chunk.start + chunk.size + chunk.size % 2

    def _number(self, position: int, size: int) -> int:
        return int.from_bytes(self._read(position, size), self.order)

    def _read(self, position: int, size: int) -> bytes:
        self._file.seek(min(position, self.file_size))
        return self._file.read(size)
