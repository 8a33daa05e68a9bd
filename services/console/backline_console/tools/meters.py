"""One meter frame, decoded through the windows that the desk declares."""

import asyncio
from collections.abc import AsyncIterator, Sequence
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
    return _decoded(state, declared, watched)


async def watch_frames(desk: Desk, seconds: float) -> list[Frame]:
    """The frames of so many seconds, counted from the first that was measured."""
    declared = checked(await desk.request("OPTIONS", METERS), METERS)
    loop, until, frames = asyncio.get_running_loop(), None, []
    async with desk.watch_meters() as envelopes:
        while until is None or loop.time() < until:
            # A desk may send nothing while nothing changes.
            patience = MEASURE_S if until is None else until - loop.time()
            try:
                state = await asyncio.wait_for(_next_measured(envelopes), patience)
            except TimeoutError:
                if until is None:
                    raise _measured_nothing() from None
                break
            until = until or loop.time() + seconds
            frames.append(_decoded(state, declared, True))
    return frames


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
            return await _next_measured(envelopes)
    except TimeoutError:
        raise _measured_nothing() from None


async def _next_measured(envelopes: AsyncIterator[JsonObject]) -> JsonObject:
    async for envelope in envelopes:
        if state := _measured(envelope):
            return state
    raise BadAnswer(f"The desk ended the watch on {METERS} before it had measured anything.")


def _measured_nothing() -> Timeout:
    return Timeout(
        f"The desk measured nothing in {MEASURE_S} s of watching {METERS}. console_health "
        "shows whether its engine is running."
    )


def _decoded(state: JsonObject, declared: Answer, watched: bool) -> Frame:
    index, fields = (declared.body or {}).get("index"), declared.part("fields")
    keys = state.get(index if index and type(index) is str else "channels")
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
