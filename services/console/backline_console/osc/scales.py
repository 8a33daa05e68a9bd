"""Between a row's values and the desk's: floats from 0 to 1 in fixed steps, and list indexes."""

import math
from collections.abc import Sequence
from typing import Any

from backline_console.osc.link import Raw
from backline_console.rows.model import POSITION, SWITCH, Field, Refusal
from backline_console.travels import Limit

NAME_BYTES = 12


class Scale:
    field: Field
    raw_type: type

    def to_desk(self, value: Any) -> Raw:
        raise NotImplementedError

    def from_desk(self, raw: Any) -> object:
        raise NotImplementedError

    def agrees(self, sent: Any, read: Any) -> bool:
        return bool(sent == read)


class Linear(Scale):
    """`first` is the value at the desk's 0, and `last` at its 1."""

    raw_type = float

    def __init__(self, first: float, last: float, steps: int, unit: str = "") -> None:
        self._first, self._last, self._steps = first, last, steps
        step = abs(last - first) / steps
        self.field = Field(float, Limit(min(first, last), max(first, last), step, unit))

    def to_desk(self, value: float) -> float:
        return self._on_a_step((value - self._first) / (self._last - self._first))

    def from_desk(self, raw: float) -> float:
        return round(self._first + raw * (self._last - self._first), 4) + 0.0

    def agrees(self, sent: float, read: float) -> bool:
        return abs(sent - read) * self._steps <= 0.5

    def _on_a_step(self, share: float) -> float:
        """Sending what the desk can hold lets a read-back tell one step from the next."""
        return round(share * self._steps) / self._steps


class Logarithmic(Linear):
    def __init__(self, first: float, last: float, steps: int, unit: str = "") -> None:
        super().__init__(first, last, steps, unit)
        self.field = Field(float, Limit(min(first, last), max(first, last), 0, unit))

    def to_desk(self, value: float) -> float:
        return self._on_a_step(math.log(value / self._first, self._last / self._first))

    def from_desk(self, raw: float) -> float:
        return float(f"{self._first * (self._last / self._first) ** min(1, raw):.4g}")


class Position(Linear):
    def __init__(self, steps: int) -> None:
        super().__init__(0, 1, steps)
        self.field = POSITION

    def from_desk(self, raw: float) -> float:
        return round(raw, 7)


class Switch(Scale):
    field, raw_type = SWITCH, int

    def __init__(self, *, inverted: bool = False) -> None:
        self._inverted = inverted

    def to_desk(self, value: bool) -> int:
        return int(value != self._inverted)

    def from_desk(self, raw: int) -> bool:
        return bool(raw) != self._inverted


class Choice(Scale):
    raw_type = int

    def __init__(self, values: Sequence[str] | Sequence[float]) -> None:
        self._values: list[str | float] = list(values)
        self.field = Field(str if isinstance(values[0], str) else float, values=values)

    def to_desk(self, value: str | float) -> int:
        return self._values.index(value)

    def from_desk(self, raw: int) -> str | float:
        """A choice that has no name here, such as a crossover filter, shows as its index."""
        return self._values[raw] if 0 <= raw < len(self._values) else f"#{raw}"


class Name(Scale):
    field, raw_type = Field(str, max_length=NAME_BYTES), str

    def to_desk(self, value: str) -> str:
        if not value.isprintable() or len(value.encode()) > NAME_BYTES:
            reason = f"a name is up to {NAME_BYTES} bytes of printable text"
            raise Refusal("OUT_OF_RANGE", reason, args={"field": "name"})
        return value

    def from_desk(self, raw: str) -> str:
        return raw
