"""One stem's WAV, written by a thread of its own."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from backline_audio.files import AudioInfo, Encoding, Samples
from backline_audio.files.encode import FLOAT_BITS, AudioWriter, open_sound_file
from backline_stems.engine.memory import Array, Memory
from backline_stems.orders import Level

# Floats need no rescaling to hold a stem that peaks above its mix.
ENCODING = Encoding("wav", FLOAT_BITS)


class StemFile:
    """It is written in place and closed by `stack`. Whoever keeps it must sync it."""

    def __init__(self, path: Path, info: AudioInfo, memory: Memory, stack: ExitStack) -> None:
        file = stack.enter_context(open_sound_file(path, ENCODING, info.rate, info.channels))
        self._writer = AudioWriter(file.write, ENCODING, info.rate, info.channels)
        self._thread = stack.enter_context(ThreadPoolExecutor(1))
        self._memory = memory
        self._waiting: deque[Future[None]] = deque()
        self._peak = self._energy = 0.0
        self._samples = 0

    def write(self, block: Array, less: Iterable[Array] = ()) -> None:
        """Append `block` minus each of `less`. All are (channels, frames)."""
        library = self._memory.library

        def interleaved() -> tuple[Array, Array]:
            frames = library.stack(list(subtract(block, less)), axis=1)
            energy = library.einsum("ij,ij->", frames, frames)
            return frames, library.stack([frames.max(), -frames.min(), energy])

        self._waiting.append(self._thread.submit(self._append, self._memory.download(interleaved)))
        if len(self._waiting) > self._memory.backlog:
            self._waiting.popleft().result()

    def level(self) -> Level:
        """It waits until all has been written."""
        while self._waiting:
            self._waiting.popleft().result()
        return Level(peak=self._peak, rms=(self._energy / self._samples) ** 0.5)

    def _append(self, downloaded: Callable[[], Sequence[Samples]]) -> None:
        frames, (highest, deepest, energy) = downloaded()
        self._writer.write(frames)
        self._peak = max(self._peak, float(highest), float(deepest))
        self._energy += float(energy)
        self._samples += frames.size


def subtract(mix: Array, stems: Iterable[Array]) -> Array:
    for stem in stems:
        mix = mix - stem
    return mix
