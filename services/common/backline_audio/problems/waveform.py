"""Faults in the samples themselves: clipping, lost peaks and dropouts."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from backline_audio.files import Samples
from backline_audio.metering.loudness import Levels
from backline_audio.metering.meter import FULL_SCALE
from backline_audio.problems.frames import decibels
from backline_audio.problems.problem import Problem

# A flat top moves less than the first part of its height, and is reached by a step of the second.
FLAT, STEEP = 1e-4, 2e-3
MIN_CLIPPED_SHARE = 1e-4
# From the level that 5% of samples pass to the one that 0.1% do. Noise has 4.5 dB.
SATURATED_DB = 1.3
SQUASHED_CREST_DB = 9.0
# The top 17 bits of a float are its size, in steps of under 0.04 dB.
SIZE_SHIFT = 15

CELL_S = 0.002
# A dropout's edge falls by 40 dB, and from within 16 dB of the tenth of a second beside it.
EDGE_FALL, EDGE_HEIGHT, CONTEXT_CELLS = 0.01, 0.16, 50
QUIETEST_EDGE = 1e-3
MAX_DROPOUT_S = 1.5
MAX_EDGES = 10_000
DROPOUTS_LISTED = 5


@dataclass(frozen=True)
class _Clipped:
    start_s: float
    end_s: float
    count: int
    height: float


class WaveformMeter:
    def __init__(self, rate: int, channels: int) -> None:
        self._rate, self._channels = rate, channels
        self._frames = 0
        self._peak = 0.0
        self._sizes = np.zeros(2 ** (31 - SIZE_SHIFT), np.int64)
        self._clipped: list[_Clipped] = []
        self._cell = round(CELL_S * rate)
        self._unfinished = np.zeros((channels, 0), np.float32)
        self._cells = np.zeros((channels, CONTEXT_CELLS), np.float32)
        self._first_cell = -CONTEXT_CELLS
        # The channel, the cell, and whether the sound comes back there.
        self._edges: list[tuple[int, int, bool]] = []

    def add(self, block: Samples) -> None:
        planar = np.ascontiguousarray(block.T, np.float32)
        sizes = np.abs(planar)
        counts = np.bincount(sizes.view(np.int32).ravel() >> SIZE_SHIFT)
        self._sizes[: len(counts)] += counts
        self._find_flat_tops(planar, sizes)
        self._find_edges(sizes)
        self._frames += len(block)

    def problems(self, *, is_mix: bool) -> Iterator[Problem]:
        """A lone tone or a fuzz guitar has no peaks to lose, so those are asked only of a mix."""
        clipping = self._clipping() or (self._saturation() if is_mix else None)
        yield from filter(None, [clipping, self._squashing() if is_mix else None])
        yield from self._dropouts()

    def _find_flat_tops(self, planar: Samples, sizes: Samples) -> None:
        peak = float(sizes.max(initial=0))
        self._peak = max(self._peak, peak)
        if not peak:
            return
        channels, frames = np.nonzero(sizes[:, 1:-2] >= min((1 - 10 * FLAT) * peak, FULL_SCALE))
        frames += 1
        around = np.array([planar[channels, frames + step] for step in range(-1, 3)])
        entry, *moves = np.abs(np.diff(around, axis=0))
        flat = np.maximum(*moves) <= FLAT * peak
        over = np.abs(around[1]) >= FULL_SCALE
        # The crest of a low note is flat too, but has no corners.
        clipped = over | (flat if (flat & (entry > STEEP * peak)).any() else False)
        if clipped.any():
            times = (self._frames + frames[clipped]) / self._rate
            height = float(np.abs(around[1][clipped]).max())
            self._clipped.append(_Clipped(times.min(), times.max(), len(times), height))

    def _clipping(self) -> Problem | None:
        found = [each for each in self._clipped if each.height >= min(0.7 * self._peak, FULL_SCALE)]
        count = sum(each.count for each in found)
        samples = sum(each.end_s - each.start_s + 1 for each in found) * self._rate * self._channels
        if count < max(3, MIN_CLIPPED_SHARE * samples):
            return None
        share = 100 * count / (self._frames * self._channels)
        height_db = float(decibels(max(each.height for each in found) ** 2))
        where = "at or over full scale" if height_db > -0.01 else f"flat at {height_db:.1f} dBFS"
        return self._problem(
            "clipping",
            (found[0].start_s, found[-1].end_s),
            share,
            "%",
            min(0.3 + share**0.5, 2),
            f"It clips: {count:,} samples are {where}. Lower the level before what clipped it.",
        )

    def _saturation(self) -> Problem | None:
        high, top = self._sizes_db(0.95, 0.999)
        if top - high >= SATURATED_DB:
            return None
        sizes_db = decibels(self._bin_sizes() ** 2)
        share = 100 * self._sizes[: len(sizes_db)][sizes_db > top - 1].sum() / self._sizes.sum()
        text = (
            f"It is saturated: {share:.0f}% of its samples are pressed into the top decibel. "
            "Drive the limiter or the distortion less."
        )
        return self._problem("clipping", None, share, "%", min(0.8 + share / 20, 2), text)

    def _squashing(self) -> Problem | None:
        sizes = self._bin_sizes()
        power = np.average(sizes**2, weights=self._sizes[: len(sizes)])
        crest = float(self._sizes_db(0.9999)[0] - decibels(power))
        if crest >= SQUASHED_CREST_DB:
            return None
        text = f"Its peaks are only {crest:.1f} dB over its average: no punch. Limit it less."
        severity = min(0.4 + (SQUASHED_CREST_DB - crest) / 5, 1)
        return self._problem("squashed", None, crest, "dB", severity, text)

    def _bin_sizes(self) -> Levels:
        bins = np.arange(np.flatnonzero(self._sizes)[-1] + 1, dtype=np.int32)
        return (bins << SIZE_SHIFT).view(np.float32).astype(np.float64)

    def _sizes_db(self, *shares: float) -> Levels:
        below = np.cumsum(self._sizes) / self._sizes.sum()
        return decibels(self._bin_sizes()[np.searchsorted(below, shares)] ** 2)

    def _find_edges(self, sizes: Samples) -> None:
        from scipy.ndimage import maximum_filter1d

        sizes = np.hstack([self._unfinished, sizes])
        whole = sizes.shape[1] // self._cell
        self._unfinished = sizes[:, whole * self._cell :]
        fresh = sizes[:, : whole * self._cell].reshape(self._channels, whole, self._cell)
        cells = np.hstack([self._cells, fresh.max(axis=2)])
        judged = max(0, cells.shape[1] - 2 * CONTEXT_CELLS)
        near, wide = (maximum_filter1d(cells, size) for size in (3, CONTEXT_CELLS - 9))

        def at(levels: Samples, offset: int) -> Samples:
            return levels[:, CONTEXT_CELLS + offset :][:, :judged]

        for way in (-1, 1):
            sound = at(near, 4 * way)
            edge = (at(near, 0) < EDGE_FALL * sound) & (sound > QUIETEST_EDGE)
            edge &= sound > EDGE_HEIGHT * at(wide, way * (CONTEXT_CELLS // 2))
            for channel, cell in np.argwhere(edge)[: MAX_EDGES - len(self._edges)].tolist():
                self._edges.append((channel, self._first_cell + CONTEXT_CELLS + cell, way > 0))
        self._cells = cells[:, judged:]
        self._first_cell += judged

    def _dropouts(self) -> Iterator[Problem]:
        cell_s, edges = self._cell / self._rate, sorted(self._edges)
        gaps: dict[int, tuple[float, float]] = {}
        for (channel, start, returns), (same, end, back) in pairwise(edges):
            if channel == same and back and not returns and (end - start) * cell_s <= MAX_DROPOUT_S:
                # A gap in several channels is one gap.
                twin = next((at for at in range(start - 3, start + 4) if at in gaps), start)
                gaps[twin] = (start - 2) * cell_s, (end + 3) * cell_s
        longest = sorted(gaps.values(), key=lambda gap: gap[0] - gap[1])[:DROPOUTS_LISTED]
        among = f" It is one of {len(gaps)}." if len(gaps) > DROPOUTS_LISTED else ""
        for start_s, end_s in sorted(longest):
            ms = 1000 * (end_s - start_s)
            text = f"The sound cuts out for {ms:.0f} ms at {start_s:.2f} s.{among}"
            yield self._problem("dropout", (start_s, end_s), ms, "ms", 1.1, text)

    def _problem(
        self,
        kind: str,
        span: tuple[float, float] | None,
        amount: float,
        unit: str,
        severity: float,
        text: str,
    ) -> Problem:
        start_s, end_s = span or (0, self._frames / self._rate)
        return Problem(
            kind=kind,
            low_hz=20,
            high_hz=min(self._rate / 2, 20_000),
            start_s=start_s,
            end_s=end_s,
            amount=amount,
            unit=unit,
            severity=severity,
            text=text,
        )
