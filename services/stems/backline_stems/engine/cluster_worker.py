"""What runs in each Ray actor: a runner, and its machine's copy of the weights."""

from collections.abc import Sequence
from dataclasses import dataclass

from backline_audio.files import Samples
from backline_service.workspace import write_atomically
from backline_stems.engine.workers import Picks, RunSummary
from backline_stems.networks.layout import Layout
from backline_stems.orders import Checkpoint
from backline_stems.settings import Precision, StemsSettings
from backline_stems.weights import sha256_of


@dataclass(frozen=True)
class Readiness:
    layouts: dict[str, Layout]
    batch: int


class ClusterWorker:
    def __init__(self, settings: StemsSettings) -> None:
        # The process that starts the actors imports this module too, and needs no torch.
        from backline_stems.engine.runner import Runner

        self._runner = Runner(settings)
        # This machine's own cache, which need not be where the rack's is.
        self._folder = StemsSettings().downloads / "by-hash"

    def lacks(self, hashes: Sequence[str]) -> list[str]:
        paths = (self._folder / each for each in hashes)
        return [path.name for path in paths if not path.is_file() or sha256_of(path) != path.name]

    def store(self, sha256: str, content: bytes) -> None:
        write_atomically(self._folder / sha256, content)

    def begin(self, checkpoints: Sequence[Checkpoint], precision: Precision) -> Readiness:
        local = [
            each.model_copy(update={"paths": tuple(self._folder / name for name in each.hashes)})
            for each in checkpoints
        ]
        self._runner.begin(local, precision)
        layouts = {each.name: self._runner.layout(each.name) for each in checkpoints}
        return Readiness(layouts, self._runner.batch)

    def run(
        self, name: str, chunks: Sequence[Samples], picks: Picks
    ) -> tuple[list[Samples], RunSummary]:
        return self._runner.run(name, chunks, picks), self._runner.account()

    def rest(self) -> None:
        self._runner.rest()
