"""Warm networks on one device."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice

import numpy as np
import torch

from backline_audio.files import Samples
from backline_service.errors import LimitExceeded
from backline_stems.engine import hardware
from backline_stems.engine.gpu_memory import GpuMemory
from backline_stems.engine.memory import MAIN_MEMORY, Array, Memory
from backline_stems.engine.workers import Picks, RunSummary
from backline_stems.networks.layout import Layout
from backline_stems.networks.loading import load_separator
from backline_stems.networks.separator import Separator
from backline_stems.orders import BadWeights, Checkpoint
from backline_stems.settings import Precision, StemsSettings


@dataclass(frozen=True)
class _Loaded:
    checkpoint: Checkpoint
    asked_dtype: torch.dtype
    separator: Separator
    # The working memory of one chunk, or 0 if that is unknown.
    chunk_bytes: int


class Runner:
    def __init__(self, settings: StemsSettings) -> None:
        self.device = hardware.choose_device(settings.device)
        self._asked_batch = settings.batch
        self.batch = settings.batch or 1
        self._loaded: dict[str, _Loaded] = {}
        self._warnings: list[str] = []
        self._dtypes: set[torch.dtype] = set()
        if settings.threads:
            torch.set_num_threads(settings.threads)

    def begin(self, checkpoints: Sequence[Checkpoint], precision: Precision) -> None:
        dtype = torch.float32 if precision == "fp32" else hardware.fastest_dtype(self.device)
        self._warnings, self._dtypes = [], set()
        self._loaded = {
            name: loaded
            for name, loaded in self._loaded.items()
            if loaded.checkpoint in checkpoints and loaded.asked_dtype == dtype
        }
        for checkpoint in checkpoints:
            if checkpoint.name not in self._loaded:
                self._load(checkpoint, dtype)
            self._dtypes.add(self._loaded[checkpoint.name].separator.dtype)
        chunk_bytes = max((each.chunk_bytes for each in self._loaded.values()), default=0)
        self.batch = self._asked_batch or hardware.batch_that_fits(self.device, chunk_bytes)

    @property
    def memory(self) -> Memory:
        """Apple's GPUs share main memory, and gain nothing from keeping stems apart."""
        return GpuMemory(self.device, self.batch) if self.device.type == "cuda" else MAIN_MEMORY

    def layout(self, name: str) -> Layout:
        return self._loaded[name].separator.layout

    def run(
        self, name: str, chunks: Sequence[Samples], picks: Picks, memory: Memory = MAIN_MEMORY
    ) -> list[Array]:
        """Silence is answered with silence, at no cost."""
        sounding = [bool(chunk.any()) for chunk in chunks]
        waiting = [chunk for chunk, sounds in zip(chunks, sounding, strict=True) if sounds]
        answers: list[Array] = []
        while batch := waiting[len(answers) : len(answers) + self.batch]:
            answers.extend(self._attempt(name, batch, picks, memory))
        zero = memory.upload(np.zeros(1, np.float32))
        silence = memory.library.broadcast_to(zero, (len(picks), *chunks[0].shape))
        return [answers.pop(0) if sounds else silence for sounds in sounding]

    def account(self) -> RunSummary:
        names = sorted(hardware.PRECISION_NAMES[dtype] for dtype in self._dtypes)
        return RunSummary(self.device.type, "+".join(names), list(self._warnings))

    def rest(self) -> None:
        hardware.release_freed_memory(self.device)

    def _load(self, checkpoint: Checkpoint, dtype: torch.dtype) -> None:
        try:
            with torch.no_grad():
                separator = load_separator(checkpoint, self.device, dtype)
                shape = (1, 2, separator.layout.chunk)
                chunk_bytes = hardware.peak_bytes(
                    self.device, lambda: separator.forward(torch.rand(shape, device=self.device))
                )
        except Exception as error:
            if hardware.is_out_of_memory(error):
                raise self._too_large(checkpoint.name) from error
            if isinstance(error, BadWeights):
                raise
            # Whatever a library raises over a file that it cannot use.
            cause = " ".join(str(error).split())[:300]
            raise BadWeights(
                f"The {checkpoint.name} weights do not load. Replace or remove "
                f"{' and '.join(map(str, checkpoint.paths))}. {type(error).__name__}: {cause}"
            ) from error
        self._loaded[checkpoint.name] = _Loaded(checkpoint, dtype, separator, chunk_bytes)

    def _attempt(
        self, name: str, batch: Sequence[Samples], picks: Picks, memory: Memory
    ) -> list[Array]:
        """The answers, or none after a change that gives the next attempt a better chance."""
        loaded = self._loaded[name]
        try:
            with torch.inference_mode():
                mix = torch.as_tensor(self.memory.upload(np.stack(batch)), device=self.device)
                stems = _picked(loaded.separator.forward(mix), picks)
                if stems.sum().isfinite():
                    return list(memory.receive(stems))
        except Exception as error:
            if not hardware.is_out_of_memory(error):
                raise
            if len(batch) == 1:
                raise self._too_large(name) from error
            self.batch = len(batch) // 2
            self._warnings.append(f"Memory ran short, so the batch was halved to {self.batch}.")
            return []
        if loaded.separator.dtype is torch.float32:
            raise BadWeights(f"The {name} weights give NaN for this audio. Try another mode.")
        self._warnings.append(f"{name} overflowed 16 bits, so it went on in fp32.")
        self._dtypes.add(torch.float32)
        self._load(loaded.checkpoint, torch.float32)
        return []

    def _too_large(self, name: str) -> LimitExceeded:
        return LimitExceeded(
            f"The {self.device.type} has too little free memory for {name}, even one chunk at a "
            "time. Free some, or choose a lighter mode."
        )


def _picked(outputs: torch.Tensor, picks: Picks) -> torch.Tensor:
    if [list(pick) for pick in picks] == [[index] for index in range(outputs.shape[1])]:
        return outputs
    return torch.stack([reduce(torch.add, (outputs[:, at] for at in pick)) for pick in picks], 1)


@dataclass
class LocalWorker:
    """`Workers` on this machine's device."""

    runner: Runner

    @property
    def memory(self) -> Memory:
        return self.runner.memory

    def begin(self, checkpoints: Sequence[Checkpoint], precision: Precision) -> None:
        self.runner.begin(checkpoints, precision)

    def layout(self, checkpoint: Checkpoint) -> Layout:
        return self.runner.layout(checkpoint.name)

    def run(
        self,
        checkpoint: Checkpoint,
        picks: Picks,
        chunks: Iterator[Samples],
        memory: Memory = MAIN_MEMORY,
    ) -> Iterator[Array]:
        while batch := list(islice(chunks, self.runner.batch)):
            yield from self.runner.run(checkpoint.name, batch, picks, memory)

    def account(self) -> RunSummary:
        return self.runner.account()

    def rest(self) -> None:
        self.runner.rest()
