"""One split from start to finish: the file, the weights, the cache and the model process."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from backline_service.errors import Conflict, InvalidArgument, LimitExceeded, quoted
from backline_service.jobs import Progress
from backline_service.workspace import Workspace
from backline_stems.model_process import ModelProcess
from backline_stems.modes import Mode
from backline_stems.orders import Order, OrderPart
from backline_stems.settings import Precision, StemsSettings
from backline_stems.split_cache import Split, SplitCache, key_of
from backline_stems.weights import SUMS_FILE, WeightsStore, is_published, sha256_of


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
    ) -> SplitResult:
        source = await asyncio.to_thread(self.source, file)
        # Tried now, so that a workspace with no place for stems is refused before the long work.
        await asyncio.to_thread(self._cache.free_folder, source, mode.name)
        parts, warnings = await asyncio.to_thread(self._parts, mode, stems, progress)
        try:
            order = Order(
                source=source,
                folder=await asyncio.to_thread(self._cache.new_scratch),
                parts=parts,
                stems=list(stems),
                remainder=mode.remainder,
                precision=precision or self._settings.precision,
                overlap=self._settings.overlap,
            )
            content_hash = await asyncio.to_thread(sha256_of, source)
            key = key_of(order, mode.name, content_hash, self._settings.device)
            split = await asyncio.to_thread(self._cache.find, key)
            cached = split is not None
            if split is None:
                progress(0, f"Loading {mode.name}")
                separation = await self.process.separate(order, progress)
                if (
                    not source.exists()
                    or await asyncio.to_thread(sha256_of, source) != content_hash
                ):
                    raise Conflict(f"{quoted(file)} changed while it was being split. Start again.")
                # Only renames, and kept off a thread so that a cancel cannot come between them.
                folder = self._cache.free_folder(source, mode.name)
                split = self._cache.keep(key, order.folder, folder, separation)
        finally:
            await asyncio.to_thread(self._cache.clear_scratch)
        return SplitResult(split, cached, warnings + split.separation.warnings)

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
