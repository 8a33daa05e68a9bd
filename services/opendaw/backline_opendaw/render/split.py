"""A pass as several engines: one for each track that is not cached, and one that mixes them all.

The page decides what each engine is given. The mix follows the tracks as they are written.
"""

import asyncio
import hashlib
import logging
import math
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from itertools import product
from typing import Any

import numpy as np

from backline_opendaw.engine.bridge import RenderPage
from backline_opendaw.render.background import in_background
from backline_opendaw.render.chunks import CHUNK_BYTES, CHUNK_FRAMES, packed, unpacked
from backline_opendaw.render.plan import Pass
from backline_opendaw.render.specs import Progress
from backline_opendaw.render.takes import Write
from backline_opendaw.render.track_cache import TrackAudio, TrackCache

logger = logging.getLogger(__name__)

Call = Callable[[str, object, float], Awaitable[Any]]

# Steps grow while they are quick, so a heavy song on a busy machine is not taken for stuck.
QUICK_STEP_S = 1.0
FIRST_STEP_CHUNKS = 4
MAX_STEP_CHUNKS = 32
MAX_STEP_BYTES = 16 * 2**20
# The mix asks for a step before it takes the last, so it can be two steps past what it has mixed.
LEAD_CHUNKS = 2 * MAX_STEP_CHUNKS
# Up to this size a pass's tracks stay in the page, and reach the mix without leaving it.
MAX_RESIDENT_BYTES = 256 * 2**20
# A step may wait for the one before it, and is longer than a step of the stock pass.
STEP_DEADLINE_FACTOR = 2
RESAMPLER = f"soxr {version('soxr')}"


