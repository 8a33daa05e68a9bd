"""The float WAV files that a pass is cut into."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from backline_audio.files import Encoding, Samples
from backline_audio.files.encode import FLOAT_BITS, Sink, open_sound_file
from backline_audio.files.limits import MAX_AMPLITUDE
from backline_audio.mastering.plain import MeteredWriter
from backline_opendaw.render.background import in_background
from backline_opendaw.render.count_in import lead_in
from backline_opendaw.render.plan import Cut
from backline_service.errors import Conflict

# Takes a pass's next audio, shaped (taps, frames, 2), and the number of its first frame.
Write = Callable[[Samples, int], None]


@dataclass(frozen=True)
class Take:
    path: Path
    # The finished file too, if it can be written as the engine plays.
    plain: MeteredWriter | None = None


@asynccontextmanager
async def open_takes(takes: Mapping[Cut, Take], taps: Sequence[str]) -> AsyncIterator[Write]:
    sinks: dict[Cut, list[Sink]] = {}

    def begin() -> None:
        for cut, take in takes.items():
            file = open_sound_file(take.path, Encoding(bits=FLOAT_BITS), cut.source.rate, 2)
            sinks[cut] = [stack.enter_context(file).write]
            if take.plain:
                sinks[cut].append(stack.enter_context(take.plain.writing()))
            for sink in sinks[cut]:
                sink(lead_in(cut.count_in, cut.source.rate))

    def write(audio: Samples, position: int) -> None:
        pairs = dict(zip(taps, audio, strict=True))
        for cut in takes:
            kept = slice(max(0, cut.start - position), max(0, cut.end - position))
            block = np.sum([pairs[tap][kept] for tap in cut.taps], axis=0)
            block *= np.float32(cut.gain)
            _check_numbers(block, max(cut.start, position), cut.source.rate)
            for sink in sinks[cut]:
                sink(block)

    with ExitStack() as stack:
        await in_background(begin)
        yield write
        # Closing waits for the disk.
        await in_background(stack.close)


def _check_numbers(block: Samples, position: int, rate: int) -> None:
    sound = np.abs(block) <= MAX_AMPLITUDE
    if not sound.all():
        seconds = (position + sound.all(axis=1).argmin()) / rate
        raise Conflict(
            f"The engine's output is not audio (NaN or infinite) from {seconds:.2f} s, so nothing "
            "was written. Look for a feedback or a parameter that is out of range; rendering one "
            "track at a time finds it."
        )
