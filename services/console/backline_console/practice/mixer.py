"""What the practice desk holds."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache

from backline_console.desk import JsonObject
from backline_console.practice.history import History
from backline_console.travels import FADER_LAW
from backline_service.desk_rows import (
    DCA,
    MAIN,
    MUTE_GROUP,
    OUTPUTS,
    StripRow,
    split_path,
    strip_path,
)
from backline_service.desk_state import DeskState

AUXES = ("Drum Wedge", "Front Wedge", "In-Ears", "Reverb")
DCAS = [f"{DCA}/{index}" for index in range(1, 9)]
MUTE_GROUPS = [f"{MUTE_GROUP}/{index}" for index in range(1, 7)]


@dataclass
class Mixer:
    inputs: list[str]
    auxes: list[str]
    # The writable fields of every stored row, by path.
    stored: dict[str, JsonObject] = field(default_factory=dict)
    # Pairs of a stagebox socket and the input that it feeds.
    links: list[tuple[str, str]] = field(default_factory=list)
    history: History = field(default_factory=History)
    # How many watches are keeping the meters measured.
    pumps: int = 0
    started: float = field(default_factory=time.monotonic)

    @classmethod
    def with_inputs(cls, count: int) -> "Mixer":
        inputs = [f"input/{index}" for index in range(1, count + 1)]
        auxes = [f"aux/{index}" for index in range(1, len(AUXES) + 1)]
        return cls(inputs, auxes, links=[(socket_of(key), key) for key in inputs])

    @property
    def strips(self) -> list[str]:
        return [*self.inputs, *self.auxes, MAIN]

    @property
    def engine_running(self) -> bool:
        return bool(self.stored["/practice/engine"]["on"])

    def row(self, strip: str, name: str) -> JsonObject:
        return self.stored[strip_path(strip, name)]

    def sockets(self, strip: str) -> list[str]:
        return [socket for socket, sink in self.links if sink == strip]

    def state(self) -> DeskState:
        return DeskState(cache(self._read))

    def _read(self, path: str) -> JsonObject | None:
        strip, row = split_path(path)
        if values := self.stored.get(path):
            position = values.get("position", values.get("level"))
            return values if position is None else values | {"db": FADER_LAW.db_at(position)}
        if path == "/channel":
            keys = (key.split("/") for key in (*self.strips, *DCAS, *MUTE_GROUPS))
            return {"strips": [{"kind": kind, "index": int(index)} for kind, index in keys]}
        if path == OUTPUTS:
            return {"outputs": [f"main/{index}" for index in range(1, len(self.auxes) + 3)]}
        if row == StripRow.SOURCE and strip in self.inputs:
            socket = next(iter(self.sockets(strip)), "off")
            return {"mode": "live", "socket": socket, "hasPreamp": socket != "off", "trimmed": True}
        return None


def socket_of(input_key: str) -> str:
    return input_key.replace("input", "stagebox")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