class SplitPass:
    def __init__(
        self,
        page: RenderPage,
        call: Call,
        source: Pass,
        taps: Sequence[str],
        frames: int,
        *,
        load_s: float,
        stall_s: float,
        start: int = 0,
    ) -> None:
        """It plays the song's frames from `start`, a whole number of chunks, up to `frames`."""
        self._start = start
        self._page = page
        self._call = call
        self._source = source
        self._taps = taps
        self._chunks = math.ceil((frames - start) / CHUNK_FRAMES)
        self._load_s = load_s
        self._stall_s = stall_s
        self._described: list[dict[str, Any]] = []
        self._tracks: list[TrackAudio] = []
        self._ready: list[int] = []  # chunks, for each track
        self._resident = False
        self._sent: list[int] = []
        self._written = asyncio.Condition()
        self._chunks_done = 0
        self._unstarted = 0  # tracks that wait for an engine
        self._mixed = 0  # chunks

    async def divide(self, cache: TrackCache | None) -> None:
        """Tracks for which no cache has room stay in the mix, which may so be the whole song."""
        request = asdict(self._source) | {
            "taps": self._taps,
            "start": self._start,
            "max_tracks": cache.capacity(self._chunks) if cache else 0,
        }
        self._described = await self._call("split", request, self._load_s)

    async def run(self, cache: TrackCache, write: Write, report: Progress) -> None:
        keys = [self._key(track) for track in self._described]
        with ExitStack() as files:
            self._tracks = files.enter_context(cache.tracks(keys, self._chunks))
            self._ready = [track.chunks for track in self._tracks]
            missing = [number for number, chunks in enumerate(self._ready) if not chunks]
            self._unstarted = len(missing)
            if keys:
                await self._hold(keys, missing)
            note = f", with {len(keys) - len(missing)} of {len(keys)} tracks from the cache"

            def advanced(chunks: int) -> None:
                self._chunks_done += chunks
                report(
                    self._chunks_done / (self._chunks * (len(missing) + 1)), note if keys else ""
                )

            try:
                async with asyncio.TaskGroup() as group:
                    for number in missing:
                        group.create_task(self._render_track(number, advanced))
                    group.create_task(self._mix(write, advanced))
            except ExceptionGroup as failures:
                raise failures.exceptions[0] from None
            if self._resident and missing:
                storing = self._store(missing, files.pop_all())
                self._page.background_tasks.append(asyncio.create_task(storing))

    async def abandon(self) -> None:
        """Ends the engines, and drops every track that may have been the cause."""
        for track in self._tracks:
            track.discard()
        await self._call("stopParts", list(range(len(self._described) + 1)), self._stall_s)

    def _key(self, track: dict[str, Any]) -> str:
        """All that the track's engine is made of and is given."""
        files = self._page.server.stamps(track["samples"], track["soundfonts"])
        parts = self._page.build, RESAMPLER, self._source.rate, track["unit"], track["digest"]
        return hashlib.sha256(
            repr((parts, files, self._start, track["shifts"])).encode()
        ).hexdigest()

    async def _hold(self, keys: Sequence[str], missing: Sequence[int]) -> None:
        """Has the page keep the tracks if they fit, and finds those that the mix must be sent."""
        self._resident = len(keys) * self._chunks * CHUNK_BYTES <= MAX_RESIDENT_BYTES
        request = {"keys": keys if self._resident else [], "chunks": self._chunks}
        request["missing"] = [keys[number] for number in missing]
        held = await self._call("holdTracks", request, self._stall_s)
        in_page = {*held, *missing} if self._resident else set()
        self._sent = [number for number in range(len(keys)) if number not in in_page]

    async def _render_track(self, number: int, advanced: Callable[[int], None]) -> None:
        async def take(audio: bytes, first: int, chunks: int) -> None:
            if not self._resident:
                await in_background(partial(self._append, number, audio))
            async with self._written:
                self._ready[number] = first + chunks
                self._written.notify_all()
                # Far ahead of the mix, a track would only take the processor from it.
                await self._written.wait_for(
                    lambda: self._unstarted or first <= self._mixed + LEAD_CHUNKS
                )
            advanced(chunks)

        async with self._page.engine_slots:
            self._unstarted -= 1
            await self._play(number, 1, take)
        if not self._resident:
            self._keep(number)

    async def _store(self, numbers: Sequence[int], files: ExitStack) -> None:
        """Copies resident tracks to the cache. It is slow, so the render does not wait for it."""
        with files:
            failures = await asyncio.gather(*map(self._copy, numbers), return_exceptions=True)
        if error := next(filter(None, failures), None):
            logger.warning("Some tracks were not cached: %s", error)

    async def _copy(self, number: int) -> None:
        longest = MAX_STEP_BYTES // CHUNK_BYTES
        async with self._page.engine_slots:
            for first in range(0, self._chunks, longest):
                piece = {
                    "part": number,
                    "first": first,
                    "chunks": min(longest, self._chunks - first),
                }
                with self._page.server.inbox() as (address, posted):
                    await self._call("postTrack", piece | {"to": address}, self._stall_s)
                await in_background(partial(self._append, number, posted[0]))
        self._keep(number)

    def _append(self, number: int, parcel: bytes) -> None:
        for chunk in unpacked(parcel):
            self._tracks[number].append(chunk)

    def _keep(self, number: int) -> None:
        # A sample that came or went meanwhile may or may not have been heard.
        if self._key(self._described[number]) == self._tracks[number].key:
            self._tracks[number].keep()

    async def _mix(self, write: Write, advanced: Callable[[int], None]) -> None:
        taps = len(self._taps)

        def unpack(audio: bytes, first: int) -> None:
            chunks = list(unpacked(audio))
            frames = np.empty((taps, len(chunks) // taps, CHUNK_FRAMES, 2), np.float32)
            for number, chunk in enumerate(chunks):
                place = frames[number % taps, number // taps]
                place[:, 0], place[:, 1] = np.frombuffer(chunk, "<f4").reshape(2, -1)
            write(frames.reshape(taps, -1, 2), self._start + first * CHUNK_FRAMES)

        async def take(audio: bytes, first: int, chunks: int) -> None:
            async with self._written:
                self._mixed = first + chunks
                self._written.notify_all()
            await in_background(partial(unpack, audio, first))
            advanced(chunks)

        # It takes no slot, so that it runs beside the tracks and ends just after them.
        await self._play(len(self._tracks), taps, take)

    async def _play(
        self,
        part: int,
        taps: int,
        take: Callable[[bytes, int, int], Awaitable[None]],
    ) -> None:
        """Runs one engine to the end. It is kept a step ahead, so that it never waits for audio."""
        mixing = part == len(self._tracks)
        sent = self._sent if mixing else []
        steps: list[tuple[asyncio.Task[bytes], int, int]] = []
        streamed_channels = await self._call("startPart", part, self._load_s)
        pairs = len(sent) + taps + streamed_channels // 2
        longest = max(1, min(MAX_STEP_CHUNKS, MAX_STEP_BYTES // CHUNK_BYTES // pairs))
        self._page.give_way()
        first, size = 0, min(FIRST_STEP_CHUNKS, longest)
        try:
            while first < self._chunks or steps:
                started = time.monotonic()
                if chunks := min(size, self._chunks - first):
                    audio = await self._read(first, chunks) if mixing else None
                    step = asyncio.create_task(self._step(part, first, chunks, audio))
                    steps.append((step, first, chunks))
                    first += chunks
                if len(steps) > 1 or not chunks:
                    await take(await steps[0][0], *steps[0][1:])
                    del steps[0]
                quick = time.monotonic() - started < QUICK_STEP_S
                size = min(2 * size, longest) if quick else max(1, size // 2)
        finally:
            for step, *_ in steps:
                step.cancel()
            await asyncio.gather(*(step for step, *_ in steps), return_exceptions=True)
        await self._call("stopParts", [part], self._stall_s)

    async def _read(self, first: int, chunks: int) -> memoryview | None:
        """Waits until every track has these chunks, and gives those that the page lacks."""
        async with self._written:
            end = first + chunks
            await self._written.wait_for(lambda: all(ready >= end for ready in self._ready))
        feeds = [self._tracks[number] for number in self._sent]

        def read() -> Iterator[memoryview]:
            chunk = memoryview(bytearray(CHUNK_BYTES))
            for track, number in product(feeds, range(first, end)):
                track.read_into(chunk, number)
                yield chunk

        return await in_background(partial(packed, read())) if feeds else None

    async def _step(self, part: int, first: int, chunks: int, audio: memoryview | None) -> bytes:
        server = self._page.server
        with server.inbox() as (address, posted), server.outbox(audio) as source:
            step: dict[str, object] = {
                "part": part,
                "first": first,
                "chunks": chunks,
                "sent": self._sent,
            }
            step |= {"from": source, "to": address}
            await self._call("stepPart", step, STEP_DEADLINE_FACTOR * self._stall_s)
        return b"".join(posted)
