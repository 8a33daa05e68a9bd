"""One playing of a song: its files, decoded ahead into a single stream of all the outputs.

One stream is what locks the click to the track: neither can be late without the other.
"""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import zip_longest
from pathlib import Path
from threading import Thread

import numpy as np

from backline_audio.files import AudioReader, Samples
from backline_service.errors import InvalidArgument, RackError, quoted

BLOCK_FRAMES = 16_384
AHEAD_S = 20
# Even a stop with no fade takes this long, or it would click.
SHORTEST_FADE_S = 0.005
# Callbacks are only ever late, so the earliest of the last few tells the time best.
CLOCK_READINGS = 16


class Take:
    def __init__(self, feeds: Sequence[tuple[str, Sequence[int]]], rate: int, outputs: int) -> None:
        """Each feed is a file and its outputs, counted from 1."""
        self._rate, self._outputs = rate, outputs
        with ExitStack() as files:
            readers = [files.enter_context(AudioReader(Path(path), rate=rate)) for path, _ in feeds]
            for reader, (path, some) in zip(readers, feeds, strict=True):
                _check_routing(Path(path).name, reader.channels, len(some))
            self.duration_s = max(reader.info.seconds for reader in readers)
            blocks = self._mixed(readers, [[number - 1 for number in some] for _, some in feeds])
            self._ahead = deque([next(blocks)])
            self._files = files.pop_all()
        self.state, self.fault, self.dropouts = "playing", "", 0
        self._frames = 0
        self._gain, self._gain_step = 1.0, 0.0
        self._is_decoded = self._is_starved = False
        self._origins: deque[float] = deque(maxlen=CLOCK_READINGS)
        Thread(target=self._decode, args=[blocks], daemon=True).start()

    @property
    def is_sounding(self) -> bool:
        return self.state == "playing"

    @property
    def is_fading(self) -> bool:
        return self.is_sounding and self._gain_step > 0

    @property
    def origin(self) -> float | None:
        """When its first sample left the device, on the monotonic clock."""
        return min(self._origins.copy(), default=None)

    @property
    def played_s(self) -> float:
        return self._frames / self._rate

    def stop(self, fade_s: float) -> None:
        """A second stop can shorten the fade, and cannot lengthen it."""
        if self.is_sounding:
            step = self._gain / (max(fade_s, SHORTEST_FADE_S) * self._rate)
            self._gain_step = max(self._gain_step, step)

    def fill(self, out: Samples, leaves_at: float, was_late: bool) -> None:
        """The device's callback, which must never wait. `out` comes silent."""
        if not self.is_sounding:
            return
        self._origins.append(leaves_at - self.played_s)
        # Read first: the decoder sets it after its last block.
        is_decoded, filled = self._is_decoded, 0
        while filled < len(out) and self._ahead:
            block = self._ahead.popleft()
            count = min(len(block), len(out) - filled)
            out[filled : filled + count] = block[:count]
            if count < len(block):
                self._ahead.appendleft(block[count:])
            filled += count
        is_starved = filled < len(out) and not is_decoded
        self.dropouts += bool(self._frames and was_late) or (is_starved and not self._is_starved)
        self._frames, self._is_starved = self._frames + filled, is_starved
        if self._gain_step:
            gains = np.maximum(0, self._gain - self._gain_step * np.arange(1, len(out) + 1))
            out *= gains[:, None].astype(np.float32)
            self._gain = float(gains[-1])
        if not self._gain:
            self.state = "stopped"
        elif is_decoded and not self._ahead:
            self.state = "failed" if self.fault else "ended"

    def _mixed(self, readers: Sequence[AudioReader], columns: list[list[int]]) -> Iterator[Samples]:
        for pieces in zip_longest(*(reader.blocks(BLOCK_FRAMES) for reader in readers)):
            frames = max(len(piece) for piece in pieces if piece is not None)
            block = np.zeros((frames, self._outputs), np.float32)
            for piece, some in zip(pieces, columns, strict=True):
                if piece is not None:
                    folded = piece.mean(axis=1, keepdims=True) if len(some) == 1 else piece
                    block[: len(piece), some] = folded
            yield np.clip(block, -1, 1, out=block)

    def _decode(self, blocks: Iterator[Samples]) -> None:
        with self._files:
            try:
                for block in blocks:
                    self._ahead.append(block)
                    while (
                        self.is_sounding and len(self._ahead) * BLOCK_FRAMES > AHEAD_S * self._rate
                    ):
                        time.sleep(0.2)
                    if not self.is_sounding:
                        return
            except (RackError, OSError) as error:
                self.fault = f"The song was cut short. {error}"
            finally:
                self._is_decoded = True


def _check_routing(name: str, channels: int, outputs: int) -> None:
    """Mono goes to every output, and stereo folds down to one."""
    if channels not in (1, outputs) and (channels, outputs) != (2, 1):
        raise InvalidArgument(
            f"{quoted(name)} has {channels} channels, and the setlist gives it {outputs} outputs."
        )
