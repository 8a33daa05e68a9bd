"""Cleans recordings of speech from start to finish, a few streaming passes for each."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backline_audio.files import AudioReader, Encoding, Samples, open_writer, probe
from backline_audio.files.encode import FLOAT_BITS
from backline_audio.mastering import DEFAULT_CEILING_DBTP, DeliveredFile, deliver
from backline_audio.metering.loudness import KWeighting, Levels, Rows, integrated_lufs
from backline_audio.metering.progress import Progress, portion, reported_blocks
from backline_audio.problems.examination import PART, Examination, examine
from backline_audio.problems.frames import decibels
from backline_audio.problems.hum import Hum
from backline_audio.speech import pauses
from backline_audio.speech.dehumming import dehummed
from backline_audio.speech.denoising import denoised
from backline_audio.speech.turns import CELLS_PER_SECOND, Turn, find_turns, floor_and_loud, hops_of
from backline_service.errors import InvalidArgument, LimitExceeded, quoted
from backline_service.workspace import scratch_file

MAX_HOURS, MAX_CHANNELS, MIN_RATE = 3, 8, 8000
# The level that the model was trained around.
MODEL_DBFS = -24.0
# With less than this between the voice and the noise, only the model can tell words from pauses.
PLAIN_PAUSES_DB = 30.0
MAX_GAIN_DB = 20.0
# A turn this near the rest is left as it is.
NEAR_LU = 0.75
RAMP_S = 0.04
# Under this sample peak, no true peak needs the limiter.
SAFE_PEAK = 0.7
# On several microphones, a voice belongs to those that hear it within this of the best.
OWN_DB = 6.0
# Losing more than this of its loudness, it was music, or mostly noise.
SUSPECT_LOSS_LU = 8.0


@dataclass(frozen=True)
class CleanSettings:
    denoise: bool = True
    dehum: bool = True
    level: bool = True
    max_pause_s: float | None = None
    lufs: float | None = None


@dataclass(eq=False)
class Restored:
    """A recording without its hum and noise, and what was learnt of it on the way."""

    draft: Path
    before: Examination
    hum: Hum | None
    cell_s: float
    cells: Levels  # K-weighted powers of the voice
    turns: list[Turn] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Cleaned:
    delivery: DeliveredFile
    hum: Hum | None  # that was taken out
    snr_before_db: float
    snr_after_db: float
    gains_db: list[float]  # of each turn
    cuts: list[pauses.Cut]
    warnings: list[str]


def clean_together(
    transfers: Sequence[tuple[Path, Path]], settings: CleanSettings, progress: Progress | None
) -> list[Cleaned]:
    """Takes pairs of source and destination: the microphones of one recording."""

    def step(index: int, start: float, end: float) -> Progress | None:
        count = len(transfers)
        return portion(portion(progress, start, end), index / count, (index + 1) / count)

    with ExitStack() as scratch:
        tracks = [
            _restored(
                source,
                scratch.enter_context(scratch_file(destination.parent, ".wav")),
                settings,
                step(index, 0, 0.7),
            )
            for index, (source, destination) in enumerate(transfers)
        ]
        _find_turns(tracks)
        cuts = _cuts(tracks, settings.max_pause_s) if settings.max_pause_s else []
        # The loudest voice sets the level, so the listener's volume still suits the result.
        levels = [integrated_lufs(hops_of(track.cells)) for track in tracks]
        target = max(filter(None, levels), default=0.0)
        return [
            _finished(track, destination, settings, target, cuts, step(index, 0.7, 1))
            for index, (track, (_, destination)) in enumerate(zip(tracks, transfers, strict=True))
        ]


def check(source: Path) -> float:
    """Its length in seconds, if it can be cleaned."""
    info, name = probe(source), quoted(source.name)
    if info.seconds > MAX_HOURS * 3600 or info.channels > MAX_CHANNELS:
        raise LimitExceeded(
            f"{name} is over {MAX_HOURS} hours long or has over {MAX_CHANNELS} channels. Split it."
        )
    if info.rate < MIN_RATE:
        raise InvalidArgument(f"{name} is at {info.rate} Hz. Speech needs at least {MIN_RATE}.")
    return info.seconds


def _restored(
    source: Path, draft: Path, settings: CleanSettings, progress: Progress | None
) -> Restored:
    before = examine(source, heard_as=PART, progress=portion(progress, 0, 0.1))
    hum = before.hum if settings.dehum else None
    gain = 10 ** (min(MODEL_DBFS - before.noise.level_dbfs, 60) / 20)

    def listen(path: Path, step: Progress | None, into: Path | None, *, model: bool) -> Levels:
        with AudioReader(path) as reader, ExitStack() as stack:
            rate, channels = reader.rate, reader.channels
            blocks: Iterable[Samples] = reported_blocks(reader, step, "Cleaning")
            blocks = dehummed(blocks, rate, channels, hum.hz) if hum and into else blocks
            blocks = denoised(blocks, rate, channels, gain) if model else blocks
            if into:
                encoding = Encoding(bits=FLOAT_BITS)
                writer = open_writer(into, rate=rate, channels=channels, encoding=encoding)
                blocks = _passing(blocks, stack.enter_context(writer).write)
            weighting, rows, cells = KWeighting(rate, channels), Rows(cell), array("d")
            for block in filter(len, blocks):
                cells.extend(rows.add(weighting.power(block)).mean(axis=1))
            return np.array(cells)

    rate = probe(source).rate
    cell = rate // CELLS_PER_SECOND
    needs_words = settings.level or settings.max_pause_s
    twice = needs_words and not settings.denoise and before.noise.snr_db < PLAIN_PAUSES_DB
    cells = listen(
        source, portion(progress, 0.1, 0.3 if twice else 1), draft, model=settings.denoise
    )
    if twice:
        cells = listen(draft, portion(progress, 0.3, 1), None, model=True)
    return Restored(draft, before, hum, cell / rate, cells)


def _passing(blocks: Iterable[Samples], sink: Callable[[Samples], None]) -> Iterator[Samples]:
    for block in blocks:
        sink(block)
        yield block


def _find_turns(tracks: Sequence[Restored]) -> None:
    """What one microphone hears of another's speaker is not a quiet turn of its own."""
    hops = [hops_of(track.cells) for track in tracks]
    levels = [decibels(each) - floor_and_loud(each)[1] for each in hops]
    for track, own in zip(tracks, levels, strict=True):
        best = np.max([_retimed(each, len(own)) for each in levels], axis=0)
        track.turns = find_turns(track.cells, own >= best - OWN_DB)


