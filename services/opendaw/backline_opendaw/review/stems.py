"""Measures the renders of a mix and its tracks. It runs in the side process."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from backline_audio.files import AudioReader
from backline_audio.metering.loudness import HOPS_PER_SECOND, KWeighting, Levels, Rows
from backline_audio.metering.progress import Progress, portion, reported_blocks
from backline_audio.metering.spectrum import survey
from backline_audio.problems.examination import Examination, Examiner
from backline_audio.problems.frames import THIRDS_HZ
from backline_service.errors import InvalidArgument, quoted


@dataclass(frozen=True, eq=False)
class Stem:
    hop_powers: Levels  # K-weighted, for each 100 ms
    examination: Examination


@dataclass(frozen=True, eq=False)
class Reference:
    powers: Levels  # in the thirds of `problems.frames`
    rate: int


def measure_stems(
    renders: Sequence[tuple[Path, str]], family: str, progress: Progress
) -> list[Stem]:
    """Takes each file with what it is to be heard as."""
    stems = []
    for index, (path, heard_as) in enumerate(renders):
        step = portion(progress, index / len(renders), (index + 1) / len(renders))
        with AudioReader(path) as reader:
            weighting = KWeighting(reader.rate, reader.channels)
            rows, examiner = Rows(reader.rate // HOPS_PER_SECOND), Examiner(reader.rate, 2)
            hops = []
            for block in reported_blocks(reader, step, "Listening"):
                hops.append(rows.add(weighting.power(block)).mean(axis=1))
                examiner.add(block)
        # Only the first is the mix, which a style describes.
        found = examiner.finish("" if index else family, heard_as)
        stems.append(Stem(np.concatenate(hops), found))
    return stems


def measure_reference(path: Path, progress: Progress) -> Reference:
    measured, spectrum = survey(path, progress)
    if measured.lufs is None:
        raise InvalidArgument(
            f"The reference {quoted(path.name)} is too quiet or short to have a tone. Give a song."
        )
    return Reference(spectrum.powers[2:][: len(THIRDS_HZ)], measured.rate)
