"""rack_status: each backend's state, asked for at the moment of the call."""

import asyncio
import os
from importlib.metadata import version

from backline.rack.v1.rack_pb2 import BackendStatus, RackStatusResponse
from backline_gateway.catalog import Catalog, KnownBackend
from backline_service.errors import RackError
from backline_service.rack_state import noted_outage
from backline_service.workspace import Workspace

VERSION = version("backline")
# Programs that want each core, on average over the last minute.
OVERLOAD = 6
OVERLOADED = "The computer is overloaded, so calls may time out. Close some of its other programs."


async def rack_status(catalog: Catalog, workspace: Workspace) -> RackStatusResponse:
    await catalog.settled()
    backends = await asyncio.gather(
        *(_backend_status(backend, workspace) for backend in catalog.backends)
    )
    return RackStatusResponse(
        ok=not any(backend.problems for backend in backends),
        version=VERSION,
        workspace=str(workspace.root),
        allowed=map(str, workspace.allowed),
        backends=backends,
        warnings=[OVERLOADED] if os.getloadavg()[0] > OVERLOAD * (os.cpu_count() or 1) else [],
    )


async def _backend_status(backend: KnownBackend, workspace: Workspace) -> BackendStatus:
    name = backend.link.name
    offered = sum(not spec.options.hidden for spec, _ in backend.tools)
    status = BackendStatus(name=name, state="down", tools=offered)
    try:
        answer = await backend.link.status()
    except RackError as error:
        what, fix = noted_outage(workspace, name) or _outage(name, error)
        status.problems.add(what=what, fix=fix)
        return status
    status.state, status.source, status.simulated = "up", answer.source, answer.simulated
    status.problems.extend(answer.problems)
    status.details.update(answer.details)
    if backend.contract_fault:
        status.problems.add(
            what=f"Its tools cannot be offered: {backend.contract_fault}.",
            fix="Correct its proto, regenerate and restart it.",
        )
    return status


def _outage(name: str, error: RackError) -> tuple[str, str]:
    if error.code == "unavailable":
        return (
            f"The {name} backend is not running, or does not accept connections.",
            "Start it, or check its address in BACKLINE_BACKENDS. The gateway will reconnect.",
        )
    if error.code == "timeout":
        return (
            f"The {name} backend is connected but does not answer.",
            "Restart it if this lasts. `backline up` does that by itself.",
        )
    return f"The {name} backend refuses the gateway.", error.message
