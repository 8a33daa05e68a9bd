"""The float WAV files that a pass is cut into."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import soundfile

from backline_opendaw.render.count_in import lead_in
from backline_opendaw.render.plan import Cut
from backline_service.audio import Samples
from backline_service.audio.limits import MAX_AMPLITUDE
from backline_service.errors import Conflict

# Takes a pass's next audio, shaped (taps, frames, 2), and the number of its first frame.
Write = Callable[[Samples, int], None]


@contextmanager
def open_takes(files: Mapping[Cut, Path], taps: Sequence[str]) -> Iterator[Write]:
    with ExitStack() as stack:
        writers = {
            cut: stack.enter_context(soundfile.SoundFile(path, "w", cut.source.rate, 2, "FLOAT"))
            for cut, path in files.items()
        }
        for cut, writer in writers.items():
            writer.write(lead_in(cut.count_in, cut.source.rate))

        def write(audio: Samples, position: int) -> None:
            pairs = dict(zip(taps, audio, strict=True))
            for cut, writer in writers.items():
                kept = slice(max(0, cut.start - position), max(0, cut.end - position))
                block = np.sum([pairs[tap][kept] for tap in cut.taps], axis=0)
                block *= np.float32(cut.gain)
                _check_numbers(block, max(cut.start, position), cut.source.rate)
                writer.write(block)

        yield write


def _check_numbers(block: Samples, position: int, rate: int) -> None:
    sound = np.abs(block) <= MAX_AMPLITUDE
    if not sound.all():
        seconds = (position + sound.all(axis=1).argmin()) / rate
        raise Conflict(
            f"The engine's output is not audio (NaN or infinite) from {seconds:.2f} s, so nothing "
            "was written. Look for a feedback or a parameter that is out of range; rendering one "
            "track at a time finds it."
        )
