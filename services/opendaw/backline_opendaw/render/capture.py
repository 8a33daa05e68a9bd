"""Runs the engine and streams its audio to float WAV files, a few seconds at a time."""

import base64
import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from backline_audio.files import Samples
from backline_opendaw.engine.bridge import RenderPage
from backline_opendaw.render.background import in_background
from backline_opendaw.render.plan import Cut, Pass, SongTiming
from backline_opendaw.render.specs import CLICK, Progress
from backline_opendaw.render.split import SplitPass
from backline_opendaw.render.takes import Take, Write, open_takes
from backline_opendaw.render.track_cache import TrackCache
from backline_service.errors import Conflict, Outcome, RackError, Timeout, Unavailable, quoted

logger = logging.getLogger(__name__)

# Below either, starting an engine for each track costs more than it saves.
SPLIT_FROM_S = 10
SPLIT_FROM_TRACK_S = 60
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
    def __init__(self, lent: RenderPage, cache: TrackCache, split: str, stall_s: float) -> None:
        self._lent = lent
        self._page = lent.page
        self._server = lent.server
        self._cache = cache
        self._split_when = split
        self._stock_only = split == "never"
        self._tracks = 0
        self._stall_s = stall_s
        self._begin_s = LOAD_DEADLINE_S
        self._script_labels: dict[str, str] = {}

    async def open(self, project: bytes, pulses: Sequence[float]) -> tuple[SongTiming, Findings]:
        request = {"od": base64.b64encode(project).decode(), "pulses": pulses}
        facts = await self._call("open", request, LOAD_DEADLINE_S)
        self._script_labels = facts["scripts"]
        self._tracks = facts["tracks"]
        self._stock_only |= facts["needs_stock_worker"]
        if self._script_labels:
            self._stall_s = min(self._stall_s, SCRIPT_DEADLINE_S)
            self._begin_s = SCRIPT_DEADLINE_S + BEGIN_S_PER_MB * len(project) / 1e6
        seconds_at = dict(zip(pulses, facts["seconds"], strict=True))
        song = SongTiming(
            facts["end_s"], facts["repeated_s"], seconds_at, frozenset(facts["units"])
        )
        return song, Findings(
            missing_samples=tuple(facts["missing"]["samples"]),
            missing_soundfonts=tuple(facts["missing"]["soundfonts"]),
            has_regions=facts["has_regions"],
            endless_markers=tuple(facts["endless"]),
        )

    async def run(self, source: Pass, files: Mapping[Cut, Take], report: Progress) -> None:
        """Writes each cut to its file. `report` gets the share that is done, and a note on how."""
        taps = sorted(
            {tap for cut in files for tap in cut.taps}, key=lambda tap: (tap == CLICK, tap)
        )
        end = max(cut.end for cut in files)
        await self._lent.finish_background_tasks()
        if self._stock_only or not await self._split(source, taps, files, report):
            async with open_takes(files, taps) as write:
                await self._stock_pass(source, taps, end, write, report)

    def _worth_splitting(self, seconds: float) -> bool:
        long = seconds >= SPLIT_FROM_S and seconds * self._tracks >= SPLIT_FROM_TRACK_S
        return long or self._split_when == "always"

    async def _split(
        self, source: Pass, taps: Sequence[str], files: Mapping[Cut, Take], report: Progress
    ) -> bool:
        """Whether it wrote the takes. If not, the stock pass will, or will say what is wrong."""
        end = max(cut.end for cut in files)
        heard_from = asdict(source) | {"frame": min(cut.start for cut in files)}
        start = await self._call("passStart", heard_from, LOAD_DEADLINE_S)
        deadlines = {"load_s": LOAD_DEADLINE_S, "stall_s": self._stall_s}
        split = SplitPass(self._lent, self._call, source, taps, end, start=start, **deadlines)
        seconds = (end - start) / source.rate
        try:
            await split.divide(self._cache if self._worth_splitting(seconds) else None)
            async with open_takes(files, taps) as write:
                await split.run(self._cache, write, report)
        except (Conflict, Timeout, Unavailable):
            raise
        except (OSError, RackError) as error:
            logger.warning("Using the stock pass, because the split failed: %s", error)
            await split.abandon()
            return False
        return True

    async def _stock_pass(
        self, source: Pass, taps: Sequence[str], end: int, write: Write, report: Progress
    ) -> None:
        await self._begin(source, taps)
        position, blocks = 0, MIN_STEP_BLOCKS
        while position < end:
            frames = min(BLOCK_FRAMES * blocks, end - position)
            started = time.monotonic()
            audio = await self._step(frames)
            self._check_scripts()
            await in_background(partial(write, audio, position))
            position += frames
            report(position / end, "")
            fitting = round(blocks * STEP_S / (time.monotonic() - started))
            blocks = max(
                MIN_STEP_BLOCKS, min(fitting, MAX_STEP_BLOCKS, MAX_BLOCKS_POSTED // len(taps))
            )
        await self._call("finish", None, self._stall_s)
        self._check_scripts()

    @property
    def repeatable(self) -> bool:
        """A script may sound different each time."""
        return not self._script_labels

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
        self._lent.give_way()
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
