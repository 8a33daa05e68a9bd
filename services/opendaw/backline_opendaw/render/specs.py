"""What a render is asked for, and what it reports."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from backline_audio.files import Encoding
from backline_audio.files.encode import DEFAULT_BITS

Progress = Callable[[float, str], None]
# Where a track is heard: after its fader, straight from its instrument, or after its effects.
Point = Literal["wet", "dry", "before_fader"]

MIX = "mix"
CLICK = "click"


@dataclass(frozen=True)
class Pulses:
    """A place on the timeline, at 960 to the quarter note."""

    value: float


@dataclass(frozen=True)
class Seconds:
    value: float


@dataclass(frozen=True)
class CountIn:
    """Clicks before the music.

    One that is not `audible` keeps a stem in line with the file that has the clicks.
    """

    bars: int
    beats: int
    beat_s: float
    audible: bool = True


@dataclass(frozen=True)
class Output:
    """One file to write: the sum of its `taps`, each of which is MIX, CLICK or a track.

    Tracks are given by the ids of their audio units.
    """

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
    taps: tuple[str, ...] = (MIX,)
    point: Point = "wet"
    gain: float = 1.0
    count_in: CountIn | None = None
    track: str = ""  # the name that a stem is reported under
    draft: bool = False  # played from shortly before `start`, so close but not exact

    @property
    def encoding(self) -> Encoding:
        return Encoding(self.format, self.bits or DEFAULT_BITS)


@dataclass(frozen=True)
class Rendered:
    """The facts of one file, measured as it was written."""

    path: Path
    track: str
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
    unclipped_peak_dbtp: float | None = None  # if writing clipped it, its true peak before that
