"""Finds the middles of long pauses, and cuts them out without a click."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from backline_audio.files import Samples
from backline_audio.metering.loudness import Levels
from backline_audio.problems.frames import decibels
from backline_audio.problems.noise import runs
from backline_audio.speech.turns import CELLS_PER_SECOND, Turn, floor_and_loud

# Its start and end in the source, in seconds.
Cut = tuple[float, float]

# A word has a part within the first of its turn's loudness. Its faint start and end reach down to
# the second, for up to EDGE_S.
WORD_DB, EDGE_DB, EDGE_S = 22.0, 38.0, 0.25
OVER_FLOOR_DB = 5.0
# Cuts fall on whole pulses of a song at 120 BPM, so a track that follows them does not drift.
GRID_PER_SECOND = 40
MIN_CUT_S = 0.1
FADE_S = 0.02


def speaking(cells: Levels, turns: Sequence[Turn]) -> NDArray[np.bool_]:
    from scipy.ndimage import binary_dilation, uniform_filter1d

    if not turns:
        return np.zeros(len(cells), bool)
    smooth = uniform_filter1d(cells, 3).clip(0)
    levels, (floor, _) = decibels(smooth), floor_and_loud(smooth)
    lufs = np.repeat([turn.lufs for turn in turns], [turn.end - turn.start for turn in turns])
    words, edges = (
        levels > np.maximum(lufs - under, floor + OVER_FLOOR_DB) for under in (WORD_DB, EDGE_DB)
    )
    reach = round(EDGE_S * CELLS_PER_SECOND)
    return np.asarray(words | (edges & binary_dilation(words, iterations=reach)))


def find_cuts(spoken: NDArray[np.bool_], cell_s: float, max_pause_s: float) -> list[Cut]:
    """Each pause keeps its two ends, where a word may still be dying or a breath drawn."""
    cuts = []
    for start_s, end_s in (runs(~spoken) * cell_s).tolist() if spoken.any() else ():
        first = math.floor((start_s + max_pause_s / 2) * GRID_PER_SECOND) / GRID_PER_SECOND
        last = math.ceil((end_s - max_pause_s / 2) * GRID_PER_SECOND) / GRID_PER_SECOND
        if end_s - start_s >= max_pause_s + MIN_CUT_S:
            cuts.append((first, last))
    return cuts


def without(blocks: Iterable[Samples], rate: int, cuts: Sequence[Cut]) -> Iterator[Samples]:
    """What followed a cut's start fades out under what follows its end."""
    spans = np.rint(np.reshape(cuts, (-1, 2)) * rate).astype(int)
    fade = round(FADE_S * rate)
    rise = np.sin(np.pi / 2 * (np.arange(fade) + 0.5) / fade)[:, np.newaxis]
    tail, position = np.zeros((0, 0), np.float32), 0
    for block in blocks:
        frames = position + np.arange(len(block))
        kept, block = np.ones(len(block), bool), block.copy()
        if not position:
            tail = np.zeros((fade, block.shape[1]), np.float32)
        near = (spans[:, 0] <= frames[-1]) & (spans[:, 1] + fade > position)
        for start, end in spans[near]:
            leaving, entering = ((frames >= at) & (frames < at + fade) for at in (start, end))
            tail[frames[leaving] - start] = block[leaving]
            steps = frames[entering] - end
            block[entering] = block[entering] * rise[steps] + tail[steps] * rise[fade - 1 - steps]
            kept &= (frames < start) | (frames >= end)
        position += len(block)
        yield block[kept]