def _cuts(tracks: Sequence[Restored], max_pause_s: float) -> list[pauses.Cut]:
    first = tracks[0]
    spoken = [_retimed(pauses.speaking(x.cells, x.turns), len(first.cells)) for x in tracks]
    return pauses.find_cuts(np.any(spoken, axis=0), first.cell_s, max_pause_s)


def _retimed(values: NDArray[Any], count: int) -> NDArray[Any]:
    """Cells are whole samples, so their length differs a little between sample rates."""
    if not len(values):
        return np.zeros(count, values.dtype)
    return values[np.arange(count) * len(values) // max(count, 1)]


def _finished(
    track: Restored,
    destination: Path,
    settings: CleanSettings,
    target_lufs: float,
    cuts: list[pauses.Cut],
    progress: Progress | None,
) -> Cleaned:
    wanted = [target_lufs - turn.lufs for turn in track.turns] if settings.level else []
    gains = [float(np.clip(db, -MAX_GAIN_DB, MAX_GAIN_DB)) * (abs(db) > NEAR_LU) for db in wanted]
    peak = 0.0
    with scratch_file(destination.parent, ".wav") as edited:
        with AudioReader(track.draft) as reader:
            rate, encoding = reader.rate, Encoding(bits=FLOAT_BITS)
            blocks = reported_blocks(reader, portion(progress, 0, 0.2), "Levelling")
            blocks = _levelled(blocks, rate, track, gains) if any(gains) else blocks
            with open_writer(edited, rate=rate, channels=reader.channels, encoding=encoding) as out:
                for block in filter(len, pauses.without(blocks, rate, cuts)):
                    out.write(block)
                    peak = max(peak, float(np.abs(block).max()))
        delivery = deliver(
            edited,
            destination,
            lufs=settings.lufs,
            ceiling_dbtp=DEFAULT_CEILING_DBTP if peak > SAFE_PEAK else None,
            progress=portion(progress, 0.2, 0.8),
        )
    after = examine(track.draft, heard_as=PART, progress=portion(progress, 0.8, 1))
    warnings = [*delivery.warnings, *_warnings(track, after, settings, wanted)]
    snrs = track.before.noise.snr_db, after.noise.snr_db
    return Cleaned(delivery, track.hum, *snrs, gains, cuts, warnings)


def _levelled(
    blocks: Iterable[Samples], rate: int, track: Restored, gains_db: Sequence[float]
) -> Iterator[Samples]:
    edges = np.array([(turn.start, turn.end) for turn in track.turns]) * track.cell_s
    knots, position = (edges + np.array([RAMP_S, -RAMP_S]) / 2).ravel() * rate, 0
    for block in blocks:
        curve = np.interp(position + np.arange(len(block)), knots, np.repeat(gains_db, 2))
        position += len(block)
        yield block * 10 ** (curve[:, np.newaxis] / 20).astype(np.float32)


def _warnings(
    track: Restored, after: Examination, settings: CleanSettings, wanted_db: Sequence[float]
) -> Iterator[str]:
    if not track.turns:
        yield "No speech was found in it."
    elif (lost := track.before.noise.level_dbfs - after.noise.level_dbfs) > SUSPECT_LOSS_LU:
        yield f"Cleaning took {lost:.0f} dB off it: it was mostly noise, or music."
    if (furthest := max(map(abs, wanted_db), default=0)) > MAX_GAIN_DB:
        yield f"One turn is {furthest:.0f} LU from the rest. Levelling stops at {MAX_GAIN_DB:g}."
    if any(problem.kind == "clipping" for problem in track.before.problems):
        yield "The recording clips, which cleaning does not mend."
    if after.hum and after.noise.level_dbfs - after.hum.dbfs < 40:
        yield "Some hum is left." if settings.dehum else "It hums, and dehum is off."
