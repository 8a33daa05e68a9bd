"""Cuts a file into short MP3s that a browser can decode one by one and join.

Each overlaps its neighbours, since a coder's first and last frames are not true to the source.
"""

import io
from collections.abc import Callable
from pathlib import Path

import av
import numpy as np
import soxr

from backline_audio.files.decode import AudioReader
from backline_audio.files.source import Samples

RATE = 48_000
# With these, a piece as base64 stays under the 150,000 characters that chat clients pass on.
PIECE_S = 4
MARGIN_S = 0.1
BIT_RATE = 192_000
# At this bit rate LAME turns its input down by this much.
LAME_SCALE = 0.97
MIN_RUN = 2


def encode_pieces(
    path: Path, first: int, progress: Callable[[float, str], None]
) -> dict[int, bytes]:
    """A run of pieces from `first`, by index. There are none past the end.

    A compressed file is decoded from its start, so the further in, the longer the run.
    """
    with AudioReader(path) as reader:
        count = MIN_RUN + (0 if reader.can_seek else first // 16)
        # Whole seconds are whole frames at any rate, so every piece is resampled in step.
        start_s, length_s = first * PIECE_S - 1, count * PIECE_S + 2
        stretch = _stretch(reader, start_s * reader.rate, length_s * reader.rate, progress)
    stereo = soxr.resample(stretch, reader.rate, RATE) if reader.rate != RATE else stretch
    margin, length = round(MARGIN_S * RATE), PIECE_S * RATE
    return {
        index: _mp3(stereo[start - margin : start + length + margin], length + 2 * margin)
        for index, start in enumerate(range(RATE, RATE + count * length, length), first)
        if start < len(stereo)
    }


def _stretch(
    reader: AudioReader, start: int, frames: int, progress: Callable[[float, str], None]
) -> Samples:
    """In stereo, with silence for what lies before the file. Shorter if the file ends."""
    kept = [np.zeros((max(0, -start), 2), np.float32)]
    position = reader.seek_towards(max(0, start))
    for block in reader.blocks():
        progress(0, "Reading")
        if position + len(block) > start:
            kept.append(_as_stereo(block[max(0, start - position) : start + frames - position]))
        position += len(block)
        if position >= start + frames:
            break
    return np.concatenate(kept)


def _as_stereo(block: Samples) -> Samples:
    """Channels after the second go to the middle."""
    if block.shape[1] == 1:
        return block.repeat(2, axis=1)
    middle = block[:, 2:].sum(axis=1, keepdims=True) * np.float32(0.5**0.5)
    return np.asarray(block[:, :2] + middle)


def _mp3(samples: Samples, frames: int) -> bytes:
    padded = np.pad(samples / np.float32(LAME_SCALE), ((0, frames - len(samples)), (0, 0)))
    frame = av.AudioFrame.from_ndarray(padded.reshape(1, -1), format="flt", layout="stereo")
    frame.rate, frame.pts = RATE, 0
    file = io.BytesIO()
    with av.open(file, "w", format="mp3") as container:
        stream = container.add_stream("libmp3lame", RATE, layout="stereo")
        assert isinstance(stream, av.AudioStream)
        stream.bit_rate = BIT_RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()
