"""A SoundFont 2 file's presets, resolved into zones as version 2.04 of the specification says."""

import mmap
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from backline_service.errors import InvalidArgument, LimitExceeded, quoted

GENERATORS = 60
MAX_ZONES = 20_000


class Gen(IntEnum):
    """The generators that are read here. The player reads the others by number."""

    START, END, LOOP_START, LOOP_END, START_COARSE = 0, 1, 2, 3, 4
    CUTOFF, RESONANCE, END_COARSE, PAN = 8, 9, 12, 17
    DELAY, ATTACK, HOLD, DECAY, SUSTAIN, RELEASE = 33, 34, 35, 36, 37, 38
    INSTRUMENT, KEYS, VELOCITIES, LOOP_START_COARSE, KEY, VELOCITY = 41, 43, 44, 45, 46, 47
    ATTENUATION, LOOP_END_COARSE, COARSE_TUNE, FINE_TUNE, SAMPLE, MODES = 48, 50, 51, 52, 53, 54
    SCALE_TUNING, EXCLUSIVE_CLASS, ROOT_KEY = 56, 57, 58


# Source, destination and second source, which identify a modulator, and its amount and transform.
Modulators = dict[tuple[int, int, int], tuple[int, int]]
_Level = tuple[dict[int, int], Modulators]

_DEFAULTS = dict.fromkeys((21, 23, 25, 26, 27, 28, 30, 33, 34, 35, 36, 38), -12_000) | {
    Gen.CUTOFF: 13_500,
    Gen.SCALE_TUNING: 100,
    **dict.fromkeys((Gen.KEY, Gen.VELOCITY, Gen.ROOT_KEY), -1),
}
_ONLY_IN_INSTRUMENTS = {0, 1, 2, 3, 4, 12, 45, 46, 47, 50, 54, 57, 58}
_VELOCITY_TO_LEVEL: Modulators = {(0x0502, Gen.ATTENUATION, 0): (960, 0)}
# The specification's default from velocity to cutoff. Banks are voiced on players that drop it.
_VELOCITY_TO_CUTOFF = (0x0102, Gen.CUTOFF, 0x0C02)
# Banks are voiced on the EMU8000 and on FluidSynth, which apply this much of an attenuation.
_ATTENUATION_SHARE = 0.4
_WHOLE_RANGE = 127 << 8
_NOTE_SOURCES = (0, 2, 3)  # None, velocity and key.
_IN_ROM = 0x8000


@dataclass(frozen=True)
class Zone:
    """One sample, and how a range of keys and velocities plays it. Places are frames of `pcm`."""

    keys: tuple[int, int]
    velocities: tuple[int, int]
    start: int
    end: int
    loop_start: int
    loop_end: int
    rate: int
    generators: list[float]
    # Source, destination, amount, second source and transform.
    modulators: list[tuple[int, int, int, int, int]]


