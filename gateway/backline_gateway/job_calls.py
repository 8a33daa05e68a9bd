"""Follows jobs for callers: the call that starts one, and rack_job."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any

from google.protobuf.message import Message

from backline.rack.v1 import rack_pb2
from backline.rack.v1.backend_pb2 import WatchJobResponse
from backline.rack.v1.results_pb2 import Job
from backline_gateway.catalog import Catalog
from backline_service import wire
from backline_service.contract.model import MessageSpec, ToolSpec
from backline_service.contract.results import Result, read_result
from backline_service.errors import InvalidArgument, NotFound, Outcome, RackError, quoted
from backline_service.link import Link

log = logging.getLogger(__name__)

MAX_JOBS_LISTED = 50
ReportProgress = Callable[[float, str], Awaitable[None]]


class JobCalls:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._withdrawals: set[asyncio.Task[None]] = set()

    async def start(
        self, link: Link, tool: ToolSpec, request: Message, wait_s: float, report: ReportProgress
    ) -> Result:
        until = time.monotonic() + wait_s
        starting: asyncio.Task[Any] = asyncio.create_task(link.call_tool(tool, request))
        try:
            response = await asyncio.shield(starting)
            started = read_result(tool.response, response)
            if not response.HasField("job"):
                return started
            try:
                wait_s = max(0.0, until - time.monotonic())
                latest = await link.follow_job(response.job.id, wait_s, _rising(report))
            except RackError as error:
                return _lost_sight(error, started)
            return _job_result(tool.response, latest)
        except asyncio.CancelledError:
            # The caller left without the job's id, so nobody is waiting for the work.
            withdrawal = asyncio.create_task(_withdraw(link, starting))
            self._withdrawals.add(withdrawal)
            withdrawal.add_done_callback(self._withdrawals.discard)
            raise

    async def rack_job(
        self, own: ToolSpec, request: rack_pb2.RackJobRequest, report: ReportProgress
    ) -> Result:
        if request.action == "list":
            return read_result(own.response, await self.list_jobs())
        if not request.id:
            message = f"`id` must be given for the action {request.action}."
            raise InvalidArgument(message, outcome=Outcome.NOT_SENT)
        link, tool = await self._owner(request.id)
        if request.action == "cancel":
            job = await link.cancel_job(request.id)
            return _job_result(own.response, WatchJobResponse(job=job), with_result=False)
        wait_s = request.wait_s if request.action == "wait" else 0
        latest = await link.follow_job(request.id, wait_s, _rising(report))
        return _job_result(tool.response, latest)

    async def result_of(self, job_id: str) -> Result:
        """What its call would have given, or how far it is."""
        link, tool = await self._owner(job_id)
        return _job_result(tool.response, await link.follow_job(job_id, 0, _ignore))

    async def list_jobs(
        self, recency: Callable[[Job], Any] = lambda job: job.created_at
    ) -> rack_pb2.RackJobResponse:
        await self._catalog.settled()
        jobs: list[Job] = []
        unreachable: list[str] = []

        async def collect(link: Link) -> None:
            try:
                jobs.extend(await link.jobs())
            except RackError:
                unreachable.append(link.name)

        await asyncio.gather(*(collect(backend.link) for backend in self._catalog.backends))
        jobs.sort(key=recency, reverse=True)
        return rack_pb2.RackJobResponse(
            jobs=jobs[:MAX_JOBS_LISTED], unreachable=sorted(unreachable)
        )

    async def _owner(self, job_id: str) -> tuple[Link, ToolSpec]:
        tool_name = job_id.rpartition("-")[0]
        await self._catalog.find(tool_name)
        owners = [
            (backend.link, spec)
            for backend in self._catalog.backends
            for spec, _ in backend.tools
            if spec.name == tool_name and spec.options.job
        ]
        if not owners:
            raise NotFound(f"There is no job {quoted(job_id)}. rack_job with `list` shows them.")
        for link, spec in owners[:-1]:
            if any(job.id == job_id for job in await link.jobs()):
                return link, spec
        return owners[-1]


def _job_result(spec: MessageSpec, latest: WatchJobResponse, *, with_result: bool = True) -> Result:
    response: Any = spec.message_class.FromString(latest.result)
    response.job.ParseFromString(latest.job.SerializeToString())
    result = read_result(spec, response)
    # A job may fail with a result, which says what became of each of its files.
    if with_result and (latest.job.state == "done" or latest.result):
        return result
    failure = latest.failure if latest.HasField("failure") else None
    return Result({"job": result.content["job"]}, failure=failure)


async def _ignore(job: Job) -> None:
    pass


def _lost_sight(error: RackError, started: Result) -> Result:
    failure = wire.failure_of(error)
    failure.outcome = Outcome.UNKNOWN
    failure.message = (
        "The job was started, but its backend stopped answering. The outcome is unknown: "
        "ask rack_job for its status before repeating it."
    )
    return Result({"job": started.content["job"]}, failure=failure)


def _rising(report: ReportProgress) -> Callable[[Job], Awaitable[None]]:
    """MCP wants each progress notice to be higher than the last."""
    reported = -1.0

    async def on_change(job: Job) -> None:
        nonlocal reported
        if job.progress > reported:
            reported = job.progress
            await report(job.progress, job.message or job.state)

    return on_change


async def _withdraw(link: Link, starting: asyncio.Task[Any]) -> None:
    try:
        await link.cancel_job((await starting).job.id)
    except RackError as error:
        log.info("no job to cancel: %s", error.message)
