"""Audio files as samples for new tracks: one for a file, or for each of many channels."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from backline_audio.files import AudioInfo, probe
from backline_audio.metering.meter import SILENCE_DBFS
from backline_opendaw.engine.samples import SAMPLE_BYTES, Advanced, Sample, SampleStore
from backline_service.errors import InvalidArgument, LimitExceeded, quoted
from backline_service.jobs import Progress

# Up to this much decoded audio is stored in a few seconds, and so within the call.
QUICK_BYTES = 256 * 2**20
# An import never takes the space that saving an edit needs.
SPARE_DISK_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Recording:
    samples: list[Sample]
    warnings: list[str]


class Recordings:
    """The audio files of one import. Making it reads their headers. Both that and `store` block."""

    def __init__(self, store: SampleStore, paths: Sequence[Path]) -> None:
        self._store = store
        self._infos = {path: probe(path) for path in paths}
        self.size = sum(map(_decoded_size, self._infos.values()))
        free = shutil.disk_usage(store.folder).free
        if self.size and self.size + SPARE_DISK_BYTES > free:
            raise LimitExceeded(
                f"This import needs {(self.size + SPARE_DISK_BYTES) // 10**6:,} MB on the "
                f"workspace's disk, which has {free // 10**6:,} MB free. rack_tidy makes room."
            )

    def store(self, progress: Progress = lambda fraction, message: None) -> dict[Path, Recording]:
        stored, done = {}, 0

        def report(path: Path, size: int, fraction: float) -> None:
            progress((done + fraction * size) / max(self.size, 1), f"Importing {path.name}")

        for path, info in self._infos.items():
            advanced = partial(report, path, _decoded_size(info))
            if info.channels > 2:
                stored[path] = self._store_channels(path, info, advanced)
            else:
                stored[path] = Recording([self._store.add_file(path, advanced)], [*info.warnings])
            done += _decoded_size(info)
        return stored

    def _store_channels(self, path: Path, info: AudioInfo, advanced: Advanced) -> Recording:
        channels = self._store.add_channels(path, 10 ** (SILENCE_DBFS / 20), advanced)
        samples, silent = [], []
        for index, sample in enumerate(channels):
            name = info.channel_names[index] if info.channel_names else ""
            if sample:
                samples.append(replace(sample, name=name or f"{path.stem} {index + 1}"))
            else:
                silent.append(f"{index + 1} ({quoted(name)})" if name else f"{index + 1}")
        if not samples:
            raise InvalidArgument(
                f"All {info.channels} channels of {quoted(path.name)} are silent."
            )
        left_out = f"Silent channels of {quoted(path.name)} were left out: {', '.join(silent)}."
        return Recording(samples, [*info.warnings, left_out] if silent else [*info.warnings])


def _decoded_size(info: AudioInfo) -> int:
    return info.frames * info.channels * SAMPLE_BYTES
