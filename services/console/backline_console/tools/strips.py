"""Every strip's main controls and meter, in one read."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from backline_console.desk import Desk, JsonObject, flag_in, number_in
from backline_console.tools.directory import Directory, check_unchanged, roster_changed, strip_keys
from backline_console.tools.fanout import each
from backline_console.tools.meters import METERS, Frame, read_frame
from backline_console.tools.verdicts import checked
from backline_console.travels import FLOOR_DB
from backline_service.desk_rows import StripRow, strip_path
from backline_service.errors import RackError

_ROWS = (StripRow.FADER, StripRow.MUTE, StripRow.PAN)
_MUTE_CAUSES = {"byGroup": "group", "byPanic": "panic", "bySip": "sip"}


@dataclass(frozen=True)
class Strip:
    strip: str
    name: str
    db: float | None
    mute: bool | None
    pan: float | None
    meter_db: float | None
    audible_db: float | None
    muted_by: list[str]


@dataclass(frozen=True)
class Overview:
    strips: list[Strip]
    meter_floor_db: float | None
    meters_missing: str


async def read_strips(desk: Desk, wanted: Sequence[str]) -> Overview:
    keys = await strip_keys(desk)
    metering = asyncio.create_task(_frame_or_why_not(desk))
    try:
        directory = await Directory.read(desk, keys, wanted)
        chosen = list(dict.fromkeys(directory.resolve_all(wanted).values())) or keys
        rows = [await _states(desk, chosen, row) for row in _ROWS]
        await check_unchanged(desk, keys)
        frame, meters_missing = await metering
    finally:
        metering.cancel()
    levels = frame.levels if frame else {}
    strips = [
        _strip(key, directory.names[key], fader, mute, pan, levels.get(key, {}))
        for key, fader, mute, pan in zip(chosen, *rows, strict=True)
    ]
    return Overview(strips, frame.windows["level"].min if frame else None, meters_missing)


async def _frame_or_why_not(desk: Desk) -> tuple[Frame | None, str]:
    """The faders are worth having even when the engine measures nothing."""
    try:
        return await read_frame(desk, await desk.request("GET", METERS)), ""
    except RackError as error:
        return None, error.message


async def _states(desk: Desk, keys: Sequence[str], row: str) -> list[JsonObject]:
    paths = [strip_path(key, row) for key in keys]
    answers = await each(lambda path: desk.request("GET", path), paths)
    if len({(answer.body or {}).get("fault") == "no-such-resource" for answer in answers}) > 1:
        raise roster_changed()
    return [
        {} if answer.is_missing else checked(answer, path).known_state
        for path, answer in zip(paths, answers, strict=True)
    ]


def _strip(
    key: str, name: str, fader: JsonObject, mute: JsonObject, pan: JsonObject, meter: JsonObject
) -> Strip:
    db, audible_db = _level(fader, "db"), _level(fader, "audibleDb")
    causes = [cause for field, cause in _MUTE_CAUSES.items() if mute.get(field)]
    if mute.get("audibleMute") and not mute.get("individual") and not causes:
        causes = ["desk"]
    return Strip(
        strip=key,
        name=name,
        db=db,
        mute=flag_in(mute, "individual"),
        pan=_rounded(number_in(pan, "pan"), 2),
        meter_db=_rounded(meter.get("level"), 1),
        audible_db=None if audible_db == db else audible_db,
        muted_by=causes,
    )


def _level(fader: JsonObject, field: str) -> float | None:
    if field in fader and fader[field] is None:
        return FLOOR_DB
    return _rounded(number_in(fader, field), 1)


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits) + 0.0  # The sum turns -0.0 into 0.0.
