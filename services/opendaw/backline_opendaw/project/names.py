"""Names, which are how callers address everything."""

import unicodedata
from collections.abc import Iterable
from itertools import count
from typing import Protocol, TypeVar

from backline_service.errors import InvalidArgument, quoted
from backline_service.workspace import fold_name

MAX_NAME_LENGTH = 100


class Named(Protocol):
    @property
    def name(self) -> str: ...


N = TypeVar("N", bound=Named)


def find_named(name: str, among: Iterable[N]) -> N | None:
    wanted = fold_name(name)
    return next((each for each in among if fold_name(each.name) == wanted), None)


def checked_name(name: str, kind: str) -> str:
    """A caller's name for something new, in the form that is stored."""
    cleaned = unicodedata.normalize("NFC", name.strip())
    if not 0 < len(cleaned) <= MAX_NAME_LENGTH or any(map(_is_control, cleaned)):
        raise InvalidArgument(
            f"{quoted(name)} cannot name a {kind}: "
            f"use 1 to {MAX_NAME_LENGTH} characters on one line."
        )
    return cleaned


class Namespace:
    """Hands out names that differ from each other, numbering the repeats."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(map(fold_name, taken))
        self._numbers: dict[str, count[int]] = {}

    def claim(self, label: str, fallback: str = "") -> str:
        """`label` may come from another program's file, so it is cleaned and never refused."""
        if not label.isprintable():
            label = "".join(" " if _is_control(each) else each for each in label)
        name = stem = label.strip()[:MAX_NAME_LENGTH].strip() or fallback
        numbers = self._numbers.setdefault(fold_name(stem), count(2))
        while fold_name(name) in self._taken:
            name = f"{stem[: MAX_NAME_LENGTH - 6]} {next(numbers)}"
        self._taken.add(fold_name(name))
        return name


def _is_control(character: str) -> bool:
    return unicodedata.category(character) in ("Cc", "Cs")
