"""The devices that the engine has, as the engine describes them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from backline_opendaw.devices.ignored import ignored
from backline_opendaw.devices.parameters import Parameter, Value
from backline_service.errors import NotFound, nearest_names, quoted

KIT = "Playfield"
PAD = "PlayfieldSample"
TAPE = "Tape"
STRIP = "AudioUnit"
SEND = "AuxSend"
BRANCH = "AudioEffectCompositeCell"
PARALLEL = "AudioEffectComposite"
MODULAR = "Modular"
SAMPLED = "Sampled"
EXPRESSION = "Expression"

ALIASES = {
    "eq": "Revamp",
    "limiter": "Maximizer",
    "arp": "Arpeggio",
    "tremolo": "Tidal",
    "distortion": "Waveshaper",
    "bitcrusher": "Crusher",
    "synth": "Vaporisateur",
    "sampler": "Nano",
    "amp": "NeuralAmp",
    "parallel": PARALLEL,
    "multiband": "FrequencySplit",
}

_NEEDS = {
    "Apparat": "a script, from daw_script",
    "Spielwerk": "a script, from daw_script",
    "Werkstatt": "a script, from daw_script",
    "Nano": "an audio file",
    "Convolver": "an impulse response file",
    "NeuralAmp": "a .nam file",
    "Soundfont": "an .sf2 file",
    SAMPLED: "a sound such as violin, from daw_tracks",
    "MIDIOutput": "the openDAW app and a MIDI device",
}

# The names that daw_mix and daw_route use.
_MIXER_NAMES = {
    (STRIP, "volume"): "db",
    (STRIP, "panning"): "pan",
    (SEND, "sendGain"): "db",
    (SEND, "sendPan"): "pan",
}


class Kind(StrEnum):
    INSTRUMENT = "instrument"
    EFFECT = "effect"
    NOTE_EFFECT = "note effect"
    PAD = "pad"
    MODULE = "module"
    # Has parameters, but comes with something else: a mixer strip, a send or a branch.
    FIXTURE = "fixture"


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

    @cached_property
    def _by_name(self) -> dict[str, Parameter]:
        """Of two that are alike, the first."""
        return {loose(each.name): each for each in reversed(self.parameters)}

    def find_parameter(self, name: str) -> Parameter | None:
        return self._by_name.get(loose(name))

    def parameter(self, name: str) -> Parameter:
        if found := self.find_parameter(name):
            return found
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
                tuple(
                    replace(
                        Parameter.from_engine(
                            each, _MIXER_NAMES.get((device["type"], each["path"]), "")
                        ),
                        ignored=ignored(device["type"], each["path"]),
                    )
                    for each in device["parameters"]
                ),
            )
            for device in described
        }

    @property
    def types(self) -> list[DeviceType]:
        return [each for each in self._types.values() if each.kind is not Kind.FIXTURE]

    def find(self, name: str) -> DeviceType | None:
        return self._types.get(loose(ALIASES.get(loose(name), name)))

    def of(self, name: str, declared: tuple[Parameter, ...] = ()) -> DeviceType:
        """The type of a device in a project, with any parameters that its script declares."""
        found = self.find(name) or DeviceType(name, Kind.EFFECT, "", ())
        return replace(found, parameters=declared) if declared else found

    def usable(self, name: str) -> DeviceType:
        """A type that a caller may put on a track."""
        found = self.find(name)
        if found is None or found.kind in (Kind.PAD, Kind.FIXTURE):
            offered = [each.name for each in self.types if each.kind is not Kind.PAD]
            raise NotFound.among("device type", name, [*offered, *ALIASES])
        return found
