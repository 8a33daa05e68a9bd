"""What a caller knows of a file's bars and beats."""

from dataclasses import dataclass

from backline_music.notation import MeterMap, TempoMap, parse_length
from backline_service.errors import InvalidArgument, RackError, quoted

GRID_RANGE = (30, 3840)


@dataclass(frozen=True)
class Timing:
    tempo: TempoMap
    meter: MeterMap
    at: int  # where in these maps the file starts
    grid: int | None  # in pulses; 0 for none, and None for the one that fits
    detect: bool  # the maps serve only if the file has no pulse of its own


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
