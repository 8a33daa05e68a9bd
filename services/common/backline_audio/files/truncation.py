"""Finds files that were cut short where the decoders would play what is left without a word."""

import os
from typing import BinaryIO

from backline_audio.files.chunks import MAX_CHUNKS as MAX_CHUNKS
from backline_audio.files.chunks import UNKNOWN_SIZES as UNKNOWN_SIZES
from backline_audio.files.chunks import Chunks

OGG_HEADER_BYTES = 27
MAX_OGG_PAGE_BYTES = 65_307


def missing_chunk_bytes(file: BinaryIO) -> int:
    """How much of the audio that a WAV, RF64 or AIFF header promises is not in the file."""
    return Chunks(file).missing_bytes


def ends_inside_ogg_page(file: BinaryIO) -> bool:
    """The end-of-stream flag is no guide: many recorders never set it."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_OGG_PAGE_BYTES))
    tail = file.read()
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < OGG_HEADER_BYTES:
        return True
    body = OGG_HEADER_BYTES + page[OGG_HEADER_BYTES - 1]
    return len(page) < body + sum(page[OGG_HEADER_BYTES:body])
