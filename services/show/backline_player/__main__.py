"""Serves the player: `python -m backline_player`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from pydantic import ValidationError

from backline.player.v1 import player_pb2
from backline_player.pedal import Pedal
from backline_player.servicer import PlayerServicer
from backline_player.settings import PlayerSettings
from backline_player.transport import Transport
from backline_service.serve import Backend, Host, Status, serve
from backline_service.settings import explain

FIX = "show_play's `outputs` lists the devices. The next play opens the device again."


@asynccontextmanager
async def build(settings: PlayerSettings, host: Host) -> AsyncIterator[Backend]:
    transport, pedal = Transport(settings), Pedal(settings.player_midi_api)

    async def status() -> Status:
        now = transport.now
        unopened = (
            "a simulated audio device" if settings.simulated else "this machine's audio devices"
        )
        problems = [(now.fault, FIX)] if now.fault else []
        return Status(now.device or unopened, settings.simulated, problems, {"playback": now.state})

    try:
        yield Backend(PlayerServicer(host.workspace, transport, pedal), status)
    finally:
        await transport.close()
        await pedal.close()


if __name__ == "__main__":
    try:
        serve("player", player_pb2, partial(build, PlayerSettings()))
    except ValidationError as error:
        raise SystemExit(explain(error)) from None
