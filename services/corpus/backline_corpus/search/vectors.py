"""The passages' vectors, in memory, each in the row of its passage's id."""

import numpy as np
from numpy.typing import NDArray

DIMENSIONS = 384
VECTOR_BYTES = DIMENSIONS * 4


class Vectors:
    """Ids are handed out here and used again, so that edits never make the arrays grow."""

    def __init__(self, size: int) -> None:
        # 0 marks a free row.
        self.document = np.zeros(size, np.int64)
        # How many passages of its document come before it.
        self.position = np.zeros(size, np.int64)
        self.embedded = np.zeros(size, np.bool_)
        self._matrix = np.zeros((size, DIMENSIONS), np.float32)
        self._free: list[int] = []

    def claim(self, document: int, position: int) -> int:
        if not self._free:
            if self.document.all():
                self._grow()
            self._free = np.flatnonzero(self.document == 0)[::-1].tolist()
        row = self._free.pop()
        self.document[row], self.position[row] = document, position
        return row

    def release(self, row: int) -> None:
        self.document[row], self.embedded[row] = 0, False
        self._free.append(row)

    def put(self, row: int, vector: bytes) -> None:
        self._matrix[row], self.embedded[row] = np.frombuffer(vector, np.float32), True

    def waiting(self) -> NDArray[np.intp]:
        return np.flatnonzero((self.document > 0) & ~self.embedded)

    def likeness(self, query: NDArray[np.float32]) -> NDArray[np.float32]:
        # Not `@`, which would wake a thread for every core.
        return np.where(self.embedded, np.einsum("ij,j->i", self._matrix, query), 0)

    def _grow(self) -> None:
        more = max(256, len(self.document) // 4)
        self.document = np.pad(self.document, (0, more))
        self.position = np.pad(self.position, (0, more))
        self.embedded = np.pad(self.embedded, (0, more))
        # Zeros take no memory until they are written.
        matrix = np.zeros((len(self.document), DIMENSIONS), np.float32)
        rows = np.flatnonzero(self.embedded)
        for part in np.array_split(rows, len(rows) // 4096 + 1):
            matrix[part] = self._matrix[part]
        self._matrix = matrix
