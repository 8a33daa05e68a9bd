"""Audio as it travels to and from the page, where each byte costs more than mixing it does.

A chunk is planar stereo float32. Narrowed, it keeps one channel if both are the same, and none if
it is silent. A parcel holds narrowed chunks, each after a float32 that counts its channels.
"""

import struct
from collections.abc import Iterable, Iterator

CHUNK_FRAMES = 16_384
CHANNEL_BYTES = 4 * CHUNK_FRAMES
CHUNK_BYTES = 2 * CHANNEL_BYTES
SILENCE = bytes(CHUNK_BYTES)
COUNT = struct.Struct("<f")


def narrowed(chunk: memoryview) -> memoryview:
    # These compare at the speed of memory, which a memoryview does not.
    if SILENCE.startswith(chunk):
        return chunk[:0]
    left = chunk[:CHANNEL_BYTES]
    return left if bytes(left).startswith(chunk[CHANNEL_BYTES:]) else chunk


def widened(chunk: memoryview) -> memoryview:
    return chunk if len(chunk) == CHUNK_BYTES else memoryview(bytes(chunk) * 2 or SILENCE)


def packed(chunks: Iterable[memoryview]) -> memoryview:
    """Each chunk is copied before the next is asked for."""
    parcel = bytearray()
    for chunk in map(narrowed, chunks):
        parcel += COUNT.pack(len(chunk) // CHANNEL_BYTES)
        parcel += chunk
    return memoryview(parcel)


def unpacked(parcel: bytes) -> Iterator[memoryview]:
    rest = memoryview(parcel)
    while rest:
        end = COUNT.size + int(COUNT.unpack_from(rest)[0]) * CHANNEL_BYTES
        yield widened(rest[COUNT.size : end])
        rest = rest[end:]
