"""The tools on offer, learnt from each backend and kept while it is down."""

import asyncio
import hashlib
import logging
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from backline.rack.v1 import rack_pb2
from backline_service.contract.arguments import ArgumentReader
from backline_service.contract.model import ContractError, ToolSpec, descriptor_set_of, read_tools
from backline_service.errors import RackError
from backline_service.link import Link
from backline_service.profiles import Profile
from backline_service.rack_state import noted_outage
from backline_service.workspace import Workspace, write_atomically

log = logging.getLogger(__name__)

SHIPPED = Path(rack_pb2.__file__).parents[2]
# Clients add a prefix of their own, and the strictest allow 60 characters in all.
MAX_NAME_LENGTH = 40
# Many clients list tools only once, so just after start a request waits for the backends. The wait
# is shorter for a backend whose last known tools can stand in.
FIRST_START_WAIT_S = 5.0
START_WAIT_S = 2.5
# A call waits this long for a service that the rack has just started, which a busy computer needs.
OWN_START_WAIT_S = 20.0
RETRY_S = 0.5


@dataclass
class KnownBackend:
    link: Link
    tools: list[tuple[ToolSpec, ArgumentReader]] = field(default_factory=list)
    descriptor_set: bytes = b""
    contract_fault: str = ""
    answered: asyncio.Event = field(default_factory=asyncio.Event)
    # A built-in service on this machine, whose tools are known before it has started.
    is_own: bool = False


@dataclass(frozen=True)
class ListedTool:
    name: str
    spec: ToolSpec
    arguments: ArgumentReader
    # None for the rack's own tools.
    backend: KnownBackend | None

    def is_in(self, profile: Profile) -> bool:
        return profile is Profile.ALL or profile in self.spec.options.profiles


class Catalog:
    def __init__(self, links: Iterable[Link], workspace: Workspace) -> None:
        self.backends = [KnownBackend(link) for link in links]
        self.tools: dict[str, ListedTool] = {}
        self._own = _with_readers(descriptor_set_of(rack_pb2))
        self._workspace = workspace
        self._cache = workspace.state("tools")
        self._started = time.monotonic()
        for backend in self.backends:
            self._recall(backend)
        self._name_tools()

    @asynccontextmanager
    async def discovering(self) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(self._discover(backend)) for backend in self.backends]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def listed(self) -> None:
        """Wait for backends that may still be starting and have other tools than we know."""
        for backend in self.backends:
            if not backend.is_own:
                await self._await_start(
                    backend, START_WAIT_S if backend.tools else FIRST_START_WAIT_S
                )

    async def settled(self) -> None:
        """Wait for all backends that may still be starting."""
        await self.listed()
        with suppress(TimeoutError):
            async with asyncio.timeout(FIRST_START_WAIT_S):
                for backend in (each for each in self.backends if each.is_own):
                    await self._await_start(backend, OWN_START_WAIT_S)

    async def find(self, name: str) -> ListedTool | None:
        """Just after start, this waits for the tool's own backend and no other."""
        if name not in self.tools:
            await self.listed()
        elif backend := self.tools[name].backend:
            await self._await_start(
                backend, OWN_START_WAIT_S if backend.is_own else FIRST_START_WAIT_S
            )
        return self.tools.get(name)

    async def _await_start(self, backend: KnownBackend, patience_s: float) -> None:
        while not backend.answered.is_set():
            remaining_s = self._started + patience_s - time.monotonic()
            if remaining_s <= 0 or noted_outage(self._workspace, backend.link.name):
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(backend.answered.wait(), min(RETRY_S, remaining_s))

    def _recall(self, backend: KnownBackend) -> None:
        """The tools that it had last time, or those that a service of its name is shipped with."""
        name = backend.link.name
        last, shipped = self._cache / f"{name}.binpb", SHIPPED / name / "v1" / "descriptors.binpb"
        is_built_in = name != "rack" and shipped.is_file()
        backend.is_own = is_built_in and backend.link.is_on_this_machine
        with suppress(OSError, ContractError):
            use_shipped = backend.is_own or (is_built_in and not last.exists())
            self._adopt(backend, (shipped if use_shipped else last).read_bytes())

    async def _discover(self, backend: KnownBackend) -> None:
        """Ask again after every reconnect, since the backend may have been upgraded."""
        while True:
            await backend.link.connected()
            try:
                self._learn(backend, await backend.link.describe())
            except RackError as error:
                if error.code == "unauthorized":
                    backend.answered.set()
                await asyncio.sleep(RETRY_S)
                continue
            backend.answered.set()
            log.info("%s is up with %d tools", backend.link.name, len(backend.tools))
            await backend.link.disconnected()
            log.warning("%s is down", backend.link.name)

    def _learn(self, backend: KnownBackend, descriptor_set: bytes) -> None:
        backend.contract_fault = ""
        if descriptor_set == backend.descriptor_set:
            return
        try:
            self._adopt(backend, descriptor_set)
        except ContractError as error:
            backend.contract_fault = str(error)
            log.error("the contract of %s is unusable: %s", backend.link.name, error)
            return
        self._name_tools()
        with suppress(OSError):  # The copy only serves the next start.
            write_atomically(self._cache / f"{backend.link.name}.binpb", descriptor_set)

    def _adopt(self, backend: KnownBackend, descriptor_set: bytes) -> None:
        backend.tools = _with_readers(descriptor_set)
        backend.descriptor_set = descriptor_set

    def _name_tools(self) -> None:
        """A contested name goes to the backend configured first, whichever answered first."""
        tools = {spec.name: ListedTool(spec.name, spec, reader, None) for spec, reader in self._own}
        for backend in self.backends:
            for spec, reader in backend.tools:
                name = _shortened(spec.name)
                while name in tools:
                    name = _shortened(f"{backend.link.name}_{name}")
                tools[name] = ListedTool(name, spec, reader, backend)
        self.tools = tools


def _with_readers(descriptor_set: bytes) -> list[tuple[ToolSpec, ArgumentReader]]:
    return [(spec, ArgumentReader(spec)) for spec in read_tools(descriptor_set)]


def _shortened(name: str) -> str:
    if len(name) <= MAX_NAME_LENGTH:
        return name
    suffix = f"_{hashlib.sha256(name.encode()).hexdigest()[:6]}"
    return name[: MAX_NAME_LENGTH - len(suffix)] + suffix
