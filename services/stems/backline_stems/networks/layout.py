"""What a network takes and gives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    outputs: tuple[str, ...]
    chunk: int
    rate: int = 44_100
    # Whether a short last chunk is centred in its surroundings, or followed by silence. Each
    # network gets what its authors' code gives it: Spleeter loses a decibel otherwise.
    centred: bool = False
    # Whether the file's ends are mirrored, and chunks fade in and out over a tenth of their length.
    mirrored: bool = False
    # The share of a chunk that the next repeats in the published config, if there is one.
    overlap: float = 0
    # Whether it takes the file less its mean and over its standard deviation.
    normalized: bool = False
