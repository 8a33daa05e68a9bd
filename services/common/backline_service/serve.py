"""Run a backend: its own tools, plus describe, status, jobs and standard gRPC health."""

import asyncio
import gc
import logging
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from pydantic import ValidationError

from backline.rack.v1 import backend_pb2 as pb
from backline.rack.v1.results_pb2 import Problem
from backline_service import wire
from backline_service.addresses import TLS_PREFIX, is_local
from backline_service.contract.model import descriptor_set_of
from backline_service.handlers import Context, Handlers
from backline_service.installation import shortfalls
from backline_service.jobs import Jobs
from backline_service.lifeline import hold_lifeline
from backline_service.logs import configure_logging
from backline_service.settings import RackSettings, explain
from backline_service.workspace import Workspace

log = logging.getLogger(__name__)

STOP_GRACE_S = 3


@dataclass(frozen=True)
class Host:
    """What a backend is given."""

    settings: RackSettings
    workspace: Workspace
    jobs: Jobs


@dataclass(frozen=True)
class Status:
    """What a backend is attached to. Each problem is a pair: what is wrong, and its fix."""

    source: str
    simulated: bool = False
    problems: Sequence[tuple[str, str]] = ()
    details: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Backend:
    """What a service hands to `serve`.

    `status` must answer within a second or two, and start nothing heavy.
    """

    servicer: object
    status: Callable[[], Awaitable[Status]]


Build = Callable[[Host], AbstractAsyncContextManager[Backend]]


def serve(name: str, contract: ModuleType, build: Build, *, job_slots: int = 1) -> None:
    """Serve until SIGTERM or SIGINT. `contract` is any `_pb2` module of the backend's package."""
    configure_logging(name)
    try:
        settings = RackSettings()
    except ValidationError as error:
        raise SystemExit(explain(error)) from None
    if not settings.listen:
        raise SystemExit("Set BACKLINE_LISTEN to host:port or unix:PATH, or run `backline up`.")
    for address in filter(None, (settings.listen, settings.health_listen)):
        if not is_local(address.removeprefix(TLS_PREFIX)) and not settings.service_token:
            raise SystemExit(f"Other machines can reach {address}: set BACKLINE_SERVICE_TOKEN.")
    asyncio.run(_run(name, contract, build, settings, settings.listen, job_slots))


async def _run(
    name: str, contract: ModuleType, build: Build, settings: RackSettings, address: str, slots: int
) -> None:
    stopping = asyncio.Event()
    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(stop_signal, stopping.set)
    hold_lifeline()

    # Bound first, so that a second copy fails before it touches the first one's job records.
    server = grpc.aio.server(options=wire.SERVER_OPTIONS)
    try:
        _bind(server, address, settings)
    except RuntimeError:
        raise SystemExit(f"The {name} backend cannot listen on {address}. Is it in use?") from None

    workspace = settings.open_workspace()
    jobs = Jobs(workspace.state("jobs", name), slots)
    async with build(Host(settings, workspace, jobs)) as backend:
        handlers = Handlers(settings.service_token)
        common = _BackendServicer(name, descriptor_set_of(contract), backend, jobs)
        served = [(pb, common), *((each, backend.servicer) for each in _modules_beside(contract))]
        server.add_generic_rpc_handlers(
            [
                handlers.for_service(service, servicer)
                for module, servicer in served
                for service in module.DESCRIPTOR.services_by_name.values()
            ]
        )
        health_servicer = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(health_servicer, server)
        await health_servicer.set("", health_pb2.HealthCheckResponse.SERVING)
        # Or each full collection would hold up a call while it walked every imported module.
        gc.freeze()
        await server.start()
        log.info("serving on %s", address)

        await stopping.wait()
        await health_servicer.enter_graceful_shutdown()
        await asyncio.gather(
            server.stop(STOP_GRACE_S), jobs.close(), handlers.finish_writes(STOP_GRACE_S)
        )


def _bind(server: grpc.aio.Server, address: str, settings: RackSettings) -> None:
    certificate, key = settings.service_tls_cert, settings.service_tls_key
    if not address.startswith(TLS_PREFIX):
        server.add_insecure_port(address)
    elif certificate and key:
        identity = grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])
        server.add_secure_port(address.removeprefix(TLS_PREFIX), identity)
    else:
        raise SystemExit(f"{address} needs BACKLINE_SERVICE_TLS_CERT and BACKLINE_SERVICE_TLS_KEY.")
    if settings.health_listen:
        server.add_insecure_port(settings.health_listen)


def _modules_beside(contract: ModuleType) -> list[ModuleType]:
    """A contract may be split into several files and services. One servicer answers them all."""
    paths = sorted(Path(str(contract.__file__)).parent.glob("*_pb2.py"))
    return [import_module(f"{contract.__package__}.{path.stem}") for path in paths]


class _BackendServicer:
    def __init__(self, name: str, descriptor_set: bytes, backend: Backend, jobs: Jobs) -> None:
        self._name = name
        self._descriptor_set = descriptor_set
        self._backend = backend
        self._jobs = jobs

    async def Describe(self, request: pb.DescribeRequest, context: Context) -> pb.DescribeResponse:
        return pb.DescribeResponse(descriptor_set=self._descriptor_set)

    async def Status(self, request: pb.StatusRequest, context: Context) -> pb.StatusResponse:
        status = await self._backend.status()
        problems = [*status.problems, *shortfalls(self._name)]
        return pb.StatusResponse(
            source=status.source,
            simulated=status.simulated,
            problems=[Problem(what=what, fix=fix) for what, fix in problems],
            details=status.details,
        )

    async def ListJobs(self, request: pb.ListJobsRequest, context: Context) -> pb.ListJobsResponse:
        return pb.ListJobsResponse(jobs=self._jobs.newest_first())

    def WatchJob(
        self, request: pb.WatchJobRequest, context: Context
    ) -> AsyncIterator[pb.WatchJobResponse]:
        return self._jobs.watch(request.id)

    async def CancelJob(
        self, request: pb.CancelJobRequest, context: Context
    ) -> pb.CancelJobResponse:
        return pb.CancelJobResponse(job=await self._jobs.cancel(request.id))
