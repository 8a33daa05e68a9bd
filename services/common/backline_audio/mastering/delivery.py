"""Writes a finished file at a loudness target and under a true-peak ceiling."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from backline_audio.files import AudioReader, Encoding, Samples, open_writer, probe
from backline_audio.files.encode import DEFAULT_BITS
from backline_audio.mastering.envelope import Envelope, empty_outline
from backline_audio.mastering.limiter import Limiter
from backline_audio.mastering.mp3_trial import Mp3Trial
from backline_audio.mastering.tone import equalized
from backline_audio.metering.loudness import ABSOLUTE_GATE_LUFS, WINDOW_SECONDS, Levels
from backline_audio.metering.meter import Measurement, Overs, measure
from backline_audio.metering.progress import Progress, portion, reported_blocks
from backline_service.errors import InvalidArgument
from backline_service.workspace import atomic_write

DEFAULT_CEILING_DBTP = -1.0
LUFS_RANGE = (-60.0, 0.0)
CEILING_RANGE = (-40.0, 0.0)

AIM_LU = 0.05
TOLERANCE_LU = 0.2
# Room under the ceiling for dither and rounding, and for what MP3 coding adds to peaks.
MARGIN_DB = 0.02
MP3_MARGIN_DB = 0.2
# The whole file has more chances to overshoot than its rehearsal had.
MP3_CAUTION = 1.5
MAX_ATTEMPTS = 8
# Gain spent on making up for the limiter. Past this it buys distortion, not loudness.
MAX_MAKEUP_DB = 12.0
CLEAN_MAKEUP_DB = 3.0
CLEAN_LIMITING_DB = 10.0
MAX_SEARCH_STEPS = 12


@dataclass(frozen=True)
class DeliveredFile:
    """What a written file measures, and what was done to it on the way."""

    measurement: Measurement  # of the file as written
    gain_db: float = 0.0
    limiting_db: float = 0.0  # the limiter's deepest gain reduction
    target_reached: bool | None = None  # None when there was no loudness target
    warnings: tuple[str, ...] = ()  # sentences for the user
    unclipped_peak_dbtp: float | None = None  # if writing clipped it, its true peak before that


def deliver(
    source: Path,
    destination: Path,
    *,
    format: str = "wav",
    bits: int | None = None,
    rate: int | None = None,
    lufs: float | None = None,
    ceiling_dbtp: float | None = None,
    tone_db: Levels | None = None,
    progress: Progress | None = None,
) -> DeliveredFile:
    """Encode any readable `source`. With neither target nor ceiling its level is left alone.

    `tone_db` is an equalizer's gain in each third of an octave.

    This blocks, so run it in a thread. If it fails, or `progress` raises, `destination` is
    as it was.
    """
    encoding = Encoding(format, bits or DEFAULT_BITS)
    _check_range("lufs", lufs, LUFS_RANGE)
    _check_range("ceiling_dbtp", ceiling_dbtp, CEILING_RANGE)
    if lufs is not None and ceiling_dbtp is None:
        ceiling_dbtp = DEFAULT_CEILING_DBTP
    info = probe(source)
    rate = rate or info.rate
    encoding.check(rate, info.channels)
    with atomic_write(destination) as draft:
        transfer = _Transfer(source, draft, encoding, rate, info.channels, tone_db, info.speakers)
        if ceiling_dbtp is None:
            return transfer.run(None, progress)
        with empty_outline(rate, draft.parent) as outline:
            rehearsal = Mp3Trial(draft, encoding, rate)
            blocks = transfer.blocks(portion(progress, 0, 0.3), "Analysing")
            outline.trace(rehearsal.sampling(blocks), info.channels, info.speakers)
            rest = portion(progress, 0.3, 1)
            return _master(transfer, outline, rehearsal, lufs, ceiling_dbtp, rest)


@dataclass(frozen=True)
class _Transfer:
    source: Path
    draft: Path
    encoding: Encoding
    rate: int
    channels: int
    tone_db: Levels | None
    speakers: int

    def blocks(self, progress: Progress | None, message: str) -> Iterator[Samples]:
        with AudioReader(self.source, rate=self.rate) as reader:
            blocks = reported_blocks(reader, progress, message)
            yield from (
                blocks if self.tone_db is None else equalized(blocks, self.rate, self.tone_db)
            )

    def run(self, limiter: Limiter | None, progress: Progress | None) -> DeliveredFile:
        """Write the draft, then measure what a player will get from it."""
        deepest, overs = 0.0, Overs(self.rate)
        with open_writer(
            self.draft,
            rate=self.rate,
            channels=self.channels,
            encoding=self.encoding,
            speakers=self.speakers,
        ) as writer:
            for block in self.blocks(portion(progress, 0, 0.5), "Writing"):
                if limiter:
                    block, reduction = limiter.process(block, writer.frames)
                    deepest = max(deepest, reduction)
                writer.write(block)
                if writer.clipped_samples:
                    overs.add(block)
        measured = measure(self.draft, portion(progress, 0.5, 1))
        # MP3 coding moves clipped samples off full scale, where the meter cannot count them.
        clipped = max(measured.clipped_samples, writer.clipped_samples)
        return DeliveredFile(
            replace(measured, clipped_samples=clipped),
            limiter.gain_db if limiter else 0.0,
            deepest,
            unclipped_peak_dbtp=overs.peak_dbtp,
        )


def _master(
    transfer: _Transfer,
    outline: Envelope,
    rehearsal: Mp3Trial,
    lufs: float | None,
    ceiling_dbtp: float,
    progress: Progress | None,
) -> DeliveredFile:
    """Encoding shifts peaks and loudness, so correct by what the written file measures."""
    source_lufs = Limiter(outline, 0, math.inf).predicted_lufs()
    margin = MP3_MARGIN_DB if transfer.encoding.format == "mp3" else MARGIN_DB
    limiter = Limiter(outline, 0.0, ceiling_dbtp - margin)
    aim, makeup_db = lufs, 0.0
    if rehearsal.worthwhile:
        limiter, makeup_db = _aimed(limiter, source_lufs, aim, makeup_db, portion(progress, 0, 0))
        peak_rise, loudness_rise = rehearsal.coding_effect(limiter)
        room = max(margin, MP3_CAUTION * peak_rise + margin / 2)
        limiter = replace(limiter, ceiling_dbtp=ceiling_dbtp - room)
        aim = None if aim is None else aim - loudness_rise
    for attempt in range(MAX_ATTEMPTS):
        share = portion(progress, 1 - 0.25**attempt, 1 - 0.25 ** (attempt + 1))
        limiter, makeup_db = _aimed(limiter, source_lufs, aim, makeup_db, portion(share, 0, 0))
        delivery = transfer.run(limiter, share)
        peak, reached = delivery.measurement.true_peak_dbtp, delivery.measurement.lufs
        over = -math.inf if peak is None else peak - ceiling_dbtp
        miss = 0.0
        if lufs is not None and aim is not None and reached is not None:
            miss = 0.0 if makeup_db >= MAX_MAKEUP_DB or source_lufs is None else lufs - reached
            aim += miss
        if over <= 0 and abs(miss) <= min(AIM_LU * (attempt + 2), TOLERANCE_LU - AIM_LU):
            break
        if over > 0:
            # An MP3's overshoot differs each time, so step further back with every attempt.
            lower = limiter.ceiling_dbtp - over - margin * (attempt + 1) / 2
            limiter = replace(limiter, ceiling_dbtp=lower)
    return _judged(delivery, lufs, ceiling_dbtp, makeup_db)


def _aimed(
    limiter: Limiter,
    source_lufs: float | None,
    lufs: float | None,
    makeup_guess_db: float,
    progress: Progress | None,
) -> tuple[Limiter, float]:
    """The limiter with the gain that should give `lufs`, and how much of it is makeup."""
    if lufs is None or source_lufs is None:
        return limiter, 0.0
    plain = replace(limiter, gain_db=lufs - source_lufs)
    makeup_db = _find_makeup(plain, lufs, makeup_guess_db, progress)
    return replace(plain, gain_db=plain.gain_db + makeup_db), makeup_db


def _find_makeup(plain: Limiter, lufs: float, makeup: float, progress: Progress | None) -> float:
    """The further gain that wins back the loudness lost to limiting, by the secant method."""
    slope = 1.0
    previous: tuple[float, float] | None = None
    for _ in range(MAX_SEARCH_STEPS):
        if progress:
            progress(0, "Finding the gain")
        predicted = replace(plain, gain_db=plain.gain_db + makeup).predicted_lufs()
        if predicted is None or abs(lufs - predicted) < AIM_LU / 10:
            break
        if previous:
            slope = min(max((predicted - previous[1]) / (makeup - previous[0]), 0.01), 1)
        previous = makeup, predicted
        makeup = min(makeup + (lufs - predicted) / slope, MAX_MAKEUP_DB)
        if makeup == previous[0]:
            break
    return makeup


def _judged(
    delivery: DeliveredFile, lufs: float | None, ceiling_dbtp: float, makeup_db: float
) -> DeliveredFile:
    measured = delivery.measurement
    warnings = []
    reached = None
    if lufs is not None:
        reached = measured.lufs is not None and abs(measured.lufs - lufs) <= TOLERANCE_LU
        if not reached:
            warnings.append(f"{lufs:g} LUFS was not reached: {_why_missed(measured)}.")
    if makeup_db > CLEAN_MAKEUP_DB or delivery.limiting_db > CLEAN_LIMITING_DB:
        warnings.append(
            f"The limiter took up to {delivery.limiting_db:.1f} dB off the peaks, which is likely "
            "to be heard. Ask for less loudness, or turn down the peaks in the mix."
        )
    if measured.true_peak_dbtp is not None and measured.true_peak_dbtp > ceiling_dbtp:
        warnings.append(
            f"The true peak is {measured.true_peak_dbtp:.2f} dBTP, over the ceiling of "
            f"{ceiling_dbtp:g}. Use a lossless format or ask for less loudness."
        )
    return replace(delivery, target_reached=reached, warnings=tuple(warnings))


def _why_missed(measured: Measurement) -> str:
    if measured.silent:
        return "the audio is silent"
    if measured.seconds < WINDOW_SECONDS:
        return f"audio shorter than {WINDOW_SECONDS:g} s has no loudness to measure"
    if measured.lufs is None:
        return f"the audio is below {ABSOLUTE_GATE_LUFS:g} LUFS, too quiet to measure"
    return f"under this ceiling the audio comes to {measured.lufs:.1f} LUFS"


def _check_range(name: str, value: float | None, allowed: tuple[float, float]) -> None:
    low, high = allowed
    if value is not None and not low <= value <= high:
        raise InvalidArgument(f"{name} is {value:g}. The range is {low:g} to {high:g}.")
