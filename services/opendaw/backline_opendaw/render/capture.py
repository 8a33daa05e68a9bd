"""Runs the engine and streams its audio to float WAV files, a few seconds at a time."""

import base64
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from backline_opendaw.engine.page import EnginePage
from backline_opendaw.engine.priority import lower_process
from backline_opendaw.engine.server import PageServer
from backline_opendaw.render.background import in_background
from backline_opendaw.render.count_in import lead_in
from backline_opendaw.render.plan import Cut, Pass, Song
from backline_opendaw.render.specs import CLICK
from backline_service.audio import Samples
from backline_service.audio.limits import MAX_AMPLITUDE
from backline_service.errors import Conflict, Outcome, RackError, Timeout, Unavailable, quoted

# The engine works in blocks of 128 frames and drops the rest of a block that a step cuts short.
BLOCK_FRAMES = 128
# Steps are sized to take about this long, so a heavy song on a busy machine is not taken for stuck.
STEP_S = 1.0
MIN_STEP_BLOCKS = 64
MAX_STEP_BLOCKS = 1024
MAX_BLOCKS_POSTED = 32 * 1024
LOAD_DEADLINE_S = 180.0
STALL_DEADLINE_S = 45.0
SCRIPT_DEADLINE_S = 20.0
BEGIN_S_PER_MB = 10.0
DEVICE_MESSAGE = "device("
# The page's reason for a file that `Findings` already names as missing.
ABSENT_FILE = "the file is not in the workspace"


@dataclass(frozen=True)
class Findings:
    """What was wrong with the project, though it could be rendered."""

    missing_samples: tuple[str, ...]
    missing_soundfonts: tuple[str, ...]
    has_regions: bool
    endless_markers: tuple[str, ...]


