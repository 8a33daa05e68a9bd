"""One split from start to finish: the file, the weights, the cache and the model process."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from backline_service import wire
from backline_service.errors import Conflict, InvalidArgument, LimitExceeded, RackError, quoted
from backline_service.jobs import Progress
from backline_service.workspace import Workspace
from backline_stems.model_process import ModelProcess
from backline_stems.modes import Mode
from backline_stems.orders import Order, OrderPart, Separation
from backline_stems.settings import Precision, Quality, StemsSettings
from backline_stems.split_cache import Split, SplitCache, key_of
from backline_stems.weights import SUMS_FILE, WeightsStore, is_published, sha256_of

FILES_IN_HAND = 3


@dataclass(frozen=True)
class SplitSpec:
    mode: Mode
    stems: Sequence[str]
    precision: Precision | None = None
    quality: Quality | None = None


@dataclass(frozen=True)
class SplitResult:
    split: Split
    cached: bool
    warnings: list[str]


class Splitter:
    """It runs one split at a time, since one takes the whole device."""

    def __init__(self, workspace: Workspace, settings: StemsSettings) -> None:
        self.weights = WeightsStore(settings)
        self.process = ModelProcess(settings.keep_warm_s)
        self._workspace = workspace
        self._settings = settings
        self._cache = SplitCache(workspace)
        self._cache.clear_scratch()

    def source(self, file: str) -> Path:
        """The file, if its header shows that it can be split. This blocks."""
        # numpy and the codecs stay out of an idle service.
        from backline_audio.files import encode, probe

        path = self._workspace.readable(file)
        info = probe(path)
        if info.channels > 2:
            raise InvalidArgument(
                f"{quoted(path.name)} has {info.channels} channels. Give a mono or stereo file."
            )
        most_frames = encode.MAX_WAV_BYTES // (info.channels * encode.FLOAT_BITS // 8)
        if info.frames > most_frames:
            raise LimitExceeded(
                f"{quoted(path.name)} is too long: at its rate and channels a stem's WAV holds "
                f"{most_frames // info.rate // 60} minutes. Cut it into parts."
            )
        return path

    async def split(
        self,
        file: str,
        mode: Mode,
        stems: Sequence[str],
        precision: Precision | None,
        progress: Progress,
        quality: Quality | None = None,
    ) -> SplitResult:
        spec = SplitSpec(mode, stems, precision, quality)
        (result,) = await self.split_all([file], spec, progress)
        if isinstance(result, RackError):
            raise result
        return result

    async def split_all(
        self, files: Sequence[str], spec: SplitSpec, progress: Progress
    ) -> list[SplitResult | RackError]:
        """While one file is separated, the next is hashed and the last goes to the disk.

        A file's own fault is its result. After any other, the files that are left share it.
        """
        parts, warnings = await asyncio.to_thread(self._parts, spec.mode, spec.stems, progress)
        device, in_hand = asyncio.Lock(), asyncio.Semaphore(FILES_IN_HAND)
        # Each is set once its file has the device, or is found to need none.
        turns = [asyncio.Event() for _ in files]
        faults: list[RackError] = []

        async def separate(number: int, order: Order) -> Separation:
            def report(fraction: float, message: str) -> None:
                which = f"File {number + 1} of {len(files)}. " if len(files) > 1 else ""
                progress((number + fraction) / len(files), which + message)

            await asyncio.gather(*(turn.wait() for turn in turns[:number]))
            async with device:
                turns[number].set()
                if faults:
                    raise faults[0]
                report(0, f"Loading {spec.mode.name}")
                order.more_follow = number + 1 < len(files)
                try:
                    return await self.process.separate(order, report)
                except RackError as error:
                    if error.code != "unreadable_audio":
                        faults.append(error)
                    raise

        async def split(number: int) -> SplitResult | RackError:
            try:
                async with in_hand:
                    split, cached = await self._split(
                        files[number], spec, parts, partial(separate, number)
                    )
            except (RackError, OSError) as error:
                return wire.error_of(wire.failure_of(error))
            finally:
                turns[number].set()
            return SplitResult(split, cached, warnings + split.separation.warnings)

        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(split(number)) for number in range(len(files))]
        finally:
            await asyncio.to_thread(self._cache.clear_scratch)
        return [task.result() for task in tasks]

    async def _split(
        self,
        file: str,
        spec: SplitSpec,
        parts: list[OrderPart],
        separate: Callable[[Order], Awaitable[Separation]],
    ) -> tuple[Split, bool]:
        """The split, and whether it is an earlier one."""
        source = await asyncio.to_thread(self.source, file)
        # Tried now, so that a workspace with no place for stems is refused before the long work.
        await asyncio.to_thread(self._cache.free_folder, source, spec.mode.name)
        overlap, published_overlap = self._settings.overlap_for(spec.quality)
        order = Order(
            source=source,
            folder=await asyncio.to_thread(self._cache.new_scratch),
            parts=parts,
            stems=list(spec.stems),
            remainder=spec.mode.remainder,
            precision=spec.precision or self._settings.precision,
            overlap=overlap,
            published_overlap=published_overlap,
        )
        content_hash = await asyncio.to_thread(sha256_of, source)
        key = key_of(order, spec.mode.name, content_hash, self._settings.device)
        if earlier := await asyncio.to_thread(self._cache.find, key):
            return earlier, True
        separation = await separate(order)
        if not source.exists() or await asyncio.to_thread(sha256_of, source) != content_hash:
            raise Conflict(f"{quoted(file)} changed while it was being split. Start again.")
        await asyncio.to_thread(self._cache.sync, order.folder)
        # Only renames, and kept off a thread so that a cancel cannot come between them.
        folder = self._cache.free_folder(source, spec.mode.name)
        return self._cache.keep(key, order.folder, folder, separation), False

    def _parts(
        self, mode: Mode, stems: Sequence[str], progress: Progress
    ) -> tuple[list[OrderPart], list[str]]:
        parts, warnings = [], []
        for part in mode.parts_for(stems):
            checkpoint = self.weights.checkpoint(part.network, lambda text: progress(0, text))
            outputs = {stem: list(names) for stem, names in part.stems.items()}
            parts.append(OrderPart(checkpoint=checkpoint, stems=outputs))
            if not is_published(part.network, checkpoint):
                warnings.append(
                    f"{part.network.name} ran on the weights listed in {SUMS_FILE}, "
                    "not on the published ones."
                )
        return parts, warnings
