"""What identifies a MIDI endpoint, and how a bus is found among the ports."""

import re
import unicodedata
from typing import NamedTuple

from backline_service.errors import Unavailable, nearest_names, quoted

BUS_ADVICE = "`backline mainstage doctor` explains the two buses."


class Endpoint(NamedTuple):
    """Outside CoreMIDI there is only a name."""

    name: str
    unique_id: int | None = None
    entity_id: int | None = None
    device_id: int | None = None
    driver: str | None = None

    def __str__(self) -> str:
        return quoted(self.name) + ("" if self.unique_id is None else f" (ID {self.unique_id})")


class Buses(NamedTuple):
    # The MIDI system, and the server where a machine can have several.
    system: str
    input: Endpoint
    output: Endpoint

    @property
    def pinned_by(self) -> str:
        return "name" if self.input.unique_id is None else "CoreMIDI unique ID"


def find_bus(bus: str, ports: list[str]) -> tuple[int, str]:
    """The index and name of the one port for `bus`. Systems put a device's name before it."""
    # ALSA appends an address, which changes whenever a program starts again.
    names = [unicodedata.normalize("NFC", re.sub(r" \d+:\d+$", "", port)) for port in ports]
    wanted = re.compile(rf"(^|[ :]){re.escape(unicodedata.normalize('NFC', bus))}$")
    found = [(index, name) for index, name in enumerate(names) if wanted.search(name)]
    if not found:
        message = f"There is no MIDI bus {quoted(bus)}. {BUS_ADVICE}"
        raise Unavailable(message, nearest=nearest_names(bus, names))
    if len(found) > 1:
        message = f"{len(found)} MIDI ports are called {quoted(bus)}. Rename all but one."
        raise Unavailable(message, nearest=[name for _, name in found])
    return found[0]