class Capture:
    def __init__(self, page: EnginePage, server: PageServer, stall_s: float) -> None:
        self._page = page
        self._server = server
        self._stall_s = stall_s
        self._begin_s = LOAD_DEADLINE_S
        self._script_labels: dict[str, str] = {}

    async def open(self, project: bytes, pulses: Sequence[float]) -> tuple[Song, Findings]:
        request = {"od": base64.b64encode(project).decode(), "pulses": pulses}
        facts = await self._call("open", request, LOAD_DEADLINE_S)
        self._script_labels = facts["scripts"]
        if self._script_labels:
            self._stall_s = min(self._stall_s, SCRIPT_DEADLINE_S)
            self._begin_s = SCRIPT_DEADLINE_S + BEGIN_S_PER_MB * len(project) / 1e6
        seconds_at = dict(zip(pulses, facts["seconds"], strict=True))
        song = Song(facts["end_s"], facts["repeated_s"], seconds_at, frozenset(facts["units"]))
        return song, Findings(
            missing_samples=tuple(facts["missing"]["samples"]),
            missing_soundfonts=tuple(facts["missing"]["soundfonts"]),
            has_regions=facts["has_regions"],
            endless_markers=tuple(facts["endless"]),
        )

    async def run(
        self, source: Pass, files: Mapping[Cut, Path], advanced: Callable[[int], None]
    ) -> None:
        """Writes each cut to its file, and tells `advanced` the frames done in each step."""
        taps = sorted(
            {tap for cut in files for tap in cut.taps}, key=lambda tap: (tap == CLICK, tap)
        )
        await self._begin(source, taps)
        end = max(cut.end for cut in files)
        with ExitStack() as stack:
            writers = {
                cut: stack.enter_context(soundfile.SoundFile(path, "w", source.rate, 2, "FLOAT"))
                for cut, path in files.items()
            }
            for cut, writer in writers.items():
                writer.write(lead_in(cut.count_in, source.rate))
            position, blocks = 0, MIN_STEP_BLOCKS
            while position < end:
                frames = min(BLOCK_FRAMES * blocks, end - position)
                started = time.monotonic()
                pairs = dict(zip(taps, await self._step(frames), strict=True))
                self._check_scripts()
                await in_background(partial(_write, writers, pairs, position))
                advanced(frames)
                position += frames
                fitting = round(blocks * STEP_S / (time.monotonic() - started))
                blocks = max(
                    MIN_STEP_BLOCKS, min(fitting, MAX_STEP_BLOCKS, MAX_BLOCKS_POSTED // len(taps))
                )
        await self._call("finish", None, self._stall_s)
        self._check_scripts()

    def engine_messages(self) -> list[str]:
        return [text for text in self._page.warnings if ABSENT_FILE not in text]

    async def _begin(self, source: Pass, taps: Sequence[str]) -> None:
        try:
            await self._call("begin", asdict(source) | {"taps": taps}, self._begin_s)
        except RackError as error:
            if type(error) is not RackError or not self._script_labels:
                raise
            cause = error.message.partition(": ")[2]
            raise _script_failed(self._script_labels.values(), cause) from error
        for process in self._page.processes:
            lower_process(process)
        await self._call("play", None, LOAD_DEADLINE_S)
        self._check_loading()

    def _check_scripts(self) -> None:
        """The engine would silence the device and play on."""
        for text in self._page.warnings:
            for device, label in self._script_labels.items():
                if text.startswith(prefix := f"{DEVICE_MESSAGE}{device}): "):
                    raise _script_failed([label], text.removeprefix(prefix))

    def _check_loading(self) -> None:
        """The engine would play on without a sample that is there but failed to load."""
        for text in self._page.warnings:
            if not text.startswith(DEVICE_MESSAGE) and ABSENT_FILE not in text:
                raise Conflict(f"Nothing was written, because the engine reported: {text}")

    async def _step(self, frames: int) -> Samples:
        """Shaped (taps, frames, 2)."""
        with self._server.inbox() as (address, posted):
            await self._call("step", {"frames": frames, "to": address}, self._stall_s)
        return np.frombuffer(posted[0], "<f4").reshape(-1, 2, frames).transpose(0, 2, 1)

    async def _call(self, operation: str, argument: object, deadline_s: float) -> Any:
        try:
            return await self._page.call(operation, argument, deadline_s)
        except Timeout as error:
            scripts = _listed(self._script_labels.values())
            cause = f"The script of {scripts} may never end: mend it, or bypass the device."
            raise Timeout(
                f"The render made no progress for {deadline_s:.3g} s, so it was stopped and "
                f"nothing was written. {cause if scripts else 'Render again.'}",
                outcome=Outcome.REFUSED,
            ) from error
        except Unavailable as error:
            raise Unavailable(
                "The openDAW engine stopped during the render, and nothing was written. Render "
                "again; if it stops again, the project's samples may not fit in memory.",
                outcome=Outcome.REFUSED,
            ) from error


def _listed(labels: Iterable[str]) -> str:
    return " or ".join(map(quoted, sorted(set(labels))[:10]))


def _script_failed(labels: Iterable[str], cause: str) -> Conflict:
    return Conflict(
        f"The script of {_listed(labels)} failed, so nothing was written: {cause.rstrip('.')}. "
        "Mend it with daw_script, or bypass the device."
    )


def _write(
    writers: Mapping[Cut, soundfile.SoundFile], pairs: Mapping[str, Samples], position: int
) -> None:
    for cut, writer in writers.items():
        kept = slice(max(0, cut.start - position), max(0, cut.end - position))
        block = np.sum([pairs[tap][kept] for tap in cut.taps], axis=0) * np.float32(cut.gain)
        _check_numbers(block, max(cut.start, position), cut.source.rate)
        writer.write(block)


def _check_numbers(block: Samples, position: int, rate: int) -> None:
    sound = np.abs(block) <= MAX_AMPLITUDE
    if not sound.all():
        seconds = (position + sound.all(axis=1).argmin()) / rate
        raise Conflict(
            f"The engine's output is not audio (NaN or infinite) from {seconds:.2f} s, so nothing "
            "was written. Look for a feedback or a parameter that is out of range; rendering one "
            "track at a time finds it."
        )
