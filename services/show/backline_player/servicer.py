"""The player's RPCs."""

import asyncio

from backline.player.v1 import player_pb2 as pb
from backline_player.pedal import Pedal
from backline_player.transport import Feed, Order, Transport
from backline_service.errors import InvalidArgument
from backline_service.handlers import Context, refuse_if_overdue
from backline_service.workspace import Workspace

MAX_WAIT_S = 5


class PlayerServicer:
    def __init__(self, workspace: Workspace, transport: Transport, pedal: Pedal) -> None:
        self._workspace, self._transport, self._pedal = workspace, transport, pedal

    async def Play(self, request: pb.PlayRequest, context: Context) -> pb.PlayResponse:
        refuse_if_overdue(context)
        order = self._order(request.routing, request.tag)
        started = await asyncio.shield(self._transport.play(order))
        return pb.PlayResponse(started=started, transport=self._state())

    async def Prepare(self, request: pb.PrepareRequest, context: Context) -> pb.PrepareResponse:
        await asyncio.shield(self._transport.prepare(self._order(request.routing)))
        return pb.PrepareResponse()

    async def Stop(self, request: pb.StopRequest, context: Context) -> pb.StopResponse:
        refuse_if_overdue(context)
        await asyncio.shield(self._transport.stop(request.fade_s))
        return pb.StopResponse(transport=self._state())

    async def Watch(self, request: pb.WatchRequest, context: Context) -> pb.WatchResponse:
        await self._transport.change_from(request.revision, min(request.wait_s, MAX_WAIT_S))
        return pb.WatchResponse(transport=self._state())

    async def ListDevices(
        self, request: pb.ListDevicesRequest, context: Context
    ) -> pb.ListDevicesResponse:
        devices = [pb.Device(**each) for each in await self._transport.devices()]
        return pb.ListDevicesResponse(devices=devices, simulated=self._transport.simulated)

    async def AwaitPress(
        self, request: pb.AwaitPressRequest, context: Context
    ) -> pb.AwaitPressResponse:
        wait_s = min(request.wait_s, MAX_WAIT_S)
        stamp, press = await self._pedal.press(request.port, request.after, wait_s)
        return pb.AwaitPressResponse(stamp=stamp, press=press, fault=self._pedal.fault)

    def _order(self, routing: pb.Routing, tag: str = "") -> Order:
        used = [number for feed in routing.feeds for number in feed.outputs]
        is_routed = bool(routing.feeds) and all(feed.outputs for feed in routing.feeds)
        if (
            not is_routed
            or len(set(used)) < len(used)
            or not 1 <= min(used) <= max(used) <= routing.outputs
        ):
            raise InvalidArgument("Give each file outputs of its own, among those to open.")
        feeds = [
            Feed(self._workspace.readable(feed.path), list(feed.outputs), feed.private)
            for feed in routing.feeds
        ]
        return Order(tag, routing.device, routing.outputs, feeds)

    def _state(self) -> pb.Transport:
        now = self._transport.now
        return pb.Transport(
            state=now.state,
            revision=self._transport.revision,
            take=now.take,
            tag=now.tag,
            position_s=now.position_s,
            duration_s=now.duration_s,
            dropouts=now.dropouts,
            fault=now.fault,
            device=now.device,
            simulated=self._transport.simulated,
        )
