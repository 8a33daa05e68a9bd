"""The client of the player."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from backline.player.v1 import player_pb2 as pb
from backline_service.wire import given
from backline_show.backends.peer import Peer
from backline_show.setlist.model import Outputs, Song

# It allows for the device's driver to load.
OPEN_S = 30
STOP_S = 10
# On top of the time that a call is asked to wait.
ANSWER_S = 3

_SERVICE = "/backline.player.v1.PlayerService/"


@dataclass(frozen=True)
class Transport:
    """As the player reported it at `heard_at`, on the event loop's clock."""

    state: str
    heard_at: float
    revision: str = ""
    take: str = ""
    tag: str = ""
    position_s: float = 0
    duration_s: float = 0
    dropouts: int = 0
    fault: str = ""
    device: str = ""
    simulated: bool = False

    @property
    def is_sounding(self) -> bool:
        return self.state in ("playing", "fading")


class Player:
    def __init__(self, peer: Peer) -> None:
        self.peer = peer

    async def play(self, song: Song, outputs: Outputs, tag: str) -> tuple[bool, Transport]:
        """False if something was playing already, which then goes on."""
        request = pb.PlayRequest(tag=tag, routing=_routing(song, outputs))
        response = await self._call("Play", request, pb.PlayResponse, OPEN_S, write=True)
        return response.started, _transport(response.transport)

    async def prepare(self, song: Song, outputs: Outputs) -> None:
        request = pb.PrepareRequest(routing=_routing(song, outputs))
        await self._call("Prepare", request, pb.PrepareResponse, OPEN_S)

    async def stop(self, fade_s: float) -> Transport:
        request = pb.StopRequest(fade_s=fade_s)
        response = await self._call("Stop", request, pb.StopResponse, STOP_S, write=True)
        return _transport(response.transport)

    async def watch(self, revision: str = "", wait_s: float = 0) -> Transport:
        request = pb.WatchRequest(revision=revision, wait_s=wait_s)
        response = await self._call("Watch", request, pb.WatchResponse, wait_s + ANSWER_S)
        return _transport(response.transport)

    async def devices(self) -> Sequence[dict[str, Any]]:
        request = pb.ListDevicesRequest()
        response = await self._call("ListDevices", request, pb.ListDevicesResponse, OPEN_S)
        return [given(device) for device in response.devices]

    async def press(self, port: str, after: int, wait_s: float) -> tuple[int, str, str]:
        """A stamp to give as `after` next time, the press if any, and the port's fault if any."""
        request = pb.AwaitPressRequest(port=port, after=after, wait_s=wait_s)
        response = await self._call("AwaitPress", request, pb.AwaitPressResponse, wait_s + ANSWER_S)
        return response.stamp, response.press, response.fault

    async def _call(
        self, method: str, request: Any, response_class: Any, deadline_s: float, write: bool = False
    ) -> Any:
        link = self.peer.link
        return await link.call(_SERVICE + method, request, response_class, deadline_s, write=write)


def _routing(song: Song, outputs: Outputs) -> pb.Routing:
    routing = pb.Routing(device=outputs.device or "", outputs=outputs.highest)
    if song.backing_track:
        routing.feeds.add(path=song.backing_track, outputs=outputs.audience)
    if song.click and outputs.click:
        routing.feeds.add(path=song.click, outputs=outputs.click, private=True)
    return routing


def _transport(message: pb.Transport) -> Transport:
    return Transport(heard_at=asyncio.get_running_loop().time(), **given(message))
