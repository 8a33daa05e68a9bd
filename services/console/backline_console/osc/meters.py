"""A desk's meter banks, as one OpenMixer frame."""

import asyncio
import math
import struct
import time
from collections.abc import Sequence
from typing import NamedTuple

from backline_console.desk import BadAnswer, JsonObject
from backline_console.osc.link import Line, Link
from backline_console.rows.metering import frame_of
from backline_service.desk_rows import Series

SILENCE_DB = -128
REDUCTIONS = (Series.GATE_REDUCTION, Series.COMP_REDUCTION)

# A strip, and the point of it that is measured.
Slot = tuple[str, Series] | None


class Bank(NamedTuple):
    """A count, then its values, all little-endian unlike the rest of OSC."""

    address: str
    slots: Sequence[Slot]
    # `f` for linear levels, or `h` for 256ths of a dB.
    code: str
    # What the count says, where that is not the number of values.
    declared: int = 0

    def decibels(self, blob: object, model: str) -> list[float]:
        layout = f"<{len(self.slots)}{self.code}"
        if not isinstance(blob, bytes) or len(blob) < 4 + struct.calcsize(layout):
            raise BadAnswer(
                f"The desk's {self.address} does not hold {len(self.slots)} levels, as {model}'s "
                "does."
            )
        values = struct.unpack_from(layout, blob, 4)
        if self.code == "h":
            return [value / 256 for value in values]
        return [20 * math.log10(level) if level > 0 else -math.inf for level in values]

    def blob(self, decibels: Sequence[float]) -> bytes:
        """A desk sends a reduction as a gain."""
        signs = (-1 if slot and slot[1] in REDUCTIONS else 1 for slot in self.slots)
        heard = [max(SILENCE_DB, db * sign) for db, sign in zip(decibels, signs, strict=True)]
        if self.code == "h":
            values: list[float] = [round(min(0, db) * 256) for db in heard]
        else:
            values = [min(8, 10 ** (db / 20)) for db in heard]
        return struct.pack(f"<i{len(values)}{self.code}", self.declared or len(values), *values)


class MeterReader:
    """A request starts 10 s of frames, and one port keeps that to one stream."""

    def __init__(self, link: Link, banks: Sequence[Bank]) -> None:
        self._link, self._banks = link, banks
        self._line: Line | None = None
        self._turn = asyncio.Lock()

    async def frame(self) -> JsonObject:
        """The desk has one meter for each strip, which serves as both its level and its input."""
        levels: dict[str, dict[str, float]] = {}
        for bank, decibels in zip(self._banks, await self.read(self._banks), strict=True):
            for slot, db in zip(bank.slots, decibels, strict=True):
                if slot is None:
                    continue
                strip, series = slot
                meters = levels.setdefault(strip, {})
                if series in REDUCTIONS:
                    meters[series] = -db
                elif series == Series.RIGHT:
                    meters[series] = db
                else:
                    meters |= dict.fromkeys((Series.LEVEL, Series.RIGHT, Series.INPUT), db)
        return frame_of(levels, round(time.time() * 1000))

    async def read(self, banks: Sequence[Bank]) -> list[list[float]]:
        async with self._turn:
            self._line = line = self._line or await self._link.open()
            line.discard_waiting()
            try:
                replies = await line.ask({one.address: ("/meters", one.address) for one in banks})
            except Exception:
                self.close()
                raise
        return [bank.decibels(replies[bank.address][0], self._link.model) for bank in banks]

    def close(self) -> None:
        if self._line:
            self._line.close()
        self._line = None


def metered(banks: Sequence[Bank]) -> list[str]:
    return list(dict.fromkeys(slot[0] for bank in banks for slot in bank.slots if slot))


def slots(strips: Sequence[tuple[str, ...]], series: Series) -> list[Slot]:
    return [("/".join(strip), series) for strip in strips]
