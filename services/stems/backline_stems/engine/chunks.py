"""Cuts a stream into overlapping chunks and joins the answers, holding only a few at a time.

Offsets, padding and weights are those of demucs's `apply_model`, so the results are the same.
Arrays have time as their last axis.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from backline_audio.files import Samples

Transform = Callable[[Iterator[Samples]], Iterator[Samples]]


def overlap_add(
    blocks: Iterable[Samples], transform: Transform, size: int, overlap: float, *, centred: bool
) -> Iterator[Samples]:
    """`transform` answers each chunk in order, and may read ahead. The length is kept."""
    stride = max(1, int((1 - overlap) * size))
    spans: deque[slice] = deque()

    def chunks() -> Iterator[Samples]:
        for chunk, span in _cut(blocks, size, stride, centred):
            spans.append(span)
            yield chunk

    triangle = np.minimum(np.arange(1, size + 1), np.arange(size, 0, -1)).astype(np.float32)
    triangle /= triangle.max()
    carried, carried_weight = np.zeros(0, np.float32), np.zeros(0, np.float32)
    for answer in transform(chunks()):
        own = answer[..., spans.popleft()]
        weight = triangle[: own.shape[-1]].copy()
        summed = own * weight
        summed[..., : len(carried_weight)] += carried
        weight[: len(carried_weight)] += carried_weight
        carried, carried_weight = summed[..., stride:], weight[stride:]
        yield summed[..., :stride] / weight[:stride]


def _cut(
    blocks: Iterable[Samples], size: int, stride: int, centred: bool
) -> Iterator[tuple[Samples, slice]]:
    """Each chunk, and the part of it that is not padding."""
    history = size // 2
    # `held` starts `history` frames before the next chunk.
    held: list[Samples] = []
    ahead = 0
    for block in blocks:
        held = held or [np.zeros((len(block), history), np.float32)]
        held.append(block)
        ahead += block.shape[1]
        while ahead >= size:
            joined = np.concatenate(held, axis=1)
            yield joined[:, history : history + size], slice(size)
            held, ahead = [joined[:, stride:]], ahead - stride
    if held:
        joined = np.pad(np.concatenate(held, axis=1), ((0, 0), (0, size)))
        for offset in range(0, ahead, stride):
            length = ahead - offset
            margin = (size - length) // 2 if centred else 0
            start = history + offset - margin
            yield joined[:, start : start + size], slice(margin, margin + length)


class BlockReader:
    """Reads a stream in whatever amounts are asked for."""

    def __init__(self, blocks: Iterator[Samples]) -> None:
        self._blocks = blocks
        self._rest: Samples | None = None

    def read(self, frames: int) -> Samples:
        pieces = []
        while frames:
            block = next(self._blocks) if self._rest is None else self._rest
            pieces.append(block[..., :frames])
            self._rest = block[..., frames:] if block.shape[-1] > frames else None
            frames -= pieces[-1].shape[-1]
        return np.concatenate(pieces, axis=-1)


def fan_out(blocks: Iterator[Samples], copies: int) -> list[Iterator[Samples]]:
    """Like `itertools.tee`, which frees its items only by the dozen."""
    queues: list[deque[Samples]] = [deque() for _ in range(copies)]

    def copy(own: deque[Samples]) -> Iterator[Samples]:
        while True:
            if not own:
                if (block := next(blocks, None)) is None:
                    return
                for queue in queues:
                    queue.append(block)
            yield own.popleft()

    return [copy(queue) for queue in queues]
