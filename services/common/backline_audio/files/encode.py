"""Writes WAV, FLAC and MP3 files, whole or not at all."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from backline_audio.files import limits
from backline_audio.files.chunks import MASK_OFFSET, Chunks
from backline_audio.files.source import BLOCK_FRAMES, Samples
from backline_service.errors import InvalidArgument, LimitExceeded, nearest_names, quoted
from backline_service.workspace import atomic_write

DEFAULT_BITS = 24
FLOAT_BITS = 32
BITS_BY_FORMAT = {"wav": (16, 24, FLOAT_BITS), "flac": (16, 24), "mp3": ()}
SUBTYPES = {16: "PCM_16", 24: "PCM_24", FLOAT_BITS: "FLOAT"}
CHANNELS_BY_FORMAT = {"wav": limits.MAX_CHANNELS, "flac": 8, "mp3": 2}
MAX_FLAC_RATE = 655_350
MAX_WAV_BYTES = 2**32 - 2**16
# The highest bit rate that each MPEG version allows.
MP3_BIT_RATES = {
    **dict.fromkeys((8_000, 11_025, 12_000), 64_000),
    **dict.fromkeys((16_000, 22_050, 24_000), 160_000),
    **dict.fromkeys((32_000, 44_100, 48_000), 320_000),
}
# LAME's search for the least audible noise takes most of its time. At the top bit rate there are
# bits to spare, and without the search the coding error is no larger.
MP3_OPTIONS = {320_000: {"compression_level": "7"}}
# Anything shorter fits in one packet, which players do not take for an MP3, and stays padded.
MIN_MP3_FRAMES = 48

Sink = Callable[[Samples], None]


@dataclass(frozen=True)
class Encoding:
    """A format and its depth. 32 bits are floating point, and MP3 ignores `bits`."""

    format: str = "wav"
    bits: int = DEFAULT_BITS

    def __post_init__(self) -> None:
        if self.format not in BITS_BY_FORMAT:
            raise InvalidArgument(
                f"Audio cannot be written as {quoted(self.format)}. Use wav, flac or mp3.",
                nearest=nearest_names(self.format, BITS_BY_FORMAT),
            )
        depths = BITS_BY_FORMAT[self.format]
        if depths and self.bits not in depths:
            raise InvalidArgument(
                f"{self.format.upper()} cannot hold {self.bits} bits. "
                f"Use {' or '.join(map(str, depths))}."
            )

    @property
    def holds_overs(self) -> bool:
        return self.format == "wav" and self.bits == FLOAT_BITS

    @property
    def predictable(self) -> bool:
        """Neither lossy nor dithered, so that `as_stored` can tell what a player will get."""
        return self.format != "mp3" and self.bits > 16

    def as_stored(self, block: Samples) -> Samples:
        if self.holds_overs:
            return block
        full_scale = np.float32(2 ** (self.bits - 1))
        return np.asarray(
            np.rint(block * full_scale).clip(-full_scale, full_scale - 1) / full_scale
        )

    def check(self, rate: int, channels: int) -> None:
        """Refuse what the format cannot hold. Call it before any long work."""
        limits.check_layout("The audio to write", rate, channels)
        if channels > (most := CHANNELS_BY_FORMAT[self.format]):
            raise InvalidArgument(
                f"{self.format.upper()} holds at most {most} channels, not {channels}. Use WAV."
            )
        if self.format == "mp3" and rate not in MP3_BIT_RATES:
            raise InvalidArgument(
                f"MP3 cannot hold a rate of {rate} Hz. Use 44100 or 48000, or another format."
            )
        if self.format == "flac" and rate > MAX_FLAC_RATE:
            raise InvalidArgument(f"FLAC holds rates up to {MAX_FLAC_RATE} Hz. Use WAV.")


class AudioWriter:
    """Takes blocks for `open_writer`. Overs are clipped and counted, except in float WAV."""

    def __init__(self, sink: Sink, encoding: Encoding, rate: int, channels: int) -> None:
        self.frames = 0
        self.clipped_samples = 0
        self._sink = sink
        self._encoding = encoding
        self._rate = rate
        self._channels = channels

    def write(self, samples: Samples) -> None:
        """Append samples shaped (frames, channels), or (frames,) for mono."""
        samples = samples[:, np.newaxis] if samples.ndim == 1 else samples
        if samples.shape[1:] != (self._channels,):
            raise ValueError(f"Expected (frames, {self._channels}), not {samples.shape}")
        self._check_room(self.frames + len(samples))
        for start in range(0, len(samples), BLOCK_FRAMES):
            block = np.ascontiguousarray(samples[start : start + BLOCK_FRAMES], np.float32)
            levels = np.abs(block)
            if not levels.max() <= limits.MAX_AMPLITUDE:
                raise InvalidArgument(
                    "The audio to write has NaN, infinite or impossibly loud samples, "
                    "so no file was written. Check the gains and effects that made it."
                )
            if not self._encoding.holds_overs:
                self.clipped_samples += int(np.count_nonzero(levels > 1))
                block = block.clip(-1, 1)
            self._sink(block)
            self.frames += len(block)

    def _check_room(self, frames: int) -> None:
        limits.check_length("The audio to write", frames / self._rate)
        size = frames * self._channels * self._encoding.bits // 8
        if self._encoding.format == "wav" and size > MAX_WAV_BYTES:
            raise LimitExceeded("A WAV file holds at most 4 GiB. Use FLAC, or split the audio.")


@contextmanager
def open_writer(
    path: Path, *, rate: int, channels: int, encoding: Encoding, speakers: int = 0
) -> Iterator[AudioWriter]:
    """`path` is replaced only if the block ends without an error."""
    encoding.check(rate, channels)
    open_sink = (
        _mp3_sink if encoding.format == "mp3" else partial(_lossless_sink, speakers=speakers)
    )
    with atomic_write(path) as scratch, open_sink(scratch, encoding, rate, channels) as sink:
        writer = AudioWriter(sink, encoding, rate, channels)
        yield writer
        if not writer.frames:
            raise InvalidArgument("There is no audio to write, so no file was written.")


def write_audio(path: Path, samples: Samples, rate: int, encoding: Encoding) -> None:
    channels = 1 if samples.ndim == 1 else samples.shape[1]
    with open_writer(path, rate=rate, channels=channels, encoding=encoding) as writer:
        writer.write(samples)


@contextmanager
def open_sound_file(
    path: Path, encoding: Encoding, rate: int, channels: int, container: str = ""
) -> Iterator[soundfile.SoundFile]:
    """A WAV or FLAC file to write in place. A disk that fails is an OSError, as anywhere else."""
    subtype, format = SUBTYPES[encoding.bits], container or encoding.format
    try:
        with soundfile.SoundFile(path, "w", rate, channels, subtype, format=format) as file:
            yield file
            frames = file.frames
        # The end of a FLAC file is written on closing, and libsndfile drops any error there.
        if frames and format == "flac":
            soundfile.read(path, start=frames - 1)
    except soundfile.LibsndfileError as error:
        raise OSError(errno.EIO, "the disk did not take all of the audio") from error


@contextmanager
def _lossless_sink(
    path: Path, encoding: Encoding, rate: int, channels: int, speakers: int
) -> Iterator[Sink]:
    # Seeded, so that the same audio always gives the same file.
    noise = np.random.default_rng(0)
    surround = encoding.format == "wav" and channels > 2 and speakers
    with open_sound_file(path, encoding, rate, channels, "wavex" if surround else "") as file:
        yield lambda block: file.write(
            block if encoding.holds_overs else _quantized(block, encoding.bits, noise)
        )
    if surround:
        # libsndfile chooses a mask by the count of channels.
        with path.open("r+b") as header:
            if format := Chunks(header).find(b"fmt "):
                header.seek(format.start + MASK_OFFSET)
                header.write(speakers.to_bytes(4, "little"))


def _quantized(block: Samples, bits: int, noise: np.random.Generator) -> NDArray[np.int32]:
    """Whole steps, in the top bits of the word as libsndfile takes them."""
    full_scale = 2 ** (bits - 1)
    exact = block * np.float32(full_scale)
    steps = np.rint(exact)
    # Audio that already fits in 16 bits needs no dither, and digital silence stays silent.
    if bits == 16 and (steps != exact).any():
        triangular = noise.random(block.shape, np.float32) - noise.random(block.shape, np.float32)
        steps = np.rint(exact + triangular * (exact != 0))
    return np.asarray(steps.clip(-full_scale, full_scale - 1) * 2 ** (32 - bits), np.int32)


@contextmanager
def _mp3_sink(path: Path, encoding: Encoding, rate: int, channels: int) -> Iterator[Sink]:
    # PyAV is slow to import, and most files are WAV.
    import av

    layout = "mono" if channels == 1 else "stereo"
    with path.open("wb") as file, av.open(file, "w", format=encoding.format) as container:
        options = MP3_OPTIONS.get(MP3_BIT_RATES[rate], {})
        stream = container.add_stream("libmp3lame", rate, dict(options), layout=layout)
        assert isinstance(stream, av.AudioStream)
        stream.bit_rate = MP3_BIT_RATES[rate]
        written = 0

        def encode(block: Samples) -> None:
            nonlocal written
            frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), format="flt", layout=layout)
            frame.rate, frame.pts = rate, written
            written += len(block)
            container.mux(stream.encode(frame))

        yield encode
        # The header records only the last packet's padding, so that packet must hold audio.
        last = stream.encode(None)
        container.mux([packet for packet in last if packet.duration or written < MIN_MP3_FRAMES])
