"""Finds files that were cut short where the decoders would play what is left without a word."""

import os
from typing import BinaryIO, Literal

MAX_CHUNKS = 1000
# A program that writes to a pipe cannot know the size, and puts one of these in its place.
UNKNOWN_SIZES = {0x7F000008, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF}
OGG_HEADER_BYTES = 27
MAX_OGG_PAGE_BYTES = 65_307


def missing_chunk_bytes(file: BinaryIO) -> int:
    """How much of the audio that a WAV, RF64 or AIFF header promises is not in the file."""
    end = file.seek(0, os.SEEK_END)
    file.seek(0)
    order: Literal["big", "little"] = "big" if file.read(4) in (b"FORM", b"RIFX") else "little"
    position, long_size = 12, 0
    for _ in range(MAX_CHUNKS):
        file.seek(position)
        header = file.read(24)
        if len(header) < 8:
            break
        name, size = header[:4], int.from_bytes(header[4:8], order)
        if name == b"ds64":
            long_size = int.from_bytes(header[16:24], order)
        if name in (b"data", b"SSND"):
            promised = long_size if size in UNKNOWN_SIZES else size
            return max(0, position + 8 + promised - end)
        position += 8 + size + size % 2
    return 0


def ends_inside_ogg_page(file: BinaryIO) -> bool:
    """The end-of-stream flag is no guide: many recorders never set it."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_OGG_PAGE_BYTES))
    tail = file.read()
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < OGG_HEADER_BYTES:
        return True
    body = OGG_HEADER_BYTES + page[OGG_HEADER_BYTES - 1]
    return len(page) < body + sum(page[OGG_HEADER_BYTES:body])
