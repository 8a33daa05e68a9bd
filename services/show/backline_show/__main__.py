"""Serves the show backend: `python -m backline_show`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from backline.show.v1 import show_pb2
from backline_service.serve import Backend, Host, Status, serve
from backline_show.backends.desk import Desk
from backline_show.backends.mainstage import MainStage
from backline_show.backends.peer import Peer
from backline_show.backends.player import Player
from backline_show.backends.studio import Studio
from backline_show.servicer import ShowServicer


@asynccontextmanager
async def build(host: Host) -> AsyncIterator[Backend]:
    peers = [
        Peer(name, host.settings) for name in ("console", "mainstage", "stems", "opendaw", "player")
    ]
    console, mainstage, stems, daw, player = peers

    async def status() -> Status:
        used = ", ".join(peer.name for peer in peers if peer.in_rack)
        return Status("the rack's other backends", details={"calls": used or "none"})

    try:
        servicer = ShowServicer(
            host, Desk(console), MainStage(mainstage), Studio(stems, daw), Player(player)
        )
        async with servicer.running():
            yield Backend(servicer, status)
    finally:
        for peer in peers:
            await peer.close()


if __name__ == "__main__":
    serve("show", show_pb2, build)
