"""What a render is asked for, and what it reports."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Progress = Callable[[float, str], None]


@dataclass(frozen=True)
class Pulses:
    """A place on the timeline, at 960 to the quarter note."""

    value: float


@dataclass(frozen=True)
class Seconds:
    value: float


@dataclass(frozen=True)
class Output:
    """One file to write. `only` and `exclude` hold the ids of audio units."""

    path: Path
    format: str = "wav"
    rate: int = 48_000
    bits: int | None = None
    lufs: float | None = None
    ceiling_dbtp: float | None = None
    start: Pulses | Seconds | None = None
    end: Pulses | Seconds | None = None
    only: frozenset[str] = frozenset()
    exclude: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Rendered:
    """The facts of one file, measured as it was written."""

    path: Path
    format: str
    rate: int
    bits: int | None  # None for MP3
    seconds: float
    lufs: float | None  # None for silence, and under 400 ms
    true_peak_dbtp: float | None  # None when every sample is zero
    clipping: bool
    silent: bool
    gain_db: float
    limiting_db: float
    target_reached: bool | None  # None when there was no loudness target
    missing_samples: tuple[str, ...]
    missing_soundfonts: tuple[str, ...]
    warnings: tuple[str, ...]  # sentences for the user; they explain each flag above
