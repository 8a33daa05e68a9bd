"""Turns moves into writes, using reads alone. A batch with one bad move sends nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from backline_console.desk import BadAnswer, Desk, JsonObject, flag_in, number_in, object_in
from backline_console.tools.directory import Directory, check_unchanged, strip_keys
from backline_console.tools.fanout import each
from backline_console.tools.verdicts import checked
from backline_console.travels import FADER_LAW, Taper
from backline_service.desk_rows import (
    FX_RETURN,
    INPUT,
    LEVEL,
    ON,
    StripMove,
    StripRow,
    send_to,
    strip_path,
)
from backline_service.errors import InvalidArgument, NotFound, RackError, quoted

MAX_FADE_S = 30

# A control is the main field of its row.
_ROWS = {"db": StripRow.FADER, "pan": StripRow.PAN, "mute": StripRow.MUTE}
# Of a send: the end of its row's path, and the field.
_OF_A_SEND = {"db": ("", LEVEL), "pan": ("/pan", "pan"), "mute": ("", ON)}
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
        value = not self.target if self.field == ON else self.at(share)
        return {self.field: value} | ({"confirm": True} if self.confirm else {})

    def shown(self, value: float) -> float:
        return round(self.taper.db_at(value), _DB_DIGITS) + 0.0 if self.taper else value


@dataclass(frozen=True)
class PlannedMove:
    key: str
    name: str
    fade_s: float
    changes: list[Change]
    # For a send, its bus.
    to: str = ""
    to_name: str = ""

    @property
    def deltas(self) -> dict[str, JsonObject]:
        """Where it ends, by the paths of its rows."""
        deltas: dict[str, JsonObject] = {}
        for change in self.changes:
            deltas.setdefault(change.path, {})[change.field] = change.delta(1)[change.field]
        return deltas

    @property
    def label(self) -> str:
        return (self.name or self.key) + (f" to {self.to_name or self.to}" if self.to else "")


def value_in(state: JsonObject, control: str, field: str = "") -> float | None:
    """A send is muted when it is not `on`."""
    value = (flag_in if control == "mute" else number_in)(state, field or _ROWS[control].fields[0])
    return not value if field == ON and value is not None else value


async def plan(desk: Desk, moves: Sequence[Move], *, confirm: bool) -> list[PlannedMove]:
    for move in moves:
        _check_shape(move)
    keys, wanted = await strip_keys(desk), [move.strip for move in moves]
    directory = await Directory.read(desk, keys, wanted + [move.to for move in moves if move.to])
    key_of = directory.resolve_all([move.strip for move in moves if not move.to])
    sender = directory.resolve_all([move.strip for move in moves if move.to], (INPUT, FX_RETURN))

    async def planned(move: Move) -> PlannedMove:
        key, bus = (
            (sender[move.strip], directory.bus(move.to)) if move.to else (key_of[move.strip], "")
        )
        changes = [await _change(desk, move, key, bus, one, confirm) for one in move.controls]
        names = directory.names
        return PlannedMove(key, names[key], move.fade_s, changes, bus, names.get(bus, ""))

    plans = await each(planned, moves)
    _check_no_repeats(plans)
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


def _check_no_repeats(plans: Sequence[PlannedMove]) -> None:
    seen = set()
    for one in plans:
        for change in one.changes:
            if (change.path, change.field) in seen:
                row = _ROWS[change.control]
                raise InvalidArgument(f"Two moves set the {row} of {quoted(one.label)}: keep one.")
            seen.add((change.path, change.field))


async def _change(
    desk: Desk, move: Move, key: str, bus: str, control: str, confirm: bool
) -> Change:
    row = _ROWS[control]
    path, field = strip_path(key, row), row.fields[0]
    lack = f"{quoted(move.strip)} has no {row} on this desk."
    if bus:
        end, field = _OF_A_SEND[control]
        path = strip_path(key, send_to(bus) + end)
        lack = _lack_of_send(move, control)
    answer = await desk.request("GET", path)
    if answer.is_missing or (bus and field not in checked(answer, path).part("state")):
        raise NotFound(lack)
    start = value_in(checked(answer, path).known_state, control, field)
    if start is None:
        raise BadAnswer(f"{path} does not give its `{field}`, so a move could not be put back.")
    fields: JsonObject = {}
    if control == "db" or confirm:
        fields = checked(await desk.request("OPTIONS", path), path).part("fields")
    target: Any = getattr(move, control)
    taper = None
    if control == "db":
        if object_in(fields, field).get("writable") is False:
            raise NotFound(lack)
        # OpenMixer declares no taper for a send, and its samples fit the faders' law.
        taper = (Taper.of_fader(fields) or FADER_LAW) if bus else _taper(fields, path)
        target = _position(move, start, taper)
    # A row without a confirm gate would refuse the field as unknown.
    gated = confirm and bool(object_in(fields, "confirm"))
    return Change(control, path, field, start, target, taper, gated)


def _lack_of_send(move: Move, control: str) -> str:
    subject = f"On this desk {quoted(move.strip)} has no send to {quoted(move.to or '')} with a"
    return {
        "db": f"{subject} level. In the main, its level is its fader: leave out `to`.",
        "pan": f"{subject} pan.",
        "mute": f"{subject} mute. Set db to -90 instead.",
    }[control]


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
