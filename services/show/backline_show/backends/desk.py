"""The client of the console backend."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from backline.console.v1 import rows_pb2 as rows
from backline.console.v1 import soundcheck_pb2 as soundcheck
from backline.console.v1 import strips_pb2 as strips
from backline_service.desk_rows import MISSING_FAULTS, strip_path
from backline_service.errors import RackError
from backline_service.wire import given
from backline_show.backends.peer import Peer, checked
from backline_show.setlist.model import Move

# The console's own deadline, which allows for the longest fade.
SET_S = 55

_SERVICE = "/backline.console.v1.ConsoleService/"

# db, mute and pan, as far as they are known.
Controls = dict[str, bool | float]


@dataclass(frozen=True)
class MoveReport:
    strip: str
    name: str
    outcome: str
    before: Controls
    after: Controls
    code: str | None
    message: str | None
    preview: str | None
    # For a send: the bus's key and name.
    to: str | None = None
    to_name: str | None = None
    # The desk's, about all the moves that went with this one.
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Strip:
    strip: str
    name: str = ""
    db: float | None = None
    mute: bool | None = None
    audible_db: float | None = None
    muted_by: Sequence[str] = ()
    pan: float | None = None

    @property
    def kind(self) -> str:
        return self.strip.partition("/")[0]

    @property
    def label(self) -> str:
        return self.name or self.strip


@dataclass(frozen=True)
class Overview:
    address: str
    strips: list[Strip]
    meters_missing: str


class Desk:
    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self.simulated = False

    async def preview(self, moves: Sequence[Move]) -> list[MoveReport]:
        request = strips.ConsoleSetRequest(moves=_messages(moves), preview=True)
        return _reports(await self._read("ConsoleSet", request, strips.ConsoleSetResponse))

    async def send(self, moves: Sequence[Move], *, confirm: bool) -> list[MoveReport]:
        """A report for each move. An error, with its outcome, stands for all of them."""
        request = strips.ConsoleSetRequest(moves=_messages(moves), confirm=confirm)
        response = await self.peer.link.call(
            _SERVICE + "ConsoleSet", request, strips.ConsoleSetResponse, SET_S, write=True
        )
        self.simulated = response.simulated
        return _reports(response if response.moves else checked(response))

    async def overview(self, wanted: Sequence[str] = ()) -> Overview:
        request = strips.ConsoleStripsRequest(strips=wanted)
        response = await self._read("ConsoleStrips", request, strips.ConsoleStripsResponse)
        return Overview(response.console, _strips(response), response.meters_missing)

    async def saved(self, snapshot: str, to: str | None) -> list[Strip]:
        """The strips as a snapshot holds them, or with `to`, their sends to that bus."""
        request = strips.ConsoleStripsRequest(snapshot=snapshot, to=to or "")
        response = await self._read("ConsoleStrips", request, strips.ConsoleStripsResponse)
        return _strips(response)

    async def meters(self) -> dict[str, dict[str, float]]:
        """By strip, then by series."""
        request = rows.ConsoleMetersRequest()
        response = await self._read("ConsoleMeters", request, rows.ConsoleMetersResponse)
        return {meter.strip: dict(meter.db) for meter in response.strips}

    async def sources(self) -> dict[str, list[str]]:
        """What is linked to each strip that the patchbay knows by its key. It may know none."""
        response = await self._read("RigLinks", rows.RigLinksRequest(), rows.RigLinksResponse)
        edges, sinks = _objects(response.external, "edges"), _objects(response.nodes, "sinks")
        if response.unserved or not all("to" in edge for edge in edges):
            return {}
        return {
            str(sink["id"]): [str(edge.get("from")) for edge in edges if edge["to"] == sink["id"]]
            for sink in sinks
            if "id" in sink
        }

    async def row(self, strip: str, name: str) -> dict[str, Any]:
        """Its state, which is empty if the desk lacks the row."""
        request = rows.ConsoleGetRequest(path=strip_path(strip, name))
        try:
            response = await self._read("ConsoleGet", request, rows.ConsoleGetResponse)
        except RackError as error:
            if error.code in MISSING_FAULTS:
                return {}
            raise
        state = json.loads(response.body).get("state")
        return state if isinstance(state, dict) else {}

    async def read_rows(self, paths: Sequence[str]) -> dict[str, dict[str, Any]]:
        """The states of those that the desk has, by path."""
        request = soundcheck.ReadRowsRequest(paths=paths)
        response = await self._read("ReadRows", request, soundcheck.ReadRowsResponse)
        return dict(json.loads(response.states))

    async def bus(self, name: str) -> str:
        """Its key."""
        request = strips.ConsoleStripsRequest(to=name)
        return str((await self._read("ConsoleStrips", request, strips.ConsoleStripsResponse)).to)

    async def _read(self, method: str, request: Any, response_class: Any) -> Any:
        response = await self.peer.read(_SERVICE + method, request, response_class)
        self.simulated = response.simulated
        return response


_STRIP_FIELDS = Strip.__annotations__.keys()


def _strips(response: strips.ConsoleStripsResponse) -> list[Strip]:
    return [
        Strip(**{name: value for name, value in given(each).items() if name in _STRIP_FIELDS})
        for each in response.strips
    ]


def _messages(moves: Sequence[Move]) -> list[strips.Move]:
    return [strips.Move(**move.given()) for move in moves]


def _reports(response: strips.ConsoleSetResponse) -> list[MoveReport]:
    return [
        MoveReport(
            strip=move.strip,
            name=move.name,
            outcome=move.outcome,
            before=given(move.before),
            after=given(move.after),
            code=move.code or None,
            message=move.message or None,
            preview=move.preview or None,
            to=move.to or None,
            to_name=move.to_name or None,
            warnings=tuple(response.warnings),
        )
        for move in response.moves
    ]


def _objects(state: str, name: str) -> list[dict[str, Any]]:
    listed = json.loads(state or "{}").get(name)
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
