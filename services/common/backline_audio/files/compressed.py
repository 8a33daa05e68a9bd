"""Decodes FLAC, MP3, M4A, Ogg and WebM through the FFmpeg libraries inside PyAV."""

from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO, cast

import av
import numpy as np

from backline_audio.files.resampler import Resampler
from backline_audio.files.source import AudioInfo, Samples, UnreadableAudio
from backline_audio.files.truncation import ends_inside_ogg_page

OPEN_OPTIONS = {
    # No playlist format is listed and no protocol is open, so a file cannot lead to another.
    "format_whitelist": "aac,caf,flac,matroska,mov,mp3,ogg,w64",
    "protocol_whitelist": "none",
    # Cover art comes before an MP3's first frame.
    "formatprobesize": str(32 * 2**20),
}
# Lossy headers may count the encoder's padding as audio.
LOSSY_SLACK_FRAMES = 4608
# FFmpeg's names for the bits of a WAV channel mask.
SPEAKERS = ("FL", "FR", "FC", "LFE", "BL", "BR", "FLC", "FRC", "BC", "SL", "SR")


class CompressedSource:
    def __init__(self, path: Path, file: BinaryIO, resources: ExitStack) -> None:
        self._path = path
        cut_short = file.read(4) == b"OggS" and ends_inside_ogg_page(file)
        if cut_short:
            raise UnreadableAudio.damaged(path, "it is cut short")
        file.seek(0)
        try:
            self._container = resources.enter_context(
                av.open(file, "r", container_options=OPEN_OPTIONS, metadata_errors="replace")
            )
        except (av.FFmpegError, OSError) as error:
            raise UnreadableAudio.not_audio(path) from error
        streams = self._container.streams.audio
        if not streams or not streams[0].codec_context or not streams[0].rate:
            raise UnreadableAudio.not_audio(path)
        self._stream = stream = streams[0]
        stream.codec_context.options = {"err_detect": "crccheck+explode"} if self._is_flac else {}
        name = self._container.format.name
        seconds = (stream.duration or 0) * (stream.time_base or 0)
        if "webm" in name:
            seconds = Fraction(self._container.duration or 0, av.time_base)
        places = [channel.name for channel in stream.layout.channels]
        self.info = AudioInfo(
            format=next((each for each in ("m4a", "webm") if each in name), name),
            rate=stream.rate,
            channels=stream.channels,
            frames=round(seconds * stream.rate),
            bits=self._bits(),
            speakers=sum(1 << bit for bit, place in enumerate(SPEAKERS) if place in places),
        )

    def pieces(self) -> Iterator[Samples]:
        interleaver = Resampler("flt")
        info, decoded = self.info, 0
        for frame in self._frames():
            if (frame.rate, frame.layout.nb_channels) != (info.rate, info.channels):
                raise UnreadableAudio.damaged(self._path, "its rate or channels change midway")
            for packed in interleaver.resample(frame):
                plane = cast(bytes, packed.planes[0])  # its stub does not say that it is a buffer
                floats = np.frombuffer(plane, np.float32, packed.samples * info.channels)
                piece = floats.reshape(-1, info.channels)
                if info.format == "m4a" and 0 < info.frames - decoded < len(piece):
                    piece = piece[: info.frames - decoded]  # the last frame's padding
                decoded += len(piece)
                yield piece
        slack = 0 if self._is_flac else LOSSY_SLACK_FRAMES
        if self._states_its_length and decoded < info.frames - slack:
            raise UnreadableAudio.damaged(
                self._path,
                f"it is cut short, with {decoded / info.rate:.2f} s of its {info.seconds:.2f} s",
            )

    def _frames(self) -> Iterator[av.AudioFrame]:
        """Stray tags before and after the audio are common. Bad data inside it is damage."""
        started = interrupted = False
        try:
            for packet in self._container.demux(self._stream):
                try:
                    frames = self._stream.decode(packet)
                except av.InvalidDataError:
                    interrupted = started
                    continue
                if frames and interrupted:
                    raise UnreadableAudio.damaged(self._path, "part of it cannot be decoded")
                started = started or bool(frames)
                yield from frames
        except (av.FFmpegError, OSError) as error:
            raise UnreadableAudio.damaged(self._path, "part of it cannot be decoded") from error

    @property
    def _is_flac(self) -> bool:
        return self._stream.codec_context.name == "flac"

    @property
    def _states_its_length(self) -> bool:
        """Bare MP3 and AAC lengths are guessed from the bit rate. A gapless header has a delay.
        WebM's is that of its longest track, which may be the picture."""
        if self.info.format == "webm":
            return False
        return self.info.format not in ("mp3", "aac") or bool(self._stream.start_time)

    def _bits(self) -> int | None:
        codec = self._stream.codec_context
        if codec.codec.lossy or not codec.format:
            return None
        # FLAC and ALAC hand over their 24 bits in 32-bit words.
        return min(codec.format.bits, 24) if codec.name in ("flac", "alac") else codec.format.bits
