"""The devices that the engine has, as the engine describes them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from backline_opendaw.devices.parameters import Parameter, Value
from backline_service.errors import InvalidArgument, NotFound, nearest_names, quoted

KIT = "Playfield"
PAD = "PlayfieldSample"
TAPE = "Tape"

ALIASES = {
    "eq": "Revamp",
    "limiter": "Maximizer",
    "arp": "Arpeggio",
    "tremolo": "Tidal",
    "distortion": "Waveshaper",
    "bitcrusher": "Crusher",
    "synth": "Vaporisateur",
}

# These would be silent, or would silence their track, without something that no tool can give.
_NEEDS = {
    "Apparat": "a script",
    "Spielwerk": "a script",
    "Werkstatt": "a script",
    "Nano": "a sample",
    "Soundfont": "a soundfont",
    "MIDIOutput": "a MIDI device",
}


class Kind(StrEnum):
    INSTRUMENT = "instrument"
    EFFECT = "effect"
    NOTE_EFFECT = "note effect"
    PAD = "pad"


def loose(name: str) -> str:
    """A key under which `filterEnvelope`, `filter_envelope` and `Filter Envelope` are equal."""
    return re.sub(r"[\s._-]", "", name).casefold()


@dataclass(frozen=True)
class DeviceType:
    name: str
    kind: Kind
    description: str
    parameters: tuple[Parameter, ...]

    @property
    def needs(self) -> str:
        return _NEEDS.get(self.name, "")

    def parameter(self, name: str) -> Parameter:
        wanted = loose(name)
        for parameter in self.parameters:
            if loose(parameter.name) == wanted:
                return parameter
        raise NotFound(
            f"{self.name} has no parameter {quoted(name)}. daw_catalog lists them.",
            nearest=nearest_names(name, (parameter.name for parameter in self.parameters)),
        )

    def stored(self, given: Mapping[str, Value]) -> dict[str, Value]:
        """A caller's values, checked, under the engine's paths."""
        pairs = ((self.parameter(name), value) for name, value in given.items())
        stored = {parameter.path: parameter.stored(value) for parameter, value in pairs}
        return {switch.path: True for switch in self.switches(given)} | stored

    def switches(self, names: Iterable[str]) -> list[Parameter]:
        """The switches of the EQ bands named. A band starts off, where no setting is heard."""
        bands = {self.parameter(name).path.partition(".")[0] for name in names}
        wanted = {f"{band}.enabled" for band in bands}
        return [parameter for parameter in self.parameters if parameter.path in wanted]

    def shown(self, stored: Mapping[str, Value]) -> dict[str, Value]:
        return {each.name: each.shown(stored[each.path]) for each in self.parameters}


class Catalog:
    def __init__(self, described: Iterable[Mapping[str, Any]]) -> None:
        self._types = {
            loose(device["type"]): DeviceType(
                device["type"],
                Kind(device["kind"]),
                device["description"],
                tuple(map(Parameter.from_engine, device["parameters"])),
            )
            for device in described
        }

    @property
    def types(self) -> list[DeviceType]:
        return list(self._types.values())

    def find(self, name: str) -> DeviceType | None:
        return self._types.get(loose(ALIASES.get(loose(name), name)))

    def of(self, name: str) -> DeviceType:
        """The type of a device in a project, which may be one that the engine does not offer."""
        return self.find(name) or DeviceType(name, Kind.EFFECT, "", ())

    def usable(self, name: str) -> DeviceType:
        """A type that a caller may put on a track."""
        found = self.find(name)
        if found is None or found.kind is Kind.PAD:
            offered = [each.name for each in self.types if each.kind is not Kind.PAD]
            raise NotFound.among("device type", name, [*offered, *ALIASES])
        if found.needs:
            raise InvalidArgument(
                f"{found.name} is silent without {found.needs}, which Backline cannot give it. "
                "daw_catalog lists the sounds and devices that work."
            )
        return found
