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
