"""Checks a request, and turns its outputs into as few passes of the engine as will do."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from backline_audio.files.encode import MAX_WAV_BYTES
from backline_audio.mastering.delivery import CEILING_RANGE, LUFS_RANGE
from backline_opendaw.render.count_in import lead_frames
from backline_opendaw.render.specs import CountIn, Output, Point, Pulses, Seconds
from backline_service.errors import InvalidArgument, LimitExceeded, NotFound, quoted
from backline_service.workspace import fold_name

DEFAULT_TAIL_S = 2.0
TAIL_RANGE = (0.0, 120.0)
RATE_RANGE = (8_000, 192_000)
MAX_SECONDS = 4 * 3600
MAX_OUTPUTS = 320
MAX_PULSES = 2**31 - 1
FRAME_BYTES = 8


@dataclass(frozen=True)
class SongTiming:
    """What the engine says of a project."""

    end_s: float
    repeated_s: float
    seconds_at: Mapping[float, float]  # by position in pulses
    units: frozenset[str]

    def seconds(self, place: Pulses | Seconds) -> float:
        return self.seconds_at[place.value] if isinstance(place, Pulses) else place.value


@dataclass(frozen=True)
class Pass:
    """One run of the engine. It starts at 0, but for a draft or a range late in a long session."""

    rate: int
    only: tuple[str, ...]
    exclude: tuple[str, ...]
    repeats: bool
    stop_at_s: float | None
    point: Point
    draft_from_s: float | None = None


@dataclass(frozen=True)
class Cut:
    """The frames of a pass that an output keeps."""

    source: Pass
    start: int
    end: int
    rings_out: bool
    taps: tuple[str, ...]
    gain: float
    count_in: CountIn | None

    @property
    def frames(self) -> int:
        return lead_frames(self.count_in, self.source.rate) + self.end - self.start


def check(outputs: Sequence[Output], tail_s: float | None) -> None:
    """Refuses all that can be refused without the engine."""
    if not outputs:
        raise InvalidArgument("There is nothing to render. Give at least one output.")
    if len(outputs) > MAX_OUTPUTS:
        raise LimitExceeded(f"One render writes at most {MAX_OUTPUTS} files, not {len(outputs)}.")
    _check_range("tail_s", tail_s, TAIL_RANGE)
    paths = [fold_name(str(output.path)) for output in outputs]
    for output, path in zip(outputs, paths, strict=True):
        if paths.count(path) > 1:
            name = quoted(output.path.name)
            raise InvalidArgument(f"Two outputs are named {name}. Give each its own name.")
        _check_range("rate", output.rate, RATE_RANGE)
        _check_range("lufs", output.lufs, LUFS_RANGE)
        _check_range("ceiling_dbtp", output.ceiling_dbtp, CEILING_RANGE)
        output.encoding.check(output.rate, 2)
        for place in filter(None, (output.start, output.end)):
            if not 0 <= place.value < math.inf:
                raise InvalidArgument("A range must lie at or after the start of the song.")
            if place.value > MAX_PULSES:
                raise _too_long(output)


def positions(outputs: Sequence[Output]) -> list[float]:
    """The places that only the project's tempo map can turn into seconds."""
    places = (place for output in outputs for place in (output.start, output.end))
    return sorted({place.value for place in places if isinstance(place, Pulses)})


def cut_for(output: Output, song: SongTiming, tail_s: float | None) -> Cut:
    if unknown := (output.only | output.exclude) - song.units:
        raise NotFound(f"The project has no track with the id {quoted(min(unknown))}.")
    # A range names places on the timeline, so only a whole song plays its repeats.
    repeats = output.start is None and output.end is None and song.repeated_s > 0
    start_s = song.seconds(output.start) if output.start else 0.0
    end_s = song.seconds(output.end) if output.end else song.end_s + repeats * song.repeated_s
    if tail_s is None:
        tail_s = 0.0 if output.end else DEFAULT_TAIL_S
    if end_s + tail_s > MAX_SECONDS:
        raise _too_long(output)
    if end_s + tail_s - start_s > (longest := MAX_WAV_BYTES // FRAME_BYTES // output.rate):
        raise LimitExceeded(
            f"{quoted(output.path.name)} is too long: at {output.rate} Hz a file holds "
            f"{longest // 60} minutes. Give a shorter range."
        )
    if round(end_s * output.rate) <= round(start_s * output.rate):
        raise InvalidArgument(
            f"{quoted(output.path.name)} would be empty: it starts at {start_s:g} s and "
            f"{'ends' if output.end else 'the song ends'} at {end_s:g} s. Change its range."
        )
    source = Pass(
        rate=output.rate,
        only=tuple(sorted(output.only)),
        exclude=tuple(sorted(output.exclude)),
        repeats=repeats,
        stop_at_s=end_s if tail_s and end_s < song.end_s else None,
        point=output.point,
        draft_from_s=start_s if output.draft and start_s else None,
    )
    start, end = round(start_s * output.rate), round((end_s + tail_s) * output.rate)
    return Cut(source, start, end, tail_s > 0, output.taps, output.gain, output.count_in)


def by_pass(cuts: Sequence[Cut]) -> dict[Pass, list[Cut]]:
    passes: dict[Pass, list[Cut]] = {}
    for cut in dict.fromkeys(cuts):
        passes.setdefault(cut.source, []).append(cut)
    return passes


def _too_long(output: Output) -> LimitExceeded:
    return LimitExceeded(
        f"{quoted(output.path.name)} ends too late: a render covers the first "
        f"{MAX_SECONDS // 60} minutes of a project. Give a range that ends earlier."
    )


def _check_range(name: str, value: float | None, allowed: tuple[float, float]) -> None:
    if value is not None and not allowed[0] <= value <= allowed[1]:
        raise InvalidArgument(f"{name} must be from {allowed[0]} to {allowed[1]}, not {value:g}.")
