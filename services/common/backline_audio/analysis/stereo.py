"""How the two channels of a stereo file relate."""

import math
from dataclasses import dataclass

from backline_audio.metering.spectrum import EMPTY_POWER, Spectrum

BASS_THIRDS = slice(0, 9)
# With less of the power than this, the lows are rumble and their phase does not matter.
MIN_BASS_SHARE = 0.01


@dataclass(frozen=True)
class Stereo:
    width: float
    correlation: float | None  # this and the rest are None when a channel is silent
    bass_correlation: float | None
    balance_db: float | None


def stereo_of(spectrum: Spectrum) -> Stereo | None:
    """None unless there are two channels, and sound in them."""
    total = spectrum.powers.sum()
    if len(spectrum.channel_powers) != 2 or total < EMPTY_POWER:
        return None
    left, right = spectrum.channel_powers.sum(axis=1)
    has_bass = spectrum.powers[BASS_THIRDS].sum() > MIN_BASS_SHARE * total
    return Stereo(
        width=float(total - spectrum.shared_powers.sum()) / (2 * total),
        correlation=_correlation(spectrum, slice(None)),
        bass_correlation=_correlation(spectrum, BASS_THIRDS) if has_bass else None,
        balance_db=10 * math.log10(right / left) if min(left, right) > EMPTY_POWER else None,
    )


def _correlation(spectrum: Spectrum, thirds: slice) -> float | None:
    left, right = spectrum.channel_powers[:, thirds].sum(axis=1)
    if min(left, right) <= EMPTY_POWER:
        return None
    return float(spectrum.shared_powers[thirds].sum() / math.sqrt(left * right))
