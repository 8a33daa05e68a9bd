"""Spreads one split's chunks over a Ray cluster. No other module imports Ray.

Audio and weights travel through Ray's object store, so no disk is shared. Computing a chunk changes
nothing, so one that was on a lost machine is simply given to another.
"""

import logging
import os
import socket
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from backline_audio.files import Samples
from backline_service.errors import RackError, Unavailable
from backline_stems.engine.cluster_worker import ClusterWorker, Readiness
from backline_stems.engine.memory import MAIN_MEMORY, Memory
from backline_stems.engine.workers import Picks, RunSummary
from backline_stems.networks.layout import Layout
from backline_stems.orders import Checkpoint
from backline_stems.settings import ALLOCATOR_VARIABLES, Precision, StemsSettings

log = logging.getLogger(__name__)

CONNECT_S = 5
# A GPU that another program has reserved would keep its actor pending for ever.
START_S = 60
LOAD_S = 600
# One being computed and one on its way.
BATCHES_PER_WORKER = 2

# A node's id, and which of its GPUs.
Seat = tuple[str, int]


@dataclass
class _Task:
    chunks: list[Samples]
    seat: Seat
    answer: Any


class Cluster:
    memory = MAIN_MEMORY

    def __init__(self, address: str, settings: StemsSettings) -> None:
        self._address, self._settings = address, settings
        self._actors: dict[Seat, Any] = {}
        self._ready: dict[Seat, Readiness] = {}
        self._summaries: dict[Seat, RunSummary] = {}
        self._lost = 0
        _connect(address)

    def begin(self, checkpoints: Sequence[Checkpoint], precision: Precision) -> None:
        self._summaries, self._lost = {}, 0
        self._seat_actors()
        paths = {h: p for each in checkpoints for h, p in zip(each.hashes, each.paths, strict=True)}
        lacking = self._ask_all(START_S, "lacks", list(paths))
        for sha256 in set().union(*lacking.values()):
            content = ray.put(paths[sha256].read_bytes())
            needy = [seat for seat in self._actors if sha256 in lacking[seat]]
            self._gather(LOAD_S, {s: self._actors[s].store.remote(sha256, content) for s in needy})
        self._ready = self._ask_all(LOAD_S, "begin", checkpoints, precision)

    def layout(self, checkpoint: Checkpoint) -> Layout:
        return next(iter(self._ready.values())).layouts[checkpoint.name]

    def run(
        self,
        checkpoint: Checkpoint,
        picks: Picks,
        chunks: Iterator[Samples],
        memory: Memory = MAIN_MEMORY,
    ) -> Iterator[Samples]:
        tasks: deque[_Task] = deque()

        def send(batch: list[Samples]) -> _Task:
            _, unfinished = ray.wait([t.answer for t in tasks], num_returns=len(tasks), timeout=0)
            busy = [task.seat for task in tasks if task.answer in unfinished]
            seat = min(self._actors, key=busy.count)
            return _Task(batch, seat, self._actors[seat].run.remote(checkpoint.name, batch, picks))

        size = min(each.batch for each in self._ready.values())
        while True:
            while len(tasks) < BATCHES_PER_WORKER * len(self._actors) and (
                batch := list(islice(chunks, size))
            ):
                tasks.append(send(batch))
            if not tasks:
                return
            task = tasks.popleft()
            if answered := self._gather(None, {task.seat: task.answer}):
                stems, self._summaries[task.seat] = answered[task.seat]
                yield from stems
            else:
                tasks.appendleft(send(task.chunks))

    def account(self) -> RunSummary:
        summaries = self._summaries.values()
        devices = "+".join(sorted({each.device for each in summaries}))
        precisions = {name for each in summaries for name in each.precision.split("+")}
        warnings = sorted({warning for each in summaries for warning in each.warnings})
        if self._lost:
            warnings.append(
                f"{self._lost} of the cluster's workers died or did not answer. "
                "The others did the work."
            )
        return RunSummary(f"{devices} x{len(summaries)}", "+".join(sorted(precisions)), warnings)

    def rest(self) -> None:
        for actor in self._actors.values():
            actor.rest.remote()

    def _seat_actors(self) -> None:
        """One for each GPU, or for each machine where there is no GPU to use."""
        listed = ray.nodes()  # type: ignore[no-untyped-call]
        nodes = {node["NodeID"]: node["Resources"] for node in listed if node["Alive"]}
        seats: dict[Seat, dict[str, float]] = {}
        if self._settings.device in ("auto", "cuda"):
            seats = {
                (node, index): {"num_gpus": 1, "num_cpus": 0}
                for node, has in nodes.items()
                for index in range(int(has.get("GPU", 0)))
            }
        seats = seats or {
            (node, 0): {"num_cpus": has["CPU"]} for node, has in nodes.items() if has.get("CPU")
        }
        for seat in self._actors.keys() - seats.keys():
            ray.kill(self._actors.pop(seat))
        for seat in seats.keys() - self._actors.keys():
            self._actors[seat] = (
                ray.remote(ClusterWorker)
                .options(
                    **seats[seat],
                    scheduling_strategy=NodeAffinitySchedulingStrategy(seat[0], soft=False),
                    runtime_env={"env_vars": ALLOCATOR_VARIABLES},
                )
                .remote(self._settings)
            )

    def _ask_all(self, patience_s: float, method: str, *arguments: object) -> dict[Seat, Any]:
        calls = {s: getattr(actor, method).remote(*arguments) for s, actor in self._actors.items()}
        return self._gather(patience_s, calls)

    def _gather(self, patience_s: float | None, calls: dict[Seat, Any]) -> dict[Seat, Any]:
        """The answers of the workers that gave one. The others are let go."""
        done, _ = ray.wait(list(calls.values()), num_returns=len(calls), timeout=patience_s)
        answers = {}
        for seat, call in calls.items():
            try:
                answers[seat] = ray.get(call, timeout=None if call in done else 0)
            except RayTaskError as error:
                if isinstance(error.cause, RackError):
                    raise error.cause from None
                self._let_go(seat, error)
            except RayError as error:
                self._let_go(seat, error)
        if not self._actors:
            raise Unavailable(
                f"The Ray cluster at {self._address} has no working machine with a free GPU or "
                "CPU. Each needs this version of Backline. `ray status` shows them, and the "
                "rack's log says why any failed."
            )
        return answers

    def _let_go(self, seat: Seat, error: Exception) -> None:
        if actor := self._actors.pop(seat, None):
            log.warning("lost a worker on node %s: %s", seat[0][:8], error)
            self._lost += 1
            ray.kill(actor)


def _connect(address: str) -> None:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    host, _, port = address.rpartition(":")
    try:
        # Ray itself goes on trying a dead address for minutes.
        socket.create_connection((host.strip("[]"), int(port)), CONNECT_S).close()
        ray.init(address, log_to_driver=False, logging_level=logging.WARNING)
    except (OSError, ValueError, OverflowError, RuntimeError, RayError) as error:
        raise Unavailable(
            f"The Ray cluster at {address} cannot be joined ({error}). BACKLINE_STEMS_CLUSTER is "
            "its head's HOST:PORT, and this machine must be one of its nodes. Unset it to "
            "separate here."
        ) from error
