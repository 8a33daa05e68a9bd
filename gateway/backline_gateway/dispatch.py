"""The path of one tool call: check it, send it, word the answer."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from mcp.types import CallToolResult

from backline.rack.v1.results_pb2 import Failure, Job
from backline_gateway.activity import Activity
from backline_gateway.caller import Caller
from backline_gateway.catalog import Catalog, ListedTool
from backline_gateway.job_calls import JobCalls, ReportProgress
from backline_gateway.journal import Journal
from backline_gateway.rack_files import rack_files
from backline_gateway.rack_status import rack_status
from backline_gateway.replies import reply
from backline_gateway.reply_limit import Pager
from backline_service import logs, wire
from backline_service.contract.model import JsonObject, ToolSpec
from backline_service.contract.results import Result, read_result
from backline_service.contract.schema import DEFAULT_WAIT_S, WAIT_ARGUMENT
from backline_service.errors import NotFound, Outcome, Timeout, nearest_names, quoted
from backline_service.jobs import UNFINISHED_STATES
from backline_service.link import Link
from backline_service.rack_state import noted_outage
from backline_service.settings import RackSettings
from backline_service.workspace import Workspace

log = logging.getLogger(__name__)


async def _no_report(fraction: float, message: str) -> None:
    pass


class Dispatcher:
    def __init__(self, catalog: Catalog, workspace: Workspace, reply_limit: int = 0) -> None:
        self.catalog = catalog
        self.workspace = workspace
        # For a connection that names none.
        self.reply_limit = reply_limit
        self._pager = Pager(workspace.state("replies"))
        self.journal = Journal(workspace.state("journal"))
        self.activity = Activity(catalog)
        self._jobs = JobCalls(catalog)

    async def call(
        self, caller: Caller, name: str, arguments: JsonObject, report: ReportProgress = _no_report
    ) -> CallToolResult:
        logs.begin_request()
        started, journalled = time.perf_counter(), False
        tool = await self.catalog.find(name)
        try:
            if tool is None or not caller.may_use(tool):
                raise self._no_such_tool(caller, name)
            request = tool.arguments.read(arguments)
            if journalled := _is_write(tool, arguments):
                self.journal.begin(tool.name, arguments)
            if tool.backend is None:
                result = await self._run_own(caller, tool.spec, request, report)
            elif tool.spec.options.job:
                link, wait_s = tool.backend.link, arguments.get(WAIT_ARGUMENT, DEFAULT_WAIT_S)
                result = await self._jobs.start(link, tool.spec, request, wait_s, report)
            else:
                response = await tool.backend.link.call_tool(tool.spec, request)
                result = read_result(tool.spec.response, response)
        except Exception as error:
            result = Result(failure=self._failure_of(error, tool))
        if journalled:
            self.journal.end(result)
        ending = result.failure.code if result.failure else "ok"
        seconds = time.perf_counter() - started
        if tool and tool.spec.read_only and (caller.is_page or tool.spec.options.hidden):
            return reply(tool, result, caller)
        log.info("%s %s in %.1f ms", tool.name if tool else quoted(name), ending, seconds * 1000)
        self.activity.record(tool.name if tool else "unknown tool", ending, seconds)
        # What rack_files goes on with was another tool's reply, which its arguments cannot narrow.
        goes_on = name == "rack_files" and "more" in arguments
        return reply(None if goes_on else tool, result, caller, self._pager)

    def may_wait_for_a_job(self, name: str) -> bool:
        tool = self.catalog.tools.get(name)
        return tool is None or tool.spec.options.job or name == "rack_job"

    async def overview(self) -> tuple[JsonObject, JsonObject]:
        """What rack_status and rack_job's list would give, without counting as calls."""
        status, jobs = await asyncio.gather(
            rack_status(self.catalog, self.workspace), self._jobs.list_jobs(_by_last_event)
        )
        tools = self.catalog.tools
        return (
            read_result(tools["rack_status"].spec.response, status).content,
            read_result(tools["rack_job"].spec.response, jobs).content,
        )

    async def job_result(self, job_id: str) -> Result:
        return await self._jobs.result_of(job_id)

    async def _run_own(
        self, caller: Caller, spec: ToolSpec, request: Any, report: ReportProgress
    ) -> Result:
        try:
            async with asyncio.timeout(spec.options.deadline_s):
                if spec.name == "rack_job":
                    return await self._jobs.rack_job(spec, request, report)
                if spec.name == "rack_files" and request.more:
                    return Result(await asyncio.to_thread(self._pager.rest, request.more))
                if spec.name == "rack_files":
                    listing = await asyncio.to_thread(rack_files, self.workspace, request)
                    for file in listing.files if request.links else ():
                        file.url = caller.link_to(file.path) or ""
                    return read_result(spec.response, listing)
                status = await rack_status(self.catalog, self.workspace)
                if request.writes:
                    status.writes.extend(
                        await asyncio.to_thread(self.journal.newest, request.writes)
                    )
                return read_result(spec.response, status)
        except TimeoutError:
            raise Timeout(f"{spec.name} took longer than {spec.options.deadline_s:g} s.") from None

    def _failure_of(self, error: Exception, tool: ListedTool | None) -> Failure:
        failure, link = wire.failure_of(error), tool and tool.backend and tool.backend.link
        unsent = (failure.code, failure.outcome) == ("unavailable", Outcome.NOT_SENT)
        if (
            unsent
            and link
            and not link.is_connected()
            and (outage := noted_outage(self.workspace, link.name))
        ):
            failure.message = " ".join(("The call was not sent.", *outage))
        return failure

    def _no_such_tool(self, caller: Caller, name: str) -> NotFound:
        offered = [tool.name for tool in self.catalog.tools.values() if caller.may_use(tool)]
        message = f"There is no tool {quoted(name)}. rack_status shows any missing backend."
        if (tool := self.catalog.tools.get(name)) and not tool.spec.options.hidden:
            token = "the stage's token" if caller.on_stage else "the read-only token"
            in_profile = tool.is_in(caller.profile)
            where = f"for {token}" if in_profile else f"in the {caller.profile} profile"
            message = f"There is no tool {quoted(name)} {where}."
        return NotFound(message, nearest=nearest_names(name, offered, 3), outcome=Outcome.NOT_SENT)


def _by_last_event(job: Job) -> tuple[bool, str]:
    """So that a long job is still at the top when it ends."""
    return job.state in UNFINISHED_STATES, job.ended_at or job.created_at


def _is_write(tool: ListedTool, arguments: JsonObject) -> bool:
    return arguments["action"] == "cancel" if tool.name == "rack_job" else not tool.spec.read_only


@asynccontextmanager
async def open_dispatcher(settings: RackSettings) -> AsyncIterator[Dispatcher]:
    workspace = settings.open_workspace()
    links = [Link.to(name, settings) for name in settings.backends]
    catalog = Catalog(links, workspace)
    try:
        async with catalog.discovering():
            yield Dispatcher(catalog, workspace, settings.reply_limit)
    finally:
        await asyncio.gather(*(link.close() for link in links))
