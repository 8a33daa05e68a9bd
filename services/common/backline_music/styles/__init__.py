"""The styles, one TOML file each. docs/internals/developing.md describes the files."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from backline_service.errors import NotFound

ROLES = ("drums", "bass", "chords", "pad", "arp", "melody")
DEFAULT_STYLE = "pop"


@dataclass(frozen=True)
class Player:
    """How one role sounds and plays. Patterns are in the step notation of `generating.steps`."""

    sound: str
    db: float = 0
    pan: float = 0
    # The pitch that the part lies around. For the bass, its lowest root.
    register: int = 64
    patterns: Sequence[str] = ()
    quiet: str = "x_______________"
    # How much of its written length a note lasts.
    gate: float = 0.92
    voicing: str = "close"
    # Pulses from one note of a chord to the next.
    strum: int = 0
    order: str = "up"
    pentatonic: bool = False


@dataclass(frozen=True)
class Groove:
    """A beat, and the bass line written against its kick."""

    drums: str
    bass: str


@dataclass(frozen=True)
class Style:
    name: str
    description: str
    aliases: Sequence[str]
    bpm: float
    keys: Sequence[str]
    form: str
    major: Sequence[str]
    minor: Sequence[str]
    grooves: Sequence[Groove]
    # Rows that replace the groove's own in the loudest sections.
    lift: str
    # From the smallest to the largest.
    fills: Sequence[str]
    players: Mapping[str, Player]
    meter: str = "4/4"
    swing: float = 50
    swing_step: int = 16
    # How far the players stray from the grid, from 0 to 1.
    humanize: float = 0
    crash: bool = True


@cache
def styles() -> dict[str, Style]:
    found = map(_read, sorted(Path(__file__).parent.glob("*.toml")))
    return {style.name: style for style in found}


def find_style(name: str) -> Style:
    for style in styles().values():
        if _squeezed(name) in map(_squeezed, (style.name, *style.aliases)):
            return style
    raise NotFound.among("style", name, styles())


def _squeezed(name: str) -> str:
    return re.sub(r"\W|_", "", name.casefold().replace("&", "and"))


def _read(path: Path) -> Style:
    fields = tomllib.loads(path.read_text(encoding="utf-8"))
    players = {role: Player(**fields.pop(role)) for role in ROLES}
    grooves = [Groove(**each) for each in fields.pop("groove")]
    return Style(path.stem.replace("_", " "), grooves=grooves, players=players, **fields)
