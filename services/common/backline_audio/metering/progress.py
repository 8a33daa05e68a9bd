"""Progress of work that reads a file several times."""

from collections.abc import Callable, Iterator, Sequence

from backline_audio.files import AudioReader, Samples

# Takes a fraction from 0 to 1 and a message. It cancels the work by raising.
Progress = Callable[[float, str], None]


def portion(progress: Progress | None, start: float, end: float) -> Progress | None:
    """A callback whose 0 to 1 covers `start` to `end` of the whole."""
    if progress is None:
        return None
    return lambda fraction, message: progress(start + fraction * (end - start), message)


def reported_blocks(
    reader: AudioReader, progress: Progress | None, message: str
) -> Iterator[Samples]:
    seconds = 0.0
    for block in reader.blocks():
        yield block
        seconds += len(block) / reader.rate
        if progress:
            progress(seconds / max(seconds, reader.info.seconds), message)


def reported(
    blocks: Sequence[Samples], progress: Progress | None, message: str
) -> Iterator[Samples]:
    for done, block in enumerate(blocks, 1):
        yield block
        if progress:
            progress(done / len(blocks), message)
