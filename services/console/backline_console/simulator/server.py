"""Serves a simulated desk on loopback, in the running event loop."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.osc_message_builder import build_msg

from backline_console.simulator.desk import SimulatedDesk


@asynccontextmanager
async def serving(desk: SimulatedDesk, port: int = 0) -> AsyncIterator[int]:
    """Yields the desk's UDP port."""

    def answer_waiting() -> None:
        with suppress(OSError, ParseError, UnicodeDecodeError):
            while True:
                packet, peer = listener.recvfrom(4096)
                message = OscMessage(packet)
                if reply := desk.answer(message.address, message.params):
                    listener.sendto(build_msg(*reply).dgram, peer)

    loop = asyncio.get_running_loop()
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", port))
        listener.setblocking(False)
        loop.add_reader(listener, answer_waiting)
        try:
            yield listener.getsockname()[1]
        finally:
            loop.remove_reader(listener)
