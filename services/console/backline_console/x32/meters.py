"""The X32's meter banks, as one OpenMixer frame."""

import asyncio
import math
import struct
import time
from collections.abc import Iterable

from backline_console.desk import BadAnswer, JsonObject
from backline_console.osc.link import Line, Link
from backline_console.rows.metering import frame_of
from backline_console.x32.channel_rows import CHANNELS, OUTPUTS, SOURCES, STEREO
from backline_service.desk_rows import Series

METERED = ["/".join(strip) for strip in SOURCES | OUTPUTS]

# How many floats each bank holds.
_BANKS = {"/meters/0": 70, "/meters/1": 96, "/meters/2": 49}


class Meters:
    """The meter reader. A request starts 10 s of frames, and one port keeps that to one stream."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._line: Line | None = None
        self._turn = asyncio.Lock()

    async def frame(self) -> JsonObject:
        async with self._turn:
            self._line = line = self._line or await self._link.open()
            line.discard_waiting()
            try:
                replies = await line.ask({bank: ("/meters", bank) for bank in _BANKS})
            except Exception:
                self.close()
                raise
        banks = [_decibels(bank, replies[bank][0]) for bank in _BANKS]
        return frame_of(_by_strip(*banks), round(time.time() * 1000))

    def close(self) -> None:
        if self._line:
            self._line.close()
        self._line = None


def _decibels(bank: str, blob: object) -> list[float]:
    """A count, then that many linear levels, all little-endian unlike the rest of OSC."""
    count = _BANKS[bank]
    if not isinstance(blob, bytes) or len(blob) < 4 + 4 * count:
        raise BadAnswer(f"The desk's {bank} does not hold {count} levels, as an X32's does.")
    levels = struct.unpack_from(f"<{count}f", blob, 4)
    return [20 * math.log10(level) if level > 0 else -math.inf for level in levels]


def _by_strip(
    sources: list[float], channels: list[float], outputs: list[float]
) -> dict[str, dict[str, float]]:
    """The desk has one meter for each strip, which serves as both its level and its input."""
    left, right, mono = outputs[22:25]
    levels = [*sources[:48], *outputs[:22], left, mono]
    frame: dict[str, dict[str, float]] = {
        key: dict.fromkeys((Series.LEVEL, Series.RIGHT, Series.INPUT), level)
        for key, level in zip(METERED, levels, strict=True)
    }
    frame["/".join(*STEREO)][Series.RIGHT] = right

    def reductions(name: str, strips: Iterable[tuple[str, ...]], gains: list[float]) -> None:
        for strip, gain in zip(strips, gains, strict=True):
            frame["/".join(strip)][name] = -gain

    reductions(Series.GATE_REDUCTION, CHANNELS, channels[32:64])
    reductions(Series.COMP_REDUCTION, CHANNELS, channels[64:96])
    reductions(Series.COMP_REDUCTION, OUTPUTS, outputs[25:49])
    return frame
