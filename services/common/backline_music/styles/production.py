"""How a style's records are mixed: the `[production]` table of its file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Params = Mapping[str, float | str | bool]


@dataclass(frozen=True)
class Channel:
    """One role's track. A sound, level or pan that is left out is the player's own."""

    sound: str = ""
    db: float | None = None
    pan: float | None = None
    low_cut: float = 0
    # The levels of its sends, and how far it dips under the kick.
    reverb: float | None = None
    delay: float | None = None
    duck: float = 0
    # Parameters by device type, in order.
    effects: Mapping[str, Params] = field(default_factory=dict)


@dataclass(frozen=True)
class Production:
    # By role, with `riser` and `impact` where the style has them.
    channels: Mapping[str, Channel] = field(default_factory=dict)
    # The parameters of the two effects on sends, and of the mix's EQ, compressor and width.
    reverb: Params = field(default_factory=dict)
    delay: Params = field(default_factory=dict)
    tone: Params = field(default_factory=dict)
    glue: Params = field(default_factory=dict)
    width: Params = field(default_factory=dict)
    # How far all but the drums and bass dip under the kick.
    duck: float = 0
    # The mix's gain in its loudest sections, and how much lower it is in a verse.
    db: float = 0
    lift: float = 3
    # Where the low-pass starts from, as an intro or a build opens up. With 0 there is none.
    sweep: float = 0


def read_production(table: dict[str, Any], roles: Sequence[str]) -> Production:
    channels = {role: Channel(**table.pop(role)) for role in roles if role in table}
    return Production(channels, **table)
