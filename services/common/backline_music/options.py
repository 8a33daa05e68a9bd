"""The settings of a generator or transform: declared once, for the catalog and for checking."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from backline_service.errors import InvalidArgument, nearest_names, quoted

Value = bool | float | str
MAX_TEXT = 4000


@dataclass(frozen=True)
class Option:
    """A number if it has `limits`, a flag if its default is one, and otherwise text."""

    name: str
    default: Value | None = None
    limits: tuple[float, float] | None = None
    whole: bool = False
    unit: str = ""
    choices: tuple[str, ...] = ()

    def checked(self, value: object) -> Value:
        if self.limits:
            low, high = self.limits
            if isinstance(value, int | float) and not isinstance(value, bool):  # noqa: SIM102
                if low <= value <= high and (not self.whole or value == int(value)):
                    return value
            kind = "a whole number" if self.whole else "a number"
            raise self._refusal(value, f"{kind} from {low:g} to {high:g}")
        if isinstance(self.default, bool):
            if not isinstance(value, bool):
                raise self._refusal(value, "true or false")
            return value
        text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        if isinstance(value, bool | dict | None) or not text.strip() or len(text) > MAX_TEXT:
            raise self._refusal(value, f"text of 1 to {MAX_TEXT} characters")
        if not self.choices:
            return text
        if (choice := text.strip().lower()) not in self.choices:
            raise self._refusal(value, "one of " + ", ".join(self.choices))
        return choice

    def _refusal(self, value: object, wanted: str) -> InvalidArgument:
        return InvalidArgument(f"`{self.name}` takes {wanted}, not {quoted(str(value))}.")


def whole(name: str, default: int | None, low: int, high: int, unit: str = "") -> Option:
    return Option(name, default, (low, high), whole=True, unit=unit)


def fraction(name: str, default: float | None) -> Option:
    return Option(name, default, (0, 1))


def choice(name: str, *choices: str) -> Option:
    """The first is the default."""
    return Option(name, choices[0], choices=choices)


class Settings:
    """A caller's values, checked, over the defaults."""

    def __init__(self, owner: str, options: Sequence[Option], given: Mapping[str, object]) -> None:
        known = {option.name: option for option in options}
        self._values = {each.name: each.default for each in options if each.default is not None}
        for name, value in given.items():
            if name not in known:
                taken = ", ".join(known) or "none"
                raise InvalidArgument(
                    f"{owner} has no setting {quoted(name)}. It takes {taken}.",
                    nearest=nearest_names(name, known),
                )
            self._values[name] = known[name].checked(value)

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def number(self, name: str, otherwise: float = 0) -> float:
        return float(self._values.get(name, otherwise))

    def whole(self, name: str, otherwise: int = 0) -> int:
        return int(self._values.get(name, otherwise))

    def text(self, name: str, otherwise: str = "") -> str:
        return str(self._values.get(name, otherwise))

    def flag(self, name: str) -> bool:
        return bool(self._values.get(name))
