"""How loud a stored sample is, from excerpts, so that a long one costs no more. These block."""

import numpy as np
import soundfile
from numpy.typing import NDArray

from backline_audio.files import Samples
from backline_opendaw.engine.samples import Sample, SampleStore

EXCERPT_S, MAX_EXCERPTS = 2.0, 16
PEAK_WINDOW_S = 0.05


def excerpts(
    store: SampleStore, sample: Sample, start_s: float, end_s: float
) -> tuple[Samples, int]:
    """That part of the sample, or pieces from all over it, and its rate. Empty if it is missing."""
    if not store.has(sample.id):
        return np.zeros((0, 1), np.float32), 48_000
    with soundfile.SoundFile(store.path(sample.id)) as file:
        rate = file.samplerate
        start, end = (min(max(round(at * rate), 0), file.frames) for at in (start_s, end_s))
        size, pieces = round(EXCERPT_S * rate), [np.zeros((0, file.channels), np.float32)]
        for at in range(start, end, max(size, (end - start) // MAX_EXCERPTS)):
            file.seek(at)
            pieces.append(file.read(min(size, end - at), "float32", always_2d=True))
    return np.concatenate(pieces), rate


def peaks_db(
    store: SampleStore, sample: Sample, start_s: float, end_s: float
) -> NDArray[np.float64]:
    """The peak of each twentieth of a second."""
    frames, rate = excerpts(store, sample, start_s, end_s)
    starts = np.arange(0, len(frames), round(PEAK_WINDOW_S * rate))
    peaks = np.maximum.reduceat(np.abs(frames).max(axis=1), starts) if len(frames) else starts
    return np.asarray(20 * np.log10(peaks + 1e-9), np.float64)
