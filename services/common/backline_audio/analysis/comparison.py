"""How a file differs from a reference."""

from dataclasses import dataclass

from backline_audio.analysis.listening import Analysis
from backline_audio.analysis.stereo import stereo_of
from backline_audio.metering.loudness import range_lu
from backline_audio.metering.spectrum import band_levels
from backline_audio.problems.departures import Departure, departures


@dataclass(frozen=True)
class Difference:
    """The file less the reference. A figure that either lacks is None."""

    loudness_lu: float
    range_lu: float | None
    true_peak_db: float | None
    width: float | None
    bands: dict[str, float]  # beyond level_db
    level_db: float = 0.0  # what most of the spectrum differs by
    departures: tuple[Departure, ...] = ()


def compare(ours: Analysis, reference: Analysis) -> Difference | None:
    """None if either is too quiet or short to have a loudness."""
    louder = _difference(ours.measured.lufs, reference.measured.lufs)
    if louder is None:
        return None
    both = ours, reference
    # Loudness adds up the channels, so the bands must too, or mono would differ from stereo.
    powers, theirs = (each.spectrum.channel_powers.sum(axis=0) for each in both)
    level_db, regions = departures(powers, theirs, min(each.info.rate for each in both))
    bands, their_bands = band_levels(powers), band_levels(theirs)
    stereos = (stereo_of(each.spectrum) for each in both)
    return Difference(
        loudness_lu=louder,
        range_lu=_difference(*(range_lu(each.measured.hop_powers) for each in both)),
        true_peak_db=_difference(*(each.measured.true_peak_dbtp for each in both)),
        width=_difference(*(stereo.width if stereo else None for stereo in stereos)),
        bands={x: bands[x] - their_bands[x] - level_db for x in bands if x in their_bands},
        level_db=level_db,
        departures=tuple(regions),
    )


def _difference(one: float | None, other: float | None) -> float | None:
    return None if one is None or other is None else one - other
