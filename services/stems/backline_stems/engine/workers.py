"""Where chunks are computed: on this machine's device, or on a cluster's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from typing import TYPE_CHECKING, Protocol

from backline_audio.files import Samples
from backline_service.errors import Unavailable
from backline_stems.networks.layout import Layout
from backline_stems.orders import Checkpoint
from backline_stems.settings import Precision, StemsSettings

# Only a process that computes imports torch. On a cluster, the model process does not.
if TYPE_CHECKING:
    from backline_stems.engine.runner import Runner

# For each stem wanted, the indexes of the network's outputs that add up to it.
Picks = Sequence[Sequence[int]]


@dataclass(frozen=True)
class Account:
    device: str
    precision: str
    warnings: list[str]


class Workers(Protocol):
    def begin(self, checkpoints: Sequence[Checkpoint], precision: Precision) -> None:
        """Have these networks ready for a split, and no others."""

    def layout(self, checkpoint: Checkpoint) -> Layout: ...

    def run(
        self, checkpoint: Checkpoint, picks: Picks, chunks: Iterator[Samples]
    ) -> Iterator[Samples]:
        """Answer each (2, chunk) with (picks, 2, chunk), in order."""

    def account(self) -> Account:
        """How the split since `begin` was computed."""

    def rest(self) -> None:
        """Give back working memory, and keep the networks."""


@dataclass
class LocalWorker:
    runner: "Runner"

    def begin(self, checkpoints: Sequence[Checkpoint], precision: Precision) -> None:
        self.runner.begin(checkpoints, precision)

    def layout(self, checkpoint: Checkpoint) -> Layout:
        return self.runner.layout(checkpoint.name)

    def run(
        self, checkpoint: Checkpoint, picks: Picks, chunks: Iterator[Samples]
    ) -> Iterator[Samples]:
        while batch := list(islice(chunks, self.runner.batch)):
            yield from self.runner.run(checkpoint.name, batch, picks)

    def account(self) -> Account:
        return self.runner.account()

    def rest(self) -> None:
        self.runner.rest()


def open_workers(settings: StemsSettings) -> Workers:
    if not settings.cluster:
        from backline_stems.engine.runner import Runner

        return LocalWorker(Runner(settings))
    if not find_spec("ray"):
        raise Unavailable('A cluster needs Ray. Install it with: pip install ".[cluster]"')
    from backline_stems.engine.cluster import Cluster

    return Cluster(settings.cluster, settings)
