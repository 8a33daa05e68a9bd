"""How a file differs from a reference."""

from dataclasses import dataclass

from backline_audio.analysis.listening import Analysis
from backline_audio.analysis.stereo import stereo_of
from backline_audio.metering.loudness import range_lu
from backline_audio.metering.spectrum import band_levels


@dataclass(frozen=True)
class Difference:
    """The file less the reference. A figure that either lacks is None."""

    loudness_lu: float
    range_lu: float | None
    true_peak_db: float | None
    width: float | None
    bands: dict[str, float]  # at equal loudness


def compare(ours: Analysis, reference: Analysis) -> Difference | None:
    """None if either is too quiet or short to have a loudness."""
    louder = _difference(ours.measured.lufs, reference.measured.lufs)
    if louder is None:
        return None
    both = ours, reference
    # Loudness adds up the channels, so the bands must too, or mono would differ from stereo.
    bands, their_bands = (band_levels(each.spectrum.channel_powers.sum(axis=0)) for each in both)
    stereos = (stereo_of(each.spectrum) for each in both)
    return Difference(
        loudness_lu=louder,
        range_lu=_difference(*(range_lu(each.measured.hop_powers) for each in both)),
        true_peak_db=_difference(*(each.measured.true_peak_dbtp for each in both)),
        width=_difference(*(stereo.width if stereo else None for stereo in stereos)),
        bands={
            name: bands[name] - their_bands[name] - louder for name in bands if name in their_bands
        },
    )


def _difference(one: float | None, other: float | None) -> float | None:
    return None if one is None or other is None else one - other
