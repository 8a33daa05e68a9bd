"""The console's RPCs."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, TypeVar

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from backline.console.v1 import rows_pb2 as rows
from backline.console.v1 import soundcheck_pb2 as soundcheck
from backline.console.v1 import strips_pb2 as strips
from backline_console.desk import Answer, Desk, JsonObject, Method
from backline_console.editing.survey import Survey, read_rows
from backline_console.paths import row_path
from backline_console.safety.guard import Guard, confirm_needed
from backline_console.soundcheck import overview
from backline_console.soundcheck.applying import Hands, Report, planning
from backline_console.soundcheck.channels import details_of
from backline_console.soundcheck.listening import listen
from backline_console.soundcheck.recalling import Order, SnapshotAction
from backline_console.soundcheck.setup import set_up
from backline_console.soundcheck.snapshots import SnapshotStore
from backline_console.tools import meters, reading
from backline_console.tools.moving import Mover, MoveStatus, failure_of
from backline_console.tools.planning import Move, PlannedMove
from backline_console.tools.strips import Strip, read_strips
from backline_console.tools.verdicts import checked, fault_in, write_fault_in
from backline_service import wire
from backline_service.errors import Outcome, RackError, Timeout, Unavailable
from backline_service.handlers import Context
from backline_service.workspace import Workspace

Response = TypeVar("Response", bound=Message)

# Inside the tools' deadline, so that the error is ours and names the desk.
CALL_S = 13
LISTEN_S, MAX_LISTEN_S = 3, 30
MAX_SHOWN_CHARACTERS = 2000


class ConsoleServicer:
    def __init__(self, desk: Desk, workspace: Workspace | None = None) -> None:
        self._desk, self._workspace = desk, workspace
        self._mover = Mover(desk)
        self.guard = Guard(desk, workspace.state() if workspace else None)
        self._hands = Hands(desk, self.guard, self._mover.give_way)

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
            path, delta = row_path(request.path), json.loads(request.body)
            review = await self.guard.review_patch(path, delta)
            (objections,) = review.objections
            if objections and not request.confirm:
                raise confirm_needed(objections)
            if request.confirm and (not objections or await self._is_gated(path)):
                delta["confirm"] = True
            self._mover.give_way([path])
            answer = _shown(response, path, await self._desk.request("PATCH", path, delta))
            if fault := write_fault_in(answer, path, delta):
                raise fault
            response.warnings.extend(review.warnings)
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
            if request.snapshot:
                await self._strips_of_snapshot(request, response)
            else:
                await self._strips_of_desk(request, response)
        return response

    async def ConsoleSet(self, request: strips.ConsoleSetRequest, _: Context) -> Message:
        warnings: list[str] = []

        async def vet(plans: list[PlannedMove]) -> list[RackError | None]:
            review = await self.guard.review([one.deltas for one in plans])
            held = [
                confirm_needed(objections, Outcome.REFUSED)
                if objections and not request.confirm
                else None
                for objections in review.objections
            ]
            warnings.extend(review.warnings)
            warnings.extend(error.message for error in held if error and request.preview)
            return held

        # The mover keeps its own time: cutting it off would lose its account of what was sent.
        async with self._answering(strips.ConsoleSetResponse(), within_s=None) as response:
            moves = [Move(one.strip, **wire.given(one, but="strip")) for one in request.moves]
            if request.preview:
                reports = await self._mover.preview(moves, vet)
            else:
                reports = await self._mover.run(moves, confirm=request.confirm, vet=vet)
            response.moves.extend(map(_move_report, reports))
            if any(report.previewed or report.applied for report in reports):
                response.warnings.extend(warnings)
            if failure := failure_of(reports):
                raise failure
        return response

    async def ConsoleSetup(self, request: soundcheck.ConsoleSetupRequest, _: Context) -> Message:
        channels = [
            MessageToDict(one, preserving_proto_field_name=True) for one in request.channels
        ]
        async with self._answering(soundcheck.ConsoleSetupResponse(), within_s=None) as response:
            with _reporting(response, report := Report()):
                await set_up(
                    self._hands, channels, report, preview=request.preview, confirm=request.confirm
                )
        return response

    async def ConsoleSnapshot(
        self, request: soundcheck.ConsoleSnapshotRequest, _: Context
    ) -> Message:
        async with self._answering(soundcheck.ConsoleSnapshotResponse(), within_s=None) as response:
            order = Order(**wire.given(request, but="action"))
            action = SnapshotAction(self._hands, self._files(), order)
            with _reporting(response, action.report):
                await action.run(request.action)
        return response

    async def ConsoleListen(self, request: soundcheck.ConsoleListenRequest, _: Context) -> Message:
        seconds = min(MAX_LISTEN_S, request.listen_s if request.HasField("listen_s") else LISTEN_S)
        async with self._answering(
            soundcheck.ConsoleListenResponse(), seconds + CALL_S
        ) as response:
            hearing = await listen(self._desk, request.strips, seconds, spectrum=request.spectrum)
            for ring in hearing.rings:
                ring["cut"] = ring["cut"] and json.dumps(ring["cut"])
            response.MergeFrom(soundcheck.ConsoleListenResponse(**vars(hearing)))
        return response

    async def ReadRows(self, request: soundcheck.ReadRowsRequest, _: Context) -> Message:
        async with self._answering(soundcheck.ReadRowsResponse()) as response:
            paths = [row_path(path) for path in request.paths]
            response.states = json.dumps(await read_rows(self._desk, paths))
        return response

    async def _strips_of_desk(
        self, request: strips.ConsoleStripsRequest, response: strips.ConsoleStripsResponse
    ) -> None:
        survey, wanted, bus = Survey(self._desk), list(request.strips), ""
        state = survey.state
        if request.to:
            chosen = await survey.settle(lambda: overview.select(state, wanted, request.to))
            wanted, bus = [*chosen.strips, chosen.bus], chosen.bus
        seen = await read_strips(self._desk, wanted)

        def described(strip: Strip) -> JsonObject:
            known, key = vars(strip), strip.strip
            if bus and key != bus:
                more = overview.described(state, key, bus, request.include)
                return {"meter_db": strip.meter_db} | more
            under = state.muted_under(key) if "group" in strip.muted_by else []
            return known | {"muted_under": under} | details_of(state, key, request.include)

        _add_strips(response, await survey.settle(lambda: [described(s) for s in seen.strips]), bus)
        response.meters_missing = seen.meters_missing
        if seen.meter_floor_db is not None:
            response.meter_floor_db = seen.meter_floor_db

    async def _strips_of_snapshot(
        self, request: strips.ConsoleStripsRequest, response: strips.ConsoleStripsResponse
    ) -> None:
        snapshot = await asyncio.to_thread(SnapshotStore(self._files()).open, request.snapshot)
        state, response.snapshot = snapshot.state, snapshot.name
        chosen = overview.select(state, request.strips, request.to)
        found = [overview.described(state, s, chosen.bus, request.include) for s in chosen.strips]
        if chosen.bus:
            found.append(overview.described(state, chosen.bus, "", request.include))
        _add_strips(response, found, chosen.bus)

    def _files(self) -> Workspace:
        if self._workspace is None:
            raise Unavailable("This console service has no workspace to keep snapshots in.")
        return self._workspace

    async def _is_gated(self, path: str) -> bool:
        """Whether the desk has a confirm of its own here. Otherwise it would refuse the field."""
        async with planning():
            return "confirm" in (await self._desk.request("OPTIONS", path)).part("fields")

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
            slow = Timeout(f"The desk took longer than {within_s:g} s over this call's requests.")
            fields.failure.CopyFrom(wire.failure_of(slow))
        except RackError as error:
            fields.failure.CopyFrom(wire.failure_of(error))
        fields.console, fields.simulated = self._desk.address, self._desk.simulated


@contextmanager
def _reporting(response: Message, report: Report) -> Iterator[None]:
    """What was done is told even when the rest failed."""
    try:
        yield
    finally:
        response.MergeFrom(type(response)(**vars(report)))


def _add_strips(response: strips.ConsoleStripsResponse, found: list[JsonObject], bus: str) -> None:
    response.to = bus
    for one in found:
        (response.bus if one["strip"] == bus else response.strips.add()).CopyFrom(
            strips.Strip(**one)
        )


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