class Sf2File:
    """The file is mapped, so only what a preset uses is read. All of it blocks."""

    def __init__(self, path: Path) -> None:
        self._name = path.name
        try:
            with path.open("rb") as file:
                content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            if bytes(content[:4]) + bytes(content[8:12]) != b"RIFFsfbk":
                raise ValueError("it is not an SF2 file")
            lists = {bytes(body[:4]): dict(chunks(body[4:])) for _, body in chunks(content[12:])}
            if struct.unpack_from("<H", lists[b"INFO"][b"ifil"])[0] != 2:
                raise ValueError("only SF2 plays, and not compressed SF3")
            self._tables = lists[b"pdta"]
            self.pcm: NDArray[np.int16] = np.frombuffer(lists[b"sdta"][b"smpl"], "<i2")
            headers = list(struct.iter_unpack("<20xHHH12x", self._tables[b"phdr"]))
        except (KeyError, struct.error, ValueError) as error:
            raise self._unusable(error) from error
        self._first_bags = [bag for _, _, bag in headers]
        # Each preset's place in the file, by bank and program.
        self.places = {(bank, program): at for at, (program, bank, _) in enumerate(headers[:-1])}

    def zones(self, place: int) -> list[Zone]:
        """The first preset stands in for one that the file lacks."""
        place = place if 0 <= place < len(self._first_bags) - 1 else 0
        found: list[Zone] = []
        try:
            for outer in self._levels(b"p", self._first_bags[place : place + 2], Gen.INSTRUMENT):
                number = outer[0][Gen.INSTRUMENT] & 0xFFFF
                bags = [bag for (bag,) in self._rows(b"inst", "<20xH", number, number + 2)]
                inners = self._levels(b"i", bags, Gen.SAMPLE)
                found += filter(None, (self._zone(outer, inner) for inner in inners))
                if len(found) > MAX_ZONES:
                    raise LimitExceeded(f"A soundfont's preset has at most {MAX_ZONES:,} zones.")
        except (KeyError, struct.error, ValueError) as error:
            raise self._unusable(KeyError()) from error
        return found

    def _unusable(self, error: Exception) -> InvalidArgument:
        cause = error if isinstance(error, ValueError) else "it is damaged"
        return InvalidArgument(f"{quoted(self._name)} cannot be used as a soundfont: {cause}.")

    def _rows(self, table: bytes, layout: str, first: int, end: int) -> list[tuple[int, ...]]:
        size = struct.calcsize(layout)
        return list(struct.iter_unpack(layout, self._tables[table][first * size : end * size]))

    def _levels(self, prefix: bytes, bags: list[int], link: Gen) -> Iterator[_Level]:
        """A preset's or an instrument's zones, each over its global zone."""
        first, end = bags
        shared: _Level = {}, {}
        for at, (one, after) in enumerate(
            pairwise(self._rows(prefix + b"bag", "<HH", first, end + 1))
        ):
            generators = {x[0]: x[1] for x in self._rows(prefix + b"gen", "<Hh", one[0], after[0])}
            rows = self._rows(prefix + b"mod", "<HHhHH", one[1], after[1])
            modulators = {(a, to, b): (amount, how) for a, to, amount, b, how in rows}
            if link in generators:
                yield shared[0] | generators, shared[1] | modulators
            elif at == 0:
                shared = generators, modulators

    def _zone(self, preset: _Level, instrument: _Level) -> Zone | None:
        """An instrument's values replace the defaults, and a preset's are added to them."""
        own = _DEFAULTS | instrument[0]
        keys, velocities = (
            _overlap(preset[0].get(gen, _WHOLE_RANGE), own.get(gen, _WHOLE_RANGE))
            for gen in (Gen.KEYS, Gen.VELOCITIES)
        )
        number = own[Gen.SAMPLE] & 0xFFFF
        (header,) = self._rows(b"shdr", "<20x5IBb2xH", number, number + 1)
        *places, rate, root, correction, kind = header
        fine = (Gen.START, Gen.END, Gen.LOOP_START, Gen.LOOP_END)
        coarse = (Gen.START_COARSE, Gen.END_COARSE, Gen.LOOP_START_COARSE, Gen.LOOP_END_COARSE)
        start, end, loop_start, loop_end = (
            min(max(place + own.get(few, 0) + 32_768 * own.get(many, 0), 0), len(self.pcm))
            for place, few, many in zip(places, fine, coarse, strict=True)
        )
        if keys[0] > keys[1] or velocities[0] > velocities[1] or start >= end:
            return None
        if kind & _IN_ROM or not rate:
            return None
        values: list[float] = [
            own.get(gen, 0) + (0 if gen in _ONLY_IN_INSTRUMENTS else preset[0].get(gen, 0))
            for gen in range(GENERATORS)
        ]
        values[Gen.ATTENUATION] *= _ATTENUATION_SHARE
        values[Gen.FINE_TUNE] += correction
        if values[Gen.ROOT_KEY] < 0:
            values[Gen.ROOT_KEY] = root if root < 128 else 60
        loop_start, loop_end = max(loop_start, start), min(loop_end, end)
        if loop_end - loop_start < 2:
            values[Gen.MODES] = 0
        modulators = [
            (source, to, amount, second, transform)
            for level in (_VELOCITY_TO_LEVEL | instrument[1], preset[1])
            for (source, to, second), (amount, transform) in level.items()
            if amount and to < GENERATORS and (source, to, second) != _VELOCITY_TO_CUTOFF
            if source & 0xFF in _NOTE_SOURCES[1:] and second & 0xFF in _NOTE_SOURCES
        ]
        return Zone(keys, velocities, start, end, loop_start, loop_end, rate, values, modulators)


def _overlap(one: int, other: int) -> tuple[int, int]:
    return max(one & 0xFF, other & 0xFF), min(one >> 8 & 0xFF, other >> 8 & 0xFF)


def chunks(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    at = 0
    while at + 8 <= len(data) and any(data[at : at + 4]):
        kind, size = struct.unpack_from("<4sI", data, at)
        if at + 8 + size > len(data):
            raise ValueError("it is cut short")
        yield kind, data[at + 8 : at + 8 + size]
        at += 8 + size + size % 2
