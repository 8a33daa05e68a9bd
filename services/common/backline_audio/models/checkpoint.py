"""Reads the arrays of a PyTorch checkpoint without PyTorch."""

import io
import pickle
import zipfile
from collections import OrderedDict
from typing import Any

import numpy as np

DTYPES = {"FloatStorage": np.float32, "LongStorage": np.int64}
# The magic number, the format's version and the writer's byte order.
HEADERS = 3


def read_checkpoint(content: bytes) -> Any:
    file = io.BytesIO(content)
    return _from_archive(file) if content.startswith(b"PK") else _from_stream(file)


def _from_archive(file: io.BytesIO) -> Any:
    """Since PyTorch 1.6: a pickle, and a file for each storage."""
    with zipfile.ZipFile(file) as archive:
        members = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
    reader = _Reader(io.BytesIO(members["data.pkl"]))
    saved = reader.load()
    for key, storage in reader.storages.items():
        storage[:] = np.frombuffer(members[f"data/{key}"], storage.dtype)
    return saved


def _from_stream(file: io.BytesIO) -> Any:
    """Before that: the pickle, the storages' keys, and then each one's length and bytes."""
    for _ in range(HEADERS):
        _Reader(file).load()
    reader = _Reader(file)
    saved = reader.load()
    for key in _Reader(file).load():
        file.seek(8, io.SEEK_CUR)
        file.readinto(reader.storages[key].data)
    return saved


def _tensor(storage: Any, offset: int, shape: Any, strides: Any, *_: object) -> Any:
    """A view, since the storage is filled later."""
    steps = [stride * storage.itemsize for stride in strides]
    return np.ndarray(shape, storage.dtype, storage, offset * storage.itemsize, steps)


class _Reader(pickle.Unpickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.storages: dict[str, Any] = {}

    def find_class(self, module: str, name: str) -> Any:
        """Nothing else can be named, so the file runs no code."""
        return {"OrderedDict": OrderedDict, "_rebuild_tensor_v2": _tensor, **DTYPES}[name]

    def persistent_load(self, pid: Any) -> Any:
        _, dtype, key, _, length, *_ = pid
        return self.storages.setdefault(key, np.zeros(length, dtype))
