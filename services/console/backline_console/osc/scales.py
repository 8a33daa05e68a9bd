"""Between a row's values, the desk's raw ones, and the tokens of a scene file.

Raw values are floats from 0 to 1 in fixed steps, list indexes and bit masks.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

from backline_console.osc.link import Raw
from backline_console.rows.model import POSITION, SWITCH, Field, Refusal, members
from backline_console.travels import FADER_LAW, Limit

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

    def parse(self, token: str) -> Raw:
        """Raises ValueError for a token that this control cannot hold."""
        raise NotImplementedError

    def token(self, raw: Any) -> str:
        """Spelt as the desk does, since it drops the rest of a line after any other spelling."""
        raise NotImplementedError


class Linear(Scale):
    """`first` is the value at the desk's 0, and `last` at its 1. A token is `factor` times it."""

    raw_type = float

    def __init__(
        self,
        first: float,
        last: float,
        steps: int,
        unit: str = "",
        spelling: Callable[[float], str] = "{:.1f}".format,
        factor: float = 1,
    ) -> None:
        self._first, self._last, self._steps = first, last, steps
        self._spelling, self._factor = spelling, factor
        step = abs(last - first) / steps
        self.field = Field(float, Limit(min(first, last), max(first, last), step, unit))

    def to_desk(self, value: float) -> float:
        return self.on_a_step((value - self._first) / (self._last - self._first))

    def from_desk(self, raw: float) -> float:
        return round(self._value(raw), 4) + 0.0

    def agrees(self, sent: float, read: float) -> bool:
        return abs(sent - read) * self._steps <= 0.5

    def parse(self, token: str) -> float:
        value = float(token.replace("k", ".")) * (1000 if "k" in token else 1) / self._factor
        if not (math.isfinite(value) and -0.02 < (raw := self.to_desk(value)) < 1.02):
            raise ValueError(token)
        return min(1.0, max(0.0, raw))

    def token(self, raw: float) -> str:
        return self._spelling(round(self._value(raw) * self._factor, 6) + 0.0)

    def on_a_step(self, share: float) -> float:
        """Sending what the desk can hold lets a read-back tell one step from the next."""
        return round(share * self._steps) / self._steps

    def _value(self, raw: float) -> float:
        return self._first + raw * (self._last - self._first)


class Logarithmic(Linear):
    def __init__(
        self,
        first: float,
        last: float,
        steps: int,
        unit: str = "",
        spelling: Callable[[float], str] = "{:.0f}".format,
    ) -> None:
        super().__init__(first, last, steps, unit, spelling)
        self.field = Field(float, Limit(min(first, last), max(first, last), 0, unit))

    def to_desk(self, value: float) -> float:
        return self.on_a_step(math.log(value / self._first, self._last / self._first))

    def from_desk(self, raw: float) -> float:
        return float(f"{self._value(raw):.4g}")

    def _value(self, raw: float) -> float:
        return self._first * math.pow(self._last / self._first, min(1, raw))


class Position(Linear):
    def __init__(self, steps: int) -> None:
        super().__init__(0, 1, steps)
        self.field = POSITION

    def from_desk(self, raw: float) -> float:
        return round(raw, 7)

    def parse(self, token: str) -> float:
        db = -math.inf if token == "-oo" else float(token)
        if not db <= FADER_LAW.top_db:
            raise ValueError(token)
        return self.on_a_step(FADER_LAW.position_of(db))

    def token(self, raw: float) -> str:
        db = FADER_LAW.db_at(raw)
        tenths = math.copysign(math.floor(abs(db) * 10 + 0.5001), db)
        return "-oo" if raw <= 0 else f"{tenths / 10:+.1f}" if tenths else "0.0"


class Switch(Scale):
    field, raw_type = SWITCH, int

    def __init__(self, *, inverted: bool = False, tokens: Sequence[str] = ("OFF", "ON")) -> None:
        self._inverted, self._tokens = inverted, tokens

    def to_desk(self, value: bool) -> int:
        return int(value != self._inverted)

    def from_desk(self, raw: int) -> bool:
        return bool(raw) != self._inverted

    def parse(self, token: str) -> int:
        return self._tokens.index(token.upper())

    def token(self, raw: int) -> str:
        return self._tokens[bool(raw)]


class Choice(Scale):
    """`tokens` has a word for each value. Without it, a token is the index."""

    raw_type = int

    def __init__(self, values: Sequence[str] | Sequence[float], tokens: str = "") -> None:
        self._values: list[str | float] = list(values)
        self._tokens = tokens.split() or [str(index) for index in range(len(values))]
        self._indexes = {token.upper(): index for index, token in enumerate(self._tokens)}
        self.field = Field(str if isinstance(values[0], str) else float, values=values)

    def to_desk(self, value: str | float) -> int:
        return self._values.index(value)

    def from_desk(self, raw: int) -> str | float:
        """A choice that has no name here shows as its index."""
        return self._values[raw] if 0 <= raw < len(self._values) else f"#{raw}"

    def parse(self, token: str) -> int:
        known = self._indexes.get(token.upper())
        return self._values.index(float(token)) if known is None else known

    def token(self, raw: int) -> str:
        return self._tokens[raw] if 0 <= raw < len(self._tokens) else str(raw)


class Mask(Scale):
    """Group numbers, as bits. Group 1 is the lowest bit, and the last digit of a token."""

    raw_type = int

    def __init__(self, bits: int) -> None:
        self._bits, self.field = bits, members(bits)

    def to_desk(self, value: Sequence[float]) -> int:
        return sum(1 << int(number) - 1 for number in set(value))

    def from_desk(self, raw: int) -> list[int]:
        return [bit + 1 for bit in range(self._bits) if raw >> bit & 1]

    def parse(self, token: str) -> int:
        if not token.startswith("%") or not 0 <= (mask := int(token[1:], 2)) < 1 << self._bits:
            raise ValueError(token)
        return mask

    def token(self, raw: int) -> str:
        return f"%{raw:0{self._bits}b}"


class Name(Scale):
    field, raw_type = Field(str, max_length=NAME_BYTES, max_bytes=NAME_BYTES), str

    def to_desk(self, value: str) -> str:
        if not value.isprintable() or len(value.encode()) > NAME_BYTES:
            reason = f"a name is up to {NAME_BYTES} bytes of printable text"
            raise Refusal("OUT_OF_RANGE", reason, args={"field": "name"})
        return value

    def from_desk(self, raw: str) -> str:
        return raw

    def parse(self, token: str) -> str:
        if len(token) < 2 or token[0] + token[-1] != '""':
            raise ValueError(token)
        return token[1:-1]

    def token(self, raw: str) -> str:
        return f'"{raw}"'


def hertz(value: float) -> str:
    """4k37 is 4,370 Hz and up to 9 more."""
    return f"{value:.1f}" if value < 1000 else f"{value // 1000:.0f}k{value % 1000 // 10:02.0f}"


def three_figures(value: float) -> str:
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}"


def quality(value: float) -> str:
    return f"{value:.1f}".replace("10.0", "10")
