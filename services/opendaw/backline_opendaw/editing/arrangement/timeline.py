"""Tempo, meter and markers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from backline_music.notation import (
    Key,
    MeterChange,
    MeterMap,
    Span,
    TempoChange,
    TempoMap,
    parse_position,
    parse_signature,
)
from backline_music.notation.timeline import TEMPO_CELL
from backline_opendaw.editing.arrangement.placement import refuse_overlaps
from backline_opendaw.project.edit import ROOT, TIMELINE, Edit, set_values, step, tag
from backline_opendaw.project.names import Namespace, checked_name
from backline_opendaw.project.working_copy import PageStep
from backline_service.errors import InvalidArgument, quoted


@dataclass(frozen=True)
class TempoPoint:
    """A tempo as a caller gives it. With `ramp`, the tempo glides here from the point before."""

    at: int
    bpm: float
    ramp: bool = False


def tempo_points(tempo: TempoMap) -> list[TempoPoint]:
    first = tempo.changes[0]
    return [
        TempoPoint(first.at, first.bpm),
        *(TempoPoint(now.at, now.bpm, last.ramp_to_next) for last, now in pairwise(tempo.changes)),
    ]


def position(edit: Edit, text: str) -> int:
    return parse_position(text, edit.song.meter, edit.song.tempo) if text else 0


async def change_tempo(edit: Edit, given: Sequence[TempoPoint], *, replace: bool) -> None:
    # Between two cells, the engine would play a change sooner than its own clock counts it.
    cells = ((round(point.at / TEMPO_CELL) * TEMPO_CELL, point) for point in given)
    by_position = {at: TempoPoint(at, point.bpm, point.ramp) for at, point in cells}
    present = tempo_points(edit.song.tempo)
    kept = present[:1] if replace else present
    points = [*(point for point in kept if point.at not in by_position), *by_position.values()]
    points.sort(key=lambda point: point.at)
    if points[0].ramp:
        raise InvalidArgument("`ramp` glides from the change before, and the first tempo has none.")
    glides = [*(point.ramp for point in points[1:]), False]
    await set_tempo(
        edit, (TempoChange(at.at, at.bpm, glide) for at, glide in zip(points, glides, strict=True))
    )


def tempo_step(changes: Iterable[TempoChange]) -> PageStep:
    points = [{"position": at.at, "bpm": at.bpm, "glides": at.ramp_to_next} for at in changes]
    return step("setTempo", points=points)


async def set_tempo(edit: Edit, changes: Iterable[TempoChange]) -> None:
    before = edit.song
    await edit.apply([tempo_step(changes)], TIMELINE)
    # Audio keeps its length in seconds, so a faster tempo can run it into the next region.
    refuse_overlaps(before, edit.song)


async def change_meter(edit: Edit, given: Sequence[tuple[str, str]], *, replace: bool) -> None:
    """Takes pairs of position and signature."""
    meter = edit.song.meter
    changes = list(meter.changes[:1] if replace else meter.changes)
    for at, signature in given:
        pulse = position(edit, at)
        if meter.floor_to_bar(pulse) != pulse:
            raise InvalidArgument(f"A meter changes at the start of a bar, not at {quoted(at)}.")
        changes.append(MeterChange(meter.bar_at(pulse), parse_signature(signature)))
    await set_meter(edit, MeterMap(changes))


async def set_meter(edit: Edit, meter: MeterMap) -> None:
    await edit.apply([meter_step(meter)], TIMELINE)


def meter_step(meter: MeterMap) -> PageStep:
    points = [
        {
            "bar": change.bar - 1,
            "numerator": change.signature.numerator,
            "denominator": change.signature.denominator,
        }
        for change in meter.changes
    ]
    return step("setMeter", points=points)


async def change_markers(
    edit: Edit,
    given: Sequence[tuple[int, str]],
    *,
    replace: bool,
    plays: Mapping[int, int] | None = None,
) -> None:
    """Takes pairs of pulse and name, and repeats by pulse. A position holds one marker."""
    labels = {at: checked_name(name, "marker") for at, name in given}
    present = edit.song.timeline.markers
    repeats = {marker.at: marker.plays for marker in present if not replace} | dict(plays or {})
    outgoing = {marker.id for marker in present if replace or marker.at in labels}
    names = Namespace(marker.name for marker in present if marker.id not in outgoing)
    steps = [step("removeMarker", marker=marker) for marker in outgoing]
    steps += [
        step("addMarker", position=at, label=names.claim(labels[at]), plays=repeats.get(at, 1))
        for at in sorted(labels)
    ]
    await edit.apply(steps, TIMELINE)


async def set_key(edit: Edit, key: Key | None) -> None:
    await edit.apply([tag(ROOT, key=str(key or ""))], TIMELINE)


async def set_swing(edit: Edit, percent: float, grid: str) -> None:
    await edit.apply([tag(ROOT, swing=percent, swingGrid=grid)], TIMELINE)


async def set_tuning(edit: Edit, hz: float) -> None:
    await edit.apply([set_values(ROOT, {"baseFrequency": hz})], TIMELINE)


async def set_loop(edit: Edit, span: Span | None) -> None:
    ends = {"loopArea.from": span.start, "loopArea.to": span.end} if span else {}
    await edit.apply([set_values(TIMELINE, {**ends, "loopArea.enabled": bool(span)})], TIMELINE)
