"""The rack as local processes: a gateway of our own, and the workspace's one set of services.

Every `backline up` and `backline stdio` runs its own gateway. Whichever holds a service's lock
also runs that service, and when it ends another takes the service over at the same address.
"""

import asyncio
import hashlib
import importlib
import os
import shutil
import signal
import stat
import sys
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any

from backline_cli.options import Options
from backline_cli.services import LocalService, chosen_services
from backline_cli.supervisor import Child, ChildExit, keep_running, run_once
from backline_service.addresses import parse_backends
from backline_service.errors import Conflict, InvalidArgument
from backline_service.logs import configure_logging
from backline_service.rack_state import (
    EXIT_MISCONFIGURED,
    clear_outage,
    note_outage,
    published_url,
    try_lock,
)
from backline_service.workspace import Workspace

TAKEOVER_POLL_S = 0.25
INSTALL_POLL_S = 2
HEAD_START_S = 3
# -P keeps the working directory, which may be anybody's repository, off the import path.
PYTHON = (sys.executable, "-P", "-m")


class LocalRack:
    def __init__(self, options: Options) -> None:
        self._workspace = options.open_workspace()
        try:
            elsewhere = parse_backends(options.backends or "")
        except ValueError as error:
            raise InvalidArgument(str(error)) from None
        chosen = chosen_services(options.services)
        self._services = [service for service in chosen if service.name not in elsewhere]
        sockets = _socket_prefix(self._workspace)
        self._addresses = {each.name: f"unix:{sockets}-{each.name}" for each in self._services}
        self._addresses |= elsewhere
        self._gateway_loaded = asyncio.Event()

    def serve_http(self) -> int:
        lock = try_lock(self._workspace.state("run") / "up.lock")
        if lock is None:
            where = published_url(self._workspace) or "this moment"
            raise Conflict(f"A rack is already serving {self._workspace.root} at {where}.")

        async def gateway() -> int:
            await keep_running(self._gateway(), final_status=EXIT_MISCONFIGURED)
            return 1

        with lock:
            return asyncio.run(self._run(gateway()))

    def serve_stdio(self) -> int:
        async def gateway() -> int:
            return int((await run_once(self._gateway("--stdio"))).status != 0)

        return asyncio.run(self._run(gateway()))

    async def _run(self, gateway: Coroutine[Any, Any, int]) -> int:
        configure_logging("supervisor")
        front = asyncio.create_task(gateway)
        services = asyncio.create_task(self._own_services())
        stopping = asyncio.Event()
        for stop_signal in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(stop_signal, stopping.set)
        tasks = [front, services, asyncio.create_task(stopping.wait())]
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        # The gateway goes first, so that calls in flight still get their answers.
        for task in tasks:
            task.cancel()
            await asyncio.wait([task])
        if services in ended:
            services.result()
        return front.result() if front in ended else 0

    async def _own_services(self) -> None:
        # Clients give a server little time to list its tools, which takes only the gateway.
        if len(self._services) >= (os.cpu_count() or 1):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._gateway_loaded.wait(), HEAD_START_S)
        async with asyncio.TaskGroup() as group:
            for service in self._services:
                group.create_task(self._keep(service))
            await asyncio.Event().wait()

    async def _keep(self, service: LocalService) -> None:
        name, workspace = service.name, self._workspace
        await self._installed(service)

        # A folder of its own, so that what a crash leaves, such as a browser's profile, can go.
        temporary = Path(f"{_socket_prefix(workspace)}-{name}.tmp")

        def on_end(ending: ChildExit, pause_s: float) -> None:
            what = f"The {name} backend {ending}. It restarts after {pause_s:g} s."
            note_outage(workspace, name, what, "If it keeps failing, the rack's log says why.")
            _empty(temporary)

        while (lock := try_lock(workspace.state("run") / f"{name}.lock")) is None:
            await asyncio.sleep(TAKEOVER_POLL_S)
        with lock:
            clear_outage(workspace, name)
            variables = self._variables() | {"BACKLINE_LISTEN": self._addresses[name]}
            child = Child(name, [*PYTHON, service.package], variables | {"TMPDIR": str(temporary)})
            _empty(temporary)
            try:
                await keep_running(child, lambda: clear_outage(workspace, name), on_end)
            finally:
                shutil.rmtree(temporary, ignore_errors=True)

    async def _installed(self, service: LocalService) -> None:
        """Set-up may still be at work, as it is on torch while the rack already serves."""
        noted = None
        while missing := service.missing_extra():
            if missing != noted:
                note_outage(self._workspace, service.name, *missing)
                noted = missing
            await asyncio.sleep(INSTALL_POLL_S)
            importlib.invalidate_caches()

    def _gateway(self, *arguments: str) -> Child:
        command = [*PYTHON, "backline_gateway", *arguments]
        loaded = self._gateway_loaded.set
        return Child("gateway", command, self._variables(), has_stdio=True, on_first_beat=loaded)

    def _variables(self) -> dict[str, str]:
        backends = ",".join(f"{name}={address}" for name, address in self._addresses.items())
        return {"BACKLINE_BACKENDS": backends, "BACKLINE_WORKSPACE": str(self._workspace.root)}


def _empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    # On a full disk the service must start all the same.
    with suppress(OSError):
        folder.mkdir()


def _socket_prefix(workspace: Workspace) -> Path:
    """Socket paths hold about 100 bytes, too few for the workspace's own. TMPDIR is no use either:
    a chat client and a shell may disagree about it."""
    digest = hashlib.sha256(os.fsencode(workspace.root)).hexdigest()[:16]
    folder = Path(f"/tmp/backline-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    facts = folder.lstat()
    if facts.st_uid != os.getuid() or facts.st_mode != stat.S_IFDIR | 0o700:
        raise Conflict(f"{folder} must be a folder that only you can open. Remove it and retry.")
    return folder / digest
