"""What a caller knows of a file's bars and beats."""

from dataclasses import dataclass

from backline_music.notation import MeterMap, Signature, TempoMap, parse_length
from backline_service.errors import InvalidArgument, RackError, quoted

GRID_RANGE = (30, 3840)


@dataclass(frozen=True)
class Timing:
    tempo: TempoMap
    meter: MeterMap
    at: int  # where in these maps the file starts
    grid: int | None  # in pulses; 0 for none, and None for the one that fits
    detect: bool  # the maps serve only if the file has no pulse of its own
    signature: Signature | None = None  # the file's, for detecting its bars
    # Where the song already plays the file: pairs of pulses after `at`, and seconds into the file.
    placed: tuple[tuple[int, float], ...] = ()
    # The parts of the file that it plays there, in seconds.
    played: tuple[tuple[float, float], ...] = ()
    in_song: bool = False  # the maps are a song's, and no statement of the file's own tempo


@dataclass(frozen=True)
class Performance:
    """A recording's beats and bars, for a song to follow. Times are seconds into the file."""

    bpm: float
    beats: tuple[float, ...]
    bar_starts: tuple[int, ...]  # indices of beats
    signature: Signature
    beats_per_bar: int
    steady: bool
    confidence: float
    downbeat_confidence: float
    first_sound_s: float
    warnings: tuple[str, ...]

    @property
    def beat_length(self) -> int:
        return self.signature.bar_length // self.beats_per_bar


def parse_quantize(text: str) -> int | None:
    word = text.strip().lower()
    if word in ("", "auto"):
        return None
    if word in ("off", "none"):
        return 0
    refusal = InvalidArgument(
        f"quantize is {quoted(text)}. Give a note value from 1/128 to 1/1, or off.",
        nearest=("1/16", "1/8", "1/8t", "off"),
    )
    try:
        grid = parse_length(word)
    except RackError:
        raise refusal from None
    if not GRID_RANGE[0] <= grid <= GRID_RANGE[1]:
        raise refusal
    return grid
