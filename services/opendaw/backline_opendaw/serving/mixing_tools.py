"""daw_route and daw_automate."""

from backline.opendaw.v1 import mixing_pb2, song_pb2
from backline_music.notation import MeterMap, format_position
from backline_opendaw.devices.parameters import Value, tidy
from backline_opendaw.editing.arrangement.automation import (
    Breakpoint,
    LaneChange,
    LaneReading,
    Shape,
    automate,
)
from backline_opendaw.editing.mixer.routing import Route, RouteChange, change_route, routes
from backline_opendaw.inspection.validation import undone_ducking, unheard
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.song import Send
from backline_opendaw.serving.messages import plain, scalar
from backline_service.errors import InvalidArgument

POINTS_ECHOED = 64


async def daw_route(edit: Edit, request: mixing_pb2.DawRouteRequest) -> mixing_pb2.DawRouteResponse:
    named = {(await change_route(edit, plain(RouteChange, item))).id for item in request.items}
    shown = [_route(each) for each in routes(edit.song) if each.source.id in named or not named]
    keyed = (x for x in routes(edit.song) if x.source.id in named and x.kind == "sidechain")
    warnings = (warning for each in keyed for warning in undone_ducking(each.target))
    return mixing_pb2.DawRouteResponse(
        project=edit.project, routes=shown, warnings=dict.fromkeys(warnings)
    )


def _route(route: Route) -> song_pb2.Route:
    source = route.source.address(route.pad) if route.pad else route.source.name
    message = song_pb2.Route(source=source, to=route.target.name, kind=route.kind)
    if isinstance(send := route.device, Send):
        message.db, message.pre = scalar(send.values["sendGain"]), send.pre
        message.pan = tidy(float(send.values["sendPan"]))
    elif route.device and route.kind == "duck":
        message.depth_db = tidy(-max(float(route.device.values["floor"]), -96))
        message.device = route.target.address(route.device)
    elif route.device and route.device.sidechain:
        message.to, message.pre = route.target.address(route.device), route.device.sidechain.pre
    return message


async def daw_automate(
    edit: Edit, request: mixing_pb2.DawAutomateRequest
) -> mixing_pb2.DawAutomateResponse:
    response = mixing_pb2.DawAutomateResponse(project=edit.project)
    for lane in request.lanes:
        points = list(map(_breakpoint, lane.points))
        shape = plain(Shape, lane.shape) if lane.HasField("shape") else None
        reading = await automate(edit, plain(LaneChange, lane, points=points, shape=shape))
        limit = None if lane.mode == "read" else POINTS_ECHOED
        if lane.mode != "read":
            values = [value for _, value, _ in reading.points]
            response.warnings.extend(unheard(reading.control, values))
        response.lanes.append(lane_message(reading, edit.song.meter, limit))
    return response


def lane_message(
    reading: LaneReading, meter: MeterMap, limit: int | None = None
) -> song_pb2.AutomationLane:
    return song_pb2.AutomationLane(
        address=reading.address,
        unit=reading.control.parameter.unit,
        bypassed=reading.bypassed,
        count=len(reading.points),
        points=[
            _point(format_position(at, meter), value, curve)
            for at, value, curve in reading.points[:limit]
        ],
    )


def _breakpoint(point: song_pb2.AutomationPoint) -> Breakpoint:
    if (point.label and point.HasField("value")) or (point.curve and point.bend):
        raise InvalidArgument("A point takes value or label, and curve or bend, but not both.")
    value = point.value if point.HasField("value") else point.label or None
    return Breakpoint(point.at, value, point.bend or point.curve)


def _point(at: str, value: Value, curve: Value) -> song_pb2.AutomationPoint:
    return song_pb2.AutomationPoint(
        at=at,
        value=None if isinstance(value, str) else float(value),
        label=value if isinstance(value, str) else "",
        curve=curve if isinstance(curve, str) and curve != "line" else "",
        bend=None if isinstance(curve, str) else curve,
    )
