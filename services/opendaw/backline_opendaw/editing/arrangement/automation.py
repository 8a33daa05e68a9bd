"""Automation lanes. Callers use real units, and the engine a share of the control's travel."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from backline_music.notation import Span, parse_length, parse_range
from backline_opendaw.devices.parameters import Value
from backline_opendaw.editing.arrangement import curves
from backline_opendaw.editing.arrangement.curves import LINE, Curve, Point
from backline_opendaw.editing.arrangement.timeline import position
from backline_opendaw.editing.chains.expression import prepare_controllers
from backline_opendaw.editing.chains.params import Control, control_at
from backline_opendaw.project.addresses import find_clip
from backline_opendaw.project.edit import Edit, create, remove, set_values, step
from backline_opendaw.project.song import Automation, Clip, Track
from backline_opendaw.project.working_copy import PageStep
from backline_service.errors import Conflict, InvalidArgument, LimitExceeded, quoted

MAX_POINTS = 10_000
BENDS: dict[str, float | None] = {"line": LINE, "step": None, "ease-in": 0.25, "ease-out": 0.75}

_VALUE_LANE = 3
# One period of each: the share of it gone, the level from low to high, and the bend onward.
_SHAPES: dict[str, list[tuple[float, float, float | None]]] = {
    "sine": [(0, 0, 0.293), (0.25, 0.5, 0.707), (0.5, 1, 0.293), (0.75, 0.5, 0.707), (1, 0, None)],
    "triangle": [(0, 0, LINE), (0.5, 1, LINE), (1, 0, None)],
    "saw": [(0, 0, LINE), (1, 1, None)],
    "square": [(0, 1, None), (0.5, 0, None), (1, 0, None)],
    "pump": [(0, 0, 0.75), (0.75, 1, None), (1, 1, None)],
}


@dataclass(frozen=True)
class Breakpoint:
    """An automation point as a caller gives it.

    `curve` is how the value gets here from the point before.
    """

    at: str
    value: Value | None = None
    curve: Value = ""


@dataclass(frozen=True)
class Shape:
    kind: str
    low: Value
    high: Value
    period: str = "1/4"


@dataclass(frozen=True)
class LaneChange:
    address: str
    points: Sequence[Breakpoint] = ()
    shape: Shape | None = None
    range: str = ""
    mode: str = "replace"
    bypassed: bool | None = None


@dataclass(frozen=True)
class LaneReading:
    address: str
    control: Control
    bypassed: bool
    # Position, value and the curve that leads there.
    points: list[tuple[int, Value, Value]]


def lane_of(control: Control) -> Automation | None:
    wanted = (control.device.id, control.parameter.path)
    return next((x for x in control.track.automation if (x.device, x.path) == wanted), None)


def overridden(controls: Iterable[Control]) -> list[str]:
    """Warnings for settings that will not be heard."""
    lanes = {each.address: lane_of(each) for each in controls}
    return [
        f"{quoted(address)} is automated, so this setting is not heard. Use daw_automate."
        for address, lane in lanes.items()
        if lane and lane.enabled and lane.points
    ]


def control_of(edit: Edit, track: Track, lane: Automation) -> Control | None:
    """None for something that only the app can automate."""
    for device in (each for each in track.controls if each.id == lane.device):
        for parameter in edit.type_of(device).parameters:
            if parameter.path == lane.path:
                return Control(track, device, parameter)
    return None


async def automate(edit: Edit, change: LaneChange) -> LaneReading:
    """Writes, unless the mode is `read`, and gives the lane as it then is."""
    song = edit.song
    span = parse_range(change.range, song.meter, song.tempo) if change.range else None
    if change.mode != "read" and (change.points or change.shape):
        await prepare_controllers(edit, [change.address])
    control, clip = _target(edit, change.address)
    if change.mode == "read":
        if change.shape or change.bypassed is not None:
            raise InvalidArgument("The mode read changes nothing. Leave out shape and bypassed.")
        return await read_lane(edit, control, clip, span, [p.at for p in change.points])
    if change.points or change.shape or span:
        await _write(edit, control, clip, change, span)
    elif change.bypassed is None:
        raise InvalidArgument(
            f"Give {quoted(change.address)} points, a shape, or a range to clear. "
            "daw_delete removes its automation."
        )
    control, clip = _target(edit, change.address)
    if change.bypassed is not None:
        if (lane := lane_of(control)) is None:
            raise Conflict(f"{quoted(control.address)} has no automation to bypass.")
        await edit.change(control.track, [set_values(lane.id, {"enabled": not change.bypassed})])
    return await read_lane(edit, *_target(edit, change.address))


async def read_lane(
    edit: Edit,
    control: Control,
    clip: Clip | None = None,
    span: Span | None = None,
    positions: Sequence[str] = (),
) -> LaneReading:
    lane = lane_of(control)
    curve = await read_curve(edit, clip or lane)
    if positions:
        curve = curve or await resting_curve(edit, control)
        pulses = [position(edit, each) for each in positions]
        curve = [Point(at, curves.value_at(curve, at)) for at in pulses]
    values = await _converted(edit, control, [each.value for each in curve], to_travel=False)
    bends = [LINE, *(a.bend if a.at != b.at else LINE for a, b in pairwise(curve))]
    points = [
        (point.at, control.parameter.shown(value), _curve_name(bend))
        for point, value, bend in zip(curve, values, bends, strict=False)
        if not span or span.start <= point.at <= span.end
    ]
    address = control.track.address(clip) if clip else control.address
    return LaneReading(address, control, bool(lane and not lane.enabled), points)


async def read_curve(edit: Edit, holder: Automation | Clip | None) -> list[Point]:
    """What plays, with looped and separate regions written out as one curve."""
    stretches = await edit.ask("readCurve", holder=holder.id) if holder else []
    stretches = [each for each in stretches if each["points"] and each["loopDuration"] > 0]
    if len(stretches) == 1 and _is_whole(stretches[0]):
        return [Point(*point) for point in stretches[0]["points"]]
    check_count(sum(len(x["points"]) * (x["duration"] // x["loopDuration"]) for x in stretches))
    return curves.joined(part for stretch in stretches for part in _passes(stretch))


async def resting_curve(edit: Edit, control: Control) -> list[Point]:
    """The parameter left where it is set."""
    stored = control.device.values[control.parameter.path]
    return [Point(0, (await _converted(edit, control, [stored], to_travel=True))[0], None)]


async def write_values(
    edit: Edit, address: str, points: Sequence[tuple[int, Value, float | None]]
) -> None:
    """Replaces a lane. Each point is a pulse, a value in real units and the bend onward."""
    await prepare_controllers(edit, [address])
    control = control_at(edit, address)
    travel = await _converted(edit, control, [each[1] for each in points], to_travel=True)
    curve = [Point(at, x, bend) for (at, _, bend), x in zip(points, travel, strict=True)]
    holder = lane_of(control)
    lane, adding = (holder.id, None) if holder else add_value_lane(control)
    await edit.change(control.track, [*filter(None, [adding]), write_curve(lane, curve)])


async def played_values(edit: Edit, control: Control, grid: int) -> list[tuple[int, float]]:
    """What is heard, as steps from pulse 0. A slope is read every `grid` pulses."""
    lane = lane_of(control)
    curve = await read_curve(edit, lane if lane and lane.enabled else None)
    curve = curve or await resting_curve(edit, control)
    slopes = [(a, b) for a, b in pairwise(curve) if a.bend is not None and a.value != b.value]
    grid = max(grid, sum(b.at - a.at for a, b in slopes) // (10 * MAX_POINTS))
    places = {0, *(point.at for point in curve)}
    pulses = sorted(places.union(*(range(a.at, b.at, grid) for a, b in slopes)))
    travel = [curves.value_at(curve, at) for at in pulses]
    values = await _converted(edit, control, travel, to_travel=False)
    return list(zip(pulses, map(float, values), strict=True))


def write_curve(holder: str, curve: Curve) -> PageStep:
    check_count(len(curve))
    return step("writeCurve", holder=holder, points=curve)


def add_value_lane(control: Control) -> tuple[str, PageStep]:
    track, parameter = control.track, control.parameter
    if not parameter.automatable:
        raise Conflict(f"The engine cannot automate {quoted(control.address)}. Use daw_params.")
    return create(
        "Track",
        {"type": _VALUE_LANE, "index": len(track.lanes) + len(track.automation)},
        {"tracks": f"{track.id}/tracks", "target": f"{control.device.id}/{parameter.path}"},
    )


def _target(edit: Edit, address: str) -> tuple[Control, Clip | None]:
    if (found := find_clip(edit.song, address)) is None:
        return control_at(edit, address), None
    track, clip = found
    lanes = (lane for lane in track.automation if lane.id == clip.lane)
    if control := next((control_of(edit, track, lane) for lane in lanes), None):
        return control, clip
    raise Conflict(f"The clip {quoted(address)} holds no automation.")


async def _write(
    edit: Edit, control: Control, clip: Clip | None, change: LaneChange, span: Span | None
) -> None:
    holder = clip or lane_of(control)
    starts_afresh = change.mode == "replace" and not span
    present = [] if starts_afresh else await read_curve(edit, holder)
    if change.shape:
        if change.points or span is None:
            raise InvalidArgument("A shape needs a range to fill, and takes no points.")
        patch = await _shaped(edit, control, change.shape, span)
        curve = curves.overlaid(present or await resting_curve(edit, control), patch)
    else:
        given = await _given(edit, control, change.points)
        if change.mode == "replace" and span:
            present = [p for p in present if not span.start <= p.at < span.end]
        curve = _merged(present, given)
    steps = []
    if holder and not curve and not any(each.lane == holder.id for each in control.track.clips):
        steps = [write_curve(holder.id, []) if clip else remove(control.track, holder)]
    elif holder:
        steps = [write_curve(holder.id, curve)]
    elif curve:
        lane, adding = add_value_lane(control)
        steps = [adding, write_curve(lane, curve)]
    # A band that is off would hide its automation.
    switches = edit.type_of(control.device).switches([control.parameter.name]) if curve else []
    steps += [set_values(control.device.id, {each.path: True}) for each in switches]
    await edit.change(control.track, steps)


async def _given(edit: Edit, control: Control, points: Sequence[Breakpoint]) -> list[Point]:
    """Each with the bend that leads to it."""
    values = [_stored(control, point.value) for point in points]
    travel = await _converted(edit, control, values, to_travel=True)
    default = "step" if control.parameter.whole else "line"
    return [
        Point(position(edit, point.at), value, _bend(point.curve if point.curve != "" else default))
        for point, value in zip(points, travel, strict=True)
    ]


def _merged(present: Curve, given: Curve) -> list[Point]:
    """`given` has the bends that lead to its points, where a curve has those that lead on."""
    taken = {point.at for point in given}
    leading = [LINE, *(point.bend for point in present)]
    kept = (p._replace(bend=bend) for p, bend in zip(present, leading, strict=False))
    points = sorted([*(p for p in kept if p.at not in taken), *given], key=lambda p: p.at)
    onward = [*(point.bend for point in points[1:]), None]
    return curves.at_most_two(p._replace(bend=b) for p, b in zip(points, onward, strict=False))


async def _shaped(edit: Edit, control: Control, shape: Shape, span: Span) -> list[Point]:
    period = parse_length(shape.period, edit.song.meter, edit.song.tempo, span.start)
    outline = _SHAPES[shape.kind]
    check_count(span.length // period * (len(outline) - 1))
    ends = [_stored(control, shape.low), _stored(control, shape.high)]
    low, high = await _converted(edit, control, ends, to_travel=True)
    points = (
        Point(start + round(share * period), low + level * (high - low), bend)
        for start in range(span.start, span.end, period)
        for share, level, bend in outline
    )
    return curves.excerpt(curves.at_most_two(points), span)


def _stored(control: Control, value: Value | None) -> Value:
    if value is None:
        raise InvalidArgument(f"Each point of {quoted(control.address)} needs a value.")
    try:
        return control.parameter.stored(value)
    except InvalidArgument as error:
        message = f"For {quoted(control.address)}, {error.message}"
        raise InvalidArgument(message, nearest=error.nearest) from None


def _bend(curve: Value) -> float | None:
    return BENDS[curve] if isinstance(curve, str) else curve


def _curve_name(bend: float | None) -> Value:
    rounded = bend and min(max(round(bend, 4), 0.0001), 0.9999)
    return next((name for name, each in BENDS.items() if each == rounded), rounded or 0.0001)


async def _converted(
    edit: Edit, control: Control, values: Sequence[Value], *, to_travel: bool
) -> list[Any]:
    where = {"box": control.device.id, "path": control.parameter.path}
    return list(await edit.ask("convertValues", values=values, toTravel=to_travel, **where))


def _is_whole(stretch: Mapping[str, Any]) -> bool:
    first, last = stretch["points"][0][0], stretch["points"][-1][0]
    is_plain = stretch["position"] == stretch["loopOffset"] == 0
    return bool(is_plain and 0 <= first <= last <= stretch["duration"] <= stretch["loopDuration"])


def _passes(stretch: Mapping[str, Any]) -> list[Curve]:
    curve = [Point(*point) for point in stretch["points"]]
    start, loop = stretch["position"], stretch["loopDuration"]
    end = start + stretch["duration"]
    return [
        curves.excerpt(curve, Span(max(start - zero, 0), min(end - zero, loop)), max(zero, start))
        for zero in range(start - stretch["loopOffset"] % loop, end, loop)
    ]


def check_count(count: int) -> None:
    if count > MAX_POINTS:
        raise LimitExceeded(f"An automation lane holds at most {MAX_POINTS:,} points.")
