"""Checks wanted values against what each row declares, before anything is sent."""

from dataclasses import dataclass, field
from typing import Any

from backline_console.desk import Desk, JsonObject, object_in
from backline_console.editing.parts import said
from backline_console.rows.mirroring import Changes, pair_of
from backline_console.tools.fanout import each
from backline_console.tools.verdicts import checked
from backline_console.travels import FADER_LAW, Limit, Taper
from backline_service.desk_rows import LEVEL, split_path


@dataclass
class Fit:
    changes: Changes = field(default_factory=dict)
    # A path, a field and why. The field is empty where the desk lacks the whole row.
    misfits: list[tuple[str, str, str]] = field(default_factory=list)
    # Likewise, for a number that became the nearest of a list.
    rounded: list[tuple[str, str, str]] = field(default_factory=list)


async def fit(desk: Desk, wanted: Changes) -> Fit:
    async def declared(path: str) -> JsonObject:
        answer = await desk.request("OPTIONS", path)
        return {} if answer.is_missing else checked(answer, path).part("fields")

    result = Fit()
    for path, fields in zip(wanted, await each(declared, list(wanted)), strict=True):
        if not fields:
            result.misfits.append((path, "", "does not exist on this desk"))
            continue
        delta = {}
        for name, value in wanted[path].items():
            try:
                delta[name] = _fitted(name, value, fields)
            except ValueError as why:
                result.misfits.append((path, name, str(why)))
                continue
            if object_in(fields, name).get("values") and delta[name] != value:
                result.rounded.append((path, name, f"is {delta[name]:g}, the nearest on this desk"))
        # OpenMixer links any two strips, and so must be told which.
        if delta.get("linked") and object_in(fields, "partner").get("writable"):
            strip = split_path(path)[0]
            (other,) = set(pair_of(strip)) - {strip}
            delta["partner"] = {"kind": other.split("/")[0], "index": int(other.split("/")[1])}
        if delta:
            result.changes[path] = delta
    return result


def _fitted(name: str, value: Any, fields: JsonObject) -> object:
    declared = object_in(fields, name)
    if not declared.get("writable"):
        raise ValueError("cannot be set on this desk")
    choices, limit = declared.get("values"), Limit.of(declared)
    if name in ("position", LEVEL) and (taper := Taper.of_fader(fields)) not in (None, FADER_LAW):
        return taper.position_of(FADER_LAW.db_at(value)) if taper and value else 0
    if choices and type(value) in (int, float):
        return min(choices, key=lambda choice: abs(choice - value))
    if choices and not all(one in choices for one in (value if type(value) is list else [value])):
        raise ValueError(f"takes {', '.join(map(str, choices))} on this desk")
    if limit and not limit.min <= value <= limit.max:
        raise ValueError(
            f"goes from {said(name, limit.min)} to {said(name, limit.max)} on this desk"
        )
    if isinstance(value, str):
        if not value.isprintable():
            raise ValueError("must be printable text")
        if len(value.encode()) > (most := declared.get("maxBytes", len(value.encode()))):
            raise ValueError(f"takes {most} characters on this desk, and an accent counts as two")
    return value
