"""The state of the stage's devices, as their backends last gave it."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from backline_service.errors import RackError
from backline_show.backends.peer import Peer
from backline_show.running.show import Show

FRESH_S = 1.0
# The first caller waits this long for an answer. Later ones get the last.
FIRST_WAIT_S = 1.0
FORGOTTEN_S = 10.0


@dataclass(frozen=True)
class DeviceState:
    name: str
    ok: bool
    # What it is, or what is wrong.
    detail: str
    simulated: bool = False


class Devices:
    """A backend that hangs must not hold up the page, so each is asked in the background."""

    def __init__(self, show: Show, peers: Mapping[str, Peer]) -> None:
        self._show = show
        self._peers = {name: peer for name, peer in peers.items() if peer.in_rack}
        self._known: dict[str, DeviceState] = {}
        self._asked_at = float("-inf")
        self._asking: set[str] = set()
        self._answered = asyncio.Event()

    async def states(self) -> list[DeviceState]:
        age_s = asyncio.get_running_loop().time() - self._asked_at
        if age_s > FRESH_S:
            self._asked_at = asyncio.get_running_loop().time()
            for name in self._peers.keys() - self._asking:
                self._asking.add(name)
                self._answered.clear()
                self._show.in_background(self._ask(name))
        if age_s > FORGOTTEN_S and self._peers:
            self._known.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._answered.wait(), FIRST_WAIT_S)
        return [
            self._known.get(name, DeviceState(name, False, "No answer yet."))
            for name in self._peers
        ]

    async def _ask(self, name: str) -> None:
        try:
            status = await self._peers[name].link.status()
            detail = status.problems[0].what if status.problems else status.source
            self._known[name] = DeviceState(name, not status.problems, detail, status.simulated)
        except RackError:
            self._known[name] = DeviceState(name, False, "Its service does not answer.")
        finally:
            self._asking.discard(name)
            if not self._asking:
                self._answered.set()
