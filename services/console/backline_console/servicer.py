"""The console's RPCs."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from google.protobuf.message import Message

from backline.console.v1 import rows_pb2 as rows
from backline.console.v1 import strips_pb2 as strips
from backline_console.desk import Answer, Desk, Method
from backline_console.paths import row_path
from backline_console.tools import meters, reading
from backline_console.tools.moving import Mover, MoveStatus, failure_of
from backline_console.tools.planning import Move
from backline_console.tools.strips import read_strips
from backline_console.tools.verdicts import checked, fault_in, write_fault_in
from backline_service import wire
from backline_service.errors import RackError, Timeout, Unavailable
from backline_service.handlers import Context

Response = TypeVar("Response", bound=Message)

# Inside the tools' deadline, so that the error is ours and names the desk.
CALL_S = 13
MAX_SHOWN_CHARACTERS = 2000


class ConsoleServicer:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._mover = Mover(desk)

    async def ConsoleDiscover(self, request: rows.ConsoleDiscoverRequest, _: Context) -> Message:
        async with self._answering(rows.ConsoleDiscoverResponse()) as response:
            checked(_shown(response, "/", await reading.roster(self._desk, request.filter)), "/")
        return response

    async def ConsoleGet(self, request: rows.ConsoleGetRequest, _: Context) -> Message:
        return await self._named_row(rows.ConsoleGetResponse(), "GET", request.path)

    async def ConsoleOptions(self, request: rows.ConsoleOptionsRequest, _: Context) -> Message:
        return await self._named_row(rows.ConsoleOptionsResponse(), "OPTIONS", request.path)

    async def ConsolePatch(self, request: rows.ConsolePatchRequest, _: Context) -> Message:
        async with self._answering(rows.ConsolePatchResponse()) as response:
            path = row_path(request.path)
            delta = json.loads(request.body) | ({"confirm": True} if request.confirm else {})
            self._mover.give_way([path])
            answer = _shown(response, path, await self._desk.request("PATCH", path, delta))
            if fault := write_fault_in(answer, path, delta):
                raise fault
        return response

    async def ConsoleHealth(self, request: rows.ConsoleHealthRequest, _: Context) -> Message:
        async with self._answering(rows.ConsoleHealthResponse()) as response:
            answer = _shown(response, "/health", await self._desk.request("GET", "/health"))
            if not (answer.is_missing and (alive := await reading.liveness(self._desk))):
                checked(answer, "/health")
                return response
            _shown(response, "/health", alive)
            response.liveness_only = True
            if alive.status >= 500 or (alive.body or {}).get("ok") is False:
                raise Unavailable("The desk's server says that it is not healthy: see `body`.")
            if clock := await reading.state_if_served(self._desk, "/clock"):
                response.clock = json.dumps(clock)
        return response

    async def ConsoleWarnings(self, request: rows.ConsoleWarningsRequest, _: Context) -> Message:
        return await self._fixed_row(rows.ConsoleWarningsResponse(), "/warnings")

    async def ConsoleTakes(self, request: rows.ConsoleTakesRequest, _: Context) -> Message:
        return await self._fixed_row(rows.ConsoleTakesResponse(), "/takes")

    async def ConsoleHistory(self, request: rows.ConsoleHistoryRequest, _: Context) -> Message:
        return await self._fixed_row(rows.ConsoleHistoryResponse(), "/history/cursor")

    async def RigJournal(self, request: rows.RigJournalRequest, _: Context) -> Message:
        return await self._fixed_row(rows.RigJournalResponse(), "/history")

    async def RigLinks(self, request: rows.RigLinksRequest, _: Context) -> Message:
        async with self._answering(rows.RigLinksResponse()) as response:
            for field, path in (("external", reading.EXTERNAL), ("nodes", reading.NODES)):
                if (state := await reading.state_if_served(self._desk, path)) is None:
                    response.unserved.append(path)
                else:
                    setattr(response, field, json.dumps(state))
        return response

    async def ConsoleMeters(self, request: rows.ConsoleMetersRequest, _: Context) -> Message:
        async with self._answering(rows.ConsoleMetersResponse()) as response:
            answer = await self._desk.request("GET", meters.METERS)
            checked(_shown(response, meters.METERS, answer), meters.METERS)
            response.ClearField("body")
            frame = await meters.read_frame(self._desk, answer)
            for key in await meters.chosen_strips(self._desk, frame, request.strips):
                response.strips.add(strip=key, db=frame.levels[key])
            for name, window in frame.windows.items():
                response.windows[name].CopyFrom(rows.Window(min=window.min, max=window.max))
            response.at, response.watched = json.dumps(frame.at), frame.watched
            response.undecoded.extend(frame.undecoded)
        return response

    async def ConsoleStrips(self, request: strips.ConsoleStripsRequest, _: Context) -> Message:
        async with self._answering(strips.ConsoleStripsResponse()) as response:
            overview = await read_strips(self._desk, request.strips)
            response.strips.extend(strips.Strip(**vars(strip)) for strip in overview.strips)
            response.meters_missing = overview.meters_missing
            if overview.meter_floor_db is not None:
                response.meter_floor_db = overview.meter_floor_db
        return response

    async def ConsoleSet(self, request: strips.ConsoleSetRequest, _: Context) -> Message:
        # The mover keeps its own time: cutting it off would lose its account of what was sent.
        async with self._answering(strips.ConsoleSetResponse(), within_s=None) as response:
            moves = [Move(one.strip, **wire.given(one, but="strip")) for one in request.moves]
            if request.preview:
                reports = await self._mover.preview(moves)
            else:
                reports = await self._mover.run(moves, confirm=request.confirm)
            response.moves.extend(map(_move_report, reports))
            if failure := failure_of(reports):
                raise failure
        return response

    async def _fixed_row(self, response: Response, path: str) -> Response:
        async with self._answering(response):
            checked(_shown(response, path, await self._desk.request("GET", path)), path)
        return response

    async def _named_row(self, response: Response, method: Method, given: str) -> Response:
        async with self._answering(response):
            path = row_path(given)
            answer = _shown(response, path, await self._desk.request(method, path))
            if fault := fault_in(answer, path):
                if fault.code == "no-such-resource":
                    fault.nearest = tuple(await reading.rows_like(self._desk, path))
                raise fault
        return response

    @asynccontextmanager
    async def _answering(
        self, response: Response, within_s: float | None = CALL_S
    ) -> AsyncIterator[Response]:
        """Names the desk, and turns an error into a failure beside what was already read."""
        fields: Any = response
        try:
            async with asyncio.timeout(within_s):
                yield response
        except TimeoutError:
            slow = Timeout(f"The desk took longer than {within_s} s over this call's requests.")
            fields.failure.CopyFrom(wire.failure_of(slow))
        except RackError as error:
            fields.failure.CopyFrom(wire.failure_of(error))
        fields.console, fields.simulated = self._desk.address, self._desk.simulated


def _shown(response: Any, path: str, answer: Answer) -> Answer:
    response.path, response.status = path, answer.status
    response.ClearField("allow")
    if answer.allow is not None:
        response.allow = answer.allow
    is_json = answer.body is not None
    response.body = answer.text if is_json else json.dumps(answer.text[:MAX_SHOWN_CHARACTERS])
    return answer


def _move_report(report: MoveStatus) -> strips.MoveReport:
    before: dict[str, Any] = report.before
    after: dict[str, Any] = report.after
    return strips.MoveReport(
        strip=report.plan.key,
        name=report.plan.name,
        to=report.plan.to,
        to_name=report.plan.to_name,
        outcome=report.outcome,
        before=strips.Controls(**before),
        after=strips.Controls(**after),
        writes=report.writes,
        code=report.error.code if report.error else "",
        message=report.error.message if report.error else "",
        preview=None if report.preview is None else json.dumps(report.preview),
    )
