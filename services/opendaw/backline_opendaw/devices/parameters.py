"""A parameter's range, and the passage of its values between callers and the engine."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from backline_service.errors import InvalidArgument, nearest_names, quoted

Value = float | str | bool

SILENCE = "-inf"

# The engine prints fractions as percentages, but stores them, as we take them, from 0 to 1.
_UNITS = {"db": "dB", "cents": "ct", "%": "", "#": "", "q": ""}
_CONVERSIONS = {("khz", "hz"): 1000, ("k", "hz"): 1000, ("ms", "s"): 0.001, ("s", "ms"): 1000}
_SWITCH_WORDS = {"on": True, "true": True, "off": False, "false": False, "1": True, "0": False}
_NUMBER = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+))\s*(\S*)")


@dataclass(frozen=True)
class Parameter:
    name: str
    # Where the engine keeps it, within the device.
    path: str
    initial: Value
    unit: str = ""
    low: float = 0
    high: float = 1
    whole: bool = False
    fraction: bool = False
    reaches_silence: bool = False
    # What the engine stores for each label.
    choices: Mapping[str, float | str] = field(default_factory=dict)
    automatable: bool = True
    # Where the engine stores it and never reads it: what to use in its place.
    ignored: str = ""

    @classmethod
    def from_engine(cls, described: Mapping[str, Any], name: str = "") -> "Parameter":
        steps = described["steps"] or []
        counts = all(step["label"] == str(step["value"]) for step in steps)
        is_text = isinstance(described["min"], str) and not described["reachesSilence"]
        low, high = (0, len(steps)) if is_text else (described["min"], described["max"])
        has_gaps = 0 < len(steps) <= 16 and high - low >= len(steps)
        is_choice = not isinstance(described["initial"], bool) and (has_gaps or not counts)
        return cls(
            name=name or _name(described["path"]),
            path=described["path"],
            initial=described["initial"],
            unit=_UNITS.get(described["unit"], described["unit"]),
            low=low,
            high=high,
            whole=bool(steps),
            fraction=described["unit"] == "%",
            reaches_silence=described["reachesSilence"],
            choices={step["label"]: step["value"] for step in steps} if is_choice else {},
            automatable=described["automatable"],
        )

    @property
    def allowed(self) -> str:
        if isinstance(self.initial, bool):
            return "true or false"
        if self.choices:
            return f"one of {', '.join(self.choices)} {self.unit}".strip()
        span = f"{'whole ' * self.whole}{self.low:g} to {self.high:g} {self.unit}".strip()
        return f"{span}, or {SILENCE}" if self.reaches_silence else span

    def shown(self, stored: Value) -> Value:
        if isinstance(stored, bool | str):
            return stored
        labels = (label for label, value in self.choices.items() if value == stored)
        return next(labels, tidy(self._without_noise(stored)))

    def _without_noise(self, number: float) -> float:
        """Automation is stored as a share of the range, so in a signed one 0 comes back as 5e-8."""
        if not -math.inf < self.low < 0 < self.high - self.low < math.inf:
            return number
        return round(number, 6 - math.floor(math.log10(self.high - self.low)))

    def stored(self, given: Value) -> Value:
        """The value for the engine, which would itself accept anything."""
        text = (given if isinstance(given, str) else f"{given:g}").strip().casefold()
        accepted: Value | None
        if isinstance(self.initial, bool):
            accepted = given if isinstance(given, bool) else _SWITCH_WORDS.get(text)
        elif isinstance(given, bool):
            accepted = self.choices.get("On" if given else "Off")
        elif self.choices:
            accepted = {label.casefold(): value for label, value in self.choices.items()}.get(text)
        elif self.reaches_silence and text == SILENCE:
            accepted = SILENCE
        else:
            accepted = self._in_range(self._number(text) if isinstance(given, str) else given)
        if accepted is None:
            raise InvalidArgument(
                f"{self.name} must be {self.allowed}, not {quoted(str(given))}.",
                nearest=nearest_names(text, self.choices),
            )
        return accepted

    def _number(self, text: str) -> float:
        found = _NUMBER.fullmatch(text)
        if not found:
            return math.nan
        number, given, own = float(found[1]), found[2], self.unit.casefold()
        if given in ("", own):
            return number
        if given == "%" and self.fraction:
            return number / 100
        if (given, own) in _CONVERSIONS:
            return tidy(number * _CONVERSIONS[given, own])
        raise InvalidArgument(
            f"{self.name} is not measured in {quoted(given)}. It must be {self.allowed}."
        )

    def _in_range(self, number: float) -> float | None:
        fits = self.low <= number <= self.high and (not self.whole or number == int(number))
        # One of the engine's defaults lies just outside its own range.
        return number if fits or number == self.shown(self.initial) else None


def _name(path: str) -> str:
    """`oscillators.0.tune` is `oscillator1.tune`, and a script's `@gain` is `gain`."""
    return re.sub(r"s\.(\d+)", lambda found: str(int(found[1]) + 1), path).removeprefix("@")


def tidy(number: float) -> float:
    """The number without the noise that storing it in 32 bits adds."""
    rounded = float(f"{number:.6g}")
    return int(rounded) if rounded.is_integer() else rounded
