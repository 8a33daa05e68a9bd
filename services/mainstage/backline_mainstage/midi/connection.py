"""The connection to one pair of buses: the same pair for life, and ours alone."""

import hashlib
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from pathlib import Path

from backline_mainstage.midi.bridge import Bridge, Launch
from backline_mainstage.midi.endpoints import Buses
from backline_mainstage.midi.ports import SIMULATED
from backline_mainstage.msp2 import Received
from backline_service.errors import Unavailable
from backline_service.rack_state import try_lock

# Not in a workspace, because racks with different workspaces share the buses.
LOCK_FOLDER = Path("~/.cache/backline/midi-buses")
BUS_IN_USE = "bus_in_use"


class Connection:
    def __init__(
        self,
        prepare: Callable[[], Awaitable[Launch]],
        on_heard: Callable[[Received], None],
        on_lost: Callable[[Unavailable], None],
    ) -> None:
        self._prepare, self._on_heard, self._on_lost = prepare, on_heard, on_lost
        self._locks = ExitStack()
        self._bridge: Bridge | None = None
        self._is_open = False
        self.pinned: Buses | None = None
        self.loss: Unavailable | None = None

    @property
    def helper_running(self) -> bool:
        return self._bridge is not None and self._bridge.running

    @property
    def connected(self) -> bool:
        return self._is_open

    @property
    def bridge(self) -> Bridge:
        if not self._is_open or self._bridge is None:
            raise (self.loss or Unavailable("The MIDI ports are opening.")).with_traceback(None)
        return self._bridge

    async def open(self) -> None:
        await self._stop_helper()
        try:
            self._bridge = await Bridge.start(await self._prepare(), self._hear, self._lose)
            self._pin(await self._bridge.buses())
        except Unavailable as failure:
            await self._stop_helper()
            self.loss = failure
            self._on_lost(failure)
            raise
        self._is_open, self.loss = True, None

    async def close(self) -> None:
        await self._stop_helper()
        self._locks.close()

    async def _stop_helper(self) -> None:
        self._is_open = False
        if self._bridge:
            await self._bridge.stop(Unavailable("The MIDI ports were closed."))

    def _pin(self, buses: Buses) -> None:
        if self.pinned is None:
            self._locks = ExitStack() if buses == SIMULATED else _claim(buses)
            self.pinned = buses
        elif buses != self.pinned:
            raise Unavailable(
                f"The MIDI endpoints changed from {self.pinned.input} and {self.pinned.output} to "
                f"{buses.input} and {buses.output}, so reconnecting is refused. Check them with "
                "`backline mainstage doctor`, then restart the service to accept them.",
                code="endpoint_changed",
            )

    def _hear(self, heard: Received) -> None:
        if self._is_open:
            self._on_heard(heard)

    def _lose(self, why: Unavailable) -> None:
        if self._is_open:
            self._is_open = False
            self.loss = Unavailable(f"{why} Call mainstage_reconnect.", nearest=why.nearest)
            self._on_lost(self.loss)


def _claim(buses: Buses) -> ExitStack:
    folder = LOCK_FOLDER.expanduser()
    with ExitStack() as locks:
        for endpoint in {buses.input, buses.output}:
            key = hashlib.sha256(f"{buses.system}\n{endpoint.name}".encode()).hexdigest()[:24]
            try:
                folder.mkdir(parents=True, exist_ok=True)
                lock = try_lock(folder / f"{key}.lock")
            except OSError as error:
                raise Unavailable(f"The buses cannot be locked: {error}.") from None
            if lock is None:
                message = f"Another Backline owns the bus {endpoint}. Stop it, or use that one."
                raise Unavailable(message, code=BUS_IN_USE)
            locks.enter_context(lock)
        return locks.pop_all()
