"""The path of one tool call: check it, send it, word the answer."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from mcp.types import CallToolResult

from backline_gateway.catalog import Catalog, ListedTool
from backline_gateway.job_calls import JobCalls, ReportProgress
from backline_gateway.rack_files import rack_files
from backline_gateway.rack_status import rack_status
from backline_gateway.replies import reply
from backline_service import logs, wire
from backline_service.contract.model import JsonObject, ToolSpec
from backline_service.contract.results import Result, read_result
from backline_service.contract.schema import DEFAULT_WAIT_S, WAIT_ARGUMENT
from backline_service.errors import NotFound, Outcome, Timeout, nearest_names, quoted
from backline_service.link import Link
from backline_service.profiles import Profile
from backline_service.settings import RackSettings
from backline_service.workspace import Workspace

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, catalog: Catalog, workspace: Workspace) -> None:
        self.catalog = catalog
        self._workspace = workspace
        self._jobs = JobCalls(catalog)

    async def call(
        self, profile: Profile, name: str, arguments: JsonObject, report: ReportProgress
    ) -> CallToolResult:
        logs.request_id.set(secrets.token_hex(4))
        started = time.perf_counter()
        tool = await self.catalog.find(name)
        try:
            if tool is None or not tool.is_in(profile):
                raise self._no_such_tool(profile, name)
            result = await self._run(tool, arguments, report)
        except Exception as error:
            result = Result(failure=wire.failure_of(error))
        ending = result.failure.code if result.failure else "ok"
        elapsed_ms = (time.perf_counter() - started) * 1000
        log.info("%s %s in %.1f ms", tool.name if tool else quoted(name), ending, elapsed_ms)
        return reply(tool, result, self._workspace)

    async def _run(self, tool: ListedTool, arguments: JsonObject, report: ReportProgress) -> Result:
        spec, request = tool.spec, tool.arguments.read(arguments)
        if tool.backend is None:
            return await self._run_own(spec, request, report)
        link = tool.backend.link
        if spec.options.job:
            wait_s = arguments.get(WAIT_ARGUMENT, DEFAULT_WAIT_S)
            return await self._jobs.start(link, spec, request, wait_s, report)
        return read_result(spec.response, await link.call_tool(spec, request))

    async def _run_own(self, spec: ToolSpec, request: Any, report: ReportProgress) -> Result:
        try:
            async with asyncio.timeout(spec.options.deadline_s):
                if spec.name == "rack_job":
                    return await self._jobs.rack_job(spec, request, report)
                if spec.name == "rack_files":
                    listing = await asyncio.to_thread(rack_files, self._workspace, request)
                    return read_result(spec.response, listing)
                return read_result(spec.response, await rack_status(self.catalog, self._workspace))
        except TimeoutError:
            raise Timeout(f"{spec.name} took longer than {spec.options.deadline_s:g} s.") from None

    def _no_such_tool(self, profile: Profile, name: str) -> NotFound:
        offered = [tool.name for tool in self.catalog.tools.values() if tool.is_in(profile)]
        where = f" in the {profile} profile" if name in self.catalog.tools else ""
        return NotFound(
            f"There is no tool {quoted(name)}{where}. rack_status shows any missing backend.",
            nearest=nearest_names(name, offered, 3),
            outcome=Outcome.NOT_SENT,
        )


@asynccontextmanager
async def open_dispatcher(settings: RackSettings) -> AsyncIterator[Dispatcher]:
    workspace = settings.open_workspace()
    token = settings.service_token
    links = [Link(name, address, token) for name, address in settings.backends.items()]
    catalog = Catalog(links, workspace)
    try:
        async with catalog.discovering():
            yield Dispatcher(catalog, workspace)
    finally:
        await asyncio.gather(*(link.close() for link in links))
