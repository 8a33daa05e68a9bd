"""One pass from a file to its stems. Every stage is a stream, so memory does not grow."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, repeat

import numpy as np
import soxr

from backline_audio.files import AudioInfo, AudioReader, Encoding, Samples, open_writer
from backline_audio.files.encode import FLOAT_BITS, AudioWriter
from backline_stems.engine.chunks import BlockReader, fan_out, overlap_add
from backline_stems.engine.workers import Workers
from backline_stems.modes import RESIDUAL
from backline_stems.orders import BadWeights, Level, Order, OrderPart, Separation

# Floats need no rescaling to hold a stem that peaks above its mix.
ENCODING = Encoding("wav", FLOAT_BITS)
# Silence after the input, which makes up for the frames that two resamplings can round away.
RESAMPLING_TAIL_S = 0.01


class _StemFile:
    def __init__(self, writer: AudioWriter) -> None:
        self._writer = writer
        self._peak = self._energy = 0.0
        self._samples = 0

    def write(self, block: Samples) -> None:
        self._writer.write(np.stack(list(block), axis=1))
        self._peak = max(self._peak, float(np.abs(block).max()))
        self._energy += float(np.square(block).sum())
        self._samples += block.size

    @property
    def level(self) -> Level:
        return Level(peak=self._peak, rms=(self._energy / self._samples) ** 0.5)


def separate(order: Order, workers: Workers, progress: Callable[[float, str], None]) -> Separation:
    with ExitStack() as stack:
        reader = stack.enter_context(AudioReader(order.source))
        info = reader.info
        workers.begin([part.checkpoint for part in order.parts], order.precision)
        stack.callback(workers.rest)
        mix, *feeds = fan_out((block.T.copy() for block in reader.blocks()), 1 + len(order.parts))
        readers = [
            BlockReader(_stems_of(part, feed, info, workers, order.overlap))
            for part, feed in zip(order.parts, feeds, strict=True)
        ]
        files = {}
        for name in (*order.stems, RESIDUAL):
            path = order.folder / f"{name}.wav"
            writing = open_writer(path, rate=info.rate, channels=info.channels, encoding=ENCODING)
            files[name] = _StemFile(stack.enter_context(writing))

        frames, announced = 0, -1
        for block in mix:
            done = int(100 * frames / max(info.frames, frames + 1))
            if done > announced:
                announced = done
                progress(
                    done / 100, f"Separating: {frames / info.rate:.0f} of {info.seconds:.0f} s"
                )
            stems: dict[str, Samples] = {}
            for part, separated in zip(order.parts, readers, strict=True):
                stems.update(zip(part.stems, separated.read(block.shape[1]), strict=True))
            if order.remainder:
                stems[order.remainder] = _subtract(block, stems.values())
            stems[RESIDUAL] = _subtract(block, (stems[name] for name in order.stems))
            for name, file in files.items():
                file.write(stems[name])
            frames += block.shape[1]
        summary = workers.account()
    return Separation(
        rate=info.rate,
        channels=info.channels,
        frames=frames,
        device=summary.device,
        precision=summary.precision,
        levels={name: file.level for name, file in files.items()},
        warnings=summary.warnings,
    )


def _subtract(mix: Samples, stems: Iterable[Samples]) -> Samples:
    for stem in stems:
        mix = mix - stem
    return mix


def _stems_of(
    part: OrderPart, blocks: Iterator[Samples], info: AudioInfo, workers: Workers, overlap: float
) -> Iterator[Samples]:
    """(stems, channels, frames) at the input's rate, and at least as long as the input."""
    layout = workers.layout(part.checkpoint)
    if missing := set(chain(*part.stems.values())) - set(layout.outputs):
        raise BadWeights(
            f"The {part.checkpoint.name} weights give {', '.join(layout.outputs)}, but not "
            f"{', '.join(sorted(missing))}. Check {part.checkpoint.paths[0]}."
        )
    picks = [[layout.outputs.index(name) for name in names] for names in part.stems.values()]
    if layout.rate != info.rate:
        tail = np.zeros((info.channels, round(RESAMPLING_TAIL_S * info.rate)), np.float32)
        blocks = _resampled(chain(blocks, [tail]), info.rate, layout.rate)
    stereo = (np.broadcast_to(block, (2, block.shape[1])) for block in blocks)
    answer = partial(workers.run, part.checkpoint, picks)
    stems = overlap_add(stereo, answer, layout.chunk, overlap, centred=layout.centred)
    if info.channels == 1:
        stems = (block.mean(axis=1, keepdims=True) for block in stems)
    return stems if layout.rate == info.rate else _resampled(stems, layout.rate, info.rate)


def _resampled(blocks: Iterator[Samples], rate: int, new_rate: int) -> Iterator[Samples]:
    first = next(blocks)
    shape, lanes = first.shape[:-1], first[..., 0].size
    resampler = soxr.ResampleStream(rate, new_rate, lanes)
    ending = (first[..., :0], True)
    for block, last in chain(zip(chain([first], blocks), repeat(False)), [ending]):
        interleaved = np.ascontiguousarray(block.reshape(lanes, block.shape[-1]).T)
        resampled = resampler.resample_chunk(interleaved, last=last)
        yield resampled.T.reshape(*shape, len(resampled))
