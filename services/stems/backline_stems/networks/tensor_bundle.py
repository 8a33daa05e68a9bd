"""Reads the float tensors of a TensorFlow checkpoint, without TensorFlow.

The index is an uncompressed LevelDB table. Its values are protobuf messages that give each
tensor's shape and its place in the data file.
"""

import math
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet
from numpy.typing import NDArray

FOOTER_BYTES = 48
# Field numbers of BundleEntryProto, and of the shape inside it.
TYPE, SHAPE, OFFSET, SIZE = 1, 2, 4, 1
FLOAT = 1


def read_bundle(index: Path, data: Path) -> dict[str, NDArray[np.float32]]:
    table, values = index.read_bytes(), np.fromfile(data, np.uint8)
    footer = BytesIO(table[-FOOTER_BYTES:])
    _block_at(table, footer)  # The first block holds only the table's own metadata.
    tensors = {}
    for _, handle in _entries(_block_at(table, footer)):
        for name, message in _entries(_block_at(table, BytesIO(handle))):
            entry = dict(_fields(message))
            # The entry without a name is the header.
            if name and entry[TYPE] == FLOAT:
                shape = [dict(_fields(dimension))[SIZE] for _, dimension in _fields(entry[SHAPE])]
                floats = np.frombuffer(values, "<f4", math.prod(shape), entry.get(OFFSET, 0))
                tensors[name.decode()] = floats.reshape(shape)
    return tensors


def _block_at(table: bytes, handle: BytesIO) -> bytes:
    offset = _varint(handle)
    return table[offset : offset + _varint(handle)]


def _entries(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each key shares a prefix with the one before. A list of restart points ends the block."""
    end = len(block) - 4 * (1 + int.from_bytes(block[-4:], "little"))
    stream, key = BytesIO(block), b""
    while stream.tell() < end:
        shared, fresh, size = _varint(stream), _varint(stream), _varint(stream)
        key = key[:shared] + stream.read(fresh)
        yield key, stream.read(size)


def _varint(stream: BytesIO) -> int:
    value = shift = 0
    while True:
        (byte,) = stream.read(1)
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return value


def _fields(message: bytes) -> list[tuple[int, Any]]:
    fields: Any = UnknownFieldSet(Empty.FromString(message))
    return [(field.field_number, field.data) for field in fields]
