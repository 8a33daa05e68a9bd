"""Turns moves into writes, using reads alone. A batch with one bad move sends nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from backline_console.desk import BadAnswer, Desk, JsonObject, flag_in, number_in, object_in
from backline_console.tools.directory import Directory, check_unchanged, strip_keys
from backline_console.tools.fanout import each
from backline_console.tools.verdicts import checked
from backline_console.travels import Taper
from backline_service.desk_rows import StripMove, StripRow, strip_path
from backline_service.errors import InvalidArgument, NotFound, RackError, quoted

MAX_FADE_S = 30

# A control is the main field of its row.
_ROWS = {"db": StripRow.FADER, "pan": StripRow.PAN, "mute": StripRow.MUTE}
# Enough for `before` to bring a fader back to the very same position.
_DB_DIGITS = 6


@dataclass(frozen=True)
class Move(StripMove):
    fade_s: float = 0


@dataclass(frozen=True)
class Change:
    """One control's way from where it is to where it is asked to be, in its row's own terms."""

    control: str
    path: str
    field: str
    start: float
    target: float
    taper: Taper | None
    confirm: bool

    def at(self, share: float) -> float:
        return self.target if share >= 1 else self.start + (self.target - self.start) * share

    def delta(self, share: float) -> JsonObject:
        return {self.field: self.at(share)} | ({"confirm": True} if self.confirm else {})

    def shown(self, value: float) -> float:
        return round(self.taper.db_at(value), _DB_DIGITS) + 0.0 if self.taper else value


@dataclass(frozen=True)
class PlannedMove:
    key: str
    name: str
    fade_s: float
    changes: list[Change]


def value_in(state: JsonObject, control: str) -> float | None:
    return (flag_in if control == "mute" else number_in)(state, _ROWS[control].fields[0])


async def plan(desk: Desk, moves: Sequence[Move], *, confirm: bool) -> list[PlannedMove]:
    for move in moves:
        _check_shape(move)
    keys, wanted = await strip_keys(desk), [move.strip for move in moves]
    directory = await Directory.read(desk, keys, wanted)
    key_of = directory.resolve_all(wanted)
    _check_no_repeats(moves, key_of)

    async def planned(move: Move) -> PlannedMove:
        key = key_of[move.strip]
        changes = [await _change(desk, move, key, control, confirm) for control in move.controls]
        return PlannedMove(key, directory.names[key], move.fade_s, changes)

    plans = await each(planned, moves)
    await check_unchanged(desk, keys)
    return plans


def _check_shape(move: Move) -> None:
    """Other services call over gRPC, where no schema has checked the numbers."""
    in_range = -1 <= (move.pan or 0) <= 1 and 0 <= move.fade_s <= MAX_FADE_S
    if not in_range or math.isnan(move.db or move.by_db or 0):
        raise InvalidArgument(
            f"The move for {quoted(move.strip)} needs a level that is a number, a pan from -1 to "
            f"1, and a fade of at most {MAX_FADE_S} s."
        )
    if mistake := move.mistake():
        raise InvalidArgument(mistake)


def _check_no_repeats(moves: Sequence[Move], key_of: dict[str, str]) -> None:
    seen = set()
    for move in moves:
        for control in move.controls:
            if (key_of[move.strip], control) in seen:
                row = _ROWS[control]
                raise InvalidArgument(f"Two moves set the {row} of {quoted(move.strip)}: keep one.")
            seen.add((key_of[move.strip], control))


async def _change(desk: Desk, move: Move, key: str, control: str, confirm: bool) -> Change:
    row = _ROWS[control]
    path, field = strip_path(key, row), row.fields[0]
    answer = await desk.request("GET", path)
    if answer.is_missing:
        raise NotFound(f"{quoted(move.strip)} has no {row} on this desk.")
    start = value_in(checked(answer, path).known_state, control)
    if start is None:
        raise BadAnswer(f"{path} does not give its `{field}`, so a move could not be put back.")
    fields: JsonObject = {}
    if control == "db" or confirm:
        fields = checked(await desk.request("OPTIONS", path), path).part("fields")
    target: Any = getattr(move, control)
    taper = None
    if control == "db":
        taper = _taper(fields, path)
        target = _position(move, start, taper)
    # A row without a confirm gate would refuse the field as unknown.
    gated = confirm and bool(object_in(fields, "confirm"))
    return Change(control, path, field, start, target, taper, gated)


def _taper(fields: JsonObject, path: str) -> Taper:
    if taper := Taper.of_fader(fields):
        return taper
    raise RackError(
        f"{path} declares no taper in dB. Set its position with console_patch.", code="no_taper"
    )


def _position(move: Move, start: float, taper: Taper) -> float:
    db = taper.db_at(start) + (move.by_db or 0) if move.db is None else move.db
    if round(db, _DB_DIGITS) > taper.top_db:
        raise InvalidArgument(
            f"{quoted(move.strip)} would go to {db:+g} dB, and its fader ends at "
            f"{taper.top_db:+g} dB."
        )
    return taper.position_of(db)
