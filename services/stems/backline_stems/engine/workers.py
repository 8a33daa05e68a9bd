"""Where chunks are computed: on this machine's device, or on a cluster's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from backline_audio.files import Samples
from backline_stems.engine.memory import MAIN_MEMORY, Array, Memory
from backline_stems.networks.layout import Layout
from backline_stems.orders import Checkpoint
from backline_stems.settings import Precision

# For each stem wanted, the indexes of the network's outputs that add up to it.
Picks = Sequence[Sequence[int]]


@dataclass(frozen=True)
class RunSummary:
    device: str
    precision: str
    warnings: list[str]


class Workers(Protocol):
    @property
    def memory(self) -> Memory:
        """Where the answers are best left, once a split has begun."""

    def begin(self, checkpoints: Sequence[Checkpoint], precision: Precision) -> None:
        """Have these networks ready for a split, and no others."""

    def layout(self, checkpoint: Checkpoint) -> Layout: ...

    def run(
        self,
        checkpoint: Checkpoint,
        picks: Picks,
        chunks: Iterator[Samples],
        memory: Memory = MAIN_MEMORY,
    ) -> Iterator[Array]:
        """Answer each (2, chunk) with (picks, 2, chunk), in order."""

    def account(self) -> RunSummary:
        """How the split since `begin` was computed."""

    def rest(self) -> None:
        """Give back working memory, and keep the networks."""
