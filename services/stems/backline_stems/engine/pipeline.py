"""One pass from a file to its stems. Every stage is a stream, so memory does not grow.

Decoding and each file have a thread. The networks stay on the caller's, one at a time.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import chain, repeat
from pathlib import Path

import numpy as np
import soxr

from backline_audio.files import AudioInfo, AudioReader, Samples
from backline_stems.engine.chunks import BlockReader, fan_out, overlap_add, read_ahead
from backline_stems.engine.memory import MAIN_MEMORY, Array, Memory
from backline_stems.engine.stem_file import StemFile, subtract
from backline_stems.engine.workers import Workers
from backline_stems.modes import RESIDUAL
from backline_stems.orders import BadWeights, Order, OrderPart, Separation

# Silence after the input, which makes up for the frames that two resamplings can round away.
RESAMPLING_TAIL_S = 0.01
BLOCKS_DECODED_AHEAD = 16


def separate(order: Order, workers: Workers, progress: Callable[[float, str], None]) -> Separation:
    with ExitStack() as stack:
        reader = stack.enter_context(AudioReader(order.source))
        info = reader.info
        decoded = stack.enter_context(
            read_ahead((block.T.copy() for block in reader.blocks()), BLOCKS_DECODED_AHEAD)
        )
        workers.begin([part.checkpoint for part in order.parts], order.precision)
        if not order.more_follow:
            stack.callback(workers.rest)
        # soxr works in main memory only.
        resamples = any(workers.layout(part.checkpoint).rate != info.rate for part in order.parts)
        memory = MAIN_MEMORY if resamples else workers.memory
        mix_blocks, *feeds = fan_out(decoded, 1 + len(order.parts))
        first, *others = (
            _stems_of(order, part, feed, info, workers, memory)
            for part, feed in zip(order.parts, feeds, strict=True)
        )
        mix, readers = BlockReader(mix_blocks), [BlockReader(each, memory) for each in others]
        names = [name for part in order.parts for name in part.stems]
        files = {
            name: StemFile(order.folder / f"{name}.wav", info, memory, stack)
            for name in (*order.stems, RESIDUAL)
        }

        frames, announced = 0, 0
        progress(0, f"Separating: 0 of {info.seconds:.0f} s")
        # The first network sets the size of the blocks, so that its stems are never copied.
        while mix.has_more():
            leading = next(each for each in first if each.shape[-1])
            block = memory.upload(mix.read(leading.shape[-1]))
            length = block.shape[-1]
            separated = chain(leading[..., :length], *(each.read(length) for each in readers))
            stems = dict(zip(names, separated, strict=True))
            if order.remainder:
                stems[order.remainder] = subtract(block, stems.values())
            for name in order.stems:
                files[name].write(stems[name])
            files[RESIDUAL].write(block, less=[stems[name] for name in order.stems])
            frames += length
            if (done := min(99, 100 * frames // max(info.frames, frames))) > announced:
                announced = done
                seconds = frames / info.rate
                progress(done / 100, f"Separating: {seconds:.0f} of {info.seconds:.0f} s")
        levels = {name: file.level() for name, file in files.items()}
        summary = workers.account()
    return Separation(
        rate=info.rate,
        channels=info.channels,
        frames=frames,
        device=summary.device,
        precision=summary.precision,
        levels=levels,
        warnings=summary.warnings,
    )


def _stems_of(
    order: Order,
    part: OrderPart,
    blocks: Iterator[Samples],
    info: AudioInfo,
    workers: Workers,
    memory: Memory,
) -> Iterator[Array]:
    """(stems, channels, frames) at the input's rate, and at least as long as the input."""
    layout = workers.layout(part.checkpoint)
    if missing := set(chain(*part.stems.values())) - set(layout.outputs):
        raise BadWeights(
            f"The {part.checkpoint.name} weights give {', '.join(layout.outputs)}, but not "
            f"{', '.join(sorted(missing))}. Check {part.checkpoint.paths[0]}."
        )
    picks = [[layout.outputs.index(name) for name in names] for names in part.stems.values()]
    if layout.normalized:
        mean, spread = _mean_and_spread(order.source)
        blocks = ((block - mean) / (spread or 1) for block in blocks)
    if layout.rate != info.rate:
        tail = np.zeros((info.channels, round(RESAMPLING_TAIL_S * info.rate)), np.float32)
        alone = (block[None] for block in chain(blocks, [tail]))
        blocks = (block[0] for block in _resampled(alone, info.rate, layout.rate))
    stems = overlap_add(
        (np.broadcast_to(block, (2, block.shape[1])) for block in blocks),
        partial(workers.run, part.checkpoint, picks, memory=memory),
        layout.chunk,
        max(order.overlap, layout.overlap if order.published_overlap else 0),
        centred=layout.centred,
        mirrored=layout.mirrored,
        memory=memory,
    )
    if info.channels == 1:
        stems = (block.mean(axis=1, keepdims=True) for block in stems)
    if layout.normalized:
        stems = (block * spread + mean for block in stems)
    return stems if layout.rate == info.rate else _resampled(stems, layout.rate, info.rate)


def _mean_and_spread(path: Path) -> tuple[float, float]:
    """Of the whole file's channels mixed to mono."""
    sums = np.zeros(3)
    with AudioReader(path) as reader:
        for block in reader.blocks():
            mono = block.mean(axis=1, dtype=np.float64)
            sums += len(mono), mono.sum(), np.square(mono).sum()
    mean, power = (sums[1:] / sums[0]).tolist()
    return mean, max(power - mean**2, 0) ** 0.5


def _resampled(blocks: Iterator[Samples], rate: int, new_rate: int) -> Iterator[Samples]:
    """Blocks of (stems, channels, frames), with the stems done side by side."""
    first = next(blocks)
    resamplers = [soxr.ResampleStream(rate, new_rate, len(stem)) for stem in first]

    def resample(resampler: soxr.ResampleStream, stem: Samples, last: bool) -> Samples:
        return np.asarray(resampler.resample_chunk(np.stack(list(stem), axis=1), last=last).T)

    ending = (first[..., :0], True)
    with ThreadPoolExecutor(len(first)) as threads:
        for block, last in chain(zip(chain([first], blocks), repeat(False)), [ending]):
            yield np.stack(list(threads.map(resample, resamplers, block, repeat(last))))
