"""A look-ahead true-peak limiter. All channels share one gain, and nothing is delayed."""

from dataclasses import dataclass

import numpy as np

from backline_audio.files import Samples
from backline_audio.mastering.envelope import Envelope
from backline_audio.metering.loudness import HOPS_PER_SECOND, Levels, integrated_lufs

ATTACK_SECONDS = 0.005
# Half a cycle of 25 Hz: the gain stays still between the crests of a bass note.
HOLD_SECONDS = 0.02
RELEASE_SECONDS = 0.06
# After this long a peak's release is under a millionth of its depth.
MEMORY_SECONDS = 14 * RELEASE_SECONDS
HOPS_PER_STRETCH = 200


@dataclass(frozen=True)
class Limiter:
    """Applies `gain_db` to the outlined recording and holds it under `ceiling_dbtp`."""

    outline: Envelope
    gain_db: float
    ceiling_dbtp: float

    def process(self, block: Samples, first_frame: int) -> tuple[Samples, float]:
        """The block that starts at `first_frame`, limited, and its deepest reduction in dB."""
        size = self.outline.cell_frames
        first, skipped = divmod(first_frame, size)
        reduction = self._reduction_db(first, (first_frame + len(block)) // size + 2)
        corners = (10 ** ((self.gain_db - reduction) / 20)).astype(np.float32)[:, np.newaxis]
        ramps = corners[:-1] + np.diff(corners, axis=0) * (np.arange(size, dtype=np.float32) / size)
        gains = ramps.reshape(-1, 1)[skipped : skipped + len(block)]
        return np.multiply(block, gains, dtype=np.float32), float(reduction.max())

    def predicted_lufs(self) -> float | None:
        """Close to the result's loudness, for a small part of the work of producing it."""
        hop = self.outline.cells_in(1 / HOPS_PER_SECOND)
        cells = self.outline.powers.cells // hop * hop
        hop_powers = [np.zeros(0)]
        for first in range(0, cells, hop * HOPS_PER_STRETCH):
            end = min(first + hop * HOPS_PER_STRETCH, cells)
            gains = 10 ** ((self.gain_db - self._reduction_db(first, end)) / 10)
            powers = self.outline.powers.read(first, end) * gains
            hop_powers.append(powers.reshape(-1, hop).mean(axis=1))
        return integrated_lufs(np.concatenate(hop_powers))

    def _reduction_db(self, first: int, end: int) -> Levels:
        """The gain reduction at the start of each cell from `first` up to `end`."""
        attack, hold, release, memory = map(
            self.outline.cells_in, (ATTACK_SECONDS, HOLD_SECONDS, RELEASE_SECONDS, MEMORY_SECONDS)
        )
        peaks = self.outline.peaks.read(first - memory - hold, end + attack)
        excess = 20 * np.log10(np.maximum(peaks, 1e-30)) + self.gain_db - self.ceiling_dbtp
        if excess.max() <= 0:
            return np.zeros(end - first)
        held = _running_max(excess, hold + attack + 1)
        # An exponential release is a straight line in logarithms, so a running maximum finds it.
        slope = np.arange(len(held)) / release
        released = np.exp(np.maximum.accumulate(np.log(np.maximum(held, 1e-30)) + slope) - slope)
        # Every value averaged here has seen the coming peak, so smoothing cannot let it through.
        window = np.hanning(attack + 2)[1:-1]
        return np.convolve(released[memory - attack + 1 :], window / window.sum(), "valid")


def _running_max(values: Levels, width: int) -> Levels:
    """The maximum of each run of `width` values, found by doubling the run."""
    covered = 1
    while covered < width:
        step = min(covered, width - covered)
        values = np.maximum(values[:-step], values[step:])
        covered += step
    return values
