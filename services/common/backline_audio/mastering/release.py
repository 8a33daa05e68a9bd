"""Masters several files, each to its own target or together as an album."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from backline_audio.files import Encoding, probe
from backline_audio.files.encode import MP3_BIT_RATES
from backline_audio.mastering.delivery import LUFS_RANGE, DeliveredFile, deliver
from backline_audio.mastering.tone import (
    MAX_MATCH_DB,
    SIDE_RANGE_DB,
    matching_curve,
    style_curve,
    widening_curve,
)
from backline_audio.metering.loudness import Levels, integrated_lufs
from backline_audio.metering.meter import Measurement
from backline_audio.metering.progress import Progress, portion
from backline_audio.metering.spectrum import THIRDS_HZ, Spectrum, survey
from backline_service.errors import InvalidArgument, RackError, quoted

SURVEY_SHARE = 0.25
MONO_SIDE_SHARE = 1e-5

Survey = tuple[Measurement, Spectrum]


@dataclass(frozen=True)
class MasterSettings:
    """What every file of a release is asked to be."""

    lufs: float
    ceiling_dbtp: float
    encoding: Encoding
    rate: int | None = None
    style: str = "clean"
    reference: Path | None = None
    album: bool = False
    keep_level: bool = False
    match: frozenset[str] = frozenset({"tone"})  # of the reference: tone, width and loudness


@dataclass(frozen=True, eq=False)
class Master:
    delivery: DeliveredFile
    target_lufs: float
    tone_db: Levels | None
    side_db: Levels | None = None  # on top of tone_db


def master_all(
    transfers: Sequence[tuple[Path, Path]], brief: MasterSettings, progress: Progress
) -> list[Master | Exception]:
    """Takes pairs of source and destination. A file that fails does not stop the rest."""
    reference = _reference(brief.reference, progress) if brief.reference else None
    if reference and "loudness" in brief.match:
        brief = replace(brief, lufs=reference[0].lufs or 0.0)
    share = SURVEY_SHARE if brief.album or brief.reference else 0.0
    surveys: dict[int, Survey] = {}
    results: dict[int, Master | Exception] = {}
    for index, (source, _) in enumerate(transfers if share else ()):
        step = portion(
            progress, share * index / len(transfers), share * (index + 1) / len(transfers)
        )
        try:
            surveys[index] = survey(source, step)
        except (RackError, OSError) as error:
            results[index] = error
    for index, (source, destination) in enumerate(transfers):
        if index in results:
            continue
        own = [surveys[index]] if index in surveys else []
        together = list(surveys.values()) if brief.album else own
        target = brief.lufs + (_offset_lu(own[0], together) if brief.album else 0)
        rest = portion(progress, share, 1)
        step = portion(rest, index / len(transfers), (index + 1) / len(transfers))
        try:
            tone_db, warnings = _tone(brief, together, reference)
            side_db = None
            if reference and "width" in brief.match:
                side_db, more = _width(own[0], together, reference)
                warnings += more
            results[index] = _master(
                source, destination, brief, target, tone_db, side_db, warnings, step
            )
        except (RackError, OSError) as error:
            results[index] = error
    return [results[index] for index in range(len(transfers))]


def _master(
    source: Path,
    destination: Path,
    brief: MasterSettings,
    target: float,
    tone_db: Levels | None,
    side_db: Levels | None,
    warnings: list[str],
    progress: Progress | None,
) -> Master:
    possible = min(max(target, LUFS_RANGE[0]), LUFS_RANGE[1])
    if possible != target:
        warnings.append(f"Its place in the album is at {target:.1f} LUFS, which is out of range.")
    curve = tone_db
    if side_db is not None:
        curve = np.array([0 * side_db, side_db]) + (0 if tone_db is None else tone_db)
    delivery = deliver(
        source,
        destination,
        format=brief.encoding.format,
        bits=brief.encoding.bits,
        rate=brief.rate or _rate_for(brief.encoding, probe(source).rate),
        lufs=None if brief.keep_level else round(possible, 2),
        ceiling_dbtp=None if brief.keep_level else brief.ceiling_dbtp,
        tone_db=curve,
        progress=progress,
    )
    if clipped := delivery.measurement.clipped_samples:
        warnings.append(f"{clipped:,} samples are at or over full scale.")
    if (peak := delivery.unclipped_peak_dbtp) is not None:
        warnings.append(f"It peaked at {peak:+.1f} dBTP before the format clipped it.")
    # PyAV is slow to import, which the worker's start cannot spare.
    from backline_audio.files.tags import carry_tags

    warnings += [*probe(source).warnings, *carry_tags(source, destination, brief.encoding.format)]
    return Master(
        replace(delivery, warnings=(*delivery.warnings, *warnings)), possible, tone_db, side_db
    )


def _offset_lu(own: Survey, album: Sequence[Survey]) -> float:
    """How much louder a song is than the whole album."""
    album_lufs = integrated_lufs(*(measured.hop_powers for measured, _ in album))
    return 0.0 if own[0].lufs is None or album_lufs is None else own[0].lufs - album_lufs


def _tone(
    brief: MasterSettings, songs: Sequence[Survey], reference: Survey | None
) -> tuple[Levels | None, list[str]]:
    """An album gets one curve, so that its songs keep their differences."""
    curve, warnings = style_curve(brief.style), []
    if reference and "tone" in brief.match:
        # When the side is matched to the mid, the mid must be matched to the reference's.
        rows = 1 if "width" in brief.match and _is_wide(songs) else 2
        wanted = matching_curve(
            *(_mid_and_side(x)[:rows].sum(axis=0) for x in (songs, [reference]))
        )
        curve = curve + wanted.clip(-MAX_MATCH_DB, MAX_MATCH_DB)
        if (furthest := np.abs(wanted).max()) > MAX_MATCH_DB + 1:
            warnings.append(
                f"Its tone is up to {furthest:.0f} dB from the reference's, and the match stops at "
                f"{MAX_MATCH_DB:g} dB. Change the mix to get closer."
            )
    return curve if curve.any() else None, warnings


def _width(
    own: Survey, songs: Sequence[Survey], reference: Survey
) -> tuple[Levels | None, list[str]]:
    if not _is_wide([own]):
        return None, ["It has no stereo difference to widen, so its width is not matched."]
    wanted = widening_curve(_mid_and_side(songs), _mid_and_side([reference]))
    if np.median(wanted) > SIDE_RANGE_DB[1]:
        limit = f"the match stops at {SIDE_RANGE_DB[1]:g} dB of side. Pan the mix wider"
        return wanted.clip(*SIDE_RANGE_DB), [f"It is far narrower than the reference, and {limit}."]
    return wanted.clip(*SIDE_RANGE_DB), []


def _mid_and_side(songs: Sequence[Survey]) -> Levels:
    """Their energy in each third."""
    total = np.zeros((2, len(THIRDS_HZ)))
    for measured, spectrum in songs:
        shared = spectrum.shared_powers if measured.channels == 2 else spectrum.powers
        total += (
            measured.seconds * np.array([spectrum.powers + shared, spectrum.powers - shared]) / 2
        )
    return total.clip(0)


def _is_wide(songs: Sequence[Survey]) -> bool:
    mid, side = _mid_and_side(songs).sum(axis=1)
    return bool(side > MONO_SIDE_SHARE * mid)


def _reference(path: Path, progress: Progress) -> Survey:
    measured, spectrum = survey(path, portion(progress, 0, 0))
    if measured.lufs is None:
        raise InvalidArgument(
            f"The reference {quoted(path.name)} is too quiet or short to have a tone. Give a song."
        )
    return measured, spectrum


def _rate_for(encoding: Encoding, source_rate: int) -> int:
    if encoding.format != "mp3" or source_rate in MP3_BIT_RATES:
        return source_rate
    return 48_000 if source_rate % 8000 == 0 else 44_100
