"""The styles, one TOML file each. docs/internals/developing.md describes the files."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from backline_music.styles.production import Production, read_production
from backline_service.errors import NotFound, quoted
from backline_service.meaning import nearest_in_meaning

ROLES = ("drums", "bass", "chords", "pad", "arp", "melody")
# The tracks that production adds to a song.
TRANSITIONS = ("riser", "impact")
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
    # Its track's name, where that is not the role.
    name: str = ""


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
    # Bass, pad, chords and melody are one voice each, and no one else plays unless asked.
    four_part: bool = False
    # Words that bring it to mind, for a caller who names a style that is not here.
    related: str = ""
    production: Production = field(default_factory=Production)

    def produced(self) -> "Style":
        """With the sounds and levels of its production, and players for its riser and impact."""
        players = dict(self.players)
        for role, channel in self.production.channels.items():
            given = {"sound": channel.sound or None, "db": channel.db, "pan": channel.pan}
            changes: dict[str, Any] = {key: x for key, x in given.items() if x is not None}
            players[role] = replace(players.get(role, Player("")), **changes)
        return replace(self, players=players)


@cache
def styles() -> dict[str, Style]:
    found = map(_read, sorted(Path(__file__).parent.glob("*.toml")))
    return {style.name: style for style in found}


def find_style(name: str) -> Style:
    wanted = re.sub(r"(?i)\bmusic\b", "", name)
    for style in styles().values():
        if _squeezed(wanted) in map(_squeezed, (style.name, *style.aliases)):
            return style
    aliases = {style.name: style.aliases for style in styles().values()}
    related = {style.name: style.related for style in styles().values()}
    nearest = nearest_in_meaning(wanted, aliases, related)
    raise NotFound(f"There is no style {quoted(name)}.", nearest=nearest)


def _squeezed(name: str) -> str:
    return re.sub(r"\W|_", "", name.casefold().replace("&", "and"))


def _read(path: Path) -> Style:
    fields = tomllib.loads(path.read_text(encoding="utf-8"))
    players = {role: Player(**fields.pop(role)) for role in ROLES}
    grooves = [Groove(**each) for each in fields.pop("groove")]
    fields["production"] = read_production(fields["production"], (*ROLES, *TRANSITIONS))
    return Style(path.stem.replace("_", " "), grooves=grooves, players=players, **fields)
