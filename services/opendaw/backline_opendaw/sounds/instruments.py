"""Named sounds: settings for the engine's own synthesizers, so they need no download."""

from collections.abc import Mapping
from dataclasses import dataclass, field

Params = Mapping[str, float | str | bool]


@dataclass(frozen=True)
class Effect:
    type: str
    params: Params


@dataclass(frozen=True)
class Sound:
    name: str
    family: str
    description: str
    instrument: str = "Vaporisateur"
    params: Params = field(default_factory=dict)
    effects: tuple[Effect, ...] = ()
    aliases: tuple[str, ...] = ()


SOUNDS = {
    sound.name: sound
    for sound in (
        Sound("round bass", "bass", "", aliases=("bass",)),
        Sound("sub bass", "bass", ""),
        Sound("pluck bass", "bass", ""),
        Sound("acid bass", "bass", ""),
        Sound("electric piano", "keys", "", aliases=("keys", "piano")),
        Sound("organ", "keys", ""),
        Sound("clav", "keys", ""),
        Sound("bells", "keys", ""),
        Sound("pluck", "keys", ""),
        Sound("warm pad", "pad", "", aliases=("pad",)),
        Sound("strings", "pad", ""),
        Sound("glass pad", "pad", ""),
        Sound("saw lead", "lead", "", aliases=("lead",)),
        Sound("square lead", "lead", ""),
        Sound("flute", "lead", ""),
        Sound("brass", "lead", ""),
        Sound("sine", "lead", ""),
    )
}
