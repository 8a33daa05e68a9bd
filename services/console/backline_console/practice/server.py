"""Serves the practice desk on loopback, in the running event loop."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn

from backline_console.practice.app import PracticeDesk
from backline_console.rows.signal_flow import BAND


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the program that the desk runs in."""
        yield


@asynccontextmanager
async def serving(port: int = 0, inputs: int = len(BAND)) -> AsyncIterator[str]:
    """Yields the desk's address."""
    listener = socket.create_server(("127.0.0.1", port))
    # Connections inherit this. Without it each body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    desk = PracticeDesk(inputs)
    config = uvicorn.Config(
        desk,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        date_header=False,
        timeout_keep_alive=60,
        timeout_graceful_shutdown=1,
    )
    server = _Server(config)
    running = asyncio.create_task(server.serve([listener]))
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        desk.end_watches()
        server.should_exit = True
        await running
