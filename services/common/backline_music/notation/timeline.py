"""Where bars fall and how long pulses take. Pulse 0 is the start of bar 1."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from backline_service.errors import InvalidArgument, LimitExceeded

QUARTER = 960
WHOLE = 4 * QUARTER
MAX_PULSE = 10_000 * WHOLE
MIN_BPM = 30.0
MAX_BPM = 1000.0
MAX_NUMERATOR = 31
DENOMINATORS = (1, 2, 4, 8, 16, 32)
# The engine reads the tempo once every 80 pulses and holds it until the next reading.
TEMPO_CELL = 80


def check_extent(pulse: float) -> None:
    if pulse > MAX_PULSE:
        raise LimitExceeded(
            f"That goes past the end of the timeline, which holds {MAX_PULSE // WHOLE:,} bars "
            "of 4/4."
        )


@dataclass(frozen=True)
class Signature:
    """A time signature. A beat is the denominator's note: 6/8 has six beats."""

    numerator: int = 4
    denominator: int = 4

    def __post_init__(self) -> None:
        if not 1 <= self.numerator <= MAX_NUMERATOR or self.denominator not in DENOMINATORS:
            raise InvalidArgument(
                f"The time signature {self} is out of range: use 1 to {MAX_NUMERATOR} beats "
                "over 1, 2, 4, 8, 16 or 32."
            )

    def __str__(self) -> str:
        return f"{self.numerator}/{self.denominator}"

    @property
    def beat_length(self) -> int:
        return WHOLE // self.denominator

    @property
    def bar_length(self) -> int:
        return self.numerator * self.beat_length


@dataclass(frozen=True)
class MeterChange:
    bar: int
    signature: Signature


class MeterMap:
    """Signatures by 1-based bar: 4/4 until the first change. Of two at one bar the last wins."""

    def __init__(self, changes: Iterable[MeterChange] = ()) -> None:
        by_bar = {1: Signature()} | {change.bar: change.signature for change in changes}
        if min(by_bar) < 1:
            raise InvalidArgument(f"There is no bar {min(by_bar)}: bars count from 1.")
        self._bars = sorted(by_bar)
        self.changes = tuple(MeterChange(bar, by_bar[bar]) for bar in self._bars)
        self._starts = [0]
        for earlier, later in pairwise(self.changes):
            bars = later.bar - earlier.bar
            self._starts.append(self._starts[-1] + bars * earlier.signature.bar_length)

    def signature_of(self, bar: int) -> Signature:
        return self.changes[self._change_in(bar)].signature

    def bar_start(self, bar: int) -> int:
        index = self._change_in(bar)
        change = self.changes[index]
        return self._starts[index] + (bar - change.bar) * change.signature.bar_length

    def bar_at(self, pulse: int) -> int:
        index = max(0, bisect_right(self._starts, pulse) - 1)
        change = self.changes[index]
        return change.bar + (pulse - self._starts[index]) // change.signature.bar_length

    def floor_to_bar(self, pulse: int) -> int:
        return self.bar_start(self.bar_at(pulse))

    def ceil_to_bar(self, pulse: int) -> int:
        return self.bar_start(self.bar_at(pulse - 1) + 1)

    def seen_from(self, pulse: int) -> "MeterMap":
        """The map for text that will be placed at `pulse`: the bar that holds it is bar 1."""
        first = self.bar_at(pulse)
        return MeterMap(
            MeterChange(max(1, change.bar - first + 1), change.signature) for change in self.changes
        )

    def _change_in(self, bar: int) -> int:
        return max(0, bisect_right(self._bars, bar) - 1)


@dataclass(frozen=True)
class TempoChange:
    """A point of the tempo map.

    `bpm` counts quarter notes. With `ramp_to_next` it glides in a line to the next change.
    """

    at: int
    bpm: float
    ramp_to_next: bool = False

    def __post_init__(self) -> None:
        if not MIN_BPM <= self.bpm <= MAX_BPM:
            raise InvalidArgument(
                f"The tempo {self.bpm:g} is out of range: use {MIN_BPM:g} to {MAX_BPM:g} BPM."
            )
        check_extent(self.at)


class TempoMap:
    """Pulses to seconds as the engine plays them. The first tempo also holds before its change."""

    def __init__(self, changes: Iterable[TempoChange] = ()) -> None:
        ordered = sorted(changes, key=lambda change: change.at)
        self.changes = tuple(ordered or [TempoChange(0, 120.0)])
        readings = dict(self._readings())
        self._starts = list(readings)
        self._bpms = list(readings.values())
        self._seconds = [0.0]
        for (start, end), bpm in zip(pairwise(self._starts), self._bpms, strict=False):
            self._seconds.append(self._seconds[-1] + (end - start) / pulses_per_second(bpm))

    @classmethod
    def constant(cls, bpm: float) -> "TempoMap":
        return cls([TempoChange(0, bpm)])

    def bpm_at(self, pulse: float) -> float:
        return self._bpms[max(0, bisect_right(self._starts, pulse) - 1)]

    def seconds_at(self, pulse: float) -> float:
        index = max(0, bisect_right(self._starts, pulse) - 1)
        rate = pulses_per_second(self._bpms[index])
        return self._seconds[index] + (pulse - self._starts[index]) / rate

    def pulse_at(self, seconds: float) -> int:
        """The nearest whole pulse."""
        index = max(0, bisect_right(self._seconds, seconds) - 1)
        rate = pulses_per_second(self._bpms[index])
        return round(self._starts[index] + (seconds - self._seconds[index]) * rate)

    def _readings(self) -> Iterator[tuple[int, float]]:
        """Each pulse at which the engine takes up a new tempo, in order."""
        yield 0, self.changes[0].bpm
        for change, following in zip(self.changes, [*self.changes[1:], None], strict=True):
            first_cell = max(0, change.at + -change.at % TEMPO_CELL)
            if following and change.ramp_to_next:
                for cell in range(first_cell, following.at, TEMPO_CELL):
                    progress = (cell - change.at) / (following.at - change.at)
                    yield cell, change.bpm + progress * (following.bpm - change.bpm)
            else:
                yield first_cell, change.bpm


def pulses_per_second(bpm: float) -> float:
    return bpm * QUARTER / 60


COMMON_TIME = MeterMap()
