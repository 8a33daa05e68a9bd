"""Cuts a stream into overlapping chunks and joins the answers, holding only a few at a time.

Each network gets the offsets, padding and weights of its authors' code, so the results are theirs:
demucs's `apply_model`, or with `mirrored` the `demix` of Music-Source-Separation-Training. Arrays
have time as their last axis.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain

import numpy as np

from backline_audio.files import Samples
from backline_stems.engine.memory import MAIN_MEMORY, Array, Memory

Transform = Callable[[Iterator[Samples]], Iterator[Array]]


def overlap_add(
    blocks: Iterable[Samples],
    transform: Transform,
    size: int,
    overlap: float,
    *,
    centred: bool,
    mirrored: bool = False,
    memory: Memory = MAIN_MEMORY,
) -> Iterator[Array]:
    """`transform` answers each chunk in order, in `memory`, and may read ahead. The length is kept,
    except that a mirrored end may be left on."""
    stride = max(1, int((1 - overlap) * size))
    unwanted, blocks = _with_mirrored_ends(iter(blocks), size - stride) if mirrored else (0, blocks)
    spans: deque[slice] = deque()

    def chunks() -> Iterator[Samples]:
        for chunk, span in _cut(blocks, size, stride, centred):
            spans.append(span)
            if mirrored and size // 2 < span.stop < size:
                chunk = np.pad(chunk[:, span], ((0, 0), (0, size - span.stop)), "reflect")
            yield chunk

    answers = (answer[..., spans.popleft()] for answer in transform(chunks()))
    for block in _joined(answers, memory.upload(_weights(size, mirrored)), stride, memory):
        if block.shape[-1] > unwanted:
            yield block[..., unwanted:]
        unwanted = max(0, unwanted - block.shape[-1])


def _weights(size: int, mirrored: bool) -> Samples:
    """A triangle, or a fade over a tenth of the chunk at each end."""
    inward = np.minimum(np.arange(size), np.arange(size)[::-1])
    if mirrored:
        return np.clip(inward / max(1, size // 10 - 1), 1e-8, 1).astype(np.float32)
    return np.asarray((inward + 1) / (inward.max() + 1), np.float32)


def _joined(
    answers: Iterator[Array], weights: Array, stride: int, memory: Memory
) -> Iterator[Array]:
    """The weighted mean where answers overlap. What one covers alone passes untouched."""
    join = memory.library.concatenate
    carried, carried_weight = weights[:0], weights[:0]
    for answer in answers:
        shared, length = len(carried_weight), answer.shape[-1]
        summed = answer[..., :shared] * weights[:shared]
        summed += carried
        weight = weights[:shared] + carried_weight
        yield summed[..., :stride] / weight[:stride]
        yield answer[..., shared:stride]
        rest = slice(max(shared, stride), length)
        carried, carried_weight = answer[..., rest] * weights[rest], weights[rest]
        if shared > stride:
            carried = join([summed[..., stride:], carried], axis=-1)
            carried_weight = join([weight[stride:], carried_weight])


def _with_mirrored_ends(blocks: Iterator[Samples], border: int) -> tuple[int, Iterator[Samples]]:
    """How many frames were put at each end, and the stream. A short one gets none."""
    held: deque[Samples] = deque()

    def frames() -> int:
        return sum(block.shape[1] for block in held)

    while frames() <= 2 * border and (block := next(blocks, None)) is not None:
        held.append(block)
    if frames() <= 2 * border:
        return 0, iter(held)
    opening = [np.concatenate(held, axis=1)[:, border:0:-1], *held]

    def rest() -> Iterator[Samples]:
        for block in blocks:
            yield block
            held.append(block)
            while frames() - held[0].shape[1] > border:
                held.popleft()
        yield np.concatenate(held, axis=1)[:, -2 : -2 - border : -1]

    return border, chain(opening, rest())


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

    def __init__(self, blocks: Iterator[Array], memory: Memory = MAIN_MEMORY) -> None:
        self._blocks = (block for block in blocks if block.shape[-1])
        self._join = memory.library.concatenate
        self._rest: Array | None = None

    def has_more(self) -> bool:
        if self._rest is None:
            self._rest = next(self._blocks, None)
        return self._rest is not None

    def read(self, frames: int) -> Array:
        """Fewer only where the stream ends."""
        pieces = []
        while frames and self.has_more():
            block: Array = self._rest
            pieces.append(block[..., :frames])
            self._rest = block[..., frames:] if block.shape[-1] > frames else None
            frames -= pieces[-1].shape[-1]
        return pieces[0] if len(pieces) == 1 else self._join(pieces, axis=-1)


@contextmanager
def read_ahead(blocks: Iterator[Samples], count: int) -> Iterator[Iterator[Samples]]:
    """The same stream, kept `count` blocks ahead by a thread that ends with the context."""
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, blocks, None) for _ in range(count))

        def stream() -> Iterator[Samples]:
            while (block := coming.popleft().result()) is not None:
                coming.append(thread.submit(next, blocks, None))
                yield block

        yield stream()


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
