"""Reads a desk's rows as they are needed, or all that make up its settings."""

from collections.abc import Iterator, Sequence

from backline_console.desk import Desk, JsonObject
from backline_console.osc.driver import OscDesk
from backline_console.tools.directory import Directory, strip_keys
from backline_console.tools.fanout import each
from backline_console.tools.verdicts import checked
from backline_service import desk_rows as rows
from backline_service.desk_rows import StripRow, send_to, strip_path
from backline_service.desk_state import DeskState, OnDemand

_OF_EVERY_STRIP = [row for row in StripRow if "{" not in row and row != StripRow.HEAD_AMP]


class Survey(OnDemand[JsonObject]):
    """Each row is read once, so take a new survey after a write."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(lambda paths: read_rows(desk, paths))
        self.state = DeskState(self.get)


async def read_rows(desk: Desk, paths: Sequence[str]) -> dict[str, JsonObject]:
    """The states of those that the desk has."""
    if isinstance(desk, OscDesk):
        return await desk.read_rows(paths)

    async def read(path: str) -> JsonObject:
        if path == "/channel":
            keys = (key.split("/") for key in await strip_keys(desk))
            return {"strips": [{"kind": kind, "index": int(index)} for kind, index in keys]}
        answer = await desk.request("GET", path)
        return {} if answer.is_missing else checked(answer, path).known_state

    return {path: one for path, one in zip(paths, await each(read, paths), strict=True) if one}


def directory_of(state: DeskState) -> Directory:
    return Directory(state.strips(), {strip: state.name(strip) for strip in state.strips()})


def band_paths(state: DeskState, strip: str) -> list[str]:
    bands = state.of(strip, StripRow.BANDS).get("bands", [])
    ids = (band["id"] for band in bands if isinstance(band, dict) and "id" in band)
    return [strip_path(strip, f"{StripRow.BANDS}/{one}") for one in ids]


def all_paths(state: DeskState) -> Iterator[str]:
    """Every row that may hold a setting."""
    yield from ("/channel", rows.OUTPUTS, *(f"{rows.OUTPUTS}/{key}" for key in state.outputs()))
    for strip in state.strips():
        yield from (strip_path(strip, row) for row in _OF_EVERY_STRIP)
        yield from band_paths(state, strip)
        if state.of(strip, StripRow.SOURCE) or rows.kind_of(strip) == rows.INPUT:
            yield state.preamp_path(strip) or "/channel"
        for bus in state.buses_after(strip):
            yield from (strip_path(strip, send_to(bus) + end) for end in ("", "/pan"))
