"""Runs the engine and streams its audio to float WAV files, a few seconds at a time."""

import base64
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from backline_opendaw.engine.page import EnginePage
from backline_opendaw.engine.server import PageServer
from backline_opendaw.render.plan import Cut, Pass, Song
from backline_service.audio import Samples
from backline_service.audio.limits import MAX_AMPLITUDE
from backline_service.errors import Outcome, RackError, Timeout, Unavailable, quoted

# The engine works in blocks of 128 frames and drops the rest of a block that a step cuts short.
STEP_FRAMES = 128 * 1024
LOAD_DEADLINE_S = 180.0
STALL_DEADLINE_S = 45.0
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
        self._script_labels: dict[str, str] = {}

    async def open(self, project: bytes, pulses: Sequence[float]) -> tuple[Song, Findings]:
        request = {"od": base64.b64encode(project).decode(), "pulses": pulses}
        facts = await self._call("open", request, LOAD_DEADLINE_S)
        self._script_labels = facts["scripts"]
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
        await self._call("begin", asdict(source), LOAD_DEADLINE_S)
        self._check_loading()
        end = max(cut.end for cut in files)
        with ExitStack() as stack:
            writers = {
                cut: stack.enter_context(soundfile.SoundFile(path, "w", source.rate, 2, "FLOAT"))
                for cut, path in files.items()
            }
            for position in range(0, end, STEP_FRAMES):
                block = await self._step(min(STEP_FRAMES, end - position))
                for cut, writer in writers.items():
                    kept = block[max(0, cut.start - position) : max(0, cut.end - position)]
                    _check_numbers(kept, max(cut.start, position), source.rate)
                    writer.write(kept)
                advanced(len(block))
        await self._call("finish", None, self._stall_s)

    def engine_messages(self) -> list[str]:
        """The engine's complaints, with script devices called by their names."""
        messages = [text for text in self._page.warnings if ABSENT_FILE not in text]
        for device, label in self._script_labels.items():
            messages = [text.replace(f"device({device})", quoted(label)) for text in messages]
        return messages

    def _check_loading(self) -> None:
        """The engine would play on without a sample that is there but failed to load."""
        for text in self._page.warnings:
            if not text.startswith(DEVICE_MESSAGE) and ABSENT_FILE not in text:
                raise RackError(f"Nothing was written, because the engine reported: {text}")

    async def _step(self, frames: int) -> Samples:
        with self._server.inbox() as (address, posted):
            await self._call("step", {"frames": frames, "to": address}, self._stall_s)
        return np.frombuffer(posted[0], "<f4").reshape(2, frames).T

    async def _call(self, operation: str, argument: object, deadline_s: float) -> Any:
        try:
            return await self._page.call(operation, argument, deadline_s)
        except Timeout as error:
            raise Timeout(
                f"The render made no progress for {deadline_s:g} s, so it was stopped and nothing "
                "was written. A script device may be stuck in a loop.",
                outcome=Outcome.REFUSED,
            ) from error
        except Unavailable as error:
            raise Unavailable(
                "The openDAW engine stopped during the render, and nothing was written. Render "
                "again; if it stops again, the project's samples may not fit in memory.",
                outcome=Outcome.REFUSED,
            ) from error


def _check_numbers(block: Samples, position: int, rate: int) -> None:
    sound = np.abs(block) <= MAX_AMPLITUDE
    if not sound.all():
        seconds = (position + sound.all(axis=1).argmin()) / rate
        raise RackError(
            f"The engine's output is not audio (NaN or infinite) from {seconds:.2f} s, so nothing "
            "was written. Look for a feedback or a parameter that is out of range; rendering one "
            "track at a time finds it."
        )
