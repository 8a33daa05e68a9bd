"""What the practice desk holds."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from backline_console.desk import JsonObject
from backline_console.practice.history import History
from backline_service.desk_rows import MAIN, strip_path

# Each input's name, and the level and frequency of the tone that stands for its player.
BAND = (
    ("Kick", -20, 60),
    ("Snare", -20, 200),
    ("Hi-Hat", -28, 8000),
    ("Rack Tom", -26, 140),
    ("Floor Tom", -26, 90),
    ("Overhead L", -27, 6000),
    ("Overhead R", -27, 6500),
    ("Bass", -20, 80),
    ("Guitar", -22, 660),
    ("Acoustic", -24, 330),
    ("Keys", -20, 440),
    ("Synth", -23, 880),
    ("Lead Vocal", -18, 1000),
    ("Backing 1", -24, 1200),
    ("Backing 2", -24, 1500),
    ("Playback", -22, 2000),
)
AUXES = ("Drum Wedge", "Front Wedge", "In-Ears", "Reverb")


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


def socket_of(input_key: str) -> str:
    return input_key.replace("input", "stagebox")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
