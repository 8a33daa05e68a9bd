"""One meter frame, decoded through the windows that the desk declares."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from backline_console import series
from backline_console.desk import Answer, BadAnswer, Desk, JsonObject, known_in, object_in
from backline_console.tools.directory import Directory
from backline_console.tools.verdicts import checked
from backline_console.travels import Limit
from backline_service.errors import Timeout

METERS = "/meters"
MEASURE_S = 3


@dataclass(frozen=True)
class Frame:
    # Strip key, then series.
    levels: dict[str, dict[str, float]]
    windows: dict[str, Limit]
    undecoded: list[str]
    at: object
    watched: bool


async def read_frame(desk: Desk, answer: Answer) -> Frame:
    """`answer` is that of GET /meters. A pump-fed row measures only while it is watched."""
    state = _measured(checked(answer, METERS).body)
    declared = checked(await desk.request("OPTIONS", METERS), METERS)
    watched = state is None
    state = state or await _first_measured(desk)
    index = (declared.body or {}).get("index")
    return _decoded(state, declared.part("fields"), index if type(index) is str else None, watched)


async def chosen_strips(desk: Desk, frame: Frame, wanted: Sequence[str]) -> list[str]:
    if all(text in frame.levels for text in wanted):
        return list(dict.fromkeys(wanted or frame.levels))
    directory = await Directory.read(desk, list(frame.levels), wanted)
    return list(dict.fromkeys(directory.resolve_all(wanted).values()))


def _measured(envelope: JsonObject | None) -> JsonObject | None:
    """The frame without any series that is only a placeholder, or None if its level is one."""
    known, state = known_in(envelope), object_in(envelope, "state")
    if not known.get("level"):
        return None
    return {key: value for key, value in state.items() if not isinstance(value, str)} | known


async def _first_measured(desk: Desk) -> JsonObject:
    try:
        async with asyncio.timeout(MEASURE_S), desk.watch_meters() as envelopes:
            async for envelope in envelopes:
                if state := _measured(envelope):
                    return state
    except TimeoutError:
        raise Timeout(
            f"The desk measured nothing in {MEASURE_S} s of watching {METERS}. console_health "
            "shows whether its engine is running."
        ) from None
    raise BadAnswer(f"The desk ended the watch on {METERS} before it had measured anything.")


def _decoded(state: JsonObject, fields: JsonObject, index: str | None, watched: bool) -> Frame:
    keys = state.get(index or "channels")
    if not isinstance(keys, list) or not all(isinstance(key, str) for key in keys):
        raise BadAnswer("The meter frame does not say which strips it holds.")
    sent = {name: text for name, text in state.items() if isinstance(text, str) and name != "at"}
    windows = {name: limit for name in sent if (limit := Limit.of(object_in(fields, name)))}
    if "level" not in windows:
        raise BadAnswer(f"OPTIONS {METERS} declares no limit for `level`, so it cannot be decoded.")
    levels: dict[str, dict[str, float]] = {key: {} for key in keys}
    for name, window in windows.items():
        try:
            values = series.decode(sent[name], window)
        except ValueError:
            raise BadAnswer(f"The meter frame's `{name}` is not base64.") from None
        if values and len(values) != len(keys):
            raise BadAnswer(
                f"The meter frame has {len(values)} values of `{name}` for {len(keys)} strips. "
                "The desk's strips may just have changed: ask again."
            )
        for key, value in zip(keys, values, strict=False):
            levels[key][name] = value
    return Frame(levels, windows, sorted(sent.keys() - windows), state.get("at"), watched)
